"""`OnnxRunner`: the labels, values and probabilities that onnxruntime computes for raw rows."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.formats.files import prefix_errors_with_path, read_bytes
from svmqp.formats.models.onnx_feeds import Batch, GraphInput, iterate_batches
from svmqp.formats.models.onnx_graph import find_ancestors, find_producer
from svmqp.formats.models.onnx_loading import ModelProto, iterate_messages, parse_model_proto
from svmqp.formats.models.onnx_session import create_session, run_session

# A tensor of strings cannot hold a missing value. An imputer or an encoder lists one of these in its place.
_MISSING_STRINGS = ("", "nan", "None")
_PROBABILITY_TOLERANCE = 1e-4


@dataclasses.dataclass(frozen=True, eq=False)
class GraphOutputs:
    """The final outputs of a graph. Each is None if the graph does not have it.

    Attributes
    ----------
    labels : ndarray of shape (rows,)
        The first output of integers or strings.
    values : ndarray of shape (rows, columns)
        The first output of floats that are not probabilities. A regressor, a one-class model and a binary
        classifier have one column, and the classifier's is positive for its second class.
    probabilities : ndarray of shape (rows, classes)
        The first output whose rows are nonnegative and sum to 1.
    classes : tuple
        The class of each column of `probabilities`, if a ZipMap names them. Otherwise it is empty.
    """

    labels: np.ndarray | None = None
    values: FloatArray | None = None
    probabilities: FloatArray | None = None
    classes: tuple[Any, ...] = ()

    def get_predictions(self, task: str | None) -> np.ndarray:
        """Return the targets if `task` is "regression", and otherwise the labels."""
        if task == "regression" and self.values is not None:
            return self.values[:, 0]
        if task == "one-class" and self.labels is None and self.values is not None:
            return np.where(self.values[:, 0] > 0, 1, -1)
        if self.labels is None:
            raise InputError("the graph has no output with one label or target for each row")
        return self.labels


def is_onnx_object(value: Any) -> bool:
    """Return whether `value` is a ModelProto, or has the interface of an InferenceSession."""
    if type(value).__name__ == "ModelProto":
        return True
    return all(hasattr(value, name) for name in ("run", "get_inputs", "get_outputs"))


class OnnxRunner:
    """Runs a graph on an array, a sparse matrix, or a DataFrame with a column for each input.

    Its methods raise InputError if the graph is invalid or does not accept the rows, and GraphTimeoutError
    if the deadline expires.

    Parameters
    ----------
    source : path, bytes, ModelProto or InferenceSession
        The graph. External data and custom operators are rejected, except in a session of the caller's.
    deadline : Deadline, optional
        When to stop the runtime.
    """

    def __init__(self, source: Any, deadline: Deadline | None = None) -> None:
        self._deadline = deadline or Deadline()
        self._model = _load_model(source)
        self._session = source if self._model is None else create_session(self._model, self._deadline)
        self._inputs = [GraphInput.from_node_argument(argument) for argument in self._session.get_inputs()]
        self._missing_string = self._select_missing_string()

    def run(self, rows: Any) -> GraphOutputs:
        """Return the graph's final outputs for `rows`."""
        names = [output.name for output in self._session.get_outputs()]
        if not names:
            raise InputError("the graph has no output")
        batch_outputs = self._run_batches(rows, names, _extract_rows)
        tensors = dict(zip(names, map(_concatenate_batches, batch_outputs), strict=True))
        fields: dict[str, Any] = {}
        for name, tensor in _join_class_columns(tensors).items():
            for field, value in self._parse_output(name, tensor).items():
                fields.setdefault(field, value)
        if not fields:
            raise InputError(
                f"none of the graph's outputs {format_value(names)} has a label or value per row"
            )
        return GraphOutputs(**fields)

    def compute_tensor(self, rows: Any, output_name: str) -> Matrix:
        """Return one output as a float64 matrix with a row for each of `rows`, and sparse if they are."""
        from scipy import sparse

        def convert_output(output: Any, batch: Batch) -> Matrix:
            matrix = _extract_rows(output, batch)
            if matrix is None or matrix.dtype.kind not in "iuf":
                raise InputError(f"the tensor {format_value(output_name)} does not have numbers for each row")
            matrix = matrix.astype(float)
            return sparse.csr_array(matrix) if inputs.is_sparse(rows) else matrix

        (matrices,) = self._run_batches(rows, [output_name], convert_output)
        return sparse.vstack(matrices) if inputs.is_sparse(rows) else np.concatenate(matrices)

    def _run_batches[T](
        self, rows: Any, output_names: list[str], convert_output: Callable[[Any, Batch], T]
    ) -> list[tuple[T, ...]]:
        """Return, for each output, its converted value in each batch."""
        batches = iterate_batches(self._inputs, rows, self._missing_string)
        results = run_session(self._session, output_names, batches, convert_output, self._deadline)
        return list(zip(*results, strict=True))

    def _select_missing_string(self) -> str:
        if self._model is None or all(graph_input.dtype != object for graph_input in self._inputs):
            return ""
        listed_strings = {
            string for message in iterate_messages(self._model) for string in getattr(message, "strings", ())
        }
        return next((string for string in _MISSING_STRINGS if string.encode() in listed_strings), "")

    def _parse_output(self, name: str, tensor: np.ndarray | None) -> dict[str, Any]:
        """Return the fields of `GraphOutputs` that one output gives."""
        if tensor is None:
            return {}
        classes: tuple[Any, ...] = ()
        if isinstance(tensor[0, 0], dict):
            classes = tuple(tensor[0, 0])
            tensor = np.array([[row.get(label, np.nan) for label in classes] for row in tensor[:, 0]])
        if tensor.dtype.kind != "f":
            return {"labels": np.array(tensor[:, 0].tolist())} if tensor.shape[1] == 1 else {}
        scores = tensor.astype(float)
        if _are_probabilities(scores):
            return {"probabilities": scores, "classes": classes}
        if scores.shape[1] == 2 and np.array_equal(scores[:, 0], -scores[:, 1], equal_nan=True):
            column = 0 if not classes and self._is_svm_classifier_output(name) else 1
            return {"values": scores[:, [column]]}
        return {"values": scores}

    def _is_svm_classifier_output(self, name: str) -> bool:
        """Return whether an output has SVMClassifier's layout (f, −f), and not the usual (−f, f)."""
        if self._model is None:
            return True
        nodes = self._model.graph.node
        producer = find_producer(nodes, name)
        if producer is None or producer.op_type == "Mul":
            return False  # with the option raw_scores, skl2onnx multiplies the scores by −1
        return any(node.op_type == "SVMClassifier" for node in find_ancestors(nodes, [name]))


def _load_model(source: Any) -> ModelProto | None:
    """Return the validated model, or None for a session."""
    if isinstance(source, str | os.PathLike):
        with prefix_errors_with_path(source):
            return parse_model_proto(read_bytes(source))
    if isinstance(source, bytes):
        return parse_model_proto(source)
    if type(source).__name__ == "ModelProto":
        return parse_model_proto(source.SerializeToString())
    return None


def _extract_rows(output: Any, batch: Batch) -> np.ndarray | None:
    """Return an output as a matrix without the batch's padding. A ZipMap gives one column of dicts."""
    if isinstance(output, list) and not all(isinstance(element, dict) for element in output):
        return None
    array = np.asarray(output)
    if array.shape[:2] == (1, batch.size) and batch.size > 1:
        array = array[0]
    if array.shape[:1] != (batch.size,) or not array.size:
        return None
    return array.reshape(batch.size, -1)[: batch.row_count]


def _concatenate_batches(matrices: Sequence[np.ndarray | None]) -> np.ndarray | None:
    valid_matrices = [matrix for matrix in matrices if matrix is not None]
    if len(valid_matrices) < len(matrices) or len({matrix.shape[1] for matrix in valid_matrices}) > 1:
        return None
    return np.concatenate(valid_matrices)


def _join_class_columns(tensors: dict[str, np.ndarray | None]) -> dict[str, np.ndarray | None]:
    """Join the scores of a classifier that has one output for each class, as with zipmap="columns"."""
    label_name, *score_names = tensors
    columns = [tensor for tensor in tensors.values() if tensor is not None and tensor.shape[1] == 1]
    is_float = [column.dtype.kind == "f" for column in columns]
    if len(score_names) < 2 or is_float != [False] + [True] * len(score_names):
        return tensors
    return {label_name: columns[0], score_names[0]: np.hstack(columns[1:])}


def _are_probabilities(scores: FloatArray) -> bool:
    finite_rows = scores[np.isfinite(scores).all(axis=1)]
    if scores.shape[1] < 2 or not len(finite_rows) or finite_rows.min() < -_PROBABILITY_TOLERANCE:
        return False
    return bool(np.abs(finite_rows.sum(axis=1) - 1).max() <= _PROBABILITY_TOLERANCE)
