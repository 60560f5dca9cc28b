"""Counterexamples to common statements about SVMs. A verifier that enforced one would reject correct answers.

Where a counterexample states its own answer, `verify` must pass that answer.
"""

import math

import numpy as np
import pytest
from pytest import approx

import svmqp
from properties.laws.methods import METHODS
from properties.laws.point import PrimalDualPoint
from svmqp import Problem, Solution, kernels, proof, qp

each_method = pytest.mark.parametrize("solve", METHODS.values(), ids=list(METHODS))


def make_column(*values):
    """Return rows with a single feature."""
    return np.array(values, dtype=float)[:, None]


def make_verified_optimum(problem, coef, b=0.0):
    """Return the point (`coef`, `b`), after asserting that it has no duality gap and passes `verify`."""
    point = PrimalDualPoint(problem, np.array(coef, dtype=float), b)
    assert point.primal_objective == approx(point.dual_objective)
    assert svmqp.verify(problem, point.solution, tol=1e-9).status == "pass"
    return point


@each_method
def test_row_with_alpha_c_can_be_classified_correctly(solve):
    point = solve(Problem.svc(make_column(-1, 1), [-1, 1], C=0.25, bias="none"))

    assert point.alpha == approx([0.25, 0.25])
    assert point.problem.y * point.f == approx([0.5, 0.5])


def test_row_on_margin_can_have_alpha_c():
    point = make_verified_optimum(Problem.svc(make_column(-1, 1), [-1, 1], C=0.5), [-0.5, 0.5])

    assert point.is_at_upper_bound.all()
    assert not point.violation.any()


@each_method
def test_row_on_margin_can_have_alpha_zero(solve):
    point = solve(Problem.svc([[-1, 0], [1, 0], [1, 1]], [-1, 1, 1], C="inf"))

    assert point.alpha[2] == approx(0, abs=1e-6)
    assert point.violation[2] == approx(0, abs=1e-6)


def test_optima_can_have_disjoint_support_vectors():
    square = Problem.svc([[-1, 0], [-1, 1], [1, 0], [1, 1]], [-1, -1, 1, 1], C=10)

    bottom_edge = make_verified_optimum(square, [-0.5, 0, 0.5, 0])
    top_edge = make_verified_optimum(square, [0, -0.5, 0, 0.5])

    assert not (bottom_edge.alpha * top_edge.alpha).any()


@pytest.mark.parametrize("b", [-0.5, 0, 0.5])
def test_optimal_bias_is_not_unique(b):
    problem = Problem.svc(make_column(-1, 1), [-1, 1], C=0.25)

    assert make_verified_optimum(problem, [-0.25, 0.25], b).primal_objective == 0.375


def test_alpha_and_alpha_hat_can_both_be_positive_at_epsilon_zero():
    problem = Problem.svr(make_column(-1, 1), [-1, 1], C=2, epsilon=0)
    point = make_verified_optimum(problem, [-0.5, 0.5])
    solution = Solution(coef=point.coef, alpha=[1.5, 1], alpha_hat=[1, 1.5])

    dual = qp.dual(problem)
    dual.variables["alpha"].value = np.array([1.5, 1])
    dual.variables["alpha_hat"].value = np.array([1, 1.5])

    assert all(constraint.value() for constraint in dual.constraints.values())
    assert dual.objective.value == point.primal_objective
    assert svmqp.verify(problem, solution).status == "pass"


@each_method
def test_bias_is_not_distance_of_hyperplane_from_origin(solve):
    point = solve(Problem.svc(make_column(1, 5), [-1, 1], C="inf"))

    assert point.solution.decision_function(point.problem, make_column(3)) == approx([0], abs=1e-8)
    assert abs(point.b) == approx(1.5)
    assert abs(point.b) / math.sqrt(point.norm_squared) == approx(3)


@each_method
def test_perpendicular_tube_half_width_is_not_epsilon_over_norm(solve):
    point = solve(Problem.svr(make_column(-1, 1), [-1.75, 1.75], C="inf", epsilon=1))
    w_norm = math.sqrt(point.norm_squared)
    x = np.linspace(0, 3, 3001)
    f = point.solution.decision_function(point.problem, x[:, None])

    # Row 1, at (1, 1.75), lies on the edge of the tube. These are its distances from the graph of f.
    perpendicular_distance = np.hypot(x - 1, f - 1.75).min()
    horizontal_distance = np.interp(1.75, f, x) - 1

    assert perpendicular_distance == approx(1 / math.sqrt(1 + w_norm**2))
    assert perpendicular_distance == approx(0.8)
    assert horizontal_distance == approx(1 / w_norm)
    assert horizontal_distance == approx(4 / 3)


def test_sigmoid_kernel_is_not_positive_semidefinite():
    problem = Problem.svc(make_column(1, 2), [-1, 1], kernel=kernels.Sigmoid(gamma=1, coef0=0))

    assert np.linalg.det(problem.gram()) < -0.1
    assert proof.mercer(problem).valid is False


def test_rbf_gamma_is_not_gaussian_variance():
    gamma = 2
    x = np.linspace(-10, 10, 2001)

    density = kernels.RBF(gamma=gamma)(x[:, None], [[0]])[:, 0]

    assert np.average(x**2, weights=density) == approx(1 / (2 * gamma))


@pytest.mark.parametrize(
    "kernel", [kernels.RBF(100), kernels.Polynomial(coef0=1, degree=9), kernels.Laplacian()]
)
def test_no_kernel_separates_conflicting_duplicates(kernel):
    problem = Problem.svc(make_column(0, 1, 1), [1, 1, -1], C="inf", kernel=kernel)

    assert svmqp.solve(problem).status == "infeasible"


@each_method
def test_soft_margin_support_vector_can_lie_off_margin(solve):
    point = solve(Problem.svc(make_column(-1, -1, 1, 1, -1), [-1, -1, 1, 1, 1], C=1))

    assert point.alpha[4] == approx(1)
    assert point.f[4] == approx(-1)


@each_method
def test_soft_tube_accepts_error_above_epsilon(solve):
    point = solve(Problem.svr(make_column(0, 0, 0), [0, 0, 5], C=1, epsilon=0.5))

    assert 5 - point.f[2] == approx(4.5)
