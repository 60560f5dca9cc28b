"""The hard tube is feasible exactly when ε is at least the minimax error, min over f of max |y − f|."""

import numpy as np
import pytest
from scipy.optimize import linprog

import svmqp
from properties.laws.assertions import expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_wrong_parameters
from svmqp import SolverError, qp, smo
from svmqp.base.inputs import to_dense
from tests.support.example_problems import make_example_problem

LINEAR_OPTIONS = {"kernels": ["linear"], "features": ("weights", "bias-none"), "min_rows": 8, "corners": ()}


def compute_minimax_error(problem):
    """Solve Chebyshev's linear program: minimise t subject to |y − X w − b| <= t."""
    has_weight = problem.weights > 0
    X = to_dense(problem.X)[has_weight]
    y = problem.y[has_weight]
    ones = np.ones((len(y), 1))
    bias_column = np.full((len(y), 1), float(problem.bias != "none"))
    design_matrix = np.hstack([X, bias_column])
    A_ub = np.block([[design_matrix, -ones], [-design_matrix, -ones]])
    objective = np.zeros(A_ub.shape[1])
    objective[-1] = 1
    error = linprog(objective, A_ub, np.concatenate([y, -y]), bounds=(None, None)).fun
    assume_with_reason(
        error > 1e-2 * np.abs(y).max() > 0, "a hyperplane fits the targets, so every tube is feasible"
    )
    return error


def make_hard_tube(problem, relative_epsilon):
    """Return `problem` with C = ∞, and with an ε of `relative_epsilon` times the minimax error."""
    return problem.replace(C="inf", epsilon=relative_epsilon * compute_minimax_error(problem))


def assert_rows_inside_tube(point):
    assert (point.slack <= point.f_tol).all()


@define_law_per_method(["epsilon-svr"], **LINEAR_OPTIONS)
def test_tube_above_minimax_error_contains_all_rows(problem, solve, rng):
    assert_rows_inside_tube(solve(make_hard_tube(problem, 1.02)))


@define_law(["epsilon-svr"], **LINEAR_OPTIONS)
def test_tube_below_minimax_error_is_infeasible(problem, rng):
    infeasible_problem = make_hard_tube(problem, 0.98)
    assert svmqp.solve(infeasible_problem).status == "infeasible"
    assert not smo.solve(infeasible_problem, max_iter=2000).converged
    for solve in (qp.solve_primal, qp.solve_dual):
        with pytest.raises(SolverError):
            solve(infeasible_problem)


def test_hard_tube_rejects_large_finite_c():
    infeasible_problem = make_hard_tube(make_example_problem("epsilon-svr", kernel="linear"), 0.98)
    point = solve_with_wrong_parameters(infeasible_problem, C=1e3)
    with expect_violation():
        assert_rows_inside_tube(point)
