"""The names under which a file of coefficients may give each field of a `Solution`."""

from collections.abc import Iterable

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.core.solution import SOLUTION_KEYS
from svmqp.formats import cells

FORMAT_ADVICE = 'write {"coef": [...], "bias": 0.3}, or a CSV with the header coef,bias'

_FIELDS_BY_NAME = {
    **{key: key for key in SOLUTION_KEYS},
    **dict.fromkeys(("decision_values", "decision_function"), "values"),
    **dict.fromkeys(("coefs", "coefficient", "coefficients", "beta", "dual_coef"), "coef"),
    **dict.fromkeys(("b", "intercept"), "bias"),
}
# Names that look like a field, and would be misread as one.
_ADVICE_BY_NAME = {"rho": "give bias, which is −rho", "coef_": "scikit-learn's coef_ is w"}


def find_answer_field(name: str) -> str | None:
    """Return the field that `name` means, in any letter case and with or without a trailing underscore."""
    if name in _ADVICE_BY_NAME:
        return None
    return _FIELDS_BY_NAME.get(cells.normalize_name(name).removesuffix("_"))


def map_field_names[T](items: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Return the values by field. Raise InputError for an unknown name or a repeated field."""
    values_by_field: dict[str, T] = {}
    for name, value in items:
        field = find_answer_field(name)
        if field is None:
            advice = _ADVICE_BY_NAME.get(name, FORMAT_ADVICE)
            raise InputError(f"has {format_value(name)}, which is not a field of an answer; {advice}")
        if field in values_by_field:
            raise InputError(f"gives {field} twice; keep one")
        values_by_field[field] = value
    return values_by_field
