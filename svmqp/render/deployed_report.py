"""Add the comparison of deployed outputs to a model's report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from svmqp.core import Report
from svmqp.core.results.base import CheckResult
from svmqp.core.results.deployed import DeployedCheck
from svmqp.render.messages.coverage import append_not_checked
from svmqp.render.messages.deployed import format_deployed_summary
from svmqp.render.messages.findings import build_finding


def add_deployed_results(
    report: Report, check: CheckResult, diagnoses: Sequence[CheckResult], not_checked: Sequence[str]
) -> Report:
    """Return `report` with the findings on the deployed outputs, which can only make its status worse."""
    finding = build_finding(check)
    findings = [*report.findings, finding, *map(build_finding, diagnoses)]
    findings.sort(key=lambda finding: finding.status.rank)
    all_not_checked = (*report.not_checked, *map(str, not_checked))
    if check.status.rank < report.status.rank:
        summary = format_deployed_summary(finding.message, check.status, report.status)
    else:
        model_summary = report.summary.removesuffix(append_not_checked("", report.not_checked))
        summary = f"{model_summary} {finding.message}"
    report = replace(
        report,
        status=min(report.status, check.status, key=lambda status: status.rank),
        summary=append_not_checked(summary, all_not_checked),
        findings=tuple(findings),
        not_checked=all_not_checked,
    )
    if not isinstance(check, DeployedCheck):
        return report
    rows = [row.to_dict() for row in check.differing_rows]
    return replace(report, details_factory=partial(_add_rows, report.details_factory, rows))


def _add_rows(details_factory: Callable[[], Mapping[str, Any]], rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {**details_factory(), "deployed": rows}
