"""`svmqp test`"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Option

from svmqp.base.errors import InputError
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import RunOptionGroup
from svmqp.cli.output import emit_report, prepare_run
from svmqp.cli.solver_arguments import (
    DEFAULT_TIMEOUT_SECONDS,
    CommandOption,
    SolverArgument,
    StrictOption,
    TimeoutOption,
    select_solver,
)


def run_test(
    solver_name: SolverArgument = None,
    *,
    command_line: CommandOption = None,
    seed: Annotated[
        int, Option("--seed", metavar="N", help="The random seed of the generated problems.")
    ] = 0,
    example_count: Annotated[
        int | None,
        Option(
            "--examples",
            metavar="N",
            help="The number of cases; by default enough to cover every corner case.",
        ),
    ] = None,
    max_rows: Annotated[
        int, Option("--max-rows", metavar="N", help="The number of rows of the largest problems.")
    ] = 5000,
    time_budget: Annotated[
        float | None, Option("--time-budget", metavar="SECONDS", help="Search for failures for this long.")
    ] = None,
    job_count: Annotated[
        int, Option("--jobs", "-j", metavar="N", help="The number of parallel solvers; -1 for one per core.")
    ] = 1,
    timeout: TimeoutOption = DEFAULT_TIMEOUT_SECONDS,
    strict: StrictOption = False,
    fail_fast: Annotated[bool, Option("--fail-fast", "-x", help="Stop at the first failure.")] = False,
    property_ids: Annotated[
        list[str] | None, Option("--property", metavar="ID", help="Check only this property. Repeatable.")
    ] = None,
    known_entries: Annotated[
        list[str] | None,
        Option(
            "--known",
            metavar="KEY=REASON",
            help="A known failure, or a JSON file of keys and reasons. Repeatable.",
        ),
    ] = None,
    save_directory: Annotated[
        Path, Option("--save", metavar="DIRECTORY", help="The directory for failing cases.")
    ] = Path("svmqp-cases"),
    no_save: Annotated[bool, Option("--no-save", help="Do not save failing cases.")] = False,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Test a solver on generated problems, and shrink the failing cases.

    \b
    Examples: svmqp test sklearn.svm:SVC
              svmqp test --command "node solver.js" --report solver.html
    """
    known_entries = known_entries or []
    prepare_run(run_group, input_paths=[entry for entry in known_entries if "=" not in entry])
    solver = select_solver(solver_name, command_line)
    known_failures = _parse_known_failures(known_entries)
    from svmqp.core.results.suite.run import RunStopReason
    from svmqp.suite.driver import run_suite
    from svmqp.suite.reporting.report import build_solver_report

    with _convert_sigterm_to_interrupt():
        suite_result = run_suite(
            solver,
            seed=seed,
            examples=example_count,
            max_rows=max_rows,
            timeout=timeout,
            strict=strict,
            known=known_failures,
            properties=property_ids or None,
            jobs=job_count,
            time_budget=time_budget,
            fail_fast=fail_fast,
            save=None if no_save else save_directory,
        )
        report = build_solver_report(suite_result)
    exit_code = emit_report(report, run_group)
    if suite_result.metrics.stop_reason == RunStopReason.INTERRUPTED:
        return ExitCode.INTERRUPTED
    return exit_code


@contextmanager
def _convert_sigterm_to_interrupt() -> Iterator[None]:
    """Handle SIGTERM like Ctrl-C. By default it would end only this process, and orphan joblib's workers."""
    if threading.current_thread() is not threading.main_thread():
        yield  # only the main thread can set a signal handler
        return
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        if previous_handler is not None:  # None for a handler that was not installed from Python
            signal.signal(signal.SIGTERM, previous_handler)


def _parse_known_failures(entries: list[str]) -> dict[str, str]:
    """Return the reason for each failure key, from KEY=REASON entries and paths of JSON files."""
    reason_by_key = {}
    for entry in entries:
        key, separator, reason = entry.partition("=")
        if separator:
            reason_by_key[key] = reason
        else:
            reason_by_key.update(_read_known_failures(entry))
    return reason_by_key


def _read_known_failures(path: str) -> dict[str, str]:
    from svmqp import formats

    if Path(path).exists():
        document = formats.read_json(path)
        if isinstance(document, dict):
            return document
    raise InputError(f"--known takes KEY=REASON, or a JSON file of keys and reasons; got {path!r}")
