"""The distance from a candidate's β to the optimal multipliers. docs/proof.md has the derivations.

Where rounding has left the Gram matrix indefinite, the distance covers every KKT point of the dual.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.proof import semidefinite
from svmqp.proof.anchoring import Anchor, choose_anchor
from svmqp.proof.arithmetic import FLOAT_PRECISIONS
from svmqp.proof.bounds import Bound, ObjectiveBounds
from svmqp.proof.interval import Interval, round_down, round_up
from svmqp.proof.semidefinite import KernelNorm

_HARD_MARGIN_LIMIT_FACTOR = 4  # times the dual objective, which is ½‖β‖₁ at a KKT point
_MAX_ROW_SHIFT_FRACTION = 0.01  # of the row's squared norm, so that its bound on f barely grows
_ROW_SHIFT_MARGIN = 0.9  # leaves some of a row's free shift for the common shift
_NEGLIGIBLE_RELATIVE_GAP = 1e-14
_NARROW_RELATIVE_GAP = 1e-10
_NARROW_RELATIVE_ERROR = 1e-3


@dataclass(frozen=True)
class DistanceBound:
    """‖β − β*‖ <= `distance` in `norm`, for every optimum β*.

    Attributes
    ----------
    bounds : ObjectiveBounds
        Holds β. If `norm` has an anchor, β is the candidate's with its sum corrected on that row.
    upper : Bound
        At least the dual objective of every β*.
    """

    bounds: ObjectiveBounds
    norm: KernelNorm
    distance: float
    upper: Bound


@np.errstate(all="ignore")
def bound_distance(bounds: ObjectiveBounds, upper: Bound) -> DistanceBound:
    """Bound the distance from `bounds.candidate`. `upper` is any proved upper bound on the optimum."""
    mercer = bounds.mercer
    if not mercer.valid or not -math.inf < bounds.dual:
        return DistanceBound(bounds, KernelNorm(mercer), math.inf, upper)
    if not mercer.shift:
        return _bound_convex_distance(bounds.balance_coef(mercer.anchor), upper)
    uniform_bound = _bound_shifted_distance(bounds, mercer.shift, mercer.anchor)
    if _is_narrow(uniform_bound) or not _is_limited_by_shift(bounds, uniform_bound.distance):
        return uniform_bound
    # With a free bias, K need only be semidefinite on Σδ = 0, which often needs a much smaller shift.
    anchor = mercer.anchor
    if anchor is None and bounds.problem.bias == "free":
        anchor = choose_anchor(bounds.problem)
    shifts = semidefinite.complete_row_shifts(
        bounds.problem, mercer, anchor, _choose_row_shifts(bounds, anchor)
    )
    if shifts is None:
        return uniform_bound
    return min(
        uniform_bound, _bound_shifted_distance(bounds, shifts, anchor), key=lambda bound: bound.distance
    )


def _bound_convex_distance(bounds: ObjectiveBounds, upper: Bound) -> DistanceBound:
    """A feasible β has ‖w(β) − w*‖² <= 2 (optimum − D(β)), and the repair adds its norm."""
    problem = bounds.problem
    distance = Interval.from_value(_get_upper_endpoint(bounds.repair_norm))
    if bounds.dual != upper:  # the root of a 0 that is rounded upwards would be 1e-162
        distance = distance + (_enclose_gap(bounds, upper) * 2.0).sqrt()
    if problem.bias == "penalised":
        distance = distance + _get_upper_endpoint(abs(bounds.repair.sum()) * problem.bias_scale)
    norm = KernelNorm(bounds.mercer, anchor=bounds.mercer.anchor)
    return DistanceBound(bounds, norm, _get_upper_endpoint(distance), upper)


def _bound_shifted_distance(
    bounds: ObjectiveBounds, shifts: FloatArray | float, anchor: Anchor | None
) -> DistanceBound:
    """Bound Δ = β* − β for every KKT point β*, if K + S is semidefinite for S = diag(shifts).

    Δᵀ(K + 2S)Δ <= 2 (P − D(β + δ) + δᵀSδ), where δ is the repair and P is the dual's bound under 4S.
    """
    problem = bounds.problem
    norm = KernelNorm(bounds.mercer, 2 * shifts, anchor)
    bounds = bounds.balance_coef(anchor)
    upper = _bound_kkt_objectives(bounds, 4 * shifts)
    gap = _enclose_gap(bounds, upper) + _get_upper_endpoint((bounds.repair.square() * shifts).sum())
    distance = (gap * 2.0).sqrt()
    if problem.bias == "penalised":
        bias_mismatch = bounds.bias / problem.bias_scale - bounds.coef.sum() * problem.bias_scale
        distance = distance + _get_upper_endpoint(abs(bias_mismatch))
    return DistanceBound(bounds, norm, _get_upper_endpoint(distance), upper)


def _bound_kkt_objectives(bounds: ObjectiveBounds, shifts: FloatArray | float) -> Bound:
    """Return P, the bound on the dual under `shifts`.

    An indefinite dual with C = inf may have KKT points arbitrarily far away. For a hard margin P covers those
    with |β*_i| <= L. One exists if 2P < L: the maximum over that box has ‖β*‖₁ <= 2P, so it is interior.
    """
    problem = bounds.problem
    if not problem.is_hard:
        return bounds.bound_shifted_dual(shifts, bounds.form)
    limit = _compute_hard_margin_limit(bounds)
    if problem.is_regression or not 0 < limit < math.inf:
        return math.inf
    upper = bounds.bound_shifted_dual(shifts, bounds.form.limit_multipliers(limit))
    return upper if 2 * upper < limit else math.inf


def _compute_hard_margin_limit(bounds: ObjectiveBounds) -> float:
    return _HARD_MARGIN_LIMIT_FACTOR * round_down(bounds.dual)


def _is_narrow(bound: DistanceBound) -> bool:
    """Return whether `bound` is as narrow as a solve in floats needs, relative to the objective and to f."""
    bounds = bound.bounds
    if bounds.bits not in FLOAT_PRECISIONS:
        return False
    values = bounds.products.values.get_midpoint()
    value_spread = np.median(abs(values - np.median(values)))
    value_error = bound.distance * bound.norm.bound_feature_norms(bounds.problem).max()
    is_gap_small = bound.distance * bound.distance <= _NARROW_RELATIVE_GAP * abs(round_down(bounds.dual))
    return bool(is_gap_small and value_error <= _NARROW_RELATIVE_ERROR * value_spread)


def _is_limited_by_shift(bounds: ObjectiveBounds, distance: float) -> bool:
    """Return whether most of `distance` is due to the shift, so that another factorization may reduce it."""
    if bounds.form.has_squared_loss:  # the shift then adds nothing at a KKT point
        return False
    dual = round_down(bounds.dual)
    unshifted_gap = max(
        round_up(_bound_kkt_objectives(bounds, 0.0)) - dual, _NEGLIGIBLE_RELATIVE_GAP * abs(dual)
    )
    return distance * distance > 8 * unshifted_gap


def _choose_row_shifts(bounds: ObjectiveBounds, anchor: Anchor | None) -> FloatArray:
    """Return shifts that add nothing to P. Any nonnegative values give true bounds.

    Moving a multiplier by Δ loses |Δ| times its row's distance from the margin, and gains 2·shift·Δ².
    """
    problem = bounds.problem
    epsilon = round_up(bounds.epsilon)
    margin_distances = abs(abs(bounds.residuals.get_midpoint()) - epsilon)
    if problem.is_regression:  # crossing the tube takes twice the step, and loses 2ε more on its second half
        margin_distances = np.fmin(margin_distances, (margin_distances + epsilon) / 2)
    max_steps = bounds.form.cost.get_midpoint()
    if problem.is_hard:
        max_steps = np.full(problem.n, _compute_hard_margin_limit(bounds))
    squared_norms = abs(problem.compute_gram_diagonal())
    if anchor is not None:
        squared_norms = abs(anchor.enclose_diagonal(problem).get_midpoint())
    # A row at the origin, such as the anchor, needs a shift as much as any other.
    squared_norms = np.maximum(squared_norms, np.median(squared_norms))
    max_free_shifts = margin_distances / abs(2 * max_steps)
    return np.fmin(_ROW_SHIFT_MARGIN * max_free_shifts, _MAX_ROW_SHIFT_FRACTION * squared_norms)


def _enclose_gap(bounds: ObjectiveBounds, upper: Bound) -> Interval:
    """Return an interval whose upper endpoint is at least `upper` minus the dual objective."""
    if not -math.inf < bounds.dual <= upper < math.inf:
        return Interval.from_value(math.inf)
    return Interval.from_value(round_up(Fraction(upper) - Fraction(bounds.dual)))


def _get_upper_endpoint(interval: Interval) -> float:
    return float(interval.to_floats()[1])
