"""nu-SVC is C-SVC at C = 1/ρ, and nu-SVR is epsilon-SVR at its optimal ε."""

import pytest

from properties.laws.assertions import assert_same_objective, assert_same_w, expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.point import PrimalDualPoint
from properties.laws.runner import define_law_per_method
from properties.laws.suboptimal_points import solve_with_early_stop
from tests.support.example_problems import make_example_problem


def convert_to_c_formulation(point):
    """Return the point of the C-SVC or epsilon-SVR problem that is equivalent to the problem of `point`."""
    problem = point.problem
    if problem.is_regression:
        equivalent = problem.replace(formulation="epsilon-svr", C=problem.C, epsilon=max(point.epsilon, 0))
        return PrimalDualPoint(equivalent, point.coef, point.b)
    equivalent = problem.replace(formulation="c-svc", C=1 / point.rho)
    return PrimalDualPoint(equivalent, point.coef / point.rho, point.b / point.rho)


def assert_solves_equivalent_problem(point, solve):
    converted = convert_to_c_formulation(point)
    optimum = solve(converted.problem)
    assert_same_w(converted, optimum)
    assert_same_objective(converted.primal_objective, optimum)


@define_law_per_method(("nu-svc", "nu-svr"))
def test_nu_optimum_solves_equivalent_problem(problem, solve, rng):
    assert_solves_equivalent_problem(solve(problem), solve)


def test_nu_equivalence_rejects_early_stop():
    point = solve_with_early_stop(make_example_problem("nu-svr"))
    with expect_violation():
        assert_solves_equivalent_problem(point, solve_by_smo)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_nu_equivalence_rejects_wrong_rho(factor):
    optimum = solve_by_smo(make_example_problem("nu-svc"))
    with expect_violation():
        assert_solves_equivalent_problem(optimum.replace(rho=factor * optimum.rho), solve_by_smo)
