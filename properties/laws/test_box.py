"""0 <= α, α̂ <= C s. A squared loss and C = ∞ have no upper bound, but a row of weight 0 has α = 0."""

import pytest

from properties.laws.assertions import expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.problems import SOFT_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_scaled_coef
from svmqp import Solution
from tests.support.example_problems import make_example_problem


def assert_in_box(point):
    assert (point.alpha >= -point.feasibility_tol).all()
    assert (point.alpha <= point.upper_bound + point.feasibility_tol).all()


@define_law_per_method()
def test_box_holds_at_optimum(problem, solve, rng):
    assert_in_box(solve(problem))


@define_law()
def test_smo_projects_random_start_into_box(problem, rng):
    start = Solution(coef=rng.normal(size=problem.n) * 5)
    assert_in_box(solve_by_smo(problem, start=start, max_iter=0))


@pytest.mark.parametrize("kind", SOFT_KINDS)
def test_box_rejects_multipliers_just_above_bound(kind):
    point = solve_with_scaled_coef(make_example_problem(kind), 1 + 1e-9)
    with expect_violation():
        assert_in_box(point)


def test_box_rejects_negated_multipliers():
    point = solve_with_scaled_coef(make_example_problem("hard-margin"), -1)
    with expect_violation():
        assert_in_box(point)
