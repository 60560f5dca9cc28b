"""Export estimators with skl2onnx, edit the graphs, and run them directly in onnxruntime."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

onnx = pytest.importorskip("onnx", reason="onnx is not installed")
onnxruntime = pytest.importorskip("onnxruntime", reason="onnxruntime is not installed")
skl2onnx = pytest.importorskip("skl2onnx", reason="skl2onnx is not installed")


def export_graph(estimator, X, options=None):
    """Return the ModelProto of a fitted estimator, with float32 inputs in place of float64 ones."""
    if hasattr(X, "columns"):
        sample = X.astype(dict.fromkeys(X.select_dtypes("float"), np.float32))
    else:
        sample = X[:1].astype(np.float32)
    # Without an option of its own, a pipeline's LinearSVC gets the option "zipmap", which it rejects.
    options = options or {LinearSVC: {"nocl": False}}
    model = skl2onnx.to_onnx(estimator, sample, options=options, target_opset={"": 18, "ai.onnx.ml": 3})
    # skl2onnx lowers the versions to what its nodes need, and the tests add other nodes.
    del model.opset_import[:]
    model.opset_import.extend([onnx.helper.make_opsetid("", 18), onnx.helper.make_opsetid("ai.onnx.ml", 3)])
    return model


def run_graph(model, X):
    """Return the outputs of a graph with one input, without the use of svmqp."""
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {"X": X.astype(np.float32)})


def insert_node(model, tensor_name, operator, constants=(), **attributes):
    """Insert a node, so that the readers of a tensor get `operator(tensor, *constants)` instead."""
    graph = model.graph
    new_name = f"{tensor_name}_{len(graph.node)}"
    constant_names = [f"{new_name}_{index}" for index in range(len(constants))]
    graph.initializer.extend(
        map(onnx.numpy_helper.from_array, map(np.asarray, constants), constant_names, strict=True)
    )
    for index, node in enumerate(graph.node):
        if tensor_name in node.output:
            node.output[list(node.output).index(tensor_name)] = new_name
            names = ([new_name, *constant_names], [tensor_name])
            graph.node.insert(index + 1, onnx.helper.make_node(operator, *names, **attributes))
            return model
    raise ValueError(f"no node computes {tensor_name!r}")


def get_svm_input_name(model):
    return next(node.input[0] for node in model.graph.node if node.op_type.startswith(("SVM", "Linear")))


def append_label_encoder(model, mapping):
    """Map the graph's integer labels to the values of `mapping`, which are integers or strings."""
    values = list(mapping.values())
    output = model.graph.output[0]
    attributes = {"keys_int64s": list(mapping), "values_int64s": values}
    if isinstance(values[0], str):
        attributes["values_strings"] = attributes.pop("values_int64s")
        output.type.tensor_type.elem_type = onnx.TensorProto.STRING
    return insert_node(model, output.name, "LabelEncoder", domain="ai.onnx.ml", **attributes)


def insert_endless_loop(model, tensor_name):
    """Add the result of a Loop to a float tensor. The Loop has constant inputs and 10¹⁵ iterations."""
    helper = onnx.helper
    types = onnx.TensorProto
    body = helper.make_graph(
        [
            helper.make_node("Identity", ["condition"], ["next_condition"]),
            helper.make_node("Neg", ["a"], ["b"]),
        ],
        "body",
        [
            helper.make_tensor_value_info("iteration", types.INT64, []),
            helper.make_tensor_value_info("condition", types.BOOL, []),
            helper.make_tensor_value_info("a", types.FLOAT, []),
        ],
        [
            helper.make_tensor_value_info("next_condition", types.BOOL, []),
            helper.make_tensor_value_info("b", types.FLOAT, []),
        ],
    )
    constants = {"iteration_count": np.int64(10**15), "true": np.True_, "zero": np.float32(0)}
    graph = model.graph
    graph.initializer.extend(
        onnx.numpy_helper.from_array(np.array(constants[name]), name) for name in constants
    )
    insert_node(model, tensor_name, "Add")
    next(node for node in graph.node if tensor_name in node.output).input.append("loop_result")
    graph.node.insert(0, helper.make_node("Loop", list(constants), ["loop_result"], body=body))
    return model
