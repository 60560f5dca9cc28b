"""What a report says about one failure: the case, both answers, the likely cause and how to replay it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmqp.base.errors import InputError
from svmqp.core import Problem, Solution
from svmqp.core.report import to_json_value
from svmqp.core.results.base import CheckResult
from svmqp.core.results.suite.run import FailureSummary
from svmqp.harness import ResultKind, SolverClient, SolverResult
from svmqp.harness.timeouts import SMALL_PROBLEM_ROWS
from svmqp.reference.driver import solve
from svmqp.reference.optimum import Optimum
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.suite.run import format_failure
from svmqp.render.verification_report import build_verification_report
from svmqp.suite.case_files import compute_known_case_prefix, save_case
from svmqp.suite.cases import Case
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.reporting.commands import format_replay_command, format_replay_snippet
from svmqp.suite.reporting.group_diagnoses import select_group_diagnoses
from svmqp.suite.shrinking.failure_group import FailureGroup
from svmqp.suite.shrinking.reproduction import FailingCase
from svmqp.verification import VerificationResult, verify_solution

_SOLVE_TIME_LIMIT = 60.0
_MAX_RELATED_PROBLEMS = 3


@dataclass(frozen=True, kw_only=True)
class FailureRecord:
    """One entry of a report's `details["failures"]`.

    Attributes
    ----------
    case : Case
        The case as it is saved and replayed.
    case_path : str or None
        The file to which the case was saved.
    replay_snippet : str
        A Python program that replays the case.
    optimum, verification
        The reference solution and the diagnosed verification of the solver's answer, where they exist.
    """

    summary: FailureSummary
    group: FailureGroup
    case: Case
    case_path: str | None
    replay_snippet: str
    optimum: Optimum | None
    verification: VerificationResult | None

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary
        response = self.group.minimal_failure.checked_calls[0].response
        document = {
            "property": summary.property_id,
            "cause": summary.result.cause,
            "kind": summary.key,
            "message": format_failure(summary),
            "count": summary.failing_call_count,
            "also": summary.other_property_ids,
            "known": summary.known_reason,
            "rows": summary.row_count,
            "shrunk_from": self.group.members[0].case.call.problem.n,
            "starts_at": summary.threshold_sizes,
            "problem": summary.problem_document,
            "related": _serialize_related_problems(self.group.minimal_failure),
            "calls_before": summary.earlier_call_count,
            "answer": _serialize_solution(response.solution),
            "stderr": response.stderr,
            "case": self.case.to_dict(),
            "path": self.case_path,
            "replay": summary.replay_command,
            "snippet": self.replay_snippet,
            "optimum": _serialize_optimum(self.optimum, self.case.call.problem, response.solution),
            "diagnosis": [format_message(diagnosis) for diagnosis in summary.diagnoses],
            "model": _serialize_verification(self.verification),
        }
        return to_json_value(document)


@dataclass(frozen=True)
class FailureRecorder:
    """Saves and analyzes the smallest case of each failure group.

    Attributes
    ----------
    output_directory : Path or None
        Where cases are saved. If None, nothing is written.
    skips_large_analysis : bool
        Whether to omit the optimum and the diagnosis of a large case, to finish quickly after Ctrl-C.
    """

    client: SolverClient
    criteria: FailureCriteria
    output_directory: Path | None = None
    skips_large_analysis: bool = False

    def record_failure(self, group: FailureGroup, all_groups: Sequence[FailureGroup]) -> FailureRecord:
        minimal_failure = group.minimal_failure
        case = minimal_failure.case.replace(is_strict=_needs_strict_replay(minimal_failure))
        problem = case.call.problem
        known_keys = group.match_known_keys(self.criteria)
        path, save_error = self._save_case(case, group, known_keys)
        solver_arguments = self.client.arguments
        replay_command = None
        if path is not None and solver_arguments:
            replay_command = format_replay_command(path, solver_arguments)
        optimum, verification = self._analyze_case(case, minimal_failure.checked_calls[0].response)
        diagnoses: tuple[CheckResult, ...] = ()
        if verification is not None:
            diagnoses = select_group_diagnoses(
                verification, group.members, skips_large_cases=self.skips_large_analysis
            )
        failed_property_ids = {property_id for _, property_id in group.count_failed_checks()}
        summary = FailureSummary(
            property_id=group.property_id,
            other_property_ids=tuple(sorted(failed_property_ids - {group.property_id})),
            result=minimal_failure.result,
            key=group.build_key(all_groups),
            known_reason=self.criteria.known_failures[known_keys[0]] if known_keys else None,
            failing_call_count=group.failing_call_count,
            row_count=problem.n,
            problem_document=to_json_value(problem.to_dict()),
            threshold_sizes={axis.value: size for axis, size in minimal_failure.threshold_sizes.items()},
            is_reproducible=minimal_failure.is_reproducible,
            earlier_call_count=len(case.history),
            max_attempts=case.max_attempts,
            diagnoses=diagnoses,
            replay_command=replay_command,
            save_error=save_error,
        )
        return FailureRecord(
            summary=summary,
            group=group,
            case=case,
            case_path=path,
            replay_snippet=format_replay_snippet(case, path, solver_arguments),
            optimum=optimum,
            verification=verification,
        )

    def _save_case(
        self, case: Case, group: FailureGroup, known_keys: Sequence[str]
    ) -> tuple[str | None, str | None]:
        """Return the path of the last file written and the error that stopped writing. Each may be None."""
        if self.output_directory is None:
            return None, None
        if not known_keys:
            prefixes = [group.property_id]
        elif group.minimal_failure.is_reproducible:
            prefixes = [compute_known_case_prefix(self.client.name, key) for key in known_keys]
        else:
            # Replaying such a case could not show later that its known failure is fixed.
            prefixes = []
        path = None
        try:
            for prefix in prefixes:
                path = save_case(case, self.output_directory, prefix)
        except InputError as error:  # a full disk must not lose the report of the whole run
            return path, str(error)
        return path, None

    def _analyze_case(
        self, case: Case, response: SolverResult
    ) -> tuple[Optimum | None, VerificationResult | None]:
        problem = case.call.problem
        is_multiclass = case.call.fit_options.classes is not None
        if is_multiclass or (self.skips_large_analysis and problem.n > SMALL_PROBLEM_ROWS):
            return None, None
        optimum = solve(problem, time_limit=_SOLVE_TIME_LIMIT)
        if response.solution is None:
            return optimum, None
        return optimum, verify_solution(problem, response.solution, response.tolerance, optimum=optimum)


def _needs_strict_replay(failing: FailingCase) -> bool:
    """Return whether a replay would treat this failure as a numerical limit, and so pass unless strict."""
    if failing.case.is_strict or not failing.result.is_fault:
        return True
    # On a large problem, only the run's other timings tell a hang from a slow solver.
    is_timeout = failing.checked_calls[0].response.kind == ResultKind.TIMEOUT
    return is_timeout and failing.case.call.problem.n > SMALL_PROBLEM_ROWS


def _serialize_solution(solution: Solution | None) -> dict[str, Any] | None:
    return None if solution is None else solution.to_dict()


def _serialize_related_problems(failing: FailingCase) -> list[dict[str, Any]]:
    """Return the last few of the case's earlier calls and derived problems."""
    related: list[tuple[str, Problem, Solution | None]] = []
    for call in dict.fromkeys(failing.case.history):
        related.append(("earlier call", call.problem, None))
    for checked_call in failing.checked_calls[1:]:
        related.append(("transformed", checked_call.call.problem, checked_call.response.solution))
    return [
        {"role": role, "problem": problem.to_dict(), "answer": _serialize_solution(solution)}
        for role, problem, solution in related[-_MAX_RELATED_PROBLEMS:]
    ]


def _serialize_optimum(
    optimum: Optimum | None, problem: Problem, answer: Solution | None
) -> dict[str, Any] | None:
    if optimum is None:
        return None
    solution = optimum.solution
    if solution is not None and answer is not None and not answer.has_function:
        # The solver gave only decision values, so the optimum's are needed for comparison.
        solution = solution.replace(values=solution.decision_function(problem))
    return {
        "status": optimum.status,
        "lower": optimum.lower,
        "upper": optimum.upper,
        "solution": _serialize_solution(solution),
    }


def _serialize_verification(verification: VerificationResult | None) -> dict[str, Any] | None:
    if verification is None:
        return None
    report = build_verification_report(verification)
    return {"figures": report.figures, "details": report.details}
