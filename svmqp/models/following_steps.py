"""The checks of what follows a model's SVMs: a calibrator, a threshold or the vote of an ensemble."""

from dataclasses import dataclass

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.core.results.base import CheckResult
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.model_outputs import ContradictionCount, ProbabilityContradictions
from svmqp.models.model_outputs import ModelOutputs
from svmqp.models.order_checks import check_order
from svmqp.models.row_sets import RowSet, sample_each_class
from svmqp.models.target_checks import check_targets
from svmqp.verification.thresholds import WORST_ROW_COUNT

_MAX_SAMPLE_SIZE = 2000
_MIN_CLASS_SAMPLE_SIZE = 20


@dataclass(frozen=True)
class StepResults:
    """The steps that the verdict does not cover, and the results of the checks that they do get."""

    not_checked: tuple[NotChecked, ...] = ()
    step_check: CheckResult | None = None
    contradictions: ProbabilityContradictions | None = None

    @property
    def checks(self) -> list[CheckResult]:
        return [check for check in (self.step_check, self.contradictions) if check is not None]


def check_following_steps(outputs: ModelOutputs, deadline: Deadline) -> StepResults:
    """Check the order of the final outputs, and count the labels that the probabilities contradict."""
    model = outputs.model
    if model.runner is None or model.raw_data is None:
        return StepResults()
    not_checked = model.following_steps
    if model.runner.compute_probabilities is not None:
        not_checked = tuple(dict.fromkeys([*not_checked, NotChecked.PROBABILITIES]))
    if not not_checked:
        return StepResults()
    if not model.raw_data.has_single_target:
        return StepResults(not_checked, check_order(outputs, RowSet(np.zeros(0, dtype=int)), deadline))
    training_rows = _sample_raw_rows(np.ravel(model.raw_data.y), model.is_regression)
    if target_check := check_targets(outputs, training_rows):
        return StepResults((), target_check)
    return StepResults(
        not_checked,
        check_order(outputs, training_rows, deadline),
        _count_contradictions(outputs, training_rows),
    )


def _sample_raw_rows(y: np.ndarray, is_regression: bool) -> RowSet:
    if len(y) <= _MAX_SAMPLE_SIZE:
        return RowSet(np.arange(len(y)))
    class_indices = np.zeros(len(y), dtype=int) if is_regression else np.unique(y, return_inverse=True)[1]
    class_size = max(_MAX_SAMPLE_SIZE // int(class_indices.max() + 1), _MIN_CLASS_SAMPLE_SIZE)
    return RowSet(sample_each_class(class_indices, class_size))


def _count_contradictions(outputs: ModelOutputs, training_rows: RowSet) -> ProbabilityContradictions | None:
    training_count = _count_row_set_contradictions(outputs, training_rows)
    if training_count is None:
        return None
    test_count = None
    if outputs.test_rows is not None:
        test_count = _count_row_set_contradictions(outputs, outputs.test_rows)
    listed_count = test_count if test_count is not None and test_count.count else training_count
    return ProbabilityContradictions(rows=listed_count.rows, training=training_count, test=test_count)


def _count_row_set_contradictions(outputs: ModelOutputs, row_set: RowSet) -> ContradictionCount | None:
    """Count the rows at which another class has a higher probability than the predicted one."""
    model = outputs.model
    assert model.runner is not None
    probabilities = outputs.get_probabilities(row_set)
    if probabilities is None or probabilities.shape[1:] != (len(model.runner.classes),):
        return None
    predictions = outputs.get_final_predictions(row_set)
    if predictions is None:
        return None
    columns = model.training.replace(classes=model.runner.classes).encode_labels(np.ravel(predictions))
    predicted_probabilities = np.where(columns >= 0, probabilities[np.arange(len(columns)), columns], 0.0)
    deficits = probabilities.max(axis=1) - predicted_probabilities
    count = int(np.count_nonzero(deficits > 0))
    worst_indices = np.argsort(-deficits, kind="stable")[: min(count, WORST_ROW_COUNT)]
    return ContradictionCount(count, len(row_set), tuple(row_set.indices[worst_indices].tolist()))
