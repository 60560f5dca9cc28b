"""Parse an ONNX model, and reject one that would make the runtime open a file or load code."""

import importlib
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value

type ModelProto = Any  # the onnx package is optional

CORRUPTION_MESSAGE = "is not a valid ONNX model; it is truncated or corrupted"
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# The operators that are built into onnxruntime, and that skl2onnx uses for texts and distances.
_ALLOWED_EXTENSIONS = (("com.microsoft", "Tokenizer"), ("com.microsoft", "CDist"))


def import_onnx_package(name: str) -> ModuleType:
    """Import "onnx" or "onnxruntime". Raise InputError if it is not installed."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            f"an ONNX model needs the package {name}; run: pip install onnx onnxruntime"
        ) from None


def parse_model_proto(content: bytes) -> ModelProto:
    """Return the model in `content`. It has no external data and no custom operator."""
    onnx = import_onnx_package("onnx")
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
    except DecodeError, UnicodeDecodeError:
        raise InputError(CORRUPTION_MESSAGE) from None
    if not model.graph.node:
        raise InputError(CORRUPTION_MESSAGE)
    messages = list(iterate_messages(model))
    for message in messages:
        if isinstance(message, onnx.TensorProto):
            _reject_external_data(message)
    local_functions = {(function.domain, function.name) for function in model.functions}
    for message in messages:
        if isinstance(message, onnx.NodeProto) and (message.domain, message.op_type) not in local_functions:
            _reject_custom_operator(message)
    return model


def iterate_messages(message: Any) -> Iterator[Any]:
    """Yield a protobuf message and all that it contains, such as subgraphs, functions and their tensors."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        for child in value if field.is_repeated else [value]:
            yield from iterate_messages(child)


def _reject_external_data(tensor: Any) -> None:
    if tensor.data_location == tensor.EXTERNAL or tensor.external_data:
        raise InputError(
            f"the tensor {format_value(tensor.name)} is stored as external data, which svmqp does not load. "
            "If you trust the model, save it as one file: onnx.save(onnx.load(path), new_path)"
        )


def _reject_custom_operator(node: Any) -> None:
    if node.domain not in _STANDARD_DOMAINS and (node.domain, node.op_type) not in _ALLOWED_EXTENSIONS:
        raise InputError(
            f"the graph uses the custom operator {format_value(node.op_type)} of the domain "
            f"{format_value(node.domain)}, which svmqp does not load; export it with standard operators"
        )
