"""The rounding allowance: the error of a decision value that the solver's precision can explain."""

import numpy as np

from svmqp.reference.optimum import Optimum
from svmqp.verification import thresholds, units
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.quantisation import bound_quantisation_error
from svmqp.verification.rounding import bound_residual_rounding


def compute_rounding_allowance(measurement: AnswerMeasurement, optimum: Optimum | None) -> float:
    """Return the error of the answer's residuals that floating-point and fixed-point rounding can cause."""
    return _bound_floating_point_error(measurement, optimum) + bound_quantisation_error(measurement, optimum)


def _bound_floating_point_error(measurement: AnswerMeasurement, optimum: Optimum | None) -> float:
    """Return the rounding error of the answer's residuals.

    Regression coefficients can be made arbitrarily large by terms that cancel. To prevent an answer from
    widening its own allowance, coef is scaled until no entry exceeds the optimum's Σ|coef|.
    """
    problem = measurement.problem
    solution = measurement.solution
    magnitudes = measurement.assessment.magnitude
    allowance = bound_residual_rounding(problem, solution, magnitudes, measurement.tolerance)
    if optimum is None or solution.coef is None or not problem.is_regression:
        return allowance

    optimal_sum = max(float(np.abs(optimum.coef).sum()), measurement.feasibility_tolerance.min_coef_scale)
    max_abs_coef = float(np.abs(solution.coef).max())
    if not optimal_sum < max_abs_coef:
        return allowance
    factor = optimal_sum / max_abs_coef
    capped_allowance = bound_residual_rounding(
        problem, solution.replace(coef=solution.coef * factor), magnitudes * factor, measurement.tolerance
    )
    if capped_allowance < thresholds.DEFAULT_WITHIN * units.compute_target_unit(problem):
        return capped_allowance
    # Rounding is too large even for the optimum, so it can lead a correct solver to any coefficients.
    return allowance


def compute_summation_rounding(measurement: AnswerMeasurement, optimum: Optimum | None) -> float:
    """Return the rounding error of f for a kernel solver that returns only w = Σ coef x.

    The solver's coefficients are unknown, so the optimum's are used.
    """
    if optimum is None or not np.any(measurement.solution.w):
        return 0.0
    problem = measurement.problem
    tolerance = measurement.tolerance
    magnitudes = (abs(problem.X) @ (abs(problem.X).T @ np.abs(optimum.coef)))[problem.weights > 0]
    roundoff = tolerance.kernel_roundoff + tolerance.output_roundoff
    return thresholds.ROUNDOFFS_PER_VALUE * roundoff * float(magnitudes.max())
