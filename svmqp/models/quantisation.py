"""The check that a model's coefficients are on the fixed-point grid that the caller stated."""

import numpy as np

from svmqp.base.errors import InputError
from svmqp.core import Problem, Solution
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise

# A multiple of the step may have been printed with fewer digits than it needs.
_MAX_GRID_DISTANCE_IN_STEPS = 0.02


@np.errstate(all="ignore")
def validate_quantisation(solution: Solution, problem: Problem, promise: Promise) -> None:
    """Raise InputError unless coef, or else w, consists of multiples of `promise.coef_step`.

    Otherwise the step would loosen the checks of an answer that was never rounded to it.
    """
    step = promise.coef_step
    numbers = solution.w if solution.coef is None else solution.coef
    if not step or numbers is None:
        return
    rounding_errors = (promise.coef_roundoff + 2 * FLOAT32_ROUNDOFF) * np.abs(numbers)
    grid_distances = np.abs(numbers - step * np.round(numbers / step))
    is_off_grid = grid_distances > _MAX_GRID_DISTANCE_IN_STEPS * step + rounding_errors
    if solution.coef is not None:  # a multiplier may have been clipped to its bound after the rounding
        is_off_grid &= np.abs(np.abs(numbers) - problem.C * problem.weights) > rounding_errors
    if is_off_grid.any():
        raise InputError(
            f"the coefficient {numbers[is_off_grid][0]:.10g} is not a multiple of coef_step (--coef-step), "
            f"which is {step:.10g}; give the step that the model was quantised to"
        )
