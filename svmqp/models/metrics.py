"""Combine the metrics of a model's SVMs into those of the model."""

from collections.abc import Sequence
from dataclasses import replace

from svmqp.core import Status
from svmqp.core.results.aggregation import StatusCounts
from svmqp.core.results.model_metrics import (
    CombinedRowSetMetrics,
    EnsembleMetrics,
    ModelMetrics,
    MulticlassMetrics,
)
from svmqp.core.results.verification import RowSetMetrics, VerificationMetrics
from svmqp.models.bound_model import BoundModel
from svmqp.models.multiclass_labels import ClassLabelComparison


def combine_ensemble_metrics(members: Sequence[ModelMetrics], statuses: Sequence[Status]) -> EnsembleMetrics:
    """Return the largest errors and the label counts of the worst of `members`."""
    return EnsembleMetrics(
        status_counts=StatusCounts.from_statuses(statuses),
        is_near=_combine_is_near(members),
        within=members[0].within,
        training=_combine_row_sets([member.training for member in members]),
        test=_combine_row_sets([member.test for member in members]),
    )


def combine_multiclass_metrics(
    model: BoundModel,
    subproblems: Sequence[VerificationMetrics],
    statuses: Sequence[Status],
    training_comparison: ClassLabelComparison,
    test_comparison: ClassLabelComparison | None = None,
) -> MulticlassMetrics:
    """Return the largest errors of `subproblems`, with the counts of the predicted classes that change."""
    training = _combine_row_sets([subproblem.training for subproblem in subproblems])
    training = replace(
        training,
        row_count=training_comparison.row_count,
        changed_count=training_comparison.count_changed_labels(),
    )
    test = CombinedRowSetMetrics()
    scores = None
    if test_comparison is not None:
        test = replace(
            _combine_row_sets([subproblem.test for subproblem in subproblems]),
            row_count=test_comparison.row_count,
            changed_count=test_comparison.count_changed_labels(),
            undecided_label_count=test_comparison.count_undecided_labels(),
        )
        scores = test_comparison.compare_scores()
    return MulticlassMetrics(
        status_counts=StatusCounts.from_statuses(statuses),
        is_near=_combine_is_near(subproblems),
        within=subproblems[0].within,
        training=training,
        test=test,
        scores=scores,
        scheme=model.scheme,
        classes=tuple(model.training.get_class_name(index) for index in range(len(model.classes))),
        tolerance=subproblems[0].tolerance,
    )


def _combine_is_near(parts: Sequence[ModelMetrics]) -> bool | None:
    is_near_values = {part.is_near for part in parts}
    if False in is_near_values:
        return False
    if None in is_near_values:
        return None
    return True


def _combine_row_sets(
    row_sets: Sequence[RowSetMetrics | CombinedRowSetMetrics | None],
) -> CombinedRowSetMetrics:
    """Return the worst of each metric that is known for every one of `row_sets`."""
    parts = [row_set or CombinedRowSetMetrics() for row_set in row_sets]
    worst_part = max(parts, key=lambda part: (part.changed_count or 0, part.row_count or 0))
    return CombinedRowSetMetrics(
        row_count=worst_part.row_count,
        value_error=_find_max_if_known([part.value_error for part in parts]),
        relative_error=_find_max_if_known([part.relative_error for part in parts]),
        changed_count=_find_max_if_known([part.changed_count for part in parts]),
        undecided_label_count=_find_max_if_known([part.undecided_label_count for part in parts]),
    )


def _find_max_if_known[T: float](values: Sequence[T | None]) -> T | None:
    known_values = [value for value in values if value is not None]
    if len(known_values) < len(values):
        return None
    return max(known_values)
