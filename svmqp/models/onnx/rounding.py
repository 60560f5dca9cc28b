"""The rounding error of a graph's float32 preprocessing.

The SVM was trained on rows that were preprocessed in float64. A step such as (x − mean) / deviation amplifies
the float32 rounding of x and of its constants by mean / deviation, so no fixed tolerance fits every graph.
The amplification is measured instead: the graph is run again, with its constants and the results of its
sums and powers changed in their last bits.
"""

from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.promise import FLOAT32_ROUNDOFF
from svmqp.core.training_data import TrainingData
from svmqp.formats.models.onnx import OnnxModel
from svmqp.formats.models.onnx_loading import ModelProto, import_onnx_package, iterate_messages
from svmqp.formats.models.onnx_svm_graph import SvmGraph, build_tensor_function
from svmqp.kernels.distances import compute_squared_norms
from svmqp.models.matching import match_vectors

# The mean relative change of a constant. It covers the rounding of the constant, of x, and of the operation.
_PERTURBATION = 4 * FLOAT32_ROUNDOFF
# The constants are changed by this many times more, so that float32 resolves the differences between changes.
_PROBE_FACTOR = 16
# The changes are random, so in one trial the changes of a sum's terms may cancel.
_TRIAL_COUNT = 3
# These may be exponents or sizes, which must stay whole. 1 is perturbed, because x − 1 may cancel.
_UNPERTURBED_INTEGERS = np.arange(2, 256)
# Later nodes may amplify the rounding of their results, as in (x + 1)^λ − 1.
_PERTURBED_OPERATORS = ("Add", "Pow", "Exp")
# The rounding error of the float64 preprocessing in a column that is 0 in theory, relative to all columns.
_MIN_RELATIVE_ERROR = 1e-12
# The errors are estimates, not bounds. On offset data they were exceeded by factors of up to 4.
_MATCH_MARGIN = 8
_MAX_FEATURE_ROUNDOFF = 0.01  # the limit of `Promise`


@np.errstate(all="ignore")
def estimate_column_errors(graph: SvmGraph, rows: Any, deadline: Deadline | None) -> FloatArray:
    """Return an estimate of the largest rounding error in each column of the SVM's input, at these rows."""
    model = _multiply_results_by_one(graph.extract_preprocessing())
    original = inputs.to_dense(build_tensor_function(model, deadline)(rows))
    errors = _PERTURBATION * np.abs(original).max(axis=0)
    probe_size = _PROBE_FACTOR * _PERTURBATION
    for seed in range(_TRIAL_COUNT):
        first, second = (
            inputs.to_dense(build_tensor_function(_perturb_constants(model, size, seed), deadline)(rows))
            for size in (probe_size, 2 * probe_size)
        )
        # Rounding error grows in both intervals. The jump of a step such as a binarizer occurs in only one.
        changes = np.minimum(np.abs(first - original), np.abs(second - first)) / _PROBE_FACTOR
        errors = np.maximum(errors, np.nan_to_num(changes, posinf=0.0).max(axis=0))
    return errors


def _multiply_results_by_one(model: ModelProto) -> ModelProto:
    """Return `model` with a constant factor 1 after each float32 sum and power, to be perturbed."""
    onnx = import_onnx_package("onnx")
    if all(node.op_type not in _PERTURBED_OPERATORS for node in model.graph.node):
        return model
    model = onnx.shape_inference.infer_shapes(model)
    nodes = model.graph.node
    element_types = {value.name: value.type.tensor_type.elem_type for value in model.graph.value_info}
    one = onnx.numpy_helper.from_array(np.array(1, dtype=np.float32))
    for index, node in reversed(list(enumerate(nodes))):
        if (
            node.op_type in _PERTURBED_OPERATORS
            and element_types.get(node.output[0]) == onnx.TensorProto.FLOAT
        ):
            name = node.output[0]
            factor_names = [f"{name}/svmqp-result", f"{name}/svmqp-one"]
            node.output[0] = factor_names[0]
            nodes.insert(index + 1, onnx.helper.make_node("Constant", [], [factor_names[1]], value=one))
            nodes.insert(index + 2, onnx.helper.make_node("Mul", factor_names, [name]))
    return model


def _perturb_constants(model: ModelProto, relative_change: float, seed: int) -> ModelProto:
    """Return a copy of `model` in which each float32 constant changes by `relative_change` on average."""
    onnx = import_onnx_package("onnx")
    generator = np.random.default_rng(seed)

    def perturb_values(values: np.ndarray) -> np.ndarray:
        is_exact = np.isin(np.abs(values), _UNPERTURBED_INTEGERS)
        factors = 1 + relative_change * generator.uniform(-2, 2, values.shape)
        return np.where(is_exact, values, values * factors).astype(np.float32)

    perturbed_model = onnx.ModelProto()
    perturbed_model.CopyFrom(model)
    for message in list(iterate_messages(perturbed_model)):
        if isinstance(message, onnx.TensorProto) and message.data_type == onnx.TensorProto.FLOAT:
            values = perturb_values(onnx.numpy_helper.to_array(message))
            message.CopyFrom(onnx.numpy_helper.from_array(values, message.name))
        elif isinstance(message, onnx.AttributeProto) and message.floats:
            message.floats[:] = perturb_values(np.array(message.floats)).tolist()
    return perturbed_model


@np.errstate(all="ignore")
def allow_preprocessing_errors(
    model: OnnxModel, training: TrainingData, sample_rows: Any, deadline: Deadline | None
) -> tuple[OnnxModel, TrainingData]:
    """Return the model and the SVM's input, with the tolerances that the input's rounding errors require.

    They affect the matching of vectors to rows and the stopping rule, but not the limit `within`.
    """
    if model.stored_vectors is None:
        w = np.array([function.w for function in model.functions])
        value_errors = np.abs(w) @ estimate_column_errors(model.graph, sample_rows, deadline)
        # An infinite w must fail verification, and cannot be allowed for.
        promise = model.tolerance.promise.replace(value_error=np.nan_to_num(value_errors, posinf=0.0).max())
        return model.replace(tolerance=model.tolerance.replace(promise=promise)), training

    # Most graphs lose so few digits that the default tolerance of the matching suffices.
    min_error = _MIN_RELATIVE_ERROR * abs(training.X).max()
    model = model.replace(vector_absolute_error=min_error)
    matches = match_vectors(model.support_vectors, training.X, model.vector_roundoff, min_error)
    if len(matches.unmatched_indices):
        max_errors = min_error + _MATCH_MARGIN * estimate_column_errors(model.graph, sample_rows, deadline)
        model = model.replace(vector_absolute_error=max_errors)
        matches = match_vectors(model.support_vectors, training.X, model.vector_roundoff, max_errors)
    if len(matches.unmatched_indices):
        return model, training  # `bind_model` rejects them
    differences = model.support_vectors - inputs.to_dense(training.X[matches.nearest_rows])
    if not inputs.is_sparse(training.X):
        # The rounding of an offset moves all rows alike, so the vectors show how to undo it.
        shift = np.median(differences, axis=0)
        training = training.map_features(lambda X: X + shift)
        differences -= shift
        max_errors = np.maximum(model.vector_absolute_error, np.abs(differences).max(axis=0))
        model = model.replace(vector_absolute_error=max_errors)
    feature_roundoff = _compute_relative_error(differences, model.support_vectors)
    return model, training.replace(feature_roundoff=max(training.feature_roundoff, feature_roundoff))


def _compute_relative_error(differences: FloatArray, vectors: Matrix) -> float:
    """Return the largest norm of `differences`, relative to the root mean square norm of `vectors`."""
    squared_ratio = compute_squared_norms(differences).max() / compute_squared_norms(vectors).mean()
    return float(np.clip(np.sqrt(np.nan_to_num(squared_ratio)), _PERTURBATION, _MAX_FEATURE_ROUNDOFF))
