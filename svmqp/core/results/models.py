"""The results of the checks that `verify_model` makes on a model as a whole."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.report import Cause, Status
from svmqp.core.results.base import CheckResult

DECISION_VALUES_ID = "decision-values"
LABELS_ID = "labels"


@dataclass(frozen=True)
class RowCoverage:
    """How many of the training rows a model's outputs were checked on, and how many test rows."""

    checked_count: int
    total_count: int
    test_count: int = 0


@dataclass(frozen=True, kw_only=True)
class PredictionCrash(CheckResult):
    """The model raised an exception. `id` names the check that called the model."""

    status: Status = Status.FAIL
    cause: Cause | None = Cause.CRASH
    error_type: str
    error_message: str
    is_test: bool = False


@dataclass(frozen=True, kw_only=True)
class DecisionValueCheck(CheckResult):
    """The model's own decision values agree with those of the verified coefficients.

    Attributes
    ----------
    difference : float
        The largest difference.
    is_file : bool
        Whether the model's values were computed from the vectors in its file, and not by calling it.
    """

    id: str = DECISION_VALUES_ID
    status: Status = Status.PASS
    difference: float
    coverage: RowCoverage
    is_file: bool

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "largest difference",
            "figure": self.difference,
            "checked": self.coverage.checked_count,
        }


@dataclass(frozen=True, kw_only=True)
class DecisionValueMismatch(DecisionValueCheck):
    """The model's own decision values differ from those of the verified coefficients.

    `difference`, `limit` and both values are those of the row that exceeds its limit the furthest.
    """

    status: Status = Status.FAIL
    is_test: bool = False
    limit: float
    model_value: float
    expected_value: float

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "largest difference",
            "figure": self.difference,
            "limit": self.limit,
            "checked": self.coverage.checked_count,
            "set": "test" if self.is_test else "training",
        }


@dataclass(frozen=True, kw_only=True)
class LabelDifference:
    """`count` of the training rows, or of the test rows, have labels that the coefficients do not give.

    `rows` are the first of them, with their `model_labels`. `expected_label` is that of the first.
    """

    is_test: bool
    count: int
    rows: tuple[int, ...]
    model_labels: tuple[Any, ...]
    expected_label: Any


@dataclass(frozen=True, kw_only=True)
class ModelLabelCheck(CheckResult):
    """Whether the model's own labels follow from the verified decision functions.

    A passed check has a `difference` if rounding changes some labels.
    """

    id: str = LABELS_ID
    scheme: str
    coverage: RowCoverage
    difference: LabelDifference | None = None

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "measure": "rows with another label",
            "figure": 0.0,
            "limit": 0.0,
            "checked": self.coverage.checked_count,
        }
        if self.difference is None:
            return figures
        count_key = "figure" if self.status == Status.FAIL else "changed_by_rounding"
        return figures | {
            count_key: float(self.difference.count),
            "set": "test" if self.difference.is_test else "training",
            "model_labels": list(self.difference.model_labels),
        }


@dataclass(frozen=True, kw_only=True)
class ForeignSupportVectors(CheckResult):
    """`rows` are support vectors of a one-vs-one subproblem, but belong to neither of its classes."""

    id: str = "classes"
    status: Status = Status.FAIL
    cause: Cause | None = Cause.WRONG
    subproblem_name: str


@dataclass(frozen=True, kw_only=True)
class ExcessiveClassChanges(CheckResult):
    """Every subproblem passes, but their small errors together change too many predicted classes."""

    id: str = "optimality"
    status: Status = Status.FAIL
    cause: Cause | None = Cause.TOLERANCE
    changed_count: int
    row_count: int
    max_fraction: float

    @property
    def changed_fraction(self) -> float:
        return self.changed_count / self.row_count

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "share of labels that change",
            "figure": self.changed_fraction,
            "limit": self.max_fraction,
        }


@dataclass(frozen=True, kw_only=True)
class UndecidedClassLabels(CheckResult):
    """Every subproblem passes, but too many predicted classes are not proved equal to one optimum's."""

    id: str = "optimality"
    status: Status = Status.UNDECIDED
    undecided_count: int
    row_count: int


@dataclass(frozen=True, kw_only=True)
class SkippedClassPairs(CheckResult):
    """Some one-vs-one pairs contain a class of weight 0, so they define no problem."""

    id: str = "weightless-class"
    status: Status = Status.SKIPPED
    skipped_pair_count: int


@dataclass(frozen=True, kw_only=True)
class UnweightedSVMs(CheckResult):
    """The sample weights reached only a wrapper's other steps, so its SVMs were verified without them."""

    id: str = "unweighted"
    status: Status = Status.SKIPPED


@dataclass(frozen=True, kw_only=True)
class UnusedSVM(CheckResult):
    """The SVM at `path` in a wrapper takes no part in `predict`, and was not verified."""

    id: str = "unused"
    status: Status = Status.SKIPPED
    path: str
