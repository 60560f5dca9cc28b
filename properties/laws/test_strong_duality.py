"""At the optimum the primal and dual objectives are equal, both as recomputed and as the programs report."""

import pytest

from properties.laws.assertions import assert_same_objective, expect_violation
from properties.laws.methods import solve_by_dual, solve_by_primal
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_early_stop, solve_with_scaled_coef
from tests.support.example_problems import make_example_problem


@define_law_per_method()
def test_duality_gap_is_zero_at_optimum(problem, solve, rng):
    optimum = solve(problem)
    assert_same_objective(optimum.dual_objective, optimum)
    if optimum.reported_objective is not None:
        assert_same_objective(optimum.reported_objective, optimum)


@define_law()
def test_reported_dual_objective_equals_recomputed(problem, rng):
    optimum = solve_by_dual(problem)
    rounding_error = 1e-3 * optimum.objective_tol + 1e-12 * abs(optimum.dual_objective)
    assert abs(optimum.reported_objective - optimum.dual_objective) <= rounding_error


@define_law()
def test_programs_report_same_objective(problem, rng):
    primal = solve_by_primal(problem)
    dual = solve_by_dual(problem)
    assert (
        abs(primal.reported_objective - dual.reported_objective) <= primal.objective_tol + dual.objective_tol
    )


@pytest.mark.parametrize("solve", [solve_with_early_stop, solve_with_scaled_coef])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_strong_duality_rejects_suboptimal_point(kind, solve):
    point = solve(make_example_problem(kind))
    with expect_violation():
        assert_same_objective(point.dual_objective, point)
