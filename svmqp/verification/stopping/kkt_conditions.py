"""The stopping test for an answer with multipliers: the KKT violations, or else the duality gap."""

import math

import numpy as np

from svmqp.core import Cause
from svmqp.core.results.verification import Measure
from svmqp.verification import thresholds, units
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.stopping.context import StoppingCheck, compute_boundary_distances
from svmqp.verification.worst_rows import find_worst_rows

# A violation up to this multiple of tol, if rounding explains the difference, is attributed to tol.
_MAX_VIOLATION_TO_TOL_RATIO = 1.01


def check_kkt_conditions(
    measurement: AnswerMeasurement, rounding_allowance: float, declared_gap: float
) -> StoppingCheck:
    """Check that no KKT violation exceeds tol + `rounding_allowance`, or that the duality gap is small.

    `declared_gap` is the relative gap at which the solver stops, or 0 if it uses another rule.
    """
    violation, _ = measurement.max_violation_bounds
    limit = measurement.value_tol + rounding_allowance
    numerical_limit = _classify_violation(measurement, violation, limit, declared_gap)
    is_satisfied = numerical_limit is not None or _is_gap_acceptable(
        measurement, relative_tol=measurement.relative_gap_tol, absolute_tol=0.0, violation_limit=limit
    )
    return StoppingCheck(
        is_violated=not is_satisfied,
        is_evaluated=True,
        numerical_limit=numerical_limit,
        rounding_allowance=rounding_allowance,
        measure=Measure.KKT_VIOLATION,
        figure=violation,
        limit=limit,
        rows=find_worst_rows(measurement.violations.lower, limit),
    )


def _classify_violation(
    measurement: AnswerMeasurement, violation: float, limit: float, declared_gap: float
) -> Cause | None:
    """Return the numerical limit that allows `violation`, or None."""
    if violation <= measurement.value_tol:
        return Cause.TOLERANCE
    if violation <= limit:
        if violation > _MAX_VIOLATION_TO_TOL_RATIO * measurement.value_tol:
            return Cause.PRECISION
        return Cause.TOLERANCE
    # `violation > limit` excludes NaN, for which both comparisons are false.
    if violation > limit and _satisfies_qp_solver_gap(measurement, limit, declared_gap):
        return Cause.TOLERANCE
    return None


def _satisfies_qp_solver_gap(measurement: AnswerMeasurement, limit: float, declared_gap: float) -> bool:
    """Return whether a general QP solver may stop here.

    Such a solver stops on a gap that is partly absolute, with multipliers that are never exactly on a bound.
    """
    declared_accuracy = max(measurement.tolerance.promise.feasibility, declared_gap)
    if not (measurement.is_interior_point or declared_accuracy):
        return False
    problem = measurement.problem
    relative_gap = 0.0
    if declared_accuracy or problem.loss == "squared" or _is_worst_row_near_bound(measurement):
        relative_gap = max(thresholds.INTERIOR_POINT_RELATIVE_GAP, declared_accuracy)

    # The solver treats a small constraint residual as 0, whereas the hinge loss multiplies it by C. The part
    # of each row's gap that such a residual explains is therefore allowed.
    operand_magnitudes = np.abs(problem.y) + np.abs(measurement.f) + 2 * abs(measurement.solution.bias)
    residual_scale = 1 / measurement.rho + operand_magnitudes[measurement.multipliers.penalties > 0].max()
    max_residual = max(declared_accuracy, thresholds.INTERIOR_POINT_TOL) * residual_scale
    explained_fractions = np.fmin(max_residual / measurement.violations.upper, 1.0)
    residual_gap = np.abs(measurement.assessment.gap_terms) @ explained_fractions
    absolute_gap = thresholds.INTERIOR_POINT_TOL + declared_accuracy + residual_gap
    return _is_gap_acceptable(
        measurement, relative_tol=relative_gap, absolute_tol=absolute_gap, violation_limit=limit
    )


def _is_worst_row_near_bound(measurement: AnswerMeasurement) -> bool:
    multipliers = measurement.multipliers
    row = int(measurement.violations.upper.argmax())
    abs_coef = abs(multipliers.coef[row])
    bound_distance = min(abs_coef, multipliers.penalties[row] - abs_coef)
    return bound_distance <= thresholds.DEFAULT_WITHIN * np.abs(multipliers.coef).max()


def _is_gap_acceptable(
    measurement: AnswerMeasurement, *, relative_tol: float, absolute_tol: float, violation_limit: float
) -> bool:
    """Return whether the duality gap is at most `absolute_tol` + `relative_tol` · |objective|."""
    problem = measurement.problem
    if problem.is_hard:
        # The objective omits the constraints, so they must hold separately.
        max_distance = max(violation_limit, relative_tol * units.compute_target_unit(problem))
        if compute_boundary_distances(measurement).max() > max_distance:
            return False
    lower, upper = measurement.objective_bounds
    dual_objective = measurement.assessment.dual
    return (
        abs(upper - dual_objective)
        <= absolute_tol + relative_tol * max(abs(lower), abs(dual_objective))
        < math.inf
    )
