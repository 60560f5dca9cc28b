"""Bounded waits for other processes, and a clock that tests advance themselves."""

import time

import psutil

from svmqp.base.deadline import Deadline

# Only a failing test waits this long, so the value can be generous.
TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.02


class ManualClock:
    """A clock that moves when `advance` is called, and by `step` seconds after each reading."""

    def __init__(self, step=0.0):
        self.time = 0.0
        self.step = step

    def __call__(self):
        reading = self.time
        self.time += self.step
        return reading

    def advance(self, seconds):
        self.time += seconds


def wait_until(condition, timeout=TIMEOUT_SECONDS):
    """Poll `condition` and return its first true value. Raise TimeoutError after `timeout` seconds."""
    deadline = Deadline(timeout)
    while not (value := condition()):
        if deadline.is_expired:
            raise TimeoutError(f"{condition!r} was still false after timeout={timeout} s")
        time.sleep(POLL_INTERVAL_SECONDS)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until_exited(pids, timeout=TIMEOUT_SECONDS):
    """Return True once every process in `pids` has exited. Raise TimeoutError after `timeout` seconds."""
    return wait_until(lambda: not any(map(is_running, pids)), timeout)
