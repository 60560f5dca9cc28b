"""The decision values of all optima of a problem.

w is unique, so optima differ only in their offsets: the bias, or for nu-SVC the two edges of the margin. Each
end of an offset's range is a weighted quantile of the residuals. That quantile is monotone in g = w·φ(X), the
decision value without the bias, so bounds on g give bounds on the quantile.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from svmqp import proof
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, formulations
from svmqp.core.promise import FLOAT64_ROUNDOFF
from svmqp.proof.interval import Interval

_MAX_EDGE_MAGNITUDE = 1e150  # replaces a margin edge at infinity, where f has a finite limit

type OffsetBox = list[Interval]  # one interval for each offset


@dataclass(frozen=True)
class OffsetRange:
    """The optimal values of one offset. `lower_end` encloses the least value, `upper_end` the greatest."""

    lower_end: Interval
    upper_end: Interval

    @property
    def hull(self) -> Interval:
        """An interval that contains every optimal value."""
        return Interval(self.lower_end.lo, self.upper_end.hi)

    def enclose_nearest(self, offset: float) -> Interval:
        """Enclose the optimal value that is nearest to `offset`."""
        return self.lower_end.maximum(offset).minimum(self.upper_end)

    def __neg__(self) -> OffsetRange:
        return OffsetRange(-self.upper_end, -self.lower_end)

    def compute_mean(self, other: OffsetRange) -> OffsetRange:
        """Return the range of the mean of a value from this range and a value from `other`."""
        return OffsetRange((self.lower_end + other.lower_end) * 0.5, (self.upper_end + other.upper_end) * 0.5)


@dataclass(frozen=True)
class OptimalSet:
    """The optimal decision values on some rows, as a function of the offsets.

    With no offset, f = g. With one, the bias b, f = g + b. With two, the margin edges p and q of nu-SVC,
    f = (2 g − p + q) / (p + q), so that f = 1 where g = p, and f = −1 where g = −q.
    """

    g: Interval
    offset_ranges: Sequence[OffsetRange]

    @property
    def hull(self) -> OffsetBox:
        """A box that contains the offsets of every optimum."""
        return [offset_range.hull for offset_range in self.offset_ranges]

    def enclose_values(self, offsets: Sequence[Interval]) -> Interval:
        """Enclose f for all offsets in the given intervals."""
        if len(offsets) < 2:
            return reduce(Interval.__add__, offsets, self.g)
        p_bounds, q_bounds = (
            np.clip(offset.to_floats(), -_MAX_EDGE_MAGNITUDE, _MAX_EDGE_MAGNITUDE) for offset in offsets
        )
        if not p_bounds[0] + q_bounds[0] > 0:
            return self.g + Interval(-np.inf, np.inf)
        # While p + q > 0, f is monotone in each edge, so its extremes are at the vertices of the box.
        vertex_values = [
            (self.g * 2.0 - p + q) / (Interval.from_value(p) + q)
            for p, q in itertools.product(p_bounds, q_bounds)
        ]
        return Interval(
            reduce(np.minimum, (values.lo for values in vertex_values)),
            reduce(np.maximum, (values.hi for values in vertex_values)),
        )

    def enclose_nearest_optimum(self, offsets: Sequence[float]) -> Interval:
        """Enclose f for the one optimum whose offsets are nearest to `offsets`."""
        return self.enclose_values(self.enclose_nearest_offsets(offsets))

    def enclose_nearest_offsets(self, offsets: Sequence[float]) -> OffsetBox:
        """Enclose the optimal offsets that are nearest to `offsets`."""
        return [
            offset_range.enclose_nearest(offset)
            for offset_range, offset in zip(self.offset_ranges, offsets, strict=True)
        ]

    def enclose_threshold(self, box: OffsetBox) -> Interval:
        """Enclose the value of g at which f is 0, for all offsets in `box`."""
        match box:
            case [bias]:
                return -bias
            case [p, q]:
                return (p - q) * 0.5
        return Interval.from_value(0.0)

    def move_to_threshold(self, box: OffsetBox, offsets: list[float], threshold: float) -> list[float]:
        """Return the offsets in `box` nearest to `offsets` that have f = 0 where g is `threshold`."""
        match box:
            case [_]:
                return [-threshold]
            case [p, q]:
                rho = offsets[0] / 2 + offsets[1] / 2
                rho = max(rho, p.lo - threshold, q.lo + threshold)
                rho = min(rho, p.hi - threshold, q.hi + threshold)
                return [float(rho + threshold), float(rho - threshold)]
        return []

    def fit_offsets(self, f: FloatArray, rows: np.ndarray) -> list[float]:
        """Return the offsets, optimal or not, that best reproduce `f` on the selected rows."""
        if not self.offset_ranges:
            return []
        g = self.g.get_midpoint()[rows]
        f = f[rows]
        if len(self.offset_ranges) == 1:
            differences = f - g
            return [float(np.nan_to_num(differences.min() / 2 + differences.max() / 2))]
        rho = np.ptp(g) / np.ptp(f)
        bias = np.mean(f * rho - g)
        return np.nan_to_num([rho - bias, rho + bias]).tolist()


def compute_offset_ranges(problem: Problem, g: Interval, tie_tolerance: float) -> list[OffsetRange]:
    """Return the ranges of the optimal offsets, for a problem with a free bias and `g` on its rows."""
    formulation = formulations.get_formulation(problem)
    has_weight = problem.weights > 0
    weights = problem.weights[has_weight]
    y = problem.y[has_weight]
    nu_budget = problem.nu * problem.weights.sum()

    if formulation.is_divided_by_rho:
        margins = g[has_weight] * y
        return [
            _enclose_quantile(margins[y == label], weights[y == label], nu_budget / 2, tie_tolerance)
            for label in (1, -1)
        ]

    residuals = Interval.from_value(formulation.get_targets(problem)[has_weight]) - g[has_weight]
    if formulation.has_variable_epsilon:
        lower_edge = _enclose_quantile(residuals, weights, nu_budget / 2, tie_tolerance)
        upper_edge = -_enclose_quantile(-residuals, weights, nu_budget / 2, tie_tolerance)
        return [lower_edge.compute_mean(upper_edge)]
    if formulation.task == "one-class":
        return [-_enclose_quantile(-residuals, weights, nu_budget, tie_tolerance)]

    is_constant_fit = problem.is_regression and np.ptp(y) <= 2 * problem.epsilon
    if (problem.is_hard or problem.loss == "squared") and not is_constant_fit:
        unique_bias = Interval(*map(np.float64, proof.enclose_optimal_biases(problem, *g.to_floats())))
        return [OffsetRange(unique_bias, unique_bias)]

    # The loss is piecewise linear in the bias. A positive row has a loss if the bias is below its knot, and a
    # negative row if the bias is above its knot. A regression row has two knots, one for each side.
    has_loss_below = problem.is_regression | (y > 0)
    has_loss_above = problem.is_regression | (y < 0)
    knots = concatenate_intervals(
        (residuals - problem.epsilon)[has_loss_below], (residuals + problem.epsilon)[has_loss_above]
    )
    knot_weights = np.concatenate([weights[has_loss_below], weights[has_loss_above]])
    adds_to_target = np.arange(len(knots.lo)) < has_loss_below.sum()
    return [_enclose_quantile(knots, knot_weights, 0.0, tie_tolerance, adds_to_target)]


def concatenate_intervals(*intervals: Interval) -> Interval:
    lower_bounds, upper_bounds = zip(*(interval.to_floats() for interval in intervals), strict=True)
    return Interval(np.concatenate(lower_bounds), np.concatenate(upper_bounds))


def _enclose_quantile(
    knots: Interval,
    weights: FloatArray,
    target_weight: float,
    tie_tolerance: float,
    adds_to_target: np.ndarray | bool = False,
) -> OffsetRange:
    """Return the range of values t at which the total weight of the knots below t reaches `target_weight`.

    A knot marked in `adds_to_target` is excluded from that total, and adds its weight to `target_weight` if
    the knot is above t. The two sums tie if their relative difference is at most `tie_tolerance`. The
    tolerance is relative to these sums, not to the total of `weights`, so a heavy row without a loss does not
    widen the range.
    """
    relative_tolerance = 2 * (tie_tolerance + 2 * len(weights) * FLOAT64_ROUNDOFF)
    weights_counted_below = np.where(adds_to_target, 0.0, weights)
    weights_counted_above = np.where(adds_to_target, weights, 0.0)

    def find_quantile_range(knot_values: FloatArray) -> FloatArray:
        order = np.argsort(knot_values)
        sums_below = np.append(0.0, np.cumsum(weights_counted_below[order]))
        sums_above = target_weight + np.append(np.cumsum(weights_counted_above[order][::-1])[::-1], 0.0)
        first_index = np.count_nonzero(sums_below * (1 + relative_tolerance) < sums_above)
        last_index = np.count_nonzero(sums_below <= sums_above * (1 + relative_tolerance))
        return np.concatenate([[-np.inf], knot_values[order], [np.inf]])[[first_index, last_index]]

    # Each array bounds the two ends of the range: (lower end, upper end).
    end_lower_bounds, end_upper_bounds = map(find_quantile_range, knots.to_floats())
    return OffsetRange(
        Interval(end_lower_bounds[0], end_upper_bounds[0]), Interval(end_lower_bounds[1], end_upper_bounds[1])
    )
