"""Every free support vector gives the same b, and so does their mean. With none, b fills an interval."""

import numpy as np
import pytest

from properties.laws.assertions import assert_same_objective, expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.problems import ALL_KINDS, DATA_FEATURES
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_shifted_bias
from tests.support.example_problems import make_example_problem


def compute_implied_biases(point):
    """Return, for each constraint, the b that puts its row on the boundary, or at the slack α / (2 C s)."""
    return point.b + point.sign * (point.violation - point.stationary_slack)


def compute_bias_interval(point):
    """Return the lowest and the highest optimal b.

    A multiplier that can increase bounds b from one side, and one that can decrease bounds it from the other.
    """
    can_increase = ~point.is_at_upper_bound
    can_decrease = ~point.is_at_zero
    biases = compute_implied_biases(point)
    low = biases[np.where(point.sign > 0, can_increase, can_decrease)].max(initial=-np.inf)
    high = biases[np.where(point.sign > 0, can_decrease, can_increase)].min(initial=np.inf)
    return low, high


def assert_free_vectors_agree(point):
    biases = compute_implied_biases(point)[point.is_free]
    assert (np.abs(biases - point.b) <= point.f_tol).all()
    if biases.size:
        assert abs(biases.mean() - point.b) <= point.f_tol


def assert_bias_interval(point):
    """Assert that the interval contains b, that it is optimal throughout, and that nothing outside it is."""
    low, high = compute_bias_interval(point)
    assert low - point.f_tol <= point.b <= high + point.f_tol
    for b in np.linspace(max(low, point.b - 1), min(high, point.b + 1), 4):
        assert_same_objective(point.replace(b=b).primal_objective, point)
    if point.problem.formulation in ("c-svc", "epsilon-svr"):
        for b in (low - 0.1, high + 0.1):
            assert point.replace(b=b).primal_objective > point.primal_objective


@define_law_per_method(features=(*DATA_FEATURES, "squared"))
def test_free_support_vectors_agree_on_bias(problem, solve, rng):
    assert_free_vectors_agree(solve(problem))


@define_law_per_method(
    ("c-svc", "epsilon-svr"), features=DATA_FEATURES, corners=["no-free-vector", "no-support-vector"]
)
def test_bias_interval_holds_without_free_vectors(problem, solve, rng):
    assert_bias_interval(solve(problem))


@define_law_per_method(["one-class"], features=DATA_FEATURES, corners=["largest-nu"])
def test_bias_interval_holds_for_one_class_at_largest_nu(problem, solve, rng):
    """Every multiplier is at its upper bound, so the interval is unbounded on one side."""
    assert_bias_interval(solve(problem))


@define_law(["nu-svc"])
def test_bias_interval_holds_for_smo_nu_svc_at_largest_nu(problem, rng):
    """Every multiplier of the class with less weight is at its upper bound."""
    for sign in (-1, 1):
        y = sign * problem.y
        min_class_weight = min(problem.weights[y > 0].sum(), problem.weights[y < 0].sum())
        largest_nu = min(2 * min_class_weight / problem.weights.sum(), 1)
        assert_bias_interval(solve_by_smo(problem.replace(y=y, nu=largest_nu)))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_free_vector_agreement_rejects_shifted_bias(kind):
    point = solve_with_shifted_bias(make_example_problem(kind))
    with expect_violation():
        assert_free_vectors_agree(point)


def test_bias_interval_rejects_bias_just_outside():
    optimum = solve_by_smo(make_example_problem("epsilon-svr", C=1e-3))
    low, high = compute_bias_interval(optimum)
    assert_bias_interval(optimum)
    assert high - low > 0.01

    with expect_violation():
        assert_bias_interval(optimum.replace(b=optimum.b + 1.01 * (high - low)))
