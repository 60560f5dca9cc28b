"""Recognize the columns of a table that number or name its rows."""

import re

from svmqp.formats import cells
from svmqp.formats.cells import CELL_SEPARATOR, Column
from svmqp.formats.tables import TextTable

_INDEX_NAME_PATTERN = re.compile(
    r"|#|id|idx|index|row|row_?(id|no|number|names?)|(no|nr)\.?|unnamed:_0(\.\d)?|\.\.\.1"
)
_IDENTIFIER_NAME_PATTERN = re.compile(r"[a-z](?:Id|ID)$|(?i:[\s_.-]id|uuid)$|^(?i:id)[\s_.-]")  # not "acid"
# Names that say nothing about the content, such as "x1" and "feature_3".
_GENERIC_NAME_PATTERN = re.compile(
    r"[a-z]?|(?:[a-z]|feat|feature|col|column|var|att|attr|pixel|pc|dim)?[_.]?\d+"
)
_MIN_COUNTER_ROWS = 10  # in fewer rows, a feature may count up by chance


def is_row_index(column: Column, table: TextTable) -> bool:
    """Return whether the column is named like a row index, and holds integers or text."""
    if column.name is None:
        return False
    may_be_index = column is table.columns[0] or column.key.startswith(("id", "unnamed"))
    has_index_name = may_be_index and _INDEX_NAME_PATTERN.fullmatch(column.key)
    if not (has_index_name or has_identifier_name(column)) or has_fractions(column):
        return False
    # "no", "index" and "store_id" are also names of real features, whose values repeat.
    return _has_distinct_cells(column) or column.key in ("", "id") or column.key.startswith("unnamed")


def find_counter_start(column: Column) -> int | None:
    """Return the first cell's integer if each later cell is larger by 1, and otherwise None."""
    match = re.fullmatch(r"\s*(\d{1,18})(?:\.0*)?\s*", column.text.partition(CELL_SEPARATOR)[0])
    if not match:
        return None
    start = int(match[1])
    last_value = cells.parse_cell(column.text.rpartition(CELL_SEPARATOR)[2], ".")
    if last_value != start + len(column.line_numbers) - 1:
        return None
    if all(
        cells.parse_cell(cell, ".") == expected for expected, cell in enumerate(column.split_cells(), start)
    ):
        return start
    return None


def is_row_counter(column: Column) -> bool:
    row_count = len(column.line_numbers)
    if row_count <= 3:
        return False
    start = find_counter_start(column)
    if start is None:
        return False
    return row_count >= _MIN_COUNTER_ROWS or (start < 2 and not has_generic_name(column))


def is_frame_index(column: Column, table: TextTable) -> bool:
    """Return whether a column that is no feature is a row index, or is first and has a key for each row."""
    if is_row_index(column, table):
        return True
    if column is not table.columns[0]:
        return False
    return is_row_counter(column) or (column.is_text() and _has_distinct_cells(column))


def find_index_column(unused_columns: list[Column], table: TextTable) -> Column | None:
    """Return the column that labels a DataFrame's rows, if there is one."""
    return next((column for column in unused_columns if is_frame_index(column, table)), None)


def has_fractions(column: Column) -> bool:
    return bool(re.search(r"\d[.,]\d*[1-9]", column.text)) and not column.is_text()


def has_generic_name(column: Column) -> bool:
    return bool(_GENERIC_NAME_PATTERN.fullmatch(column.key))


def _has_distinct_cells(column: Column) -> bool:
    return len(set(column.split_cells())) == len(column.line_numbers)


def has_identifier_name(column: Column) -> bool:
    return bool(_IDENTIFIER_NAME_PATTERN.search(column.name or ""))
