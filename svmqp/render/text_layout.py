"""Paragraphs, definition lists and tables as lines of plain text. Users' text is escaped here."""

import math
import re
import shutil
import textwrap
import unicodedata
from collections.abc import Sequence

from svmqp.render.blocks import Cell, Fact, Table
from svmqp.render.escaping import escape_control_characters, truncate_text

_MIN_LINE_WIDTH = 50
_MAX_LINE_WIDTH = 110
_MAX_PARAGRAPH_LENGTH = 480
_MAX_CELL_LENGTH = 40
_COLUMN_GAP = 2
# No line break is allowed around "=", nor between a count and "rows" or "features".
_NON_BREAKING_SPACE_PATTERN = re.compile(r" (?==)|(?<==) |(?<=\d) (?=rows?\b|features?\b)")
_NON_BREAKING_PLACEHOLDER = "\0"  # escaped text cannot contain it


def get_line_width() -> int:
    return min(max(shutil.get_terminal_size().columns, _MIN_LINE_WIDTH), _MAX_LINE_WIDTH)


def wrap_paragraph(paragraph: str, prefix: str = "") -> list[str]:
    """Return the lines of a paragraph. The first starts with `prefix`, and the others are indented."""
    paragraph = truncate_text(escape_control_characters(paragraph), _MAX_PARAGRAPH_LENGTH)
    indent_width = len(prefix) or 2
    lines = textwrap.wrap(
        _NON_BREAKING_SPACE_PATTERN.sub(_NON_BREAKING_PLACEHOLDER, paragraph),
        width=get_line_width(),
        initial_indent=prefix,
        subsequent_indent=" " * indent_width,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_NON_BREAKING_PLACEHOLDER, " ") for line in lines] or [prefix]


def format_facts(facts: Sequence[Fact]) -> list[str]:
    label_width = max((len(fact.label) for fact in facts), default=0)
    return [line for fact in facts for line in wrap_paragraph(fact.value, f"  {fact.label:<{label_width}}  ")]


def format_table(table: Table, max_width: float = math.inf) -> list[str]:
    """Return aligned lines. Columns beyond `max_width` continue below, beside the first column again."""
    rows = [list(map(_format_cell, row)) for row in (table.header, *table.rows)]
    widths = [max(map(_measure_width, column)) + _COLUMN_GAP for column in zip(*rows, strict=True)]
    lines: list[str] = []
    for column_indices in _group_columns(widths, max_width):
        if lines:
            lines.append("")
        for row in rows:
            cells = (_pad_cell(row[index], widths[index]) for index in column_indices)
            lines.append("  " + "".join(cells).rstrip())
    return lines


def _format_cell(cell: Cell) -> str:
    return truncate_text(escape_control_characters(getattr(cell, "text", cell)), _MAX_CELL_LENGTH)


def _group_columns(widths: list[int], max_width: float) -> list[list[int]]:
    """Split the column indices into groups that fit. Each has column 0 and at least one other."""
    groups = [[0]]
    for index in range(1, len(widths)):
        group_width = sum(widths[member] for member in groups[-1])
        if len(groups[-1]) > 1 and group_width + widths[index] > max_width:
            groups.append([0])
        groups[-1].append(index)
    return groups


def _measure_width(text: str) -> int:
    return sum(not unicodedata.combining(character) for character in text)


def _pad_cell(text: str, width: int) -> str:
    return text + " " * (width - _measure_width(text))
