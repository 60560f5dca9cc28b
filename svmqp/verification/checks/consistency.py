"""The checks that the optional fields of an answer agree with its coefficients."""

import math

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    Measure,
    ReportedConvergenceCheck,
    ReportedObjectiveCheck,
    ReportedValuesCheck,
    ReportedWeightVectorCheck,
    ValueMismatch,
)
from svmqp.proof.interval import Interval
from svmqp.verification import thresholds, units
from svmqp.verification.checks.reported_multipliers import check_reported_multipliers
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.predictions import (
    check_predictions,
    compute_expected_values,
    compute_negligible_error,
)
from svmqp.verification.proximity.comparison import OptimumComparison
from svmqp.verification.stopping import StoppingCheck
from svmqp.verification.stopping.context import compute_total_penalty
from svmqp.verification.weight_agreement import compare_weight_vector
from svmqp.verification.worst_rows import find_worst_rows


def check_consistency(evidence: VerificationEvidence, optimality_check: CheckResult) -> list[CheckResult]:
    """Return one result for each optional field that the answer has."""
    solution = evidence.solution
    measurement = evidence.measurement
    rounding_allowance = evidence.stopping_check.rounding_allowance
    checks: list[CheckResult] = []
    if solution.converged is not None:
        checks.append(_check_convergence(solution.converged, optimality_check))
    if measurement is None:
        return checks

    if solution.coef is not None and solution.w is not None:
        max_value_error = _get_max_value_error(evidence.comparison)
        checks.append(_check_weight_vector(measurement, rounding_allowance, max_value_error))
    if solution.values is not None:
        checks.append(_check_values(measurement, evidence.comparison, None, solution.values))
    if solution.test_values is not None:
        checks.append(_check_values(measurement, evidence.comparison, evidence.X_test, solution.test_values))
    if solution.alpha is not None or solution.alpha_hat is not None:
        checks.append(check_reported_multipliers(measurement, rounding_allowance))
    if solution.objective is not None:
        checks.append(_check_objective(measurement, solution.objective, evidence.stopping_check))
    return checks


def _get_max_value_error(comparison: OptimumComparison | None) -> float:
    """Return the error of f that is too large even if rounding explains it: a user may predict with it."""
    if comparison is None:
        return math.inf
    return comparison.within * comparison.unit


def _check_convergence(reported_converged: bool, optimality_check: CheckResult) -> ReportedConvergenceCheck:
    if not reported_converged:
        return ReportedConvergenceCheck(status=Status.SKIPPED, reported_converged=False)
    if optimality_check.cause == Cause.WRONG:
        return ReportedConvergenceCheck(status=Status.FAIL, cause=Cause.WRONG, reported_converged=True)
    if optimality_check.status == Status.PASS:
        return ReportedConvergenceCheck(status=Status.PASS, reported_converged=True)
    return ReportedConvergenceCheck(status=Status.SKIPPED, reported_converged=True)


def _check_weight_vector(
    measurement: AnswerMeasurement, rounding_allowance: float, max_value_error: float
) -> ReportedWeightVectorCheck:
    agreement = compare_weight_vector(
        measurement.problem, measurement.solution, measurement.tolerance, measurement.max_kernel_value
    )
    error = agreement.error
    allowed_error = measurement.allowed_w_error + rounding_allowance + agreement.storage_error
    # If f is w's, coef cannot be required to reproduce it more closely than its stored digits can.
    limit = min(allowed_error, max(max_value_error, agreement.storage_error))
    if error <= limit:
        return ReportedWeightVectorCheck(status=Status.PASS, figure=error, limit=limit)

    if not error <= allowed_error:
        cause = Cause.WRONG
    elif error <= rounding_allowance:
        cause = Cause.PRECISION
    else:
        cause = Cause.TOLERANCE
    return ReportedWeightVectorCheck(status=Status.FAIL, cause=cause, figure=error, limit=limit)


def _check_values(
    measurement: AnswerMeasurement,
    optimum_comparison: OptimumComparison | None,
    X_test: Matrix | None,
    reported_values: FloatArray,
) -> ReportedValuesCheck:
    """Check `reported_values` on the rows of `X_test`, or on the training rows if that is None."""
    problem = measurement.problem
    expected = compute_expected_values(problem, measurement.solution, X_test, measurement.tolerance)
    comparison = check_predictions(expected, reported_values)
    # Where |f| is large, the limit is relative to |f|.
    limits = np.fmax(
        units.compute_value_magnitudes(problem, expected.f) * thresholds.DEFAULT_WITHIN,
        _get_max_value_error(optimum_comparison),
    )

    cause = Cause.WRONG
    rows = tuple(comparison.mismatched_rows[: thresholds.WORST_ROW_COUNT].tolist())
    if not rows:  # rounding explains every error, but an error may still be too large
        cause = Cause.PRECISION
        rows = find_worst_rows(comparison.errors / limits, 1.0)
    if not rows and _changes_predictions(optimum_comparison, X_test, reported_values):
        # An error that is negligible beside the margin can still change every label, if all of f is tiny.
        limits = expected.slack - compute_negligible_error(problem, measurement.tolerance.tol)
        if (comparison.errors > limits).any():
            cause = Cause.WRONG
        else:
            limits = np.zeros_like(limits)
        rows = find_worst_rows(comparison.errors - limits)
    row = rows[0] if rows else int(comparison.errors.argmax())
    error = comparison.errors[row]
    limit = min(expected.slack[row], limits[row])
    if not rows:
        return ReportedValuesCheck(status=Status.PASS, figure=error, limit=limit)

    test_row = None
    if X_test is not None:
        test_row = row
        rows = ()  # `rows` always refers to the training data
    mismatch = ValueMismatch(
        reported_value=float(reported_values[row]),
        computed_value=float(expected.f[row]),
        test_row=test_row,
        is_negated=check_predictions(expected, -reported_values).mismatched_rows.size == 0,
    )
    return ReportedValuesCheck(
        status=Status.FAIL, cause=cause, rows=rows, figure=error, limit=limit, mismatch=mismatch
    )


def _changes_predictions(
    comparison: OptimumComparison | None, X_test: Matrix | None, reported_values: FloatArray
) -> bool:
    """Return whether a near answer breaks the label or RMS limit with `reported_values` in place of its f."""
    if comparison is None or not comparison.is_near:
        return False
    rows = comparison.training_rows if X_test is None else comparison.test_rows
    lower, upper = comparison.f.to_floats()
    lower[rows] = reported_values
    upper[rows] = reported_values
    condition = comparison.prediction_condition.for_values(Interval(lower, upper))
    box = comparison.optimal_set.hull
    return condition.compute_ratio_lower_bound(box, comparison.optimal_set.enclose_values(box)) > 1


def _check_objective(
    measurement: AnswerMeasurement, reported_objective: float, stopping_check: StoppingCheck
) -> ReportedObjectiveCheck:
    lower, upper = _compute_objective_range(measurement, stopping_check)
    objective_scale = min(abs(lower), abs(upper))
    tol_error = max(measurement.tolerance.tol, thresholds.INTERIOR_POINT_TOL) * objective_scale
    if measurement.is_interior_point:
        tol_error += thresholds.INTERIOR_POINT_TOL
    rounding_error = (
        stopping_check.rounding_allowance * measurement.rho * compute_total_penalty(measurement, None)
    )
    allowed_error = tol_error + rounding_error
    # An error that rounding explains still fails if it is a large fraction of a nonzero objective.
    limit = min(allowed_error, max(tol_error, thresholds.DEFAULT_WITHIN * objective_scale or math.inf))
    error = max(lower - reported_objective, reported_objective - upper, 0.0)

    status = Status.FAIL
    if error <= limit:
        status = Status.PASS
        cause = None
    elif error > allowed_error:
        cause = Cause.WRONG
    else:
        cause = Cause.PRECISION
    return ReportedObjectiveCheck(
        status=status,
        cause=cause,
        figure=error,
        limit=limit,
        reported_objective=reported_objective,
        computed_objective=measurement.objective_bounds[1],
        is_negated=lower - tol_error <= -reported_objective <= upper + tol_error,
    )


def _compute_objective_range(
    measurement: AnswerMeasurement, stopping_check: StoppingCheck
) -> tuple[float, float]:
    """Return the objectives that a solver may report: its primal value, its dual value, or any between."""
    lower, upper = measurement.objective_bounds
    if measurement.solution.coef is not None:
        dual_objective = measurement.assessment.dual
        if math.isfinite(dual_objective):
            return min(lower, dual_objective), max(upper, dual_objective)
        return lower, upper

    # The unknown dual objective may be below the optimum by as much as the stopping rule allows.
    max_gap = thresholds.DEFAULT_WITHIN / 2 * abs(lower)
    if stopping_check.measure == Measure.OBJECTIVE_EXCESS and stopping_check.limit < math.inf:
        max_gap = max(stopping_check.figure, 0.0) + min(stopping_check.limit, max_gap)
    return lower - max_gap, upper
