"""The reports of `compare` and `crosscheck`. Each has one part, and one finding, for each solution."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from svmqp.core import Cause, Finding, Problem, Report, Solution, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.comparison import (
    CrosscheckOutcome,
    DualityGap,
    ModelDifference,
    NonUniqueDifference,
    ObjectiveBracket,
)
from svmqp.render.aggregation import aggregate_reports, get_diagnoses
from svmqp.render.messages.comparison import (
    format_compare_summary,
    format_crosscheck_summary,
    format_method_advice,
    format_non_unique_difference,
    format_solver_status,
)
from svmqp.render.messages.findings import build_finding
from svmqp.render.plot_data import compute_picture
from svmqp.render.provenance import merge_provenance

# The figures of a model's report that its row of the table repeats; the second group only where present.
_MODEL_COLUMNS = ("objective", "excess", "relative_excess", "value_error", "support_vectors", "bias")
_MODEL_TEST_COLUMNS = ("test_changed", "test_value_error", "test_score")
_OPTIMUM_PANEL_NAME = "the optimum"


def build_compare_report(
    parts: Sequence[Report],
    differences: Sequence[ModelDifference],
    *,
    bracket: ObjectiveBracket | None,
    best_model_name: str | None,
    plotted_problem: Problem | None,
    plotted_solutions: Mapping[str, Solution],
) -> Report:
    """Return the report of `compare`.

    Parameters
    ----------
    parts : sequence of Report
        The report of each model, with its name as the subject.
    differences : sequence of ModelDifference
        One for each pair of models.
    bracket : ObjectiveBracket or None
        None unless all the models solve the same problem.
    best_model_name : str or None
        The passing model with the lowest objective.
    plotted_problem, plotted_solutions
        The problem that all the models solve, if it is a single one, and each model's solution by name.
    """
    failures_first = sorted(parts, key=lambda part: part.status == Status.PASS)
    difference_findings = [build_finding(difference) for difference in differences]
    figures: dict[str, Any] = {}
    problem = None
    if bracket is not None:
        figures |= bracket.to_figures()
        problem = parts[0].problem
    figures["best"] = best_model_name
    figures["models"] = [_build_model_row(part) for part in parts]
    figures["differences"] = [{**finding.figures, "why": finding.message} for finding in difference_findings]
    return aggregate_reports(
        "compare",
        parts,
        summary=format_compare_summary(parts, differences),
        findings=[*map(_build_model_finding, failures_first), *difference_findings],
        problem=problem,
        figures=figures,
        provenance=merge_provenance(parts),
        details_factory=partial(_build_compare_details, parts, plotted_problem, plotted_solutions),
    )


def build_crosscheck_report(
    problem: Problem,
    parts: Sequence[Report],
    columns: Sequence[CrosscheckOutcome],
    differences: Sequence[NonUniqueDifference],
    *,
    bracket: ObjectiveBracket,
    duality_gap: DualityGap | None,
    solver: str,
    plotted_solutions: Mapping[str, Solution],
) -> Report:
    """Return the report of `crosscheck`. `parts` and `columns` have one entry for each solution."""
    figures = bracket.to_figures()
    figures["routes"] = [_serialize_column(column) for column in columns]
    figures["differences"] = [
        {**difference.to_figures(), "why": format_non_unique_difference(difference)}
        for difference in differences
    ]
    if duality_gap is not None:
        figures["duality"] = duality_gap.to_figures()
    return aggregate_reports(
        "crosscheck",
        parts,
        summary=format_crosscheck_summary(columns, bracket),
        findings=[_build_column_finding(part, column) for part, column in zip(parts, columns, strict=True)],
        problem=problem.to_summary_dict(),
        figures=figures,
        provenance={"data_hash": problem.data_hash, "solver": solver},
        details_factory=lambda: {"picture": compute_picture(problem, plotted_solutions)},
    )


def build_method_report(
    report: Report,
    method_checks: Sequence[CheckResult],
    *,
    name: str,
    objective: float | None,
    relative_gap: float | None,
    failure_cause: Cause | None,
) -> Report:
    """Return the part of a crosscheck for the primal, the dual or SMO.

    Parameters
    ----------
    report : Report
        The verification of the method's answer.
    method_checks : sequence of CheckResult
        The additional checks that a method must pass.
    name : str
        The name of the method.
    objective, relative_gap : float or None
        The method's objective, and its relative distance from the optimum.
    failure_cause : Cause or None
        If given, it replaces the cause of every failure.
    """
    method_findings = [build_finding(check) for check in method_checks]
    failures = [finding for finding in method_findings if finding.status == Status.FAIL]
    if failures:
        report = replace(report, status=Status.FAIL, summary=failures[0].message)
    findings = []
    for finding in (*method_findings, *report.findings):
        if finding.cause is not None and failure_cause is not None:
            finding = replace(finding, cause=failure_cause)
        # The usual advice is for a user who can refit. The crosscheck's own finding has advice for a method.
        findings.append(replace(finding, figures={**finding.figures, "advice": None}))
    findings.sort(key=lambda finding: finding.rank)
    figures = {**report.figures, "gap": relative_gap}
    if objective is not None:
        figures["objective"] = objective
    return replace(report, subject=name, findings=tuple(findings), figures=figures)


def mark_method_undecided(report: Report, method_limit: CheckResult) -> Report:
    """Return a method's part of a crosscheck, with `method_limit` instead of its failed findings."""
    finding = build_finding(method_limit)
    passed_findings = [
        other for other in report.findings if other.status == Status.PASS and other.id != finding.id
    ]
    return replace(
        report, status=finding.status, summary=finding.message, findings=(finding, *passed_findings)
    )


def build_unanswered_method_report(result: CheckResult, name: str, problem: Problem) -> Report:
    """Return the part of a crosscheck for a method that has no classifier to verify."""
    finding = build_finding(result)
    return Report("model", finding.status, finding.message, (finding,), name, problem.to_summary_dict())


def _format_part(part: Report) -> str:
    """Return the name and summary of a solution's report, with its most likely diagnosis."""
    diagnoses = [finding.message for finding in get_diagnoses(part)]
    return " ".join([f"{part.subject}: {part.summary}", *diagnoses[:1]])


def _build_model_finding(part: Report) -> Finding:
    if part.status == Status.PASS:
        return Finding("model", part.status, _format_part(part))
    return replace(part.findings[0], id="model", status=part.status, message=_format_part(part))


def _build_column_finding(part: Report, column: CrosscheckOutcome) -> Finding:
    advice = None
    if column.solver_status is None:
        advice = part.findings[0].figures.get("advice")
    elif column.cause is not None:
        advice = format_method_advice(column.solver_status)
    return Finding(column.name, column.status, _format_part(part), column.cause, {"advice": advice})


def _build_model_row(part: Report) -> dict[str, Any]:
    return {
        "name": part.subject,
        "status": part.status,
        "cause": part.findings[0].cause,
        **{key: part.figures.get(key) for key in _MODEL_COLUMNS},
        **{key: part.figures[key] for key in _MODEL_TEST_COLUMNS if key in part.figures},
    }


def _serialize_column(column: CrosscheckOutcome) -> dict[str, Any]:
    status_text = None
    if column.solver_status is not None:
        status_text = format_solver_status(column.solver_status)
    return {**column.to_figures(), "said": status_text}


def _build_compare_details(
    parts: Sequence[Report], problem: Problem | None, solutions: Mapping[str, Solution]
) -> dict[str, Any]:
    """Return a picture with one panel for each model, and one for the optimum if any part has that."""
    if problem is None:
        return {}
    picture = compute_picture(problem, solutions)
    if picture is None:
        return {}
    part_panels = (panel for part in parts for panel in part.details.get("picture", {}).get("panels", ()))
    for panel in part_panels:
        if panel["name"] == _OPTIMUM_PANEL_NAME:
            picture["panels"].append(panel)
            break
    return {"picture": picture}
