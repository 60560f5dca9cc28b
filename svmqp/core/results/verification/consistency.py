"""Results of the checks that an answer's optional fields agree with its coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification.base import Measure, MeasuredCheck


@dataclass(frozen=True, kw_only=True)
class ReportedWeightVectorCheck(MeasuredCheck):
    """Whether the field `w` equals Σ coef x."""

    id: str = "w"
    measure: Measure = Measure.REPORTED_W_ERROR


@dataclass(frozen=True, kw_only=True)
class ValueMismatch:
    """The worst row at which a reported decision value differs from the one computed from the coefficients.

    Attributes
    ----------
    test_row : int or None
        The index in X_test. None for a training row, which is the first of the check's `rows`.
    is_negated : bool
        Whether all reported values agree with the computed ones after negation.
    """

    reported_value: float
    computed_value: float
    test_row: int | None
    is_negated: bool


@dataclass(frozen=True, kw_only=True)
class ReportedValuesCheck(MeasuredCheck):
    """Whether the field `values` or `test_values` follows from the coefficients."""

    id: str = "values"
    measure: Measure = Measure.REPORTED_VALUE_ERROR
    mismatch: ValueMismatch | None = None

    def to_figures(self) -> dict[str, Any]:
        if self.mismatch is None:
            return super().to_figures()
        return super().to_figures() | {
            "claimed": self.mismatch.reported_value,
            "own": self.mismatch.computed_value,
            "test_row": self.mismatch.test_row,
        }


class MultiplierCondition(Enum):
    """A condition on the fields `alpha` and `alpha_hat`."""

    MATCHES_CLASSIFICATION_COEF = auto()
    MATCHES_REGRESSION_COEF = auto()
    NO_ALPHA_HAT = auto()
    LOWER_BOUND = auto()
    UPPER_BOUND = auto()
    COMPLEMENTARITY = auto()
    NU_BUDGET = auto()


@dataclass(frozen=True, kw_only=True)
class ReportedMultipliersCheck(CheckResult):
    """`alpha` and `alpha_hat` satisfy every condition (PASS), or the answer has no coef (SKIPPED)."""

    id: str = "alpha"


@dataclass(frozen=True, kw_only=True)
class ReportedMultipliersFailure(MeasuredCheck):
    """`alpha` or `alpha_hat` violates `condition`."""

    id: str = "alpha"
    status: Status = Status.FAIL
    measure: Measure = Measure.REPORTED_MULTIPLIER_ERROR
    condition: MultiplierCondition


@dataclass(frozen=True, kw_only=True)
class ReportedObjectiveCheck(MeasuredCheck):
    """Whether the field `objective` is the objective of the answer.

    `is_negated` means that −`reported_objective` is within the tolerance of the computed objective.
    """

    id: str = "objective"
    measure: Measure = Measure.REPORTED_OBJECTIVE_ERROR
    reported_objective: float
    computed_objective: float
    is_negated: bool

    def to_figures(self) -> dict[str, Any]:
        if self.status == Status.PASS:
            return super().to_figures()
        return super().to_figures() | {"claimed": self.reported_objective, "own": self.computed_objective}


@dataclass(frozen=True, kw_only=True)
class ReportedConvergenceCheck(CheckResult):
    """Whether the field `converged` agrees with the optimality check."""

    id: str = "converged"
    reported_converged: bool


def has_inconsistent_predictions(checks: Sequence[CheckResult]) -> bool:
    """Return whether the answer's reported w or decision values contradict its coefficients."""
    return any(
        isinstance(check, ReportedValuesCheck | ReportedWeightVectorCheck) and check.status == Status.FAIL
        for check in checks
    )
