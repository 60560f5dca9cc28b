"""ν is at least the fraction of margin errors and at most the fraction of support vectors, by weight.

nu-SVR needs ε > 0 for the second bound. nu-SVC needs ρ > 0, and otherwise has w = 0.
"""

import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import NU_KINDS
from properties.laws.runner import define_law_per_method
from properties.laws.suboptimal_points import solve_with_wrong_parameters
from svmqp import Problem, kernels, qp, smo
from tests.support.example_problems import make_example_problem


def assert_nu_bounds(point):
    problem = point.problem
    weight_fractions = point.expand_to_constraints(problem.weights) / problem.weights.sum()
    assert weight_fractions[point.slack > point.f_tol].sum() <= problem.nu + 1e-9
    if not problem.is_regression or point.epsilon > point.f_tol:
        assert weight_fractions[point.alpha > point.feasibility_tol].sum() >= problem.nu - 1e-9


@define_law_per_method(NU_KINDS)
def test_nu_bounds_hold_at_optimum(problem, solve, rng):
    assert_nu_bounds(solve(problem))


@pytest.mark.parametrize("solve", [qp.solve_primal, qp.solve_dual, smo.solve])
def test_nu_below_class_overlap_gives_zero_w(solve):
    problem = Problem.nu_svc(np.arange(6.0)[:, None], [1, -1, 1, -1, 1, -1], nu=0.4)

    point = PrimalDualPoint.from_solution(problem, solve(problem))

    assert point.norm_squared <= 1e-6


@pytest.mark.parametrize(
    ("kind", "nu"), [("nu-svc", 0.8), ("nu-svr", 0.15), ("one-class", 0.15), ("one-class", 0.8)]
)
def test_nu_bounds_reject_optimum_for_other_nu(kind, nu):
    point = solve_with_wrong_parameters(make_example_problem(kind, kernel=kernels.RBF(0.05)), nu=nu)
    with expect_violation():
        assert_nu_bounds(point)
