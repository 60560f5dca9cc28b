"""The proof's candidate, rounded to float64 and converted to the units in which answers are reported."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray
from svmqp.core import Solution, formulations
from svmqp.proof import FLOAT64, products
from svmqp.proof.bounds import Bound, ObjectiveBounds
from svmqp.proof.interval import to_rationals
from svmqp.reference.crossover.fields import round_to_floats
from svmqp.reference.precise_function import (
    MAX_RELATIVE_VALUE_ERROR,
    PreciseFunction,
    build_precise_function,
    compute_exact_w,
    estimate_value_scale,
    has_float_multipliers,
)

OVERFLOW_MESSAGE = (
    "the solution is too large for float64, so only its bounds are available; scale the features"
)


class RoundedCandidate:
    """Float64 values of the candidate of `bounds`, which prove `status`. Nothing here is itself proved.

    For nu-SVC every value except `rho` and `rho_or_epsilon` is divided by ρ, as in LIBSVM.
    """

    def __init__(self, bounds: ObjectiveBounds, status: str, iterations: int | None = None) -> None:
        self.bounds = bounds
        self.problem = bounds.problem
        self.status = status
        self.is_divided_by_rho = formulations.get_formulation(self.problem).is_divided_by_rho
        self._iterations = iterations

    @property
    def rho_or_epsilon(self) -> float:
        """The ε of nu-SVR, or the ρ of nu-SVC before the candidate's scale is applied."""
        return float(round_to_floats(self.bounds.rho_or_epsilon))

    @property
    def rho(self) -> float:
        """The ρ of nu-SVC or one-class."""
        if not self.is_divided_by_rho:
            return -self.bias
        if self.status == "degenerate":
            return 0.0
        return self.rho_or_epsilon * float(self.bounds.scale)

    @property
    def divisor(self) -> float:
        """The divisor from the objective's units to reported units: nu-SVC's ρ if nonzero, otherwise 1."""
        if not self.is_divided_by_rho:
            return 1.0
        rho = self.rho
        if rho == math.inf:
            raise SolverError(OVERFLOW_MESSAGE)
        return rho or 1.0

    @cached_property
    def coef(self) -> FloatArray:
        return inputs.validate_vector("coef", self._rescale(self.bounds.candidate.coef), require_finite=False)

    @property
    def bias(self) -> float:
        return float(self._rescale(self.bounds.candidate.bias))

    @property
    def w(self) -> FloatArray:
        """The weight vector, for the linear kernel only."""
        if self.precise_function is None and self.bounds.candidate.w is None:
            return self.problem.X.T @ self.coef
        return round_to_floats(compute_exact_w(self.bounds) / to_rationals(self.divisor))

    @property
    def norm(self) -> float:
        norm_squared = float(self.bounds.products.norm_squared.get_midpoint())
        return math.sqrt(max(norm_squared, 0)) / self.divisor

    @cached_property
    @np.errstate(all="ignore")
    def values(self) -> FloatArray:
        """f on the training rows, from the proof's enclosure."""
        return (self.bounds.products.values + self.bounds.bias).get_midpoint() / self.divisor

    @cached_property
    def precise_function(self) -> PreciseFunction | None:
        return build_precise_function(self.bounds, self.divisor)

    @cached_property
    @np.errstate(all="ignore")
    def solution(self) -> Solution:
        """The candidate as a Solution. `Optimum.solution` says what it holds if rounding changes f."""
        solution = Solution(
            coef=self.coef, bias=self.bias, converged=self.status != "unproved", iterations=self._iterations
        )
        if has_float_multipliers(self.bounds):
            return solution
        relative_error = self._measure_rounding_error()
        if not relative_error > MAX_RELATIVE_VALUE_ERROR**2:
            return solution
        is_coef_usable = relative_error <= MAX_RELATIVE_VALUE_ERROR
        if isinstance(self.problem.kernel, kernels.Linear):
            return solution.replace(w=self.w, coef=self.coef if is_coef_usable else None)
        if is_coef_usable:
            return solution
        return solution.replace(converged=False)

    def _measure_rounding_error(self) -> float:
        """Return the largest change of f on a training row from rounding `coef`, relative to f's scale."""
        rounded_products = products.compute_coef_products(self.problem, self.coef, FLOAT64)
        rounded_values = rounded_products.values.get_midpoint() + self.bias
        return abs(rounded_values - self.values).max() / estimate_value_scale(self.bounds)

    @np.errstate(all="ignore")
    def _rescale(self, candidate_values: Any) -> Any:
        return round_to_floats(candidate_values) * float(self.bounds.scale) / self.divisor


def get_bracket(bounds: ObjectiveBounds) -> tuple[Bound, Bound]:
    """Return the lower and upper bound on the optimum, each as a Fraction unless it is infinite."""
    return _to_fraction_if_finite(bounds.lower), _to_fraction_if_finite(bounds.upper)


def _to_fraction_if_finite(bound: Bound) -> Bound:
    if abs(bound) == math.inf:
        return bound
    return Fraction(bound)
