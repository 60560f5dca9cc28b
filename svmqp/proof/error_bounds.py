"""What bounds on the objective imply for every optimum: the errors in w and f, the biases, and row roles.

A star marks any optimum: under a Mercer shift, any KKT point of the dual.
g_i is w·φ(x_i), and a row's offset is t_i − g_i. docs/proof.md has the derivations.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.proof import products, semidefinite
from svmqp.proof.bounds import Bound, ObjectiveBounds
from svmqp.proof.distances import bound_distance
from svmqp.proof.dual_form import DualForm
from svmqp.proof.interval import FLOAT64_ROUNDOFF, UNDERFLOW_ERROR, Interval, round_up
from svmqp.proof.semidefinite import KernelNorm

_INFINITY_BITS = 0x7FF0 << 48


@dataclass(frozen=True)
class ErrorBounds:
    """Bounds that hold for every optimum, in the objective's units: for nu-SVC, before the division by ρ.

    If `norm` has an anchor a, the distance determines the products Kβ* only up to a constant. The anchored
    members then describe Kβ* − κ and b* + κ, with κ = (K(β* − β))_a. These have the same sum f*.

    Attributes
    ----------
    bounds
        Holds β. With an anchor, the candidate's sum is corrected on that row.
    distance
        At least ‖w(β) − w*‖. With a penalised bias, both vectors include the coordinate b/bias_scale.
    feature_norms
        At least ‖φ(x_i)‖, measured from the anchor if there is one.
    coef_distance
        At least ‖β − β*‖₂.
    anchored_biases, rho_or_epsilon_interval
        Contain every b* + κ, and every optimal ρ of nu-SVC or ε of nu-SVR.
    inactive, violators
        Masks of the rows whose multiplier is 0, or whose slack is positive, in every optimum.
    """

    bounds: ObjectiveBounds
    norm: KernelNorm
    distance: float
    feature_norms: FloatArray
    coef_distance: float
    anchored_biases: Interval
    rho_or_epsilon_interval: tuple[float, float]
    inactive: np.ndarray
    violators: np.ndarray

    @property
    @np.errstate(all="ignore")
    def value_errors(self) -> FloatArray:
        """At least |(Kβ)_i − (Kβ*)_i|."""
        return self._add_anchor_error(Interval.from_value(self.feature_norms) * self.distance).to_floats()[1]

    @property
    @np.errstate(all="ignore")
    def bias_interval(self) -> tuple[float, float]:
        """Contains every optimal bias."""
        return _to_float_pair(self._add_anchor_error(self.anchored_biases))

    @np.errstate(all="ignore")
    def enclose_values(self, X: Matrix | None, with_bias: bool) -> Interval:
        """Enclose w*·φ(x), plus b* if `with_bias`, on the rows of `X`. None means the training rows."""
        if not with_bias:
            return self._add_anchor_error(self.enclose_anchored_products(X))
        problem = self.bounds.problem
        if problem.bias != "penalised":
            return self.enclose_anchored_products(X) + self.anchored_biases
        # The bias is the weight of one more feature.
        values, norms, residual_norms = self._evaluate_rows(X)
        values = values + self.bounds.coef.sum() * problem.bias_scale * problem.bias_scale
        norms = (norms.square() + Interval.from_value(problem.bias_scale).square()).sqrt()
        return Interval(*values.to_floats()) + self._enclose_errors(norms, residual_norms)

    @np.errstate(all="ignore")
    def enclose_anchored_products(self, X: Matrix | None) -> Interval:
        """Enclose w*·φ(x) − κ on the rows of `X`, or on the training rows. κ is the same for every row."""
        values, norms, residual_norms = self._evaluate_rows(X)
        return Interval(*values.to_floats()) + self._enclose_errors(norms, residual_norms)

    def _evaluate_rows(self, X: Matrix | None) -> tuple[Interval, Interval, FloatArray | float]:
        """Return w(β)·φ(x), and the two norms of `semidefinite.bound_new_row_norms`."""
        bounds = self.bounds
        problem = bounds.problem
        if X is None:
            return bounds.coef_products.values, Interval.from_value(self.feature_norms), 0.0
        values = products.enclose_expansion(problem, bounds.candidate.coef, X, bounds.bits)[0] * bounds.scale
        if self.norm.anchor is not None:
            values = values - self.norm.anchor.enclose_column(problem, X, bounds.bits) * bounds.excess_sum
        norms, residual_norms = semidefinite.bound_new_row_norms(problem, X, self.norm)
        return values, Interval.from_value(norms), residual_norms

    def _enclose_errors(self, norms: Interval, residual_norms: FloatArray | float) -> Interval:
        # The mask avoids 0·∞ where coef_distance is infinite.
        residual_errors = (Interval.from_value(residual_norms) * self.coef_distance).where(
            residual_norms != 0
        )
        errors = (norms * self.distance + residual_errors).to_floats()[1]
        return Interval(-errors, errors)

    def _add_anchor_error(self, values: Interval) -> Interval:
        return values if self._anchor_error is None else values + self._anchor_error

    @cached_property
    def _anchor_error(self) -> Interval | None:
        """Contains κ and −κ, at the cost of a factorization. None without an anchor, where κ is 0."""
        if self.norm.anchor is None:
            return None
        norms, residual_norms = semidefinite.bound_anchor_norms(
            self.bounds.problem, self.norm, self.norm.anchor
        )
        return self._enclose_errors(Interval.from_value(norms), residual_norms)[0]


@np.errstate(all="ignore")
def compute_error_bounds(bounds: ObjectiveBounds, upper: Bound) -> ErrorBounds:
    """Bound the errors of `bounds.candidate`. `upper` is any proved upper bound on the optimum."""
    problem = bounds.problem
    distance_bound = bound_distance(bounds, upper)
    bounds = distance_bound.bounds
    feature_norms = distance_bound.norm.bound_feature_norms(problem)
    value_errors = (Interval.from_value(feature_norms) * distance_bound.distance).to_floats()[1]
    values = Interval(*bounds.coef_products.values.to_floats()) + Interval(-value_errors, value_errors)

    form = DualForm(problem, Interval)
    offsets = form.targets - values
    positive_threshold, negative_threshold = _enclose_thresholds(form, offsets)
    biases = (positive_threshold + negative_threshold) * 0.5
    if problem.is_regression:
        rho_or_epsilon = (positive_threshold - negative_threshold) * 0.5
    else:
        rho_or_epsilon = (negative_threshold - positive_threshold) * 0.5

    has_positive_slack = form.may_be_positive & (offsets.lo > positive_threshold.hi)
    has_negative_slack = form.may_be_negative & (offsets.hi < negative_threshold.lo)
    is_never_positive = ~form.may_be_positive | (offsets.hi < positive_threshold.lo)
    is_never_negative = ~form.may_be_negative | (offsets.lo > negative_threshold.hi)
    inactive = is_never_positive & is_never_negative

    optimal_magnitudes = _bound_optimal_coef(form, offsets - biases, distance_bound.upper).where(~inactive)
    coef_errors = abs(Interval(*bounds.coef.to_floats())) + optimal_magnitudes
    return ErrorBounds(
        bounds=bounds,
        norm=distance_bound.norm,
        distance=distance_bound.distance,
        feature_norms=feature_norms,
        coef_distance=_get_max_endpoint(coef_errors.square().sum().sqrt()),
        anchored_biases=Interval(*biases.to_floats()),
        rho_or_epsilon_interval=_to_float_pair(rho_or_epsilon),
        inactive=inactive,
        violators=has_positive_slack | has_negative_slack,
    )


@np.errstate(all="ignore")
def enclose_optimal_biases(problem: Problem, lower: FloatArray, upper: FloatArray) -> tuple[float, float]:
    """Enclose every bias that is optimal for some w with lower <= w·φ(x_i) <= upper on the training rows.

    For C = inf these are the feasible biases. If there is none, the first endpoint exceeds the second.
    """
    form = DualForm(problem, Interval)
    positive_threshold, negative_threshold = _enclose_thresholds(form, form.targets - Interval(lower, upper))
    return _to_float_pair((positive_threshold + negative_threshold) * 0.5)


def _bound_optimal_coef(form: DualForm, residuals: Interval, upper: Bound) -> Interval:
    """Return intervals whose upper endpoints bound each |β*_i|."""
    if form.has_squared_loss:
        return form.cost * form.compute_slacks(residuals, form.problem.epsilon) * 2.0
    if form.has_box:
        return form.cost
    # With a hard margin ‖β*‖₁ is twice the optimum. A hard tube gives no such bound.
    return Interval.from_value(math.inf if form.problem.is_regression else round_up(upper)) * 2.0


def _enclose_thresholds(form: DualForm, offsets: Interval) -> tuple[Interval, Interval]:
    """Enclose the offset above which an optimal β_i is positive, and that below which it is negative."""
    problem = form.problem
    if problem.formulation in ("nu-svc", "nu-svr"):  # each sign has its own total, and so its own threshold
        no_rows = np.zeros(problem.n, dtype=bool)
        total = form.nu_cost_sum * 0.5
        return (
            _enclose_bias(form, offsets, form.may_be_positive, no_rows, total),
            _enclose_bias(form, offsets, no_rows, form.may_be_negative, -total),
        )
    if problem.bias == "none":
        bias = Interval.from_value(0.0)
    else:
        bias = _enclose_bias(form, offsets, form.may_be_positive, form.may_be_negative, form.nu_cost_sum)
    return bias + problem.epsilon, bias - problem.epsilon


def _enclose_bias(
    form: DualForm, offsets: Interval, positive_rows: np.ndarray, negative_rows: np.ndarray, total: Interval
) -> Interval:
    """Enclose every b for which some β that satisfies the KKT conditions at `offsets` sums to `total`.

    `positive_rows` and `negative_rows` are masks of the rows whose β may have that sign.
    """
    lower = -_bound_max_bias(form, -offsets, negative_rows, positive_rows, -total)  # by symmetry
    upper = _bound_max_bias(form, offsets, positive_rows, negative_rows, total)
    return Interval(lower, upper)


def _bound_max_bias(
    form: DualForm, offsets: Interval, positive_rows: np.ndarray, negative_rows: np.ndarray, total: Interval
) -> float:
    """Return the upper endpoint of `_enclose_bias`."""
    problem = form.problem
    # A row's β can be positive only for b up to its positive breakpoint. It must be negative for b above its
    # negative breakpoint.
    positive_breakpoints = (offsets - problem.epsilon).to_floats()[1][positive_rows]
    negative_breakpoints = (offsets + problem.epsilon).to_floats()[1][negative_rows]
    if problem.is_hard:
        return float(negative_breakpoints.min(initial=math.inf))
    max_costs = form.cost.hi[positive_rows]
    min_costs = np.maximum(form.cost.lo[negative_rows], 0)
    rounding_factor = 1 + 2 * (problem.n + 8) * FLOAT64_ROUNDOFF
    underflow_error = problem.n * UNDERFLOW_ERROR

    def is_bias_too_high(bias: float) -> bool:
        """Return whether the largest possible Σβ at `bias` is proved to be below the required sum."""
        if form.has_squared_loss:
            positive_sum = 2 * max_costs @ np.maximum(positive_breakpoints - bias, 0)
            negative_sum = 2 * min_costs @ np.maximum(bias - negative_breakpoints, 0)
        else:
            positive_sum = max_costs @ (positive_breakpoints >= bias)
            negative_sum = min_costs @ (negative_breakpoints < bias)
        required_sum = total
        if problem.bias == "penalised":
            required_sum = Interval.from_value(bias) / problem.bias_scale / problem.bias_scale
        # Both sides stay sums of nonnegative terms, whose rounding errors are relative.
        positive_sum = positive_sum + max(-required_sum.lo, 0)
        negative_sum = negative_sum + max(required_sum.lo, 0)
        return bool(positive_sum * rounding_factor + underflow_error < negative_sum < math.inf)

    return _bisect_floats(is_bias_too_high)


def _bisect_floats(predicate: Callable[[float], bool]) -> float:
    """Return a float that satisfies `predicate` (the smallest, if it is monotone), or infinity."""

    def to_float(ordinal: int) -> float:
        return math.copysign(struct.unpack("d", struct.pack("q", abs(ordinal)))[0], ordinal)

    low = -_INFINITY_BITS
    high = _INFINITY_BITS
    while high - low > 1:
        middle = (low + high) // 2
        if predicate(to_float(middle)):
            high = middle
        else:
            low = middle
    return to_float(high)


def _get_max_endpoint(intervals: Interval) -> float:
    return float(np.max(intervals.to_floats()[1]))


def _to_float_pair(interval: Interval) -> tuple[float, float]:
    lo, hi = interval.to_floats()
    return float(lo), float(hi)
