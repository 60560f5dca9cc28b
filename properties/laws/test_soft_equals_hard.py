"""With the linear loss, the soft margin or tube equals the hard one once C s >= α in every row."""

import pytest

from properties.laws.assertions import assert_same_objective, assert_same_w, expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.problems import HARD_KINDS
from properties.laws.runner import define_law_per_method
from properties.laws.suboptimal_points import solve_with_wrong_parameters
from tests.support.example_problems import make_example_problem


def assert_soft_equals_hard(hard_problem, solve, factor):
    """Compare with the soft problem whose C is `factor` times the smallest sufficient one."""
    hard_optimum = solve(hard_problem)
    assume_with_reason(not hard_optimum.is_at_zero.all(), "the tube contains every target, so every α is 0")
    has_weight = hard_problem.weights > 0
    min_sufficient_c = (abs(hard_optimum.coef[has_weight]) / hard_problem.weights[has_weight]).max()

    soft_optimum = solve(hard_problem.replace(C=factor * min_sufficient_c))

    assert_same_w(soft_optimum, hard_optimum)
    assert_same_objective(soft_optimum.primal_objective, hard_optimum)


@define_law_per_method(HARD_KINDS, features=("weights", "bias-none", "bias-penalised"))
def test_sufficient_c_gives_hard_optimum(problem, solve, rng):
    assert_soft_equals_hard(problem, solve, rng.choice([1.0, 1.5, 10.0]))


@pytest.mark.parametrize("kind", HARD_KINDS)
def test_soft_equals_hard_rejects_halved_c(kind):
    def solve_with_halved_c(problem):
        return solve_with_wrong_parameters(problem, C=problem.C / 2)

    with expect_violation():
        assert_soft_equals_hard(make_example_problem(kind), solve_with_halved_c, 1.0)
