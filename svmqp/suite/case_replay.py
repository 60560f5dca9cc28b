"""Run a single saved case again."""

from typing import Any

from svmqp.base.errors import InputError
from svmqp.core import Status
from svmqp.harness import SolverClient, start_solver
from svmqp.suite.cases import Case
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.execution.statistics import RunStatistics
from svmqp.suite.failures import ObservedFailure
from svmqp.suite.properties import PROPERTIES
from svmqp.suite.reporting.failure_records import FailureRecorder
from svmqp.suite.reporting.run_result import SolverRunResult, summarize_run
from svmqp.suite.shrinking.failure_group import FailureGroup
from svmqp.suite.shrinking.reproduction import FailingCase


def replay_case(case: Case, solver: Any, timeout: float, strict: bool) -> SolverRunResult:
    """Return the typed result of `replay`, which documents the parameters."""
    criteria = FailureCriteria(tuple(PROPERTIES), strict or case.is_strict)
    with start_solver(solver, timeout) as client:
        _require_support(case, client)
        checked_calls = _run_attempts(case, SolverSession(client), criteria)

    statistics = RunStatistics(case_count=1)
    groups = []
    for checked_call in checked_calls:
        statistics.record_call(checked_call, criteria)
        if criteria.select_failures(checked_call):
            failure = ObservedFailure.from_checked_call(checked_call, criteria)
            groups.append(_build_group(failure, case, checked_calls))

    checked_ids = {result.id for checked_call in checked_calls for result in checked_call.results}
    checked_ids |= {group.property_id for group in groups}
    reported_ids = [property_id for property_id in PROPERTIES if property_id in checked_ids]
    recorder = FailureRecorder(client, FailureCriteria(reported_ids, criteria.is_strict))
    return summarize_run(recorder, statistics, groups, {"data_hash": case.call.problem.data_hash})


def is_case_fixed(case: Case, session: SolverSession) -> bool:
    """Return whether the solver supports `case` and passes it with no numerical limit or undecided check."""
    if not all(map(session.supports_call, (case.call, *case.history))):
        return False
    checked_calls = _run_attempts(case, session, FailureCriteria(tuple(PROPERTIES), is_strict=True))
    statuses = {result.status for checked_call in checked_calls for result in checked_call.results}
    return statuses <= {Status.PASS, Status.SKIPPED}


def _require_support(case: Case, client: SolverClient) -> None:
    for call in dict.fromkeys((case.call, *case.history)):
        unsupported_reason = client.capabilities.get_unsupported_reason(call.problem, call.fit_options)
        if unsupported_reason:
            raise InputError(f"{client.name} cannot run the case: {unsupported_reason}")


def _run_attempts(case: Case, session: SolverSession, criteria: FailureCriteria) -> list[CheckedCall]:
    """Return the calls of the first attempt that fails or, if none does, those of the last."""
    checked_calls = session.run_isolated_case(case)
    for _ in range(case.max_attempts - 1):
        if criteria.has_failure(checked_calls):
            break
        checked_calls = session.run_case(case)
    return checked_calls


def _build_group(failure: ObservedFailure, case: Case, checked_calls: list[CheckedCall]) -> FailureGroup:
    """Return a group for one failure. A derived call that fails by itself becomes a separate case."""
    if failure.checked_call is checked_calls[0] or failure.result.id == case.family:
        return FailureGroup(FailingCase(case, failure.result, checked_calls), members=[failure])
    return FailureGroup(FailingCase.from_observed(failure), members=[failure])
