"""The shrunk failures in the record of a solver's test run, from `details["failures"]`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from svmqp.render import answer_facts, finding_sections, plots, problem_description
from svmqp.render.blocks import (
    Block,
    Code,
    Fact,
    Facts,
    Plots,
    Section,
    Text,
    drop_missing_blocks,
    list_fact_lines,
)
from svmqp.render.escaping import truncate_text
from svmqp.render.numbers import format_count, format_exact, format_number
from svmqp.render.records import Record, format_json

# The data and both answers are printed if X has at most this many entries.
_MAX_TERMINAL_ENTRIES = 24
_MAX_PAGE_ENTRIES = 120
_STDERR_LINE_COUNT = 5
_MAX_LINE_LENGTH = 200


def get_failures(record: Record) -> list[Record]:
    """Return the failures in the record's order (most frequent first), with known failures moved last."""
    return sorted(record["details"].get("failures") or (), key=lambda failure: bool(failure.get("known")))


def get_failed_properties(failure: Record) -> list[str]:
    return [failure["property"], *(failure.get("also") or ())]


def get_findings_without_case(record: Record) -> list[Record]:
    """Return the failed and undecided findings whose property has no shrunk failure."""
    shrunk_property_ids = {
        property_id for failure in get_failures(record) for property_id in get_failed_properties(failure)
    }
    return [
        finding
        for finding in finding_sections.get_failed_or_undecided_checks(record)
        if finding["id"] not in shrunk_property_ids
    ]


def format_failure_title(failure: Record) -> str:
    title = finding_sections.format_finding_title(
        failure["property"], failure.get("status", "fail"), failure.get("cause")
    )
    if row_count := failure.get("rows"):
        title += f", on {format_count(row_count, 'row')}"
    if failure.get("known"):
        title += " (known)"
    return title


def list_case_facts(failure: Record) -> list[Fact]:
    """Return the case for a terminal. A small one includes its data and both answers, for manual tracing."""
    stderr_lines = (failure.get("stderr") or "").strip().splitlines()[-_STDERR_LINE_COUNT:]
    facts = [
        *_list_problem_facts(failure, _MAX_TERMINAL_ENTRIES),
        *list_fact_lines("it printed", (truncate_text(line, _MAX_LINE_LENGTH) for line in stderr_lines)),
        _build_count_fact(failure),
    ]
    return [fact for fact in facts if fact.value]


def _build_count_fact(failure: Record) -> Fact:
    occurrences = format_count(failure.get("count", 1), "time")
    return Fact(
        "seen", f"{occurrences}, as {failure.get('kind') or failure['property']}", "the key for --known"
    )


def _list_problem_facts(failure: Record, max_entries: int) -> list[Fact]:
    document = failure.get("problem")
    if not document:
        return []
    fit_options = dict((failure.get("case") or {}).get("manner", {}))
    multiclass_labels = fit_options.pop("classes", None)
    summary = problem_description.summarize_problem_document(document)

    phrases = [problem_description.describe_problem(summary)]
    if isinstance(document["X"], dict):
        phrases.append("sparse X")
        data = dict(document["X"])
        entry_count = len(data["data"])
    else:
        data = {"X": document["X"]}
        entry_count = summary["rows"] * summary["features"]
    if multiclass_labels:
        phrases.append(f"{len(set(multiclass_labels))} classes")
    if document.get("bias") == "penalised":
        phrases.append(f"bias_scale = {format_exact(document.get('bias_scale', 1))}")

    facts = [
        Fact("problem", ", ".join(phrases)),
        Fact("fit options", truncate_text(_format_assignments(fit_options, str), _MAX_LINE_LENGTH)),
    ]
    if entry_count <= max_entries:
        data["y"] = multiclass_labels or document.get("y")
        data["weights"] = document.get("weights")
        facts.append(Fact("data", _format_assignments(data, format_exact)))
        facts += _list_solution_facts(failure)
    return facts


def _list_solution_facts(failure: Record) -> list[Fact]:
    """Return the solver's answer and the optimum, with the same fields where the optimum has them."""
    answer = failure.get("answer") or {}
    optimum = (failure.get("optimum") or {}).get("solution") or {}
    field_names = [name for name in ("coef", "w") if answer.get(name)]
    if answer and not field_names:
        field_names = ["values"]
    return [
        Fact("its answer", _format_solution(answer, field_names)),
        Fact("an optimum", _format_solution(optimum, field_names)),
    ]


def _format_solution(solution: Record, preferred_names: list[str]) -> str:
    names = [name for name in preferred_names if solution.get(name)] or ["coef"]
    if "values" not in names:
        names.append("bias")
    return _format_assignments({name: solution.get(name) for name in names}, partial(format_number, digits=9))


def _format_assignments(values: Record, format_scalar: Callable[[Any], str]) -> str:
    """Return "name = value, …" for the values that are not None."""
    return ", ".join(
        f"{name} = {_format_nested(value, format_scalar)}"
        for name, value in values.items()
        if value is not None
    )


def _format_nested(value: Any, format_scalar: Callable[[Any], str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_format_nested(item, format_scalar) for item in value)}]"
    return format_scalar(value)


def build_failure_section(failure: Record, with_plots: bool) -> Section:
    blocks: list[Block | None] = [Text(failure["message"])]
    blocks += [Text(sentence, "Likely cause:") for sentence in failure.get("diagnosis") or ()]
    blocks.append(Facts([fact for fact in _list_page_facts(failure) if fact.value]))
    if with_plots:
        blocks.append(_build_failure_plots(failure.get("model") or {}))
    if failure.get("replay"):
        blocks += [Text("", "Run it again:"), Code(failure["replay"], "console")]
    blocks.append(_build_code_section("The same in Python", failure.get("snippet"), "python"))
    for case in failure.get("related") or ():
        blocks.append(
            _build_code_section(f"The {case['role']} problem and its answer", format_json(case), "json")
        )
    blocks.append(_build_code_section("What the solver printed", failure.get("stderr"), "text"))
    status = "skipped" if failure.get("known") else "fail"
    return Section(format_failure_title(failure), drop_missing_blocks(*blocks), status)


def _list_page_facts(failure: Record) -> list[Fact]:
    facts = [*_list_problem_facts(failure, _MAX_PAGE_ENTRIES), _build_count_fact(failure)]
    original_row_count = failure.get("shrunk_from") or 0
    shrunk_row_count = failure.get("rows") or 0
    if original_row_count > shrunk_row_count:
        facts.append(Fact("shrunk from", f"{original_row_count:,} rows"))
    figures = (failure.get("model") or {}).get("figures") or {}
    if figures.get("objective") is not None:
        facts.append(Fact("objective", format_number(figures["objective"], 12)))
    optimum = failure.get("optimum") or {}
    return [
        *facts,
        Fact("optimum", answer_facts.describe_optimum({**optimum, "optimum_status": optimum.get("status")})),
        Fact("also breaks", ", ".join(failure.get("also") or ())),
        Fact("known because", failure.get("known") or ""),
    ]


def _build_failure_plots(model_record: Record) -> Plots | None:
    """Return the boundary plots if there are any, or else the KKT plots if a row violates its condition."""
    details = model_record.get("details") or {}
    boundary_plots = plots.build_boundary_plots(details.get("picture"))
    kkt_table = details.get("rows") or {}
    if boundary_plots is None and any(kkt_table.get("violator", ())):
        return plots.build_kkt_plots(kkt_table, model_record.get("figures") or {})
    return boundary_plots


def _build_code_section(title: str, text: str | None, language: str) -> Section | None:
    if not text:
        return None
    return Section(title, [Code(text, language)], collapsed=True)
