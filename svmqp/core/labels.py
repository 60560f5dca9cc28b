"""The encoding of two class labels as ±1."""

from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value

_MAX_LISTED_CLASSES = 5
_DTYPE_KINDS_WITHOUT_NAN = "biuUS"  # booleans, integers and strings


def encode_binary_labels(y: Any, row_count: int) -> tuple[FloatArray, tuple[Any, Any]]:
    """Return +1 for the larger label and −1 for the smaller, and the two labels in ascending order."""
    labels = _to_label_array(y, row_count)
    try:
        classes = np.unique(labels)
    except TypeError, ValueError:
        raise InputError("y mixes labels that cannot be ordered; use all numbers or all strings") from None
    first_classes = [_to_python_scalar(label) for label in classes[:_MAX_LISTED_CLASSES]]
    if len(classes) == 1:
        raise InputError(
            f"y holds only one class, {format_value(first_classes[0])}; classification needs two classes"
        )
    if len(classes) > 2:
        raise InputError(
            f"y holds {len(classes)} classes ({', '.join(map(format_value, first_classes))}), but a Problem "
            "has two; select a pair, use svmqp.SVC or verify_model for multiclass, "
            "or use epsilon-svr for regression"
        )
    signs = np.where(labels == classes[1], 1.0, -1.0)
    signs.flags.writeable = False
    return signs, (first_classes[0], first_classes[1])


def _to_label_array(y: Any, row_count: int) -> np.ndarray:
    if np.ma.is_masked(y):
        raise InputError("y has masked entries; give them a class or drop those rows")
    # A list becomes an object array, so that numpy does not convert a NaN among strings to "nan".
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (row_count,):
        raise InputError(
            f"y has shape {labels.shape}, but X has {row_count} rows; give one label for each row"
        )
    if labels.dtype.kind not in _DTYPE_KINDS_WITHOUT_NAN:
        _reject_missing_labels(labels)
    return labels


def _to_python_scalar(label: Any) -> Any:
    if isinstance(label, np.generic):
        return label.item()
    return label


def _reject_missing_labels(labels: np.ndarray) -> None:
    if labels.dtype.kind == "f":
        is_valid = np.isfinite(labels)
    else:
        is_valid = np.array([_is_valid_label(label) for label in labels.tolist()])
    if not is_valid.all():
        row = int(np.argmin(is_valid))
        raise InputError(
            f"y holds {format_value(labels.tolist()[row])} in row {row}; give it a class or drop that row"
        )


def _is_valid_label(label: Any) -> bool:
    if isinstance(label, float | np.floating):
        return bool(np.isfinite(label))
    return isinstance(label, str | bytes | int | np.integer | np.bool_)
