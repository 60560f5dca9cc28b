"""The selection of the rows that a check names."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.verification import thresholds


def find_worst_rows(errors: FloatArray, limit: float | FloatArray = 0.0) -> tuple[int, ...]:
    """Return the few rows with the largest errors above `limit`, worst first. NaN counts as above it."""
    rows = np.flatnonzero(~(errors <= limit))
    order = np.argsort(-errors[rows], kind="stable")
    return tuple(rows[order[: thresholds.WORST_ROW_COUNT]].tolist())
