"""The limits on the steps, the work and the time of one SMO solve."""

import math
from typing import Self

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.progress import report_progress
from svmqp.core.options import validate_time_limit

_UNLIMITED_STEPS = 1 << 53


class Budget:
    """Counts steps and work. Every compiled loop returns often to check it, which also lets Ctrl-C through.

    Attributes
    ----------
    step_count : int
        The steps taken so far, by all methods.
    work : float
        The nanoseconds spent so far, estimated from array sizes alone. Methods are selected by this and
        never by the clock, so that the same input gives the same answer.
    work_limit : float
        The value of `work` at which the current method must stop, so that another can take over.
    """

    def __init__(self, max_iter: int | None, deadline: Deadline) -> None:
        self.step_count = 0
        self.work = 0.0
        self.work_limit = math.inf
        self._max_steps = _UNLIMITED_STEPS if max_iter is None else max_iter
        self._deadline = deadline

    @classmethod
    def from_limits(cls, max_iter: int | None, time_limit: float | None = None) -> Self:
        """Return the budget for a user's arguments, or raise InputError if one is invalid."""
        if max_iter is not None:
            max_iter = inputs.validate_integer("max_iter", max_iter, minimum=0, maximum=1 << 63)
        return cls(max_iter, Deadline(validate_time_limit(time_limit, allow_zero=True)))

    @property
    def is_exhausted(self) -> bool:
        return self.step_count >= self._max_steps or self.work >= self.work_limit or self._deadline.is_expired

    def limit_steps(self, requested_steps: int) -> int:
        """Return `requested_steps`, or the number of remaining steps if that is smaller."""
        return min(requested_steps, self._max_steps - self.step_count)

    def report_violation(self, violation: float) -> None:
        report_progress("SMO steps", self.step_count, violation=violation)
