"""Whether float64 multipliers can express the optimum's f. With large features, Σ coef K(x, ·) cancels."""

from functools import cached_property

import numpy as np

from svmqp.core import Solution
from svmqp.reference.driver import solve
from svmqp.reference.optimum import Optimum

# The gap is of second order in the multipliers' error, so this is far below the square of float64's roundoff.
_REFERENCE_GAP = 1e-45


class MultiplierRounding:
    """The effect of rounding the multipliers of `optimum` to float64. It is computed on first use."""

    def __init__(self, optimum: Optimum, time_limit: float) -> None:
        self._optimum = optimum
        self._time_limit = time_limit

    @cached_property
    def precise_optimum(self) -> Optimum:
        """The optimum, refined until its multipliers are more accurate than float64."""
        optimum = self._optimum
        return solve(optimum.problem, gap=_REFERENCE_GAP, start=optimum, time_limit=self._time_limit)

    @cached_property
    def value_error(self) -> float | None:
        """The largest error on a row of positive weight, when f is evaluated from the rounded multipliers.

        It is None if the refinement did not finish.
        """
        optimum = self.precise_optimum
        if optimum.status != "optimal":
            return None
        problem = optimum.problem
        rounded_values = Solution(coef=optimum.coef, bias=optimum.bias).decision_function(problem)
        return float(np.abs(rounded_values - optimum.values)[problem.weights > 0].max())
