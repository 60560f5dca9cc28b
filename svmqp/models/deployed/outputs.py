"""`DeployedOutputs`: the labels and the values among the columns that a deployed model gave."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value
from svmqp.core.training_data import UNKNOWN_CLASS, normalize_label
from svmqp.formats.cells import is_text_cell, normalize_name
from svmqp.formats.files import FilePath, prefix_errors_with_path
from svmqp.formats.models.predictions import OutputColumn, read_predictions
from svmqp.models.deployed.labels import ClassTable, DecodedLabels

_PREDICTION_NAME_PATTERN = re.compile(r"pred|output|deployed|result|y_?hat")
_VALUE_NAME_PATTERN = re.compile(r"score|decision|value|prob|margin|^f$|^f\(x\)$")
_TRUTH_NAME_PATTERN = re.compile(r"(?:y_)?(?:true|truth|actual|expected|target)(?:_label|_class|_value)?")


@dataclasses.dataclass(frozen=True, eq=False)
class DeployedOutputs:
    """Labels, values, or both. `values` and `print_errors` have the shape (rows, columns)."""

    labels: DecodedLabels | None = None
    values: FloatArray | None = None
    print_errors: FloatArray | None = None


def convert_to_columns(outputs: Any, row_counts: Sequence[int]) -> list[OutputColumn]:
    """Return the columns of an array, a table or a list, or of several of them, such as (labels, scores).

    `row_counts` are the numbers of rows that are expected.
    """
    if isinstance(outputs, Mapping):
        return [column for item in outputs.values() for column in convert_to_columns(item, row_counts)]
    if hasattr(outputs, "columns"):
        return [_build_column(str(name), np.asarray(outputs[name])) for name in outputs.columns]
    if isinstance(outputs, list | tuple) and outputs:
        if isinstance(outputs[0], Mapping):  # ONNX's ZipMap
            return [_build_column(str(key), np.array([row[key] for row in outputs])) for key in outputs[0]]
        if len(outputs) not in row_counts and all(_count_entries(item) in row_counts for item in outputs):
            return [column for item in outputs for column in convert_to_columns(item, row_counts)]
    array = _convert_to_array(outputs)
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"is {format_value(outputs)}, not one label or value for each row")
    return [_build_column("", column) for column in array.reshape(len(array), -1).T]


def interpret_columns(columns: Sequence[OutputColumn], classes: ClassTable) -> DeployedOutputs:
    """Return the outputs in `columns`. Raise InputError if it is unclear which column holds the labels."""
    columns = _select_output_columns(columns)
    label_columns = [column for column in columns if _holds_labels(column, classes)]
    if len(label_columns) > 1 and np.all(sum(column.numbers for column in label_columns) == 1):
        label_columns = []  # probabilities that are all 0 or 1
    labels = None
    if label_columns:
        labels = _decode_labels(_select_label_column(label_columns, classes), classes)
    return assemble_outputs(labels, [column for column in columns if column not in label_columns], classes)


def assemble_outputs(
    labels: DecodedLabels | None, value_columns: list[OutputColumn], classes: ClassTable
) -> DeployedOutputs:
    """Return the outputs with `value_columns` as one matrix."""
    value_columns = _order_by_class(value_columns, classes)
    if not value_columns:
        return DeployedOutputs(labels)
    values = np.column_stack([column.numbers for column in value_columns])
    print_errors = np.column_stack([column.print_errors for column in value_columns])
    return DeployedOutputs(labels, values, np.nan_to_num(print_errors, posinf=0.0))


def concatenate_columns(column_sets: Sequence[Sequence[OutputColumn]]) -> list[OutputColumn]:
    """Return the columns for consecutive sets of rows as one set."""
    widths = [len(columns) for columns in column_sets]
    if len(set(widths)) > 1:
        raise InputError(f"has {widths[0]} columns for X, and {widths[1]} for X_test")
    return [
        OutputColumn(
            parts[0].name,
            [entry for part in parts for entry in part.entries],
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.print_errors for part in parts]),
        )
        for parts in zip(*column_sets, strict=True)
    ]


def _count_entries(item: Any) -> int | None:
    if isinstance(item, list | tuple):
        return len(item)
    return next(iter(getattr(item, "shape", ())), None)


def _convert_to_array(outputs: Any) -> np.ndarray:
    if inputs.is_sparse(outputs):
        return inputs.to_dense(outputs)
    try:
        return np.asarray(outputs)
    except ValueError:
        raise InputError("has rows of different lengths") from None


def _build_column(name: str, array: np.ndarray) -> OutputColumn:
    entries = array.tolist()
    if array.dtype.kind in "biuf":
        numbers = array.astype(float)
    else:
        entries = [entry if np.isscalar(entry) else str(entry) for entry in entries]
        normalized = map(normalize_label, entries)
        numbers = np.array([np.nan if isinstance(entry, str) else entry for entry in normalized])
    return OutputColumn(name, entries, numbers, np.zeros(len(entries)))


def _select_output_columns(columns: Sequence[OutputColumn]) -> Sequence[OutputColumn]:
    """Drop the true labels, and unrelated columns beside one that is named as a prediction."""
    columns = [
        column for column in columns if not _TRUTH_NAME_PATTERN.fullmatch(normalize_name(column.name))
    ] or columns
    if not any(_PREDICTION_NAME_PATTERN.search(column.name.lower()) for column in columns):
        return columns
    return [
        column
        for column in columns
        if _PREDICTION_NAME_PATTERN.search(column.name.lower())
        or _VALUE_NAME_PATTERN.search(column.name.lower())
    ]


def _holds_text(column: OutputColumn) -> bool:
    text_count = sum(
        is_text_cell(str(column.entries[row])) for row in np.flatnonzero(np.isnan(column.numbers))
    )
    return 2 * text_count > len(column.entries)


def _holds_labels(column: OutputColumn, classes: ClassTable) -> bool:
    """Return whether the column has only text, integers or labels of the model, apart from invalid rows."""
    if _holds_text(column):
        return True
    is_finite = np.isfinite(column.numbers)
    if not classes or not is_finite.any():
        return False
    known_count = classes.decode_column(column).known_count
    if known_count >= is_finite.sum():
        return True
    # A port may return a code such as −1 for some rows. Decision values are integers only by chance.
    is_integral = not (column.numbers[is_finite] % 1).any()
    return is_integral and len(np.unique(column.numbers[is_finite])) <= len(classes) + 1


def _select_label_column(columns: Sequence[OutputColumn], classes: ClassTable) -> OutputColumn:
    """Return the column with the model's labels. The others may hold names or remarks."""
    candidates = [column for column in columns if classes and classes.decode_column(column).known_count]
    if len(candidates) > 1:
        raise InputError(
            "has several columns of labels; keep only the predictions, or name them `prediction`"
        )
    return (candidates or columns)[0]


def _decode_labels(column: OutputColumn, classes: ClassTable) -> DecodedLabels:
    if not classes:
        raise InputError(f"holds {format_value(column.entries[0])}, but a regression model predicts numbers")
    labels = classes.decode_column(column)
    if not labels.known_count and _holds_text(column):
        raise InputError(
            f"holds {format_value(column.entries[0])}, but the model's labels are "
            f"{format_value(list(classes.names))}; write those, or their indices from 0"
        )
    return labels


def _order_by_class(columns: list[OutputColumn], classes: ClassTable) -> list[OutputColumn]:
    """Sort columns whose names are the model's labels into the order of the classes."""
    class_indices = classes.encode_labels([column.name for column in columns])
    if UNKNOWN_CLASS in class_indices or len(columns) != len(classes):
        return columns
    return [columns[index] for index in np.argsort(class_indices)]


def read_predicted_labels(path: FilePath, classes: ClassTable, row_count: int) -> list[Any]:
    """Return the labels in a file of outputs as the model names them. An unknown label stays as it is."""
    with prefix_errors_with_path(path):
        columns = read_predictions(path, (*classes.labels, *classes.names), [row_count])
        labels = interpret_columns(columns, classes).labels
        if labels is None:
            raise InputError("holds values and no labels; compare those with deployed (--deployed)")
    return [
        entry if index == UNKNOWN_CLASS else classes.labels[index]
        for entry, index in zip(labels.entries, labels.class_indices, strict=True)
    ]
