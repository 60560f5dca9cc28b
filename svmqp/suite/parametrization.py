"""One pytest test for each property of a solver."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pytest

from svmqp.base import inputs
from svmqp.base.signatures import get_signature
from svmqp.core import Report, Status
from svmqp.core.results.suite.run import RunStopReason
from svmqp.harness import Command, get_solver_name
from svmqp.render.escaping import escape_control_characters
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.suite.run import RUN_FAILED_MESSAGE, format_failure_lines
from svmqp.suite.criteria import validate_known_failures
from svmqp.suite.driver import run_suite
from svmqp.suite.properties import select_properties
from svmqp.suite.pytest_session import get_current_session
from svmqp.suite.reporting.report import build_solver_report
from svmqp.suite.reporting.run_result import SolverRunResult
from svmqp.suite.runner import verify_solver

# The ids of the two tests that check no single property.
_RUN_STATUS_CHECK_ID = "run"
_KNOWN_FAILURES_CHECK_ID = "known-failures"


def parametrize_with_checks(
    solvers: Any,
    *,
    known: Mapping[str, str] | Callable[[Any], Mapping[str, str]] | None = None,
    **options: Any,
) -> pytest.MarkDecorator:
    """Return a pytest decorator that makes a test for each solver and property.

    Nothing runs until a test does. The tests of one solver then share one run in each process.

    Parameters
    ----------
    solvers : list or tuple of solvers, or one solver
        Each is anything that `verify_solver` accepts.
    known : mapping of str to str, or callable, optional
        The known failures, as in `verify_solver`, or a function that returns them for a solver.
    **options
        Further keyword arguments of `verify_solver`.

    Returns
    -------
    pytest.MarkDecorator
        It parametrizes the arguments `solver` and `check` of a test function.

    Examples
    --------
    ::

        @svmqp.parametrize_with_checks([my_solver], known={"optimal:poly": "degree is ignored"})
        def test_solver(solver, check):
            check(solver)
    """
    default_options = _get_default_options()
    inputs.validate_keys("parametrize_with_checks", options, list(default_options))
    if not isinstance(solvers, list | tuple):
        solvers = [solvers]
    parameters = []
    for solver in solvers:
        known_failures = known(solver) if callable(known) else known
        run = _SharedRun({**default_options, **options, "known": known_failures})
        solver_name = str(solver) if isinstance(solver, Command) else get_solver_name(solver)
        for check_id in _list_check_ids(options.get("properties"), known_failures):
            parameters.append(
                pytest.param(solver, _PropertyTest(run, check_id), id=f"{solver_name}-{check_id}")
            )
    return pytest.mark.parametrize(("solver", "check"), parameters)


def _get_default_options() -> dict[str, Any]:
    """Return the default of each option of `verify_solver`."""
    parameters = get_signature(verify_solver).parameters
    return {name: parameter.default for name, parameter in parameters.items() if name != "solver"}


def _list_check_ids(properties: Any, known_failures: Mapping[str, str] | None) -> list[str]:
    check_ids = list(select_properties(properties))
    if validate_known_failures(known_failures):
        check_ids.append(_KNOWN_FAILURES_CHECK_ID)
    return [*check_ids, _RUN_STATUS_CHECK_ID]


class _CompletedRun(NamedTuple):
    solver: Any
    result: SolverRunResult
    report: Report


class _SharedRun:
    """Runs the suite for the first test of a solver, and caches the result for its other tests."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._completed_run: _CompletedRun | None = None

    def run_once(self, solver: Any) -> _CompletedRun:
        if self._completed_run is None or self._completed_run.solver is not solver:
            session = get_current_session()
            result = run_suite(solver, **{**self._options, **session.option_overrides})
            report = build_solver_report(result)
            session.record_report(report)
            if result.metrics.stop_reason == RunStopReason.INTERRUPTED:
                raise KeyboardInterrupt  # the run caught Ctrl-C, but pytest must stop too
            self._completed_run = _CompletedRun(solver, result, report)
        return self._completed_run


class _PropertyTest:
    """The `check` argument of a test. Calling it with the solver passes, fails or skips that test."""

    def __init__(self, run: _SharedRun, name: str) -> None:
        self._run = run
        self.name = name

    def __repr__(self) -> str:
        return f"<check {self.name}>"

    def __call__(self, solver: Any) -> None:
        __tracebackhide__ = True
        run = self._run.run_once(solver)
        if self.name == _RUN_STATUS_CHECK_ID:
            _check_run_status(run.report)
        elif self.name == _KNOWN_FAILURES_CHECK_ID:
            _check_known_failures(run.result)
        else:
            _check_property(run.result, self.name)


def _check_run_status(report: Report) -> None:
    __tracebackhide__ = True
    if report.status == Status.UNDECIDED:
        # Otherwise a run that proved nothing would show only skips, and CI would pass.
        pytest.fail(str(report), pytrace=False)
    if report.status == Status.FAIL:
        pytest.skip(RUN_FAILED_MESSAGE)


def _check_known_failures(result: SolverRunResult) -> None:
    __tracebackhide__ = True
    if result.stale_known_failures is not None:
        pytest.fail(escape_control_characters(format_message(result.stale_known_failures)), pytrace=False)


def _check_property(result: SolverRunResult, property_id: str) -> None:
    __tracebackhide__ = True
    summary = next(summary for summary in result.properties if summary.id == property_id)
    if summary.status == Status.FAIL:
        pytest.fail(_explain_failures(result, property_id), pytrace=False)
    if summary.known_reason is not None:
        pytest.xfail(summary.known_reason)
    if summary.status != Status.PASS:
        pytest.skip(format_message(summary))


def _explain_failures(result: SolverRunResult, property_id: str) -> str:
    lines = []
    for record in result.failures:
        failure = record.summary
        if failure.involves_property(property_id) and failure.known_reason is None:
            lines += [*format_failure_lines(failure), *record.replay_snippet.splitlines()]
    return "\n".join(map(escape_control_characters, lines))
