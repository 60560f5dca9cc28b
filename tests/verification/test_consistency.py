"""Each optional field of an answer must agree with its coefficients."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, verify
from tests.support.answers import LINEAR, PROBLEM_SETTINGS, get_failures, make_problem, solve_reference

NUMERIC_FIELDS = ["w", "values", "alpha", "objective"]


def make_complete_answer(kind):
    """Return a linear problem, and its optimum with every optional field."""
    problem = make_problem(kind, LINEAR)
    optimum = svmqp.solve(problem)
    answer = solve_reference(problem).replace(
        w=optimum.w, values=optimum.values, alpha=optimum.alpha, objective=optimum.upper, converged=True
    )
    if problem.is_regression:
        answer = answer.replace(alpha_hat=optimum.alpha_hat)
    return problem, answer


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_correct_fields_pass(kind):
    problem, answer = make_complete_answer(kind)

    report = verify(problem, answer, diagnose=False)

    passed_ids = {finding.id for finding in report.findings if finding.status == "pass"}
    assert passed_ids >= {*NUMERIC_FIELDS, "converged"}


@pytest.mark.parametrize("field", NUMERIC_FIELDS)
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_perturbed_field_fails_only_that_check(kind, field):
    problem, answer = make_complete_answer(kind)
    perturbed_answer = answer.replace(**{field: getattr(answer, field) * 1.02})

    assert get_failures(verify(problem, perturbed_answer, tol=1e-4, diagnose=False)) == {field: "wrong"}


@pytest.mark.parametrize("field", ["values", "objective"])
def test_negated_field_advice_names_sign(field):
    problem, answer = make_complete_answer("c-svc")

    finding = verify(problem, answer.replace(**{field: -getattr(answer, field)})).findings[0]

    assert "sign" in finding.figures["advice"]


def test_w_with_null_space_component_fails():
    problem = Problem.svc([[0.0, 0], [1.0, 0]], [-1, 1], C=10)

    assert get_failures(verify(problem, Solution(coef=[-2, 2], w=[2, 1], bias=-1))) == {"w": "wrong"}


def test_wrong_test_value_names_test_row():
    problem = Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
    answer = Solution(coef=[-2, 2], bias=-1, test_values=[3, 4])

    finding = verify(problem, answer, X_test=[[2], [3]]).findings[0]

    assert finding.id == "values"
    assert finding.rows == ()
    assert "predicts 4 for test row 1, but its coefficients give 5" in finding.message


@pytest.mark.parametrize(
    ("epsilon", "C", "expected_failures"),
    [(0.0, 9, {}), (0.25, 9, {"alpha": "wrong"}), (0.25, 1.2, {"alpha": "wrong"})],
)
def test_both_multipliers_positive_requires_zero_epsilon(epsilon, C, expected_failures):
    problem = Problem.svr([[0.0], [1.0]], [0, 1], C=C, epsilon=epsilon)
    slope = 1 - 2 * epsilon
    answer = Solution(coef=[-slope, slope], bias=epsilon, alpha=[slope + 1, 1], alpha_hat=[1, slope + 1])

    assert get_failures(verify(problem, answer)) == expected_failures


def test_alpha_without_coef_is_verified_as_coef():
    problem, answer = make_complete_answer("c-svc")
    answer = answer.replace(coef=None)

    assert verify(problem, answer).figures["violation"] < 1e-9
    assert not verify(problem, answer.replace(alpha=np.roll(answer.alpha, 1)), diagnose=False)


def test_optimum_reported_as_unconverged_passes():
    problem = make_problem("c-svc")

    assert verify(problem, solve_reference(problem).replace(converged=False))


def test_wrong_answer_reported_as_converged_fails_both_checks():
    problem = make_problem("c-svc")
    optimum = solve_reference(problem)

    report = verify(problem, optimum.replace(bias=optimum.bias + 1, converged=True), diagnose=False)

    assert get_failures(report) == {"optimality": "wrong", "converged": "wrong"}
