"""A diagnosis of a shrunk case is reported only if it holds on most of the group's failures."""

import pytest

from svmqp.core.results.suite.call import make_failure
from svmqp.core.results.suite.reasons import InfeasibleProblemAnswered
from svmqp.core.tolerance import SolverTolerance
from svmqp.harness import ResultKind, SolverResult
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.failures import ObservedFailure
from svmqp.suite.reporting.group_diagnoses import select_group_diagnoses
from svmqp.verification import verify_solution
from tests.support.answers import TWO_POINTS, make_problem, solve_reference

PROBLEM = make_problem("c-svc")


def make_member(changes, failing_call_count):
    """Return the failure of a solver that solves PROBLEM with `changes`."""
    call = SolverCall(PROBLEM)
    solution = solve_reference(PROBLEM.replace(**changes))
    response = SolverResult(kind=ResultKind.ANSWER, solution=solution, tolerance=SolverTolerance())
    result = make_failure("optimal", InfeasibleProblemAnswered())
    return ObservedFailure(
        Case(call), result, CheckedCall(call, response), failing_call_count=failing_call_count
    )


@pytest.mark.parametrize(
    ("explained_count", "unexplained_count", "expected_ids"),
    [(3, 2, ["diagnosis-C"]), (2, 2, []), (1, 5, [])],
)
def test_diagnosis_is_selected_only_with_majority(explained_count, unexplained_count, expected_ids):
    shrunk_result = verify_solution(PROBLEM, solve_reference(PROBLEM.replace(C=1)), SolverTolerance())
    members = [make_member({"C": 0.5}, explained_count), make_member({"loss": "squared"}, unexplained_count)]

    diagnoses = select_group_diagnoses(shrunk_result, members, skips_large_cases=False)

    assert [diagnosis.id for diagnosis in diagnoses] == expected_ids


def test_cause_without_evidence_on_shrunk_case_is_suggested_by_larger_case():
    shrunk_problem = TWO_POINTS.replace(C=3)
    shrunk_answer = solve_reference(shrunk_problem.replace(C=1 / 3))
    shrunk_result = verify_solution(shrunk_problem, shrunk_answer, SolverTolerance())

    diagnoses = select_group_diagnoses(shrunk_result, [make_member({"C": 0.5}, 1)], skips_large_cases=False)

    assert shrunk_result.diagnoses == ()
    assert [diagnosis.fitted_value for diagnosis in diagnoses] == [pytest.approx(1 / 3, rel=1e-3)]
