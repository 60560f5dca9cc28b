"""The report of the fits that `watch` recorded."""

from collections.abc import Sequence
from dataclasses import replace

from svmqp.core import Finding, Report, Status
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.watch import SearchWinnerCheck, UnverifiedFitResult
from svmqp.render.aggregation import aggregate_verdicts
from svmqp.render.messages.coverage import append_not_checked
from svmqp.render.messages.findings import build_finding
from svmqp.render.messages.watch import NO_FITS_SUMMARY


def build_watch_report(fit_reports: Sequence[Report], search_results: Sequence[SearchWinnerCheck]) -> Report:
    """Return a report with one part for each fit, and one finding for each search."""
    if not fit_reports:
        finding = Finding("parts", Status.UNDECIDED, NO_FITS_SUMMARY)
        return Report("watch", finding.status, finding.message, (finding,), figures={"parts": 0})
    parts = [replace(fit, subject=f"fit {index}: {fit.subject}") for index, fit in enumerate(fit_reports)]
    report = replace(aggregate_verdicts("watch", parts, "fit"), subject="the watched fits")
    if not search_results:
        return report
    # The summary names one search: the first whose winner changes, or is unknown, or else the first.
    main_result = min(search_results, key=lambda result: (True, None, False).index(result.winner_changed))
    not_checked = report.not_checked
    if any(result.winner_changed is None for result in search_results):
        not_checked = (*not_checked, NotChecked.SEARCH_WINNER.value)
    fits_summary = report.summary.removesuffix(append_not_checked("", report.not_checked))
    return replace(
        report,
        summary=append_not_checked(f"{fits_summary} {build_finding(main_result).message}", not_checked),
        not_checked=not_checked,
        findings=(*report.findings, *map(build_finding, search_results)),
        figures={**report.figures, "winner_changed": main_result.winner_changed},
    )


def build_unverified_fit_report(result: UnverifiedFitResult) -> Report:
    finding = build_finding(result)
    return Report("model", finding.status, finding.message, (finding,))


def drop_plot_data(report: Report) -> Report:
    """Return `report` with no details but the changed labels, so that it holds no training rows."""
    changed_rows = []
    # Computing the details is slow, and those of a pass with no changed label would list no row.
    if report.status != Status.PASS or report.figures.get("changed"):
        changed_rows = report.details.get("changed", [])
    details = {"changed": changed_rows}
    return replace(report, details_factory=details.copy, parts=tuple(map(drop_plot_data, report.parts)))
