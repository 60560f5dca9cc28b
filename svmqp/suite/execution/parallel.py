"""Run the steps of a plan in batches, on the backend that joblib is configured with."""

import dataclasses
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from svmqp.base.deadline import Deadline
from svmqp.compat.hypothesis import disable_storage
from svmqp.harness import Command, pack_solver, start_solver, unpack_solver
from svmqp.suite.execution.executor import PlanExecutor, report_run_progress
from svmqp.suite.execution.options import SuiteOptions
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.execution.statistics import RunStatistics
from svmqp.suite.planning.plan import CasePlan

_FIRST_BATCH_SECONDS = 5.0
_MAX_BATCH_SECONDS = 80.0


class _ParentProcess(NamedTuple):
    """The environment of the process that started the run."""

    pid: int
    working_directory: str
    import_path: list[str]
    temporary_directory: str


class _BatchResult(NamedTuple):
    statistics: RunStatistics
    remaining_steps: range


def run_steps_in_parallel(options: SuiteOptions, steps: range, jobs: int, statistics: RunStatistics) -> range:
    """Distribute `steps` round-robin over `jobs` jobs, and merge their results into `statistics`.

    Jobs return their results after each batch, so Ctrl-C loses at most one batch. Each batch starts the
    solver again, so the batches double in duration to amortize the start. Return the remaining steps of
    the job that is furthest behind.
    """
    import joblib

    if not isinstance(options.solver, Command | list | tuple):
        options = dataclasses.replace(options, solver=pack_solver(options.solver))
    job_count = min(joblib.effective_n_jobs(jobs), len(steps))
    steps_by_job = [steps[job::job_count] for job in range(job_count)]
    batch_seconds = _FIRST_BATCH_SECONDS
    # On Ctrl-C joblib kills its workers and their descendants, so none of them can remove its own
    # temporary files. They all go into this directory, which the parent removes.
    temporary_directory = tempfile.TemporaryDirectory(prefix="svmqp-", ignore_cleanup_errors=True)
    with temporary_directory, joblib.Parallel(jobs, batch_size=1) as parallel:
        parent = _ParentProcess(os.getpid(), os.getcwd(), sys.path, temporary_directory.name)
        while steps_by_job and statistics.stop_reason is None:
            batches = parallel(
                joblib.delayed(_run_batch)(
                    options, job_steps, batch_seconds, statistics.slowest_seconds, parent
                )
                for job_steps in steps_by_job
            )
            steps_by_job = [batch.remaining_steps for batch in batches if batch.remaining_steps]
            for batch in batches:
                statistics.merge_statistics(batch.statistics)
            report_run_progress(options, statistics)
            batch_seconds = min(2 * batch_seconds, _MAX_BATCH_SECONDS)
    return min(steps_by_job, key=lambda job_steps: job_steps.start, default=range(0))


def _run_batch(
    options: SuiteOptions,
    steps: range,
    batch_seconds: float,
    slowest_seconds: dict[int, float],
    parent: _ParentProcess,
) -> _BatchResult:
    # A worker may have started before the run did, and the solver's name is relative to the parent's paths.
    if os.path.isdir(parent.working_directory):
        os.chdir(parent.working_directory)
    sys.path += [entry for entry in parent.import_path if entry not in sys.path]
    solver = options.solver
    if isinstance(solver, bytes):
        solver = unpack_solver(solver)
    with (
        _use_parent_temporary_directory(parent),
        start_solver(solver, options.timeout) as client,
        disable_storage(),
    ):
        plan = CasePlan(client.capabilities, options.seed, options.criteria.properties, options.max_rows)
        client.timeout_policy.slowest_seconds.update(slowest_seconds)
        statistics = RunStatistics()
        executor = PlanExecutor(options, plan, SolverSession(client), statistics)
        return _BatchResult(statistics, executor.run_steps(steps, Deadline(batch_seconds)))


@contextmanager
def _use_parent_temporary_directory(parent: _ParentProcess) -> Iterator[None]:
    """Set TMPDIR for the solver, unless this is a thread of the parent or runs on another machine."""
    if os.getpid() == parent.pid or not os.path.isdir(parent.temporary_directory):
        yield
        return
    previous_directory = os.environ.get("TMPDIR")
    os.environ["TMPDIR"] = parent.temporary_directory
    try:
        yield
    finally:
        if previous_directory is None:
            os.environ.pop("TMPDIR", None)
        else:
            os.environ["TMPDIR"] = previous_directory
