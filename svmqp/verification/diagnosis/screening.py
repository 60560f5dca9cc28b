"""The cheap test that a hypothesis must survive before it is verified.

Screening also rejects coincidences. An answer that barely fails passes under many small changes, so a
hypothesis must remove most of the residual, which is a measure of the error in ordinary floating point.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.verification import thresholds
from svmqp.verification.diagnosis.hypothesis import Hypothesis
from svmqp.verification.evidence import VerificationEvidence


class Screen(ABC):
    """A failed answer, and its residual under any hypothesis.

    Attributes
    ----------
    answer : Solution
        The fields of the answer that define f: coef or else w, with the bias; or else the decision values.
    f : array
        The answer's decision values on the training rows.
    counted_rows : array of int
        The rows of positive weight.
    allows_chance_fits : bool
        Whether a fitted value needs no evidence beyond passing, because another failure has suggested it.
    """

    allows_chance_fits = False

    def __init__(self, evidence: VerificationEvidence) -> None:
        solution = evidence.solution
        self.evidence = evidence
        self.problem = evidence.reference.problem
        self.counted_rows = np.flatnonzero(self.problem.weights)
        if solution.coef is not None:
            self.answer = Solution(coef=solution.coef, bias=solution.bias)
        elif solution.w is not None:
            self.answer = Solution(w=solution.w, bias=solution.bias)
        else:
            self.answer = Solution(values=solution.values, test_values=solution.test_values)
        if evidence.measurement is None:
            self.f = solution.decision_function(self.problem)
        else:
            self.f = evidence.measurement.f

    @abstractmethod
    def compute_residual(self, problem: Problem, answer: Solution) -> float:
        """Return the residual of `answer` for `problem`; infinity if it cannot be optimal."""

    @abstractmethod
    def get_residual_limit(self, problem: Problem, answer: Solution) -> float:
        """Return the largest residual at which a hypothesis with this problem and answer is verified."""

    @abstractmethod
    def fit_bias(self) -> float:
        """Return the bias that minimises the residual of the answer on the original problem."""

    @property
    @abstractmethod
    def residual_noise(self) -> float:
        """The difference between two residuals that the solver's tol explains."""

    @abstractmethod
    def is_conclusive(self, residual: float) -> bool:
        """Return whether no other hypothesis could fit clearly better than a verified one with `residual`."""

    @cached_property
    def original_residual(self) -> float:
        return self.compute_residual(self.problem, self.answer)

    @property
    def exact_fit_residual(self) -> float:
        """The residual that is required of a fit where almost any answer would fit approximately."""
        return self.original_residual * thresholds.DEFAULT_WITHIN**2

    @cached_property
    def optimal_values(self) -> FloatArray | None:
        """The decision values of the original problem's optimum, if they are known and finite."""
        optimum = self.evidence.reference.usable_optimum
        if optimum is None or not np.isfinite(optimum.values).all():
            return None
        return optimum.values

    @property
    def bias(self) -> float:
        """The answer's bias."""
        return self.answer.bias

    def screen_hypothesis(self, hypothesis: Hypothesis) -> float | None:
        """Return the residual under `hypothesis`, or None if it is above the limit."""
        if hypothesis.is_screened:
            return 0.0
        problem = hypothesis.problem or self.problem
        residuals = []
        for answer in hypothesis.answers or (self.answer,):
            residual = self.compute_residual(problem, answer)
            if residual == math.inf or not residual <= self.get_residual_limit(problem, answer):
                return None
            residuals.append(residual)
        return max(residuals)

    def fits_as_well(self, residual: float, best_residual: float) -> bool:
        """Return whether `residual` is not clearly larger than `best_residual`."""
        return residual <= thresholds.MIN_REDUCTION_FACTOR * best_residual + self.residual_noise
