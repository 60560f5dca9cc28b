"""Convert a caller's `start` to initial coefficients for SMO, or discard it if it would slow SMO down."""

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution, formulations
from svmqp.reference.crossover.fields import round_to_floats
from svmqp.reference.optimum import Optimum

_SAMPLE_ROWS = 128  # the number of rows on which a start's decision values are evaluated
_MAX_SPREAD_RATIO = 10  # the spread of a start's decision values, divided by the targets' spread


def compute_start_coef(problem: Problem, start: Solution | Optimum) -> FloatArray | None:
    """Return initial coefficients for SMO, or None for a cold start."""
    if isinstance(start, Optimum):
        if start.bounds is None:
            return None
        start = Solution(coef=round_to_floats(start.bounds.candidate.coef))
    start.validate_shape(problem)
    coef: FloatArray | None
    if start.coef is None:
        coef = _estimate_coef(problem, start)
    else:
        coef = np.nan_to_num(start.coef, posinf=0, neginf=0)
    if coef is None or not coef.any():
        return None
    if formulations.get_formulation(problem).has_rho:  # SMO rescales these to their fixed sum
        return coef
    if problem.loss == "linear" and not problem.is_hard:
        coef = _rescale_to_box(problem, coef)
    if not _has_plausible_values(problem, coef):
        return None
    return coef


def _estimate_coef(problem: Problem, start: Solution) -> FloatArray | None:
    """Return the coefficients that the KKT conditions assign to the slacks of a start without `coef`."""
    if problem.nu or problem.is_hard:
        return None
    residuals = np.nan_to_num(problem.y - start.decision_function(problem), posinf=0, neginf=0)
    signs = np.sign(residuals) if problem.is_regression else problem.y
    slacks = np.maximum(signs * residuals - problem.epsilon, 0)
    loss_derivatives = {"linear": np.sign(slacks), "squared": 2 * slacks}[problem.loss]
    return signs * problem.C * problem.weights * loss_derivatives


def _rescale_to_box(problem: Problem, coef: FloatArray) -> FloatArray:
    """Clip `coef` to the box, after scaling a solution for another C to keep its bounded rows bounded."""
    alpha_per_weight = abs(coef) / np.where(problem.weights > 0, problem.weights, np.inf)
    max_alpha_per_weight = alpha_per_weight.max()
    if np.count_nonzero(alpha_per_weight == max_alpha_per_weight) > 1:  # a repeated maximum is the other C
        coef = coef * (problem.C / (max_alpha_per_weight or problem.C))
    return np.clip(coef, -problem.C * problem.weights, problem.C * problem.weights)


def _has_plausible_values(problem: Problem, coef: FloatArray) -> bool:
    """Return whether, on a sample of the rows, the decision values have about the targets' spread or less."""
    sample = problem.X[:: 1 + problem.n // _SAMPLE_ROWS]
    values = kernels.evaluate_expansion(problem.kernel, sample, problem.X, coef)
    value_spread = np.median(abs(values - np.median(values)))
    target_spread = float(problem.y.std())
    if problem.is_classification:
        target_spread = max(target_spread, 1.0)
    return bool(value_spread <= _MAX_SPREAD_RATIO * target_spread)
