"""The accuracy that a solver or a file format guarantees, in addition to its tolerance and precision."""

import dataclasses
from typing import Any, Self

from svmqp.base import inputs
from svmqp.base.errors import InputError

FLOAT64_ROUNDOFF = 2.0**-53
FLOAT32_ROUNDOFF = 2.0**-24
# For each precision: the unit roundoffs of the solver's kernel values, and of its arithmetic and output.
PRECISIONS = {
    "float64": (FLOAT64_ROUNDOFF, FLOAT64_ROUNDOFF),
    "float32-kernel": (FLOAT32_ROUNDOFF, FLOAT64_ROUNDOFF),
    "float32": (FLOAT32_ROUNDOFF, FLOAT32_ROUNDOFF),
}
STOPPING_RULES = ("kkt", "projected-gradient", "gradient", "violation-sum", "gap", "none")
_RELATIVE_ERROR_FIELDS = (
    "coef_roundoff",
    "bias_roundoff",
    "parameter_roundoff",
    "kernel_roundoff",
    "feature_roundoff",
    "feasibility",
)
_MAX_RELATIVE_ERROR = 0.01
# Truncation changes a number by less than a step. The fraction keeps adjacent multiples of the step distinct.
_MAX_STEP_FRACTION = 0.999


def roundoff(digits: int) -> float:
    """Return the largest relative error of a number that was rounded to decimal digits.

    Parameters
    ----------
    digits : int
        The number of significant digits.
    """
    return 5 * 10.0**-digits


@dataclasses.dataclass(frozen=True, kw_only=True)
class Promise:
    """The errors that a tool's file format or stopping rule allows, in addition to `tol` and `precision`.

    Each roundoff is a relative error of at most 0.01, such as `roundoff(6)` for six decimal digits.

    Parameters
    ----------
    coef_roundoff : float
        The error of the stored coef or w.
    bias_roundoff : float
        The error of the stored bias.
    parameter_roundoff : float
        The difference between the problem's C, ν, ε and weights and those that the solver used.
    kernel_roundoff : float
        The difference between the problem's γ and coef0 and those that the solver used.
    feature_roundoff : float
        The difference between the problem's X and the solver's. `precision="float32"` implies 2⁻²⁴.
    value_error : float
        A known absolute error of f, such as that of stored support vectors that differ from the rows.
    feasibility : float
        A first-order solver may violate a constraint by feasibility · (1 + the size of its terms).
    stopping : str, default "kkt"
        The quantity that `tol` bounds:

        - "kkt": each row's KKT violation (LIBSVM);
        - "projected-gradient": the same, as measured during the last pass (LIBLINEAR -s 1 and 3);
        - "gradient": the norm of the primal gradient, relative to its norm at 0 (-s 2 and 11);
        - "violation-sum": the sum of the violations, relative to that of the first pass (-s 12 and 13);
        - "gap": the relative error of the objective (general QP solvers);
        - "none": nothing, as with SGD. Only the distance from an optimum is checked.
    excess : float, optional
        For an answer without multipliers: the amount by which the tool's own stopping rule may leave the
        objective above the optimum. It replaces `stopping`.
    cap : str
        The description of an iteration limit that the tool may reach without reporting it, such as
        "LIBLINEAR's 300 passes". A failure then has the cause `unconverged`, not `wrong`.
    cap_is_fixed : bool
        Whether the tool has no option to raise that limit.
    coef_step : float
        The step of a fixed-point format: coef or w, and the bias, were rounded or truncated to its multiples.
    """

    coef_roundoff: float = 0.0
    bias_roundoff: float = 0.0
    parameter_roundoff: float = 0.0
    kernel_roundoff: float = 0.0
    feature_roundoff: float = 0.0
    value_error: float = 0.0
    feasibility: float = 0.0
    stopping: str = "kkt"
    excess: float | None = None
    cap: str = ""
    cap_is_fixed: bool = False
    coef_step: float = 0.0

    def __post_init__(self) -> None:
        attributes = self.__dict__  # a frozen dataclass rejects attribute assignment
        for name in _RELATIVE_ERROR_FIELDS:
            value = inputs.validate_number(name, attributes[name], minimum=0)
            if value > _MAX_RELATIVE_ERROR:
                raise InputError(f"{name} must be at most {_MAX_RELATIVE_ERROR}, not {value!r}")
            attributes[name] = value
        attributes["value_error"] = inputs.validate_number("value_error", self.value_error, minimum=0)
        attributes["coef_step"] = inputs.validate_number("coef_step", self.coef_step, minimum=0)
        if self.excess is not None:
            attributes["excess"] = inputs.validate_number("excess", self.excess, minimum=0)
        attributes["stopping"] = inputs.validate_choice("stopping", self.stopping, STOPPING_RULES)

    @property
    def max_quantisation_error(self) -> float:
        """The largest change of a number that `coef_step` explains."""
        return _MAX_STEP_FRACTION * self.coef_step

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults. The keys are a stored format."""
        return {key: value for key, value in self._to_full_dict().items() if value != _DEFAULTS[key]}

    def _to_full_dict(self) -> dict[str, Any]:
        return {
            "coef_roundoff": self.coef_roundoff,
            "bias_roundoff": self.bias_roundoff,
            "parameter_roundoff": self.parameter_roundoff,
            "kernel_roundoff": self.kernel_roundoff,
            "feature_roundoff": self.feature_roundoff,
            "value_error": self.value_error,
            "feasibility": self.feasibility,
            "stopping": self.stopping,
            "excess": self.excess,
            "cap": self.cap,
            "cap_is_fixed": self.cap_is_fixed,
            "coef_step": self.coef_step,
        }


_DEFAULTS = Promise()._to_full_dict()
