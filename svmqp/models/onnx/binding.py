"""`prepare_graph`: from an ONNX model and raw data to the arguments of `bind_model`, and a runner."""

from typing import Any, NamedTuple

import numpy as np

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.inputs import Matrix
from svmqp.core.training_data import TrainingData
from svmqp.formats.models.onnx import OnnxModel
from svmqp.formats.models.onnx_svm_graph import TensorFunction
from svmqp.models.onnx.outputs import build_graph_runner, reject_transformed_targets, resolve_node_labels
from svmqp.models.onnx.rounding import allow_preprocessing_errors
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import select_rows
from svmqp.models.runner import ModelRunner

_SAMPLE_ROW_COUNT = 256


class PreparedGraph(NamedTuple):
    """The SVM node with the labels of y, the data as the node takes it, and the runner of the whole graph."""

    model: OnnxModel
    training: TrainingData
    runner: ModelRunner


def prepare_graph(
    model: OnnxModel, data: RawData, task: str, feature_roundoff: float, deadline: Deadline | None
) -> PreparedGraph:
    """Run the graph on `data`. `feature_roundoff` is as in `TrainingData`.

    Raise GraphTimeoutError if `deadline` expires.
    """
    training = _compute_svm_inputs(model, data, deadline).to_training_data(task)
    training = training.replace(feature_roundoff=feature_roundoff)
    rows = _select_sample(training)
    raw_rows = select_rows(data.X, rows)
    runner = build_graph_runner(model, raw_rows, deadline)
    if model.graph.has_preprocessing:
        model, training = allow_preprocessing_errors(model, training, raw_rows, deadline)
    if model.graph.has_postprocessing:
        with np.errstate(all="ignore"):
            svm_predictions = model.predict_from_values(model.compute_values(training.X[rows]))
        if model.labels and training.classes:
            labels = resolve_node_labels(
                model.labels, svm_predictions, runner.predict(raw_rows), training, rows
            )
            model = model.replace(labels=labels)
        elif model.task == task == "regression" and training.y is not None:
            reject_transformed_targets(svm_predictions, runner.predict(raw_rows), training.y[rows])
    return PreparedGraph(model, training, runner.replace(classes=runner.classes or model.labels))


def _compute_svm_inputs(model: OnnxModel, data: RawData, deadline: Deadline | None) -> RawData:
    """Return `data` with X and X_test as the SVM node takes them."""
    if not model.graph.has_preprocessing:
        # The SVM was trained on X itself, not on its float32 copy.
        return data
    preprocess = model.graph.build_preprocessor(deadline)
    data = data.replace(X=_preprocess_rows(model, preprocess, "X", data.X))
    if data.X_test is None:
        return data
    return data.replace(X_test=_preprocess_rows(model, preprocess, "X_test", data.X_test))


def _preprocess_rows(model: OnnxModel, preprocess: TensorFunction, name: str, rows: Any) -> Matrix:
    try:
        X = inputs.validate_matrix("the SVM node's input", preprocess(rows))
    except InputError as error:
        raise InputError(f"preprocessing {name}: {error}") from None
    if X.shape[1] != model.feature_count:
        raise InputError(
            f"the graph computes {X.shape[1]} features from {name}, but its SVM has {model.feature_count}"
        )
    return X


def _select_sample(training: TrainingData) -> np.ndarray:
    """Return evenly spaced rows, and the first row of each class."""
    rows = np.linspace(0, training.n - 1, min(_SAMPLE_ROW_COUNT, training.n)).astype(int)
    return np.union1d(rows, np.unique(training.class_indices, return_index=True)[1])
