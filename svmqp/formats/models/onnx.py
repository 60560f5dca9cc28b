"""The SVM and linear operators of ONNX's ai.onnx.ml domain, as a `DecisionModel`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value
from svmqp.core import libsvm_layout
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.models.onnx_graph import NodeAttributes, NodeProto
from svmqp.formats.models.onnx_loading import CORRUPTION_MESSAGE, parse_model_proto
from svmqp.formats.models.onnx_runner import OnnxRunner
from svmqp.formats.models.onnx_svm_graph import SvmGraph

_MODEL_OPERATORS = ("SVMClassifier", "SVMRegressor", "LinearClassifier", "LinearRegressor")
# ONNX names its kernels as OpenCV does.
_KERNEL_NAMES_BY_TYPE = {
    entry.opencv_name.encode(): name for name, entry in kernels.KERNEL_CLASSES.items() if entry.opencv_name
}
# A graph stores float32 numbers and no tolerance, so the defaults of scikit-learn's estimators apply.
_FLOAT32_STORAGE = Promise(coef_roundoff=FLOAT32_ROUNDOFF, bias_roundoff=FLOAT32_ROUNDOFF)
_KERNEL_TOLERANCE = SolverTolerance(
    1e-3, "float32-kernel", _FLOAT32_STORAGE.replace(kernel_roundoff=FLOAT32_ROUNDOFF)
)
_LINEAR_TOLERANCE = SolverTolerance(
    1e-4, "float64", _FLOAT32_STORAGE.replace(cap="scikit-learn's max_iter, 1,000 by default")
)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class OnnxModel(DecisionModel):
    """The decision functions of a graph's SVM node. They take the node's input, which `graph` computes."""

    graph: SvmGraph

    @property
    def takes_table(self) -> bool:
        """Whether the graph needs the names, the words or the missing values of a table's columns."""
        return self.graph.takes_table

    def decision_function(self, X: Any) -> FloatArray:
        """Evaluate every decision function from its stored numbers, after the graph's preprocessing of X."""
        if self.graph.has_preprocessing:
            X = self.graph.build_preprocessor()(X)
        return super().decision_function(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the graph's final labels or regression targets for the rows X."""
        if not self.graph.has_postprocessing:
            return super().predict(X)
        return OnnxRunner(self.graph.model).run(X).get_predictions(self.task)


def parse_model(content: bytes) -> OnnxModel:
    model = parse_model_proto(content)
    try:
        return _read_graph(SvmGraph(model, _find_model_node(model.graph.node)))
    except UnicodeDecodeError:
        raise InputError(CORRUPTION_MESSAGE) from None


def _read_graph(graph: SvmGraph) -> OnnxModel:
    operator = graph.node.op_type
    if NodeAttributes(graph.node).get_bytes("post_transform", b"NONE") != b"NONE":
        raise InputError(
            f"svmqp cannot verify a {operator} with a post_transform, as logistic regression has"
        )
    model = _read_linear_model(graph) if operator.startswith("Linear") else _read_kernel_model(graph)
    if not model.labels and graph.is_one_class:
        return model.replace(task="one-class")
    return model


def _find_model_node(nodes: Sequence[NodeProto]) -> NodeProto:
    model_nodes = [node for node in nodes if node.op_type in _MODEL_OPERATORS and node.input and node.output]
    if len(model_nodes) == 1:
        return model_nodes[0]
    if model_nodes:
        problem = (
            f"the graph has {len(model_nodes)} SVM nodes, as an ensemble or a calibrated or one-vs-rest "
            "model does, and does not record the rows and labels on which each was trained"
        )
    else:
        problem = f"the graph has no node of {', '.join(_MODEL_OPERATORS)}"
    raise InputError(
        f"{problem}. Verify the estimator that was exported, and give this graph as deployed (--deployed)"
    )


def _read_kernel_model(graph: SvmGraph) -> OnnxModel:
    attributes = NodeAttributes(graph.node)
    kernel = _read_kernel(attributes)
    labels: tuple[Any, ...] = ()
    if attributes.operator == "SVMClassifier":
        labels = attributes.get_labels()
        class_sizes = attributes.get_integers("vectors_per_class")
    else:
        class_sizes = [attributes.get_integer("n_supports")]
    vectors = _read_vectors(attributes, class_sizes, len(labels))
    coefs_per_vector = max(1, len(labels) - 1)
    dual_coef = attributes.get_floats("coefficients", [coefs_per_vector * len(vectors)]).reshape(
        coefs_per_vector, -1
    )
    # ONNX adds its rho to f, whereas LIBSVM subtracts it.
    biases = attributes.get_floats("rho", [libsvm_layout.count_class_pairs(coefs_per_vector + 1)])
    if labels:
        vector_classes = libsvm_layout.expand_class_sizes(class_sizes)
        functions = libsvm_layout.unpack_pair_functions(dual_coef, vector_classes, biases)
    else:
        functions = [libsvm_layout.build_single_function(dual_coef[0], biases[0])]
    return OnnxModel(
        graph=graph,
        tool=Tool.ONNX,
        task="classification" if labels else "regression",
        parameters={"kernel": kernel},
        functions=functions,
        labels=labels,
        sigmoids=_read_sigmoids(attributes, len(functions)),
        stored_vectors=vectors,
        vector_roundoff=FLOAT32_ROUNDOFF,
        feature_count=vectors.shape[1],
        tolerance=_KERNEL_TOLERANCE,
    )


def _read_sigmoids(attributes: NodeAttributes, function_count: int) -> FloatArray | None:
    """Return Platt's A and B for each function, or None if the node outputs no probabilities."""
    slopes = attributes.get_floats("prob_a", [function_count, 0])
    if not len(slopes):
        return None
    return np.column_stack([slopes, attributes.get_floats("prob_b", [function_count])])


def _read_kernel(attributes: NodeAttributes) -> kernels.Kernel:
    kernel_type = attributes.get_bytes("kernel_type", b"LINEAR")
    if kernel_type == b"LINEAR":
        return kernels.Linear()
    if kernel_type not in _KERNEL_NAMES_BY_TYPE:
        raise InputError(f"kernel_type must be LINEAR, POLY, RBF or SIGMOID, not {format_value(kernel_type)}")
    gamma, coef0, degree = attributes.get_floats("kernel_params", [3])
    return kernels.make_kernel(_KERNEL_NAMES_BY_TYPE[kernel_type], gamma=gamma, coef0=coef0, degree=degree)


def _read_vectors(attributes: NodeAttributes, class_sizes: list[int], class_count: int) -> FloatArray:
    """Return the support vectors as rows. A regressor has `class_count` 0, and one entry in `class_sizes`."""
    entries = inputs.validate_vector("support_vectors", attributes.get_floats("support_vectors"))
    vector_count = sum(class_sizes)
    has_valid_sizes = len(class_sizes) == max(1, class_count) and min(class_sizes) >= 0
    if not has_valid_sizes or not 0 < vector_count <= len(entries) or len(entries) % vector_count:
        classes = f" and {class_count} classes" if class_count else ""
        raise InputError(
            f"{attributes.operator} has the support vector counts {format_value(class_sizes)}, which do not "
            f"match {len(entries)} values of support_vectors{classes}"
        )
    return entries.reshape(vector_count, -1)


def _read_linear_model(graph: SvmGraph) -> OnnxModel:
    attributes = NodeAttributes(graph.node)
    labels = attributes.get_labels() if attributes.operator == "LinearClassifier" else ()
    if attributes.get_integer("targets", default=1) != 1:
        raise InputError("svmqp cannot verify a LinearRegressor with several targets")
    score_count = max(1, len(labels))
    coefficients = attributes.get_floats("coefficients")
    if not len(coefficients) or len(coefficients) % score_count:
        raise InputError(
            f"{attributes.operator} has {len(coefficients)} coefficients for {score_count} scores"
        )
    w = coefficients.reshape(score_count, -1)
    biases = attributes.get_floats("intercepts", [score_count, 0])
    if not len(biases):
        biases = np.zeros(score_count)
    return OnnxModel(
        graph=graph,
        tool=Tool.ONNX,
        task="classification" if labels else "regression",
        parameters={"kernel": kernels.Linear()},
        omitted_parameters=("loss", "bias"),
        functions=_build_linear_functions(w, biases),
        labels=labels,
        feature_count=w.shape[1],
        balances_by_sample_weight=True,
        tolerance=_LINEAR_TOLERANCE,
    )


def _build_linear_functions(w: FloatArray, biases: FloatArray) -> list[DecisionFunction]:
    """Return the functions of a regressor's one score, or of a classifier's score for each class."""
    if len(w) == 1:
        return [DecisionFunction(w=w[0], bias=biases[0])]
    if len(w) == 2:
        # The two scores are −f and f.
        bias = biases[1] / 2 - biases[0] / 2
        return [DecisionFunction(w=w[1] / 2 - w[0] / 2, bias=bias, positive=1, negative=0)]
    return [DecisionFunction(w=w[index], bias=biases[index], positive=index) for index in range(len(w))]
