"""A near answer may miss a constraint by tol times its largest multiplier."""

import numpy as np
import pytest

from svmqp import Problem, Solution, verify
from tests.support.answers import PROBLEM_SETTINGS, get_failures, make_problem, solve_reference

THREE_POINTS = Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=10)


def make_answer_below_lower_bound(violation, bias=-2):
    return Solution(coef=[0.25, -violation, -0.25 + violation], bias=bias)


def test_box_violation_within_tol_passes_with_note():
    report = verify(THREE_POINTS, make_answer_below_lower_bound(1.5e-6))

    assert report.status == "pass"
    assert next(finding for finding in report.findings if finding.id == "box").status == "skipped"


@pytest.mark.parametrize(("violation", "tol"), [(3e-4, 1e-3), (1.5e-6, 1e-6)])
def test_box_violation_above_tol_is_wrong(violation, tol):
    report = verify(THREE_POINTS, make_answer_below_lower_bound(violation), tol, diagnose=False)

    assert get_failures(report) == {"box": "wrong"}


@pytest.mark.parametrize("bias", [-2.01, -1.0])
def test_box_violation_within_tol_does_not_hide_wrong_bias(bias):
    report = verify(THREE_POINTS, make_answer_below_lower_bound(1.5e-6, bias), diagnose=False)

    assert set(get_failures(report).values()) == {"wrong"}


def test_imbalance_within_tol_fails_if_not_near():
    problem = Problem.svc([[100.0], [101.0]], [-1, 1], C=10)

    report = verify(problem, Solution(coef=[-2, 2.001], bias=-201), diagnose=False)

    assert get_failures(report) == {"balance": "wrong"}


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_noise_in_every_multiplier_passes(kind):
    problem = make_problem(kind)
    optimum = solve_reference(problem)
    noise = np.random.default_rng(0).normal(scale=2e-5, size=problem.n)

    assert verify(problem, optimum.replace(coef=optimum.coef + noise), diagnose=False)


@pytest.mark.parametrize("kind", ["c-svc", "epsilon-svr"])
def test_dual_without_equality_fails_balance(kind):
    problem = make_problem(kind)

    report = verify(problem, solve_reference(problem.replace(bias="none")), diagnose=False)

    assert get_failures(report) == {"balance": "wrong"}
