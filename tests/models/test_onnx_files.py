"""ONNX graphs that skl2onnx exported pass verification, and fail after they are corrupted."""

import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

from svmqp import InputError, verify_model
from svmqp.formats.models import read_model
from tests.support.model_data import get_model_status

onnx = pytest.importorskip("onnx", reason="onnx is not installed")

LINEAR_SVC_OPTIONS = {"C": 1, "loss": "squared", "bias": "penalised"}
# An estimator, the field of the sample data that is the target, and the options that its graph omits.
MODELS = [
    (SVC(C=0.3), "binary_labels", {"C": 0.3}),
    (make_pipeline(StandardScaler(), SVC(kernel="poly", coef0=1)), "multiclass_labels", {"C": 1}),
    (NuSVC(), "binary_labels", {"nu": 0.5}),
    (SVR(), "targets", {"C": 1, "epsilon": 0.1}),
    (NuSVR(), "targets", {"C": 1, "nu": 0.5}),
    (OneClassSVM(), "targets", {"nu": 0.5}),
    (LinearSVC(), "binary_labels", LINEAR_SVC_OPTIONS),
    (LinearSVC(), "multiclass_labels", LINEAR_SVC_OPTIONS),
    (
        LinearSVR(max_iter=10**5, random_state=0),
        "targets",
        {"C": 1, "epsilon": 0, "loss": "linear", "bias": "penalised"},
    ),
]
SCALED_MODELS = [
    (SVC(), {}),
    (SVC(kernel="poly"), {}),
    (LinearSVR(loss="squared_epsilon_insensitive"), {"epsilon": 0, "loss": "squared", "bias": "penalised"}),
]
CAST_POSITIONS = ["input", "before", "after"]


def find_node(model, operator):
    return next(node for node in model.graph.node if node.op_type == operator)


def set_element_type(model, position, element_type):
    """Give the graph's input this type, or insert a Cast to it before or after the SVMRegressor."""
    if position == "input":
        model.graph.input[0].type.tensor_type.elem_type = element_type
        return
    node = find_node(model, "SVMRegressor")
    index = list(model.graph.node).index(node)
    if position == "before":
        cast = onnx.helper.make_node("Cast", [node.input[0]], ["cast"], to=element_type)
        node.input[0] = "cast"
        model.graph.node.insert(index, cast)
    else:
        cast = onnx.helper.make_node("Cast", ["cast"], [node.output[0]], to=element_type)
        node.output[0] = "cast"
        model.graph.node.insert(index + 1, cast)


def add_offset_column(X, offset):
    return np.column_stack([X, offset + np.arange(len(X)) * 7 % 11 % 4])


@pytest.mark.parametrize(("estimator", "target_name", "options"), MODELS)
def test_onnx_file_unmodified_passes(estimator, target_name, options, sample_data, export_onnx):
    X, y = sample_data.select(target_name)

    assert get_model_status(export_onnx(clone(estimator).fit(X, y), X), X, y, **options) == "pass"


@pytest.mark.parametrize(("estimator", "target_name"), [model[:2] for model in MODELS])
def test_read_model_onnx_file_predicts_as_estimator(estimator, target_name, sample_data, export_onnx):
    X, y = sample_data.select(target_name)
    estimator = clone(estimator).fit(X, y)

    assert np.allclose(read_model(export_onnx(estimator, X)).predict(X), estimator.predict(X), atol=1e-5)


@pytest.mark.parametrize(("estimator", "target_name"), [model[:2] for model in MODELS])
def test_onnx_file_without_parameters_is_rejected(estimator, target_name, sample_data, export_onnx):
    X, y = sample_data.select(target_name)

    with pytest.raises(InputError, match="does not record"):
        verify_model(export_onnx(clone(estimator).fit(X, y), X), X, y)


@pytest.mark.parametrize(("estimator", "target_name", "options"), MODELS)
def test_onnx_model_with_changed_bias_fails(estimator, target_name, options, sample_data, export_onnx):
    X, y = sample_data.select(target_name)
    model = onnx.load(export_onnx(clone(estimator).fit(X, y), X))
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    (bias,) = [attribute for attribute in attributes if attribute.name in ("rho", "intercepts")]

    bias.floats[0] += 0.5

    assert get_model_status(model, X, y, **options) == "fail"


@pytest.mark.parametrize("position", CAST_POSITIONS)
def test_onnx_model_with_float32_cast_passes(position, sample_data, export_onnx):
    X = sample_data.X
    y = sample_data.targets + 1000
    model = onnx.load(export_onnx(SVR().fit(X, y), X))

    set_element_type(model, position, onnx.TensorProto.FLOAT)

    assert get_model_status(model, X, y, C=1, epsilon=0.1) == "pass"


@pytest.mark.parametrize("position", ["input", "before"])
def test_onnx_model_with_float16_cast_is_rejected(position, sample_data, export_onnx):
    X = sample_data.X
    y = sample_data.targets + 1000
    model = onnx.load(export_onnx(SVR().fit(X, y), X))

    set_element_type(model, position, onnx.TensorProto.FLOAT16)

    with pytest.raises(InputError, match="float16"):
        verify_model(model, X, y, C=1, epsilon=0.1)


@pytest.mark.parametrize(("C", "expected_status"), [(1, "pass"), (0.03, "fail")])
@pytest.mark.parametrize(("svm", "options"), SCALED_MODELS)
def test_onnx_scaler_with_rounded_offset_is_decided(
    svm, options, C, expected_status, sample_data, export_onnx
):
    X = add_offset_column(sample_data.X, 2018)
    y = sample_data.binary_labels
    path = export_onnx(make_pipeline(StandardScaler(), clone(svm)).fit(X, y), X)

    assert get_model_status(path, X, y, C=C, X_test=X[:9], **options) == expected_status


@pytest.mark.parametrize(("svm", "options"), SCALED_MODELS)
def test_onnx_scaler_with_huge_offset_is_not_wrong(svm, options, sample_data, export_onnx):
    X = add_offset_column(sample_data.X, 2018010)
    y = sample_data.binary_labels
    path = export_onnx(make_pipeline(StandardScaler(), clone(svm)).fit(X, y), X)

    report = verify_model(path, X, y, C=1, X_test=X[:9], **options)

    assert report.status == "pass" or report.findings[0].is_numerical_limit


def test_onnx_linear_model_at_iteration_limit_is_unconverged(sample_data, export_onnx):
    X = sample_data.X * 300
    y = sample_data.binary_labels
    with pytest.warns(Warning, match="converge"):
        estimator = LinearSVC(loss="hinge", random_state=0).fit(X, y)

    report = verify_model(export_onnx(estimator, X), X, y, C=1, loss="linear", bias="penalised")

    assert report.findings[0].cause == "unconverged"


def test_read_model_without_onnx_package_names_dependency(sample_data, export_onnx, monkeypatch):
    X, y = sample_data.select("binary_labels")
    path = export_onnx(SVC().fit(X, y), X)
    monkeypatch.setitem(sys.modules, "onnx", None)

    with pytest.raises(InputError, match=r"pip install onnx onnxruntime$"):
        read_model(path)
