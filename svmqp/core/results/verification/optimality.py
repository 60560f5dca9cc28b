"""Results of the optimality check, with one class for each outcome."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification.base import Measure, MeasuredCheck

OPTIMALITY_ID = "optimality"


class Remedy(Enum):
    """The change that is most likely to make the next fit pass."""

    CHECK_INPUTS = auto()
    AVOID_FLOAT32_OVERFLOW = auto()
    LOWER_C = auto()
    LOWER_COEF_STEP = auto()
    TRAIN_LONGER = auto()
    LOWER_TOL = auto()
    RAISE_ITERATION_LIMIT = auto()
    USE_PRIMAL_CLASSIFIER = auto()  # LIBLINEAR -s 2
    USE_PRIMAL_REGRESSOR = auto()  # LIBLINEAR -s 11


@dataclass(frozen=True, kw_only=True)
class RefitAdvice:
    """How to obtain an answer that passes.

    Attributes
    ----------
    remedy : Remedy or None
        None if no option of the solver helps.
    should_standardise : bool or None
        Whether the features are badly scaled. None if the failure is not a numerical limit.
    advised_tol : float or None
        The tolerance for `Remedy.LOWER_TOL`.
    iteration_cap : str
        `Promise.cap`, a description of the iteration limit, if the solver may have reached that limit.
    """

    remedy: Remedy | None
    should_standardise: bool | None = None
    advised_tol: float | None = None
    iteration_cap: str = ""

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        if self.should_standardise is not None:
            figures["standardise"] = self.should_standardise
        if self.advised_tol is not None:
            figures["advised_tol"] = self.advised_tol
        return figures


class UndecidedReason(Enum):
    """The reason why an answer is proved neither near an optimum nor far from all optima."""

    TIME_LIMIT = auto()
    REFERENCE_SOLVE_STOPPED = auto()
    LARGE_GRAM_SHIFT = auto()
    ZERO_MARGIN = auto()
    WIDE_ENCLOSURE = auto()


@dataclass(frozen=True, kw_only=True)
class OptimalityPassed(MeasuredCheck):
    """The answer is proved near an optimum, and it satisfies its stopping rule."""

    id: str = OPTIMALITY_ID
    status: Status = Status.PASS
    measure: Measure = Measure.RELATIVE_VALUE_ERROR


@dataclass(frozen=True, kw_only=True)
class OptimalitySkipped(CheckResult):
    """Optimality was not checked, because the multipliers are infeasible."""

    id: str = OPTIMALITY_ID
    status: Status = Status.SKIPPED


@dataclass(frozen=True, kw_only=True)
class OptimalityWithoutReference(CheckResult):
    """The kernel is not proved valid, so there is no optimum to compare with. No stopping rule is violated.

    The status is SKIPPED for an answer that consists of decision values, and otherwise PASS. The
    `MercerCheck` makes the verification undecided.
    """

    id: str = OPTIMALITY_ID


@dataclass(frozen=True, kw_only=True)
class OptimalityUndecided(CheckResult):
    """The comparison with the optimum is inconclusive.

    For `REFERENCE_SOLVE_STOPPED`, `detail` is `Optimum.reason` or the message of the solve's exception.
    """

    id: str = OPTIMALITY_ID
    status: Status = Status.UNDECIDED
    reason: UndecidedReason
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class OptimalityFailure(MeasuredCheck):
    """The base class of the ways in which the optimality check fails.

    `has_small_margin` means that the cause is a nu-SVC solver's division by a margin ρ below its accuracy.
    """

    id: str = OPTIMALITY_ID
    status: Status = Status.FAIL
    has_small_margin: bool = False
    advice: RefitAdvice | None = None

    def to_figures(self) -> dict[str, Any]:
        if self.advice is None:
            return super().to_figures()
        return super().to_figures() | self.advice.to_figures()


@dataclass(frozen=True, kw_only=True)
class StoppingRuleFailure(OptimalityFailure):
    """The answer violates the stopping rule of its solver.

    Attributes
    ----------
    is_bias_violation : bool
        Whether the largest KKT violation is that of a penalised bias, and not that of a row.
    has_null_space_component : bool
        Whether w also has too large a component orthogonal to the training data.
    """

    is_bias_violation: bool
    has_null_space_component: bool


@dataclass(frozen=True, kw_only=True)
class ProximityFailure(OptimalityFailure):
    """The answer is proved not to be near any optimum.

    Attributes
    ----------
    is_rule_evaluated, has_no_multipliers : bool
        Whether the stopping rule itself was computed, and whether it was refuted for an answer with only w.
    """

    is_accuracy_promised: bool
    is_rule_evaluated: bool = False
    has_no_multipliers: bool = False


@dataclass(frozen=True, kw_only=True)
class DecisionValueFailure(ProximityFailure):
    """The relative error of a decision value exceeds `within`."""

    measure: Measure = Measure.RELATIVE_VALUE_ERROR


@dataclass(frozen=True, kw_only=True)
class RootMeanSquareFailure(ProximityFailure):
    """The RMS error of a regression exceeds `limit`, which is `within` times the scale of the residuals."""

    measure: Measure = Measure.RMS_VALUE_ERROR
    within: float


@dataclass(frozen=True, kw_only=True)
class NullSpaceFailure(ProximityFailure):
    """The component of w orthogonal to the training data has a relative norm above `within`."""

    measure: Measure = Measure.NULL_SPACE_NORM


@dataclass(frozen=True, kw_only=True)
class LabelChangeFailure(ProximityFailure):
    """Too many predicted labels differ from those of every optimum whose decision values are near enough.

    Attributes
    ----------
    changed_count, row_count : int
        The counts for the training rows, the test rows or both together, whichever first exceed the limit.
    satisfied_within : float or None
        The value of `within`, if every relative error is proved to be at most `within`; otherwise None.
    """

    measure: Measure = Measure.CHANGED_LABEL_FRACTION
    changed_count: int
    row_count: int
    satisfied_within: float | None
