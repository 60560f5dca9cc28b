"""Convert the text columns of a table, whose roles are known, to the arrays of a Dataset."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value
from svmqp.formats import cells, frame_conversion
from svmqp.formats.cells import CELL_SEPARATOR, Column
from svmqp.formats.dataset import Dataset, FrameSchema, TableLayout
from svmqp.formats.tables import TextTable

_SUMMARY_CELL_PATTERN = re.compile(
    rf"(?:^|{CELL_SEPARATOR})\s*((?:grand |sub)?totals?|sum|mean|average):?\s*$", re.IGNORECASE
)
_SUMMARY_SEARCH_CHARACTERS = 40  # at the end of a column
_TEXT_FEATURE_ADVICE = "name that column with --target, leave it out with --ignore, or encode it as numbers"
_MAX_LABEL_CHARACTERS = 200
_MIN_CASE_INSENSITIVE_LABEL_LENGTH = 3  # shorter labels, such as "a" and "A", may be distinct classes


class FrameRequest(NamedTuple):
    """How to build a DataFrame: the name of each feature, and the column of its index if there is one."""

    schema: FrameSchema
    names: Sequence[str | None]
    index_column: Column | None


def convert_table(
    table: TextTable,
    features: list[Column],
    target: Column | None,
    weights: Column | None,
    notes: list[str],
    *,
    has_class_names: bool,
    frame: FrameRequest | None = None,
) -> Dataset:
    """Return the data set, with `notes` among its notes. With `has_class_names` the target is text."""
    _reject_summary_row(table)
    numeric_columns = list(features)
    if frame is not None:
        numeric_columns = [
            column
            for column, name in zip(features, frame.names, strict=True)
            if frame_conversion.is_numeric_column(column, name, frame.schema)
        ]
    if weights is not None:
        numeric_columns.append(weights)
    if target is not None and not has_class_names:
        numeric_columns.append(target)
    decimal_mark = table.get_decimal_mark(numeric_columns)

    if frame is None:
        X = np.empty((len(features[0].line_numbers), len(features)))
        for index, column in enumerate(features):
            X[:, index] = column.parse_numbers(decimal_mark, _TEXT_FEATURE_ADVICE)
    else:
        X = frame_conversion.build_frame(
            features, frame.names, set(numeric_columns), decimal_mark, frame.schema, frame.index_column
        )
    notes = [*_describe_roles(target, weights), *table.notes, *notes]
    if decimal_mark == ",":
        notes.append("decimal commas")
    y: np.ndarray | None = None
    if target is not None and has_class_names:
        y = _parse_class_names(target, notes)
    elif target is not None:
        y = target.parse_numbers(decimal_mark)

    format_name = f"{table.format} with no header"
    feature_names = None
    if features[0].name is not None:
        format_name = table.format
        feature_names = tuple(str(column.name) for column in features)
    return Dataset(
        format=format_name,
        X=X,
        y=y,
        weights=_parse_weights(weights, decimal_mark),
        layout=_build_layout(table, features, target, decimal_mark),
        feature_names=feature_names,
        target_name=None if target is None else target.name,
        notes=tuple(notes),
        schema=None if frame is None else frame.schema,
    )


def _describe_roles(target: Column | None, weights: Column | None) -> list[str]:
    notes = ["no column is a target" if target is None else f"{target} is the target"]
    if weights is not None:
        notes.append(f"{weights} is the weights")
    return notes


def _build_layout(
    table: TextTable, features: list[Column], target: Column | None, decimal_mark: str
) -> TableLayout:
    indices: dict[Column | None, int] = {column: index for index, column in enumerate(table.columns)}
    return TableLayout(
        names=[column.name for column in table.columns],
        feature_indices=[indices[column] for column in features],
        target_index=indices.get(target),
        separator=table.separator,
        decimal=decimal_mark,
    )


def _reject_summary_row(table: TextTable) -> None:
    for column in table.columns:
        match = _SUMMARY_CELL_PATTERN.search(column.text[-_SUMMARY_SEARCH_CHARACTERS:])
        if match is None:
            continue
        is_category = column.text.count(match[1]) > 1 and column.is_text()
        if not is_category:
            raise column.build_error(
                -1, f"holds {match[1]!r}, so this is a summary and not data; drop that line"
            )


def _parse_weights(column: Column | None, decimal_mark: str) -> FloatArray | None:
    if column is None:
        return None
    weights = column.parse_numbers(decimal_mark)
    if weights.min() < 0:
        raise column.build_error(int(weights.argmin()), f"holds {weights.min()}; a weight must be 0 or more")
    return weights


def _parse_class_names(column: Column, notes: list[str]) -> np.ndarray:
    """Return each row's class name. Variant spellings are merged, with a note appended to `notes`."""
    row_cells = column.split_cells()
    names_by_cell = {cell: " ".join(cell.split()) for cell in dict.fromkeys(row_cells)}
    _validate_class_names(column, names_by_cell)

    keys_by_cell = {cell: cells.normalize_class_name(name) for cell, name in names_by_cell.items()}
    first_names_by_key: dict[str, str] = {}
    variant_cells = [
        cell
        for cell, name in names_by_cell.items()
        if first_names_by_key.setdefault(keys_by_cell[cell], name) != name
    ]
    if variant_cells:
        variant_name = names_by_cell[variant_cells[0]]
        first_name = first_names_by_key[keys_by_cell[variant_cells[0]]]
        spellings = f"{format_value(variant_name)} and {format_value(first_name)}"
        has_short_variant = any(
            len(names_by_cell[cell]) < _MIN_CASE_INSENSITIVE_LABEL_LENGTH for cell in variant_cells
        )
        if len(first_names_by_key) == 1 or (len(first_names_by_key) > 2 and has_short_variant):
            raise column.build_error(
                row_cells.index(variant_cells[0]),
                f"holds {spellings}, which may be one class or two; spell them identically, or rename one",
            )
        # The most frequent spelling is used, so that a rare one cannot change which label is the larger.
        name_counts = Counter(names_by_cell[cell] for cell in row_cells)
        cells_by_frequency = sorted(names_by_cell, key=lambda cell: (name_counts[names_by_cell[cell]], cell))
        canonical_names = {keys_by_cell[cell]: names_by_cell[cell] for cell in cells_by_frequency}
        names_by_cell = {cell: canonical_names[keys_by_cell[cell]] for cell in names_by_cell}
        notes.append(f"{spellings} are read as one class")
    return np.array([names_by_cell[cell] for cell in row_cells])


def _validate_class_names(column: Column, names_by_cell: dict[str, str]) -> None:
    """Reject missing and overlong labels."""

    def build_error(cell: str, message: str) -> InputError:
        return column.build_error(column.split_cells().index(cell), message)

    has_plus_label = "+" in names_by_cell.values()  # then "-" is a class, and not a missing value
    for cell, name in names_by_cell.items():
        if cells.is_missing(name) and not (has_plus_label and name == "-"):
            fault = f"holds {name!r}, a missing label" if name else "is empty"
            raise build_error(cell, f"{fault}; fill it in or drop that line")
        if len(name) > _MAX_LABEL_CHARACTERS:
            raise build_error(cell, "holds a long text, not a label; choose another column with --target")
