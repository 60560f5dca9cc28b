"""Measure how two solutions differ, and explain a difference between two that are both right.

The optimal w is unique, but the optimal bias and multipliers need not be. Whether a measured difference is
evidence of that depends on how accurate the solutions are, so there is one criterion for models that were
fitted at their own tolerances and one for the far more accurate answers of a crosscheck.
"""

from dataclasses import dataclass

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.core.results.comparison import NonUniqueVariable, ValueAgreement

# For models. Relative to the bias, or to 1: below this, decision values differ by rounding only.
_RELATIVE_ROUNDING_TOLERANCE = 1e-9
# For models. Relative to the largest coefficient.
_MIN_MODEL_COEF_DIFFERENCE = 0.05

# For a crosscheck. A difference must exceed this fraction of the unit of f, or of the largest coefficient,
_MIN_RELATIVE_DIFFERENCE = 1e-3
# and these multiples of the difference in w·φ(x), which shows how inaccurate the two solutions are.
_BIAS_NOISE_FACTOR = 100
_COEF_NOISE_FACTOR = 1000
_MIN_ABSOLUTE_COEF_DIFFERENCE = 1e-6


@dataclass(frozen=True)
class EvaluatedSolution:
    """A solution with its decision values on the training rows."""

    solution: Solution
    values: FloatArray


@dataclass(frozen=True, kw_only=True)
class SolutionDifference:
    """The differences between two solutions on the same rows. They are NaN if a solution is not finite.

    Attributes
    ----------
    max_value_difference : float
        The largest difference of the decision values.
    value_difference_range : float
        The largest signed difference of the decision values minus the smallest: 0 for a constant shift.
    max_expansion_difference : float
        The largest difference of the decision values without their biases.
    bias_difference : float
        The absolute difference of the biases.
    max_coef_difference : float or None
        The largest difference of the coefficients, if both solutions have them.
    bias_magnitude, max_coef_magnitude : float
        The first solution's |bias|, and its largest |coef|.
    has_opposite_sign : array of bool
        For each row, whether one decision value is positive and the other is not.
    """

    max_value_difference: float
    value_difference_range: float
    max_expansion_difference: float
    bias_difference: float
    max_coef_difference: float | None
    bias_magnitude: float
    max_coef_magnitude: float
    has_opposite_sign: np.ndarray


def evaluate_solution(problem: Problem, solution: Solution) -> EvaluatedSolution:
    return EvaluatedSolution(solution, solution.decision_function(problem))


def measure_difference(first: EvaluatedSolution, second: EvaluatedSolution) -> SolutionDifference:
    value_differences = first.values - second.values
    bias_shift = first.solution.bias - second.solution.bias
    max_coef_difference = None
    max_coef_magnitude = 0.0
    if first.solution.coef is not None and second.solution.coef is not None:
        max_coef_difference = float(np.abs(first.solution.coef - second.solution.coef).max())
        max_coef_magnitude = float(np.abs(first.solution.coef).max())
    return SolutionDifference(
        max_value_difference=float(np.abs(value_differences).max()),
        value_difference_range=float(np.ptp(value_differences)),
        max_expansion_difference=float(np.abs(value_differences - bias_shift).max()),
        bias_difference=abs(bias_shift),
        max_coef_difference=max_coef_difference,
        bias_magnitude=abs(first.solution.bias),
        max_coef_magnitude=max_coef_magnitude,
        has_opposite_sign=(first.values > 0) != (second.values > 0),
    )


def classify_model_agreement(difference: SolutionDifference, total_tol: float) -> ValueAgreement:
    """Explain the decision values of two passing models. `total_tol` is the sum of their tolerances."""
    if difference.value_difference_range < total_tol < difference.max_value_difference:
        return ValueAgreement.SHIFTED_BY_BIAS
    if difference.max_value_difference > _RELATIVE_ROUNDING_TOLERANCE * max(difference.bias_magnitude, 1.0):
        return ValueAgreement.WITHIN_TOLERANCE
    return ValueAgreement.EQUAL


def get_large_coef_difference(difference: SolutionDifference) -> float | None:
    """Return the difference of two models' coefficients, if it is large enough to need an explanation."""
    coef_difference = difference.max_coef_difference
    if (
        coef_difference is not None
        and coef_difference > _MIN_MODEL_COEF_DIFFERENCE * difference.max_coef_magnitude
    ):
        return coef_difference
    return None


def find_non_unique_variables(difference: SolutionDifference, unit: float) -> dict[NonUniqueVariable, float]:
    """Return the size of each difference between two crosscheck answers that their w does not explain.

    `unit` is the unit of the problem's decision values.
    """
    magnitudes = {}
    relative_noise = difference.max_expansion_difference / unit
    if difference.bias_difference / unit > max(_MIN_RELATIVE_DIFFERENCE, _BIAS_NOISE_FACTOR * relative_noise):
        magnitudes[NonUniqueVariable.BIAS] = difference.bias_difference
    relative_limit = max(_MIN_RELATIVE_DIFFERENCE, _COEF_NOISE_FACTOR * relative_noise)
    coef_limit = relative_limit * difference.max_coef_magnitude + _MIN_ABSOLUTE_COEF_DIFFERENCE
    if difference.max_coef_difference is not None and difference.max_coef_difference > coef_limit:
        magnitudes[NonUniqueVariable.MULTIPLIERS] = difference.max_coef_difference
    return magnitudes
