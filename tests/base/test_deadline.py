import math

import pytest

from svmqp.base.deadline import Deadline
from tests.support.waiting import ManualClock


@pytest.mark.parametrize(
    ("elapsed", "expected_remaining", "expected_expired"),
    [(0, 5, False), (4, 1, False), (5, 0, True), (9, 0, True)],
)
def test_deadline_follows_injected_clock(elapsed, expected_remaining, expected_expired):
    clock = ManualClock()
    clock.advance(100)
    deadline = Deadline(5, clock)

    clock.advance(elapsed)

    assert deadline.elapsed_seconds == elapsed
    assert deadline.remaining_seconds == expected_remaining
    assert deadline.is_expired == expected_expired


@pytest.mark.parametrize("time_limit", [None, math.inf])
def test_deadline_without_limit_never_expires(time_limit):
    clock = ManualClock()
    deadline = Deadline(time_limit, clock)

    clock.advance(1e300)

    assert not deadline.is_expired
    assert deadline.remaining_seconds == math.inf


@pytest.mark.parametrize(("seconds", "expected_remaining"), [(1, 1), (10, 3)])
def test_limit_to_takes_earlier_expiry(seconds, expected_remaining):
    clock = ManualClock()
    deadline = Deadline(5, clock)
    clock.advance(2)

    assert deadline.limit_to(seconds).remaining_seconds == expected_remaining
