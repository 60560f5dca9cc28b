"""The cells and columns of a table. Numbers are parsed as spreadsheets and people write them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value

CELL_SEPARATOR = "\0"  # no text file contains it, so a column can be stored as one compact string
INEXACT_INTEGER_ADVICE = "which float64 would round; subtract an offset from that feature, or leave it out"

_DEFAULT_ADVICE = "fix it or drop that line"
_TEXT_SAMPLE_CELLS = 200
# Thousands separators other than a point or a comma: spaces of three kinds, and apostrophes.
_GROUPING_CHARACTERS = " '’\u00a0\u202f"
_MISSING_PATTERN = re.compile(
    r"|[-–—?.]|n/?a|n\.a\.|[-+]?nan|null|missing|#n/a|#[a-z/0]+[!?]|#+|<na>", re.IGNORECASE
)
_INFINITY_PATTERN = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # 1.234 and 1,234
_BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}
_DELETE_SIMPLE_CHARACTERS = dict.fromkeys(map(ord, f"0123456789+-eE {CELL_SEPARATOR}"))
_OTHER_DECIMAL_MARK = {".": ",", ",": "."}
_DECIMAL_MARK_NAMES = {".": "point", ",": "comma"}


def _compile_number_pattern(decimal_mark: str) -> re.Pattern[str]:
    """Return the pattern of a number with `decimal_mark`, with or without thousands separators."""
    thousands_separators = _OTHER_DECIMAL_MARK[decimal_mark] + _GROUPING_CHARACTERS
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands_separators}])[0-9]{{3}}(?:\1[0-9]{{3}})*"
    return re.compile(
        rf"[-+]?(?:(?:[0-9]++|{grouped})(?:[{decimal_mark}][0-9]*+)?|[{decimal_mark}][0-9]++)(?:[eE][-+]?[0-9]++)?"
    )


_NUMBER_PATTERNS = {decimal_mark: _compile_number_pattern(decimal_mark) for decimal_mark in ".,"}
# For each decimal mark, the translation to Python's syntax.
_NUMBER_TRANSLATIONS = {
    decimal_mark: str.maketrans(
        {**dict.fromkeys(_GROUPING_CHARACTERS + _OTHER_DECIMAL_MARK[decimal_mark]), decimal_mark: "."}
    )
    for decimal_mark in ".,"
}


def parse_cell(cell: str, decimal_mark: str) -> float | None:
    """Return the cell's number under `decimal_mark`, or None. TRUE is 1 and FALSE is 0."""
    cell = cell.strip().replace("−", "-")
    if _NUMBER_PATTERNS[decimal_mark].fullmatch(cell):
        return float(cell.translate(_NUMBER_TRANSLATIONS[decimal_mark]))
    return _BOOLEAN_VALUES.get(cell.lower())


def is_number(cell: str) -> bool:
    return parse_cell(cell, ".") is not None or parse_cell(cell, ",") is not None


def is_inexact_integer(cell: str) -> bool:
    """Return whether float64 would round this integer, which could make distinct rows equal."""
    return bool(re.fullmatch(r"\s*[-+]?[0-9]{16,300}\s*", cell)) and int(cell) != float(cell)


def is_missing(cell: str) -> bool:
    return bool(_MISSING_PATTERN.fullmatch(cell.strip()))


def is_text_cell(cell: str) -> bool:
    """Return whether the cell holds text: not a number, an infinity or a missing value."""
    return not (is_number(cell) or is_missing(cell) or _INFINITY_PATTERN.fullmatch(cell.strip()))


def normalize_name(name: str) -> str:
    """Return a column name in a form that ignores letter case, spacing and hyphens."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def normalize_class_name(label: str) -> str:
    """Return a class name in a form that ignores letter case, spacing and a final full stop."""
    return unicodedata.normalize("NFKC", " ".join(label.split())).lower().rstrip(".")


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table.

    Attributes
    ----------
    position : int
        Its zero-based position in the file.
    name : str or None
        Its heading; None if the table has no header.
    text : str
        Its cells, joined by CELL_SEPARATOR.
    line_numbers : sequence of int
        The line number of each cell.
    """

    position: int
    name: str | None
    text: str
    line_numbers: Sequence[int]

    def __str__(self) -> str:
        if self.name:
            return f"column {format_value(self.name)}"
        return f"column {self.position}"

    @property
    def key(self) -> str:
        """The normalized name."""
        return normalize_name(self.name or "")

    def split_cells(self) -> list[str]:
        return self.text.split(CELL_SEPARATOR)

    def is_text(self) -> bool:
        """Return whether most of the first cells hold text."""
        sample = self.text.split(CELL_SEPARATOR, _TEXT_SAMPLE_CELLS)[:_TEXT_SAMPLE_CELLS]
        present_cells = [cell for cell in sample if not is_missing(cell)]
        return 2 * sum(map(is_text_cell, present_cells)) > len(present_cells)

    def build_error(self, row: int, message: str) -> InputError:
        return InputError(f"line {self.line_numbers[row]}: {self} {message}")

    def parse_numbers(
        self, decimal_mark: str, advice: str = _DEFAULT_ADVICE, *, require_finite: bool = True
    ) -> FloatArray:
        """Return the cells as numbers. `advice` ends the error message if the entire column holds text."""
        numbers = self._parse_simple_numbers(decimal_mark)
        if numbers is None:
            numbers = np.array(
                [
                    self._parse_number(row, cell, decimal_mark, advice, require_finite)
                    for row, cell in enumerate(self.split_cells())
                ]
            )
        if require_finite:
            self._reject_unrepresentable(numbers)
        return numbers

    def _parse_simple_numbers(self, decimal_mark: str) -> FloatArray | None:
        """The fast path. Return None unless all cells are only digits, signs, exponents and the mark."""
        if self.text.translate(_DELETE_SIMPLE_CHARACTERS).replace(decimal_mark, ""):
            return None
        cells = self.text.replace(decimal_mark, ".").split(CELL_SEPARATOR)
        try:
            return np.fromiter(map(float, cells), float, len(self.line_numbers))
        except ValueError:
            return None

    def _parse_number(
        self, row: int, cell: str, decimal_mark: str, advice: str, require_finite: bool
    ) -> float:
        cell = cell.strip()
        number = parse_cell(cell, decimal_mark)
        if number is not None:
            return number
        if not require_finite and (
            _INFINITY_PATTERN.fullmatch(cell) or re.fullmatch("[-+]?nan", cell.lower())
        ):
            return float(cell)
        if is_missing(cell):
            fault = f"holds {format_value(cell)}, a missing value" if cell else "is empty"
            raise self.build_error(row, f"{fault}; fill it in or drop that line")
        if is_number(cell):
            mark_name = _DECIMAL_MARK_NAMES[decimal_mark]
            advice = f"the decimal mark here is the {mark_name}, so write every number with it"
        elif is_number(re.sub(r"[%$€£¥()\s]", "", cell)):
            advice = "format the cells as plain numbers, without %, currency or brackets"
        elif not self.is_text():
            advice = _DEFAULT_ADVICE
        raise self.build_error(row, f"holds {format_value(cell)}, which is not a finite number; {advice}")

    def _reject_unrepresentable(self, numbers: FloatArray) -> None:
        """Reject a cell that overflows float64, or an integer that float64 rounds."""
        if not np.isfinite(numbers).all():
            row = int(np.isfinite(numbers).argmin())
            cell = self.split_cells()[row]
            raise self.build_error(row, f"holds {format_value(cell)}, which is too large; scale that column")
        if abs(numbers).max() >= 2.0**53:
            for row, cell in enumerate(self.split_cells()):
                if is_inexact_integer(cell):
                    raise self.build_error(row, f"holds {cell.strip()}, {INEXACT_INTEGER_ADVICE}")


def detect_decimal_mark(columns: Sequence[Column], separator: str, default: str | None = None) -> str:
    """Return the only decimal mark that the numbers allow.

    If 1.234 or 1,234 could mean either, return `default`, or raise InputError if there is none.
    """
    if separator == "," and not any("," in column.text for column in columns):
        return "."
    decimal_mark = next(filter(None, map(_find_unambiguous_mark, columns)), default)
    if default and decimal_mark == default:
        return default
    # In a comma-separated file with decimal points, a quoted "1,234" is a thousands separator.
    if (separator, decimal_mark) != (",", "."):
        for column in columns:
            _reject_ambiguous_numbers(column, _OTHER_DECIMAL_MARK[decimal_mark] if decimal_mark else ",.")
    return decimal_mark or "."


def _find_unambiguous_mark(column: Column) -> str | None:
    """Return the decimal mark of the first cell that is a number under only one of the two marks."""
    if "." in column.text or "," in column.text:
        for match in re.finditer(f"[^{CELL_SEPARATOR}]+", column.text):
            valid_marks = [
                decimal_mark for decimal_mark in ".," if parse_cell(match[0], decimal_mark) is not None
            ]
            if len(valid_marks) == 1:
                return valid_marks[0]
    return None


def _reject_ambiguous_numbers(column: Column, marks: str) -> None:
    """Raise InputError if every cell that contains one of `marks` could use it either way."""
    if not any(decimal_mark in column.text for decimal_mark in marks):
        return
    cells = [cell.strip() for cell in column.split_cells()]
    marked_rows = [
        row for row, cell in enumerate(cells) if any(decimal_mark in cell for decimal_mark in marks)
    ]
    if all(_AMBIGUOUS_NUMBER_PATTERN.fullmatch(cells[row]) for row in marked_rows):
        raise column.build_error(
            marked_rows[0],
            f"holds {cells[marked_rows[0]]!r}, whose mark may be decimal or separate thousands; "
            "specify the decimal mark with --decimal . or --decimal ,",
        )
