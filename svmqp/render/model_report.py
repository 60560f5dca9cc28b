"""The report of `verify_model`, built from the reports of the model's subproblems or members."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from svmqp.core import Report
from svmqp.core.results.base import CheckResult
from svmqp.core.results.binding import FailureHint, ToolLimitation
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.model_metrics import (
    SCHEME_NAMES,
    ChangedClassLabel,
    EnsembleMetrics,
    ModelMetrics,
    MulticlassMetrics,
)
from svmqp.core.results.model_outputs import OrderCheck, ProbabilityContradictions
from svmqp.core.results.models import PredictionCrash
from svmqp.core.results.verification import PredictionImpact
from svmqp.render.aggregation import aggregate_verdicts
from svmqp.render.messages import model_outputs  # noqa: F401  (it registers the messages of its results)
from svmqp.render.messages.binding import format_hint
from svmqp.render.messages.coverage import append_not_checked
from svmqp.render.messages.findings import build_finding, format_message
from svmqp.render.messages.models import format_ensemble_impact, format_model_result, format_wrapper_note
from svmqp.render.messages.verification.summary import format_impact, format_notes


def build_multiclass_report(
    parts: Sequence[Report],
    metrics: MulticlassMetrics,
    vote_checks: Sequence[CheckResult],
    changed_labels: Sequence[ChangedClassLabel],
    *,
    row_count: int,
    data_hash: str,
) -> Report:
    """Return the report of a multiclass model.

    Parameters
    ----------
    parts : sequence of Report
        The report of each binary subproblem.
    metrics : MulticlassMetrics
        The metrics of the whole model.
    vote_checks : sequence of CheckResult
        The checks on the vote.
    changed_labels : sequence of ChangedClassLabel
        The rows to list in the details.
    row_count, data_hash
        The size and the hash of the whole training data, which no one-vs-one subproblem holds.
    """
    report = aggregate_verdicts("model", parts, f"{SCHEME_NAMES[metrics.scheme]} problem")
    report = add_check_results(report, vote_checks)
    problem = {
        **(parts[0].problem or {}),
        "rows": row_count,
        "weighted": any((part.problem or {}).get("weighted") for part in parts),
        "classes": len(metrics.classes),
        "data_hash": data_hash,
    }
    details = {"changed": [changed_label.to_dict() for changed_label in changed_labels]}
    return replace(
        report,
        summary=" ".join([*format_impact(metrics.impact), report.summary, *format_notes(vote_checks)]),
        problem=problem,
        figures=metrics.to_figures(),
        provenance={**report.provenance, "data_hash": data_hash},
        details_factory=details.copy,
    )


def build_ensemble_report(members: Sequence[Report], metrics: EnsembleMetrics) -> Report:
    """Return the report of a wrapper whose SVMs have the reports `members`."""
    report = aggregate_verdicts("model", members, "SVM")
    impact_sentences = format_model_impact(metrics)
    return replace(
        report, summary=" ".join([*impact_sentences, report.summary]), figures=metrics.to_figures()
    )


def format_model_impact(metrics: ModelMetrics) -> list[str]:
    """Return the sentences on a model's changed predictions and on its score."""
    if not isinstance(metrics, EnsembleMetrics):
        return format_impact(metrics.impact)
    member_sentences = format_impact(replace(metrics.impact, scores=None))
    score_sentences = format_impact(PredictionImpact(scores=metrics.scores))
    return [*map(format_ensemble_impact, member_sentences), *score_sentences]


def add_check_results(
    report: Report, results: Sequence[CheckResult], metrics: ModelMetrics | None = None
) -> Report:
    """Return `report` with a finding for each of `results`. They can make its status worse, never better.

    The summary of a worse status starts with the impact of `metrics`.
    """
    findings = [*report.findings, *map(build_finding, results)]
    findings.sort(key=lambda finding: finding.status.rank)
    report = replace(report, findings=tuple(findings))
    worst_result = min(results, key=lambda result: result.status.rank, default=None)
    if worst_result is None or worst_result.status.rank >= report.status.rank:
        return report
    impact_sentences = []
    if metrics is not None and isinstance(worst_result, OrderCheck | PredictionCrash):
        # The label counts are the SVM's, which a reversed step or a failed call does not output.
        impact_sentences = format_impact(PredictionImpact(scores=metrics.scores))
    elif metrics is not None:
        impact_sentences = format_model_impact(metrics)
    summary = " ".join([*impact_sentences, format_model_result(worst_result, report.status)])
    return replace(
        report, status=worst_result.status, summary=append_not_checked(summary, report.not_checked)
    )


def add_failure_hints(
    report: Report, hints: Sequence[FailureHint], tool_limitation: ToolLimitation | None
) -> Report:
    """Return `report` with the hints appended to the advice of its first finding."""
    main_finding, *other_findings = report.findings
    sentences = []
    if main_finding.figures.get("advice"):
        sentences.append(main_finding.figures["advice"])
    if tool_limitation is not None:
        sentences.append(format_hint(tool_limitation))
    sentences.extend(map(format_hint, hints))
    if not sentences:
        return report
    figures = {**main_finding.figures, "advice": " ".join(sentences), "hints": [hint.value for hint in hints]}
    return replace(report, findings=(replace(main_finding, figures=figures), *other_findings))


def add_step_results(
    report: Report,
    not_checked: Sequence[NotChecked],
    results: Sequence[CheckResult],
    wrapper_name: str | None,
) -> Report:
    """Return `report` with the steps that it does not cover, and with the notable ones of their `results`.

    `wrapper_name` is not None if the summary compares outputs with the optimum's that are not the final ones.
    """
    sentences = [report.summary.removesuffix(append_not_checked("", report.not_checked))]
    if wrapper_name is not None:
        sentences.append(format_wrapper_note(wrapper_name))
    figures = dict(report.figures)
    for result in results:
        if isinstance(result, ProbabilityContradictions):
            figures |= result.to_report_figures()
            if result.total_count:
                sentences.append(format_message(result))
    all_ids = tuple(dict.fromkeys([*report.not_checked, *map(str, not_checked)]))
    summary = append_not_checked(" ".join(sentences), all_ids)
    return replace(report, summary=summary, figures=figures, not_checked=all_ids)


def replace_changed_labels(report: Report, changed_labels: Sequence[ChangedClassLabel]) -> Report:
    """Return `report` with `changed_labels` as the rows that its details list."""
    entries = [changed_label.to_dict() for changed_label in changed_labels]
    return replace(report, details_factory=partial(_replace_details, report, {"changed": entries}))


def _replace_details(report: Report, changes: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**report.details, **changes}


def add_model_identity(report: Report, name: str, data_descriptions: Sequence[str]) -> Report:
    """Return `report` with the model's name as its subject, and a record of how data files were read."""
    provenance = dict(report.provenance)
    if data_descriptions:
        provenance["read_as"] = list(data_descriptions)
    return replace(report, subject=name, provenance=provenance)
