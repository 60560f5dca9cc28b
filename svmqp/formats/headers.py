"""Identify the rows above a table's data: titles, and the header with the column names.

`known_names` is always the set of normalized names that identify a header: the usual names of a target, and
the column names that the user passed.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.formats.cells import Column, is_number, is_text_cell, normalize_name, parse_cell
from svmqp.formats.rows import Row, find_comment_above

TARGET_NAMES = ("target", "targets", "label", "labels", "class", "classes", "class_label")
WEIGHT_NAMES = ("weights", "sample_weight", "sample_weights")
_HEADER_ADVICE = "say which with --header or --no-header"
_MAX_TITLE_TO_HEADER_ROWS = 7
_MIN_ROWS_PER_CLASS = 20


class _UniqueText(NamedTuple):
    """A text cell of the first row that does not occur in the column below it."""

    text: str
    is_above_numbers: bool
    distinct_count: int  # of the cells below


def find_by_name(columns: list[Column], names: Sequence[str], role: str) -> Column | None:
    """Return the column that has one of the normalized `names`. `role` is the option that chooses it."""
    matches = [column for column in columns if column.key in names]
    if len(matches) > 1:
        raise InputError(f"both {matches[0]} and {matches[1]} could be the {role}; choose with --{role}")
    return next(iter(matches), None)


def count_title_rows(sample: list[Row], width: int, known_names: set[str]) -> int:
    """Return the number of rows above the table. Each starts with text, and is not the header."""
    max_nonempty_count = max(len(row.nonempty_cells) for row in sample if row.width == width)
    first_cell_counts = Counter(row.cells[0] for row in sample)
    has_word_rows = _has_word_rows(sample[len(sample) // 2 :])
    for index, row in enumerate(sample[:-1]):
        # A class label whose numbers are missing is not a title: it starts other rows too.
        if max_nonempty_count > 1 and _has_single_text_cell(row) and first_cell_counts[row.cells[0]] == 1:
            continue
        if row.width >= width and (has_word_rows or _has_known_names(row, known_names)):
            return index  # a row of words below it is data, and no sign that this row is a title
        next_rows = [
            other
            for other in sample[index + 1 : index + 1 + _MAX_TITLE_TO_HEADER_ROWS]
            if not (_has_empty_cell(other) and _shares_cell(other, sample))
        ]
        if not _is_title_with_separators(row, next_rows, max_nonempty_count, known_names):
            return index
    return len(sample) - 1


def _has_word_rows(rows: list[Row]) -> bool:
    """Return whether most of `rows` have several cells, and no number."""
    return 2 * sum(row.width > 1 and not row.has_number for row in rows) > len(rows) > 1


def _has_known_names(row: Row, known_names: set[str]) -> bool:
    """Return whether most cells of `row` are among `known_names`."""
    cells = row.nonempty_cells
    return 2 * sum(normalize_name(cell) in known_names for cell in cells) > len(cells)


def _has_empty_cell(row: Row) -> bool:
    """Return whether a value is missing. The first cell does not count, because an index has no name."""
    return not all(map(str.strip, row.cells[1 : row.width]))


def _shares_cell(row: Row, other_rows: list[Row]) -> bool:
    """Return whether a cell recurs in its column, as a category or a label does and a name does not."""
    return any(
        cell and cell == other_cell
        for other in other_rows
        if other.cells != row.cells
        for cell, other_cell in zip(row.cells, other.cells, strict=False)
    )


def _has_single_text_cell(row: Row) -> bool:
    cells = row.nonempty_cells
    return len(cells) == 1 and bool(row.cells[0].strip()) and is_text_cell(cells[0])


def _is_title_with_separators(
    row: Row, next_rows: list[Row], max_nonempty_count: int, known_names: set[str]
) -> bool:
    """A title that contains the separator is identified by the header below it."""
    cells = row.nonempty_cells
    has_header_below = any(
        other.cells != row.cells
        and len(other.nonempty_cells) >= max(max_nonempty_count - 1, len(cells))
        and all(map(is_text_cell, other.nonempty_cells))
        for other in next_rows
    )
    if not (has_header_below and is_text_cell(cells[0])):
        return False
    if len(cells) != max_nonempty_count:
        return True
    return all(is_text_cell(cell) and normalize_name(cell) not in known_names for cell in cells)


def is_header(first_row: Row, rows_below: list[Row], known_names: set[str]) -> bool:
    """Return whether `first_row` holds column names. Raise InputError if it could be either names or data."""
    cells = first_row.nonempty_cells
    if all(map(is_text_cell, cells)):
        can_be_data = _has_word_rows(rows_below) or _has_empty_cell(first_row)
        if can_be_data and known_names.isdisjoint(map(normalize_name, cells)):
            return not _shares_cell(first_row, rows_below)
        return len(cells) > 1 or not any(cells[0] in row.nonempty_cells for row in rows_below)

    columns = list(itertools.zip_longest(*(row.cells for row in rows_below), fillvalue=""))
    unique_texts = _find_unique_texts(first_row, columns)
    for unique_text in unique_texts:
        # A single letter above text, such as "y", may be a class label.
        if normalize_name(unique_text.text) in known_names and (
            unique_text.is_above_numbers or len(unique_text.text) > 1
        ):
            return True
    texts_above_numbers = [unique_text.text for unique_text in unique_texts if unique_text.is_above_numbers]
    numeric_cells = [cell for cell in cells if is_number(cell)]
    if len(texts_above_numbers) > len(numeric_cells):
        return True

    has_integer_names = len(numeric_cells) > 1 and rows_below and all(map(str.isdigit, numeric_cells))
    if has_integer_names and _is_integer_header(first_row, columns, bool(texts_above_numbers)):
        return True

    # A text that occurs once above a column of few, frequent labels is unlikely to be one of them.
    texts_above_labels = [
        unique_text.text
        for unique_text in unique_texts
        if 1 < unique_text.distinct_count < len(rows_below) / _MIN_ROWS_PER_CLASS
    ]
    if unexpected_texts := texts_above_numbers + texts_above_labels:
        raise InputError(
            f"line {first_row.line_number}: {format_value(unexpected_texts[0])} stands among numbers, "
            f"so this may be a header or a faulty row; fix it, or {_HEADER_ADVICE}"
        )
    return False


def _find_unique_texts(first_row: Row, columns: list[tuple[str, ...]]) -> list[_UniqueText]:
    unique_texts = []
    for cell, column in zip(first_row.cells, columns, strict=False):
        if not is_text_cell(cell):
            continue
        distinct_cells = {other.strip().casefold() for other in column}
        if cell.strip().casefold() not in distinct_cells:
            is_above_numbers = 2 * sum(map(is_text_cell, column)) < len(column)
            unique_texts.append(_UniqueText(cell.strip(), is_above_numbers, len(distinct_cells)))
    return unique_texts


def _is_integer_header(first_row: Row, columns: list[tuple[str, ...]], has_text_above_numbers: bool) -> bool:
    """Return whether `first_row` holds pandas's column names 0, 1, 2, … Raise InputError if ambiguous."""
    integer_names = [int(cell) for cell in first_row.nonempty_cells if cell.isdigit()]
    numeric_columns = [
        column for cell, column in zip(first_row.cells, columns, strict=False) if is_number(cell)
    ]
    if integer_names == list(range(len(integer_names))):
        has_index_column = not first_row.cells[0].strip()
        has_fractions = any(re.search("[.,]", cell) for column in numeric_columns for cell in column)
        if has_text_above_numbers or has_index_column or (has_fractions and len(integer_names) > 3):
            return True
    if _can_be_column_names(integer_names, numeric_columns):
        row_text = format_value(", ".join(first_row.nonempty_cells))
        raise InputError(
            f"line {first_row.line_number}: {row_text} may be column names or a row of data; {_HEADER_ADVICE}"
        )
    return False


def _can_be_column_names(numbers: list[int], columns: list[tuple[str, ...]]) -> bool:
    """Return whether a first row of integers is ordered as names are, and differs from the rows below."""
    neighbors = list(itertools.pairwise(numbers))
    fractional_count = sum(all(re.search("[.,eE]", cell) for cell in column) for column in columns)
    # pandas.concat restarts the names from 0 for each table.
    is_counting = numbers[0] <= 1 and all(right in (0, left + 1) for left, right in neighbors)
    if not is_counting:
        is_increasing = all(left < right for left, right in neighbors)
        return is_increasing and fractional_count >= max(len(numbers) - 1, 2) and len(columns[0]) > 2
    if max(numbers) >= 2 + 2 * numbers[0]:
        return True
    if _is_unknown_class(numbers[0], columns[0]) or _is_unknown_class(numbers[-1], columns[-1]):
        return True
    return fractional_count > 0 and (numbers[0] == 0 or max(numbers) > 2)


def _is_unknown_class(number: int, column: tuple[str, ...]) -> bool:
    """Return whether the column repeats a few values other than `number`, like labels ±1 below a 0."""
    values = {parse_cell(cell, ".") for cell in column}
    return number not in values and 2 * len(values) <= len(column)


def find_commented_header(text: str, separator: str, line_number: int, width: int) -> Row | None:
    """Return the header in a comment just above `line_number`, as numpy.savetxt writes it, or None."""
    row = find_comment_above(text, separator, line_number)
    if row is None or row.width != width or not all(map(is_text_cell, row.nonempty_cells)):
        return None
    # With spaces as separators any sentence could match, so the comment must name a target.
    if separator == " " and not any(normalize_name(cell) in (*TARGET_NAMES, "y") for cell in row.cells):
        return None
    return row


def get_column_names(header: Row, rows_below: list[Row], width: int, separator: str) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    if len(names) == width - 1 and _has_row_names(rows_below, separator):
        return ["", *names]  # R's write.table gives the row names no heading
    if len(names) < width:
        raise InputError(
            f"line {header.line_number}: the header has {len(names)} names, but the rows have {width} cells; "
            "name every column, and with decimal commas separate the cells with semicolons"
        )
    return names[: max(width, header.width)]


def _has_row_names(rows: list[Row], separator: str) -> bool:
    first_cells = [row.cells[0].strip() for row in rows]
    is_counter = any(first_cells == [str(start + offset) for offset in range(len(rows))] for start in (0, 1))
    # With commas as separators, a counter may be the integer part of a number with a decimal comma.
    if is_counter and separator != ",":
        return True
    return len(set(filter(is_text_cell, first_cells))) == len(rows)
