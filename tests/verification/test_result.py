"""The typed result of `verify_solution`, and its conversion to a Report."""

import pickle

import numpy as np
import pytest

from svmqp import Solution, SolverError
from svmqp.base.deadline import Deadline
from svmqp.core.results.verification import BiasDiagnosis, Measure, StoppingRuleFailure, UndecidedReason
from svmqp.core.tolerance import SolverTolerance
from svmqp.reference import driver
from svmqp.render.verification_report import build_verification_report
from svmqp.verification import verify_solution
from tests.support.answers import FOUR_POINTS, INDEFINITE_KERNEL, make_problem

OPTIMAL_ANSWER = Solution(coef=[0, -0.5, 0.5, 0], bias=-2)
SHIFTED_ANSWER = OPTIMAL_ANSWER.replace(bias=-0.5)
TOLERANCE = SolverTolerance()


def test_result_is_truthy_only_on_pass():
    assert verify_solution(FOUR_POINTS, OPTIMAL_ANSWER, TOLERANCE)
    assert not verify_solution(FOUR_POINTS, SHIFTED_ANSWER, TOLERANCE)


def test_checks_list_failures_then_diagnoses():
    result = verify_solution(FOUR_POINTS, SHIFTED_ANSWER, TOLERANCE)

    failure, diagnosis = result.checks[:2]
    assert result.status == "fail"
    assert isinstance(failure, StoppingRuleFailure)
    assert failure.measure == Measure.KKT_VIOLATION
    assert failure.figure == pytest.approx(1.5)
    assert isinstance(diagnosis, BiasDiagnosis)
    assert diagnosis.bias_interval == pytest.approx((-2, -2))
    assert result.diagnoses == (diagnosis,)


def test_get_check_returns_none_if_not_applicable():
    result = verify_solution(FOUR_POINTS, OPTIMAL_ANSWER, TOLERANCE)

    assert result.get_check("box").status == "pass"
    assert result.get_check("nu-sum") is None


def test_metrics_cover_training_and_test_rows():
    result = verify_solution(FOUR_POINTS, SHIFTED_ANSWER, TOLERANCE, X_test=[[1.5], [5]], y_test=[-1, 1])

    metrics = pickle.loads(pickle.dumps(result.metrics))
    assert metrics.is_near is False
    assert metrics.upper == pytest.approx(0.5)
    assert metrics.answer.support_vector_count == 2
    assert metrics.training.value_error == pytest.approx(1.5, rel=1e-3)
    assert metrics.training.changed_count == 1
    assert metrics.test.row_count == 2
    assert metrics.scores.answer_score == 0.5
    assert metrics.scores.optimum_score == 1


def test_enclose_optimal_values_contains_optimum():
    result = verify_solution(FOUR_POINTS, SHIFTED_ANSWER, TOLERANCE, diagnose=False)

    all_optima_values, _ = result.enclose_optimal_values(np.array([[7.0]]))
    lower, upper = all_optima_values.to_floats()

    assert 4.99 < lower[0] <= 5
    assert 5 <= upper[0] < 5.01


def test_enclose_optimal_values_indefinite_kernel_is_unbounded():
    problem = make_problem("c-svc", INDEFINITE_KERNEL)
    result = verify_solution(problem, Solution(coef=np.zeros(problem.n)), TOLERANCE, diagnose=False)

    all_optima_values, _ = result.enclose_optimal_values(problem.X[:1])
    lower, upper = all_optima_values.to_floats()

    assert lower.tolist() == [-np.inf]
    assert upper.tolist() == [np.inf]


@pytest.mark.parametrize(
    ("answer", "expected_status"), [(OPTIMAL_ANSWER, "undecided"), (SHIFTED_ANSWER, "fail")]
)
def test_expired_deadline_decides_only_stopping_rule(answer, expected_status):
    result = verify_solution(FOUR_POINTS, answer, TOLERANCE, deadline=Deadline(0))

    assert result.status == expected_status
    assert result.optimum is None


def test_expired_deadline_is_undecided_reason():
    result = verify_solution(FOUR_POINTS, OPTIMAL_ANSWER, TOLERANCE, deadline=Deadline(0))

    assert result.get_check("optimality").reason == UndecidedReason.TIME_LIMIT


@pytest.mark.parametrize(
    ("answer", "expected_status"),
    [
        (OPTIMAL_ANSWER.replace(bias=-2.0001), "undecided"),
        (Solution(w=[1], bias=-2), "undecided"),
        (OPTIMAL_ANSWER.replace(bias=-2.1), "fail"),
    ],
)
def test_reference_solver_error_does_not_fail_answer(monkeypatch, answer, expected_status):
    def raise_solver_error(*arguments, **options):
        raise SolverError("no answer")

    monkeypatch.setattr(driver, "solve", raise_solver_error)

    assert verify_solution(FOUR_POINTS, answer, TOLERANCE).status == expected_status


def test_report_with_row_numbers_uses_user_indices():
    result = verify_solution(FOUR_POINTS, SHIFTED_ANSWER, TOLERANCE)

    report = build_verification_report(result, row_numbers=np.array([10, 11, 17, 23]))

    finding = report.findings[0]
    assert set(finding.rows) == {10, 11, 17}
    assert finding.rows[0] in (11, 17)
    assert f"Row {finding.rows[0]} " in finding.message
    assert [row["row"] for row in report.details["changed"]] == [11]
    assert report.details["rows"]["row"] == [10, 11, 17, 23]
