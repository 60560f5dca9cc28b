"""`SvmGraph`: the parts of an ONNX graph before and after its SVM node, which onnxruntime evaluates."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import Matrix
from svmqp.formats.models import onnx_graph
from svmqp.formats.models.onnx_graph import NodeAttributes, NodeProto
from svmqp.formats.models.onnx_loading import ModelProto
from svmqp.formats.models.onnx_runner import OnnxRunner

type TensorFunction = Callable[[Any], Matrix]

_STRING_TYPE = 8  # TensorProto.STRING
_LABEL_TYPES = (*range(2, 10), 12, 13)  # the integer types, STRING and BOOL
_MISSING_VALUE_OPERATORS = ("Imputer", "IsNaN")
# The operators with which skl2onnx delivers the SVM's own prediction.
_OUTPUT_OPERATORS = ("Identity", "Cast", "Reshape", "Sign")


@dataclasses.dataclass(frozen=True, eq=False)
class SvmGraph:
    """An ONNX model, and the one node of its graph that is an SVM."""

    model: ModelProto
    node: NodeProto

    @property
    def nodes(self) -> list[NodeProto]:
        return list(self.model.graph.node)

    @property
    def is_classifier(self) -> bool:
        return self.node.op_type.endswith("Classifier")

    @property
    def has_label_output(self) -> bool:
        """Whether an output of the graph is a tensor of integers or strings."""
        return any(output.type.tensor_type.elem_type in _LABEL_TYPES for output in self.model.graph.output)

    @property
    def has_preprocessing(self) -> bool:
        """Whether the SVM's input is anything other than the graph's only input."""
        if len(self.model.graph.input) != 1:
            return True
        return onnx_graph.find_producer(self.nodes, self.node.input[0]) is not None

    @property
    def has_postprocessing(self) -> bool:
        """Whether the graph's prediction may differ from the SVM's."""
        if self.is_classifier and not self.has_label_output:
            return False
        descendants = onnx_graph.find_descendants(self.nodes, self.node.output[:1])
        return self.derives_output_from_scores or any(
            node.op_type not in _OUTPUT_OPERATORS for node in descendants
        )

    @property
    def derives_output_from_scores(self) -> bool:
        """Whether the graph ignores a classifier's label, and computes its own from the scores."""
        if not (self.is_classifier and self.has_label_output):
            return False
        descendants = onnx_graph.find_descendants(self.nodes, self.node.output[:1])
        label_names = {self.node.output[0], *(name for node in descendants for name in node.output)}
        return label_names.isdisjoint(output.name for output in self.model.graph.output)

    @property
    def is_one_class(self) -> bool:
        """Whether a regressor is a one-class SVM, which skl2onnx exports as a regressor followed by Sign."""
        descendants = onnx_graph.find_descendants(self.nodes, self.node.output)
        has_sign = any(node.op_type == "Sign" for node in descendants)
        return has_sign or bool(NodeAttributes(self.node).get_integer("one_class"))

    @property
    def takes_table(self) -> bool:
        """Whether the graph has several inputs, takes strings, or imputes missing values."""
        element_types = [graph_input.type.tensor_type.elem_type for graph_input in self.model.graph.input]
        if len(element_types) > 1 or _STRING_TYPE in element_types:
            return True
        return any(node.op_type in _MISSING_VALUE_OPERATORS for node in self.nodes)

    def extract_preprocessing(self) -> ModelProto:
        """Return a model whose only output is the SVM's input."""
        return onnx_graph.extract_submodel(self.model, self.node.input[0])

    def build_preprocessor(self, deadline: Deadline | None = None) -> TensorFunction:
        """Return the function from raw rows to the SVM's input."""
        return build_tensor_function(self.extract_preprocessing(), deadline)

    def build_scorer(self, deadline: Deadline | None = None) -> TensorFunction:
        """Return the function from raw rows to the SVM node's decision values, in onnxruntime's layout."""
        submodel = onnx_graph.extract_submodel(self.model, self.node.output[-1])
        attributes = submodel.graph.node[-1].attribute
        for attribute in list(attributes):
            # With these the node would output probabilities or signs.
            if attribute.name in ("prob_a", "prob_b", "one_class"):
                attributes.remove(attribute)
        del submodel.graph.value_info[:]
        return build_tensor_function(submodel, deadline)


def build_tensor_function(model: ModelProto, deadline: Deadline | None) -> TensorFunction:
    """Return the function from raw rows to the only output of `model`."""
    return partial(OnnxRunner(model, deadline).compute_tensor, output_name=model.graph.output[0].name)
