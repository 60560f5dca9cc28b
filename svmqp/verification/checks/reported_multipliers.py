"""The check of the textbook multipliers `alpha` and `alpha_hat` against `coef`."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Status
from svmqp.core.results.verification import (
    MultiplierCondition,
    ReportedMultipliersCheck,
    ReportedMultipliersFailure,
)
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.worst_rows import find_worst_rows

type ConditionErrors = dict[MultiplierCondition, FloatArray]


def check_reported_multipliers(
    measurement: AnswerMeasurement, rounding_allowance: float
) -> ReportedMultipliersCheck | ReportedMultipliersFailure:
    """Check an answer that has `alpha` or `alpha_hat`. A failure names the first violated condition."""
    problem = measurement.problem
    solution = measurement.solution
    multipliers = measurement.multipliers
    tolerance = measurement.feasibility_tolerance
    coef = solution.coef
    if coef is None:
        return ReportedMultipliersCheck(status=Status.SKIPPED)

    allowed_errors = np.maximum(multipliers.allowed_box_violations, tolerance.sum_relative * np.abs(coef))
    allowed_errors += multipliers.negligible_violation / problem.n
    if problem.is_regression:
        # A missing field follows from coef = alpha_hat − alpha.
        alpha = np.asarray(solution.alpha_hat) - coef if solution.alpha is None else solution.alpha
        alpha_hat = alpha + coef if solution.alpha_hat is None else solution.alpha_hat
        allowed_errors += tolerance.sum_relative * np.minimum(np.abs(alpha), np.abs(alpha_hat))
        condition_errors = _compute_regression_errors(measurement, coef, alpha, alpha_hat, rounding_allowance)
    else:
        if multipliers.formulation.is_divided_by_rho:
            allowed_errors += (tolerance.sum_relative + problem.n * tolerance.step_roundoff) * np.abs(coef)
        condition_errors = _compute_classification_errors(measurement, coef)

    limits = 2 * allowed_errors  # both coef and the multiplier are rounded
    for condition, errors in condition_errors.items():
        rows = find_worst_rows(errors, limits)
        if rows:
            return ReportedMultipliersFailure(
                cause=Cause.WRONG,
                rows=rows,
                figure=errors[rows[0]],
                limit=limits[rows[0]],
                condition=condition,
            )
    return ReportedMultipliersCheck(status=Status.PASS)


def _compute_classification_errors(measurement: AnswerMeasurement, coef: FloatArray) -> ConditionErrors:
    solution = measurement.solution
    alpha = np.abs(coef) if solution.alpha is None else solution.alpha
    # The multipliers of nu-SVC may be those from before or from after the division by ρ.
    divisors = (1.0, measurement.rho_sign * measurement.multipliers.rho)
    errors_by_divisor = [np.abs(alpha / divisor - measurement.problem.y * coef) for divisor in divisors]
    errors = {MultiplierCondition.MATCHES_CLASSIFICATION_COEF: min(errors_by_divisor, key=np.max)}
    if solution.alpha_hat is not None:
        errors[MultiplierCondition.NO_ALPHA_HAT] = np.abs(solution.alpha_hat)
    return errors


def _compute_regression_errors(
    measurement: AnswerMeasurement,
    coef: FloatArray,
    alpha: FloatArray,
    alpha_hat: FloatArray,
    rounding_allowance: float,
) -> ConditionErrors:
    multipliers = measurement.multipliers
    tolerated_violation = multipliers.tolerated_violation
    min_multipliers = np.minimum(alpha, alpha_hat)
    max_multipliers = np.maximum(alpha, alpha_hat)
    errors = {
        MultiplierCondition.MATCHES_REGRESSION_COEF: np.abs(alpha_hat - alpha - coef),
        MultiplierCondition.LOWER_BOUND: -min_multipliers - tolerated_violation,
        MultiplierCondition.UPPER_BOUND: max_multipliers - multipliers.upper_bounds - tolerated_violation,
    }
    # Both multipliers of a row can be positive only if ε is 0, or if the resulting gap is within tol.
    epsilon = measurement.violations.epsilon
    is_epsilon_positive = epsilon > measurement.value_tol + rounding_allowance
    if is_epsilon_positive and 2 * epsilon * min_multipliers.sum() > measurement.allowed_gap:
        errors[MultiplierCondition.COMPLEMENTARITY] = min_multipliers
    if multipliers.formulation.has_variable_epsilon:
        budget = multipliers.nu_budget * (1 + measurement.feasibility_tolerance.sum_relative)
        excess = (alpha + alpha_hat).sum() - budget - multipliers.allowed_sum_error - tolerated_violation
        # The excess is attributed to the rows with the largest min(alpha, alpha_hat), which cancels in coef.
        errors[MultiplierCondition.NU_BUDGET] = excess * (min_multipliers == min_multipliers.max())
    return errors
