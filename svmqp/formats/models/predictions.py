"""A file of a model's outputs, as svm-predict, a ported model or a spreadsheet writes it.

Each row of the file holds the outputs for one row of data: a label, one or more numbers, or both.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from svmqp.base import limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value
from svmqp.formats import cells, index_columns, rows
from svmqp.formats.cells import CELL_SEPARATOR, Column
from svmqp.formats.files import FilePath, prefix_errors_with_path, read_text
from svmqp.formats.json_files import parse_json
from svmqp.formats.rows import Row
from svmqp.formats.tables import TextTable

_LIST_LINE_PATTERN = re.compile(r"^[ \t]*\[([^\[\]{}\n]*)\][ \t]*$", re.MULTILINE)
_OBJECT_LINES_PATTERN = re.compile(r"(?<=\})\s*\n\s*(?=\{)")
_DECIMAL_COMMA_PATTERN = re.compile(r"[-+]?\d+(?:,(\d+))?(?:[eE][-+]?\d+)?")
# As C libraries, Java and JavaScript print them.
_NONFINITE_PATTERN = re.compile(r"[-+]?(?:inf(?:inity)?|∞|nan\(\w*\)|1\.#\w+)|undefined", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class OutputColumn:
    """One output for each row.

    Attributes
    ----------
    name : str
        The column's heading, or "".
    entries : list
        The outputs as they were given. Those of a file are strings.
    numbers : ndarray
        Their numeric values, with NaN for text and for a missing value.
    print_errors : ndarray
        Half a unit in the last printed digit of each number; 0 for a number that was not printed.
    """

    name: str
    entries: list[Any]
    numbers: FloatArray
    print_errors: FloatArray


def read_predictions(
    path: FilePath, labels: Collection[Any] = (), row_counts: Collection[int] = ()
) -> list[OutputColumn]:
    """Return the columns of outputs, without a column of row numbers.

    `labels` are the model's classes, and `row_counts` the numbers of rows that the file may have. They
    distinguish a header from a row of outputs.
    """
    with prefix_errors_with_path(path):
        return parse_predictions(read_text(path), labels, row_counts)


def parse_predictions(text: str, labels: Collection[Any], row_counts: Collection[int]) -> list[OutputColumn]:
    """Return the columns of outputs in `text`. The other arguments are those of `read_predictions`."""
    label_names = {cells.normalize_class_name(str(label)) for label in labels}

    def is_label(cell: str) -> bool:
        return cells.normalize_class_name(cell) in label_names

    table_rows, separator = _split_text(text, is_label)
    _reject_libsvm_probabilities(table_rows)
    header, body = _split_header(table_rows, is_label, row_counts)
    if len(body) == 1 and 1 not in row_counts:
        header = None
        body = [Row(body[0].line_number, [cell]) for cell in body[0].cells[: body[0].width]]
    limits.enforce_limit("rows", len(body), limits.MAX_ROWS)
    text_columns = _drop_row_index(_build_columns(header, body), separator)
    has_commas = any("," in column.text for column in text_columns)
    # Outputs are printed without thousands separators, so 1,234 has a decimal comma.
    default_mark = "," if has_commas and separator != "," else "."
    decimal_mark = cells.detect_decimal_mark(text_columns, separator, default_mark)
    return [_parse_column(column, decimal_mark, is_label) for column in text_columns]


def _split_text(text: str, is_label: Callable[[str], bool]) -> tuple[list[Row], str]:
    """Return the non-empty rows, and the separator of their cells."""
    if not _LIST_LINE_PATTERN.sub("", text).strip():
        # Java's Arrays.toString, JavaScript's console.log and Python's print write such lines.
        text = _LIST_LINE_PATTERN.sub(r"\1", text).replace("'", '"')
    elif re.match(r'\s*(?:\{|\[\s*[-\d\[{"tfn])', text):
        if re.match(r"\s*\{.*\}\s*\n\s*\{", text):  # JSON Lines
            text = f"[{_OBJECT_LINES_PATTERN.sub(',\n', text)}]"
        return _convert_json(parse_json(text)), ","
    separator = _find_separator(text, is_label)
    return list(rows.split_rows(text, separator)), separator


def _find_separator(text: str, is_label: Callable[[str], bool]) -> str:
    """Return the separator. A file with one column gets a tab, which no label or number contains."""
    sample = [row for row, _ in zip(rows.split_rows(text, "\t"), range(rows.SAMPLE_ROWS), strict=False)]
    lines = ["\t".join(row.nonempty_cells) for row in sample]
    last_lines = lines[len(lines) // 3 :]
    if 2 * sum(map(is_label, last_lines)) > len(last_lines) or _has_decimal_commas(lines):
        return "\t"
    separator = rows.find_separator(text)
    # `rows.find_separator` needs numbers, which a table of labels may lack.
    for candidate in (separator, *rows.FORMAT_NAMES):
        if 2 * sum(candidate in line for line in last_lines) > len(last_lines):
            return candidate
    if any(row.cells[-1] != row.cells[0] for row in sample):
        return "\t"
    return separator if separator != " " else "\t"


def _has_decimal_commas(lines: Sequence[str]) -> bool:
    """Return whether lines such as "0,25" are single numbers, and not pairs of integers."""
    matches = [match for line in lines if (match := _DECIMAL_COMMA_PATTERN.fullmatch(line))]
    other_lines = [line for line in lines if not _DECIMAL_COMMA_PATTERN.fullmatch(line)]
    fractions = [match[1] for match in matches if match[1]]
    if len(matches) <= len(other_lines) or not fractions:
        return False
    integer_parts = [match[0].partition(",")[0] for match in matches]
    if any(integer_parts == [str(start + index) for index in range(len(matches))] for start in (0, 1)):
        return False
    if any(len(line.split(",")) == 2 and ", " not in line for line in other_lines):
        return False  # a header with two names
    return set(fractions) != {"0", "1"}


def _convert_json(document: Any) -> list[Row]:
    """Return the rows of an array, or of an object whose values are arrays."""
    if isinstance(document, dict):
        arrays = {key: value for key, value in document.items() if isinstance(value, list)}
        if len({len(array) for array in arrays.values()}) != 1:
            raise InputError("the JSON object must hold arrays of one length, with one entry for each row")
        document = [dict(zip(arrays, entries, strict=True)) for entries in zip(*arrays.values(), strict=True)]
    records = [_flatten_json("", entry) for entry in document]
    table_rows = [Row(index + 1, list(record.values())) for index, record in enumerate(records)]
    if not records or not isinstance(document[0], dict):
        return table_rows
    for index, record in enumerate(records):
        if record.keys() != records[0].keys():
            raise InputError(f"entry {index} of the JSON array has other keys than entry 0")
    names = list(records[0])
    body = [Row(index + 1, [record[name] for name in names]) for index, record in enumerate(records)]
    return [Row(0, names), *body]


def _flatten_json(name: str, value: Any) -> dict[str, str]:
    """Return the text of each scalar in `value`, by its path."""
    if not isinstance(value, list | dict):
        return {name: value if isinstance(value, str) and value.strip() else json.dumps(value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    flattened: dict[str, str] = {}
    for key, item in items:
        flattened |= _flatten_json(f"{name}_{key}".removeprefix("_"), item)
    return flattened or {name: "null"}


def _reject_libsvm_probabilities(table_rows: Sequence[Row]) -> None:
    # With -b 1, svm-predict starts its output with a line such as "labels 1 -1".
    if table_rows and re.fullmatch(r"labels( [-+]?\d+){2,}", " ".join(table_rows[0].nonempty_cells)):
        raise InputError(
            f"line {table_rows[0].line_number}: these labels follow the probabilities, not the votes; "
            "predict without -b 1"
        )


def _split_header(
    table_rows: list[Row], is_label: Callable[[str], bool], row_counts: Collection[int]
) -> tuple[Row | None, list[Row]]:
    """Return the header and the rows of outputs. Titles, repeated headers and final remarks are skipped."""

    def is_output(cell: str) -> bool:
        return is_label(cell) or cells.is_number(cell) or _is_nonfinite(cell)

    def has_outputs(row: Row) -> bool:
        return 2 * sum(map(is_output, row.nonempty_cells)) >= len(row.nonempty_cells)

    # A row that recurs has a label of another model, unless it is a repeated header.
    counts = Counter(tuple(row.cells) for row in table_rows[: rows.SAMPLE_ROWS])

    def starts_body(index: int, row: Row) -> bool:
        is_recurring = counts[tuple(row.cells)] > 1 and len(table_rows) - index in row_counts
        return is_recurring or has_outputs(row)

    start = next((index for index, row in enumerate(table_rows) if starts_body(index, row)), None)
    if start is None:
        raise InputError("holds no number and no label of the model; write one output on each line")
    width = rows.infer_width(table_rows[start : start + rows.SAMPLE_ROWS])
    while len(table_rows) - start not in (1, *row_counts) and _is_remark(table_rows[start], width, is_output):
        start += 1
    header = None
    if start and table_rows[start - 1].width in (width, width - 1):
        header = table_rows[start - 1]
    body = [row for row in table_rows[start:] if header is None or row.cells != header.cells]
    while len(body) not in (1, *row_counts) and _is_remark(body[-1], width, is_output):
        body.pop()
    if len(body) - 1 in row_counts and _is_header_of_outputs(body[0], body[1:], is_label):
        return body[0], body[1:]
    return header, body


def _is_nonfinite(cell: str) -> bool:
    return cells.is_missing(cell) or bool(_NONFINITE_PATTERN.fullmatch(cell.strip()))


def _is_remark(row: Row, width: int, is_output: Callable[[str], bool]) -> bool:
    """Return whether `row` is a sentence, such as "Accuracy: 0.98", and not a row of outputs."""
    first_cell = row.nonempty_cells[0]
    if is_output(first_cell):
        return False
    return row.width != width or bool(re.search(r"[\s:=`]", first_cell))


def _is_header_of_outputs(first_row: Row, body: list[Row], is_label: Callable[[str], bool]) -> bool:
    """Return whether `first_row` has names that could be outputs: the classes, or pandas's 0, 1, 2, …"""
    names = [cell.strip() for cell in first_row.cells[: first_row.width]]
    if not names[0] or any(cells.is_text_cell(name) and not is_label(name) for name in names):
        return True
    is_counter = names == [str(index) for index in range(len(names))]
    has_fractions = any(re.search(r"[.,]\d*[1-9]", cell) for row in body for cell in row.cells)
    return has_fractions and (is_counter or all(map(is_label, names)))


def _build_columns(header: Row | None, body: list[Row]) -> list[Column]:
    width = rows.infer_width(body[: rows.SAMPLE_ROWS])
    for row in body:
        if not row.width <= width <= len(row.cells):
            raise InputError(
                f"line {row.line_number}: has {row.width} cells, but the table has {width}; "
                "write the outputs for one row on each line"
            )
    names: list[str | None] = [None] * width
    if header is not None:
        # R's write.table gives the row names no heading.
        names = [*[""] * (width - header.width), *(cell.strip() for cell in header.cells[: header.width])]
    line_numbers = [row.line_number for row in body]
    text_columns = [
        Column(index, names[index], CELL_SEPARATOR.join(row.cells[index] for row in body), line_numbers)
        for index in range(width)
    ]
    return [column for column in text_columns if column.text.strip(CELL_SEPARATOR + " ")]


def _drop_row_index(text_columns: list[Column], separator: str) -> list[Column]:
    """Remove the columns that number or name the rows."""
    table = TextTable("CSV", separator, text_columns, None, [])
    first_column, *other_columns = text_columns
    # A C program may print "0: 1".
    unnamed_counter = replace(first_column, text=first_column.text.replace(":", ""))
    if other_columns and index_columns.find_counter_start(unnamed_counter) in (0, 1):
        text_columns = other_columns
    return [
        column for column in text_columns if not index_columns.is_row_index(column, table)
    ] or text_columns


def _parse_column(column: Column, decimal_mark: str, is_label: Callable[[str], bool]) -> OutputColumn:
    entries = [cell.strip() for cell in column.split_cells()]
    numbers = np.array([cells.parse_cell(entry, decimal_mark) for entry in entries], dtype=float)
    unreadable_rows = [
        row
        for row in np.flatnonzero(np.isnan(numbers)).tolist()
        if not is_label(entries[row]) and not _is_nonfinite(entries[row])
    ]
    if unreadable_rows and np.isfinite(numbers).any():
        raise column.build_error(
            unreadable_rows[0],
            f"holds {format_value(entries[unreadable_rows[0]])} among numbers; write it like the others",
        )
    return OutputColumn(column.name or "", entries, numbers, _compute_print_errors(entries, numbers))


def _compute_print_errors(entries: list[str], numbers: FloatArray) -> FloatArray:
    """Return half a unit in the last digit, for a format with fixed decimals or fixed significant digits.

    A format may drop trailing zeros, so the longest numbers show how many digits it keeps.
    """
    printed_numbers = [
        Decimal(match[0].replace(",", ".")).as_tuple()
        for entry in set(entries)
        if (match := re.fullmatch(r"\d*[.,]?\d+(?:[eE][-+]?\d{1,3})?", entry.lstrip("+-−")))
    ]
    if not printed_numbers:
        return np.zeros(len(numbers))
    last_decimal = min(int(number.exponent) for number in printed_numbers)
    significant_digits = max(len(number.digits) for number in printed_numbers)
    with np.errstate(all="ignore"):
        last_significant = np.floor(np.log10(np.abs(numbers))) + 1 - significant_digits
        return 0.5 * 10.0 ** np.fmax(last_decimal, last_significant)
