"""Every rule about how long a solver may take."""

import math
import statistics
import time
from collections import deque

from svmqp.base import inputs
from svmqp.base.deadline import Clock
from svmqp.harness.results import ResultKind, SolverResult

# A problem of at most this many rows is small: its size cannot explain a timeout.
SMALL_PROBLEM_ROWS = 40

# Time that does not count against a timeout.
MAX_EXCLUDED_SECONDS = 120.0  # for start-up, imports and compilation
MIN_IDLE_STARTUP_SECONDS = 10.0
_MIN_WARM_UP_SECONDS = 10.0
_WARM_UP_FACTOR = 2  # multiplies the timeout, and later the duration of the latest call after a start
_MAX_CPU_WAIT_FACTOR = 2  # up to this many timeouts of waiting for a processor are not counted

_MAX_POLL_SECONDS = 0.2
_MIN_POLLS_PER_TIMEOUT = 4

# The short timeout, which keeps a solver's hangs from using up a run.
_MAX_FULL_TIMEOUT_COUNT = 2
_SHORT_TIMEOUT_FRACTION = 0.05  # of the full timeout
_SHORT_TIMEOUT_FACTOR = 30  # times the solver's typical duration
_RECENT_CALL_COUNT = 25

_SIMILAR_SIZE_FACTOR = 2
_HANG_FACTOR = 200  # times the solver's slowest answer on a problem of similar size
_TOO_SLOW_FACTOR = 2  # times the timeout


class CallTimer:
    """The time that counts against the timeout of one call, or of a solver's start.

    Parameters
    ----------
    timeout : float
        The allowed duration in seconds.
    clock : callable
        Returns the current time in seconds.
    warm_up_seconds : float
        Further time for the first call after a start.
    counts_only_idle_time : bool
        Whether the time in which the solver works is excluded, as it is during its start.
    """

    def __init__(
        self,
        timeout: float,
        clock: Clock,
        *,
        warm_up_seconds: float = 0.0,
        counts_only_idle_time: bool = False,
    ) -> None:
        self.timeout = timeout
        self._clock = clock
        self._warm_up_seconds = warm_up_seconds
        self._counts_only_idle_time = counts_only_idle_time
        self._start_time = clock()
        self._sample_time = self._start_time
        self._sampled_cpu_seconds: float | None = None
        self._excluded_seconds = 0.0
        self._cpu_wait_seconds = 0.0

    @property
    def counted_seconds(self) -> float:
        """The elapsed time without the excluded time and the time spent waiting for a processor."""
        elapsed_seconds = self._clock() - self._start_time
        return max(0.0, elapsed_seconds - self._excluded_seconds - self._cpu_wait_seconds)

    @property
    def poll_seconds(self) -> float:
        """How long to wait for a reply before the next `record_activity`. It is 0 once the time is up."""
        remaining_seconds = max(0.0, self.timeout + self._warm_up_seconds - self.counted_seconds)
        return min(remaining_seconds, _MAX_POLL_SECONDS, self.timeout / _MIN_POLLS_PER_TIMEOUT)

    def exclude_time(self, seconds: float) -> None:
        """Do not count `seconds` that the solver spent starting, importing or compiling."""
        self._excluded_seconds = min(self._excluded_seconds + seconds, MAX_EXCLUDED_SECONDS)

    def record_activity(self, cpu_seconds: float, is_runnable: bool) -> None:
        """Account for the interval since the last sample.

        `cpu_seconds` is the solver's total CPU time so far, and `is_runnable` says whether it is running or
        waiting for a processor at this moment.
        """
        now = self._clock()
        interval_seconds = now - self._sample_time
        previous_cpu_seconds = self._sampled_cpu_seconds
        self._sample_time = now
        self._sampled_cpu_seconds = cpu_seconds

        used_cpu_seconds = 0.0
        if previous_cpu_seconds is not None:
            used_cpu_seconds = min(max(0.0, cpu_seconds - previous_cpu_seconds), interval_seconds)
        if self._counts_only_idle_time:
            self.exclude_time(interval_seconds if is_runnable else used_cpu_seconds)
        elif is_runnable and previous_cpu_seconds is not None:
            cpu_wait_seconds = self._cpu_wait_seconds + interval_seconds - used_cpu_seconds
            self._cpu_wait_seconds = min(cpu_wait_seconds, _MAX_CPU_WAIT_FACTOR * self.timeout)


class TimeoutPolicy:
    """Chooses the timeouts of one solver from the durations of its earlier calls.

    The client requests a `CallTimer` for each start and each call. The suite records each result, and
    asks whether to shorten a timeout or to omit a problem.

    Parameters
    ----------
    timeout : float
        The full timeout of one call, in seconds.
    warm_up_seconds : float, optional
        Further seconds for the first call. The default is 10, or twice `timeout` if larger.
    clock : callable
        Returns the current time in seconds.

    Attributes
    ----------
    is_short_timeout_forced : bool
        Whether every call gets the short timeout, which then counts as the full one. The suite sets this
        while it shrinks a hang.
    has_confirmed_hang : bool
        Whether a timeout has been shown to be the solver's fault.
    timeout_count : int
        The number of calls that timed out.
    slowest_seconds : dict of int to float
        The duration of the slowest answer for each number of rows.
    """

    def __init__(
        self, timeout: float, warm_up_seconds: float | None = None, clock: Clock = time.monotonic
    ) -> None:
        self.timeout = inputs.validate_number("timeout", timeout, greater_than=0)
        if warm_up_seconds is None:
            warm_up_seconds = max(_MIN_WARM_UP_SECONDS, _WARM_UP_FACTOR * self.timeout)
        self.is_short_timeout_forced = False
        self.has_confirmed_hang = False
        self.timeout_count = 0
        self.slowest_seconds: dict[int, float] = {}
        self._clock = clock
        self._warm_up_seconds = inputs.validate_number("warm_up_seconds", warm_up_seconds, minimum=0)
        self._first_answer_seconds = 0.0
        self._recent_seconds: deque[float] = deque(maxlen=_RECENT_CALL_COUNT)
        self._full_timeout_count = 0
        self._min_timed_out_row_count = math.inf

    def start_startup_timer(self) -> CallTimer:
        """Return the timer for the solver's first line."""
        timeout = max(self.timeout, MIN_IDLE_STARTUP_SECONDS)
        return CallTimer(timeout, self._clock, counts_only_idle_time=True)

    def start_call_timer(self, timeout: float, *, is_warm: bool) -> CallTimer:
        """Return the timer for one call. `is_warm` says whether the solver has answered since it started."""
        if is_warm:
            return CallTimer(timeout, self._clock)
        return CallTimer(timeout, self._clock, warm_up_seconds=self._warm_up_seconds)

    def record_warm_up(self, result: SolverResult) -> None:
        """Record a call to a solver that was not warm.

        An answer shows how long a first call takes. A hang after a later restart then need not wait for the
        whole initial allowance.
        """
        if result.kind == ResultKind.ANSWER:
            self._first_answer_seconds = result.seconds
        if result.kind in (ResultKind.ANSWER, ResultKind.TIMEOUT):
            self._warm_up_seconds = _WARM_UP_FACTOR * self._first_answer_seconds

    def record_call(
        self, result: SolverResult, row_count: int, *, is_shortened: bool, is_first_call: bool
    ) -> None:
        """Count a timeout, or record the duration of an answer.

        The duration of the first call after a start is ignored, because that call may import or compile.
        """
        if result.kind == ResultKind.TIMEOUT:
            self.timeout_count += 1
            if not is_shortened:
                self._full_timeout_count += 1
        elif result.kind == ResultKind.ANSWER and not is_first_call:
            self.slowest_seconds[row_count] = max(self.slowest_seconds.get(row_count, 0.0), result.seconds)
            self._recent_seconds.append(result.seconds)

    def record_timeout(self, row_count: int, *, is_hang: bool, is_shortened: bool) -> None:
        """Record whether a timeout was a hang. Any other full timeout shows that the problem is too large."""
        if self.is_short_timeout_forced:
            return
        if is_hang:
            self.has_confirmed_hang = True
        elif row_count > SMALL_PROBLEM_ROWS and not is_shortened:
            self._min_timed_out_row_count = min(self._min_timed_out_row_count, row_count)

    def should_shorten(self, row_count: int) -> bool:
        """Return whether a problem of `row_count` rows gets the short timeout."""
        if self.is_short_timeout_forced:
            return True
        if self._full_timeout_count < _MAX_FULL_TIMEOUT_COUNT:
            return False
        return self.has_confirmed_hang or row_count <= SMALL_PROBLEM_ROWS

    def get_short_timeout(self, row_count: int = 0) -> float:
        """Return a fraction of the timeout, or a multiple of the typical duration if that is more."""
        typical_seconds = 0.0
        if self._recent_seconds:
            typical_seconds = statistics.median(self._recent_seconds)
        if row_count > SMALL_PROBLEM_ROWS:
            typical_seconds = max([typical_seconds, *self._get_similar_size_seconds(row_count)])
        short_timeout = max(_SHORT_TIMEOUT_FRACTION * self.timeout, _SHORT_TIMEOUT_FACTOR * typical_seconds)
        return min(self.timeout, short_timeout)

    def is_timeout_conclusive(self, row_count: int) -> bool:
        """Return whether the size of the problem is ruled out as the cause of a timeout."""
        if row_count <= SMALL_PROBLEM_ROWS:
            return True
        slowest_similar_seconds = max(self._get_similar_size_seconds(row_count), default=math.inf)
        return _HANG_FACTOR * slowest_similar_seconds <= self.timeout

    def is_too_slow_for(self, row_count: int) -> bool:
        """Return whether a problem of `row_count` rows is expected to time out."""
        if row_count >= self._min_timed_out_row_count:
            return True
        largest_row_count = max(self.slowest_seconds, default=row_count)
        if not row_count > largest_row_count > SMALL_PROBLEM_ROWS:
            return False
        # The duration is assumed to grow with the square of the number of rows.
        expected_seconds = self.slowest_seconds[largest_row_count] * (row_count / largest_row_count) ** 2
        return expected_seconds > _TOO_SLOW_FACTOR * self.timeout

    def _get_similar_size_seconds(self, row_count: int) -> list[float]:
        return [
            seconds
            for other_row_count, seconds in self.slowest_seconds.items()
            if row_count / _SIMILAR_SIZE_FACTOR <= other_row_count <= row_count * _SIMILAR_SIZE_FACTOR
        ]
