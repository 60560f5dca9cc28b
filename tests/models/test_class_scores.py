"""The scores that a model derives from the values of its binary SVMs."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.svm import SVC, NuSVC

import svmqp
from tests.support.onnx_graphs import export_graph, insert_node

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
X, y = make_blobs(80, centers=4, cluster_std=0.8, random_state=0)


def get_statuses(report):
    return {finding.id: finding.status for finding in report.findings}


@pytest.mark.parametrize("svm", [SVC(), NuSVC(nu=0.3)], ids=repr)
@pytest.mark.parametrize("wrapper_type", [OneVsOneClassifier, OneVsRestClassifier])
@pytest.mark.parametrize(("factor", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_voting_wrapper_scores_decide_status(svm, wrapper_type, factor, expected_status):
    class ScaledScores(wrapper_type):
        def decision_function(self, X):
            return factor * super().decision_function(X)

        def predict(self, X):
            return self.classes_[super().decision_function(X).argmax(axis=1)]

    model = ScaledScores(svm).fit(X, y)

    report = svmqp.verify_model(model, X, y, X_test=X + 0.1)

    assert (report.status, get_statuses(report)["class-scores"]) == (expected_status, expected_status)


@pytest.mark.parametrize(("svm", "options"), [(SVC(), {"C": 1}), (NuSVC(), {"nu": 0.5})], ids=repr)
@pytest.mark.parametrize(("factor", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_graph_scores_of_four_classes_decide_status(svm, options, factor, expected_status):
    graph = insert_node(export_graph(svm.fit(X, y), X), "probabilities", "Mul", [np.float32(factor)])

    report = svmqp.verify_model(graph, X, y, **options)

    assert (report.status, get_statuses(report)["class-scores"]) == (expected_status, expected_status)


def test_graph_scores_of_unknown_form_are_not_checked():
    graph = insert_node(export_graph(SVC().fit(X, y % 2), X), "probabilities", "Exp")

    assert svmqp.verify_model(graph, X, y % 2, C=1).not_checked == ("postprocessing",)


@pytest.mark.parametrize(("factor", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_threshold_wrapper_values_decide_status(factor, expected_status):
    class ScaledValues(FixedThresholdClassifier):
        def decision_function(self, X):
            return factor * super().decision_function(X)

    model = ScaledValues(SVC(), threshold=0.2).fit(X, y % 2)

    assert svmqp.verify_model(model, X, y % 2).status == expected_status
