"""The point in time at which a computation must stop."""

import math
import time
from collections.abc import Callable

type Clock = Callable[[], float]


class Deadline:
    """A time limit that starts when it is created, and is passed down to every loop that obeys it.

    Parameters
    ----------
    time_limit : float, optional
        The allowed duration in seconds. None and infinity mean that the deadline never expires.
    clock : callable
        Returns the current time in seconds. Tests inject a clock that they advance themselves.
    """

    __slots__ = ("_start_time", "clock", "time_limit")

    def __init__(self, time_limit: float | None = None, clock: Clock = time.monotonic) -> None:
        self.time_limit = math.inf if time_limit is None else time_limit
        self.clock = clock
        self._start_time = clock()

    @property
    def elapsed_seconds(self) -> float:
        return self.clock() - self._start_time

    @property
    def remaining_seconds(self) -> float:
        """The time until expiry: 0 once expired, and infinity without a limit."""
        return max(self.time_limit - self.elapsed_seconds, 0.0)

    @property
    def is_expired(self) -> bool:
        return self.clock() - self._start_time >= self.time_limit

    def limit_to(self, seconds: float) -> Deadline:
        """Return a deadline that expires after `seconds` or with this one, whichever is earlier."""
        return Deadline(min(seconds, self.remaining_seconds), self.clock)
