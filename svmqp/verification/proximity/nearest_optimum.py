"""The search for one optimum that satisfies several conditions, by branch and bound over the offsets."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmqp.proof.interval import Interval
from svmqp.verification.proximity.conditions import ProximityCondition
from svmqp.verification.proximity.optimal_set import OffsetBox, OptimalSet

_MAX_BISECTIONS = 59


@dataclass(frozen=True)
class CandidateOptimum:
    """One optimum: its offsets before they are clipped to their ranges, and its decision values.

    `ratios` has an upper bound on the error ratio of each condition.
    """

    offsets: list[float]
    values: Interval
    ratios: list[float]

    @property
    def satisfies_conditions(self) -> bool:
        return all(ratio <= 1 for ratio in self.ratios)

    @property
    def rank(self) -> list[float]:
        """The sort key. A later condition decides only among optima that satisfy the earlier ones."""
        return [max(ratio, 1.0) for ratio in self.ratios]

    def add_condition(self, condition: ProximityCondition) -> CandidateOptimum:
        """Return this optimum with the error ratio of one more condition."""
        return replace(self, ratios=[*self.ratios, condition.compute_ratio_upper_bound(self.values)])


@dataclass(frozen=True)
class OptimumSearch:
    """The best optimum that was found, and a lower bound on the largest error ratio of any optimum."""

    nearest: CandidateOptimum
    ratio_lower_bound: float

    @property
    def is_refuted(self) -> bool:
        """Whether every optimum is proved to violate a condition."""
        return self.ratio_lower_bound > 1


def search_nearest_optimum(
    optimal_set: OptimalSet, conditions: Sequence[ProximityCondition], initial: CandidateOptimum, unit: float
) -> OptimumSearch:
    """Bisect the offsets until one optimum satisfies all `conditions`, or every optimum violates one.

    `initial` has a ratio for each condition. The search ends immediately if the offsets are unique.
    """

    def bound_box(box: OffsetBox) -> float:
        values = optimal_set.enclose_values(box)
        return max(condition.compute_ratio_lower_bound(box, values) for condition in conditions)

    def choose_candidate(box: OffsetBox) -> CandidateOptimum:
        offsets = [_choose_midpoint(offset, unit) for offset in box]
        for condition in conditions:
            offsets = condition.improve_offsets(box, offsets)
        values = optimal_set.enclose_nearest_optimum(offsets)
        ratios = [condition.compute_ratio_upper_bound(values) for condition in conditions]
        return CandidateOptimum(offsets, values, ratios)

    nearest = initial
    if nearest.satisfies_conditions:
        return OptimumSearch(nearest, 0.0)
    root_box = optimal_set.hull
    nearest = min(nearest, choose_candidate(root_box), key=lambda candidate: candidate.rank)
    # Each entry is (lower bound on the ratio, unique tie-breaker, box). Among equal bounds the newest box is
    # split first, because a count of labels gives many boxes the same bound.
    heap = [(bound_box(root_box), 0, root_box)]
    box_count = 1
    for _ in range(_MAX_BISECTIONS):
        ratio_lower_bound, _, box = heap[0]
        if ratio_lower_bound > 1 or nearest.satisfies_conditions:
            break
        halves = _bisect_box(box, optimal_set, unit)
        if not halves:
            break
        heapq.heappop(heap)
        for half in halves:
            heapq.heappush(heap, (bound_box(half), -box_count, half))
            box_count += 1
            nearest = min(nearest, choose_candidate(half), key=lambda candidate: candidate.rank)
    return OptimumSearch(nearest, heap[0][0])


def _bisect_box(box: OffsetBox, optimal_set: OptimalSet, unit: float) -> list[OffsetBox]:
    """Split `box` along its widest offset. Return [] if no offset is wider than its enclosure requires."""
    reducible_widths = []
    for offset, offset_range in zip(box, optimal_set.offset_ranges, strict=True):
        enclosure_width = np.ptp(offset_range.enclose_nearest(_choose_midpoint(offset, unit)).to_floats())
        reducible_widths.append(np.nan_to_num(offset.hi - offset.lo - 2 * enclosure_width))
    if not max(reducible_widths, default=0.0) > 0:
        return []
    axis = int(np.argmax(reducible_widths))
    midpoint = _choose_midpoint(box[axis], unit)
    halves = [Interval(box[axis].lo, midpoint), Interval(midpoint, box[axis].hi)]
    return [[*box[:axis], half, *box[axis + 1 :]] for half in halves]


def _choose_midpoint(offset: Interval, unit: float) -> float:
    """Return the midpoint of `offset`. If one end is infinite, return a point well beyond the other end."""
    lower, upper = offset.to_floats()
    if upper == math.inf:
        return float(lower + abs(lower) + unit)
    if lower == -math.inf:
        return float(upper - abs(upper) - unit)
    return float(lower / 2 + upper / 2)
