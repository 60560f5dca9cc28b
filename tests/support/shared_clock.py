"""A simulated clock that svmqp reads and that a solver in another process advances."""

from pathlib import Path

from tests.support.waiting import wait_until

# The client reads the clock twice each time that it polls, and at most three times after a timeout.
READINGS_TO_OBSERVE = 6


class SharedClock:
    """Its state is the sizes of two files in `directory`, so that every process sees it change atomically."""

    def __init__(self, directory):
        self._seconds_path = Path(directory, "clock-seconds")
        self._readings_path = Path(directory, "clock-readings")
        self._seconds_path.touch()
        self._readings_path.touch()

    def __call__(self):
        self._increment(self._readings_path, 1)
        return self._get_count(self._seconds_path)

    def advance_and_wait(self, seconds):
        """Advance the clock by a whole number of seconds, and return only if svmqp then keeps waiting."""
        self._increment(self._seconds_path, seconds)
        expected_count = self._get_count(self._readings_path) + READINGS_TO_OBSERVE
        wait_until(lambda: self._get_count(self._readings_path) >= expected_count)

    def _increment(self, path, amount):
        with path.open("ab") as file:
            file.write(bytes(amount))

    def _get_count(self, path):
        return path.stat().st_size
