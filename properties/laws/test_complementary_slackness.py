"""α (ξ − violation) = 0, (C s − α) ξ = 0, ξ ξ̂ = 0, and α α̂ = 0 when ε > 0.

SMO returns only α̂ − α, so its α α̂ = 0 holds by construction and is not tested.
"""

import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.methods import solve_by_dual, solve_by_primal, solve_program
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_shifted_bias
from svmqp import qp
from tests.support.example_problems import make_example_problem


def assert_complementary_slackness(point):
    tolerance = point.f_tol * (np.abs(point.coef).max() + point.alpha_tol)
    tolerance = tolerance + point.alpha_tol * np.abs(point.violation)
    assert (point.alpha * (point.slack - point.violation) <= tolerance).all()
    if point.has_linear_loss:
        assert ((point.cost - point.alpha) * point.slack <= tolerance + point.cost * point.f_tol).all()


def assert_not_both_positive(first, second, tolerance):
    assert (np.minimum(first, second) <= tolerance).all()


@define_law_per_method()
def test_complementary_slackness_holds_at_optimum(problem, solve, rng):
    assert_complementary_slackness(solve(problem))


@define_law(["nu-svr"])
def test_nu_svr_epsilon_is_zero_unless_alpha_sum_is_at_bound(problem, rng):
    point = solve_by_primal(problem)
    assert point.epsilon <= point.f_tol or point.alpha.sum() >= point.nu_sum - point.alpha_tol


@define_law(("epsilon-svr", "nu-svr"))
def test_slacks_of_one_row_are_not_both_positive(problem, rng):
    program = qp.primal(problem)
    point = solve_program(program)
    assert_not_both_positive(program.variables["xi"].value, program.variables["xi_hat"].value, point.f_tol)


@define_law(("epsilon-svr", "hard-tube", "nu-svr"))
def test_multipliers_of_one_row_are_not_both_positive(problem, rng):
    for point in (solve_by_primal(problem), solve_by_dual(problem)):
        assume_with_reason(point.epsilon > 1e3 * point.f_tol, "ε is 0, so α α̂ = 0 need not hold")
        alpha, alpha_hat = np.split(point.alpha, 2)
        assert_not_both_positive(alpha, alpha_hat, point.alpha_tol)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_complementary_slackness_rejects_shifted_bias(kind):
    point = solve_with_shifted_bias(make_example_problem(kind))
    with expect_violation():
        assert_complementary_slackness(point)


def test_not_both_positive_rejects_common_offset():
    program = qp.dual(make_example_problem("epsilon-svr"))
    point = solve_program(program)
    alpha = program.variables["alpha"].value + 1e-3
    alpha_hat = program.variables["alpha_hat"].value + 1e-3
    with expect_violation():
        assert_not_both_positive(alpha, alpha_hat, point.alpha_tol)
