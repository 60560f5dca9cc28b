"""y f >= 1 − ξ, |y − f| <= ε + ξ, and ξ >= 0.

Each method has its own slacks: the primal's are variables, and the dual's are the multipliers of α <= C s.
SMO has none, so it is allowed only the slacks that its multipliers imply.
"""

import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.methods import solve_by_smo, solve_program
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law
from properties.laws.suboptimal_points import solve_with_shifted_bias
from svmqp import qp
from tests.support.example_problems import make_example_problem


def assert_primal_feasibility(point, slack):
    """`slack` has an entry for each constraint of a row with positive weight."""
    assert (slack >= -point.f_tol).all()
    assert (point.violation[point.has_weight] <= slack + point.f_tol).all()


def compute_implied_slack(point):
    """Return α / (2 C s) for the squared loss. Otherwise only a constraint with α = C s has slack."""
    if point.has_squared_loss:
        return point.stationary_slack[point.has_weight]
    return np.where(point.is_at_upper_bound, point.slack, 0.0)[point.has_weight]


def assert_program_feasibility(point, slack_arrays):
    """Check `point` with the slacks of its program, or with the implied ones if the program has none."""
    if slack_arrays:
        assert_primal_feasibility(point, np.concatenate(slack_arrays))
    else:
        assert_primal_feasibility(point, compute_implied_slack(point))


@define_law()
def test_primal_slack_variables_are_feasible(problem, rng):
    program = qp.primal(problem)
    point = solve_program(program)
    slack_arrays = [program.variables[name].value for name in ("xi", "xi_hat") if name in program.variables]
    assert_program_feasibility(point, slack_arrays)


@define_law(["nu-svr"])
def test_primal_constraints_exclude_negative_epsilon(problem, rng):
    """No optimum needs ε < 0, so only a suboptimal point can show that the constraint ε >= 0 exists."""
    program = qp.primal(problem)
    large_slack = np.abs(problem.y).max() + 1
    values = {"epsilon": -1e-6, "w": 0, "b": 0, "xi": large_slack, "xi_hat": large_slack}
    for name, variable in program.variables.items():
        variable.value = np.full(variable.shape, values[name])
    assert not all(constraint.value(tolerance=0) for constraint in program.constraints.values())


@define_law()
def test_dual_upper_bound_multipliers_are_feasible_slacks(problem, rng):
    program = qp.dual(problem)
    point = solve_program(program)
    constraints = program.constraints
    slack_arrays = [constraints[name].dual_value for name in ("upper", "upper_hat") if name in constraints]
    assert_program_feasibility(point, slack_arrays)


@define_law()
def test_smo_implied_slacks_are_feasible(problem, rng):
    point = solve_by_smo(problem)
    assert_primal_feasibility(point, compute_implied_slack(point))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_primal_feasibility_rejects_shifted_bias(kind):
    problem = make_example_problem(kind)
    slack = compute_implied_slack(solve_by_smo(problem))
    # A one-class problem bounds f only from below, so a larger bias stays feasible.
    shift = -0.05 if kind == "one-class" else 0.05
    point = solve_with_shifted_bias(problem, shift)
    with expect_violation():
        assert_primal_feasibility(point, slack)
