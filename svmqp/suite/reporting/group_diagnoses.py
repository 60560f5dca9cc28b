"""The diagnoses of a shrunk case that also explain its failure group.

A tiny problem fits many hypotheses by chance, whereas the solver's fault shows on the other cases too.
"""

from collections.abc import Sequence

from svmqp.core import Status
from svmqp.core.results.verification import DiagnosisResult
from svmqp.harness.timeouts import SMALL_PROBLEM_ROWS
from svmqp.suite.failures import ObservedFailure
from svmqp.verification import VerificationResult, verify_solution
from svmqp.verification.diagnosis import refit_diagnosis
from svmqp.verification.thresholds import DEFAULT_WITHIN


def select_group_diagnoses(
    shrunk_result: VerificationResult, members: Sequence[ObservedFailure], *, skips_large_cases: bool
) -> tuple[DiagnosisResult, ...]:
    """Return diagnoses of the shrunk case that hold, with refitted numbers, on most of `members`.

    A member counts for all the failing calls that it represents. A member without an answer to a binary
    problem cannot be tested, and does not count.
    """
    members = [member for member in members if _is_testable(member, skips_large_cases)]
    members.sort(key=_get_row_count)
    if not members or shrunk_result.status != Status.FAIL:
        return ()
    diagnoses = [
        diagnosis for diagnosis in shrunk_result.diagnoses if _is_true_of_majority(diagnosis, members)
    ]
    if diagnoses:
        return tuple(diagnoses)

    # A coincidence may have hidden the cause on the shrunk case. A larger case has fewer coincidences.
    small_members = [member for member in members if _get_row_count(member) <= SMALL_PROBLEM_ROWS]
    larger_member = max(small_members, key=_get_row_count, default=members[0])
    for suggestion in _verify_member(larger_member, diagnose=True).diagnoses:
        diagnosis = _refit_to_result(suggestion, shrunk_result)
        if diagnosis is not None and _is_true_of_majority(diagnosis, members):
            diagnoses.append(diagnosis)
    return tuple(diagnoses)


def _get_row_count(member: ObservedFailure) -> int:
    return member.checked_call.call.problem.n


def _is_testable(member: ObservedFailure, skips_large_cases: bool) -> bool:
    call = member.checked_call.call
    if member.checked_call.response.solution is None or call.fit_options.classes is not None:
        return False
    return not (skips_large_cases and call.problem.n > SMALL_PROBLEM_ROWS)


def _is_true_of_majority(diagnosis: DiagnosisResult, members: Sequence[ObservedFailure]) -> bool:
    """Test `members` in order, until the majority is decided."""
    half_count = sum(member.failing_call_count for member in members) / 2
    explained_count = 0
    unexplained_count = 0
    for member in members:
        if _refit_to_result(diagnosis, _verify_member(member, diagnose=False)) is not None:
            explained_count += member.failing_call_count
        else:
            unexplained_count += member.failing_call_count
        if explained_count > half_count or unexplained_count >= half_count:
            break
    return explained_count > half_count


def _verify_member(member: ObservedFailure, *, diagnose: bool) -> VerificationResult:
    response = member.checked_call.response
    problem = member.checked_call.call.problem
    return verify_solution(problem, response.solution, response.tolerance, diagnose=diagnose)


def _refit_to_result(diagnosis: DiagnosisResult, result: VerificationResult) -> DiagnosisResult | None:
    return refit_diagnosis(diagnosis, result.checks, result.evidence, DEFAULT_WITHIN)
