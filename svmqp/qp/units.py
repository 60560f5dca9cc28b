"""The magnitudes of f and of the multipliers, by which a program is divided before it is solved."""

import math
from typing import NamedTuple

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix, is_sparse
from svmqp.core import Problem
from svmqp.core.formulations import get_formulation
from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.program import ProgramAnswer

_MAX_UNIT_RATIO = 100  # an answer whose magnitude is further from its unit is solved again
_MIN_VARIANCE_FRACTION = 1e-14  # of the total; a feature with less variance counts as constant
_ROUNDING_VARIANCE_FRACTION = 1e-24  # of the mean square; equal rows can have this variance in float64


class Units(NamedTuple):
    """The expected magnitudes of the decision values and of the largest multiplier."""

    value: float
    multiplier: float


class UnitEstimator:
    """Estimates the units from the problem, and corrects them from an answer.

    The multipliers reach C only if some row has slack, and ρ is a variable, so neither is known in advance.
    """

    def __init__(self, space: FeatureSpace) -> None:
        self._problem = space.problem
        self._has_rho = get_formulation(space.problem).has_rho
        self._min_variance, self._total_variance = _compute_variance_range(space)

    def estimate_units(self) -> Units:
        problem = self._problem
        max_cost = float(problem.C * problem.weights.max())
        if self._has_rho:
            return Units(max_cost * self._total_variance, max_cost)
        value_unit = _compute_target_deviation(problem)
        if problem.is_hard:
            return Units(value_unit, value_unit / self._total_variance)
        return Units(value_unit, max_cost)

    def correct_units(self, units: Units, answer: ProgramAnswer) -> Units:
        """Return the units that `answer` shows, or `units` if they are near enough.

        Each has a lower limit, so that an optimum of 0 is not rescaled until its rounding errors are large.
        """
        if self._has_rho:
            value_unit = max(abs(float(answer.rho)), units.multiplier * self._min_variance)
            return units._replace(value=_choose_unit(units.value, value_unit))
        min_multiplier = min(self.estimate_units().multiplier, units.value / self._total_variance)
        multiplier_unit = max(float(np.abs(answer.coef).max()), min_multiplier)
        return units._replace(multiplier=_choose_unit(units.multiplier, multiplier_unit))


def _choose_unit(current_unit: float, measured_unit: float) -> float:
    is_near = current_unit / _MAX_UNIT_RATIO <= measured_unit <= current_unit * _MAX_UNIT_RATIO
    if is_near or not 0 < measured_unit < math.inf:
        return current_unit
    return measured_unit


def _compute_target_deviation(problem: Problem) -> float:
    """Return the margin, 1; in regression, the first positive measure of the spread of the targets."""
    if not problem.is_regression:
        return 1.0
    deviations = np.abs(problem.y - np.median(problem.y))
    typical_deviation = max(np.median(deviations), problem.epsilon)
    return float(typical_deviation or deviations.max() or np.abs(problem.y).max() or 1.0)


def _compute_variance_range(space: FeatureSpace) -> tuple[float, float]:
    """Return the least variance of a feature that is not constant, and the sum of all variances.

    They are taken about the origin, unless a free bias absorbs the mean of rows that are not all equal.
    """
    problem = space.problem
    variances = _compute_mean_squares(space.Phi, np.zeros(space.Phi.shape[1]))
    if problem.bias == "free" and get_formulation(problem).task != "one-class":
        centred_variances = _compute_mean_squares(space.Phi, space.Phi.mean(axis=0))
        if centred_variances.sum() > _ROUNDING_VARIANCE_FRACTION * variances.sum():
            variances = centred_variances
    total_variance = float(variances.sum())
    if not 0 < total_variance < math.inf:
        return 1.0, 1.0
    return float(variances[variances > _MIN_VARIANCE_FRACTION * total_variance].min()), total_variance


def _compute_mean_squares(Phi: Matrix, origin: FloatArray) -> FloatArray:
    """Return the mean squared distance of each column of `Phi` from its entry of `origin`."""
    if not is_sparse(Phi):
        return np.square(Phi - origin).mean(axis=0)
    row_count, column_count = Phi.shape
    stored_sums = np.bincount(Phi.indices, np.square(Phi.data - origin[Phi.indices]), column_count)
    zero_counts = row_count - np.bincount(Phi.indices, minlength=column_count)
    return (stored_sums + zero_counts * np.square(origin)) / row_count
