"""The stopping test of Newton's method on the primal problem with the squared loss."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Problem
from svmqp.core.results.verification import Measure
from svmqp.verification import thresholds
from svmqp.verification.stopping.context import StoppingCheck, WeightVectorContext

# A gradient norm up to this multiple of the promised norm is attributed to tol, and not to rounding.
_MAX_GRADIENT_TO_TOL_RATIO = 1.001


def check_gradient_norm(context: WeightVectorContext) -> StoppingCheck:
    """Check that ‖gradient‖ <= tol · ‖gradient at w = 0‖, or that the objective has converged.

    For classification, LIBLINEAR multiplies tol by the fraction of the rows that are in the smaller class.
    """
    measurement = context.measurement
    problem = measurement.problem
    solution = measurement.solution
    minority_class_fraction = 1.0
    if problem.is_classification:
        labels = problem.y[problem.weights > 0]
        minority_class_fraction = min(np.mean(labels > 0), np.mean(labels < 0))
    initial_norm = _compute_gradient_norm(problem, 0.0, 0.0, np.zeros(problem.n))
    promised_norm = measurement.tolerance.tol * minority_class_fraction * initial_norm
    norm = _compute_gradient_norm(problem, np.asarray(solution.w), solution.bias, measurement.f)

    row_norms = np.sqrt(problem.compute_gram_diagonal() + np.square(problem.bias_scale))
    limit = promised_norm + context.rounding_allowance * float((2 * problem.C * problem.weights) @ row_norms)
    # Newton's method also stops when rounding prevents the objective from decreasing.
    is_objective_converged = context.excess <= thresholds.INTERIOR_POINT_TOL * context.objective_scale
    numerical_limit = None
    if norm <= _MAX_GRADIENT_TO_TOL_RATIO * promised_norm:
        numerical_limit = Cause.TOLERANCE
    elif norm <= limit or is_objective_converged:
        numerical_limit = Cause.PRECISION
    return StoppingCheck(
        is_violated=numerical_limit is None,
        is_evaluated=True,
        numerical_limit=numerical_limit,
        rounding_allowance=context.rounding_allowance,
        measure=Measure.GRADIENT_NORM,
        figure=norm,
        limit=limit,
    )


def _compute_gradient_norm(problem: Problem, w: FloatArray | float, bias: float, f: FloatArray) -> float:
    """Return the norm of the primal gradient at (`w`, `bias`), whose decision values are `f`."""
    # The coefficients that the residuals imply are the negated derivatives of the loss.
    penalties = 2 * problem.C * problem.weights
    if problem.is_classification:
        coef = penalties * problem.y * np.maximum(1 - problem.y * f, 0)
    else:
        residuals = problem.y - f
        coef = penalties * (residuals - np.clip(residuals, -problem.epsilon, problem.epsilon))
    bias_derivative = {
        "free": coef.sum(),
        "none": 0.0,
        "penalised": problem.bias_scale * coef.sum() - bias / problem.bias_scale,
    }[problem.bias]
    return float(np.hypot(np.linalg.norm(problem.X.T @ coef - w), bias_derivative))
