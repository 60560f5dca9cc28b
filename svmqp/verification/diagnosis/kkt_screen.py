"""The screening of an answer with multipliers, by its KKT violations. It needs no solve."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import override

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.verification import thresholds
from svmqp.verification.diagnosis.numerics import minimize_residual
from svmqp.verification.diagnosis.screening import Screen
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.multipliers import Multipliers


class KktScreen(Screen):
    """The residual is the largest KKT violation; on a sample of the rows, if f must be evaluated again."""

    def __init__(self, evidence: VerificationEvidence, measurement: AnswerMeasurement) -> None:
        super().__init__(evidence)
        self.measurement = measurement
        self._coef = np.asarray(self.answer.coef)
        multipliers = measurement.multipliers
        free_rows = np.flatnonzero((multipliers.snapped_coef != 0) & ~multipliers.is_at_bound)
        self._sample_rows = np.union1d(_sample_evenly(free_rows), _sample_evenly(np.arange(self.problem.n)))

    @override
    def compute_residual(self, problem: Problem, answer: Solution) -> float:
        if self.evidence.reference.deadline.is_expired:
            return math.inf
        multipliers = self._build_multipliers(problem, answer)
        if (problem.bias == "none" and answer.bias) or not multipliers.is_feasible:
            return math.inf
        if np.array_equal(multipliers.coef, self._coef) and self._has_same_gram(problem):
            f = self.f + (answer.bias - self.answer.bias)
            violation = float(multipliers.compute_violations(f, f).lower.max())
        else:
            values = _evaluate_rows(problem, answer, self._sample_rows)
            violation = self._compute_sample_violation(multipliers, values)
        return max(violation, multipliers.compute_bias_violation(answer.bias))

    def compute_rounded_gram_residual(self, round_gram: Callable[[FloatArray], np.ndarray]) -> float:
        """Return the residual of the answer if `round_gram` is applied to the kernel values."""
        multipliers = self.measurement.multipliers
        if not multipliers.is_feasible:
            return math.inf
        values = round_gram(self.problem.gram(self._sample_rows)) @ multipliers.coef + self.answer.bias
        return self._compute_sample_violation(multipliers, values)

    @override
    def get_residual_limit(self, problem: Problem, answer: Solution) -> float:
        value_tol = self.evidence.tolerance.tol / self._build_multipliers(problem, answer).rho
        allowed_violation = value_tol + self.evidence.stopping_check.rounding_allowance
        return min(self.original_residual / thresholds.MIN_REDUCTION_FACTOR, allowed_violation)

    @override
    def fit_bias(self) -> float:
        multipliers = self.measurement.multipliers
        if self.problem.bias == "none":
            return 0.0
        if self.problem.bias == "penalised":
            return float(multipliers.coef.sum() * np.square(self.problem.bias_scale))

        def compute_violation(shift: float) -> float:
            return multipliers.compute_violations(self.f + shift, self.f + shift).upper.max()

        max_shift = 2 * self.measurement.max_violation_bounds[1] + 2
        return self.answer.bias + minimize_residual(compute_violation, -max_shift, max_shift)

    @property
    @override
    def residual_noise(self) -> float:
        return self.measurement.value_tol / 4

    @override
    def is_conclusive(self, residual: float) -> bool:
        return True  # the verification has checked every KKT condition to tol

    def _build_multipliers(self, problem: Problem, answer: Solution) -> Multipliers:
        coef = np.asarray(answer.coef)
        tolerance = replace(self.measurement.feasibility_tolerance, is_relaxed=False)
        multipliers = Multipliers(problem, coef, tolerance)
        if multipliers.is_feasible:
            return multipliers
        # An answer that is near under the hypothesis needs to be feasible only to tol.
        return Multipliers(problem, coef, replace(tolerance, is_relaxed=True))

    def _compute_sample_violation(self, multipliers: Multipliers, sample_values: FloatArray) -> float:
        if not np.isfinite(sample_values).all():
            return math.inf
        # The other rows get unbounded enclosures, so their violations have the lower bound 0.
        f_lower = np.full(self.problem.n, -np.inf)
        f_upper = np.full(self.problem.n, np.inf)
        f_lower[self._sample_rows] = f_upper[self._sample_rows] = sample_values
        return float(multipliers.compute_violations(f_lower, f_upper).lower.max())

    def _has_same_gram(self, problem: Problem) -> bool:
        if problem.kernel is not self.problem.kernel:
            return False
        if isinstance(problem.X, np.ndarray):
            return np.array_equal(problem.X, self.problem.X)
        return np.array_equal(problem.X.data, self.problem.X.data)  # no hypothesis moves a nonzero entry


def _sample_evenly(rows: np.ndarray) -> np.ndarray:
    return rows[:: 1 + len(rows) // thresholds.SCREENING_ROW_COUNT]


def _evaluate_rows(problem: Problem, answer: Solution, rows: np.ndarray) -> FloatArray:
    if problem.stored_gram is None:
        return answer.decision_function(problem, problem.X[rows])
    return problem.stored_gram[rows] @ answer.coef + answer.bias
