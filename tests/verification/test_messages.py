"""The summary and the messages of a verification state only what was shown."""

import dataclasses
import pickle

import numpy as np
import pytest

from svmqp import Problem, Solution, verify
from svmqp.core.results import verification as result_classes
from svmqp.core.results.base import CheckResult
from svmqp.core.tolerance import SolverTolerance
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.verification.summary import format_summary
from svmqp.verification import verify_solution
from tests.support.answers import FOUR_POINTS, NO_STOPPING_RULE, TWO_POINTS, solve_reference


@pytest.fixture(scope="module")
def label_change_report():
    """The decision values are near, but 4 of 400 test labels change."""
    problem = FOUR_POINTS.replace(y=["no", "no", "yes", "yes"])
    X_test = np.linspace(0.005, 3.995, 400)[:, None]
    y_test = np.where(X_test[:, 0] > 2, "yes", "no")
    answer = Solution(w=[1], bias=-2.04)
    assert verify(problem, answer, promise=NO_STOPPING_RULE)
    return verify(problem, answer, X_test=X_test, y_test=y_test, promise=NO_STOPPING_RULE)


def test_each_concrete_result_class_has_message():
    exported = [getattr(result_classes, name) for name in result_classes.__all__]
    concrete_classes = [cls for cls in exported if issubclass(cls, CheckResult) and not cls.__subclasses__()]

    assert concrete_classes
    assert [cls for cls in concrete_classes if cls not in format_message.registry] == []


def test_summary_starts_with_changed_labels_and_scores(label_change_report):
    assert label_change_report.summary.startswith(
        "4 of 400 test labels differ from the optimum's. The test accuracy is 0.99, and the optimum's 1."
    )


def test_label_change_message_gives_counts_and_limit(label_change_report):
    assert label_change_report.findings[0].message.startswith(
        "The decision values satisfy within=0.05, but the predicted label differs from the optimum's "
        "for 4 of 400 rows (1.0%; limit: 1%)."
    )


def test_details_list_changed_rows_after_pickling(label_change_report):
    changed_rows = pickle.loads(pickle.dumps(label_change_report)).details["changed"]

    assert sorted(row["row"] for row in changed_rows) == [200, 201, 202, 203]
    assert {(row["set"], row["label"], row["optimum_label"]) for row in changed_rows} == {
        ("test", "no", "yes")
    }


def test_summary_near_answer_with_wrong_multipliers():
    report = verify(Problem.svr([[0], [0]], [1, 0], epsilon=0), Solution(coef=[0, 0], bias=0.5))

    assert report.status == "fail"
    assert report.summary == "The predictions are right, but the multipliers are not optimal."


def test_summary_distant_row_gives_relative_error():
    problem = Problem.svc([[-1], [1], [1e6]], [-1, 1, 1], C=10)

    summary = verify(problem, ([1.0001], 0)).summary

    assert "within 0.01" in summary
    assert "% of" in summary


def test_summary_without_optimum_names_violation():
    problem = Problem.svc([[1, 3], [3, 1]], [-1, 1], kernel="precomputed")

    assert "KKT" in verify(problem, Solution(coef=[0, 0])).summary


def test_summary_expired_time_limit_names_reason():
    report = verify(FOUR_POINTS, solve_reference(FOUR_POINTS), time_limit=1e-12)

    assert report.status == "undecided"
    assert "time limit" in report.summary


def test_message_without_stopping_rule_states_no_promise():
    report = verify(Problem.svc([[-1], [1]], [-1, 1], C=10), ([3], 0), promise=NO_STOPPING_RULE)

    assert "promises no accuracy" in report.findings[0].message


def test_message_expired_before_first_solve_mentions_no_solve():
    report = verify(FOUR_POINTS, solve_reference(FOUR_POINTS), time_limit=1e-12)

    assert report.findings[0].figures["reason"] == "the time limit has expired; increase time_limit"


def test_message_ignored_weights_names_no_kind_of_weight():
    # The weights of a Problem may come from sample weights, from class weights, or from both.
    unweighted_problem = Problem.svc([[0], [1], [2], [3]], [-1, 1, -1, 1])
    weighted_problem = unweighted_problem.replace(weights=[0.2, 3, 0.2, 3])

    report = verify(weighted_problem, solve_reference(unweighted_problem))

    messages = {finding.id: finding.message for finding in report.findings}
    assert "optimal without the weights" in messages["diagnosis-weights"]


def test_message_alpha_hat_without_coef_states_not_checked():
    report = verify(FOUR_POINTS, Solution(w=[1], bias=-2, alpha_hat=[0, 0, 0, 0]))

    messages = {finding.id: finding.message for finding in report.findings}
    assert messages["alpha"].startswith("The multipliers were not checked, because coef is missing")


def test_summary_rounds_bracketed_optimum_up():
    result = verify_solution(TWO_POINTS, Solution(w=[0.0], bias=0.0), SolverTolerance())
    metrics = dataclasses.replace(result.metrics, optimum_status="bracketed", lower=1.0, upper=2.0000004)

    assert "the optimum's is at most 2.00001" in format_summary(result.checks, metrics)
