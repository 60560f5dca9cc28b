"""The sections of a page about a solver's test run."""

from collections import defaultdict
from itertools import groupby

from svmqp.core import Cause
from svmqp.render import failure_sections, finding_sections
from svmqp.render.blocks import (
    Badge,
    Bar,
    Block,
    Cell,
    Fact,
    Section,
    Table,
    Text,
    build_facts,
    build_section,
    build_table,
    drop_missing_blocks,
)
from svmqp.render.numbers import MISSING_VALUE, format_number
from svmqp.render.records import Record, sort_by_severity

# By the key of a count in the figures.
_OUTCOME_LABELS = {
    "passed": "passed",
    "failed": "failed",
    "limits": "at a numerical limit",
    "undecided": "undecided",
    "skipped": "skipped",
}
_OUTCOME_BADGES = {  # the most severe first
    "failed": Badge("fail", "✗"),
    "undecided": Badge("undecided", "?"),
    "limits": Badge("limit", "~"),
    "passed": Badge("pass", "✓"),
}
_MAX_PLOTTED_FAILURES = 8
_MATRIX_LEGEND = (
    "Each cell counts its worst outcome: failed (✗), undecided (?), numerical limit (~), passed (✓)."
)
_LIMIT_EXPLANATION = (
    "At a numerical limit the solver kept its promise, or said that it had not converged, "
    "and yet its answer is far from the optimum. This fails a run only under --strict."
)


def list_run_facts(record: Record) -> list[Fact]:
    figures = record["figures"]
    facts = []
    property_findings = _get_property_findings(record)
    if unchecked_count := sum(map(_is_unchecked, property_findings)):
        facts.append(
            Fact(
                "properties",
                f"{len(property_findings) - unchecked_count} checked, {unchecked_count} not checked",
            )
        )
    if "checks" in figures:
        facts.append(Fact("checks", _format_outcome_counts(figures) or "none"))
    seed = record["provenance"].get("seed")
    if seed is not None and "problems" in figures:
        problem_phrase = f"{figures['problems']:,}"
        if figures.get("largest"):
            problem_phrase += f", of up to {figures['largest']:,} rows"
        facts.append(Fact("problems", f"{problem_phrase}, from seed {seed}"))
    if capabilities := figures.get("declaration"):
        facts += _list_capability_facts(capabilities, bool(figures.get("strict")))
    facts += [Fact("convention", text) for text in record["details"].get("conventions") or ()]
    facts.append(Fact("known, not met", ", ".join(figures.get("known_unseen") or ())))
    facts.append(Fact("stopped by", figures.get("stopped") or ""))
    return [fact for fact in facts if fact.value]


def _list_capability_facts(capabilities: Record, strict: bool) -> list[Fact]:
    capability_phrases = [
        ", ".join(capabilities.get(key) or ()) for key in ("formulations", "kernels", "features")
    ]
    tolerance = f"tol {format_number(capabilities.get('tol'))}, {capabilities.get('precision')}"
    if strict:
        tolerance += ", strictly"
    return [
        Fact("declared", "; ".join(filter(None, capability_phrases)), "a solver gets only what it declares"),
        Fact("judged at", tolerance),
    ]


def build_solver_blocks(record: Record) -> list[Block]:
    failures = [
        failure_sections.build_failure_section(failure, with_plots=index < _MAX_PLOTTED_FAILURES)
        for index, failure in enumerate(failure_sections.get_failures(record))
    ]
    other_reasons = finding_sections.build_reason_blocks(
        {"findings": failure_sections.get_findings_without_case(record)}
    )
    family_findings = [finding for finding in record["findings"] if _is_family(finding)]
    property_header = ["property", "verdict", "checks", "what it says"]
    family_header = ["family", "answers", "checks", "problems"]
    return drop_missing_blocks(
        build_section("What went wrong", *failures, *other_reasons),
        build_section("The run", build_facts(list_run_facts(record))),
        build_section("Properties", _build_outcome_table(property_header, _get_property_findings(record))),
        build_section("Families of problems", _build_outcome_table(family_header, family_findings)),
        _build_matrix_section(record),
        _build_limit_section(record["details"].get("limits")),
        build_section(
            "What was not checked, and why", _build_skip_table(record["details"].get("skips") or [])
        ),
    )


def _is_family(finding: Record) -> bool:
    """Return whether the finding is about a family of problems, and not about a property."""
    return bool(finding["figures"].get("family"))


def _get_property_findings(record: Record) -> list[Record]:
    return [finding for finding in record["findings"] if not _is_family(finding)]


def _is_unchecked(finding: Record) -> bool:
    figures = finding["figures"]
    return finding["status"] == "skipped" and not (figures.get("known") or figures.get("limits"))


def _format_outcome_counts(counts: Record) -> str:
    return ", ".join(f"{counts[key]:,} {label}" for key, label in _OUTCOME_LABELS.items() if counts.get(key))


def _build_outcome_table(header: list[str], findings: list[Record]) -> Table | None:
    rows = [
        [
            finding["id"],
            _build_outcome_badge(finding),
            _format_outcome_counts(finding["figures"]) or MISSING_VALUE,
            finding["figures"].get("statement") or finding["message"],
        ]
        for finding in sort_by_severity(findings)
        if not _is_unchecked(finding)
    ]
    return build_table(header, rows, "prose")


def _build_outcome_badge(finding: Record) -> Badge:
    if _is_family(finding) and finding["status"] == "pass":
        return Badge("pass", f"{finding['figures']['passed']:,} right")
    if finding["figures"].get("known"):
        return Badge("skipped", "known failure")
    return finding_sections.build_badge(finding)


def _build_skip_table(skips: list[Record]) -> Table | None:
    properties_by_reason: dict[tuple[str, str], list[str]] = defaultdict(list)
    for skip in skips:
        status = "undecided" if skip.get("undecided") else "skipped"
        name = skip["property"]
        if skip["count"] > 1:
            name += f" ({skip['count']:,} times)"
        properties_by_reason[status, skip["reason"]].append(name)
    rows: list[list[Cell]] = [
        [Badge(status, status), f"{', '.join(names)}: {reason}"]
        for (status, reason), names in properties_by_reason.items()
    ]
    return build_table(["as", "properties, and why"], rows, "prose")


def _build_matrix_section(record: Record) -> Section | None:
    """Return the table with a row for each formulation and kernel, and a column for each property."""
    # Under this key a "family" is a pair of a formulation and a kernel, not a source of problems.
    problem_types = record["details"].get("families")
    if not problem_types:
        return None
    checked_ids = {
        property_id for problem_type in problem_types for property_id in problem_type["properties"]
    }
    property_ids = [
        finding["id"] for finding in _get_property_findings(record) if finding["id"] in checked_ids
    ]
    rows = []
    for problem_type in problem_types:
        cells = [
            _build_matrix_cell(problem_type["properties"].get(property_id, {}))
            for property_id in property_ids
        ]
        rows.append([problem_type["family"], *cells])
    table = Table(["problems", *property_ids], rows, "matrix")
    return Section("Properties by formulation and kernel", [Text(_MATRIX_LEGEND), table])


def _build_matrix_cell(counts: Record) -> Cell:
    """Return the most severe outcome with its count."""
    for key, badge in _OUTCOME_BADGES.items():
        if counts.get(key):
            return Badge(badge.style, f"{badge.text}{counts[key]}")
    if counts.get("skipped"):
        return MISSING_VALUE
    return ""


def _build_limit_section(entries: list[Record] | None) -> Section | None:
    """Each entry counts the numerical limits among the problems of one scale on one axis, such as C ≈ 1e3."""
    title = "Numerical limits by scale"
    if entries is None:
        return None
    if not entries:
        return Section(title, [Text("The solver met none.")])
    rows = []
    for axis, axis_entries in groupby(entries, lambda entry: entry["axis"]):
        label = axis
        for _, group in groupby(axis_entries, _get_scale_group):
            rows.append(_build_limit_row(label, list(group)))
            label = ""
    table = Table(["size of", "about", "problems at a limit", "cause"], rows)
    return Section(title, [Text(_LIMIT_EXPLANATION), table])


def _count_causes(entry: Record) -> dict[str, int]:
    return {cause: entry[cause] for cause in map(str, Cause) if entry.get(cause)}


def _get_scale_group(entry: Record) -> str | None:
    """Adjacent scales without any numerical limit share a row."""
    if _count_causes(entry):
        return str(entry["scale"])
    return None


def _build_limit_row(label: str, entries: list[Record]) -> list[Cell]:
    cause_counts = _count_causes(entries[0])
    limit_count = sum(cause_counts.values())
    problem_count = sum(entry["problems"] for entry in entries)
    scales = " to ".join(dict.fromkeys([str(entries[0]["scale"]), str(entries[-1]["scale"])]))
    bar = Bar(limit_count / max(problem_count, 1), f"{limit_count} of {problem_count}")
    return [label, scales, bar, ", ".join(f"{count} {cause}" for cause, count in cause_counts.items())]
