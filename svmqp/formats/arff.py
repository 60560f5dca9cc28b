"""Weka's ARFF. scipy's reader is not used: it fails on quoted labels, and silently drops surplus cells."""

import re
from collections.abc import Iterator

from svmqp.base import limits
from svmqp.base.errors import InputError
from svmqp.formats.cells import CELL_SEPARATOR, Column
from svmqp.formats.files import enumerate_lines
from svmqp.formats.tables import TextTable

ARFF_START_PATTERN = re.compile(r"\s*+(?:%.*+\s*+)*+@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE_PATTERN = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)", re.IGNORECASE)
_CELL_OR_COMMENT_PATTERN = re.compile(rf"({_QUOTED}|[^\s,%]+)|%.*")
_QUOTES = "'\""


def parse_arff(text: str) -> TextTable:
    lines = ((line_number, line.strip()) for line_number, line in enumerate_lines(text))
    names = _read_attribute_names(lines)
    line_numbers = []
    rows: list[list[str]] = []
    for line_number, line in lines:
        row = [cell.strip(_QUOTES) for cell in _CELL_OR_COMMENT_PATTERN.findall(line) if cell]
        if not row:
            continue
        if line.startswith("{") or row[-1].endswith("}"):
            raise InputError(
                f"line {line_number}: sparse or weighted ARFF is not supported; save it with LibSVMSaver"
            )
        if len(row) != len(names):
            raise InputError(
                f"line {line_number}: has {len(row)} cells for {len(names)} attributes; fix or drop it"
            )
        limits.enforce_limit("rows", len(rows) + 1, limits.MAX_ROWS)
        line_numbers.append(line_number)
        rows.append(row)
    if not rows:
        raise InputError("is ARFF with no row under @data; is it truncated?")
    columns = [
        Column(position, names[position], CELL_SEPARATOR.join(cells), line_numbers)
        for position, cells in enumerate(zip(*rows, strict=True))
    ]
    return TextTable("ARFF", ",", columns, decimal=".", notes=[], target_is_last=True)


def _read_attribute_names(lines: Iterator[tuple[int, str]]) -> list[str]:
    """Consume `lines` up to and including @data, and return the names of the attributes."""
    names: list[str] = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.startswith("@"):
            names.extend(name.strip(_QUOTES) for name in _ATTRIBUTE_PATTERN.findall(line))
    return names
