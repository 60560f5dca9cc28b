"""Align test data with the columns, the width and the labels of the training data."""

import dataclasses
from collections import Counter

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.formats import cells, libsvm
from svmqp.formats.cells import Column
from svmqp.formats.columns import ColumnOptions, assign_roles
from svmqp.formats.dataset import Dataset, TableLayout
from svmqp.formats.frame_roles import describe_unused_columns
from svmqp.formats.index_columns import find_index_column, is_row_index
from svmqp.formats.table_conversion import FrameRequest, convert_table
from svmqp.formats.tables import TextTable


def convert_test_table(table: TextTable, training: Dataset) -> Dataset:
    """Return the test table as a data set whose columns have the roles that they have in `training`."""
    layout = training.layout
    if layout is None:
        data_column_count = sum(not is_row_index(column, table) for column in table.columns)
        return assign_roles(table, ColumnOptions(labelled=data_column_count > training.X.shape[1]))
    if table.separator == layout.separator:
        table = dataclasses.replace(table, default_decimal=layout.decimal)
    columns = _match_columns(table.columns, layout)
    features = [columns[index] for index in layout.feature_indices]
    target = columns.get(layout.target_index)
    if target is not None and all(map(cells.is_missing, set(target.split_cells()))):
        target = None
    used_columns = {target, *features}
    unused_columns = [column for column in table.columns if column not in used_columns]
    frame = _request_frame(training, find_index_column(unused_columns, table))
    notes = describe_unused_columns(unused_columns, frame.index_column if frame else None)
    has_class_names = training.y is not None and training.y.dtype.kind == "U"
    return convert_table(table, features, target, None, notes, has_class_names=has_class_names, frame=frame)


def _request_frame(training: Dataset, index_column: Column | None) -> FrameRequest | None:
    """Return the request for a DataFrame with the columns of `training`, or None if that is a matrix."""
    if training.schema is None:
        return None
    # A column of words remains one, even if all its test cells are missing or look like numbers.
    word_columns = {name: () for name, dtype in training.X.dtypes.items() if dtype == "str"}
    schema = dataclasses.replace(training.schema, categories={**word_columns, **training.schema.categories})
    names = [name if isinstance(name, str) else None for name in training.X.columns]
    return FrameRequest(schema, names, index_column)


def align_with_training(test: Dataset, training: Dataset) -> Dataset:
    """Validate the width of the test data, and give its labels the spelling of the training labels."""
    _validate_width(test, training)
    notes = list(test.notes)
    y = None
    if test.y is not None and training.y is not None:
        training_labels = np.unique(training.y)
        y = _convert_labels(test.y, training_labels)
        # svm-predict requires a number in the label field, so unlabelled files hold a constant there.
        if len(y) > 1 and (y == y[0]).all() and y[0] not in training_labels:
            notes.append(f"the target is {format_value(y.item(0))} throughout, and is taken as unknown")
            y = None
    return dataclasses.replace(test, y=y, weights=None, precomputed=training.precomputed, notes=tuple(notes))


def _validate_width(test: Dataset, training: Dataset) -> None:
    test_width = test.X.shape[1]
    training_width = training.X.shape[1]
    can_pad_training = training.format == libsvm.FORMAT_NAME and not training.precomputed
    if test_width < training_width or (test_width > training_width and not can_pad_training):
        raise InputError(
            f"has {test_width} features, but the training data has {training_width}; give the same columns"
        )


def _convert_labels(y: np.ndarray, training_labels: np.ndarray) -> np.ndarray:
    if training_labels.dtype.kind != "U":
        if y.dtype.kind == "U":
            raise InputError(
                f"has the label {format_value(y.item(0))}, but the training data has numbers; use those"
            )
        return y
    training_names = {}
    for name in training_labels.tolist():
        training_names[cells.normalize_class_name(name)] = name
        training_names[name] = name
    names = [f"{label:g}" if isinstance(label, float) else label for label in y.tolist()]
    return np.array(
        [
            training_names.get(name) or training_names.get(cells.normalize_class_name(name), name)
            for name in names
        ]
    )


def pad_to_same_width(training: Dataset, test: Dataset) -> tuple[Dataset, Dataset]:
    """Append a zero column to the training data for each feature that only the test data has."""
    X = training.X
    missing_count = test.X.shape[1] - X.shape[1]
    if missing_count <= 0:
        return training, test
    if inputs.is_sparse(X):
        padded = type(X)((X.data, X.indices, X.indptr), (X.shape[0], test.X.shape[1]))
    else:
        padded = np.pad(X, ((0, 0), (0, missing_count)))
    return dataclasses.replace(training, X=padded, padding=training.padding + missing_count), test


def _match_columns(columns: list[Column], layout: TableLayout) -> dict[int | None, Column]:
    """Map the index of each training column that the test table has to the test table's column."""
    training_keys = [cells.normalize_name(name or "") for name in layout.names]
    selections = [
        selection for selection in _list_column_selections(layout) if len(selection) == len(columns)
    ]
    if columns[0].name is not None and layout.names[0] is not None:
        test_keys = [column.key for column in columns]
        for selection in selections:
            if [training_keys[index] for index in selection] == test_keys:
                return dict(zip(selection, columns, strict=True))
        return _match_columns_by_name(columns, layout, training_keys)
    if len(selections) != 1:
        raise InputError(
            f"has {len(columns)} columns and the training data {len(layout.names)}, so it is not clear which "
            "is which; give the same columns in the same order, with or without the target, "
            "or give both files a header"
        )
    return dict(zip(selections[0], columns, strict=True))


def _list_used_indices(layout: TableLayout) -> list[int]:
    if layout.target_index is None:
        return layout.feature_indices
    return sorted([*layout.feature_indices, layout.target_index])


def _list_column_selections(layout: TableLayout) -> set[tuple[int, ...]]:
    """Return the training column indices that a test table may have: all or the used ones.

    Each selection is listed with and without the target.
    """
    selections = set()
    for indices in (range(len(layout.names)), _list_used_indices(layout)):
        selections.add(tuple(indices))
        selections.add(tuple(index for index in indices if index != layout.target_index))
    return selections


def _match_columns_by_name(
    columns: list[Column], layout: TableLayout, training_keys: list[str]
) -> dict[int | None, Column]:
    columns_by_key = {column.key: column for column in columns}
    occurrence_counts = Counter(training_keys) | Counter(column.key for column in columns)
    matches: dict[int | None, Column] = {}
    for index in _list_used_indices(layout):
        key = training_keys[index]
        name = format_value(layout.names[index])
        if key in columns_by_key:
            if occurrence_counts[key] > 1:
                raise InputError(
                    f"the column name {name} occurs more than once in the test or the training data; "
                    "give the training data's columns in the same order"
                )
            matches[index] = columns_by_key[key]
        elif index != layout.target_index or occurrence_counts[key] > 1:
            raise InputError(f"has no column {name}; give the training data's columns")
    return matches
