"""Find the target, the weights and the index of a table whose features a model names."""

from svmqp.base.errors import InputError
from svmqp.formats import frame_columns
from svmqp.formats.cells import Column
from svmqp.formats.dataset import Dataset, FrameSchema
from svmqp.formats.headers import TARGET_NAMES, WEIGHT_NAMES, find_by_name
from svmqp.formats.index_columns import (
    find_index_column,
    is_frame_index,
)
from svmqp.formats.table_conversion import FrameRequest, convert_table
from svmqp.formats.tables import TextTable

_MAX_UNUSED_COLUMN_NOTES = 5


def assign_remaining_roles(
    table: TextTable,
    schema: FrameSchema,
    named_features: dict[Column, str],
    unassigned_columns: list[Column],
    target: Column | None,
    weights: Column | None,
    *,
    labelled: bool,
) -> Dataset:
    """Return the data set of a model that names its features. The other roles go to the other columns."""
    other_columns = [column for column in unassigned_columns if column not in named_features]
    weights = weights or find_by_name(other_columns, WEIGHT_NAMES, "weights")
    if target is None and labelled:
        candidates = [column for column in other_columns if column is not weights]
        target = (
            frame_columns.find_named_target(candidates, schema)
            or _select_target(candidates, table, schema)
            or _find_target_among_features(list(named_features), schema)
        )
        if target is None:
            raise InputError("has only the model's features; add the target column, or name it with --target")
    features = [column for column in table.columns if column in named_features]
    unused_columns = [column for column in table.columns if column not in {target, weights, *features}]
    index_column = find_index_column(unused_columns, table)
    frame = FrameRequest(schema, [named_features[column] for column in features], index_column)
    notes = describe_unused_columns(unused_columns, index_column)
    has_class_names = target is not None and target.is_text()
    return convert_table(
        table, features, target, weights, notes, has_class_names=has_class_names, frame=frame
    )


def describe_unused_columns(unused_columns: list[Column], index_column: Column | None) -> list[str]:
    notes = [f"{column} is not used" for column in unused_columns if column is not index_column]
    if index_column is not None:
        notes.insert(0, f"{index_column} is the index")
    return notes[:_MAX_UNUSED_COLUMN_NOTES]


def can_classes_identify_target(schema: FrameSchema) -> bool:
    """Return whether the classes can identify the target. Classes 0 and 1 could be a binary feature."""
    return schema.is_text or any(isinstance(label, str) for label in schema.classes)


def _select_target(columns: list[Column], table: TextTable, schema: FrameSchema) -> Column | None:
    """Return the only column that is no index, or the one that has a target's name or the model's classes."""
    candidates = [column for column in columns if not is_frame_index(column, table)]
    if len(candidates) <= 1:
        return next(iter(candidates), None)
    target = find_by_name(candidates, (*TARGET_NAMES, "y"), "target")
    target = target or frame_columns.find_class_column(candidates, schema)
    if target is None:
        names = frame_columns.format_names([column.name for column in candidates])
        raise InputError(f"does not say which of {names} is the target; give its name with --target")
    return target


def _find_target_among_features(features: list[Column], schema: FrameSchema) -> Column | None:
    """Return the target of a pipeline that was fitted on the whole table, and drops that column itself."""
    target = find_by_name(features, TARGET_NAMES, "target")
    if target is None and can_classes_identify_target(schema):
        return frame_columns.find_class_column(features, schema)
    return target
