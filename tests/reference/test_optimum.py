"""The members of `Optimum`, on problems that are small enough to solve by hand."""

import pickle

import numpy as np
import pytest
from pytest import approx

import svmqp
from svmqp import InputError, Problem, kernels
from svmqp.proof.certificate import VERSION


@pytest.fixture(scope="module")
def soft_margin_optimum():
    """w = 0.75, no support vector is free, and every bias from 0.25 to 1 is optimal."""
    return svmqp.solve(Problem.svc([[-3], [-1], [1], [0]], ["no", "no", "yes", "yes"], C=0.75))


def test_optimum_classifier_has_expected_kkt_quantities(soft_margin_optimum):
    optimum = soft_margin_optimum

    assert optimum.lower == approx(39 / 32)
    assert optimum.w == approx([0.75])
    assert optimum.margin == approx(8 / 3)
    assert optimum.alpha == approx([0, 0.75, 0, 0.75])
    assert optimum.mu == approx([0.75, 0, 0.75, 0])
    assert optimum.slacks[[0, 2]] == approx([0, 0])
    assert optimum.slacks.sum() == approx(1.25)
    assert optimum.roles.tolist() == ["inactive", "bound", "inactive", "bound"]


def test_predict_classifier_returns_original_labels(soft_margin_optimum):
    assert soft_margin_optimum.predict([[-9], [9]]).tolist() == ["no", "yes"]


def test_distance_to_plane_linear_kernel_is_in_input_units(soft_margin_optimum):
    assert np.diff(soft_margin_optimum.distance_to_plane([[0], [5]])) == approx(5)


def test_bias_interval_no_free_support_vector_contains_all_optimal_biases(soft_margin_optimum):
    lower, upper = soft_margin_optimum.bias_interval

    assert (lower, upper) == approx((0.25, 1), abs=1e-5)
    assert lower <= 0.25
    assert upper >= 1
    assert 0.25 <= soft_margin_optimum.mean_bias <= 1


def test_proved_roles_bias_not_unique_leaves_rows_undecided(soft_margin_optimum):
    assert soft_margin_optimum.proved_roles.tolist() == ["inactive", "violator", "undecided", "undecided"]


def test_bias_from_bound_row_raises(soft_margin_optimum):
    with pytest.raises(InputError, match="row 1 is bound"):
        soft_margin_optimum.bias_from(1)


def test_optimum_regression_has_expected_kkt_quantities():
    optimum = svmqp.solve(Problem.svr([[0], [1], [2]], [0, 5, 2], C=1, epsilon=0.5))

    assert optimum.w == approx([1])
    assert optimum.alpha == approx([1, 0, 0])
    assert optimum.alpha_hat == approx([0, 1, 0])
    assert optimum.mu == approx([0, 1, 1])
    assert optimum.mu_hat == approx([1, 0, 1])
    assert optimum.xi == approx([0, 0, 0])
    assert optimum.xi_hat == approx([0, 3, 0])


@pytest.mark.parametrize(
    ("formulation", "options"),
    [
        ("c-svc", {}),
        ("c-svc", {"loss": "squared"}),
        ("epsilon-svr", {}),
        ("nu-svc", {}),
        ("nu-svr", {}),
        ("one-class", {}),
    ],
)
def test_optimum_free_support_vectors_determine_unique_bias(formulation, options):
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = X[:, 0] ** 2 if formulation.endswith("svr") else X[:, 0] > 0

    optimum = svmqp.solve(Problem(formulation, X, y, kernel=kernels.RBF(1), **options))

    bias = optimum.solution.bias
    free_rows = np.flatnonzero(optimum.roles == "free")
    lower, upper = optimum.bias_interval
    assert len(free_rows) > 1
    assert [optimum.bias_from(row) for row in free_rows] == approx([bias] * len(free_rows), abs=1e-7)
    assert optimum.mean_bias == approx(bias, abs=1e-7)
    assert bias - 1e-3 < lower <= bias
    assert bias <= upper < bias + 1e-3
    assert 0 < optimum.distance < 1e-3
    assert optimum.decision_function(X) == approx(optimum.values)


def test_predict_one_class_boundary_rows_are_inliers():
    X = np.random.default_rng(0).normal(size=(60, 2))
    optimum = svmqp.solve(Problem.one_class(X, nu=0.3, kernel=kernels.RBF(2)))
    is_free = optimum.roles == "free"
    assert (optimum.values[is_free] < 0).any()  # by rounding errors

    assert set(optimum.predict()[is_free]) == {1}
    assert set(optimum.predict(X)[is_free]) == {1}
    assert set(optimum.predict()[optimum.proved_roles == "violator"]) == {-1}


def test_w_nonlinear_kernel_is_absent():
    assert not hasattr(svmqp.solve(Problem.one_class([[0.0]], kernel=kernels.RBF(1))), "w")


@pytest.mark.parametrize("gap", [1e-9, 1e-30])
def test_optimum_pickle_round_trip_keeps_bounds(soft_margin_optimum, gap):
    optimum = svmqp.solve(soft_margin_optimum.problem, gap=gap)
    expected_interval = optimum.bias_interval  # fills the caches, which are pickled too

    restored = pickle.loads(pickle.dumps(optimum))

    assert restored.bracket == optimum.bracket
    assert restored.bias_interval == expected_interval


@pytest.mark.parametrize("C", [1, np.inf], ids=["optimal", "infeasible"])
def test_certificate_without_w_has_current_version(C):
    certificate = svmqp.solve(Problem.svc([[0], [0]], [-1, 1], C=C)).certificate()

    assert "w" not in certificate["witness"]
    assert certificate["version"] == VERSION


def test_decision_function_cancelling_coefficients_is_accurate():
    X = 1e9 + np.array([[0.0], [1.0], [2.0], [3.0]])
    problem = Problem.svc(X, [1, -1, -1, 1], C=np.inf, kernel=kernels.Polynomial(degree=2, coef0=1))

    optimum = svmqp.solve(problem)

    assert optimum.decision_function(X) == approx([1, -1, -1, 1])
    assert optimum.values == approx([1, -1, -1, 1])


def test_w_cancelling_coefficients_is_accurate():
    X = 0.1 * (1e9 + np.array([[0.0], [1.0], [2.0], [3.0]]))

    assert svmqp.solve(Problem.svc(X, [-1, -1, 1, 1], C=np.inf)).w == approx([20], rel=1e-6)
