"""The outputs of a wrapper that returns those of its only SVM, unchanged or with other labels."""

import dataclasses
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.models.bound_model import BoundModel
from svmqp.models.estimators import get_value_method_name, with_pairwise_values
from svmqp.models.interception import PREDICTION_METHODS, InterceptedCall, intercept_calls_sequentially
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import RowSet, select_rows
from svmqp.models.wrappers.estimator_runner import call_method
from svmqp.models.wrappers.tracing import count_rows


@dataclasses.dataclass(frozen=True, eq=False)
class DirectWrapper:
    """A `wrapper` that was fitted on `data`, and its `svm`, which was fitted on `svm_data`."""

    wrapper: Any
    data: RawData
    svm: Any
    svm_data: RawData

    def attach_outputs(self, model: BoundModel, *, returns_values: bool) -> BoundModel:
        """Return the SVM's bound `model` with the wrapper's labels and, if `returns_values`, its values."""
        if model.predict_labels is not None:
            model = model.replace(predict_labels=lambda row_set: self._call_wrapper("predict", row_set))
        method_name = get_value_method_name(self.svm)
        if not (returns_values and hasattr(self.wrapper, method_name)):
            return model

        def predict_values(row_set: RowSet) -> FloatArray:
            values = self._call_wrapper(method_name, row_set).astype(float)
            return model.select_part_values(values.reshape(len(row_set), -1))

        return model.replace(predict_values=predict_values)

    def _call_wrapper(self, method_name: str, row_set: RowSet) -> np.ndarray:
        """Call the wrapper, with the SVM's own training rows in place of the transformed ones.

        They may differ: a step can resample the rows, or encode them by cross-fitting.
        """
        used_row_count = 0

        def call_svm(call: InterceptedCall) -> Any:
            nonlocal used_row_count
            if call.name not in PREDICTION_METHODS or call.estimator is not self.svm:
                return call.run()
            X = call.get_arguments()["X"]
            if not row_set.is_test:
                # The wrapper may predict in batches.
                positions = used_row_count + np.arange(count_rows(X))
                used_row_count += len(positions)
                X = select_rows(self.svm_data.X, row_set.indices.take(positions, mode="wrap"))
            svm = self.svm if method_name == "predict" else with_pairwise_values(self.svm)
            return dataclasses.replace(call, args=(svm, X), kwargs={}).run()

        raw_rows = self.data.X_test
        if not row_set.is_test:
            raw_rows = select_rows(self.data.X, row_set.indices % count_rows(self.data.X))
        with intercept_calls_sequentially(call_svm):
            return call_method(self.wrapper, method_name, raw_rows)
