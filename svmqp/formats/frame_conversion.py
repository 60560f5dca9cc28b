"""Convert the text columns of a table to a DataFrame, with the types that `pandas.read_csv` gives them."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from svmqp.base.inputs import format_value
from svmqp.formats import cells
from svmqp.formats.cells import CELL_SEPARATOR, Column
from svmqp.formats.dataset import FrameSchema

# The default `na_values` of pandas.read_csv. In a column of words, "?" and "-" are words.
_PANDAS_MISSING_PATTERN = re.compile(
    r"|#N/A( N/A)?|#NA|-?1\.#(IND|QNAN)|-?NaN|-?nan|<NA>|N/A|NA|NULL|None|n/a|null"
)
_BOOLEAN_PATTERN = re.compile(r"\s*(?:true|false)\s*", re.IGNORECASE)
_INTEGER_PATTERN = re.compile(r"[-+]?[0-9]{1,18}")
_UNDECODED_BYTE_PATTERN = re.compile(r"\\x[89a-f][0-9a-f]")  # as `decode_text` writes it


def is_numeric_column(column: Column, name: str | None, schema: FrameSchema) -> bool:
    """Return whether the model takes the column `name` as numbers, some of which may be missing."""
    if schema.is_text or name in schema.categories:
        return False
    return not any(_is_word(cell) for cell in set(column.split_cells()))


def build_frame(
    features: Sequence[Column],
    names: Sequence[str | None],
    numeric_columns: Collection[Column],
    decimal_mark: str,
    schema: FrameSchema,
    index_column: Column | None,
) -> Any:
    """Return a DataFrame of `features`. A column whose entry of `names` is None is named by its position."""
    import pandas as pd

    arrays: dict[str | int, Any] = {}
    for position, (column, name) in enumerate(zip(features, names, strict=True)):
        if column in numeric_columns:
            values = _parse_numeric_column(column, decimal_mark)
        else:
            values = _parse_words(column, schema.categories.get(name or "", ()))
        arrays[position if name is None else name] = values
    frame = pd.DataFrame(arrays)
    if index_column is not None:
        frame.index = pd.Index(_parse_index(index_column), name=index_column.name or None)
    return frame


def _is_missing_number(cell: str) -> bool:
    return cells.is_missing(cell) or bool(_PANDAS_MISSING_PATTERN.fullmatch(cell.strip()))


def _is_word(cell: str) -> bool:
    return cells.is_text_cell(cell) and not _is_missing_number(cell)


def _parse_numeric_column(column: Column, decimal_mark: str) -> np.ndarray:
    """Return integers or booleans if every cell is one, or else floats, with NaN for a missing value."""
    row_cells = column.split_cells()
    if all(map(_INTEGER_PATTERN.fullmatch, row_cells)):
        return np.array(row_cells, dtype=np.int64)
    missing_cells = set(filter(_is_missing_number, set(row_cells)))
    text = CELL_SEPARATOR.join("nan" if cell in missing_cells else cell for cell in row_cells)
    filled_column = Column(column.position, column.name, text, column.line_numbers)
    numbers = filled_column.parse_numbers(decimal_mark, require_finite=False)
    present_cells = set(row_cells) - missing_cells
    if not (present_cells and all(map(_BOOLEAN_PATTERN.fullmatch, present_cells))):
        return numbers
    if missing_cells:
        return np.array([number if np.isnan(number) else bool(number) for number in numbers], dtype=object)
    return numbers.astype(bool)


def _parse_words(column: Column, categories: Collection[str]) -> np.ndarray:
    """Return the cells as strings, with NaN for a missing value.

    `categories` are the words that the model knows in this column. They show how its training data was read:
    whether spaces around a word were kept, and whether "NA" or "?" was a word or a missing value.
    """
    spellings = {category.strip(): category for category in categories}
    row_cells = column.split_cells()
    values: dict[str, str | float] = {}
    for cell in dict.fromkeys(row_cells):
        if cell in categories:
            values[cell] = cell
        elif cell.strip() in spellings:
            values[cell] = spellings[cell.strip()]
        elif _PANDAS_MISSING_PATTERN.fullmatch(cell) or (categories and cells.is_missing(cell)):
            values[cell] = np.nan
        elif categories and _UNDECODED_BYTE_PATTERN.search(cell):
            raise column.build_error(
                row_cells.index(cell), f"holds {format_value(cell)}, which is not UTF-8; save it as CSV UTF-8"
            )
        else:
            values[cell] = cell
    return np.array([values[cell] for cell in row_cells], dtype=object)


def _parse_index(column: Column) -> list[Any]:
    labels = [cell.strip() for cell in column.split_cells()]
    if all(_INTEGER_PATTERN.fullmatch(label) and str(int(label)) == label for label in labels):
        return list(map(int, labels))
    return labels
