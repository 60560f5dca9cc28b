"""The difference between w and Σ coef x in an answer that has both."""

import math
from dataclasses import dataclass

import numpy as np

from svmqp.core import Problem, Solution
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification import thresholds


@dataclass(frozen=True)
class WeightVectorAgreement:
    """Norms in feature space, multiplied by the largest ‖x‖ so that they bound a change of f.

    A norm is used because a component orthogonal to the training rows changes no training value, but does
    change the predictions for new rows.

    Attributes
    ----------
    error : float
        The norm of w − Σ coef x.
    storage_error : float
        The norm that rounding exact multipliers and their exact w to the stored precision can cause.
    """

    error: float
    storage_error: float


def compare_weight_vector(
    problem: Problem, solution: Solution, tolerance: SolverTolerance, max_kernel_value: float
) -> WeightVectorAgreement:
    """Compare the w of `solution` with its coef. `max_kernel_value` is the largest ‖x‖²."""
    coef = np.asarray(solution.coef)
    w = np.asarray(solution.w)
    max_row_norm = math.sqrt(max_kernel_value) or 1.0
    roundoff = thresholds.ROUNDOFFS_PER_VALUE * tolerance.output_roundoff + tolerance.promise.coef_roundoff
    magnitudes = np.abs(w) + abs(problem.X).T @ np.abs(coef)
    storage_errors = roundoff * magnitudes
    if quantisation_error := tolerance.promise.max_quantisation_error:
        storage_errors += quantisation_error * (1 + abs(problem.X).T @ np.ones(problem.n))
    return WeightVectorAgreement(
        error=float(np.linalg.norm(w - problem.X.T @ coef)) * max_row_norm,
        storage_error=float(np.linalg.norm(storage_errors)) * max_row_norm,
    )
