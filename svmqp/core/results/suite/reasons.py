"""Why a property failed on a call, or why it was not decided."""

from dataclasses import dataclass
from enum import Enum, auto

from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import VerificationMetrics


class SkipCode(Enum):
    """A reason for a skipped or undecided check that carries no values."""

    INDEFINITE_KERNEL = auto()
    INDEFINITE_KERNEL_REFUSED = auto()
    ZERO_WEIGHT_CLASS_REFUSED = auto()
    ZERO_MARGIN = auto()
    PROOF_INCONCLUSIVE = auto()
    FEASIBILITY_INCONCLUSIVE = auto()
    NO_LABEL_PROVED = auto()
    OUT_OF_MEMORY = auto()
    SHORTENED_TIMEOUT = auto()
    SOLVER_TOO_SLOW = auto()
    ROW_LIMIT_EXCEEDED = auto()
    NO_DERIVED_PROBLEM = auto()
    FIRST_ANSWER_UNPROVED = auto()
    ANSWER_UNDECIDED = auto()
    NOT_APPLICABLE = auto()
    NOT_REACHED = auto()


@dataclass(frozen=True)
class CaseGenerationFailure:
    """The generator produced an invalid problem. `error` is the message of the InputError."""

    error: str


@dataclass(frozen=True)
class UnsupportedCase:
    """The case needs a capability that the solver does not declare."""

    unsupported_reason: str


@dataclass(frozen=True)
class SkippedVerification:
    """`verify_solution` skipped the check on which the property depends."""

    check: CheckResult


type SkipReason = SkipCode | CaseGenerationFailure | UnsupportedCase | SkippedVerification


class FailureReason:
    """The base class of the reasons for a failed check."""


@dataclass(frozen=True)
class FailedVerification(FailureReason):
    """A check of `verify_solution` failed."""

    check: CheckResult


@dataclass(frozen=True)
class InaccurateValues(FailureReason):
    """A model without coefficients failed `verify_solution` with its values at new points."""

    checks: tuple[CheckResult, ...]
    metrics: VerificationMetrics


@dataclass(frozen=True)
class InconsistentModel(FailureReason):
    """The adapter in the solver's process found a fault in the fitted model, and sent this message."""

    adapter_message: str


@dataclass(frozen=True)
class InfeasibleProblemAnswered(FailureReason):
    """The solver returned a solution, or only labels, for a problem that is proved infeasible."""

    has_only_labels: bool = False


@dataclass(frozen=True)
class NoAnswerReturned(FailureReason):
    """The solver refused, raised an exception, crashed, timed out or sent a malformed reply."""

    client_message: str
    is_refusal: bool


@dataclass(frozen=True)
class EasyProblemUnconverged(FailureReason):
    """The solver did not converge on a problem that textbook SMO solves in a few steps."""

    underlying_reason: FailureReason


@dataclass(frozen=True)
class MarginBelowAccuracy(FailureReason):
    """The solver gave no answer to a nu-SVC problem whose optimal margin ρ is below its accuracy."""

    underlying_reason: FailureReason


@dataclass(frozen=True)
class OutsideErrorBand(FailureReason):
    """The solver's outputs are further from the optimum's than its `tol` can explain."""

    underlying_reason: FailureReason
    tol: float


@dataclass(frozen=True)
class WithinErrorBand(FailureReason):
    """The solver's outputs are not near the optimum's, but are not proved to violate its stopping rule."""

    underlying_reason: FailureReason


class PredictionInput(Enum):
    """The rows on which a model made predictions."""

    TRAINING_ROWS = auto()
    NEW_POINTS = auto()
    SINGLE_ROW = auto()  # the first training row, in a batch of its own


@dataclass(frozen=True, kw_only=True)
class PredictionMismatch(FailureReason):
    """At `row`, the solver predicted a label or a value that contradicts its own decision function."""

    is_label: bool
    prediction_input: PredictionInput
    row: int
    predicted: float
    decision_value: float


@dataclass(frozen=True, kw_only=True)
class LabelMismatch(FailureReason):
    """Predicted labels contradict the votes of the model's decision functions, or of the optimal ones.

    `predicted` and `expected` are the labels of `row`, the first of the `mismatch_count` rows.
    """

    is_compared_with_optimum: bool
    prediction_input: PredictionInput
    mismatch_count: int
    row: int
    predicted: float
    expected: int
