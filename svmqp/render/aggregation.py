"""One report from several: the subproblems of a model, watched fits, compared solutions or test verdicts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from svmqp.core import Cause, Finding, Report, Status
from svmqp.core.results.aggregation import StatusCounts
from svmqp.core.results.base import is_diagnosis_id
from svmqp.render.messages.aggregation import format_status_counts, format_verdict_counts
from svmqp.render.messages.coverage import append_not_checked
from svmqp.render.provenance import collect_provenance, combine_coefficient_hashes


def aggregate_reports(
    kind: str,
    parts: Sequence[Report],
    *,
    part_noun: str = "verdict",
    summary: str | None = None,
    findings: Sequence[Finding] = (),
    subject: str = "",
    problem: Mapping[str, Any] | None = None,
    figures: Mapping[str, Any] | None = None,
    provenance: Mapping[str, Any] | None = None,
    details_factory: Callable[[], Mapping[str, Any]] = dict,
) -> Report:
    """Return a report that holds `parts` with the worst of their statuses and all their `not_checked`.

    Parameters
    ----------
    kind : str
        The kind of the report, such as "model" or "tests".
    parts : sequence of Report
        The reports to combine. With none, the status is undecided.
    part_noun : str
        The singular noun for one part in the default summary.
    summary : str, optional
        By default, the number of parts that have the overall status.
    findings, subject, problem, figures, details_factory
        As in `Report`. No finding or figure is added to them.
    provenance : mapping, optional
        Entries to add to the library versions.
    """
    statuses = [part.status for part in parts]
    if summary is None:
        summary = format_status_counts(statuses, part_noun)
    not_checked = tuple(dict.fromkeys(item_id for part in parts for item_id in part.not_checked))
    return Report(
        kind=kind,
        status=Status.from_statuses(statuses),
        summary=append_not_checked(summary, not_checked),
        findings=tuple(findings),
        subject=subject,
        problem=problem,
        figures=figures or {},
        parts=tuple(parts),
        provenance={**collect_provenance(), **(provenance or {})},
        details_factory=details_factory,
        not_checked=not_checked,
    )


def aggregate_verdicts(kind: str, parts: Sequence[Report], part_noun: str) -> Report:
    """Aggregate the verdicts on one or more SVMs, and repeat the main finding and diagnoses of the worst."""
    statuses = [part.status for part in parts]
    worst_part = select_worst_report(parts)
    summary = format_verdict_counts(statuses, part_noun, worst_part.findings[0])
    if worst_part.status == Status.PASS:
        findings = [Finding("parts", Status.PASS, summary)]
    else:
        findings = [
            replace(finding, message=f"{worst_part.subject}: {finding.message}")
            for finding in (replace(worst_part.findings[0], id="parts"), *get_diagnoses(worst_part))
        ]
    figures = StatusCounts.from_statuses(statuses).to_figures()
    return aggregate_reports(
        kind,
        parts,
        summary=summary,
        findings=findings,
        figures=figures,
        provenance={"coefficients_hash": combine_coefficient_hashes(parts)},
    )


def select_worst_report(reports: Sequence[Report]) -> Report:
    """Return the report with the worst status, preferring the one that best explains it.

    Among equal statuses a fault comes before a numerical limit, an unconverged fit before other numerical
    limits, and a report with a diagnosis before one without. The first of equal reports is returned.
    """
    return min(reports, key=_rank_report)


def get_diagnoses(report: Report) -> list[Finding]:
    """Return the findings of `report` that give a likely cause of its failure."""
    return [finding for finding in report.findings if is_diagnosis_id(finding.id)]


def _rank_report(report: Report) -> tuple[int, bool, bool, bool]:
    if not report.findings:
        return report.status.rank, False, True, True
    first_finding = report.findings[0]
    return (
        report.status.rank,
        first_finding.is_numerical_limit,
        first_finding.cause != Cause.UNCONVERGED,
        not get_diagnoses(report),
    )
