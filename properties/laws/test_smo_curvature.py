"""SMO makes progress on a pair of zero or negative curvature η. Duplicate rows have zero curvature."""

import numpy as np
import pytest

from properties.laws.assertions import assert_same_objective, expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import DATA_FEATURES
from properties.laws.runner import define_law
from svmqp import Problem, Solution, smo

ZERO_CURVATURE = Problem.svc([[1.0], [1.0]], [1, -1], C=3)
NEGATIVE_CURVATURE = Problem.svc([[1.0, 2.0], [2.0, 1.0]], [1, -1], C=3, kernel="precomputed")


def assert_at_upper_bound(problem, solution):
    assert np.array_equal(solution.coef, problem.C * problem.y)


@define_law(
    ("c-svc", "epsilon-svr", "nu-svr"),
    features=DATA_FEATURES,
    corners=["duplicates", "conflicts", "identical-rows"],
)
def test_smo_makes_progress_on_duplicate_rows(problem, rng):
    optimum = solve_by_smo(problem)
    assert_same_objective(optimum.dual_objective, optimum)

    start = PrimalDualPoint.from_solution(problem, smo.solve(problem, max_iter=0))
    previous_objective = start.dual_objective
    for step in smo.steps(problem, max_iter=50):
        if step.eta <= 0:
            assert step.new != step.old
            assert step.objective >= previous_objective - 1e-12 * abs(previous_objective)
        previous_objective = step.objective


@pytest.mark.parametrize("solve", [smo.solve, smo.solve_textbook])
@pytest.mark.parametrize("problem", [ZERO_CURVATURE, NEGATIVE_CURVATURE], ids=["zero", "negative"])
def test_pair_without_positive_curvature_reaches_bound(problem, solve):
    assert next(smo.steps(problem)).eta <= 0
    assert_at_upper_bound(problem, solve(problem))


def test_upper_bound_check_rejects_skipped_pair():
    with expect_violation():
        assert_at_upper_bound(ZERO_CURVATURE, Solution(coef=[0, 0]))
