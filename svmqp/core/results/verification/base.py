"""The base class of the checks that compare one figure with a limit."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from svmqp.core.results.base import CheckResult


class Measure(StrEnum):
    """The quantity that a check measures. Each value is stored in reports, as `figures["measure"]`."""

    BIAS_MAGNITUDE = "size of the bias"
    BOX_VIOLATION = "distance outside the bounds"
    BALANCE_ERROR = "error of the coefficients' sum"
    NU_BUDGET_EXCESS = "Σ|coef| above C ν S"
    KKT_VIOLATION = "largest KKT violation"
    OBJECTIVE_EXCESS = "objective above the optimum"
    GRADIENT_NORM = "norm of the gradient"
    HARD_CONSTRAINT_VIOLATION = "largest constraint violation"
    RELATIVE_VALUE_ERROR = "relative error of the decision values"
    RMS_VALUE_ERROR = "root mean square error of the decision values"
    NULL_SPACE_NORM = "relative norm of the null-space component of w"
    CHANGED_LABEL_FRACTION = "share of labels that change"
    REPORTED_W_ERROR = "‖w − Σ coef x‖ times the largest ‖x‖"
    REPORTED_VALUE_ERROR = "error of the solver's own decision values"
    REPORTED_MULTIPLIER_ERROR = "error of a multiplier"
    REPORTED_OBJECTIVE_ERROR = "error of the stated objective"


@dataclass(frozen=True, kw_only=True)
class MeasuredCheck(CheckResult):
    """A check whose measured value, `figure`, is compared with `limit`."""

    measure: Measure
    figure: float
    limit: float

    def to_figures(self) -> dict[str, Any]:
        return {"measure": self.measure.value, "figure": float(self.figure), "limit": float(self.limit)}
