"""The limit on the number of predicted labels that differ from those of one optimum.

An optimum predicts the positive label where g exceeds a threshold, which its offsets determine. The least
number of changed labels over a range of optima is therefore found by a sweep over that one threshold.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, formulations
from svmqp.proof.interval import Interval
from svmqp.verification import thresholds
from svmqp.verification.proximity.conditions import ProximityCondition
from svmqp.verification.proximity.optimal_set import OffsetBox, OptimalSet

# Outward rounding turns an f that is exactly 0 into an interval of subnormal numbers.
SMALLEST_NORMAL_FLOAT = float(np.finfo(np.float64).smallest_normal)


class LabelCondition(ProximityCondition):
    """Few labels differ on each of `row_sets`, which are arrays of indices, and on all of them together.

    A label that is not proved equal counts as different, unless the optimum's f is 0 at that row.
    """

    def __init__(
        self,
        problem: Problem,
        f: Interval,
        optimal_set: OptimalSet,
        row_sets: Sequence[np.ndarray],
        unit: float,
    ) -> None:
        self._problem = problem
        self._optimal_set = optimal_set
        self.row_sets = row_sets
        self._unit = unit
        self.row_counts = [len(rows) for rows in row_sets]
        self._is_positive = f.lo > 0
        self._is_negative = ~self._is_positive & (f.hi <= SMALLEST_NORMAL_FLOAT)  # f = 0 is negative

    def for_values(self, f: Interval) -> LabelCondition:
        """Return this condition for other decision values on the same rows."""
        return LabelCondition(self._problem, f, self._optimal_set, self.row_sets, self._unit)

    def compute_ratio_upper_bound(self, optimal_values: Interval) -> float:
        may_differ = self.find_changed_rows(optimal_values) | self.find_undecided_rows(optimal_values)
        counts = [may_differ[rows].sum() for rows in self.row_sets]
        return float(compute_label_change_ratio(counts, self.row_counts))

    def compute_ratio_lower_bound(self, box: OffsetBox, optimal_values: Interval) -> float:
        return float(compute_label_change_ratio(self.count_fewest_changes(box), self.row_counts))

    def improve_offsets(self, box: OffsetBox, offsets: list[float]) -> list[float]:
        candidates, counts = self._sweep_thresholds(box)
        best_index = compute_label_change_ratio(counts, self.row_counts).argmin()
        return self._optimal_set.move_to_threshold(box, offsets, candidates[best_index])

    def count_fewest_changes(self, box: OffsetBox) -> list[int]:
        """Return the proved changes in each row set, for the optimum in `box` with the least ratio."""
        _, counts = self._sweep_thresholds(box)
        best_index = compute_label_change_ratio(counts, self.row_counts).argmin()
        return [int(set_counts[best_index]) for set_counts in counts]

    def minimize_changes(self, set_index: int, offsets: list[float]) -> tuple[int, list[float]]:
        """Return the least proved count of changes in one row set over all optima, and its offsets."""
        box = self._optimal_set.hull
        candidates, counts = self._sweep_thresholds(box)
        best_index = counts[set_index].argmin()
        best_offsets = self._optimal_set.move_to_threshold(box, offsets, candidates[best_index])
        return int(counts[set_index][best_index]), best_offsets

    def find_changed_rows(self, optimal_values: Interval) -> np.ndarray:
        """Return whether each row's label is proved to differ from that of every f* in `optimal_values`."""
        return (self._is_positive & (optimal_values.hi < 0)) | (self._is_negative & (optimal_values.lo > 0))

    def find_undecided_rows(self, optimal_values: Interval) -> np.ndarray:
        """Return whether each row's label is proved neither equal nor different, and f* may be nonzero."""
        lower, upper = optimal_values.to_floats()
        is_sign_proved = (lower > 0) | (upper < 0)
        is_zero = np.maximum(-lower, upper) <= self._compute_zero_tolerance(optimal_values)
        return np.where(is_sign_proved, ~(self._is_positive | self._is_negative), ~is_zero)

    def _compute_zero_tolerance(self, optimal_values: Interval) -> float:
        """Return the largest |f*| that counts as 0 where its sign is not proved."""
        if formulations.get_formulation(self._problem).task == "one-class":
            # Every free support vector has f* = 0, so this tolerance must be attainable in float64.
            return thresholds.BOUNDARY_WIDTH * self._unit
        # With a tiny C, all the optimum's values are far below the margin.
        max_magnitude = np.fmax(abs(optimal_values[self.row_sets[0]]).lo, 0.0).max()
        return max(thresholds.RELATIVE_ROUNDING_NOISE * min(self._unit, max_magnitude), SMALLEST_NORMAL_FLOAT)

    def _sweep_thresholds(self, box: OffsetBox) -> tuple[FloatArray, list[np.ndarray]]:
        """Return thresholds that cover `box`, and the number of proved changes in each row set at each one.

        The counts are constant between breakpoints. The midpoints come first, so that `argmin` prefers a
        threshold at which the labels can be decided.
        """
        lower, upper = np.nan_to_num(self._optimal_set.enclose_threshold(box).to_floats())
        breakpoints = np.concatenate([ends for pair in self._breakpoints for ends in pair])
        is_inside = (lower < breakpoints) & (breakpoints < upper)
        breakpoints = np.unique(np.append(breakpoints[is_inside], [lower, upper]))
        candidates = np.concatenate([breakpoints[:-1] / 2 + breakpoints[1:] / 2, breakpoints])
        counts = []
        for positive_ends, negative_ends in self._breakpoints:
            positive_changes = np.searchsorted(positive_ends, candidates, side="left")
            negative_changes = len(negative_ends) - np.searchsorted(negative_ends, candidates, side="right")
            counts.append(positive_changes + negative_changes)
        return candidates, counts

    @cached_property
    def _breakpoints(self) -> list[tuple[FloatArray, FloatArray]]:
        """For each row set, the sorted upper bounds on g at the positive rows, and lower at the negative.

        A positive row is proved to change at a threshold above its bound, and a negative row below.
        """
        lower, upper = self._optimal_set.g.to_floats()
        return [
            (np.sort(upper[rows[self._is_positive[rows]]]), np.sort(lower[rows[self._is_negative[rows]]]))
            for rows in self.row_sets
        ]


def compute_label_change_ratio(changed_counts: Sequence[Any], row_counts: Sequence[int]) -> Any:
    """Return a ratio that exceeds 1 if too many labels change in one row set, or in all of them together.

    `changed_counts` has a number, or an array of alternative numbers, for each row set.
    """
    ratios = [
        changed_count / (compute_failing_label_count(row_count) - 0.5)
        for changed_count, row_count in append_totals(changed_counts, row_counts)
    ]
    return np.max(ratios, axis=0)


def find_excessive_changes(
    changed_counts: Sequence[int], row_counts: Sequence[int]
) -> tuple[int, int] | None:
    """Return the first (changed count, row count) that fails, of each row set and then of all together."""
    for changed_count, row_count in append_totals(changed_counts, row_counts):
        if changed_count >= compute_failing_label_count(row_count):
            return changed_count, row_count
    return None


def append_totals(changed_counts: Sequence[Any], row_counts: Sequence[int]) -> list[tuple[Any, int]]:
    return [*zip(changed_counts, row_counts, strict=True), (sum(changed_counts), sum(row_counts))]


def compute_failing_label_count(row_count: int) -> int:
    """Return the least number of changed labels with which `row_count` rows fail."""
    return max(
        thresholds.FAILING_CHANGED_LABEL_COUNT,
        math.ceil(thresholds.FAILING_CHANGED_LABEL_FRACTION * row_count),
    )
