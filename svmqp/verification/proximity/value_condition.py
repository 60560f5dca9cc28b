"""The limit on the relative error of each decision value."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.proof.interval import Interval
from svmqp.verification.proximity.conditions import ProximityCondition
from svmqp.verification.proximity.optimal_set import OffsetBox


class ValueCondition(ProximityCondition):
    """|f − f*| <= within · max(unit, |f* − origin|) at each row that `is_counted` marks.

    `unit_bounds` encloses the unit.
    """

    def __init__(
        self,
        f: Interval,
        is_counted: np.ndarray,
        unit_bounds: tuple[float, float],
        origin: float,
        within: float,
    ) -> None:
        self.f = f
        self.is_counted = is_counted
        self.min_unit, self.max_unit = unit_bounds
        self.origin = origin
        self.within = within

    def compute_ratio_upper_bound(self, optimal_values: Interval) -> float:
        return float(self.compute_relative_errors(optimal_values).max()) / self.within

    def compute_ratio_lower_bound(self, box: OffsetBox, optimal_values: Interval) -> float:
        # As f* moves away from f, the error first increases and then tends to 1. On an interval that does not
        # contain f, its minimum is therefore at an endpoint.
        endpoint_errors = []
        for endpoint in optimal_values.to_floats():
            scale = abs(Interval.from_value(endpoint) - self.origin).maximum(self.max_unit)
            endpoint_errors.append(np.nan_to_num((abs(self.f - endpoint) / scale).lo, nan=1.0))
        is_disjoint = (self.f.lo > optimal_values.hi) | (self.f.hi < optimal_values.lo)
        errors = np.where(self.is_counted & is_disjoint, np.minimum(*endpoint_errors), 0.0)
        return float(errors.max()) / self.within

    def compute_relative_errors(self, optimal_values: Interval) -> FloatArray:
        """Return an upper bound on each row's relative error, valid for every f* in `optimal_values`."""
        scale = abs(optimal_values - self.origin).maximum(self.min_unit)
        _, upper_bounds = (abs(self.f - optimal_values) / scale).to_floats()
        return np.where(self.is_counted, upper_bounds, 0.0)

    def compute_enclosure_width(self, optimal_values: Interval) -> float:
        """Return the largest amount that the width of `optimal_values` adds to the error of a row."""
        lower, upper = optimal_values.to_floats()
        widths = (upper - lower) / np.fmax(abs(optimal_values - self.origin).lo, self.min_unit)
        return float(np.nan_to_num(widths[self.is_counted], nan=np.inf, posinf=np.inf).max())
