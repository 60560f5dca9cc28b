"""Coefficients as delimited text.

A field is either a column below a header, or a line that starts with its name. One file may have both.
"""

import itertools

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.formats import cells, index_columns, tables
from svmqp.formats.cells import CELL_SEPARATOR, Column
from svmqp.formats.coefficient_fields import FORMAT_ADVICE, find_answer_field, map_field_names
from svmqp.formats.rows import Row, find_comment_above, find_separator, split_rows

_SCALAR_FIELDS = ("bias", "objective", "converged", "iterations")


def parse_coefficient_table(text: str, decimal_mark: str | None) -> dict[str, FloatArray | float | bool]:
    """Return the value of each field. If `decimal_mark` is None, it is detected from the numbers."""
    separator = find_separator(text)
    field_columns = _extract_columns(text, separator)
    if not field_columns:
        raise InputError(f"is not a model or a file of coefficients; for the latter, {FORMAT_ADVICE}")
    field_columns = _drop_data_columns(field_columns)
    decimal_mark = decimal_mark or _detect_decimal_mark(field_columns, separator)
    columns_by_field = map_field_names((str(column.name), column) for column in field_columns)
    return {field: _parse_field(field, column, decimal_mark) for field, column in columns_by_field.items()}


def _extract_columns(text: str, separator: str) -> list[Column]:
    """Return the cells of each field. Lines of words before the first field are titles, and are skipped."""
    line_fields: list[Column] = []
    table_rows: list[Row] = []
    for row in split_rows(text, separator):
        if _is_field_line(row):
            line_fields.append(_convert_field_line(row))
        elif table_rows or _has_field_name(row):
            table_rows.append(row)
        elif not cells.is_text_cell(row.nonempty_cells[0]):
            table_rows += [_find_commented_header(text, separator, row), row]
    if not table_rows:
        return line_fields
    return line_fields + _drop_row_index(_split_columns(table_rows[0], table_rows[1:]), separator)


def _drop_data_columns(table_columns: list[Column]) -> list[Column]:
    """Keep only the fields of a table of decision values, which may list each row's label or features too."""
    fields = [find_answer_field(str(column.name)) for column in table_columns]
    if "values" not in fields or "coef" in fields or "w" in fields:
        return table_columns
    return [
        column
        for column, field in zip(table_columns, fields, strict=True)
        if field in ("values", "test_values")
    ]


def _has_field_name(row: Row) -> bool:
    return any(map(find_answer_field, row.nonempty_cells))


def _is_field_line(row: Row) -> bool:
    """Return whether `row` is a field's name followed by its values, as in `bias: 0.25`."""
    name, *values = row.nonempty_cells
    return find_answer_field(name.rstrip(":=")) is not None and not all(map(cells.is_text_cell, values))


def _convert_field_line(row: Row) -> Column:
    name, next_cell, *_ = row.nonempty_cells
    # Empty cells between the values are retained, so that they are reported as missing.
    row_cells = [cell.strip() for cell in row.cells[: row.width]]
    start = row_cells.index(name) + 1
    if next_cell == "=":
        start += 1
    values = row_cells[start:]
    return Column(0, name.rstrip(":="), CELL_SEPARATOR.join(values), [row.line_number] * len(values))


def _find_commented_header(text: str, separator: str, first_row: Row) -> Row:
    """Return the header that numpy.savetxt writes as a comment above the first row of numbers."""
    header = find_comment_above(text, separator, first_row.line_number)
    if header is None or not _has_field_name(header):
        raise InputError(
            f"line {first_row.line_number}: has numbers with no name above them; {FORMAT_ADVICE}"
        )
    return header


def _split_columns(header: Row, body: list[Row]) -> list[Column]:
    names = [cell.strip() for cell in header.cells[: header.width]]
    for row in body:
        if row.width > len(names):
            raise InputError(
                f"line {row.line_number}: has {row.width} cells under {len(names)} names; "
                "name every column, and write numbers with a decimal point"
            )
    table_columns = []
    transposed = itertools.zip_longest(names, *(row.cells for row in body), fillvalue="")
    for position, (name, *column_cells) in enumerate(transposed):
        # Columns differ in length: w is shorter than coef, and bias has one cell.
        while column_cells and not column_cells[-1].strip():
            column_cells.pop()
        if column_cells:
            line_numbers = [row.line_number for row in body[: len(column_cells)]]
            table_columns.append(Column(position, name, CELL_SEPARATOR.join(column_cells), line_numbers))
    return table_columns


def _drop_row_index(table_columns: list[Column], separator: str) -> list[Column]:
    """Remove a first column that numbers the rows, which must then be consecutive from 0 or 1."""
    table = tables.TextTable("CSV", separator, table_columns, None, [])
    if not table_columns or not index_columns.is_row_index(table_columns[0], table):
        return table_columns
    index_column, *field_columns = table_columns
    if index_columns.find_counter_start(index_column) not in (0, 1):
        raise index_column.build_error(
            0, "must count the rows in order; list every row, with coef 0 if it is not a support vector"
        )
    return field_columns


def _detect_decimal_mark(field_columns: list[Column], separator: str) -> str:
    """Return the decimal mark. 1.234 is ambiguous only in a file with semicolons or with commas in cells."""
    may_have_decimal_commas = separator == ";" or any("," in column.text for column in field_columns)
    return cells.detect_decimal_mark(field_columns, separator, None if may_have_decimal_commas else ".")


def _parse_field(field: str, column: Column, decimal_mark: str) -> FloatArray | float | bool:
    numbers = column.parse_numbers(decimal_mark, require_finite=False)
    if field not in _SCALAR_FIELDS:
        return numbers
    # A scalar may be repeated on every row.
    if len(np.unique(numbers)) > 1:
        row = int(np.argmax(numbers[1:] != numbers[0])) + 1
        raise column.build_error(row, "holds a second, different number; give it once, with a decimal point")
    if field == "converged":
        return bool(numbers[0])
    return float(numbers[0])
