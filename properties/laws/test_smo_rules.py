"""The textbook selection rule (first violator, random partner) and the fast rule reach the same optimum."""

import pytest

from properties.laws.assertions import assert_same_objective, assert_same_w, expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.methods import solve_by_smo
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law
from svmqp import smo
from tests.support.example_problems import make_example_problem

MAX_STEP_COUNT = 2000


def assert_matches_fast_rule(problem, textbook_solution):
    textbook_point = PrimalDualPoint.from_solution(problem, textbook_solution)
    fast_point = solve_by_smo(problem)
    assert_same_w(textbook_point, fast_point)
    assert_same_objective(textbook_point.dual_objective, fast_point)


@define_law(max_rows=8)
def test_textbook_and_fast_rules_agree(problem, rng):
    solution = smo.solve_textbook(problem, tol=1e-9, seed=int(rng.integers(100)), max_iter=MAX_STEP_COUNT)
    assume_with_reason(solution.converged, f"the textbook rule needs more than {MAX_STEP_COUNT:,} steps")
    assert_matches_fast_rule(problem, solution)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_rule_agreement_rejects_early_stop(kind):
    problem = make_example_problem(kind)
    solution = smo.solve_textbook(problem, max_iter=10)
    with expect_violation():
        assert_matches_fast_rule(problem, solution)
