"""Parse CSV and TSV text into named columns of text."""

import itertools
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from svmqp.base import limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.formats import cells, headers, rows
from svmqp.formats.cells import CELL_SEPARATOR, Column, is_number, is_text_cell
from svmqp.formats.dataset import TableOptions
from svmqp.formats.files import enumerate_lines
from svmqp.formats.rows import FORMAT_NAMES, SAMPLE_ROWS, Row

_MAX_COLUMNS = 1_000_000
_WIDE_TABLE_ADVICE = "use npz or LIBSVM text"
# Rows are transposed into columns a block at a time, so that few cells exist as separate strings.
_BLOCK_CELLS = 8_000
_MIN_BLOCK_ROWS = 16


@dataclass(frozen=True)
class TextTable:
    """The columns of a table, before they have roles and numeric values.

    Attributes
    ----------
    format : str
        The name of the file format.
    separator : str
        The character between cells.
    columns : list of Column
        The columns that have a name or a value.
    decimal : str or None
        The decimal mark, if it is specified.
    notes : list of str
        Each inference that was made in parsing.
    target_is_last : bool
        Whether the format defines the last column as the default target.
    default_decimal : str or None
        The decimal mark to assume if the numbers are ambiguous.
    """

    format: str
    separator: str
    columns: list[Column]
    decimal: str | None
    notes: list[str]
    target_is_last: bool = False
    default_decimal: str | None = None

    def get_decimal_mark(self, numeric_columns: Sequence[Column]) -> str:
        return self.decimal or cells.detect_decimal_mark(
            numeric_columns, self.separator, self.default_decimal
        )


def parse_table(
    text: str, options: TableOptions, expected_names: Iterable[object] = (), has_words: bool = False
) -> TextTable:
    """Return the table. A row that has one of the column names `expected_names` is the header.

    With `has_words` the features may be words, so the table may have no number at all.
    """
    if options.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {format_value(options.decimal)}")
    _enforce_width_limit(text)
    skips_comments = rows.can_have_comments(text) if options.comments is None else options.comments
    separator = rows.find_separator(text, skips_comments)
    if has_words:
        separator = rows.find_consistent_separator(text, skips_comments, separator)
    remaining_rows = rows.split_rows(text, separator, skips_comments)
    sample = list(itertools.islice(remaining_rows, SAMPLE_ROWS))
    if not sample:
        raise InputError("holds no data")
    width = rows.infer_width(sample)
    comments = rows.find_comments(text) if skips_comments else []
    if options.comments is None:
        _reject_commented_rows(comments, separator, width)

    known_names = _collect_known_names(expected_names)
    title_count = headers.count_title_rows(sample, width, known_names)
    notes = [f"line {row.line_number} is skipped as a title" for row in sample[:title_count]]
    if comments:
        notes.append(f"lines that start with # are comments ({len(comments):,})")

    data_rows = sample[title_count:]
    header = None
    if options.header or (
        options.header is None and headers.is_header(data_rows[0], data_rows[1:], known_names)
    ):
        header = data_rows.pop(0)
    elif options.header is None:
        header = headers.find_commented_header(text, separator, data_rows[0].line_number, width)
    if not data_rows:
        raise InputError(f"line {sample[-1].line_number}: there is no row of numbers below this one")
    names: Sequence[str | None] = [None] * width
    if header is not None:
        names = headers.get_column_names(header, data_rows, width, separator)

    body = _iter_valid_rows(itertools.chain(data_rows, remaining_rows), len(names), header, notes)
    return TextTable(FORMAT_NAMES[separator], separator, _build_columns(body, names), options.decimal, notes)


def _enforce_width_limit(text: str) -> None:
    """Reject a very wide table before any line is split into cells."""
    for line_number, line in itertools.islice(enumerate_lines(text), SAMPLE_ROWS):
        cell_count = max(map(line.count, ",;\t|")) + 1
        limits.enforce_limit(f"line {line_number}: cells", cell_count, _MAX_COLUMNS, _WIDE_TABLE_ADVICE)


def _reject_commented_rows(comments: list[tuple[int, str]], separator: str, width: int) -> None:
    for line_number, comment in comments:
        if rows.is_commented_row(comment, separator, width):
            raise InputError(
                f"line {line_number}: starts with #, but has the cells of a row; "
                "skip such lines with --comments, or read them as rows with --no-comments"
            )


def _collect_known_names(expected_names: Iterable[object]) -> set[str]:
    """Return the normalized names that identify a header. A column position does not."""
    names = [name for name in expected_names if isinstance(name, str) and not is_number(name)]
    return {*headers.TARGET_NAMES, "y", *map(cells.normalize_name, names)}


def _build_columns(body: Iterator[Row], names: Sequence[str | None]) -> list[Column]:
    width = len(names)
    limits.enforce_limit("columns", width, _MAX_COLUMNS, _WIDE_TABLE_ADVICE)
    line_numbers = array("q")
    column_chunks: list[list[str]] = [[] for _ in range(width)]
    for block in itertools.batched(body, max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // width), strict=False):
        line_numbers.extend([row.line_number for row in block])
        limits.enforce_limit("rows", len(line_numbers), limits.MAX_ROWS)
        cell_count = len(line_numbers) * width
        limits.enforce_limit("cells", cell_count, limits.MAX_DENSE_ENTRIES, "use LIBSVM text for sparse data")
        block_columns = zip(*[row.cells for row in block], strict=True)
        for chunks, block_cells in zip(column_chunks, block_columns, strict=True):
            chunks.append(CELL_SEPARATOR.join(block_cells))
    if not line_numbers:
        raise InputError("holds no row of numbers")

    columns = []
    for position, (name, chunks) in enumerate(zip(names, column_chunks, strict=True)):
        text = CELL_SEPARATOR.join(chunks)
        chunks.clear()  # so that the text is never held twice
        if name or text.strip(CELL_SEPARATOR + " "):
            columns.append(Column(position, name, text, line_numbers))
    return columns


def _iter_valid_rows(body: Iterable[Row], width: int, header: Row | None, notes: list[str]) -> Iterator[Row]:
    """Yield rows of exactly `width` cells. Repeated headers and a footer of remarks are skipped."""
    first_remark = None
    for row in body:
        if header and row.cells == header.cells and any(map(is_text_cell, row.cells)):
            continue
        is_complete = len(row.cells) == width and row.cells[-1]
        if is_complete and first_remark is None:
            yield row
        elif _is_remark(row):
            first_remark = first_remark or row
        elif first_remark is not None:
            text = format_value(first_remark.cells[0])
            raise InputError(
                f"line {first_remark.line_number}: {text} interrupts the table; start that line with #"
            )
        else:
            yield _trim_row(row, width)
    if first_remark is not None:
        notes.append(f"the remarks from line {first_remark.line_number} on are skipped")


def _is_remark(row: Row) -> bool:
    return row.width == 1 and is_text_cell(row.cells[0]) and bool(re.search(r"[\s:`]", row.cells[0].strip()))


def _trim_row(row: Row, width: int) -> Row:
    """Drop the empty cells after the first `width`. Raise InputError if the row is ragged."""
    if len(row.cells) >= width >= row.width:
        return Row(row.line_number, row.cells[:width])
    advice = "fill in or drop that line" if row.width < width else "quote a cell that has the separator"
    raise InputError(f"line {row.line_number}: has {row.width} cells, but the table has {width}; {advice}")
