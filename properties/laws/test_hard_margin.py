"""The margin 2/‖w‖ is the distance between the two classes' convex hulls, and Σ α = ‖w‖²."""

from functools import partial

import cvxpy as cp
import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.problems import DATA_FEATURES
from properties.laws.runner import define_law_per_method
from properties.laws.suboptimal_points import solve_with_scaled_coef, solve_with_wrong_parameters
from tests.support.example_problems import make_example_problem


def compute_squared_hull_distance(problem):
    """Find the nearest points of the two hulls, with a separate program and an interior-point solver."""
    problem = problem.select_rows(np.flatnonzero(problem.weights))
    eigenvalues, eigenvectors = np.linalg.eigh(problem.gram())
    Phi = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    convex_weights = cp.Variable(problem.n, nonneg=True)
    constraints = [cp.sum(convex_weights[problem.y == sign]) == 1 for sign in (-1, 1)]
    distance = cp.norm(Phi.T @ cp.multiply(problem.y, convex_weights))
    return cp.Problem(cp.Minimize(distance), constraints).solve("CLARABEL") ** 2


def assert_margin_is_hull_distance(point):
    squared_margin = 4 / point.norm_squared
    error = abs(squared_margin - compute_squared_hull_distance(point.problem))
    assert error <= 1e-4 * squared_margin + 1e-8 * point.K.max()


def assert_alpha_sum_is_squared_norm(point):
    """A penalised bias counts as one more entry of w."""
    assert abs(point.alpha.sum() - 2 * point.regulariser) <= point.objective_tol


@define_law_per_method(["hard-margin"], features=DATA_FEATURES)
def test_margin_equals_hull_distance(problem, solve, rng):
    assert_margin_is_hull_distance(solve(problem))


@define_law_per_method(["hard-margin"])
def test_alpha_sum_equals_squared_norm(problem, solve, rng):
    assert_alpha_sum_is_squared_norm(solve(problem))


@pytest.mark.parametrize("assert_law", [assert_margin_is_hull_distance, assert_alpha_sum_is_squared_norm])
@pytest.mark.parametrize(
    "solve",
    [partial(solve_with_wrong_parameters, C=1), solve_with_scaled_coef],
    ids=["soft margin", "scaled w"],
)
def test_hard_margin_laws_reject_suboptimal_point(solve, assert_law):
    point = solve(make_example_problem("hard-margin"))
    with expect_violation():
        assert_law(point)
