"""Results of the checks that an answer is finite and satisfies the constraints of the dual problem."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification.base import Measure, MeasuredCheck


@dataclass(frozen=True, kw_only=True)
class FiniteCheck(CheckResult):
    """Whether every number of the answer is finite.

    Attributes
    ----------
    field_name, non_finite_value
        The first field of the Solution that holds NaN or infinity, and its first such entry. None on a pass.
    has_small_margin : bool
        Whether the cause is that a nu-SVC solver divided by a margin ρ below its accuracy.
    """

    id: str = "finite"
    field_name: str | None = None
    non_finite_value: float | None = None
    has_small_margin: bool = False

    def to_figures(self) -> dict[str, Any]:
        if self.field_name is None:
            return {}
        return {"field": self.field_name, "value": self.non_finite_value}


@dataclass(frozen=True, kw_only=True)
class ZeroBiasCheck(MeasuredCheck):
    """Whether the bias is 0, for a problem with bias="none"."""

    id: str = "bias-none"
    measure: Measure = Measure.BIAS_MAGNITUDE
    bias: float

    def to_figures(self) -> dict[str, Any]:
        return super().to_figures() | {"bias": self.bias}


@dataclass(frozen=True, kw_only=True)
class ZeroCoefficientsFailure(CheckResult):
    """Every coefficient of a nu-SVC answer is 0, although Σ|coef| must be ν S / ρ."""

    id: str = "nu-sum"
    status: Status = Status.FAIL


@dataclass(frozen=True, kw_only=True)
class ConstraintCheck(MeasuredCheck):
    """A constraint on the coefficients. The status is SKIPPED for a violation too small to affect f."""


@dataclass(frozen=True, kw_only=True)
class BoxCheck(ConstraintCheck):
    """Whether every coefficient is within its bounds.

    `coef` is the worst row's coefficient, and `bound` is the violated bound. Both are None on a pass.
    """

    id: str = "box"
    measure: Measure = Measure.BOX_VIOLATION
    coef: float | None = None
    bound: float | None = None

    def to_figures(self) -> dict[str, Any]:
        if self.coef is None:
            return super().to_figures()
        return super().to_figures() | {"coef": self.coef, "bound": self.bound}


@dataclass(frozen=True, kw_only=True)
class BalanceCheck(ConstraintCheck):
    """Whether Σ coef has the value that a free bias requires: ν S for one-class, otherwise 0."""

    id: str = "balance"
    measure: Measure = Measure.BALANCE_ERROR
    coef_sum: float
    expected_sum: float

    def to_figures(self) -> dict[str, Any]:
        return super().to_figures() | {"sum": self.coef_sum, "wanted": self.expected_sum}


@dataclass(frozen=True, kw_only=True)
class NuBudgetCheck(ConstraintCheck):
    """Whether Σ|coef| of a nu-SVR answer is at most its budget, C ν S."""

    id: str = "nu-sum"
    measure: Measure = Measure.NU_BUDGET_EXCESS
    abs_coef_sum: float
    budget: float

    def to_figures(self) -> dict[str, Any]:
        return super().to_figures() | {"sum": self.abs_coef_sum, "wanted": self.budget}
