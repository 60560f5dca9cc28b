"""w = Σ coef φ(x), and C s = α + μ = α̂ + μ̂. A squared loss has α = 2 C s ξ instead.

w, μ and α are separate variables and multipliers of the primal program, so none is defined by the others.
The dual and SMO have no separate w. For them, the law is that no step from Σ coef φ(x) decreases the primal.
"""

import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.methods import solve_program
from properties.laws.problems import SOFT_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_early_stop
from svmqp import qp
from tests.support.example_problems import make_example_problem

# For each constraint on f: the name of its slack variable ξ, and that of the constraint ξ >= 0.
SLACK_NAMES = {"margin": ("xi", "slack"), "below": ("xi", "slack"), "above": ("xi_hat", "slack_hat")}


def assert_stationary_in_w(program, point):
    expected_w = program.space.Phi.T @ program.read_answer().coef
    w_error = np.linalg.norm(program.variables["w"].value - expected_w)
    assert w_error * np.sqrt(point.K.diagonal().max()) <= point.f_tol


def assert_stationary_in_slacks(program, point):
    problem = program.space.problem
    cost = problem.C * problem.weights
    for constraint_name, (slack_name, sign_constraint_name) in SLACK_NAMES.items():
        if constraint_name not in program.constraints:
            continue
        alpha = program.constraints[constraint_name].dual_value
        if point.has_squared_loss:
            assert (np.abs(alpha / (2 * cost) - program.variables[slack_name].value) <= point.f_tol).all()
        else:
            mu = program.constraints[sign_constraint_name].dual_value
            assert (mu >= -point.alpha_tol).all()
            assert (np.abs(alpha + mu - cost) <= point.alpha_tol).all()


def assert_stationary(program, point):
    assert_stationary_in_w(program, point)
    if not point.problem.is_hard:
        assert_stationary_in_slacks(program, point)


def assert_no_descent_direction(point, rng):
    """Assert that random steps of several sizes do not decrease the primal objective."""
    kernel_scale = point.K.diagonal().max() or 1.0
    for step_size in (1e-1, 1e-2, 1e-3):
        for _ in range(8):
            coef_step = step_size * rng.normal(size=point.problem.n) / kernel_scale
            bias_step = step_size * rng.normal()
            if point.problem.bias == "none":
                bias_step = 0.0
            neighbour = point.replace(coef=point.coef + coef_step, b=point.b + bias_step)
            assert neighbour.primal_objective >= point.primal_objective - point.objective_tol


@define_law()
def test_primal_solution_is_stationary(problem, rng):
    program = qp.primal(problem)
    assert_stationary(program, solve_program(program))


@define_law_per_method(SOFT_KINDS)
def test_optimum_has_no_descent_direction(problem, solve, rng):
    assert_no_descent_direction(solve(problem), rng)


@pytest.mark.parametrize("variable_name", ["w", "mu"])
def test_stationarity_rejects_scaled_variable(variable_name):
    program = qp.primal(make_example_problem("c-svc"))
    point = solve_program(program)
    variables = {"w": program.variables["w"], "mu": program.constraints["slack"].dual_variables[0]}
    variables[variable_name].value = 1.01 * variables[variable_name].value
    with expect_violation():
        assert_stationary(program, point)


@pytest.mark.parametrize("kind", SOFT_KINDS)
def test_no_descent_direction_rejects_early_stop(kind):
    point = solve_with_early_stop(make_example_problem(kind))
    with expect_violation():
        assert_no_descent_direction(point, np.random.default_rng(0))
