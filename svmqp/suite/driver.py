"""The steps of a run: validate the options, run the cases, shrink the failures and summarize."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from svmqp.base import inputs, limits
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.compat.hypothesis import disable_storage
from svmqp.core.results.suite.run import RunStopReason
from svmqp.harness import SolverClient, start_solver
from svmqp.suite.case_files import load_known_cases, validate_output_directory
from svmqp.suite.case_replay import is_case_fixed
from svmqp.suite.criteria import FailureCriteria, validate_known_failures
from svmqp.suite.execution.executor import PlanExecutor, count_round_cases, list_steps
from svmqp.suite.execution.options import UNLIMITED_CASES, SuiteOptions
from svmqp.suite.execution.parallel import run_steps_in_parallel
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.execution.statistics import RunStatistics
from svmqp.suite.planning.plan import CasePlan
from svmqp.suite.properties import select_properties
from svmqp.suite.reporting.commands import format_test_command
from svmqp.suite.reporting.failure_records import FailureRecorder
from svmqp.suite.reporting.run_result import SolverRunResult, summarize_run
from svmqp.suite.shrinking.grouping import group_failures

_SHRINKING_TIME_FRACTION = 0.25  # shrinking gets this fraction of `time_budget` as extra time
_MIN_SHRINKING_SECONDS = 3.0
_MAX_JOBS = 4096
_MAX_SEED = 2**53


def run_suite(
    solver: Any,
    *,
    seed: int,
    examples: int | None,
    max_rows: int,
    timeout: float,
    strict: bool,
    known: Mapping[str, str] | None,
    properties: str | Iterable[str] | None,
    jobs: int,
    time_budget: float | None,
    fail_fast: bool,
    save: str | os.PathLike[str] | None,
) -> SolverRunResult:
    """Return the typed result of `verify_solver`, which documents the parameters."""
    seed = inputs.validate_integer("seed", seed, minimum=0, maximum=_MAX_SEED)
    criteria = FailureCriteria(select_properties(properties), bool(strict), validate_known_failures(known))
    max_rows = inputs.validate_integer("max_rows", max_rows, minimum=2, maximum=limits.MAX_ROWS)
    if examples is not None:
        examples = inputs.validate_integer("examples", examples, minimum=1, maximum=UNLIMITED_CASES)
    jobs = _validate_jobs(jobs)
    if time_budget is not None:
        time_budget = inputs.validate_number("time_budget", time_budget, greater_than=0)
    output_directory = validate_output_directory(save)

    statistics = RunStatistics()
    fixed_known_keys: list[str] = []
    is_grid_complete = False
    with start_solver(solver, timeout) as client, disable_storage():
        plan = CasePlan(client.capabilities, seed, criteria.properties, max_rows)
        options = SuiteOptions(
            solver=solver,
            timeout=timeout,
            seed=seed,
            criteria=criteria,
            max_rows=max_rows,
            case_count=_choose_case_count(plan, examples, time_budget),
            deadline=Deadline(time_budget, clock=time.time),
            fail_fast=fail_fast,
        )
        session = SolverSession(client)
        try:
            is_grid_complete = _run_plan(PlanExecutor(options, plan, session, statistics), jobs)
            if output_directory is not None and statistics.stop_reason in (None, RunStopReason.TIME_BUDGET):
                fixed_known_keys = _find_fixed_known_keys(session, criteria, statistics, output_directory)
        except KeyboardInterrupt:
            statistics.stop_reason = RunStopReason.INTERRUPTED
        shrinking_seconds = max(
            _MIN_SHRINKING_SECONDS, _SHRINKING_TIME_FRACTION * options.deadline.time_limit
        )
        groups = group_failures(statistics, session, criteria, Deadline(shrinking_seconds))

    is_interrupted = statistics.stop_reason == RunStopReason.INTERRUPTED
    return summarize_run(
        FailureRecorder(client, criteria, output_directory, skips_large_analysis=is_interrupted),
        statistics,
        groups,
        _build_provenance(client, options, statistics, examples),
        is_grid_complete=is_grid_complete,
        fixed_known_keys=fixed_known_keys,
    )


def _validate_jobs(jobs: int) -> int:
    jobs = inputs.validate_integer("jobs", jobs, minimum=-1, maximum=_MAX_JOBS)
    if jobs == 0:
        raise InputError("jobs must be at least 1, or -1 for every core, not 0")
    return jobs


def _choose_case_count(plan: CasePlan, examples: int | None, time_budget: float | None) -> int:
    if examples is not None:
        return examples
    if time_budget is not None:
        return UNLIMITED_CASES
    return count_round_cases(plan)


def _run_plan(executor: PlanExecutor, jobs: int) -> bool:
    """Run the cases, and return whether they included the whole grid."""
    statistics = executor.statistics
    steps = list_steps(executor.plan, executor.options.case_count)
    if jobs == 1 or not steps:
        remaining_steps = executor.run_steps(steps)
    else:
        remaining_steps = run_steps_in_parallel(executor.options, steps, jobs, statistics)
    # Shrinking needs the timings of all jobs. A copy keeps its own timings out of the report.
    executor.session.timeout_policy.slowest_seconds = dict(statistics.slowest_seconds)
    completed_step_count = remaining_steps.start if remaining_steps else len(steps)
    return completed_step_count >= len(executor.plan)


def _find_fixed_known_keys(
    session: SolverSession, criteria: FailureCriteria, statistics: RunStatistics, output_directory: Path
) -> list[str]:
    """Return the known failures that did not occur in the run, and that have saved cases, all passing."""
    matched_keys = {key for failure in statistics.failures.values() for key in failure.known_keys}
    fixed_keys = []
    for key in criteria.known_failures:
        if key in matched_keys:
            continue
        cases = load_known_cases(output_directory, session.client.name, key)
        if cases and all(is_case_fixed(case, session) for case in cases):
            fixed_keys.append(key)
    return fixed_keys


def _build_provenance(
    client: SolverClient, options: SuiteOptions, statistics: RunStatistics, examples: int | None
) -> dict[str, Any]:
    provenance: dict[str, Any] = {"seed": options.seed, "examples": statistics.case_count}
    if client.arguments is not None:
        if statistics.stop_reason == RunStopReason.TIME_BUDGET:
            # The number of cases repeats the run on any machine. The time budget would not.
            examples = statistics.case_count
        provenance["command"] = format_test_command(client.arguments, options, examples)
    return provenance
