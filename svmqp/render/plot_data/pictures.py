"""Decision functions evaluated on a grid, for data with one or two features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, to_dense
from svmqp.core import Problem, Solution, formulations
from svmqp.render.plot_data.subsampling import subsample_points

MAX_PICTURE_FEATURES = 2
_AXIS_POINTS_BY_FEATURE_COUNT = {1: 240, 2: 56}
_MAX_POINT_COUNT = 600
_AXIS_PADDING_FRACTION = 0.12
# QP solvers return tiny values instead of 0. A support vector has |coef| above this fraction of max |coef|.
_MIN_SUPPORT_COEF_FRACTION = 1e-9


@np.errstate(all="ignore")
def compute_picture(
    problem: Problem, solutions: Mapping[str, Solution], is_violator: np.ndarray | None = None
) -> dict[str, Any] | None:
    """Return the training points, and a panel for each solution whose values are finite.

    Return None if the data cannot be drawn. `is_violator` marks the rows that violate their KKT condition.
    The first panel determines which points are shown as support vectors.
    """
    if problem.d > MAX_PICTURE_FEATURES or isinstance(problem.kernel, kernels.Precomputed):
        return None
    X = to_dense(problem.X)
    axes = [_build_axis(column, _AXIS_POINTS_BY_FEATURE_COUNT[problem.d]) for column in X.T]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, problem.d)
    if not np.isfinite(grid).all():
        return None
    if is_violator is None:
        is_violator = np.zeros(problem.n, bool)
    rows = subsample_points(np.column_stack([X, problem.y]), is_violator.astype(float), _MAX_POINT_COUNT)

    panels: list[dict[str, Any]] = []
    for name, solution in solutions.items():
        values = solution.decision_function(problem, grid).reshape([len(axis) for axis in axes])
        if np.isfinite(values).all():
            panels.append(
                {
                    "name": name,
                    "values": values.tolist(),
                    "levels": _compute_contour_levels(problem, solution),
                    "support": _compute_support_vector_mask(problem, solution)[rows].tolist(),
                }
            )

    picture = {
        "features": problem.d,
        "task": formulations.get_formulation(problem).task,
        "x": axes[0].tolist(),
    }
    if problem.d == 2:
        picture["y"] = axes[1].tolist()
    picture["points"] = {
        "X": X[rows].tolist(),
        "y": problem.y[rows].tolist(),
        "violator": is_violator[rows].tolist(),
        "row": rows.tolist(),
        "support": panels[0]["support"] if panels else [False] * len(rows),
    }
    picture["panels"] = panels
    return picture


def _build_axis(values: FloatArray, point_count: int) -> FloatArray:
    # A constant feature is padded relative to its value, or by 1 if the value is 0.
    padding = _AXIS_PADDING_FRACTION * np.ptp(values) or _AXIS_PADDING_FRACTION * abs(values[0]) or 1.0
    return np.linspace(values.min() - padding, values.max() + padding, point_count)


def _compute_support_vector_mask(problem: Problem, solution: Solution) -> np.ndarray:
    if solution.coef is None:
        return np.zeros(problem.n, bool)
    abs_coef = np.abs(solution.coef)
    return abs_coef > _MIN_SUPPORT_COEF_FRACTION * abs_coef.max()


def _compute_contour_levels(problem: Problem, solution: Solution) -> list[float]:
    """Return the values of f at the boundary and the margins; in regression, the offsets of the tube."""
    if problem.is_classification:
        return [-1.0, 0.0, 1.0]
    if not problem.is_regression:
        return [0.0]
    epsilon = problem.epsilon
    if formulations.get_formulation(problem).has_variable_epsilon:
        # The tube of nu-SVR leaves a fraction ν of the weight outside.
        abs_residuals = np.abs(problem.y - solution.decision_function(problem))
        epsilon = float(
            np.quantile(abs_residuals, 1 - problem.nu, weights=problem.weights, method="inverted_cdf")
        )
    return [-epsilon, 0.0, epsilon]
