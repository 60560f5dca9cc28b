import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

import svmqp
from svmqp import InputError, kernels
from svmqp.base.inputs import to_dense

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*gamma='scale' takes sample_weight")

ESTIMATOR_NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
WINE_FEATURES, WINE_CLASSES = datasets.load_wine(return_X_y=True)
PERMUTATION = np.random.default_rng(0).permutation(len(WINE_FEATURES))
X, X_TEST = np.split(scale(WINE_FEATURES)[PERMUTATION], [101])
LABELS = np.array(["red", "amber", "white"])[WINE_CLASSES[PERMUTATION][:101]]
BINARY_LABELS = LABELS == "red"
TARGETS = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, len(X))
Y_BY_ESTIMATOR = {"SVC": LABELS, "NuSVC": LABELS, "SVR": TARGETS, "NuSVR": TARGETS, "OneClassSVM": TARGETS}


def compute_decision_values(estimator, rows):
    return getattr(estimator, "decision_function", estimator.predict)(rows)


def assert_same_attribute(estimator, expected_estimator, name):
    value = getattr(estimator, name)
    expected = getattr(expected_estimator, name)
    assert type(value) is type(expected)
    assert_allclose(to_dense(value), to_dense(expected), atol=1e-3, strict=True)


@pytest.mark.parametrize(
    ("name", "y"),
    [("SVC", BINARY_LABELS), ("NuSVC", BINARY_LABELS), *Y_BY_ESTIMATOR.items()],
    ids=["binary-SVC", "binary-NuSVC", *Y_BY_ESTIMATOR],
)
@pytest.mark.parametrize(
    ("options", "transform", "weights"),
    [
        ({}, np.array, None),
        ({"gamma": "auto"}, sparse.csr_array, WEIGHTS),
        ({"kernel": "poly", "coef0": 1, "degree": 2}, sparse.csr_array, None),
        ({"kernel": "linear"}, lambda rows: rows + 1, WEIGHTS),
        ({"kernel": "precomputed"}, lambda rows: kernels.RBF(0.1)(rows, X), WEIGHTS),
        ({"kernel": lambda A, B: kernels.RBF(0.1)(A, B)}, np.array, None),
    ],
    ids=["rbf", "sparse-weighted", "poly", "linear", "precomputed", "callable"],
)
def test_fit_matches_sklearn(name, y, options, transform, weights):
    expected = getattr(svm, name)(**options, tol=1e-7).fit(transform(X), y, weights)
    test_rows = transform(X_TEST)

    estimator = getattr(svmqp, name)(**options, tol=1e-7).fit(transform(X), y, weights)

    assert estimator.status_ == "optimal"
    assert estimator.fit_status_ == 0
    assert np.all(estimator.upper_ - estimator.lower_ <= 1e-9 * np.abs(estimator.upper_))
    for attribute in ("support_", "n_support_", "shape_fit_"):
        assert_array_equal(getattr(estimator, attribute), getattr(expected, attribute), strict=True)
    assert_array_equal(getattr(estimator, "classes_", None), getattr(expected, "classes_", None), strict=True)
    for attribute in ("support_vectors_", "dual_coef_", "intercept_"):
        assert_same_attribute(estimator, expected, attribute)
    if options.get("kernel") == "linear":
        assert_same_attribute(estimator, expected, "coef_")
    assert np.shape(estimator.n_iter_) == np.shape(expected.n_iter_)
    expected_values = compute_decision_values(expected, test_rows)
    assert_allclose(compute_decision_values(estimator, test_rows), expected_values, atol=1e-3, strict=True)
    if "SVR" not in name:
        assert_array_equal(estimator.predict(test_rows), expected.predict(test_rows), strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"break_ties": True},
        {"decision_function_shape": "ovo"},
        {"class_weight": "balanced"},
        {"class_weight": {0: 5}},
    ],
)
def test_svc_tied_votes_and_class_weights_match_sklearn(options):
    generator = np.random.default_rng(2)
    rows = generator.normal(size=(60, 2))
    labels = generator.integers(4, size=60)
    test_rows = generator.normal(size=(300, 2))
    expected = svm.SVC(C=5, tol=1e-7, **options).fit(rows, labels)

    estimator = svmqp.SVC(C=5, **options).fit(rows, labels)

    assert_allclose(estimator.decision_function(test_rows), expected.decision_function(test_rows), atol=1e-3)
    assert_array_equal(estimator.predict(test_rows), expected.predict(test_rows))


@pytest.mark.parametrize(("bias_shift", "expected_status"), [(0, "pass"), (0.1, "fail")])
@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_verify_model_passes_only_unmodified_fit(name, bias_shift, expected_status):
    y = Y_BY_ESTIMATOR[name]
    estimator = getattr(svmqp, name)(tol=1e-6).fit(X, y, WEIGHTS)
    estimator.intercept_ += bias_shift

    assert svmqp.verify_model(estimator, X, y, WEIGHTS).status == expected_status


def test_slacks_multiclass_reproduce_objective_of_each_pair():
    estimator = svmqp.SVC(C=0.1, kernel="linear").fit(X, LABELS)

    class_indices = np.searchsorted(estimator.classes_, LABELS)
    for pair_index, (first, second) in enumerate([(0, 1), (0, 2), (1, 2)]):
        loss = estimator.slacks_[second - 1, class_indices == first].sum()
        loss += estimator.slacks_[first, class_indices == second].sum()
        w = estimator.coef_[pair_index]
        assert w @ w / 2 + 0.1 * loss == pytest.approx(estimator.lower_[pair_index])


def test_svc_hard_margin_gives_known_optimum():
    estimator = svmqp.SVC(C=np.inf, kernel="linear").fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])

    assert estimator.lower_ <= 0.25 <= estimator.upper_
    assert estimator.support_.tolist() == [2, 0]
    assert_allclose(estimator.coef_, [[0.5, 0.5]], atol=1e-12)
    assert_allclose(estimator.intercept_, [-2], atol=1e-12)
    assert_allclose(estimator.slacks_, [0, 0, 0], atol=1e-12)
    assert svmqp.proof.check(estimator.optimum_.certificate()).valid


@pytest.mark.parametrize(
    ("kernel", "rows", "test_rows", "columns"),
    [("rbf", X, X_TEST, slice(None)), ("precomputed", X @ X.T, X_TEST @ X.T, LABELS != "red")],
    ids=["rbf", "precomputed"],
)
def test_svc_zero_weight_class_equals_fit_without_class(kernel, rows, test_rows, columns):
    has_weight = LABELS != "red"
    expected = svmqp.SVC(kernel=kernel).fit(rows[has_weight][:, columns], LABELS[has_weight])

    estimator = svmqp.SVC(kernel=kernel).fit(rows, LABELS, has_weight)

    assert_array_equal(estimator.predict(test_rows), expected.predict(test_rows[:, columns]))
    assert_array_equal(estimator.support_, np.flatnonzero(has_weight)[expected.support_])
    assert svmqp.verify_model(estimator, rows, LABELS, has_weight).status == "pass"


def test_svc_kernel_function_accepts_strings():
    def count_common_letters(texts, other_texts):
        return [[len(set(text) & set(other)) for other in other_texts] for text in texts]

    estimator = svmqp.SVC(kernel=count_common_letters).fit(["ab", "abc", "xy", "xyz"], [0, 0, 1, 1])

    assert estimator.predict(["cab", "zy"]).tolist() == [0, 1]


def test_pickle_keeps_kernel_object_and_drops_training_rows():
    estimator = clone(svmqp.SVR(kernel=kernels.RBF(0.1) + kernels.Linear())).fit(X, TARGETS)

    restored = pickle.loads(pickle.dumps(estimator))

    assert_allclose(restored.predict(X_TEST), estimator.optimum_.predict(X_TEST))
    assert restored.upper_ == estimator.upper_
    assert not hasattr(restored, "optimum_")
    assert not hasattr(restored, "coef_")


def test_cross_val_score_precomputed_kernel_selects_rows_and_columns():
    scores = cross_val_score(svmqp.SVC(kernel="precomputed"), X @ X.T, LABELS, cv=2)

    assert_array_equal(scores, cross_val_score(svm.SVC(kernel="linear"), X, LABELS, cv=2))


def test_svr_without_support_vectors_predicts_bias():
    estimator = svmqp.SVR(epsilon=5).fit([[0], [1]], [1, 3])

    assert estimator.dual_coef_.shape == (1, 0)
    assert estimator.predict([[7]]).tolist() == estimator.intercept_.tolist()


def test_one_class_free_support_vectors_are_inliers():
    estimator = svmqp.OneClassSVM(nu=0.2).fit(X)

    assert_array_equal(estimator.predict(X) == -1, estimator.optimum_.roles == "bound")


def test_one_class_predict_equals_optimum_predict():
    rows = datasets.load_iris().data

    estimator = svmqp.OneClassSVM(nu=0.3, gamma=2).fit(rows)

    assert (estimator.decision_function(rows) == 0).any()
    assert_array_equal(estimator.predict(rows), estimator.optimum_.predict(rows))
    assert_array_equal(estimator.predict(rows), estimator.optimum_.predict())
    assert estimator.proved_labels(rows).tolist() == estimator.optimum_.proved_labels(rows).tolist()


@pytest.mark.parametrize(
    ("estimator", "y", "expected_message"),
    [
        (svmqp.SVC(C=np.inf, kernel="linear"), [0, 1, 0, 2], "class 0 vs 1 is infeasible.*finite C"),
        (svmqp.SVR(C=np.inf, kernel="linear"), [0, 1, 0, 1], "infeasible.*raise epsilon"),
        (svmqp.NuSVC(nu=0.9), [0, 1, 1, 1], r"infeasible: nu = 0.9 .* 0.5; lower nu"),
        (svmqp.SVC(probability=True), [0, 0, 1, 1], "CalibratedClassifierCV"),
        (svmqp.SVC(class_weight={0: -1}), [0, 0, 1, 1], "class_weight"),
        (svmqp.SVC(class_weight={0: 0}), [0, 0, 1, 1], "at most one class has a positive weight"),
        (svmqp.SVC(C=None), [0, 0, 1, 1], "C must be a number"),
        (svmqp.SVC(gamma="big"), [0, 0, 1, 1], "gamma must be one of"),
        (svmqp.SVC(kernel="precomputed"), [0, 1, 2, 2], "square"),
        (svmqp.SVC(), [1, 1, 1, 1], "only one class"),
    ],
)
def test_fit_invalid_input_raises(estimator, y, expected_message):
    with pytest.raises(InputError, match=expected_message):
        estimator.fit([[0], [1], [2], [3]], y)


def test_fit_failure_discards_previous_model():
    estimator = svmqp.NuSVC().fit(X, LABELS)

    with pytest.raises(InputError):
        estimator.set_params(nu=1).fit(X, LABELS)

    with pytest.raises(NotFittedError):
        estimator.predict(X)


@pytest.mark.parametrize(
    ("estimator", "expected_status", "expected_fit_status"),
    [
        (svmqp.SVC(kernel="sigmoid", gamma=1, coef0=-1), "stationary", 0),
        (svmqp.SVC(gap=1e-40, time_limit=1e-9), "unproved", 1),
    ],
)
def test_fit_without_proof_warns(estimator, expected_status, expected_fit_status):
    with pytest.warns(ConvergenceWarning, match=expected_status):
        estimator.fit(X, BINARY_LABELS)

    assert estimator.status_ == expected_status
    assert estimator.fit_status_ == expected_fit_status


def test_predict_cancelling_coefficients_gives_correct_labels():
    rows = 1e9 + np.arange(6.0)[:, None]
    labels = [0, 1, 1, 0, 2, 2]

    estimator = svmqp.SVC(C=np.inf, kernel="poly", degree=2, gamma=1, coef0=1).fit(rows, labels)

    assert pickle.loads(pickle.dumps(estimator)).predict(rows).tolist() == labels


def test_fit_precomputed_kernel_with_cancellation_warns():
    rows = np.array([[1], [1 + 2**-26]])

    with pytest.warns(ConvergenceWarning, match="too large for float64"):
        estimator = svmqp.SVC(C=np.inf, kernel="precomputed").fit(rows @ rows.T, [0, 1])

    assert estimator.status_ == "optimal"
