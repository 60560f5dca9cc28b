"""Split CSV and TSV text into rows: detect the separator, and skip the comments."""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from svmqp.base.errors import InputError
from svmqp.formats.cells import is_number
from svmqp.formats.files import enumerate_lines

FORMAT_NAMES = {  # by separator
    "\t": "TSV",
    ";": "CSV with semicolons",
    "|": "CSV with bars",
    ",": "CSV",
    " ": "spaced table",
}
SAMPLE_ROWS = 60
_SAMPLE_CELLS = 50
_MAX_COMMENT_CHARACTERS = 100_000  # below the field size limit of the csv module
_SEPARATOR_LINE_PATTERN = re.compile(r'"?sep=([\t;|,])"?\n', re.IGNORECASE)  # Excel's first line
# These are not comments: a spreadsheet's #N/A, #DIV/0! or ####, and the heading # of a column of row numbers.
_COMMENT_PATTERN = re.compile(r"[ \t]*#(?!N/A|[A-Z/0]+[!?]|#*[,;\t])")
_UNCOMMENTED_NUMBER_PATTERN = re.compile(r"^(?![ \t]*#).*?(?<!\w)\d", re.MULTILINE)


class Row(NamedTuple):
    line_number: int
    cells: list[str]

    @property
    def nonempty_cells(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def width(self) -> int:
        """The number of cells up to the last non-empty one."""
        return next(count for count in range(len(self.cells), 0, -1) if self.cells[count - 1].strip())


class _SeparatorEvidence(NamedTuple):
    """How well a separator splits the first rows into numbers."""

    number_count: int
    score: float  # the sum over the rows of the weighted fraction of their cells that are numbers


def find_separator(text: str, skips_comments: bool = True) -> str:
    """Return the separator that best splits the first lines into numbers."""
    if declaration := _SEPARATOR_LINE_PATTERN.match(text):
        return declaration[1]
    evidence = {separator: _evaluate_separator(separator, text, skips_comments) for separator in FORMAT_NAMES}
    # Commas and spaces also occur inside numbers and names, so the other separators need only half as many
    # numbers. They win a tie against spaces.
    unambiguous_separator = max("\t;|", key=lambda separator: evidence[separator].number_count)
    ambiguous_separator = max(", ", key=lambda separator: evidence[separator].score)
    weighted_count = 2 * evidence[unambiguous_separator].number_count
    if ambiguous_separator == " ":
        weighted_count += 1
    if weighted_count > max(evidence[ambiguous_separator].number_count, 1):
        return unambiguous_separator
    return ambiguous_separator


def find_consistent_separator(text: str, skips_comments: bool, numeric_separator: str) -> str:
    """Return a separator that gives the first rows equally many cells, for a table that has few numbers.

    `numeric_separator` is the result of `find_separator`. It is preferred if it yields numbers and is not a
    space, which texts contain. It is also returned if no separator is consistent.
    """
    candidates = list("\t;|,")
    if numeric_separator != " " and _evaluate_separator(numeric_separator, text, skips_comments).number_count:
        candidates.insert(0, numeric_separator)
    for separator in candidates:
        cell_counts = {len(row.cells) for row in _sample_rows(separator, text, skips_comments)}
        if len(cell_counts) == 1 and cell_counts != {1}:
            return separator
    return numeric_separator


def _sample_rows(separator: str, text: str, skips_comments: bool) -> list[Row]:
    """Return some of the first rows, without those that may be titles."""
    sample = []
    with contextlib.suppress(InputError):  # it is raised again if the file is read with this separator
        for row in itertools.islice(split_rows(text, separator, skips_comments), SAMPLE_ROWS):
            sample.append(row)
    return _skip_possible_titles(sample)


def _evaluate_separator(separator: str, text: str, skips_comments: bool) -> _SeparatorEvidence:
    number_count = 0
    score = 0.0
    for row in _sample_rows(separator, text, skips_comments):
        if len(row.cells) == 1:
            continue
        cells = [cell.strip() for cell in itertools.islice(filter(str.strip, row.cells), _SAMPLE_CELLS)]
        numbers = [cell for cell in cells if is_number(cell) and not cell.endswith(",")]
        number_count += len(numbers)
        score += sum(map(_get_number_weight, numbers)) / len(cells)
    return _SeparatorEvidence(number_count, score)


def _get_number_weight(cell: str) -> float:
    """Split at commas, "0,5 100,5" would give the number "5 100", and "0,5 cat" the label "5 cat".

    So a number with a comma is strong evidence for a separator, and one with a space is none.
    """
    if "," in cell:
        return 1.5
    if " " in cell:
        return 0.0
    return 1.0


def _skip_possible_titles(sample: list[Row]) -> list[Row]:
    return sample[len(sample) // 3 :]


def split_rows(text: str, separator: str, skips_comments: bool = True) -> Iterator[Row]:
    """Yield the non-empty rows. With `skips_comments`, lines that start with # are skipped."""
    reader = csv.reader(
        _iter_data_lines(text, separator, skips_comments), delimiter=separator, skipinitialspace=True
    )
    line_number = 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                spans_lines = reader.line_num > line_number
                if spans_lines and any(_contains_data_line(cell, separator) for cell in cells):
                    raise csv.Error("a quoted cell runs over several rows")
                yield Row(line_number, cells)
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line_number}: {error}; is a closing quote missing, or is this not CSV?"
        ) from None


def _iter_data_lines(text: str, separator: str, skips_comments: bool) -> Iterator[str]:
    """Yield every line for the csv module. A skipped line is yielded empty, which preserves line numbers."""
    has_separator_line = bool(_SEPARATOR_LINE_PATTERN.match(text))
    for line_number, line in enumerate_lines(text):
        is_comment = skips_comments and "#" in line and _COMMENT_PATTERN.match(line)
        if is_comment or (has_separator_line and line_number == 1):
            yield "\n"
        elif separator == " ":
            yield line.replace("\t", " ").strip() + "\n"
        else:
            yield line + "\n"


def _contains_data_line(cell: str, separator: str) -> bool:
    """Return whether a quoted cell contains a line of data, as it does after an unmatched quote."""
    later_lines = cell.split("\n")[1:]
    return any(separator in line and any(map(is_number, line.split(separator))) for line in later_lines)


def can_have_comments(text: str) -> bool:
    """Return False if every line of numbers starts with #, as with the row names #1 and #2."""
    return bool(_UNCOMMENTED_NUMBER_PATTERN.search(text))


def find_comments(text: str) -> list[tuple[int, str]]:
    """Return the number of each comment line, and its text without the #."""
    if "#" not in text:
        return []
    return [
        (line_number, line.strip().lstrip("#"))
        for line_number, line in enumerate_lines(text)
        if _COMMENT_PATTERN.match(line)
    ]


def is_commented_row(comment: str, separator: str, width: int) -> bool:
    """Return whether the text of a comment has the cells of a data row."""
    if separator == " ":
        cells = comment.split()
        min_number_count = max(width // 2, 1)  # any sentence could have the right number of words
    else:
        cells = next(csv.reader([comment[:_MAX_COMMENT_CHARACTERS]], delimiter=separator), [])
        min_number_count = 1
    return len(cells) >= width and not any(cells[width:]) and sum(map(is_number, cells)) >= min_number_count


def find_comment_above(text: str, separator: str, line_number: int) -> Row | None:
    """Return the comment just above `line_number`, split into cells, if there is one."""
    earlier_lines = (content for _, content in itertools.islice(enumerate_lines(text), line_number - 1))
    nonempty_lines = [content for content in earlier_lines if content.strip()]
    if not nonempty_lines or not _COMMENT_PATTERN.match(nonempty_lines[-1]):
        return None
    row = next(split_rows(nonempty_lines[-1].lstrip().lstrip("#"), separator), None)
    if row is None:
        return None
    return Row(line_number - 1, row.cells)


def infer_width(sample: list[Row]) -> int:
    """Return the most frequent width among the rows that hold numbers."""
    numeric_rows = [row for row in _skip_possible_titles(sample) if row.has_number]
    counts = Counter(row.width for row in numeric_rows or sample)
    return max(counts, key=lambda width: (counts[width], width))
