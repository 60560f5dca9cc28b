"""Ordinary scikit-learn fits on unscaled data: the real data sets, and synthetic substitutes for them."""

from functools import partial

import numpy as np
import pytest
from sklearn import datasets, preprocessing, svm

from svmqp import verify_model
from tests.support.answers import get_diagnoses, get_failures
from tests.support.real_data import load_real_rows
from tests.support.unscaled_data import make_unscaled_rows

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def load_rows(request, source):
    """The function (name, row_count) -> (X, y) of the test's parameter `source`."""
    if source == "synthetic":
        return make_unscaled_rows
    return partial(load_real_rows, request.getfixturevalue("shared"))


@pytest.mark.parametrize("source", ["synthetic", "real"])
@pytest.mark.parametrize(("name", "row_count"), [("calhousing", 1500), ("casp", 1000)])
def test_linear_svr_at_iteration_limit_is_unconverged(load_rows, name, row_count):
    X, y = load_rows(name, row_count)

    report = verify_model(svm.LinearSVR(random_state=0).fit(X, y), X, y)

    assert get_failures(report) == {"optimality": "unconverged"}
    assert report.figures["near"] is False


@pytest.mark.parametrize(("source", "row_count"), [("synthetic", 3500), ("real", 5000)])
def test_svc_with_large_C_passes(load_rows, row_count):
    X, y = load_rows("magic", row_count)
    X = preprocessing.scale(X)

    report = verify_model(svm.SVC(C=100).fit(X, y), X, y)

    assert report.status == "pass"
    assert report.figures["relative_error"] <= 0.05


@pytest.mark.parametrize(
    ("source", "nu", "min_changed_fraction"), [("synthetic", 0.001, 0), ("real", 0.002, 0.9)]
)
def test_one_class_with_small_nu_changes_outlier_labels(load_rows, nu, min_changed_fraction):
    X, X_test = np.split(load_rows("casp", 2000)[0], 2)
    model = svm.OneClassSVM(nu=nu).fit(X)
    outlier_count = np.count_nonzero(model.predict(X_test) < 0)

    report = verify_model(model, X, X_test=X_test)

    changed_count = report.figures["test_changed"]
    assert get_failures(report) == {"optimality": "tolerance"}
    assert changed_count >= max(1, min_changed_fraction * outlier_count)
    assert report.summary.startswith(f"{changed_count} of 1,000 test labels differ")


def test_gradient_rule_scales_tol_by_minority_fraction():
    X, y = datasets.make_classification(5000, 20, weights=[0.99], flip_y=0, random_state=0)
    model = svm.LinearSVC(C=0.2).fit(X, y)

    report = verify_model(model, X, y, C=1)

    assert get_failures(report) == {"optimality": "wrong"}
    assert report.findings[1].figures["C"] == 0.2
    assert verify_model(model, X, y)


@pytest.mark.parametrize(("source", "tol"), [("synthetic", 1e-3), ("real", 1e-4)])
def test_newton_early_stop_is_not_attributed_to_C(load_rows, tol):
    # Stopping early has a similar effect to a smaller C.
    X, y = load_rows("calhousing", 1500)
    labels = y > np.median(y)

    report = verify_model(svm.LinearSVC(C=100, tol=tol).fit(X, labels), X, labels)

    assert get_failures(report) == {"optimality": "tolerance"}
    assert get_diagnoses(report) == {}
