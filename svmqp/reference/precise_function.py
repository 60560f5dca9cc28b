"""Evaluate f from the proof's candidate, where its float64 multipliers would cancel catastrophically."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.proof import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64, products
from svmqp.proof.bounds import ObjectiveBounds
from svmqp.proof.interval import FLOAT64_ROUNDOFF, to_rationals
from svmqp.reference.crossover.fields import round_to_floats

MAX_RELATIVE_VALUE_ERROR = 1e-6  # the accepted error of f, relative to `estimate_value_scale`


@dataclass(frozen=True, eq=False)
class PreciseFunction:
    """f(x) = Σ coef_i K(x_i, x) + bias, evaluated at `bits`.

    `support_problem` supplies only the kernel and the support vectors x_i, and `coef_or_w` holds their
    multipliers. If `support_problem` is None, `coef_or_w` is the weight vector w, and f(x) = w·x + bias.
    """

    support_problem: Problem | None
    coef_or_w: Any
    bias: Any
    bits: int

    @np.errstate(all="ignore")
    def __call__(self, X: Matrix) -> FloatArray:
        if self.support_problem is None:
            values = products.enclose_linear_values(self.coef_or_w, X, self.bits)[0]
        else:
            values = products.enclose_expansion(self.support_problem, self.coef_or_w, X, self.bits)[0]
        return (values + self.bias).get_midpoint()


@np.errstate(all="ignore")
def build_precise_function(bounds: ObjectiveBounds, divisor: float) -> PreciseFunction | None:
    """Return the candidate's f divided by `divisor`, which is ρ for nu-SVC and otherwise 1.

    Return None if float64 is accurate enough, or if the kernel is precomputed or callable.
    """
    problem = bounds.problem
    candidate = bounds.candidate
    if has_float_multipliers(bounds) or problem.stored_gram is not None:
        return None
    feature_norms = np.sqrt(abs(problem.compute_gram_diagonal()))
    support = np.flatnonzero(candidate.coef != 0)
    # A float64 sum is accurate enough if the absolute values of its terms add up to at most this.
    max_magnitude = MAX_RELATIVE_VALUE_ERROR * estimate_value_scale(bounds) * divisor / FLOAT64_ROUNDOFF
    magnitude = abs(round_to_floats(candidate.coef)) @ feature_norms * feature_norms.max()
    if magnitude <= max_magnitude or not len(support):
        return None
    bias = to_rationals(candidate.bias) / to_rationals(divisor)
    if not isinstance(problem.kernel, kernels.Linear):
        coef = to_rationals(candidate.coef[support]) / to_rationals(divisor)
        support_problem = Problem.svr(problem.X[support], np.zeros(len(support)), kernel=problem.kernel)
        return PreciseFunction(support_problem, coef, bias, bounds.bits)
    w = compute_exact_w(bounds) / to_rationals(divisor)
    float_w = round_to_floats(w)
    if (abs(problem.X) @ abs(float_w)).max() * divisor <= max_magnitude:
        return PreciseFunction(None, float_w, round_to_floats(bias), FLOAT64)
    return PreciseFunction(None, w, bias, EXACT)


def has_float_multipliers(bounds: ObjectiveBounds) -> bool:
    """Return whether the candidate consists of float64 multipliers, with no separate w."""
    return bounds.bits in (FLOAT64, DOUBLE_DOUBLE_SUMS) and bounds.candidate.w is None


def estimate_value_scale(bounds: ObjectiveBounds) -> float:
    """Return the scale of f: the margin, one-class's ρ, or the targets' spread that float64 can resolve."""
    problem = bounds.problem
    if problem.is_classification:
        return 1.0
    if not problem.is_regression:
        return float(abs(round_to_floats(bounds.candidate.bias)))
    targets = problem.y[problem.weights > 0]
    deviations = abs(targets - np.median(targets))
    return float(max(np.median(deviations) or deviations.max(), 1e-8 * np.median(abs(targets))))


def compute_exact_w(bounds: ObjectiveBounds) -> Any:
    """Return the candidate's w as rationals, for the linear kernel."""
    candidate = bounds.candidate
    if candidate.w is not None:
        return to_rationals(candidate.w)
    return products.enclose_linear_values(candidate.coef, bounds.problem.X.T, EXACT)[0].lo
