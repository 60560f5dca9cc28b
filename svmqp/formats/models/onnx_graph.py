"""The nodes of an ONNX graph: their attributes, and the tensors that connect them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value
from svmqp.formats.models.onnx_loading import ModelProto, iterate_messages

type NodeProto = Any  # the onnx package is optional

_FLOAT_TYPES = (1, 11)  # TensorProto.FLOAT and TensorProto.DOUBLE


class NodeAttributes:
    """The attributes of one node, by name."""

    def __init__(self, node: NodeProto) -> None:
        self.operator: str = node.op_type
        self._attributes = {attribute.name: attribute for attribute in node.attribute}

    def get_integer(self, name: str, default: int = 0) -> int:
        return self._get_field(name, "i", default)

    def get_integers(self, name: str) -> list[int]:
        return list(self._get_field(name, "ints", ()))

    def get_bytes(self, name: str, default: bytes) -> bytes:
        return self._get_field(name, "s", default)

    def get_floats(self, name: str, allowed_lengths: Sequence[int] = ()) -> FloatArray:
        """Return the list `name`. If its length is not allowed, the error names the first allowed one."""
        values = np.array(self._get_field(name, "floats", ()), dtype=float)
        if allowed_lengths and len(values) not in allowed_lengths:
            raise InputError(
                f"{self.operator}'s {name} needs {allowed_lengths[0]} values, and has {len(values)}"
            )
        return values

    def get_labels(self) -> tuple[Any, ...]:
        """Return a classifier's labels, which are either strings or integers."""
        strings = [label.decode() for label in self._get_field("classlabels_strings", "strings", ())]
        labels = tuple(strings or self.get_integers("classlabels_ints"))
        if len(set(labels)) < max(2, len(labels)):
            raise InputError(
                f"{self.operator} needs two or more distinct classlabels, not {format_value(labels)}"
            )
        return labels

    def _get_field(self, name: str, protobuf_field: str, default: Any) -> Any:
        if name not in self._attributes:
            return default
        return getattr(self._attributes[name], protobuf_field)


def find_producer(nodes: Sequence[NodeProto], tensor_name: str) -> NodeProto | None:
    """Return the node that computes the values of a tensor, or None if they are an input of the graph.

    Here and below, `nodes` are in topological order, as ONNX requires.
    """
    for node in reversed(nodes):
        if tensor_name not in node.output:
            continue
        if not _is_value_preserving(node):
            return node
        tensor_name = node.input[0]
    return None


def find_ancestors(nodes: Sequence[NodeProto], tensor_names: Collection[str]) -> list[NodeProto]:
    """Return the nodes on which these tensors depend."""
    required_names = set(tensor_names)
    ancestors = []
    for node in reversed(nodes):
        if not required_names.isdisjoint(node.output):
            ancestors.append(node)
            required_names |= list_input_names(node)
    return ancestors[::-1]


def find_descendants(nodes: Sequence[NodeProto], tensor_names: Collection[str]) -> list[NodeProto]:
    """Return the nodes that depend on these tensors."""
    dependent_names = set(tensor_names)
    descendants = []
    for node in nodes:
        if not dependent_names.isdisjoint(list_input_names(node)):
            descendants.append(node)
            dependent_names.update(node.output)
    return descendants


def list_input_names(node: NodeProto) -> set[str]:
    """Return the names of the tensors that a node reads, also within its subgraphs."""
    node_type = type(node)
    inner_nodes = (message for message in iterate_messages(node) if isinstance(message, node_type))
    return {name for inner_node in inner_nodes for name in inner_node.input if name}


def extract_submodel(model: ModelProto, tensor_name: str) -> ModelProto:
    """Return a copy of `model` whose only output is this tensor, without the nodes that it does not need."""
    submodel = type(model)()
    submodel.CopyFrom(model)
    graph = submodel.graph
    del graph.node[:]
    graph.node.extend(find_ancestors(model.graph.node, [tensor_name]))
    del graph.output[:]
    graph.output.add(name=tensor_name)
    return submodel


def _is_value_preserving(node: NodeProto) -> bool:
    if node.op_type == "Cast" and NodeAttributes(node).get_integer("to") not in _FLOAT_TYPES:
        return False
    return node.op_type in ("Identity", "Cast") and len(node.input) == 1
