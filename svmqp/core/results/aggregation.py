"""The metrics of a report that combines several verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from svmqp.core.report import Status


@dataclass(frozen=True)
class StatusCounts:
    """The number of parts with each status."""

    passed: int
    failed: int
    undecided: int

    @classmethod
    def from_statuses(cls, statuses: Sequence[Status]) -> Self:
        return cls(statuses.count(Status.PASS), statuses.count(Status.FAIL), statuses.count(Status.UNDECIDED))

    def to_figures(self) -> dict[str, int]:
        return {
            "parts": self.passed + self.failed + self.undecided,
            "passed": self.passed,
            "failed": self.failed,
            "undecided": self.undecided,
        }
