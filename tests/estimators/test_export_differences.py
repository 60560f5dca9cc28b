"""An export that would predict differently raises or warns, and a copy keeps the proof."""

import copy
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file

from svmqp import InputError, cli
from svmqp.core.multiclass import predict_class_indices
from svmqp.estimators import SVC, SVR, LinearSVC, NuSVC, OneClassSVM
from svmqp.formats.models import read_model

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(40, 3)).round(3)
LABELS = GENERATOR.integers(3, size=40)
BINARY_LABELS = (X[:, 0] + GENERATOR.normal(size=40) > 0).astype(int)
WEIGHTS = np.where(np.abs(X[:, 0]) > 1, 5.0, 1.0)


def test_write_libsvm_break_ties_with_three_classes_raises(tmp_path):
    estimator = SVC(break_ties=True).fit(X, LABELS)

    with pytest.raises(InputError, match="break_ties"):
        estimator.write_libsvm(tmp_path / "model")

    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("y", "class_weight"), [(BINARY_LABELS, None), (LABELS, {0: 0})])
def test_write_libsvm_break_ties_without_possible_tie_writes_file(tmp_path, y, class_weight):
    SVC(break_ties=True, class_weight=class_weight).fit(X, y).write_libsvm(tmp_path / "model")

    assert (tmp_path / "model").exists()


def test_write_libsvm_kernel_function_raises(tmp_path):
    estimator = SVC(kernel=lambda A, B: A @ B.T).fit(X, BINARY_LABELS)

    with pytest.raises(InputError, match="kernel function"):
        estimator.write_libsvm(tmp_path / "model")


def test_to_sklearn_break_ties_keeps_predictions():
    rows = np.random.default_rng(1).normal(size=(500, 3))
    estimator = SVC(break_ties=True).fit(X, LABELS)

    assert_array_equal(estimator.to_sklearn().predict(rows), estimator.predict(rows))


def test_to_sklearn_zero_decision_value_keeps_label():
    estimator = SVC(kernel="linear").fit([[-1.0], [1.0]], [0, 1])

    assert estimator.decision_function([[0.0]]) == 0
    assert estimator.to_sklearn().predict([[0.0]]) == estimator.predict([[0.0]])


def test_export_linear_model_with_cancelling_multipliers_keeps_values(tmp_path):
    rows = X + 1e7
    dump_svmlight_file(rows, BINARY_LABELS, str(tmp_path / "data"), zero_based=False)
    estimator = SVC(kernel="linear").fit(rows, BINARY_LABELS)

    cli.main(["solve", str(tmp_path / "data"), "--kernel", "linear", "--model", str(tmp_path / "model")])

    assert_allclose(
        estimator.to_sklearn().decision_function(rows), estimator.decision_function(rows), atol=1e-5
    )
    assert read_model(tmp_path / "model").support_vectors.shape[0] == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_export_zero_margin_raises():
    estimator = NuSVC(kernel="linear", nu=0.05).fit(X, LABELS == 0)

    with pytest.raises(InputError, match="margin is zero"):
        estimator.to_sklearn()


def test_to_sklearn_one_class_with_zero_function_keeps_labels():
    estimator = OneClassSVM(kernel="linear").fit(X - X.mean(axis=0))

    assert_array_equal(estimator.to_sklearn().predict(X), estimator.predict(X))


def test_write_libsvm_one_vs_rest_tie_keeps_first_class(tmp_path):
    estimator = LinearSVC(fit_intercept=False).fit(X, LABELS)
    estimator.write_libsvm(tmp_path / "model")

    # At the zero row, each pair's decision value is its bias.
    model = read_model(tmp_path / "model")
    pairs = [(function.positive, function.negative) for function in model.functions]
    class_indices = predict_class_indices(pairs, 3, model.biases[np.newaxis])

    assert model.labels[class_indices[0]] == estimator.predict(np.zeros((1, 3)))[0]


def test_export_with_small_cancellation_warns():
    estimator = SVC(kernel="poly", degree=2, gamma=1, coef0=1).fit(X + 300, BINARY_LABELS)

    with pytest.warns(UserWarning, match="cancel in float64"):
        estimator.to_sklearn()


@pytest.mark.parametrize("estimator", [SVC(), SVR(), OneClassSVM()])
def test_fit_weights_that_change_gamma_scale_warn(estimator):
    with pytest.warns(UserWarning, match="gamma='scale'"):
        estimator.fit(X, BINARY_LABELS, WEIGHTS)


@pytest.mark.parametrize(
    ("estimator", "weights"),
    [
        (SVC(), np.full(40, 2.0)),
        (SVC(class_weight="balanced"), None),
        (SVC(gamma="auto"), WEIGHTS),
        (SVC(kernel="linear"), WEIGHTS),
    ],
)
def test_fit_with_sklearn_gamma_does_not_warn(estimator, weights):
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        estimator.fit(X, BINARY_LABELS, weights)

    assert caught_warnings == []


@pytest.mark.filterwarnings("ignore:.*gamma='scale'")
def test_to_sklearn_weighted_gamma_scale_becomes_number():
    estimator = SVC().fit(X, BINARY_LABELS, WEIGHTS)

    assert estimator.to_sklearn().gamma == estimator.kernel_.gamma


@pytest.mark.parametrize("copy_estimator", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize(
    ("estimator", "y"), [(SVC(), BINARY_LABELS), (SVC(), LABELS), (LinearSVC(), LABELS), (SVR(), X[:, 0])]
)
def test_copy_keeps_enclose(copy_estimator, estimator, y):
    fitted = clone(estimator).fit(X, y)

    assert_allclose(copy_estimator(fitted).enclose(X), fitted.enclose(X), atol=1e-6)


def test_deepcopy_shares_no_coefficients():
    estimator = SVC().fit(X, BINARY_LABELS)

    assert not np.shares_memory(copy.deepcopy(estimator).dual_coef_, estimator.dual_coef_)
