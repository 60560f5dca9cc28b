"""Outside the margin or inside the tube α = 0. A free α lies on the boundary. Positive slack implies α = C s.

With a squared loss, all three become α = 2 C s ξ.
"""

import pytest

from properties.laws.assertions import expect_violation
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law_per_method
from properties.laws.suboptimal_points import (
    solve_with_early_stop,
    solve_with_shifted_bias,
    solve_with_wrong_parameters,
)
from tests.support.example_problems import make_example_problem


def assert_roles(point):
    assert point.is_at_zero[point.violation < -point.f_tol].all()
    if point.has_squared_loss:
        tolerance = point.alpha_tol + 2 * point.cost * point.f_tol
        assert (abs(point.alpha - 2 * point.cost * point.slack) <= tolerance).all()
    else:
        assert (abs(point.violation[point.is_free]) <= point.f_tol).all()
        assert point.is_at_upper_bound[point.slack > point.f_tol].all()


@define_law_per_method()
def test_roles_hold_at_optimum(problem, solve, rng):
    assert_roles(solve(problem))


@pytest.mark.parametrize("solve", [solve_with_early_stop, solve_with_shifted_bias])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_roles_reject_suboptimal_point(kind, solve):
    point = solve(make_example_problem(kind))
    with expect_violation():
        assert_roles(point)


def test_roles_reject_optimum_for_other_loss():
    point = solve_with_wrong_parameters(make_example_problem("c-svc", loss="squared"), loss="linear")
    with expect_violation():
        assert_roles(point)
