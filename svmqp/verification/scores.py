"""Test scores: accuracy for labels, and root mean squared error for regression targets."""

from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem

_DEFAULT_CLASSES = (-1, 1)


def validate_test_targets(problem: Problem, y_test: Any, row_count: int) -> np.ndarray:
    """Return `y_test` as a flat array of `row_count` labels or targets. Raise InputError if it is invalid."""
    if problem.is_regression:
        y_test = inputs.validate_vector("y_test", y_test)
    else:
        y_test = np.ravel(y_test)
        classes = problem.classes or _DEFAULT_CLASSES
        if not np.isin(y_test, classes).any():
            raise InputError(f"y_test holds neither of the labels {classes[0]!r} and {classes[1]!r}")
    if len(y_test) != row_count:
        raise InputError(
            f"y_test has {len(y_test)} entries, but X_test has {row_count} rows; the counts must be equal"
        )
    return y_test


def predict_from_values(problem: Problem, values: FloatArray) -> np.ndarray:
    """Return the labels that the decision values predict; in regression, the values themselves."""
    if problem.is_regression:
        return values
    classes = np.array(problem.classes or _DEFAULT_CLASSES)
    return classes[(values > 0).astype(int)]


def compute_score(is_regression: bool, predictions: np.ndarray, y_test: np.ndarray) -> tuple[str, float]:
    """Return the name of the metric, which reports store as `test_metric`, and its value."""
    if is_regression:
        return "root mean squared error", float(np.sqrt(np.mean(np.square(predictions - y_test))))
    return "accuracy", float(np.mean(predictions == y_test))
