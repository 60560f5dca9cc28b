"""The numerical routines with which hypotheses are fitted to an answer."""

import math
import sys
from collections.abc import Callable, Iterable

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, formulations
from svmqp.proof.interval import Interval
from svmqp.verification.proximity.optimal_set import compute_offset_ranges

# A fitted value is reported with the first of these numbers of significant digits that fits.
DIGIT_COUNTS = (1, 2, 3, 4, 6, 9, 12, 17)
_RELATIVE_SEARCH_TOLERANCE = 1e-13
_MAX_SEARCH_ITERATIONS = 60
_MAX_SECANT_STEPS = 12
# The secant search ends at a step that does not multiply the norm of the errors by at most this.
_MAX_SECANT_NORM_RATIO = 0.95


def minimize_residual(compute_residual: Callable[[float], float], lower: float, upper: float) -> float:
    """Return the point of [lower, upper] with the least residual; 0 if the interval is empty or unbounded."""
    from scipy.optimize import minimize_scalar

    if not -math.inf < lower < upper < math.inf:
        return 0.0
    # Squaring turns the kink at the minimum into a parabola, which Brent's method locates in a few steps.
    result = minimize_scalar(
        lambda point: np.square(compute_residual(point)),
        bounds=(lower, upper),
        options={"maxiter": _MAX_SEARCH_ITERATIONS, "xatol": _RELATIVE_SEARCH_TOLERANCE * (upper - lower)},
    )
    return float(result.x)


def minimize_errors(
    compute_errors: Callable[[float], FloatArray | None], initial_points: Iterable[float]
) -> float | None:
    """Return the point at which the vector `compute_errors` has about its least norm, by secant steps.

    Each evaluation may be a solve, so the search ends as soon as it stalls. `compute_errors` returns None
    outside its domain. The result is None if all `initial_points` are outside.
    """
    evaluated = {point: compute_errors(point) for point in dict.fromkeys(initial_points)}
    errors = {point: vector for point, vector in evaluated.items() if vector is not None}

    def find_best_point() -> float:
        return min(errors, key=lambda point: float(np.linalg.norm(errors[point])))

    if not errors:
        return None
    for _ in range(_MAX_SECANT_STEPS):
        best_point = find_best_point()
        best_norm = np.linalg.norm(errors[best_point])
        point, predicted_norm = _predict_minimum(errors, best_point)
        if not predicted_norm < _MAX_SECANT_NORM_RATIO * best_norm:
            # Far from the minimum a secant predicts little gain, so continue outwards while the norm falls.
            point = _extrapolate_descent(errors, best_point)
        if point in errors:
            break
        vector = compute_errors(point)
        if vector is None:  # the step left the domain
            point = (point + best_point) / 2
            vector = compute_errors(point)
        if vector is None:
            break
        errors[point] = vector
    return find_best_point()


def _predict_minimum(errors: dict[float, FloatArray], best_point: float) -> tuple[float, float]:
    """Return the point of least norm on the secants from `best_point` to its neighbours, and that norm."""
    points = sorted(errors)
    index = points.index(best_point)
    # Beyond the outermost points, a secant is extrapolated by at most the distance between them.
    span = points[-1] - points[0]
    lower = points[index - 1] if index else best_point - span
    upper = points[index + 1] if index + 1 < len(points) else best_point + span
    predictions = [(best_point, math.inf)]
    for neighbour in points[max(index - 1, 0) : index] + points[index + 1 : index + 2]:
        slope = (errors[neighbour] - errors[best_point]) / (neighbour - best_point)
        point = float(np.clip(best_point - slope @ errors[best_point] / (slope @ slope), lower, upper))
        if math.isfinite(point) and point not in errors:
            norm = np.linalg.norm(errors[best_point] + (point - best_point) * slope)
            predictions.append((point, float(norm)))
    return min(predictions, key=lambda prediction: prediction[1])


def _extrapolate_descent(errors: dict[float, FloatArray], best_point: float) -> float:
    """Return a point beyond `best_point` if it is outermost and the norm falls towards it; else itself."""
    points = sorted(errors, key=lambda point: abs(point - best_point))
    if len(points) < 2 or min(points) < best_point < max(points):
        return best_point
    best_norm = np.linalg.norm(errors[best_point])
    if not best_norm < _MAX_SECANT_NORM_RATIO * np.linalg.norm(errors[points[-1]]):
        return best_point
    last_change = np.linalg.norm(errors[best_point] - errors[points[1]])
    if last_change < (1 - _MAX_SECANT_NORM_RATIO) * best_norm:
        return best_point  # the errors no longer depend on the point
    return 2 * best_point - points[1]


def compute_optimal_shifts(problem: Problem, f: FloatArray) -> tuple[float, float] | None:
    """Return the interval of the constants whose addition to `f` minimises the loss.

    Return None unless the bias is free, and is the only offset of the problem.
    """
    if problem.bias != "free" or formulations.get_formulation(problem).is_divided_by_rho:
        return None
    (shift_range,) = compute_offset_ranges(problem, Interval.from_value(f), 0.0)
    ends = np.array(shift_range.hull.to_floats())
    # Outward rounding turns an end of 0 into a subnormal number.
    lower, upper = np.where(np.abs(ends) < sys.float_info.min, 0.0, ends).tolist()
    return lower, upper


def compute_midrange(values: FloatArray) -> float:
    """Return the constant whose subtraction minimises max |values|."""
    return float(values.min() / 2 + values.max() / 2)


def round_to_digits(value: float, digit_count: int) -> float:
    """Return `value` rounded to `digit_count` significant decimal digits."""
    return float(f"{value:.{digit_count}g}")
