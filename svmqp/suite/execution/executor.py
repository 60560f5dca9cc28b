"""Run the steps of a plan in this process.

A step is one case of the grid or, after the grid, one search by Hypothesis.
"""

import itertools
import math
from dataclasses import dataclass

from svmqp.base.deadline import Deadline
from svmqp.base.progress import report_progress
from svmqp.core.results.suite.call import make_skip
from svmqp.core.results.suite.reasons import SkipCode, SkipReason
from svmqp.core.results.suite.run import RunStopReason
from svmqp.suite.cases import Case
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.execution.options import UNLIMITED_CASES, SuiteOptions
from svmqp.suite.execution.required_tags import analyze_failure
from svmqp.suite.execution.search import (
    EXAMPLES_PER_SEARCH,
    StopSearch,
    compute_violation_score,
    search_examples,
)
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.execution.statistics import RunStatistics
from svmqp.suite.failures import ProblemType
from svmqp.suite.planning.plan import CasePlan

_MAX_TIMEOUTS_WITH_HANG = 12  # once a hang is confirmed, this many timeouts end the run


def count_round_cases(plan: CasePlan) -> int:
    """Return the number of cases in one round: the grid, and one search for each formulation."""
    return len(plan) + EXAMPLES_PER_SEARCH * len(plan.strategies)


def list_steps(plan: CasePlan, case_count: int) -> range:
    """Return the indices of the steps that make up `case_count` cases."""
    if len(plan) == 0:
        return range(0)
    if not plan.strategies or case_count <= len(plan):
        return range(case_count)
    search_count = math.ceil((case_count - len(plan)) / EXAMPLES_PER_SEARCH)
    return range(len(plan) + search_count)


def report_run_progress(options: SuiteOptions, statistics: RunStatistics) -> None:
    total = None if options.case_count == UNLIMITED_CASES else options.case_count
    report_progress("cases", statistics.case_count, total, failing=statistics.failing_call_count)


@dataclass
class PlanExecutor:
    """Runs steps and updates `statistics` after each call, so that an interrupt loses no result."""

    options: SuiteOptions
    plan: CasePlan
    session: SolverSession
    statistics: RunStatistics

    def run_steps(self, steps: range, batch_deadline: Deadline | None = None) -> range:
        """Run `steps` until the run stops or `batch_deadline` expires, and return the remaining ones."""
        batch_deadline = batch_deadline or Deadline()
        # The statistics share the timeout policy's dictionary, so they always hold the current timings.
        self.statistics.slowest_seconds = self.session.timeout_policy.slowest_seconds
        while steps and not self._should_stop() and not batch_deadline.is_expired:
            step = steps[0]
            steps = steps[1:]
            if step >= len(self.plan) and self.plan.strategies:
                self._run_search(step - len(self.plan))
            else:
                self._run_grid_case(step)
        return steps

    def _run_grid_case(self, index: int) -> None:
        entry = self.plan.get_entry(index)
        case: Case | SkipReason
        if self.session.timeout_policy.is_too_slow_for(entry.row_count):
            self.statistics.omitted_row_counts.append(entry.row_count)
            case = SkipCode.SOLVER_TOO_SLOW
        else:
            case = self.plan.build_case(index)
        if isinstance(case, Case):
            self._run_case(index, case)
        else:
            problem_type = ProblemType(entry.spec.formulation, entry.spec.kernel)
            self.statistics.record_result(problem_type, make_skip(entry.family or "optimal", case))
        self._finish_case()

    def _run_search(self, search_index: int) -> None:
        first_index = len(self.plan) + search_index * EXAMPLES_PER_SEARCH
        end_index = min(first_index + EXAMPLES_PER_SEARCH, self.options.case_count)
        case_indices = itertools.count(first_index)

        def score_case(case: Case | SkipReason) -> float:
            index = next(case_indices)
            if index >= end_index or self._should_stop():
                raise StopSearch
            checked_calls = self._run_case(index, case) if isinstance(case, Case) else []
            self._finish_case()
            return max(map(compute_violation_score, checked_calls), default=0.0)

        strategy = self.plan.strategies[search_index % len(self.plan.strategies)]
        # No run has UNLIMITED_CASES searches, so each pair of a seed and a search gets its own value.
        search_examples(strategy, self.options.seed * UNLIMITED_CASES + search_index, score_case)

    def _run_case(self, index: int, case: Case) -> list[CheckedCall]:
        criteria = self.options.criteria
        history = self.session.history
        checked_calls = self.session.run_case(case)
        for checked_call in checked_calls:
            self.statistics.record_call(checked_call, criteria)
            if criteria.select_failures(checked_call):
                failure = analyze_failure(self.session, criteria, case, checked_call, history)
                failure.case_index = index
                self.statistics.record_failure(failure)
        return checked_calls

    def _finish_case(self) -> None:
        statistics = self.statistics
        statistics.case_count += 1
        report_run_progress(self.options, statistics)
        policy = self.session.timeout_policy
        if self.options.fail_fast and statistics.has_new_failure:
            statistics.stop_reason = RunStopReason.FIRST_FAILURE
        elif policy.has_confirmed_hang and policy.timeout_count >= _MAX_TIMEOUTS_WITH_HANG:
            statistics.stop_reason = RunStopReason.HANGS

    def _should_stop(self) -> bool:
        """Return whether the run has stopped. An expired time budget is recorded as the reason."""
        if self.statistics.stop_reason is None and self.options.deadline.is_expired:
            self.statistics.stop_reason = RunStopReason.TIME_BUDGET
        return self.statistics.stop_reason is not None
