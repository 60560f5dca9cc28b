"""The screening of an answer without multipliers, by its distance from an unproved solve."""

import math
from functools import cached_property
from typing import override

import numpy as np

from svmqp import smo
from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.reference.warm_start import compute_start_coef
from svmqp.verification import thresholds, units
from svmqp.verification.diagnosis.numerics import compute_midrange, compute_optimal_shifts
from svmqp.verification.diagnosis.screening import Screen
from svmqp.verification.evidence import VerificationEvidence

# All solves together may take this long, in addition to as long as the verification has taken.
_SOLVE_TIMEOUT_SECONDS = 5.0
# A changed problem can be very ill-conditioned, and must not use up that time.
_MAX_SMO_STEPS_PER_ROW = 300


class ValueScreen(Screen):
    """The residual is max |f − f*| on the training rows, for the optimum whose bias is nearest."""

    def __init__(self, evidence: VerificationEvidence) -> None:
        super().__init__(evidence)
        deadline = evidence.reference.deadline
        self._solve_deadline = deadline.limit_to(_SOLVE_TIMEOUT_SECONDS + deadline.elapsed_seconds)
        self._last_solve = (self.problem, self.optimal_values)

    @override
    def compute_residual(self, problem: Problem, answer: Solution) -> float:
        errors = self.compute_errors(problem, answer)
        if errors is None or (problem.bias == "none" and answer.bias):
            return math.inf
        # Every answer that is nearly constant is near the optimum for a tiny C, a huge ε or a flat kernel.
        # Such a problem explains nothing, unless it also reproduces the small variation of f.
        max_error_range = thresholds.DEFAULT_WITHIN * np.ptp(self.f[self.counted_rows])
        if problem is not self.problem and not np.ptp(errors) < max_error_range:
            return math.inf
        return float(np.abs(errors).max())

    def compute_errors(self, problem: Problem, answer: Solution) -> FloatArray | None:
        """Return f − f* on the rows of positive weight; None if either is unknown or not finite."""
        optimal_values = self._compute_optimal_values(problem)
        if optimal_values is None:
            return None
        errors = (answer.decision_function(problem) - optimal_values)[self.counted_rows]
        if not np.isfinite(errors).all():
            return None
        optimal_shifts = compute_optimal_shifts(problem, optimal_values)
        if optimal_shifts is None:
            return errors
        return errors - np.clip(compute_midrange(errors), *optimal_shifts)

    @override
    def get_residual_limit(self, problem: Problem, answer: Solution) -> float:
        if problem is self.problem:
            return self.original_residual / thresholds.MIN_REDUCTION_FACTOR
        # Many changes of a problem move f in a similar way, so one must reproduce the error itself.
        return self.original_residual * thresholds.DEFAULT_WITHIN

    @override
    def fit_bias(self) -> float:
        if self.problem.bias == "none" or self.optimal_values is None:
            return 0.0
        return self.bias + compute_midrange((self.optimal_values - self.f)[self.counted_rows])

    @cached_property
    @override
    def bias(self) -> float:
        """The answer's bias. For decision values, the bias that they have if their w is the optimum's."""
        optimum = self.evidence.reference.usable_optimum
        if self.answer.has_function or optimum is None:
            return self.answer.bias
        return optimum.bias + compute_midrange((self.f - optimum.values)[self.counted_rows])

    @property
    @override
    def residual_noise(self) -> float:
        return min(self.evidence.tolerance.tol, self.exact_fit_residual)

    @override
    def is_conclusive(self, residual: float) -> bool:
        return residual <= self.exact_fit_residual

    def _compute_optimal_values(self, problem: Problem) -> FloatArray | None:
        if problem is self.problem:
            return self.optimal_values
        if problem is not self._last_solve[0]:
            self._last_solve = (problem, self._solve_by_smo(problem))
        return self._last_solve[1]

    def _solve_by_smo(self, problem: Problem) -> FloatArray | None:
        remaining_seconds = self._solve_deadline.remaining_seconds
        if not remaining_seconds:
            return None
        error_scale = min(self.original_residual, units.compute_target_unit(problem))
        start_coef = compute_start_coef(problem, Solution(values=self.f))
        try:
            solution = smo.solve(
                problem,
                tol=error_scale * thresholds.DEFAULT_WITHIN**3,
                start=None if start_coef is None else Solution(coef=start_coef),
                max_iter=_MAX_SMO_STEPS_PER_ROW * problem.n,
                time_limit=remaining_seconds,
            )
        except SolverError:
            return None
        return solution.decision_function(problem)
