"""The properties that a run checks and the families of problems. Their ids are released."""

from collections.abc import Iterable

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.suite.generation.families import DERIVED_FAMILIES

# The properties that a single call can show. A failing case is named after the first one that it fails.
CALL_PROPERTIES = {
    "answers": "The solver answers what it declared, with no crash, hang or refusal.",
    "infeasible": "A problem with no solution is not reported as solved.",
    "constraints": "The answer is finite, and keeps the box and the equalities.",
    "optimal": "The answer is optimal, to the tolerance and precision that the solver promised.",
    "model": "A fitted model's attributes agree with one another, and it can predict.",
    "values": "The solver's own decision values are those of its coefficients.",
    "predictions": "Its labels, and its values at new points, follow from its coefficients.",
    "w": "A w given beside the coefficients is Σ coef x.",
    "multipliers": "Its alpha and alpha_hat agree with coef and obey their bounds.",
    "objective": "The objective that it states is its answer's own.",
    "converged": "It says that it converged only when it did.",
    "multiclass": "Each binary problem of a multiclass fit is solved, and the labels follow the votes.",
}
PROPERTIES: dict[str, str] = {
    **CALL_PROPERTIES,
    "planted": "Large problems built around a chosen optimum.",
    **{family_id: family.description for family_id, family in DERIVED_FAMILIES.items()},
}
# Reports list "no-state" as a property, not a family: every failure that needs earlier calls counts
# against it.
FAMILY_IDS = ("planted", *(family_id for family_id in DERIVED_FAMILIES if family_id != "no-state"))


def select_properties(property_ids: str | Iterable[str] | None) -> tuple[str, ...]:
    """Validate the `properties` argument, and return its ids in the order of `PROPERTIES`."""
    if property_ids is None:
        return tuple(PROPERTIES)
    if isinstance(property_ids, str) or not isinstance(property_ids, Iterable):
        property_ids = [property_ids]
    selected = {inputs.validate_choice("each of properties", name, PROPERTIES) for name in property_ids}
    if not selected:
        raise InputError("properties is empty, so nothing would be checked; omit it to check all properties")
    return tuple(property_id for property_id in PROPERTIES if property_id in selected)
