"""The stopping test for an answer with only w: each rule limits the objective's excess over the optimum."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause
from svmqp.core.promise import FLOAT64_ROUNDOFF
from svmqp.core.results.verification import Measure
from svmqp.verification import thresholds, units
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.stopping.context import StoppingCheck, WeightVectorContext, compute_boundary_distances


@dataclass(frozen=True)
class ExcessBound:
    """What a stopping rule allows, without rounding.

    Attributes
    ----------
    excess : float
        The largest excess of the objective.
    violation : float
        The largest KKT violation of the unknown multipliers, or 0 if the rule does not bound it.
    inconclusive_excess_limit : float
        A larger excess that does not violate the rule, but is no evidence of a numerical limit either.
    """

    excess: float
    violation: float = 0.0
    inconclusive_excess_limit: float = 0.0


def check_objective_excess(context: WeightVectorContext, bound: ExcessBound) -> StoppingCheck:
    """Check that the excess of the objective is within `bound`, plus the effect of rounding."""
    measurement = context.measurement
    promise = measurement.tolerance.promise
    excess = context.excess
    objective_scale = context.objective_scale
    relative_roundoff = 4 * (promise.coef_roundoff + promise.parameter_roundoff) + 16 * FLOAT64_ROUNDOFF
    objective_rounding = relative_roundoff * objective_scale

    rounding_gap = bound_duality_gap(context, bound.violation + context.rounding_allowance)
    limit_with_rounding = bound.excess + rounding_gap + objective_rounding
    loose_rounding = context.rounding_allowance * measurement.rho * context.total_penalty
    loose_limit = max(bound.excess, bound.inconclusive_excess_limit) + loose_rounding
    limit = max(limit_with_rounding, loose_limit, measurement.relative_gap_tol * objective_scale)

    if excess <= bound.excess + objective_rounding or context.value_error <= bound.violation < math.inf:
        is_violated = False
        numerical_limit = Cause.TOLERANCE
    else:
        is_violated = excess > limit and not context.value_error <= context.rounding_allowance
        # If `summation_rounding` reaches the unit of the targets, a row can violate its margin by any
        # amount, even at the optimum.
        if context.summation_rounding >= units.compute_target_unit(measurement.problem):
            limit_with_rounding = limit
        is_rounding_significant = (
            context.rounding_allowance > thresholds.NEGLIGIBLE_TOL_FRACTION * bound.violation
        )
        numerical_limit = None
        if excess <= limit_with_rounding and is_rounding_significant:
            numerical_limit = Cause.PRECISION
    return StoppingCheck(
        is_violated=is_violated,
        numerical_limit=numerical_limit,
        rounding_allowance=context.rounding_allowance,
        measure=Measure.OBJECTIVE_EXCESS,
        figure=excess,
        limit=limit,
    )


def check_promised_excess(context: WeightVectorContext, promised_excess: float) -> StoppingCheck:
    """Check a rule whose own criterion is the excess of the objective."""
    check = check_objective_excess(context, ExcessBound(promised_excess))
    limit = promised_excess if check.numerical_limit == Cause.TOLERANCE else check.limit
    return replace(check, is_evaluated=check.is_violated or context.max_excess <= limit)


def bound_duality_gap(context: WeightVectorContext, violation: float) -> float:
    """Return the largest duality gap if no KKT violation of w's unknown multipliers exceeds `violation`."""
    measurement = context.measurement
    problem = measurement.problem
    if problem.is_hard:
        return violation * context.total_penalty
    if problem.loss == "squared":
        return violation * context.total_penalty * violation
    # A row that is further from its boundary has its multiplier at the correct bound, and adds no gap.
    distances = np.abs(compute_boundary_distances(measurement))
    gap = float(problem.C * problem.weights @ np.where(distances <= violation, distances, 0.0))
    multipliers_per_row = 2 if problem.is_regression else 1
    return gap * measurement.rho * multipliers_per_row


def compute_epoch_amplification(measurement: AnswerMeasurement) -> float:
    """Return the factor by which the later steps of a LIBLINEAR pass may increase a measured violation.

    A step that removes a violation v in row j changes f at row i by v K_ij / K_jj.
    """
    norms, step_norms = _compute_step_norms(measurement)
    has_weight = measurement.problem.weights > 0
    ratios = norms[has_weight].max() * step_norms[has_weight]
    return thresholds.LIBLINEAR_PASS_TOL_FACTOR * float(np.nanmax(ratios, initial=1.0))


def compute_row_amplifications(measurement: AnswerMeasurement) -> FloatArray:
    """Return the factor of `compute_epoch_amplification` for each row, from the rows that can take steps.

    In the last pass, a row that is further than its limit from its boundary stays at its bound.
    """
    problem = measurement.problem
    norms, step_norms = _compute_step_norms(measurement)
    distances = compute_boundary_distances(measurement)
    if problem.loss == "squared":  # a multiplier has no upper bound
        distances = np.minimum(distances, 0.0)
    max_violation = compute_epoch_amplification(measurement) * measurement.tolerance.tol
    can_step = (problem.weights > 0) & (np.abs(distances) <= max_violation)
    ratios = norms * step_norms[can_step].max(initial=0.0)
    return thresholds.LIBLINEAR_PASS_TOL_FACTOR * np.fmax(ratios, 1.0)


def _compute_step_norms(measurement: AnswerMeasurement) -> tuple[FloatArray, FloatArray]:
    """Return each row's ‖x‖, and the change of ‖w‖ in a coordinate step that removes a violation of 1."""
    problem = measurement.problem
    squared_norms = problem.compute_gram_diagonal()
    if problem.bias != "none":
        squared_norms = squared_norms + np.square(problem.bias_scale)
    curvatures = squared_norms
    if problem.loss == "squared":
        curvatures = squared_norms + 1 / (2 * problem.C * problem.weights)
    norms = np.sqrt(squared_norms)
    return norms, np.where(squared_norms > 0, norms / curvatures, 0.0)
