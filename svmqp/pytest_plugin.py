"""The pytest entry point. Every pytest run on the machine loads it, so it imports almost nothing."""

import dataclasses
import shlex
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from svmqp.suite.pytest_session import PytestSession, pop_session, push_session

# The hooks use `hookwrapper=True`, because pluggy before 1.1 rejects `wrapper=True` when it loads this file.
type HookWrapper = Generator[None, Any]
# The JSON records of reports, by the key under which duplicates replace one another.
type RecordsByKey = dict[str, dict[str, Any]]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("svmqp")
    group.addoption("--svmqp-seed", type=int, metavar="N", help="the seed of every solver suite")
    group.addoption(
        "--svmqp-examples", type=int, metavar="N", help="the number of cases in every solver suite"
    )
    group.addoption(
        "--svmqp-report",
        action="append",
        default=[],
        metavar="FILE",
        help="write svmqp's verdicts as .html, .md, .json or .xml; may repeat",
    )
    group.addoption(
        "--svmqp-watch",
        action="store_true",
        help="fail each test in which a scikit-learn SVM misses its optimum",
    )


def pytest_configure(config: pytest.Config) -> None:
    overrides = {"seed": config.getoption("svmqp_seed"), "examples": config.getoption("svmqp_examples")}
    session = PytestSession({name: value for name, value in overrides.items() if value is not None})
    push_session(session)
    config.add_cleanup(pop_session)
    report_paths = config.getoption("svmqp_report")
    if report_paths:
        config.pluginmanager.register(_ReportPlugin(config, session, report_paths))
    if config.getoption("svmqp_watch"):
        config.pluginmanager.register(_WatchPlugin(session))


class _WatchPlugin:
    """Implements --svmqp-watch. A fixture's fits are attributed to the first test that uses it."""

    def __init__(self, session: PytestSession) -> None:
        self._session = session

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> HookWrapper:
        from svmqp.models.watch.audit import watch

        with watch() as self._audit:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self) -> HookWrapper:
        outcome = yield
        test_report = outcome.get_result()
        if test_report.when != "call" or not self._audit.fit_reports:
            return
        report = self._audit.report
        self._session.record_report(report)
        if test_report.passed and report.status == "fail":
            test_report.outcome = "failed"
            test_report.longrepr = str(report)


class _ReportPlugin:
    """Implements --svmqp-report.

    svmqp's reports are attached to pytest's test reports, which pytest-xdist sends from its workers to
    the main process.
    """

    def __init__(self, config: pytest.Config, session: PytestSession, paths: list[str]) -> None:
        self._paths = [config.invocation_params.dir / path for path in paths]
        for path in self._paths:
            _validate_report_path(path)
        self._command = shlex.join(["pytest", *map(str, config.invocation_params.args)])
        self._is_xdist_worker = hasattr(config, "workerinput")
        self._session = session
        self._records: RecordsByKey = {}
        session.reports = []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> HookWrapper:
        outcome = yield
        outcome.get_result().svmqp_records = self._collect_records(item.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._records.update(getattr(report, "svmqp_records", {}))

    def pytest_sessionfinish(self) -> None:
        if self._is_xdist_worker:
            return
        from svmqp import render
        from svmqp.render.aggregation import aggregate_reports

        # A test that Ctrl-C interrupted has no test report to carry its records.
        self._records.update(self._collect_records("interrupted"))
        parts = [render.from_record(self._records[key]) for key in sorted(self._records)]
        report = aggregate_reports("tests", parts, subject="pytest", provenance={"command": self._command})
        for path in self._paths:
            report.write(path)

    def _collect_records(self, test_id: str) -> RecordsByKey:
        """Remove the pending reports from the session, and return the records that represent the test."""
        from svmqp.core import Status

        reports = self._session.reports or []
        self._session.reports = []
        # Each xdist worker that gets one of a solver's tests repeats the same run, so its key omits the
        # test's parameters.
        function_id = test_id.partition("[")[0]
        selected = {
            f"{function_id} {report.subject}": report for report in reports if report.kind == "solver"
        }
        answer_reports = [report for report in reports if report.kind != "solver"]
        if answer_reports:
            # Under Hypothesis a test has many verdicts, and the last failing one is of the shrunk example.
            worst_status = Status.from_statuses(report.status for report in answer_reports)
            worst_reports = [report for report in answer_reports if report.status == worst_status]
            selected[test_id] = dataclasses.replace(worst_reports[-1], subject=test_id)
        return {key: report.to_dict() for key, report in selected.items()}


def _validate_report_path(path: Path) -> None:
    from svmqp import InputError, render

    try:
        render.get_report_format(path)
    except InputError as error:
        raise pytest.UsageError(f"--svmqp-report: {error}") from None
    if not path.parent.is_dir():
        raise pytest.UsageError(
            f"--svmqp-report: the directory {path.parent} does not exist; create it first"
        )
