"""An answer must be finite, and must satisfy the constraints up to the rounding that its solver declares."""

import numpy as np
import pytest

from svmqp import Problem, Solution, verify
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise, roundoff
from tests.support.answers import FOUR_POINTS, LINEAR, TWO_POINTS, get_failures, make_problem, solve_reference


@pytest.mark.parametrize("number", [np.nan, np.inf])
@pytest.mark.parametrize("field", ["coef", "bias", "w", "values", "objective", "alpha"])
def test_non_finite_field_fails(field, number):
    value = {"bias": number, "objective": number, "w": [number]}.get(field, [2.0, number])

    report = verify(TWO_POINTS, solve_reference(TWO_POINTS).replace(**{field: value}))

    assert get_failures(report) == {"finite": "wrong"}
    assert report.findings[0].figures["field"] == field
    assert report.figures["upper"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("kind", "perturb_coef", "expected_check"),
    [
        ("c-svc", lambda coef: coef * (1 + 2e-3), "box"),
        ("c-svc", lambda coef: -coef, "box"),
        ("squared-hinge", lambda coef: coef * (1 + 2e-3 * (coef > 0)), "balance"),
        ("one-class", lambda coef: coef * (1 - 2e-3), "balance"),
        ("nu-svc", lambda coef: coef * 0, "nu-sum"),
    ],
)
def test_infeasible_coef_fails_constraint(kind, perturb_coef, expected_check):
    problem = make_problem(kind)
    optimum = solve_reference(problem)

    report = verify(problem, optimum.replace(coef=perturb_coef(optimum.coef)), diagnose=False)

    assert get_failures(report) == {expected_check: "wrong"}


@pytest.mark.parametrize(
    ("coef", "expected_text"),
    [
        ([-11, 0], "coef[0] = -11, but its lower bound is -10"),
        ([0.5, 0], "coef[0] = 0.5, but its upper bound is 0"),
    ],
)
def test_box_message_names_row_and_bound(coef, expected_text):
    assert expected_text in verify(TWO_POINTS, Solution(coef=coef), diagnose=False).findings[0].message


def test_negligible_violation_is_skipped():
    report = verify(FOUR_POINTS, Solution(coef=[0, -0.5, 0.5 + 1e-8, 0], bias=-2))

    balance = next(finding for finding in report.findings if finding.id == "balance")
    assert report.status == "pass"
    assert balance.status == "skipped"
    assert balance.message.endswith("The violation is negligible.")


def test_nu_svr_exceeded_budget_fails():
    problem = make_problem("nu-svr")

    report = verify(problem.replace(nu=0.39), solve_reference(problem), diagnose=False)

    assert get_failures(report) == {"nu-sum": "wrong"}


def test_float32_C_passes_only_if_declared():
    problem = make_problem("c-svc", LINEAR, n=60).replace(C=0.1)
    answer = solve_reference(problem.replace(C=float(np.float32(0.1))))

    assert list(get_failures(verify(problem, answer, 1e-9, diagnose=False))) == ["box"]
    assert verify(problem, answer, 1e-9, promise=Promise(parameter_roundoff=FLOAT32_ROUNDOFF))


def test_rounded_coef_passes_only_if_declared():
    problem = make_problem("epsilon-svr")
    optimum = solve_reference(problem)
    answer = Solution(coef=[float(f"{value:.4g}") for value in optimum.coef], bias=round(optimum.bias, 3))
    promise = Promise(coef_roundoff=roundoff(4), bias_roundoff=roundoff(4))

    assert not verify(problem, answer, tol=1e-6, diagnose=False)
    assert verify(problem, answer, tol=1e-6, promise=promise)


def test_unconverged_answer_with_drifted_sum_is_not_wrong():
    problem = Problem.svc([[-2e8], [-1e8], [1e8], [2e8]], [-1, -1, 1, 1], C=10)

    report = verify(problem, Solution(coef=[0, -0.5, 0.5 + 1e-11, 0], converged=False), diagnose=False)

    assert report.findings[0].cause == "unconverged"
