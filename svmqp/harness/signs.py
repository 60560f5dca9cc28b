"""Sign conventions. In svmqp f > 0 means the larger label; some libraries store or return the negative."""

from typing import NamedTuple

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution

# Two decision functions are equal if they differ by at most this fraction of the largest |f|.
_RELATIVE_TOLERANCE = 1e-3
# The sign of f is ignored on a row where |f| is below this value, or below _RELATIVE_TOLERANCE · max |f|.
_MIN_DECISIVE_MAGNITUDE = 1e-4


class SignConvention(NamedTuple):
    """Which outputs of a model have f > 0 for the smaller label."""

    negates_solution: bool = False  # its coefficients and bias
    negates_values: bool = False  # its decision values


def detect_sign_convention(
    problem: Problem, solution: Solution, values: FloatArray | None, labels: FloatArray | None
) -> SignConvention:
    """Return which of a model's `solution` and decision `values` are the negative of what `labels` imply.

    `values` and `labels` (±1) are the model's outputs on X. The predicted labels define the intended sign,
    so a model that predicts the wrong class is still reported as wrong.
    """
    if not problem.is_classification or labels is None:
        return SignConvention()
    with np.errstate(all="ignore"):
        f = solution.decision_function(problem)
        tolerance = _RELATIVE_TOLERANCE * abs(f).max()
        is_decisive = abs(f) > max(tolerance, _MIN_DECISIVE_MAGNITUDE)
        if not is_decisive.any():
            return SignConvention(negates_solution=_has_negated_multipliers(problem, solution))
        negates_solution = bool((labels[is_decisive] == -np.sign(f[is_decisive])).all())
        model_values = f if values is None else values
        if abs(model_values + f).max() <= tolerance:
            return SignConvention(negates_solution, negates_values=not negates_solution)
        if abs(model_values - f).max() <= tolerance:
            return SignConvention(negates_solution, negates_values=negates_solution)
    # The values disagree with the coefficients under either sign, which is a fault.
    return SignConvention()


def negate_solution(solution: Solution) -> Solution:
    """Return the solution whose decision function is −f."""
    arrays = {"coef": solution.coef, "w": solution.w, "values": solution.values}
    negated_arrays = {name: -array for name, array in arrays.items() if array is not None}
    return solution.replace(bias=-solution.bias, **negated_arrays)


def convert_labels_to_signs(labels: np.ndarray, problem: Problem) -> FloatArray:
    """Return +1 for the problem's larger label, −1 for its smaller label, and 0 for any other value."""
    smaller_label, larger_label = problem.classes or (-1, 1)
    signs = [(label == larger_label) - (label == smaller_label) for label in labels.tolist()]
    return np.array(signs, dtype=float)


def _has_negated_multipliers(problem: Problem, solution: Solution) -> bool:
    """Return whether all α = y·coef are ≤ 0 and not all 0. This shows the sign where f = 0 on every row."""
    if solution.coef is None or not solution.coef.any():
        return False
    return bool((solution.coef * problem.y).max() <= 0)
