"""The interface of a condition that one optimum must satisfy for an answer to be near it."""

from abc import ABC, abstractmethod

from svmqp.proof.interval import Interval
from svmqp.verification.proximity.optimal_set import OffsetBox


class ProximityCondition(ABC):
    """A limit on one kind of error. The error ratio is error / limit, so the condition holds up to 1."""

    @abstractmethod
    def compute_ratio_upper_bound(self, optimal_values: Interval) -> float:
        """Return an upper bound on the error ratio against the optimum that `optimal_values` encloses."""

    @abstractmethod
    def compute_ratio_lower_bound(self, box: OffsetBox, optimal_values: Interval) -> float:
        """Return a lower bound on the error ratio against every optimum whose offsets are in `box`.

        `optimal_values` encloses the decision values of all those optima.
        """

    def improve_offsets(self, box: OffsetBox, offsets: list[float]) -> list[float]:
        """Return offsets in `box` that are at least as likely to satisfy this condition as `offsets`."""
        return offsets
