"""The selection of few enough points to draw, without losing any region or outlier."""

import math

import numpy as np

from svmqp.base.inputs import FloatArray

_PRIORITY_DIVISOR = 5  # at most a fifth of the points are selected by priority
_COARSENING_FACTOR = 1.4


def subsample_points(points: FloatArray, priorities: FloatArray, max_point_count: int) -> np.ndarray:
    """Return at most `max_point_count` sorted row indices.

    The result holds the rows of highest positive priority, and one row from each occupied cell of a grid.
    """
    if len(points) <= max_point_count:
        return np.arange(len(points))
    priority_rows = np.flatnonzero(priorities > 0)
    order = np.argsort(-priorities[priority_rows], kind="stable")
    priority_rows = priority_rows[order[: max_point_count // _PRIORITY_DIVISOR]]

    points = np.nan_to_num(points / 4)  # the division keeps the range of huge values finite
    ranges = np.maximum(np.ptp(points, axis=0), np.finfo(float).tiny)
    normalized_points = (points - points.min(axis=0)) / ranges
    cells_per_axis = max_point_count
    while True:
        cell_coordinates = np.minimum(normalized_points * cells_per_axis, cells_per_axis - 1).astype(np.int64)
        cell_indices = cell_coordinates @ (cells_per_axis ** np.arange(points.shape[1]))
        _, cell_rows = np.unique(cell_indices, return_index=True)
        rows = np.union1d(priority_rows, cell_rows)
        if len(rows) <= max_point_count:
            return rows
        cells_per_axis = math.floor(cells_per_axis / _COARSENING_FACTOR)
