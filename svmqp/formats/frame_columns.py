"""Assign the columns of a table to a model that names its features, or takes words or missing values."""

import re
from collections import Counter
from collections.abc import Sequence

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.core.training_data import normalize_label
from svmqp.formats import cells
from svmqp.formats.cells import Column
from svmqp.formats.dataset import FrameSchema

_MAX_LISTED_NAMES = 10


def get_frame_names(columns: Sequence[Column]) -> dict[Column, str | None]:
    """Return the name that `pandas.read_csv` gives each column, or None if the table has no header."""
    names: dict[Column, str | None] = {}
    counts: Counter[str] = Counter()
    for column in columns:
        if column.name is None:
            names[column] = None
            continue
        name = column.name or f"Unnamed: {column.position}"
        names[column] = f"{name}.{counts[name]}" if counts[name] else name
        counts[name] += 1
    return names


def find_named_features(columns: Sequence[Column], schema: FrameSchema) -> dict[Column, str]:
    """Map the column of each of the model's features to the model's name for it.

    The result is empty if the model or the table has no names. Raise InputError if a feature has no column.
    """
    if not schema.feature_names or columns[0].name is None:
        return {}
    columns_by_name = {str(name): column for column, name in get_frame_names(columns).items()}
    key_counts = Counter(map(_get_name_key, columns_by_name))
    # The reader strips the spaces around a name, and skl2onnx replaces its punctuation.
    columns_by_key = {
        key: column for name, column in columns_by_name.items() if key_counts[key := _get_name_key(name)] == 1
    }
    features: dict[Column, str] = {}
    missing_names = []
    for name in schema.feature_names:
        column = columns_by_name.get(name) or columns_by_key.get(_get_name_key(name))
        if column is None or column in features:
            missing_names.append(name)
        else:
            features[column] = name
    if missing_names and (features or schema.requires_names):
        raise InputError(
            f"lacks columns that the model takes: {format_names(missing_names)}; "
            f"the header has {format_names(list(columns_by_name))}"
        )
    return features


def find_named_target(columns: Sequence[Column], schema: FrameSchema) -> Column | None:
    """Return the only column that has the name that the model records for its target, or None."""
    key = _get_name_key(schema.target_name)
    matches = [column for column in columns if key and _get_name_key(column.name or "") == key]
    return matches[0] if len(matches) == 1 else None


def find_class_column(columns: Sequence[Column], schema: FrameSchema) -> Column | None:
    """Return the only column whose distinct values are the model's classes, or None."""
    class_keys = {_get_label_key(str(label)) for label in schema.classes}
    matches = [
        column for column in columns if set(map(_get_label_key, set(column.split_cells()))) == class_keys
    ]
    return matches[0] if len(matches) == 1 else None


def format_names(names: Sequence[object]) -> str:
    text = ", ".join(map(format_value, names[:_MAX_LISTED_NAMES]))
    if len(names) > _MAX_LISTED_NAMES:
        return f"{text} and {len(names) - _MAX_LISTED_NAMES:,} more"
    return text


def _get_name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _get_label_key(label: str) -> float | str:
    return normalize_label(cells.normalize_class_name(label))
