"""The unit in which errors of decision values are measured. It is robust to outliers."""

import math

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, formulations
from svmqp.proof.interval import Interval
from svmqp.reference.optimum import Optimum
from svmqp.verification import thresholds

_TYPICAL_MAGNITUDE_QUANTILES = (0.5, 0.75, 0.9)


def enclose_unit(optimum: Optimum, optimal_values: Interval) -> tuple[float, float]:
    """Return bounds on the unit. `optimal_values` is the optimum's f on the rows of positive weight."""
    problem = optimum.problem
    if formulations.get_formulation(problem).task == "one-class":
        return _enclose_one_class_unit(optimum, optimal_values)
    unit = compute_target_unit(problem)
    return unit, unit


def compute_target_unit(problem: Problem) -> float:
    """Return the margin, 1; in regression, the larger of ε and the median deviation of the targets."""
    if not problem.is_regression:
        return 1.0
    targets = problem.y[problem.weights > 0]
    median = float(np.quantile(targets, 0.5, method="lower"))
    deviations = np.abs(targets - median)
    unit = max(compute_typical_magnitude(deviations), problem.epsilon)
    if not unit:  # nearly all targets are equal
        unit = float(deviations[deviations > 0].min(initial=abs(median) or 1.0))
    return max(unit, thresholds.RELATIVE_ROUNDING_NOISE * abs(median))


def compute_min_residual_scale(problem: Problem) -> float:
    """Return the least scale of a regression's residuals: ε, or a fraction of the targets' deviation."""
    targets = problem.y[problem.weights > 0]
    median = float(np.median(targets))
    deviation = float(np.median(np.abs(targets - median))) or compute_target_unit(problem)
    return max(
        problem.epsilon,
        thresholds.MIN_RESIDUAL_FRACTION * deviation,
        thresholds.RELATIVE_ROUNDING_NOISE * abs(median),
    )


def compute_typical_magnitude(magnitudes: FloatArray) -> float:
    """Return the first of the median, the upper quartile and the upper decile that is not 0; or else 0."""
    for quantile in np.quantile(magnitudes, _TYPICAL_MAGNITUDE_QUANTILES, method="higher"):
        if quantile:
            return float(quantile)
    return 0.0


def compute_value_origin(problem: Problem) -> float:
    """Return the point from which the magnitude of a decision value is measured: 0, or the median target."""
    if not problem.is_regression:
        return 0.0
    return float(np.median(problem.y[problem.weights > 0]))


def compute_value_magnitudes(problem: Problem, values: FloatArray) -> FloatArray:
    """Return the distance of each decision value from `compute_value_origin`."""
    return np.abs(values - compute_value_origin(problem))


def _enclose_one_class_unit(optimum: Optimum, optimal_values: Interval) -> tuple[float, float]:
    """Return bounds on the median of |f*| over the rows that are not on the boundary."""
    problem = optimum.problem
    lower_magnitudes, upper_magnitudes = abs(optimal_values).to_floats()
    value_range = min(abs(optimum.rho), optimum.norm * _estimate_diameter(problem) or math.inf)
    boundary_unit = thresholds.BOUNDARY_UNIT_FRACTION * value_range
    is_free = (optimum.roles == "free")[problem.weights > 0]
    is_tiny = upper_magnitudes <= thresholds.BOUNDARY_WIDTH * boundary_unit
    is_on_boundary = ~(lower_magnitudes > 0) & (is_free | is_tiny)
    if is_on_boundary.mean() <= thresholds.MAX_BOUNDARY_ROW_FRACTION:
        lower = float(np.median(np.fmax(lower_magnitudes, 0)[~is_on_boundary]))
        upper = float(np.median(upper_magnitudes[~is_on_boundary]))
    else:
        lower = upper = boundary_unit
    min_unit = thresholds.RELATIVE_ROUNDING_NOISE * abs(optimum.rho)
    return max(lower, min_unit), max(upper, min_unit)


def _estimate_diameter(problem: Problem) -> float:
    """Return the largest distance in feature space from the first row of positive weight to another."""
    rows = np.flatnonzero(problem.weights)
    squared_norms = problem.compute_gram_diagonal()[rows]
    squared_distances = squared_norms + squared_norms[0] - 2 * problem.gram(rows[:1], rows)[0]
    return math.sqrt(max(np.max(squared_distances), 0.0))
