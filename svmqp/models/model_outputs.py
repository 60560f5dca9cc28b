"""`ModelOutputs`: calls a bound model, at most once for each kind of output and each set of rows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core.multiclass import PairLike, VoteCounter
from svmqp.core.results.base import CheckResult
from svmqp.core.results.model_outputs import CLASS_SCORES_ID, PROBABILITIES_ID, PredictionTimeout
from svmqp.core.results.models import DECISION_VALUES_ID, LABELS_ID, PredictionCrash
from svmqp.core.training_data import TrainingData
from svmqp.models.bound_model import BoundModel
from svmqp.models.row_sets import RowSet, select_raw_rows, select_rows_to_check

ONE_CLASS_LABELS = (-1, 1)


class ModelOutputs:
    """The outputs of a model's SVM, and the final outputs of the whole model.

    A method returns None if the model has no such output, or if the call failed. `failures` has the reason.
    """

    def __init__(self, model: BoundModel, *, uses_all_rows: bool = False) -> None:
        self.model = model
        self._uses_all_rows = uses_all_rows
        self.all_training_rows = RowSet(np.arange(model.training.n))
        self.test_rows = None
        if model.training.X_test is not None:
            self.test_rows = RowSet(np.arange(model.training.X_test.shape[0]), is_test=True)
        self._failures_by_id: dict[str, CheckResult] = {}
        self._cache: dict[tuple[str, RowSet], Any] = {}

    @property
    def failures(self) -> list[CheckResult]:
        return list(self._failures_by_id.values())

    @cached_property
    def checked_row_sets(self) -> list[RowSet]:
        """All training rows or a sample of them, and then the test rows if there are any."""
        model = self.model
        training_rows = self.all_training_rows
        if not self._uses_all_rows:
            indices = select_rows_to_check(model.training, model.support_rows, model.mandatory_check_rows)
            if len(indices) < len(training_rows):
                training_rows = RowSet(indices)
        return [training_rows] if self.test_rows is None else [training_rows, self.test_rows]

    @property
    def complete_row_sets(self) -> list[RowSet]:
        """All training rows, and then the test rows if there are any."""
        return [self.all_training_rows, *self.checked_row_sets[1:]]

    @cached_property
    def class_encoder(self) -> TrainingData:
        """The training data, with the labels that `get_labels` returns as its classes."""
        model = self.model
        has_final_labels = model.runner is not None and not model.following_steps
        if has_final_labels and model.output_labels:
            return model.training.replace(classes=model.output_labels)
        return model.training.replace(classes=model.classes or ONE_CLASS_LABELS)

    def get_values(self, row_set: RowSet) -> FloatArray | None:
        """Return the SVM's decision values, with one column for each subproblem."""
        return self._call("values", DECISION_VALUES_ID, self.model.predict_values, row_set)

    def get_class_scores(self, row_set: RowSet) -> FloatArray | None:
        """Return the whole model's score for each class."""
        return self._call("class scores", CLASS_SCORES_ID, self.model.predict_class_scores, row_set)

    def get_runtime_svm_values(self, row_set: RowSet) -> FloatArray | None:
        """Return the values of a runtime's SVM itself, where `get_values` returns those of a later output."""
        runner = self.model.runner
        if runner is None or runner.compute_svm_values is None:
            return None
        function = self._bind_raw_rows(runner.compute_svm_values)
        values = self._call("svm values", DECISION_VALUES_ID, function, row_set)
        return None if values is None else self.model.select_part_values(values)

    def get_labels(self, row_set: RowSet) -> np.ndarray | None:
        """Return the SVM's labels, after any label mapping."""
        return self._call("labels", LABELS_ID, self.model.predict_labels, row_set)

    def get_class_indices(self, row_set: RowSet, pairs: list[PairLike]) -> np.ndarray | None:
        """Return the class of each label; without labels, the class that the values of `pairs` elect."""
        labels = self.get_labels(row_set)
        if labels is not None:
            class_indices = self.class_encoder.encode_labels(np.ravel(labels))
            # One-class tools label an inlier 1, and an outlier either −1 or 0.
            return class_indices if self.model.classes else class_indices.clip(min=0)
        values = self.get_values(row_set)
        if values is None:
            return None
        return predict_classes(self.model, pairs, values)

    def get_final_predictions(self, row_set: RowSet) -> np.ndarray | None:
        """Return the whole model's labels or targets at some rows of `raw_data`."""
        runner = self.model.runner
        if runner is None:
            return None
        if row_set.is_test and self.model.predict_labels is not None and not runner.following_steps:
            labels = self.get_labels(row_set)
            if labels is not None or self._failures_by_id.get(LABELS_ID):
                return labels
        check_id = LABELS_ID if self.model.classes else DECISION_VALUES_ID
        return self._call("predictions", check_id, self._bind_raw_rows(runner.predict), row_set)

    def get_final_values(self, row_set: RowSet) -> FloatArray | None:
        """Return the whole model's decision values at some rows of `raw_data`."""
        runner = self.model.runner
        if runner is None or runner.compute_values is None:
            return None
        function = self._bind_raw_rows(runner.compute_values)
        return self._call("final values", DECISION_VALUES_ID, function, row_set)

    def get_probabilities(self, row_set: RowSet) -> FloatArray | None:
        """Return the whole model's probabilities at some rows of `raw_data`."""
        runner = self.model.runner
        if runner is None or runner.compute_probabilities is None:
            return None
        function = self._bind_raw_rows(runner.compute_probabilities)

        def compute_finite_probabilities(rows: RowSet) -> FloatArray | None:
            probabilities = function(rows)
            # NaN has no order, so it would pass every comparison.
            if probabilities is not None and not np.isfinite(probabilities).all():
                raise ValueError("its probabilities contain NaN or infinity")
            return probabilities

        return self._call("probabilities", PROBABILITIES_ID, compute_finite_probabilities, row_set)

    def _bind_raw_rows(self, function: Callable[[Any], Any]) -> Callable[[RowSet], Any]:
        data = self.model.raw_data
        assert data is not None
        return lambda row_set: function(select_raw_rows(data, row_set))

    def _call(
        self, output_name: str, check_id: str, function: Callable[[RowSet], Any] | None, row_set: RowSet
    ) -> Any:
        if function is None:
            return None
        key = (output_name, row_set)
        if key not in self._cache:
            self._cache[key] = self._call_safely(check_id, function, row_set)
        return self._cache[key]

    def _call_safely(self, check_id: str, function: Callable[[RowSet], Any], row_set: RowSet) -> Any:
        try:
            output = function(row_set)
            if output is not None and np.shape(output)[:1] != (len(row_set),):
                raise ValueError(f"it returned the shape {np.shape(output)} for {len(row_set)} rows")
        except TimeoutError:
            failure: CheckResult = PredictionTimeout(id=check_id)
        except Exception as error:  # the model's code may raise anything
            failure = PredictionCrash(
                id=check_id,
                error_type=type(error).__name__,
                error_message=str(error),
                is_test=row_set.is_test,
            )
        else:
            return output
        self._failures_by_id.setdefault(check_id, failure)
        return None


def predict_classes(model: BoundModel, pairs: list[PairLike], values: FloatArray) -> np.ndarray:
    """Return the class that `values` elect at each row, with ties broken as the model's tool does."""
    if model.scheme == "single":
        return (values[:, 0] > 0).astype(int)
    counter = VoteCounter(len(values), len(model.classes), model.tie_order)
    for pair, column in zip(pairs, np.nan_to_num(values).T, strict=True):
        counter.add_values(*pair, column)
    return counter.find_winners()


@np.errstate(all="ignore")
def evaluate_coefficients(model: BoundModel, row_set: RowSet) -> tuple[list[PairLike], FloatArray]:
    """Return the class pair of each subproblem, and its f at some rows of the whole model's data."""
    traced_rows = None
    if model.trace_rows is not None and not row_set.is_test:
        traced_rows = model.trace_rows(row_set)
    pairs: list[PairLike] = []
    columns = []
    for subproblem in model.parts:
        X = select_raw_rows(subproblem, row_set) if traced_rows is None else traced_rows
        pairs.append((subproblem.positive, subproblem.negative))
        columns.append(subproblem.compute_decision_values(X).f)
    return pairs, np.column_stack(columns)
