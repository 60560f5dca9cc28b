"""A free bias gives Σ coef = 0: Σ α y = 0, or Σ α = Σ α̂.

One-class has Σ α = ν S instead, and nu-SVC has both. nu-SVR adds Σ (α + α̂) <= C ν S, with equality
when ε > 0. A penalised bias equals bias_scale² Σ coef.

SMO's nu-SVC answer is divided by ρ, which hides its Σ α, so test_smo_steps.py checks that sum.
"""

import pytest

from properties.laws.assertions import expect_violation
from properties.laws.methods import solve_by_smo
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law, define_law_per_method
from properties.laws.suboptimal_points import solve_with_shifted_bias
from svmqp import Solution
from tests.support.example_problems import make_example_problem


def assert_balance(point):
    problem = point.problem
    tolerance = point.feasibility_tol
    if problem.bias == "none":
        assert point.b == 0
    elif problem.bias == "penalised":
        assert abs(point.b / problem.bias_scale**2 - point.coef.sum()) <= tolerance
    else:
        assert abs(point.coef.sum() - point.expected_coef_sum) <= tolerance

    alpha_sum = point.alpha.sum()
    if problem.formulation == "nu-svc":
        assert abs(alpha_sum - point.nu_sum) <= tolerance
    if problem.formulation == "nu-svr":
        assert alpha_sum <= point.nu_sum + tolerance
        assert point.epsilon <= point.f_tol or alpha_sum >= point.nu_sum - point.alpha_tol


@define_law_per_method()
def test_balance_holds_at_optimum(problem, solve, rng):
    assert_balance(solve(problem))


@define_law()
def test_balance_holds_after_random_smo_start(problem, rng):
    start = Solution(coef=rng.normal(size=problem.n) * 5)
    assert_balance(solve_by_smo(problem, start=start))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_balance_rejects_one_perturbed_multiplier(kind):
    optimum = solve_by_smo(make_example_problem(kind))
    coef = optimum.coef.copy()
    coef[0] += 1e-6
    with expect_violation():
        assert_balance(optimum.replace(coef=coef))


@pytest.mark.parametrize("bias", ["none", "penalised"])
def test_balance_rejects_shifted_bias_unless_free(bias):
    point = solve_with_shifted_bias(make_example_problem("c-svc", bias=bias))
    with expect_violation():
        assert_balance(point)
