"""The duality gap of a feasible pair is a sum of non-negative terms, one for each constraint.

A term is loss(violation) − α violation, plus α² / (4 C s) for a squared loss. A penalised bias and
nu-SVR's tube each add one more term.
"""

import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.problems import SOFT_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import make_random_feasible_point, solve_with_scaled_coef
from tests.support.example_problems import make_example_problem


def compute_gap_terms(point):
    problem = point.problem
    extra_term = 0.0
    if problem.bias == "penalised":
        extra_term = (point.b / problem.bias_scale - problem.bias_scale * point.coef.sum()) ** 2 / 2
    if problem.formulation == "nu-svr":
        extra_term = point.epsilon * (point.nu_sum - point.alpha.sum())
    return np.append(point.losses - point.alpha * point.violation + point.ridge_terms, extra_term)


def assert_gap_decomposition(point):
    terms = compute_gap_terms(point)
    gap = point.primal_objective - point.dual_objective
    tolerance = abs(point.objective_tol) + 1e-12 * abs(point.primal_objective)
    assert (terms >= -tolerance).all()
    assert abs(terms.sum() - gap) <= tolerance


@define_law(SOFT_KINDS)
def test_gap_decomposition_holds_at_feasible_point(problem, rng):
    assert_gap_decomposition(make_random_feasible_point(problem, rng))


@define_law_per_method()
def test_gap_terms_vanish_at_optimum(problem, solve, rng):
    optimum = solve(problem)
    assert_gap_decomposition(optimum)
    assert (compute_gap_terms(optimum) <= optimum.objective_tol).all()


@pytest.mark.parametrize("kind", SOFT_KINDS)
def test_gap_decomposition_rejects_point_outside_box(kind):
    point = solve_with_scaled_coef(make_example_problem(kind), 1.05)
    with expect_violation():
        assert_gap_decomposition(point)
