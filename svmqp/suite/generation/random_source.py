"""The source of a generator's random values: a seed in a suite run, Hypothesis in users' own tests."""

from collections.abc import Sequence

import numpy as np

from svmqp.base.inputs import FloatArray

_STEPS_PER_DECADE = 20


class RandomSource:
    """Seeded random values.

    Callers list the simplest option first and make the integer nearest 0 the simplest choice, because
    Hypothesis shrinks towards both. The order of the draws defines the problems of a seed, so it
    must not change between releases.
    """

    def __init__(self, seed: int | Sequence[int]) -> None:
        self.rng = np.random.default_rng(seed)

    def draw_integer(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def draw_integer_array(self, max_magnitude: int, *shape: int) -> FloatArray:
        """Return a float array of integers from −max_magnitude to max_magnitude."""
        return self.rng.integers(-max_magnitude, max_magnitude + 1, shape).astype(float)

    def draw_normal_array(self, *shape: int) -> FloatArray:
        return self.rng.standard_normal(shape)

    def draw_option[Option](self, options: Sequence[Option]) -> Option:
        return options[self.draw_integer(0, len(options) - 1)]

    def draw_log_uniform(self, low_exponent: float, high_exponent: float) -> float:
        """Return a number from 10^low_exponent to 10^high_exponent, uniform in the exponent."""
        first_step = round(_STEPS_PER_DECADE * low_exponent)
        last_step = round(_STEPS_PER_DECADE * high_exponent)
        return float(10 ** (self.draw_integer(first_step, last_step) / _STEPS_PER_DECADE))


def round_significant(value: float, digits: int = 2) -> float:
    """Round `value` to `digits` significant digits, so that a generated problem is easy to read."""
    return float(f"{value:.{digits}g}")
