"""The numbers that a wrapper's steps other than its SVMs learned, such as a scaler's means.

They show which data the wrapper was fitted on, even if an SVM's own coefficients are wrong.
"""

from typing import Any

import numpy as np

from svmqp.models.readers.estimator_types import is_svm
from svmqp.models.wrappers.discovery import find_estimators

# Each fitted attribute of a floating-point type, by its path.
type FittedState = dict[str, np.ndarray]

# Relative to an attribute's largest entry. It allows for sums in float32.
_STATE_TOLERANCE = 1e-6


def read_fitted_state(wrapper: Any) -> FittedState:
    """Return a copy of the floating-point fitted attributes of each estimator in `wrapper` but the SVMs."""
    state = {}
    for path, estimator in find_estimators(wrapper):
        if is_svm(estimator):
            continue
        for name, value in vars(estimator).items():
            is_numeric = isinstance(value, float | np.floating | np.ndarray)
            if name.endswith("_") and is_numeric and np.asarray(value).dtype.kind == "f":
                state[f"{path}.{name}"] = np.array(value)
    return state


def find_equal_attributes(first: FittedState, second: FittedState) -> set[str]:
    """Return the paths of the attributes that are equal in both states, up to rounding."""
    return {path for path in first.keys() & second.keys() if _are_values_close(first[path], second[path])}


def find_identifying_attributes(
    state: FittedState, repeated_state: FittedState, other_data_state: FittedState
) -> set[str]:
    """Return the paths of the attributes that a second fit repeats, and that a fit on other data changes."""
    repeatable_paths = find_equal_attributes(state, repeated_state)
    return repeatable_paths - find_equal_attributes(state, other_data_state)


def _are_values_close(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape:
        return False
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=_STATE_TOLERANCE * scale, equal_nan=True)
