"""The checks that the primal, the dual and SMO must pass in addition to verification."""

from collections.abc import Iterator

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.comparison.methods import MethodAnswer, PrimalAnswer
from svmqp.comparison.rounding_limit import MultiplierRounding
from svmqp.core import Cause, Problem, Status
from svmqp.core.promise import FLOAT64_ROUNDOFF, Promise
from svmqp.core.results.base import CheckResult
from svmqp.core.results.comparison import (
    ObjectiveGapCheck,
    PrimalWeightVectorCheck,
    RoundingLimitReached,
    ZeroMarginCheck,
)
from svmqp.core.tolerance import SolverTolerance
from svmqp.reference.assessment import assess_solution
from svmqp.reference.optimum import Optimum
from svmqp.verification import VerificationResult
from svmqp.verification.nu_limits import has_zero_margin

# A method is run at a tolerance of 1e-9, so its limits are far stricter than the defaults of `verify`.
METHOD_TOLERANCE = SolverTolerance(tol=1e-6, promise=Promise(stopping="gap", feasibility=1e-8))
METHOD_WITHIN = 1e-3
_MAX_RELATIVE_GAP = 1e-4
_EVALUATION_BITS = 320  # for sums that cancel in float64


def check_reported_values(
    answer: MethodAnswer, objective: float | None, result: VerificationResult, optimum: Optimum
) -> Iterator[CheckResult]:
    """For an answer that passes, check what verification does not see or tolerates.

    That is the objective and the multipliers that a program reports, and a small error with a large gap.
    """
    unit = result.metrics.unit
    if result.status != Status.PASS or unit is None:
        return
    relative_gap = bound_relative_gap(objective, optimum)
    if relative_gap is not None:
        yield _check_objective_gap(relative_gap, unit, optimum, is_reported=False)
    reported_gap = bound_relative_gap(answer.reported_objective, optimum)
    if reported_gap is not None:
        yield _check_objective_gap(reported_gap, unit, optimum, is_reported=True)
    if answer.primal_point is not None:
        yield _check_primal_w(answer.primal_point, unit)


def check_zero_margin(answer: MethodAnswer, values: FloatArray, problem: Problem) -> ZeroMarginCheck:
    """Check that the answer's `values` are 0, to the tolerance of the terms that cancel in them.

    That ratio does not depend on whether a nu-SVC answer was divided by the rounding noise in its ρ.
    """
    assert answer.solution is not None
    has_weight = problem.weights > 0
    feature_norms = np.sqrt(np.abs(problem.compute_gram_diagonal()))
    magnitudes = np.abs(np.asarray(answer.solution.coef))
    term_magnitude = feature_norms[has_weight].max() * (feature_norms @ magnitudes) or magnitudes.sum()
    max_value = float(np.abs(values[has_weight]).max())
    limit = float(METHOD_TOLERANCE.tol * term_magnitude)
    if max_value <= limit:
        return ZeroMarginCheck(status=Status.PASS, max_value=max_value, limit=limit)
    cause = Cause.WRONG if answer.solution.converged else Cause.UNCONVERGED
    return ZeroMarginCheck(status=Status.FAIL, cause=cause, max_value=max_value, limit=limit)


def find_rounding_limit(
    answer: MethodAnswer, result: VerificationResult, optimum: Optimum, rounding: MultiplierRounding
) -> RoundingLimitReached | None:
    """For failed multipliers, return the evidence that float64 is too coarse to judge them by their f.

    Everything that does not depend on the cancelling sum must be right: the constraints, the dual objective,
    the objective that the program reports, and the bias.
    """
    measurement = result.evidence.measurement
    unit = result.metrics.unit
    if measurement is None or unit is None or not has_feasible_multipliers(result):
        return None
    limit = METHOD_TOLERANCE.tol * unit
    max_sum_error = optimum.problem.n * FLOAT64_ROUNDOFF * measurement.assessment.magnitude.max()
    # The first condition avoids the precise solve where no rounding error can reach the limit.
    if max_sum_error <= limit or rounding.value_error is None or rounding.value_error <= limit:
        return None
    assessment = assess_solution(optimum.problem, measurement.solution, _EVALUATION_BITS)
    dual_gap = bound_relative_gap(assessment.dual, rounding.precise_optimum)
    reported_gap = bound_relative_gap(answer.reported_objective, rounding.precise_optimum) or 0.0
    if dual_gap is None or not max(dual_gap, reported_gap) <= _MAX_RELATIVE_GAP:
        return None

    # A bias that was computed from the multipliers may have the error of their sum, but no more.
    precise_optimum = rounding.precise_optimum
    bias = measurement.solution.bias
    product_errors = np.abs(assessment.f_lower - bias - (precise_optimum.values - precise_optimum.bias))
    allowed_bias_error = METHOD_WITHIN * unit + product_errors[optimum.problem.weights > 0].max()
    min_bias, max_bias = precise_optimum.bias_interval
    if not min_bias - allowed_bias_error <= bias <= max_bias + allowed_bias_error:
        return None
    return RoundingLimitReached(value_error=rounding.value_error, limit=limit, dual_gap=dual_gap)


def has_feasible_multipliers(result: VerificationResult) -> bool:
    """Return whether the verified multipliers are finite, feasible and consistent: all but optimal."""
    return all(check.status != Status.FAIL or check.id == "optimality" for check in result.checks)


def bound_relative_gap(objective: float | None, optimum: Optimum) -> float | None:
    """Return a bound on |objective − optimum| / |optimum|, or None if the optimum is 0 or is not proved."""
    if objective is None or optimum.status != "optimal":
        return None
    if optimum.lower <= 0 <= optimum.upper or has_zero_margin(optimum):
        return None
    return max(objective - optimum.lower, optimum.upper - objective) / abs(optimum.upper)


def _check_objective_gap(
    relative_gap: float, unit: float, optimum: Optimum, *, is_reported: bool
) -> ObjectiveGapCheck:
    if relative_gap <= _MAX_RELATIVE_GAP:
        cause = None
    elif relative_gap * abs(optimum.upper) <= METHOD_TOLERANCE.tol * unit * _compute_violation_cost(optimum):
        cause = Cause.TOLERANCE
    else:
        cause = Cause.WRONG
    return ObjectiveGapCheck(
        id="own-objective" if is_reported else "objective",
        status=Status.PASS if cause is None else Status.FAIL,
        cause=cause,
        is_reported_objective=is_reported,
        relative_gap=float(relative_gap),
        limit=_MAX_RELATIVE_GAP,
    )


def _compute_violation_cost(optimum: Optimum) -> float:
    """Return how much the objective changes if every row's constraint is violated by 1."""
    problem = optimum.problem
    if problem.is_hard:
        return np.abs(optimum.coef).sum()
    return problem.C * problem.weights.sum()


def _check_primal_w(point: PrimalAnswer, unit: float) -> PrimalWeightVectorCheck:
    """Check w = Σ coef φ(x) on the training rows, to the tolerance of the terms that cancel in that sum."""
    Phi = point.space.Phi
    difference = float(np.abs(Phi @ (point.w - Phi.T @ point.coef)).max())
    term_magnitude = (abs(Phi) @ (abs(Phi).T @ np.abs(point.coef))).max()
    limit = float(max(METHOD_WITHIN * max(unit, np.ptp(point.values)), METHOD_TOLERANCE.tol * term_magnitude))
    if difference <= limit:
        return PrimalWeightVectorCheck(status=Status.PASS, difference=difference, limit=limit)
    return PrimalWeightVectorCheck(status=Status.FAIL, cause=Cause.WRONG, difference=difference, limit=limit)
