"""The metrics of a model that consists of several SVMs: a multiclass model or an ensemble."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.results.aggregation import StatusCounts
from svmqp.core.results.verification import PredictionImpact, ScoreComparison, VerificationMetrics
from svmqp.core.tolerance import SolverTolerance

SCHEME_NAMES = {"ovo": "one-vs-one", "ovr": "one-vs-rest"}


@dataclass(frozen=True, kw_only=True)
class CombinedRowSetMetrics:
    """The `RowSetMetrics` of several SVMs on the training rows or the test rows. An unknown value is None.

    Attributes
    ----------
    row_count : int
        The number of predictions that were compared with the optimum's.
    value_error, relative_error : float
        The largest bound on the error of any SVM's decision values.
    changed_count : int
        The number of labels that are proved to differ from the optimum's.
    undecided_label_count : int
        The number of other labels that the proof has not decided. It is counted for test rows only.
    """

    row_count: int | None = None
    value_error: float | None = None
    relative_error: float | None = None
    changed_count: int | None = None
    undecided_label_count: int | None = None


@dataclass(frozen=True, kw_only=True)
class CombinedMetrics:
    """The metrics that multiclass models and ensembles share.

    `is_near` is True if every SVM is proved near an optimum, False if one is proved not to be, else None.
    """

    status_counts: StatusCounts
    is_near: bool | None
    within: float | None
    training: CombinedRowSetMetrics
    test: CombinedRowSetMetrics
    scores: ScoreComparison | None = None

    @property
    def impact(self) -> PredictionImpact:
        return PredictionImpact(
            is_near=self.is_near,
            training_row_count=self.training.row_count,
            training_changed_count=self.training.changed_count,
            test_row_count=self.test.row_count,
            test_changed_count=self.test.changed_count,
            test_undecided_label_count=self.test.undecided_label_count,
            test_value_error=self.test.value_error,
            scores=self.scores,
        )

    def _serialize_errors(self) -> dict[str, Any]:
        return _drop_unknown_figures(
            {
                "value_error": self.training.value_error,
                "relative_error": self.training.relative_error,
                "test_value_error": self.test.value_error,
                "test_relative_error": self.test.relative_error,
            }
        )


@dataclass(frozen=True, kw_only=True)
class MulticlassMetrics(CombinedMetrics):
    """The label counts refer to the predicted classes, after the vote. `scheme` is "ovo" or "ovr"."""

    scheme: str
    classes: tuple[Any, ...]
    tolerance: SolverTolerance

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "value_error": None,
            "scheme": SCHEME_NAMES[self.scheme],
            "classes": list(self.classes),
            **self.status_counts.to_figures(),
            **self._serialize_errors(),
            "tol": self.tolerance.tol,
            "precision": self.tolerance.precision,
            "within": self.within,
            "near": self.is_near,
            "changed": self.training.changed_count,
            "training_rows": self.training.row_count,
        }
        if self.test.row_count is not None:
            figures["test_changed"] = self.test.changed_count
            figures["test_rows"] = self.test.row_count
            figures["test_unsettled"] = self.test.undecided_label_count
        if self.scores is not None:
            figures |= self.scores.to_figures()
        return figures


@dataclass(frozen=True, kw_only=True)
class EnsembleMetrics(CombinedMetrics):
    """The label counts are those of the member with the most changes. `scores` is of the whole wrapper."""

    def to_figures(self) -> dict[str, Any]:
        counts = {
            "changed": self.training.changed_count,
            "training_rows": self.training.row_count,
            "test_changed": self.test.changed_count,
            "test_unsettled": self.test.undecided_label_count,
            "test_rows": self.test.row_count,
        }
        return {
            **self.status_counts.to_figures(),
            **self._serialize_errors(),
            **_drop_unknown_figures(counts),
            **(self.scores.to_figures() if self.scores else {}),
            "within": self.within,
            "near": self.is_near,
        }


type ModelMetrics = VerificationMetrics | MulticlassMetrics | EnsembleMetrics


@dataclass(frozen=True)
class ChangedClassLabel:
    """A row whose predicted class differs from every optimum's prediction."""

    is_test: bool
    row: int
    label: Any
    optimum_label: Any

    def to_dict(self) -> dict[str, Any]:
        """Return an entry of `details["changed"]`. A multiclass model has no single decision value."""
        return {
            "set": "test" if self.is_test else "training",
            "value": None,
            "optimum_low": None,
            "optimum_high": None,
            "row": self.row,
            "label": self.label,
            "optimum_label": self.optimum_label,
        }


def _drop_unknown_figures(figures: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in figures.items() if value is not None}
