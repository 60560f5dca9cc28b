"""The verdict on a graph is about the outputs that onnxruntime computes."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR, LinearSVC, OneClassSVM

import svmqp
from svmqp import InputError, verify_model
from svmqp.formats.models.onnx import parse_model
from tests.support.model_data import get_model_status, make_sample_data
from tests.support.onnx_graphs import (
    append_label_encoder,
    export_graph,
    get_svm_input_name,
    insert_endless_loop,
    insert_node,
    onnx,
    onnxruntime,
    run_graph,
)

DATA = make_sample_data()
X = DATA.X
Y = DATA.binary_labels
LINEAR_OPTIONS = {"C": 1, "loss": "squared", "bias": "penalised"}


@pytest.fixture
def svc_graph():
    return export_graph(SVC().fit(X, Y), X)


@pytest.fixture
def svr_graph():
    return export_graph(SVR().fit(X, DATA.targets), X)


def test_graph_with_swapped_labels_fails_with_runtime_score(svc_graph):
    model = append_label_encoder(svc_graph, {3: 7, 7: 3})

    report = verify_model(model, X, Y, C=1, X_test=X[:40], y_test=Y[:40])

    assert report.status == "fail"
    assert report.figures["test_score"] == np.mean(run_graph(model, X[:40])[0] == Y[:40])


def test_graph_with_cancelling_float32_terms_fails_with_runtime_labels():
    rows, labels = load_breast_cancer(return_X_y=True)
    estimator = svmqp.SVC(kernel="linear", C=0.3).fit(rows[:426], labels[:426])
    model = export_graph(estimator.to_sklearn(), rows)

    report = verify_model(model, rows[:426], labels[:426], C=0.3, X_test=rows[426:], y_test=labels[426:])

    assert (report.status, report.findings[0].cause) == ("fail", "precision")
    assert report.figures["test_score"] == np.mean(run_graph(model, rows[426:])[0] == labels[426:])


@pytest.mark.parametrize("mapping", [{3: "no", 7: "yes"}, {3: "yes", 7: "no"}, {3: 7, 7: 3}])
def test_graph_with_label_mapping_passes_on_mapped_labels(mapping, svc_graph):
    model = append_label_encoder(svc_graph, mapping)

    assert get_model_status(model, X, [mapping[label] for label in Y], C=1) == "pass"


def test_graph_with_swapped_string_labels_fails(svc_graph):
    model = append_label_encoder(svc_graph, {3: "yes", 7: "no"})

    assert get_model_status(model, X, np.where(Y == 3, "no", "yes"), C=1) == "fail"


def test_read_model_predicts_mapped_labels(svc_graph):
    model = append_label_encoder(svc_graph, {3: "yes", 7: "no"})

    assert parse_model(model.SerializeToString()).predict(X).tolist() == run_graph(model, X)[0].tolist()


@pytest.mark.parametrize(("operator", "constants"), [("Neg", []), ("Mul", [np.float32(2)])])
def test_graph_with_changed_scores_fails(operator, constants, svc_graph):
    model = insert_node(svc_graph, "probabilities", operator, constants)

    assert get_model_status(model, X, Y, C=1) == "fail"


@pytest.mark.filterwarnings("ignore:.*(probability|prob[AB]_):FutureWarning")
def test_graph_with_one_reversed_sigmoid_fails():
    rows, labels = load_iris(return_X_y=True)
    model = export_graph(SVC(probability=True, random_state=0).fit(rows, labels), rows)
    slopes = next(attribute for attribute in model.graph.node[0].attribute if attribute.name == "prob_a")

    slopes.floats[0] *= -1

    assert get_model_status(model, rows, labels, C=1) == "fail"


def test_graph_without_label_output_passes(svc_graph):
    del svc_graph.graph.output[0]

    assert get_model_status(svc_graph, X, Y, C=1) == "pass"


@pytest.mark.filterwarnings("ignore:.*(probability|prob[AB]_):FutureWarning")
@pytest.mark.parametrize("target_name", ["binary_labels", "multiclass_labels"])
def test_graph_with_probabilities_and_string_labels_passes(target_name):
    y = np.char.add("class ", getattr(DATA, target_name).astype(str))
    model = export_graph(SVC(probability=True, random_state=0).fit(X, y), X)

    report = verify_model(model, X, y, C=1)

    assert report.status == "pass"
    assert "probabilities" in report.not_checked


@pytest.mark.parametrize(("slope_factor", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_calibrated_graph_must_keep_order(slope_factor, expected_status):
    estimator = CalibratedClassifierCV(LinearSVC(), ensemble=False).fit(X, Y)
    estimator.calibrated_classifiers_[0].calibrators[0].a_ *= slope_factor

    assert get_model_status(export_graph(estimator, X), X, Y, **LINEAR_OPTIONS) == expected_status


def test_graph_with_several_svms_is_rejected():
    model = export_graph(OneVsRestClassifier(LinearSVC()).fit(X, DATA.multiclass_labels), X)

    with pytest.raises(InputError, match=r"has 4 SVM nodes.*--deployed"):
        verify_model(model, X, DATA.multiclass_labels, **LINEAR_OPTIONS)


def test_regression_graph_with_shifted_output_fails(svr_graph):
    model = insert_node(svr_graph, "variable", "Add", [np.float32(0.5)])

    assert get_model_status(model, X, DATA.targets, C=1, epsilon=0.1) == "fail"


def test_regression_graph_with_float16_output_fails():
    y = DATA.targets + 1000
    model = export_graph(SVR().fit(X, y), X)
    for element_type in (onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT):
        insert_node(model, "variable", "Cast", to=element_type)

    assert get_model_status(model, X, y, C=1, epsilon=0.1) == "fail"


def test_regression_graph_with_scaled_targets_is_rejected(svr_graph):
    model = insert_node(svr_graph, "variable", "Mul", [np.float32(100)])

    with pytest.raises(InputError, match="SVM was not trained on this y"):
        verify_model(model, X, 100 * DATA.targets, C=1, epsilon=0.1)


def test_one_class_graph_with_negated_labels_fails():
    model = insert_node(export_graph(OneClassSVM().fit(X), X), "label", "Neg")

    assert get_model_status(model, X, nu=0.5) == "fail"


@pytest.mark.parametrize("is_before_svm", [True, False])
def test_graph_with_endless_loop_is_undecided(is_before_svm, svc_graph):
    svc_graph.graph.node[0].input[0] = "rows"
    svc_graph.graph.node.insert(0, onnx.helper.make_node("Identity", ["X"], ["rows"]))
    model = insert_endless_loop(
        svc_graph, get_svm_input_name(svc_graph) if is_before_svm else "probabilities"
    )

    report = verify_model(model, X, Y, C=1, time_limit=0.01)

    assert (report.status, report.findings[0].id) == ("undecided", "onnx-runtime")


def test_verify_model_with_session_names_alternative(svc_graph):
    with pytest.raises(InputError, match="give the ONNX file or its ModelProto"):
        verify_model(onnxruntime.InferenceSession(svc_graph.SerializeToString()), X, Y, C=1)
