"""Dropping rows with α = 0 preserves w and the objective. The interval of optimal biases may grow.

The formulations with ν must preserve ν S, so their ν increases as S decreases.
"""

import numpy as np
import pytest

from properties.laws.assertions import assert_same_objective, assert_same_w, expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.methods import solve_by_smo
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law_per_method
from tests.support.example_problems import make_example_problem

INVALID_SUBSET_REASON = "the support vectors alone are not a valid problem"


def assert_subset_has_same_optimum(optimum, rows, solve):
    problem = optimum.problem
    # Without a free bias, all support vectors can be in one class.
    min_label_count = 2 if problem.is_classification else 1
    assume_with_reason(len(set(problem.y[rows])) >= min_label_count, INVALID_SUBSET_REASON)
    subset = problem.select_rows(rows)
    if problem.nu:
        subset = subset.replace(nu=problem.nu * problem.weights.sum() / subset.weights.sum())

    subset_optimum = solve(subset)

    coef = np.zeros(problem.n)
    coef[rows] = subset_optimum.coef
    assert_same_w(optimum, optimum.replace(coef=coef))
    assert_same_objective(subset_optimum.primal_objective, optimum)


def compute_max_nu_sum(problem, is_selected):
    """Return the largest ν S that is feasible on the selected rows."""
    if not problem.is_classification:
        return problem.weights[is_selected].sum()
    return 2 * min(problem.weights[is_selected & (problem.y == sign)].sum() for sign in (-1, 1))


@define_law_per_method()
def test_support_vectors_alone_give_same_optimum(problem, solve, rng):
    optimum = solve(problem)
    is_support = np.abs(optimum.coef) > optimum.feasibility_tol
    if problem.nu:
        # At the largest ν, rounding decides whether the problem is feasible.
        nu_sum_limit = compute_max_nu_sum(problem, is_support)
        assume_with_reason(nu_sum_limit > 1.001 * problem.nu * problem.weights.sum(), INVALID_SUBSET_REASON)
    assert_subset_has_same_optimum(optimum, np.flatnonzero(is_support), solve)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_same_optimum_rejects_dropped_support_vector(kind):
    optimum = solve_by_smo(make_example_problem(kind))
    rows = np.delete(np.arange(optimum.problem.n), np.abs(optimum.coef).argmax())
    with expect_violation():
        assert_subset_has_same_optimum(optimum, rows, solve_by_smo)
