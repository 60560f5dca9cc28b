"""`OnnxRunner` feeds raw rows to any graph, and loads nothing from outside it."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC

from svmqp import InputError
from svmqp.base.deadline import Deadline
from svmqp.formats.models.onnx_runner import OnnxRunner
from svmqp.formats.models.onnx_session import GraphTimeoutError
from tests.support.model_data import make_sample_data
from tests.support.onnx_graphs import export_graph, insert_endless_loop, onnx, onnxruntime, skl2onnx

X, Y = make_sample_data().select("binary_labels")


@pytest.fixture
def svc():
    return SVC().fit(X, Y)


def make_external_tensor():
    tensor = onnx.TensorProto(name="weights", data_type=onnx.TensorProto.FLOAT, dims=[1])
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    return tensor


def add_node(model, node, location):
    """Add `node` to the main graph, to a subgraph, or to a function."""
    if location == "function":
        model.functions.add(name="Local", domain="local").node.append(node)
    elif location == "subgraph":
        branch = onnx.helper.make_graph([node], "branch", [], [])
        model.graph.node.append(onnx.helper.make_node("If", ["condition"], ["result"], then_branch=branch))
    else:
        model.graph.node.append(node)


@pytest.mark.parametrize("svm_class", [SVC, LinearSVC])
def test_runner_binary_values_have_sign_of_estimator(svm_class):
    estimator = svm_class().fit(X, Y)

    values = OnnxRunner(export_graph(estimator, X)).run(X).values

    assert np.allclose(values[:, 0], estimator.decision_function(X), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*(probability|prob[AB]_):FutureWarning")
@pytest.mark.parametrize("zipmap", [True, False])
def test_runner_raw_scores_have_sign_of_estimator(zipmap):
    estimator = SVC(probability=True).fit(X, Y)

    values = OnnxRunner(export_graph(estimator, X, {"raw_scores": True, "zipmap": zipmap})).run(X).values

    assert np.allclose(values[:, 0], estimator.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("zipmap", [True, False, "columns"])
def test_runner_returns_probabilities(zipmap):
    estimator = CalibratedClassifierCV(LinearSVC(), cv=2).fit(X, Y)

    outputs = OnnxRunner(export_graph(estimator, X, options={"zipmap": zipmap})).run(X)

    assert np.allclose(outputs.probabilities, estimator.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("batch_size", [1, 7, 100])
def test_runner_fixed_batch_size_returns_each_row_once(batch_size, svc):
    model = export_graph(svc, X)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = batch_size

    assert OnnxRunner(model).run(X).labels.tolist() == svc.predict(X).tolist()


def test_runner_accepts_session_with_double_input(svc):
    session = onnxruntime.InferenceSession(skl2onnx.to_onnx(svc, X[:1]).SerializeToString())

    assert OnnxRunner(session).run(X).labels.tolist() == svc.predict(X).tolist()


@pytest.mark.parametrize("missing_value", [None, np.nan, pd.NA])
def test_runner_missing_string_reaches_imputer(missing_value):
    words = np.where(X[:, :1] > 1, "", np.where(Y[:, None] == 3, "a", "b")).astype(object)
    imputer = SimpleImputer(missing_values="", strategy="most_frequent")
    pipeline = make_pipeline(imputer, OneHotEncoder(), SVC()).fit(words, Y)
    model = skl2onnx.to_onnx(pipeline, words.astype(str))

    labels = OnnxRunner(model).run(np.where(words == "", missing_value, words)).labels

    assert labels.tolist() == pipeline.predict(words).tolist()


def test_runner_fraction_for_integer_input_is_rejected(svc):
    model = skl2onnx.to_onnx(svc, X[:1].astype(np.int64))

    with pytest.raises(InputError, match=r"takes int64 numbers, and X has 0\.5"):
        OnnxRunner(model).run([[1, 2, 0.5, 3]])


def test_runner_external_initializer_is_rejected(svc):
    model = export_graph(svc, X)
    model.graph.initializer.append(make_external_tensor())

    with pytest.raises(InputError, match="'weights' is stored as external data"):
        OnnxRunner(model)


@pytest.mark.parametrize("location", ["graph", "subgraph", "function"])
def test_runner_external_attribute_is_rejected(location, svc):
    model = export_graph(svc, X)
    add_node(
        model, onnx.helper.make_node("Constant", [], ["constant"], value=make_external_tensor()), location
    )

    with pytest.raises(InputError, match="external data"):
        OnnxRunner(model)


@pytest.mark.parametrize("location", ["graph", "subgraph", "function"])
def test_runner_custom_operator_is_rejected(location, svc):
    model = export_graph(svc, X)
    add_node(model, onnx.helper.make_node("Plugin", ["X"], ["plugin"], domain="com.example"), location)

    with pytest.raises(InputError, match=r"custom operator 'Plugin' of the domain 'com\.example'"):
        OnnxRunner(model)


def test_runner_invalid_graph_raises_and_prints_nothing(svc, capfd):
    model = export_graph(svc, X)
    model.graph.node[0].input[0] = "undefined"

    with pytest.raises(InputError, match=r"onnxruntime cannot load the graph: .*undefined"):
        OnnxRunner(model)

    assert capfd.readouterr() == ("", "")


def test_runner_endless_loop_stops_at_deadline(svc):
    runner = OnnxRunner(insert_endless_loop(export_graph(svc, X), "probabilities"), Deadline(0))

    with pytest.raises(GraphTimeoutError):
        runner.run(X)


def test_runner_without_onnxruntime_names_package(svc, monkeypatch):
    model = export_graph(svc, X)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    with pytest.raises(InputError, match="needs the package onnxruntime; run: pip install"):
        OnnxRunner(model)
