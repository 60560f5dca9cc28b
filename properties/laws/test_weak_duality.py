"""The objective of any feasible dual point is at most that of any feasible primal point, optimal or not."""

import pytest

from properties.laws.assertions import expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.problems import SOFT_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import make_random_feasible_point
from tests.support.example_problems import make_example_problem


def assert_weak_duality(primal_point, dual_point, tolerance):
    assert dual_point.dual_objective <= primal_point.primal_objective + tolerance


@define_law(SOFT_KINDS)
def test_weak_duality_holds_between_feasible_points(problem, rng):
    primal_point = make_random_feasible_point(problem, rng)
    dual_point = make_random_feasible_point(problem, rng)
    assert_weak_duality(primal_point, dual_point, dual_point.objective_tol)


@define_law_per_method()
def test_weak_duality_holds_near_optimum(problem, solve, rng):
    optimum = solve(problem)
    direction = make_random_feasible_point(problem, rng).coef - optimum.coef
    for step_size in (1, 1e-1, 1e-2):
        neighbour = optimum.replace(coef=optimum.coef + step_size * direction)
        assert_weak_duality(optimum, neighbour, optimum.objective_tol)
        if not problem.is_hard:  # without slacks, the neighbour need not be feasible in the primal
            assert_weak_duality(neighbour, optimum, optimum.objective_tol)


@pytest.mark.parametrize("kind", SOFT_KINDS)
def test_weak_duality_rejects_multipliers_outside_box(kind):
    problem = make_example_problem(kind)
    optimum = solve_by_smo(problem)
    # Double the upper bounds, and preserve ν S.
    changes = {"weights": 2 * problem.weights}
    if problem.nu:
        changes["nu"] = problem.nu / 2
    infeasible_point = optimum.replace(coef=solve_by_smo(problem.replace(**changes)).coef)
    with expect_violation():
        assert_weak_duality(optimum, infeasible_point, optimum.objective_tol)
