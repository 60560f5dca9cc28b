"""Call a model, and measure the effect of a mutation on its outputs, without the use of svmqp."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score, root_mean_squared_error

from svmqp.verification.thresholds import DEFAULT_WITHIN

# The intact model may itself be almost at the rule's limits, so a change must exceed twice those limits.
MIN_VALUE_CHANGE = 2 * DEFAULT_WITHIN
MIN_LABEL_CHANGE_FRACTION = 0.02
MIN_LABEL_CHANGE_COUNT = 6
FATAL_LOG_SEVERITY = 4


@dataclass(frozen=True)
class ModelOutputs:
    """The outputs on the training rows followed by the test rows.

    `labels` is None for a regressor. `values` has the targets, or else the probabilities, or else the
    decision values, and is None if the model has none of these.
    """

    labels: np.ndarray | None
    values: np.ndarray | None

    def compute_test_score(self, y_test):
        test_rows = slice(-len(y_test), None)
        if self.labels is None:
            return root_mean_squared_error(y_test, self.values[test_rows])
        return accuracy_score(y_test, self.labels[test_rows])


def call_estimator(estimator, split):
    def call_method(name):
        return np.concatenate([getattr(estimator, name)(X) for X in (split.X, split.X_test)])

    predictions = call_method("predict")
    if predictions.dtype.kind == "f":
        return ModelOutputs(None, predictions)
    if hasattr(estimator, "predict_proba"):
        return ModelOutputs(predictions, call_method("predict_proba")[:, np.argsort(estimator.classes_)])
    if hasattr(estimator, "decision_function"):
        return ModelOutputs(predictions, call_method("decision_function"))
    return ModelOutputs(predictions, None)


def call_graph(model, split):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_LOG_SEVERITY
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    results = [session.run(None, build_graph_inputs(X)) for X in (split.X, split.X_test)]
    outputs = [np.concatenate(parts).squeeze() for parts in zip(*results, strict=True)]
    if len(outputs) == 1:
        return ModelOutputs(None, outputs[0])
    return ModelOutputs(*outputs)


def build_graph_inputs(X):
    if isinstance(X, np.ndarray):
        return {"X": X.astype(np.float32)}
    number_columns = X.select_dtypes("number").columns
    return {name: X[[name]].to_numpy(np.float32 if name in number_columns else object) for name in X.columns}


def exceeds_rule(intact, mutant, split):
    """Return whether the outputs differ by so much that both cannot be near one optimum."""
    if intact.labels is not None:
        change_count = np.count_nonzero(intact.labels != mutant.labels)
        if change_count >= max(MIN_LABEL_CHANGE_COUNT, MIN_LABEL_CHANGE_FRACTION * len(intact.labels)):
            return True
    if intact.values is None:
        return False
    if intact.labels is None:
        centre = np.median(split.y)
        unit = np.median(abs(split.y - centre))
    else:
        centre = 0
        unit = max(1, np.median(abs(intact.values)))
    limits = MIN_VALUE_CHANGE * np.maximum(abs(intact.values - centre), unit)
    return not np.all(abs(mutant.values - intact.values) <= limits)


def keeps_order(intact, mutant):
    """Return whether each of the mutant's outputs rises with the intact model's, which follows its SVM."""
    output_pairs = []
    if intact.values is not None:
        output_pairs.extend(zip(np.atleast_2d(intact.values.T), np.atleast_2d(mutant.values.T), strict=True))
    if intact.labels is not None:
        output_pairs.extend(
            (intact.labels == label, mutant.labels == label) for label in np.unique(intact.labels)
        )
    # A constant output has the correlation NaN, and reverses nothing.
    return not any(spearmanr(before, after).statistic < 0 for before, after in output_pairs)
