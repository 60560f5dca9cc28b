"""As C increases, ‖w‖ never decreases and the total loss never increases. The optimum never increases with ε.

A penalised bias counts as part of w, and nu-SVR's loss includes ν S ε.
"""

import pytest

from properties.laws.assertions import expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.runner import define_law_per_method
from properties.laws.suboptimal_points import solve_with_shifted_bias, solve_with_wrong_parameters
from tests.support.example_problems import make_example_problem

KINDS_WITH_C = ("c-svc", "epsilon-svr", "nu-svr")


def compute_total_loss(point):
    return (point.primal_objective - point.regulariser) / point.problem.C


def assert_monotone_in_c(problem, solve, factor):
    before = solve(problem)
    after = solve(problem.replace(C=factor * problem.C))
    tolerance = (before.objective_tol + after.objective_tol) / (factor - 1)
    assert after.regulariser >= before.regulariser - factor * tolerance
    assert compute_total_loss(after) <= compute_total_loss(before) + tolerance / problem.C


def assert_monotone_in_epsilon(problem, solve, increment):
    before = solve(problem)
    after = solve(problem.replace(epsilon=problem.epsilon + increment))
    assert after.primal_objective <= before.primal_objective + before.objective_tol


@define_law_per_method(KINDS_WITH_C)
def test_norm_and_loss_are_monotone_in_c(problem, solve, rng):
    assert_monotone_in_c(problem, solve, rng.choice([1.25, 2, 10]))


@define_law_per_method(("epsilon-svr", "hard-tube"))
def test_objective_is_monotone_in_epsilon(problem, solve, rng):
    assert_monotone_in_epsilon(problem, solve, rng.choice([0.01, 0.1, 1]))


@pytest.mark.parametrize("kind", KINDS_WITH_C)
def test_monotone_in_c_rejects_inverted_c(kind):
    def solve_with_inverted_c(problem):
        return solve_with_wrong_parameters(problem, C=1 / problem.C)

    with expect_violation():
        assert_monotone_in_c(make_example_problem(kind), solve_with_inverted_c, 2)


def test_monotone_in_epsilon_rejects_wrong_bias_in_wide_tube():
    def solve_only_narrow_tube_correctly(problem):
        if problem.epsilon > 0.3:
            return solve_with_shifted_bias(problem, 1)
        return solve_by_smo(problem)

    with expect_violation():
        assert_monotone_in_epsilon(make_example_problem("epsilon-svr"), solve_only_narrow_tube_correctly, 0.1)
