"""The results of the checks on what a whole model outputs."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult

CLASS_SCORES_ID = "class-scores"
PROBABILITIES_ID = "probabilities"


@dataclass(frozen=True, kw_only=True)
class PredictionTimeout(CheckResult):
    """`time_limit` expired while the model ran. `id` names the check that called the model."""

    status: Status = Status.UNDECIDED


@dataclass(frozen=True, kw_only=True)
class DistantOutputs(CheckResult):
    """The coefficients are near an optimum, but the rounded outputs are not, or are not proved to be.

    `relative_error` bounds the error of the outputs' decision values, which `within` limits.
    """

    id: str = "outputs"
    relative_error: float
    within: float

    def to_figures(self) -> dict[str, Any]:
        return {"measure": "relative error", "figure": self.relative_error, "limit": self.within}


@dataclass(frozen=True, kw_only=True)
class TargetCheck(CheckResult):
    """Whether the model's predictions are the inverse target transformation of its SVM's values."""

    id: str = "targets"


@dataclass(frozen=True, kw_only=True)
class TargetMismatch(TargetCheck):
    """`prediction` and `expected_prediction` are those of the first of `rows`."""

    is_test: bool
    prediction: float
    expected_prediction: float

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "largest difference",
            "figure": abs(self.prediction - self.expected_prediction),
            "set": "test" if self.is_test else "training",
        }


@dataclass(frozen=True, kw_only=True)
class ClassScoreCheck(CheckResult):
    """Whether a multiclass model's score for each class follows from the values of its binary SVMs."""

    id: str = CLASS_SCORES_ID


@dataclass(frozen=True, kw_only=True)
class ClassScoreMismatch(ClassScoreCheck):
    """`score` and `expected_score` are those of the class `label` at the first of `rows`."""

    is_test: bool
    label: Any
    score: float
    expected_score: float

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "largest difference",
            "figure": abs(self.score - self.expected_score),
            "set": "test" if self.is_test else "training",
        }


class ReversedOutput(StrEnum):
    """What falls as an SVM's decision value rises."""

    CALIBRATOR = "calibrator"
    PROBABILITIES = "probabilities"
    PREDICTIONS = "predictions"
    VALUES = "values"


@dataclass(frozen=True, kw_only=True)
class OrderCheck(CheckResult):
    """Whether the steps after the SVMs keep their order.

    A reversal is undecided if an honest fit can explain it, or with `is_timed_out` if `time_limit` expired.

    Attributes
    ----------
    svm_name : str
        The SVM whose order is reversed; empty if the model has only one.
    label : optional
        The class that becomes less likely; None in regression, or if the user's label is unknown.
    """

    id: str = "order"
    reversed_output: ReversedOutput | None = None
    svm_name: str = ""
    label: Any = None
    is_timed_out: bool = False

    def to_figures(self) -> dict[str, Any]:
        if self.reversed_output is None:
            return {}
        return {"reversed": self.reversed_output.value}


@dataclass(frozen=True)
class ContradictionCount:
    """Of `row_count` rows, `count` have a label that is not the most probable class. `rows` are the worst."""

    count: int
    row_count: int
    rows: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ProbabilityContradictions(CheckResult):
    """The rows at which the probabilities contradict `predict`. That is no failure.

    `rows` are test rows if any of those has a contradiction.
    """

    id: str = PROBABILITIES_ID
    status: Status = Status.PASS
    training: ContradictionCount
    test: ContradictionCount | None

    @property
    def lists_test_rows(self) -> bool:
        return self.test is not None and self.test.count > 0

    @property
    def total_count(self) -> int:
        return self.training.count + (self.test.count if self.test else 0)

    def to_report_figures(self) -> dict[str, Any]:
        figures = {"contradictions": self.training.count}
        if self.test is not None:
            figures["test_contradictions"] = self.test.count
        return figures

    def to_figures(self) -> dict[str, Any]:
        return {
            **self.to_report_figures(),
            "checked": self.training.row_count,
            "set": "test" if self.lists_test_rows else "training",
        }
