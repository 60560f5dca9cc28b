"""Enclosures, proved labels, warm starts and the iteration limit."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from svmqp import InputError
from svmqp.estimators import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

GENERATOR = np.random.default_rng(0)
X, X_TEST = GENERATOR.normal(size=(2, 80, 3))
LABELS = (X @ GENERATOR.normal(size=(3, 4)) + GENERATOR.normal(size=(80, 4))).argmax(axis=1)
TARGETS = np.sin(X[:, 0]) + X[:, 1]
LABELLING_CASES = [
    (SVC(), LABELS > 1),
    (SVC(C=3), LABELS),
    (SVC(decision_function_shape="ovo"), LABELS),
    (NuSVC(nu=0.3, break_ties=True), LABELS),
    (LinearSVC(), LABELS),
    (LinearSVC(loss="hinge"), LABELS > 1),
    (OneClassSVM(nu=0.21), TARGETS),  # it ignores y
]
REGRESSION_CASES = [(SVR(), TARGETS), (NuSVR(), TARGETS), (LinearSVR(), TARGETS)]


def parametrize_cases(cases):
    return pytest.mark.parametrize(("estimator", "y"), cases, ids=[repr(estimator) for estimator, _ in cases])


each_estimator = parametrize_cases(LABELLING_CASES + REGRESSION_CASES)


def fit_clone(estimator, y, **parameters):
    return clone(estimator).set_params(**parameters).fit(X, y)


def compute_test_values(estimator):
    return getattr(estimator, "decision_function", estimator.predict)(X_TEST)


@each_estimator
def test_enclose_large_gap_contains_precise_values(estimator, y):
    precise_values = compute_test_values(fit_clone(estimator, y, gap=1e-13))

    low, high = fit_clone(estimator, y, gap=1e-3).enclose(X_TEST)

    assert low.shape == precise_values.shape
    assert (low - 1e-9 <= precise_values).all()
    assert (precise_values <= high + 1e-9).all()


@each_estimator
def test_enclose_small_gap_gives_narrow_bounds(estimator, y):
    low, high = fit_clone(estimator, y, gap=1e-13).enclose(X_TEST)

    assert (high - low).max() < 0.01


@parametrize_cases(LABELLING_CASES)
def test_proved_labels_small_gap_equal_predictions(estimator, y):
    fitted = fit_clone(estimator, y, gap=1e-13)

    assert fitted.proved_labels(X_TEST).tolist() == fitted.predict(X_TEST).tolist()


def test_proved_labels_optima_disagree_masks_label():
    # Every multiplier is at C, so each pair's bias may be anywhere in a wide interval.
    estimator = SVC(kernel="linear", C=0.01).fit([[-1], [0], [1]], ["a", "b", "c"])

    assert estimator.proved_labels([[-500], [0], [500]]).tolist() == ["a", None, "c"]


@pytest.mark.parametrize("estimator", [SVC(), LinearSVC()], ids=repr)
def test_proved_labels_zero_weight_class_equal_predictions(estimator):
    fitted = clone(estimator).set_params(gap=1e-13).fit(X, LABELS, LABELS != 1)

    assert fitted.proved_labels(X_TEST).tolist() == fitted.predict(X_TEST).tolist()


def test_enclose_ignores_changes_after_fit():
    rows = X.copy()
    estimator = SVC().fit(rows, LABELS)
    expected = estimator.enclose(X_TEST)

    rows[:] = 0
    estimator.set_params(C=50)

    assert_array_equal(estimator.enclose(X_TEST), expected)


def test_enclose_after_unpickling_raises():
    restored = pickle.loads(pickle.dumps(SVC().fit(X, LABELS)))

    with pytest.raises(InputError, match="call fit again"):
        restored.enclose(X_TEST)


@each_estimator
def test_warm_start_more_rows_gives_same_optimum(estimator, y):
    warm = clone(estimator).fit(X[:60], y[:60]).set_params(warm_start=True)

    warm.fit(X, y)

    assert_allclose(compute_test_values(warm), compute_test_values(fit_clone(estimator, y)), atol=1e-3)


@each_estimator
def test_warm_start_same_data_saves_iterations(estimator, y):
    fitted = fit_clone(estimator, y, warm_start=True)
    cold_iteration_count = np.max(fitted.n_iter_)

    fitted.fit(X, y)

    assert np.max(fitted.n_iter_) <= max(cold_iteration_count / 4, 1)


@each_estimator
def test_max_iter_reached_gives_valid_bounds(estimator, y):
    complete = fit_clone(estimator, y, max_iter=10**6)

    with pytest.warns(ConvergenceWarning, match="max_iter=1 was reached"):
        limited = fit_clone(estimator, y, max_iter=1)

    assert complete.status_ == "optimal"
    assert limited.status_ == "unproved"
    assert np.max(limited.n_iter_) == 1
    assert np.all(limited.lower_ <= complete.upper_)
    assert np.all(complete.lower_ <= limited.upper_)
