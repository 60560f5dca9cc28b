"""Assign a role to each column of a table: feature, target, weights or row index."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.formats import cells, frame_columns
from svmqp.formats.cells import Column
from svmqp.formats.dataset import Dataset, FrameSchema
from svmqp.formats.frame_roles import assign_remaining_roles, can_classes_identify_target
from svmqp.formats.headers import TARGET_NAMES, WEIGHT_NAMES, find_by_name
from svmqp.formats.index_columns import (
    has_fractions,
    has_generic_name,
    has_identifier_name,
    is_frame_index,
    is_row_counter,
    is_row_index,
)
from svmqp.formats.table_conversion import FrameRequest, convert_table
from svmqp.formats.tables import TextTable

type ColumnReference = str | int  # a name, or a position from 0

_LIKELY_TARGET_NAMES = ("outcome", "response", "output", "diagnosis", "species")
_MAX_CLASSES = 30
_MAX_LISTED_COLUMNS = 20


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """The arguments of `read_data` that assign roles to columns."""

    target: ColumnReference | None = None
    weights: ColumnReference | None = None
    ignore: Sequence[ColumnReference] = ()
    keep: Sequence[ColumnReference] = ()
    labelled: bool = True
    regression: bool = False
    schema: FrameSchema | None = None


def assign_roles(table: TextTable, options: ColumnOptions) -> Dataset:
    """Return the table as a data set. Roles that `options` leaves open follow from names and contents."""
    target = None
    if options.target is not None:
        target = _find_column(table, options.target, "--target")
    weights = None
    if options.weights is not None:
        weights = _find_column(table, options.weights, "--weights")
    ignored_columns = list(dict.fromkeys(_find_column(table, name, "--ignore") for name in options.ignore))
    forced_features = list(dict.fromkeys(_find_column(table, name, "--keep") for name in options.keep))
    explicit_columns = _validate_single_role([target, weights, *ignored_columns, *forced_features])

    unassigned_columns = [column for column in table.columns if column not in explicit_columns]
    if options.schema and (
        named_features := frame_columns.find_named_features(table.columns, options.schema)
    ):
        return assign_remaining_roles(
            table,
            options.schema,
            named_features,
            unassigned_columns,
            target,
            weights,
            labelled=options.labelled,
        )
    index_columns = [column for column in unassigned_columns if _is_index(column, table, options.schema)]
    unassigned_columns = [column for column in unassigned_columns if column not in index_columns]
    weights = weights or find_by_name(unassigned_columns, WEIGHT_NAMES, "weights")
    unassigned_columns = [column for column in unassigned_columns if column is not weights]
    target = target or _find_target_by_name(unassigned_columns, options.labelled)
    if target is None and options.labelled and options.schema and can_classes_identify_target(options.schema):
        target = frame_columns.find_class_column(unassigned_columns, options.schema)
    is_target_inferred = target is None and options.labelled and bool(unassigned_columns)
    if is_target_inferred:
        target = unassigned_columns[-1]
    default_features = [column for column in unassigned_columns if column is not target]
    features = sorted([*default_features, *forced_features], key=lambda column: column.position)
    if not features:
        raise InputError(
            "has no column left for the features; separate cells with commas, semicolons or tabs"
        )

    notes = [f"{column} is a row index and is left out" for column in index_columns]
    notes += [f"{column} is ignored" for column in ignored_columns]
    if weights is None:
        weight_like_columns = [column for column in default_features if column.key == "weight"]
        notes += [f"{column} is a feature, unless named with --weights" for column in weight_like_columns]
    has_class_names = target is not None and target.is_text()
    frame = None
    if options.schema is not None:
        names = frame_columns.get_frame_names(table.columns)
        frame = FrameRequest(
            options.schema, [names[column] for column in features], next(iter(index_columns), None)
        )
    dataset = convert_table(
        table, features, target, weights, notes, has_class_names=has_class_names, frame=frame
    )

    # Invalid cells are reported before ambiguities, because no option resolves an invalid cell.
    if len(features) > 1:
        for column in default_features:
            _reject_possible_index(column)
    if is_target_inferred and not table.target_is_last:
        _reject_ambiguous_target(unassigned_columns, options.regression)
    return dataset


def _is_index(column: Column, table: TextTable, schema: FrameSchema | None) -> bool:
    """Return whether a column is the index, if the model does not name its features."""
    if schema is None or schema.is_text or len(table.columns) <= 2 or not column.is_text():
        return is_row_index(column, table)
    return is_frame_index(column, table)


def _validate_single_role(columns: list[Column | None]) -> set[Column]:
    """Return the columns that options name. Raise InputError if two options name the same one."""
    counts = Counter(column for column in columns if column is not None)
    for column, count in counts.items():
        if count > 1:
            raise InputError(f"{column} can have only one of --target, --weights, --ignore and --keep")
    return set(counts)


def _format_option_value(column: Column) -> str:
    """Return the command-line argument that selects the column."""
    if column.name and not column.name.isdigit():
        return shlex.quote(column.name)
    return str(column.position)


def _find_column(table: TextTable, reference: ColumnReference, option: str) -> Column:
    """Return the column with this exact name, else with this normalized name, else at this position."""
    columns = table.columns
    matches = [column for column in columns if column.name == reference]
    if not matches and isinstance(reference, str):
        key = cells.normalize_name(reference)
        matches = [column for column in columns if column.name and column.key == key]
    if len(matches) > 1:
        raise InputError(
            f"{len(matches)} columns are named {format_value(str(reference))}; "
            f"give {option} a position from 0"
        )
    if not matches and re.fullmatch(r"-?[0-9]{1,9}", str(reference)):
        position = int(reference)
        if position < 0:
            position += columns[-1].position + 1
        matches = [column for column in columns if column.position == position]
    if not matches:
        raise InputError(
            f"has no column {format_value(reference)} for {option}; {_describe_header(columns)}, "
            f"and positions run from 0 to {columns[-1].position}"
        )
    return matches[0]


def _describe_header(columns: list[Column]) -> str:
    if columns[0].name is None:
        return "there is no header"
    names = [format_value(column.name) for column in columns[:_MAX_LISTED_COLUMNS]]
    if len(columns) > _MAX_LISTED_COLUMNS:
        names.append("…")
    return f"the header has {', '.join(names)}"


def _find_target_by_name(columns: list[Column], labelled: bool) -> Column | None:
    target = find_by_name(columns, TARGET_NAMES, "target")
    y_may_be_coordinate = any(column.key == "x" for column in columns) and (len(columns) > 2 or not labelled)
    if target is not None or y_may_be_coordinate:
        return target
    return find_by_name(columns, ("y",), "target")


def _reject_ambiguous_target(columns: list[Column], regression: bool) -> None:
    if not _is_clearly_target(columns[-1], columns[:-1], regression):
        raise InputError(
            "does not say which column is the target; give its name or position with --target, "
            f"such as --target {_format_option_value(columns[0])} "
            f"or --target {_format_option_value(columns[-1])}"
        )


def _is_clearly_target(last_column: Column, other_columns: list[Column], regression: bool) -> bool:
    """Return whether the names or the values identify the last column as the target."""
    if not other_columns or last_column.is_text() or last_column.key in _LIKELY_TARGET_NAMES:
        return True
    if last_column.key == "weight" or any(column.key in _LIKELY_TARGET_NAMES for column in other_columns):
        return False
    classes = set() if regression else _find_class_values(last_column)
    if classes == {-1, 1}:
        return _find_class_values(other_columns[0]) != classes
    if not all(map(has_generic_name, other_columns)):
        # The last column must have fewer classes than any other that could hold labels.
        has_competitor = any(0 < len(_find_class_values(column)) <= len(classes) for column in other_columns)
        return bool(classes) and not has_competitor
    # With generic names the target is last by convention, unless the first column looks like the labels.
    if regression or not has_generic_name(last_column) or not _find_class_values(other_columns[0]):
        return True
    # The first column is not special if the second and the last are categorical too.
    return bool(classes) and all(map(_find_class_values, other_columns[1:2]))


def _find_class_values(column: Column) -> set[float | None]:
    """Return the distinct values if they are a few integers that repeat as labels do, else an empty set."""
    distinct_cells = set(column.split_cells())
    row_count = len(column.line_numbers)
    max_count = min(max(row_count // 2, 2), _MAX_CLASSES, row_count - 1)
    if not 2 <= len(distinct_cells) <= max_count or has_fractions(column):
        return set()
    return {cells.parse_cell(cell, ".") for cell in distinct_cells}


def _reject_possible_index(column: Column) -> None:
    if is_row_counter(column):
        evidence = "counts the rows"
    elif has_identifier_name(column) and not has_fractions(column):
        evidence = "is named like an identifier"
    else:
        return
    name = _format_option_value(column)
    raise InputError(
        f"{column} {evidence}, so it may not be a feature; "
        f"leave it out with --ignore {name}, or use it with --keep {name}"
    )
