"""The errors that rounding an answer's numbers to multiples of `Promise.coef_step` can cause."""

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray
from svmqp.reference.optimum import Optimum
from svmqp.verification.measurement import AnswerMeasurement


def bound_quantisation_error(measurement: AnswerMeasurement, optimum: Optimum | None) -> float:
    """Return the largest change of a KKT violation that the quantisation of coef or w, and b, can cause."""
    max_error = measurement.tolerance.promise.max_quantisation_error
    if not max_error:
        return 0.0
    problem = measurement.problem
    has_weight = problem.weights > 0
    bias_error = 0.0 if problem.bias == "none" else max_error
    w_errors = max_error * (abs(problem.X) @ np.ones(problem.d))
    if measurement.solution.coef is None:
        return float(w_errors[has_weight].max()) + bias_error

    coef_errors = _bound_coef_errors(measurement, optimum, max_error)
    _, errors = kernels.evaluate_expansion_with_magnitudes(problem.kernel, problem.X, problem.X, coef_errors)
    if measurement.uses_w:
        errors = np.maximum(errors, w_errors)
    errors = errors[has_weight]
    if problem.loss == "squared":  # a row's condition includes coef / (2 C)
        errors += coef_errors[has_weight] / (2 * measurement.multipliers.penalties[has_weight])
    if problem.bias == "penalised":  # b = bias_scale² Σ coef is one of the conditions
        errors = np.maximum(errors, coef_errors.sum() * np.square(problem.bias_scale))
    return float(errors.max()) + bias_error


def _bound_coef_errors(
    measurement: AnswerMeasurement, optimum: Optimum | None, max_error: float
) -> FloatArray:
    """Return the quantisation error of each coefficient.

    Most rows are at 0 or at their bound. Where the optimum is there too, the error is known.
    """
    errors = np.where(measurement.problem.weights > 0, max_error, 0.0)
    if optimum is None:
        return errors
    multipliers = measurement.multipliers
    is_at_end = multipliers.is_at_bound | (multipliers.snapped_coef == 0)
    # The factor allows for the difference between the solver's multipliers and the optimum's.
    known_errors = 2 * np.abs(multipliers.coef - optimum.coef)
    return np.where(is_at_end, np.fmin(errors, known_errors), errors)
