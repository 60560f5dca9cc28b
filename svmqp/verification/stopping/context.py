"""The input and the result of the evaluation of a stopping rule."""

import math
from dataclasses import dataclass

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, formulations
from svmqp.core.results.verification import Measure
from svmqp.reference.optimum import Optimum
from svmqp.verification.measurement import AnswerMeasurement


@dataclass(frozen=True, kw_only=True)
class StoppingCheck:
    """The result of evaluating a stopping rule at an answer.

    Attributes
    ----------
    is_violated : bool
        True only if the violation is demonstrated. `figure` then exceeds `limit`.
    is_evaluated : bool
        Whether the rule's own criterion was computed. If not, `numerical_limit` rests only on a consequence
        of the rule, such as a small objective, and a report must not say that the rule holds.
    has_no_multipliers : bool
        Whether the answer has only w, and no multipliers that give this w satisfy the rule.
    numerical_limit : Cause or None
        TOLERANCE or PRECISION, if the solver's tol or rounding, respectively, explains any error.
    rounding_allowance : float
        The largest error of a decision value that rounding can explain.
    measure : Measure or None
        The quantity that `figure` and `limit` refer to. None if the rule measured nothing.
    rows : tuple of int
        The worst rows, if the measure is a maximum over the rows.
    """

    is_violated: bool = False
    is_evaluated: bool = False
    has_no_multipliers: bool = False
    numerical_limit: Cause | None = None
    rounding_allowance: float = 0.0
    measure: Measure | None = None
    figure: float = 0.0
    limit: float = math.inf
    rows: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class WeightVectorContext:
    """What is known about an answer that has w but no multipliers.

    Attributes
    ----------
    optimum : Optimum or None
        The reference optimum, if it has a solution.
    optimal_objective_bounds : tuple of float
        Proved bounds on the optimal objective.
    value_error : float
        An upper bound on the distance of the answer's f from an optimum's.
    rounding_allowance : float
        The largest error of a decision value that rounding can explain.
    summation_rounding : float
        The part of `rounding_allowance` that comes from computing w as Σ coef x.
    """

    measurement: AnswerMeasurement
    optimum: Optimum | None
    optimal_objective_bounds: tuple[float, float]
    value_error: float
    rounding_allowance: float
    summation_rounding: float
    deadline: Deadline

    @property
    def excess(self) -> float:
        """A lower bound on the answer's objective minus the optimal objective."""
        return self.measurement.objective_bounds[0] - self.optimal_objective_bounds[1]

    @property
    def max_excess(self) -> float:
        """An upper bound on the answer's objective minus the optimal objective."""
        return self.measurement.objective_bounds[1] - self.optimal_objective_bounds[0]

    @property
    def objective_scale(self) -> float:
        """The magnitude of the optimal objective, or of the answer's objective if the bounds are infinite."""
        scale = min(map(abs, self.optimal_objective_bounds))
        if scale < math.inf:
            return scale
        return abs(self.measurement.objective_bounds[1])

    @property
    def total_penalty(self) -> float:
        return compute_total_penalty(self.measurement, self.optimum)


def compute_total_penalty(measurement: AnswerMeasurement, optimum: Optimum | None) -> float:
    """Return the increase of the objective if every row violates its condition by 1: Σ C · weight.

    For C = inf, twice the sum of the multipliers replaces Σ C · weight.
    """
    problem = measurement.problem
    if not problem.is_hard:
        return problem.C * float(problem.weights.sum())
    abs_coef_sum = measurement.multipliers.abs_coef_sum
    if not abs_coef_sum and optimum is not None:
        abs_coef_sum = float(np.abs(optimum.coef).sum())
    return 2 * abs_coef_sum


def compute_boundary_distances(measurement: AnswerMeasurement) -> FloatArray:
    """Return how far each row lies inside the margin or outside the tube; negative on the other side."""
    problem = measurement.problem
    formulation = formulations.get_formulation(problem)
    residuals = np.where(problem.weights > 0, formulation.get_targets(problem) - measurement.f, 0.0)
    if not problem.is_regression:
        return residuals * problem.y
    if formulation.has_variable_epsilon:
        return np.abs(residuals) - measurement.assessment.level  # the best ε of nu-SVR
    return np.abs(residuals) - problem.epsilon
