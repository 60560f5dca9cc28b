"""The changed labels that a report states: for each row set, those of the optimum with the fewest."""

from dataclasses import dataclass

import numpy as np

from svmqp.proof.interval import Interval
from svmqp.verification.proximity.label_condition import LabelCondition
from svmqp.verification.proximity.nearest_optimum import CandidateOptimum
from svmqp.verification.proximity.optimal_set import OptimalSet


@dataclass(frozen=True, kw_only=True)
class LabelChanges:
    """The labels that differ. Each array has an entry for each training row, and then for each test row.

    Attributes
    ----------
    counts : list of int
        For the training rows and for any test rows, the least number that differ from any single optimum's.
    optimal_values : Interval
        On each row set, the decision values of an optimum that has this least number.
    is_changed, is_undecided : array of bool
        Whether a row's label is proved to differ from that optimum's; whether that is undecided.
    """

    counts: list[int]
    optimal_values: Interval
    is_changed: np.ndarray
    is_undecided: np.ndarray


def find_label_changes(
    condition: LabelCondition, optimal_set: OptimalSet, nearest: CandidateOptimum
) -> LabelChanges:
    """Compare each row set with the `nearest` optimum, unless another optimum changes fewer of its labels."""
    lower, upper = nearest.values.to_floats()
    is_changed = np.zeros(len(lower), bool)
    is_undecided = np.zeros(len(lower), bool)
    counts = []
    for set_index, rows in enumerate(condition.row_sets):
        values = nearest.values
        count = int(condition.find_changed_rows(values)[rows].sum())
        if count:
            least_count, offsets = condition.minimize_changes(set_index, nearest.offsets)
            if least_count < count:
                count = least_count
                values = optimal_set.enclose_nearest_optimum(offsets)
                lower[rows], upper[rows] = values[rows].to_floats()
        counts.append(count)
        is_changed[rows] = condition.find_changed_rows(values)[rows]
        is_undecided[rows] = condition.find_undecided_rows(values)[rows]
    return LabelChanges(
        counts=counts, optimal_values=Interval(lower, upper), is_changed=is_changed, is_undecided=is_undecided
    )
