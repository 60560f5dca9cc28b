"""The rule by which an optimum's decision values give labels, for `Optimum` and the estimators alike.

In classification f > 0 means the later class, and f = 0 the earlier. In one-class the boundary f = 0 is
inside, because the free support vectors lie exactly on it and have no slack.
"""

import numpy as np

from svmqp.base.inputs import FloatArray

_BOUNDARY_SAFETY_FACTOR = 4
# The limits of the boundary width, relative to ρ.
_MIN_BOUNDARY_WIDTH = 1e-12
_MAX_BOUNDARY_WIDTH = 1e-6


def compute_boundary_width(free_values: FloatArray, rho: float) -> float:
    """Return the largest |f| that counts as 0 for a one-class solution.

    `free_values` is f at the free support vectors. It is exactly 0 at the optimum, so its size measures the
    error of the solution. Other tools count the boundary as outside, so a model that is exported to them
    has this width added to its bias.
    """
    width = _BOUNDARY_SAFETY_FACTOR * np.abs(free_values).max(initial=0)
    return float(np.clip(width, _MIN_BOUNDARY_WIDTH * abs(rho), _MAX_BOUNDARY_WIDTH * abs(rho)))


def shift_exported_bias(biases: FloatArray, boundary_width: float = 0.0) -> FloatArray:
    """Return the biases with which f > 0, the test of other tools, holds wherever f >= −`boundary_width`."""
    # The smallest normal number stands in for the successor of 0, because some parsers reject subnormals.
    return np.nextafter(biases + boundary_width, np.inf) + np.finfo(float).tiny


def round_boundary_values(values: FloatArray, boundary_width: float) -> FloatArray:
    """Return `values` with 0 in place of those within `boundary_width` of 0."""
    return np.where(np.abs(values) <= boundary_width, 0.0, values)


def is_positive(values: FloatArray, task: str, boundary_width: float = 0.0) -> np.ndarray:
    """Return whether each decision value gives the later class or, in one-class, the label +1."""
    if task == "one-class":
        return values >= -boundary_width
    return values > 0


def classify_bounds(low: FloatArray, high: FloatArray, task: str) -> tuple[np.ndarray, np.ndarray]:
    """Return whether `low` gives the positive label, and whether the bounds leave the label undecided."""
    is_low_positive = is_positive(low, task)
    # A NaN bound proves nothing.
    can_be_positive = is_positive(high, task) | np.isnan(high)
    return is_low_positive, ~is_low_positive & can_be_positive
