import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.feature_selection import SelectFromModel
from sklearn.preprocessing import scale

import svmqp
from svmqp import InputError
from svmqp.estimators import LinearSVC, LinearSVR

pytestmark = pytest.mark.filterwarnings("error")

UNSCALED_X, LABELS = datasets.load_wine(return_X_y=True)
X = scale(UNSCALED_X)
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, len(X))
HIGH_ACCURACY_OPTIONS = {"tol": 1e-9, "max_iter": 10**6, "random_state": 0}


def assert_same_model(estimator, expected):
    assert estimator.status_ == "optimal"
    assert type(estimator.n_iter_) is int
    assert type(expected.n_iter_) is int
    assert_allclose(estimator.coef_, expected.coef_, atol=1e-4, strict=True)
    assert_allclose(estimator.intercept_, expected.intercept_, atol=1e-4, strict=True)


@pytest.mark.parametrize("y", [LABELS, np.where(LABELS == 1, "b", "a")], ids=["multiclass", "binary"])
@pytest.mark.parametrize(
    ("options", "matrix_type", "weights"),
    [
        ({}, np.array, None),
        ({"loss": "hinge", "C": 0.05, "intercept_scaling": 3}, sparse.csr_array, None),
        ({"class_weight": "balanced", "C": 0.05}, np.array, WEIGHTS),
        ({"fit_intercept": False}, sparse.csc_matrix, WEIGHTS),
    ],
)
def test_linear_svc_matches_sklearn(y, options, matrix_type, weights):
    rows = matrix_type(X)
    expected = svm.LinearSVC(**options, **HIGH_ACCURACY_OPTIONS).fit(rows, y, weights)

    estimator = LinearSVC(**options).fit(rows, y, weights)

    assert_same_model(estimator, expected)
    assert_array_equal(estimator.predict(rows), expected.predict(rows), strict=True)
    assert_allclose(estimator.decision_function(X), expected.decision_function(X), atol=1e-3, strict=True)


@pytest.mark.parametrize(
    "options", [{"C": 0.1}, {"loss": "squared_epsilon_insensitive", "epsilon": 0.3, "fit_intercept": False}]
)
def test_linear_svr_matches_sklearn(options):
    rows = X[:, 1:]
    targets = X[:, 0] + 1
    expected = svm.LinearSVR(**options, **HIGH_ACCURACY_OPTIONS).fit(rows, targets, WEIGHTS)

    assert_same_model(LinearSVR(**options).fit(rows, targets, WEIGHTS), expected)


@pytest.mark.parametrize("name", ["LinearSVC", "LinearSVR"])
def test_defaults_match_sklearn_except_max_iter(name):
    expected = getattr(svm, name)().get_params() | {"max_iter": -1}

    defaults = getattr(svmqp, name)().get_params()

    assert {key: defaults[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("estimator", "y"), [(LinearSVC(loss="hinge"), LABELS), (LinearSVR(), UNSCALED_X[:, 0] ** 2)]
)
def test_verify_model_unscaled_fit_passes_only_at_fitted_c(estimator, y):
    estimator.fit(UNSCALED_X, y)

    assert svmqp.verify_model(estimator, UNSCALED_X, y).status == "pass"
    assert svmqp.verify_model(estimator, UNSCALED_X, y, C=0.01).status == "fail"


def test_linear_svc_zero_weight_class_is_never_predicted():
    has_weight = LABELS != 1

    estimator = LinearSVC(class_weight="balanced").fit(X, LABELS, has_weight)

    assert set(estimator.predict(30 * X)) == {0, 2}
    assert estimator.intercept_[1] == -np.inf
    class_weight = {label: estimator.class_weight_[label] for label in (0, 2)}
    expected = LinearSVC(class_weight=class_weight).fit(X[has_weight], LABELS[has_weight])
    assert_array_equal(estimator.predict(X[has_weight]), expected.predict(X[has_weight]))


def test_select_from_model_sparse_fit_matches_sklearn():
    expected = SelectFromModel(svm.LinearSVC(C=0.1)).fit(sparse.csr_array(X), LABELS)

    selector = SelectFromModel(LinearSVC(C=0.1)).fit(sparse.csr_array(X), LABELS)

    assert_array_equal(selector.get_support(), expected.get_support())


@pytest.mark.parametrize(
    ("estimator", "expected_message"),
    [
        (LinearSVC("l1"), "only penalty='l2'"),
        (LinearSVC(multi_class="crammer_singer"), "only multi_class='ovr'"),
        (LinearSVC("l2", "l3"), "loss must be 'hinge' or 'squared_hinge'"),
        (LinearSVR(intercept_scaling=0), "intercept_scaling"),
        (LinearSVC(C=np.inf), "class 0 vs the rest is infeasible"),
        (LinearSVC(max_iter=5, method="dual"), "time_limit"),
    ],
)
def test_fit_invalid_input_raises(estimator, expected_message):
    with pytest.raises(InputError, match=expected_message):
        estimator.fit([[0], [1], [2], [3]], [0, 1, 0, 2])
