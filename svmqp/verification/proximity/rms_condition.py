"""The limit on the root mean square error of a regression's decision values.

The unit of the per-row limit is the spread of the targets. On nearly noiseless data, an error that is small
in that unit can be many times the optimum's own residuals.
"""

from collections.abc import Sequence

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.proof.interval import Interval
from svmqp.verification import units
from svmqp.verification.proximity.conditions import ProximityCondition
from svmqp.verification.proximity.optimal_set import OffsetBox


class RootMeanSquareCondition(ProximityCondition):
    """RMS(f − f*) <= within · max(median |y − f*|, least residual scale), on each of `row_sets`.

    Each row set is an array of indices. The first holds the training rows, which give the median.
    """

    def __init__(self, problem: Problem, f: Interval, row_sets: Sequence[np.ndarray], within: float) -> None:
        self._problem = problem
        self._f = f
        self._row_sets = row_sets
        self._within = within
        self._targets = problem.y[row_sets[0]]
        self._min_scale = units.compute_min_residual_scale(problem)

    def for_values(self, f: Interval) -> RootMeanSquareCondition:
        """Return this condition for other decision values on the same rows."""
        return RootMeanSquareCondition(self._problem, f, self._row_sets, self._within)

    def compute_ratio_upper_bound(self, optimal_values: Interval) -> float:
        min_scale, _ = self.enclose_scale(optimal_values)
        _, errors = abs(self._f - optimal_values).to_floats()
        return self._compute_max_rms(errors / min_scale) / self._within

    def compute_ratio_lower_bound(self, box: OffsetBox, optimal_values: Interval) -> float:
        _, max_scale = self.enclose_scale(optimal_values)
        errors = np.fmax(abs(self._f - optimal_values).lo, 0.0)
        return self._compute_max_rms(errors / max_scale) / self._within

    def enclose_scale(self, optimal_values: Interval) -> tuple[float, float]:
        """Return bounds on the factor of `within`, valid for every f* in `optimal_values`."""
        lower, upper = abs(optimal_values[self._row_sets[0]] - self._targets).to_floats()
        return max(float(np.median(lower)), self._min_scale), max(float(np.median(upper)), self._min_scale)

    def _compute_max_rms(self, errors: FloatArray) -> float:
        return max(float(np.sqrt(np.mean(np.square(errors[rows])))) for rows in self._row_sets)
