"""Mutations of the graphs that skl2onnx exports."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from properties.campaigns.pipelines.mutation import Mutation
from tests.support.onnx_graphs import insert_node

KERNEL_OPERATORS = ("SVMClassifier", "SVMRegressor")
CLASSIFIER_OPERATORS = ("SVMClassifier", "LinearClassifier")
SVM_OPERATORS = (*KERNEL_OPERATORS, "LinearClassifier")
# A graph does not say that its nodes after the SVM are a calibrator.
CALIBRATOR_IDS = ("probabilities", "postprocessing")


class GraphTensor(NamedTuple):
    model: Any
    name: str


def select_nodes(*operators):
    return lambda model: [node for node in model.graph.node if node.op_type in operators]


def select_attributes(operators, *names):
    """Return a function that lists the attributes with one of `names` in a graph's nodes of `operators`."""
    return lambda model: [
        attribute
        for node in select_nodes(*operators)(model)
        for attribute in node.attribute
        if attribute.name in names
    ]


def select_initializers(*names):
    return lambda model: [tensor for tensor in model.graph.initializer if tensor.name in names]


def select_svm_inputs(model):
    """Return the SVM nodes' inputs that another node computes."""
    computed_names = {name for node in model.graph.node for name in node.output}
    names = [node.input[0] for node in select_nodes(*SVM_OPERATORS)(model)]
    return [GraphTensor(model, name) for name in names if name in computed_names]


def select_outputs(*names):
    return lambda model: [
        GraphTensor(model, output.name) for output in model.graph.output if output.name in names
    ]


def select_classifier_labels(model):
    return select_outputs("label")(model) if select_nodes(*CLASSIFIER_OPERATORS)(model) else []


def select_one_class_labels(model):
    return select_outputs("label")(model) if select_nodes("SVMRegressor")(model) else []


def select_preprocessing_concats(model):
    names = ("merged_columns", "transformed_column")
    return [node for node in select_nodes("Concat")(model) if node.output[0] in names]


def update_attribute(compute_value, attribute):
    values = compute_value(np.array(helper.get_attribute_value(attribute)))
    attribute.CopyFrom(helper.make_attribute(attribute.name, values.tolist()))


def update_initializer(compute_value, tensor):
    values = numpy_helper.to_array(tensor)
    tensor.CopyFrom(numpy_helper.from_array(np.asarray(compute_value(values), values.dtype), tensor.name))


def rotate_values(values):
    return np.roll(values, 1)


def replace_with_identity(node):
    node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output))


def reverse_inputs(node):
    node.input.reverse()


def append_node(operator, constants, tensor):
    insert_node(tensor.model, tensor.name, operator, constants)


def append_label_rotation(tensor):
    attribute = select_attributes(CLASSIFIER_OPERATORS, "classlabels_ints", "classlabels_strings")(
        tensor.model
    )[0]
    labels = helper.get_attribute_value(attribute)
    suffix = "strings" if attribute.strings else "int64s"
    mapping = {f"keys_{suffix}": labels, f"values_{suffix}": [*labels[1:], labels[0]]}
    insert_node(tensor.model, tensor.name, "LabelEncoder", domain="ai.onnx.ml", **mapping)


def round_to_integers(tensor):
    insert_node(tensor.model, tensor.name, "Cast", to=TensorProto.INT64)
    insert_node(tensor.model, tensor.name, "Cast", to=TensorProto.FLOAT)


def scale_function(factor, node):
    for attribute in node.attribute:
        if attribute.name in ("coefficients", "rho", "intercepts"):
            update_attribute(lambda values: factor * values, attribute)


def make_attribute_mutation(name, operators, attribute_names, compute_value):
    return Mutation(
        name, select_attributes(operators, *attribute_names), partial(update_attribute, compute_value)
    )


def make_initializer_mutation(name, tensor_names, compute_value, step_ids=()):
    return Mutation(
        name, select_initializers(*tensor_names), partial(update_initializer, compute_value), step_ids
    )


PREPROCESSING_MUTATIONS = (
    make_attribute_mutation("zero the scaler's offset", ["Scaler"], ["offset"], np.zeros_like),
    make_attribute_mutation("invert the scaler's scale", ["Scaler"], ["scale"], np.reciprocal),
    make_attribute_mutation("double the scaler's scale", ["Scaler"], ["scale"], lambda scale: 2 * scale),
    make_initializer_mutation("zero the min-max offset", ["Ad_Addcst"], np.zeros_like),
    Mutation("drop the scaler", select_nodes("Scaler"), replace_with_identity),
    Mutation("drop the imputer", select_nodes("Imputer"), replace_with_identity),
    make_attribute_mutation("zero the imputed values", ["Imputer"], ["imputed_value_floats"], np.zeros_like),
    make_attribute_mutation("permute the categories", ["OneHotEncoder"], ["cats_strings"], rotate_values),
    make_attribute_mutation("misspell the categories", ["OneHotEncoder"], ["cats_strings"], np.strings.upper),
    Mutation("reverse the columns", select_preprocessing_concats, reverse_inputs),
    make_initializer_mutation("negate the principal axes", ["transform_matrix"], np.negative),
    Mutation(
        "clip the SVM's input", select_svm_inputs, partial(append_node, "Clip", np.float32([-0.7, 0.7]))
    ),
    Mutation("truncate the SVM's input", select_svm_inputs, round_to_integers),
)

SVM_MUTATIONS = (
    Mutation("negate the function", select_nodes(*SVM_OPERATORS), partial(scale_function, -1)),
    Mutation("scale the function by 1.3", select_nodes(*SVM_OPERATORS), partial(scale_function, 1.3)),
    make_attribute_mutation("negate the bias", SVM_OPERATORS, ["rho", "intercepts"], np.negative),
    make_attribute_mutation("rotate the coefficients", SVM_OPERATORS, ["coefficients"], rotate_values),
    make_attribute_mutation(
        "triple gamma", KERNEL_OPERATORS, ["kernel_params"], lambda values: values * [3, 1, 1]
    ),
    make_attribute_mutation(
        "change the kernel", KERNEL_OPERATORS, ["kernel_type"], lambda name: np.array(b"LINEAR")
    ),
    make_attribute_mutation(
        "rotate the support vectors", KERNEL_OPERATORS, ["support_vectors"], rotate_values
    ),
    make_attribute_mutation(
        "permute the SVM's classes",
        CLASSIFIER_OPERATORS,
        ["classlabels_ints", "classlabels_strings"],
        rotate_values,
    ),
)

OUTPUT_MUTATIONS = (
    Mutation("append a LabelEncoder", select_classifier_labels, append_label_rotation),
    Mutation("negate the one-class labels", select_one_class_labels, partial(append_node, "Neg", [])),
    Mutation("negate the scores", select_outputs("scores", "probabilities"), partial(append_node, "Neg", [])),
    Mutation(
        "halve the scores",
        select_outputs("scores", "probabilities"),
        partial(append_node, "Mul", [np.float32(0.5)]),
        CALIBRATOR_IDS,
    ),
    Mutation("shift the targets", select_outputs("variable"), partial(append_node, "Add", [np.float32(1)])),
    Mutation("truncate the targets", select_outputs("variable"), round_to_integers),
    make_initializer_mutation("negate the sigmoid", ["a"], np.negative, CALIBRATOR_IDS),
    make_initializer_mutation("shift the sigmoid", ["b"], lambda b: b + 2, CALIBRATOR_IDS),
    make_initializer_mutation("swap the calibrator's classes", ["classes"], rotate_values),
)

ONNX_MUTATIONS = (*PREPROCESSING_MUTATIONS, *SVM_MUTATIONS, *OUTPUT_MUTATIONS)
