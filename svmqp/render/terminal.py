"""Render the verdict of a record and its reasons, to fit one terminal screen."""

from itertools import chain, groupby

from svmqp.render import (
    comparison_tables,
    evidence_sections,
    failure_sections,
    finding_sections,
    label_changes,
    pages,
)
from svmqp.render.blocks import Fact, Table, Text
from svmqp.render.escaping import escape_control_characters
from svmqp.render.numbers import format_bracketed_value, format_count
from svmqp.render.records import Record, sort_by_severity
from svmqp.render.text_layout import format_facts, format_table, get_line_width, wrap_paragraph

type _Paragraph = list[str]  # lines that are shown entirely or not at all

_MAX_LINES = 22  # a screen of 24 lines, less two prompts
_MAX_TABLE_LINES = _MAX_LINES // 2
# A solver's maintainer must see each distinct failure, even if the screen is too short.
_MIN_SOLVER_PARAGRAPHS = 12
_ANSI_STYLES = {"pass": "1;32", "fail": "1;31", "undecided": "1;33"}
_SUBJECT_LABELS = {"model": "model", "check": "certificate", "solver": "solver"}  # by the record's kind


def render_terminal(record: Record, colour: bool = False) -> str:
    headline = finding_sections.get_headline(record)
    summary_lines = wrap_paragraph(record["summary"], f"{headline}  ")
    fact_lines = format_facts(_list_facts(record))
    min_paragraphs = _MIN_SOLVER_PARAGRAPHS if record["kind"] == "solver" else 1
    available_lines = _MAX_LINES - len(summary_lines) - len(fact_lines) - 2  # two blank lines
    reason_lines = _select_lines(_list_reasons(record), available_lines, min_paragraphs)

    sections = ["\n".join(lines) for lines in (summary_lines, reason_lines, fact_lines) if lines]
    text = "\n\n".join(sections).rstrip()
    if colour:
        return text.replace(headline, f"\x1b[{_ANSI_STYLES[record['status']]}m{headline}\x1b[0m", 1)
    return text


def _list_facts(record: Record) -> list[Fact]:
    facts = pages.list_facts(record)
    if record["subject"] and record["kind"] in _SUBJECT_LABELS:
        subject = Fact(_SUBJECT_LABELS[record["kind"]], record["subject"])
        leading_facts = [
            *label_changes.list_change_facts(record),
            *evidence_sections.list_caveat_facts(record),
        ]
        facts.insert(len(leading_facts), subject)
    if record["kind"] == "model" and record["status"] == "pass":
        passed_ids = dict.fromkeys(
            finding["id"] for finding in record["findings"] if finding["status"] == "pass"
        )
        if passed_ids:
            facts.append(Fact("checks passed", ", ".join(passed_ids)))
    return facts


def _select_lines(paragraphs: list[_Paragraph], available_lines: int, min_paragraphs: int) -> list[str]:
    """Return the lines of the first paragraphs that fit, and of at least `min_paragraphs` of them."""
    lines: list[str] = []
    for index, paragraph in enumerate(paragraphs):
        remaining_count = len(paragraphs) - index
        required_lines = len(lines) + len(paragraph)
        if remaining_count > 1:
            required_lines += 1  # for the note on the omitted paragraphs
        if index >= min_paragraphs and required_lines > available_lines:
            lines.append(f"And {remaining_count} more: a report (--report out.html) has them all.")
            break
        lines += paragraph
    return lines


def _list_reasons(record: Record) -> list[_Paragraph]:
    """Return the paragraphs that explain the verdict, the most useful first."""
    if record["kind"] == "solver":
        return [
            *map(_format_failure, failure_sections.get_failures(record)),
            *map(_format_finding, failure_sections.get_findings_without_case(record)),
            *_list_failed_or_undecided_parts(record),
        ]
    if record["kind"] == "solve" and record["parts"]:
        return [
            *_list_failed_or_undecided_parts(record),
            _format_first_rows(_build_optimum_table(record["parts"])),
        ]
    comparison_table = comparison_tables.build_comparison_table(record["figures"])
    if comparison_table is not None:
        return _list_comparison_reasons(record, comparison_table)
    return _list_answer_reasons(record)


def _build_optimum_table(parts: list[Record]) -> Table:
    rows = [
        [
            part["subject"],
            finding_sections.get_headline(part).lower(),
            format_bracketed_value(part["figures"].get("lower"), part["figures"].get("upper"), 9),
        ]
        for part in parts
    ]
    return Table(["part", "status", "optimum"], rows)


def _list_answer_reasons(record: Record) -> list[_Paragraph]:
    finding_paragraphs = [
        _format_finding(finding, record["summary"])
        for finding in finding_sections.get_failed_or_undecided_checks(record)
        if finding["message"] != record["summary"]
    ]
    # The first finding, the first likely cause and the first advice are always shown, as one paragraph.
    explanations = finding_sections.list_explanations(record)
    first_explanations = [
        next(group) for _, group in groupby(explanations, key=lambda explanation: explanation.lead)
    ]
    first_paragraph = list(chain(*finding_paragraphs[:1], *map(_format_explanation, first_explanations)))
    other_explanations = [
        _format_explanation(explanation)
        for explanation in explanations
        if explanation not in first_explanations
    ]
    paragraphs = [
        first_paragraph,
        *other_explanations,
        *finding_paragraphs[1:],
        *_list_failed_or_undecided_parts(record),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def _list_comparison_reasons(record: Record, comparison_table: Table) -> list[_Paragraph]:
    paragraphs = [
        wrap_paragraph(finding["message"])
        for finding in finding_sections.get_failed_or_undecided_checks(record)
    ]
    paragraphs += map(_format_explanation, finding_sections.list_explanations(record))
    paragraphs += map(wrap_paragraph, comparison_tables.describe_differences(record["figures"]))
    if record["kind"] == "crosscheck":
        # The table takes half a screen and is the result itself, so nothing is omitted.
        lines = format_table(comparison_table, get_line_width())
        if paragraphs:
            lines += ["", *chain(*paragraphs)]
        return [lines]
    without_last_column = Table(comparison_table.header[:-1], [row[:-1] for row in comparison_table.rows])
    return [[*_format_first_rows(without_last_column), ""], *paragraphs]


def _list_failed_or_undecided_parts(record: Record) -> list[_Paragraph]:
    return [
        wrap_paragraph(f"{part['subject']}: {part['summary']}")
        for part in sort_by_severity(record["parts"])
        if part["status"] != "pass"
    ]


def _format_first_rows(table: Table) -> _Paragraph:
    lines = format_table(table)
    if len(lines) <= _MAX_TABLE_LINES:
        return lines
    return [*lines[:_MAX_TABLE_LINES], f"  and {format_count(len(lines) - _MAX_TABLE_LINES, 'other')}"]


def _format_explanation(explanation: Text) -> _Paragraph:
    return wrap_paragraph(f"{explanation.lead} {explanation.text}")


def _format_finding(finding: Record, summary: str = "") -> _Paragraph:
    """Return the finding's title, and its message unless that would repeat `summary`."""
    title = finding_sections.format_finding_title(finding["id"], finding["status"], finding.get("cause"))
    if finding["message"] in summary:
        return wrap_paragraph(f"{title}.")
    return wrap_paragraph(f"{title}. {finding['message']}")


def _format_failure(failure: Record) -> _Paragraph:
    lines = wrap_paragraph(f"{failure_sections.format_failure_title(failure)}. {failure['message']}")
    diagnosis_prefixes = ["Likely cause:"]
    if not failure.get("known"):
        lines += format_facts(failure_sections.list_case_facts(failure))
        # On two or three rows several causes can fit, and the first may fit by chance.
        diagnosis_prefixes.append("Or:")
    for prefix, sentence in zip(diagnosis_prefixes, failure.get("diagnosis") or (), strict=False):
        lines += wrap_paragraph(f"{prefix} {sentence}", "  ")
    if failure.get("replay"):
        lines.append(f"  {escape_control_characters(failure['replay'])}")  # not wrapped, so it can be pasted
    return lines
