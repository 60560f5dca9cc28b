"""A `RandomSource` whose values Hypothesis draws, so that Hypothesis can shrink them."""

import numpy as np
from hypothesis import strategies as st

from svmqp.suite.generation.problems import BaseArrays
from svmqp.suite.generation.random_source import RandomSource

# Hypothesis mixes in the integer constants of 100 or more that it finds in loaded modules, which would
# make the problems of a seed depend on what is imported. No drawn integer therefore exceeds this.
MAX_DRAWN_INTEGER = 99

_MAX_DRAWN_ROWS = 40  # further rows come from the seeded generator
# Each array entry is drawn as an integer code. Codes shrink towards 0, and the codes from −3 to 3 stand
# for themselves, so entries shrink to small integers. Negative codes index the table from its end.
_CODES = st.integers(-MAX_DRAWN_INTEGER, MAX_DRAWN_INTEGER)
_VALUE_BY_CODE = np.random.default_rng(0).normal(0, 1.5, 2 * MAX_DRAWN_INTEGER + 1).round(3)
_VALUE_BY_CODE[range(-3, 4)] = range(-3, 4)


class HypothesisSource(RandomSource):
    """Hypothesis draws each scalar. Random arrays come from a generator whose seed Hypothesis draws."""

    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        super().__init__([self.draw_integer(0, MAX_DRAWN_INTEGER) for _ in range(2)])

    def draw_integer(self, low: int, high: int) -> int:
        if max(-low, high) > MAX_DRAWN_INTEGER:
            return low + (high - low) * self.draw_integer(0, MAX_DRAWN_INTEGER) // MAX_DRAWN_INTEGER
        return self._draw(st.integers(low, high))

    def draw_base_arrays(self, row_count: int, min_rows: int, max_rows: int) -> BaseArrays:
        """Return X, y and weights with `row_count` to 2 · `row_count` rows, within `min_rows` to `max_rows`.

        The rows are drawn as a list, so that Hypothesis can delete any of them when it shrinks.
        """
        d = self.draw_integer(1, 4)
        uses_integers = self.draw_option((False, True))
        slope = self.draw_option((0, 1, 3))
        row_count = max(row_count, min_rows)
        codes = self._draw_codes(d, row_count, min(max_rows, 2 * row_count))
        values = (codes + 3) % 7 - 3.0 if uses_integers else _VALUE_BY_CODE[codes]
        y = (values[:, d] + slope * values[:, 0]).round(3)
        weights = 2.0 ** ((codes[:, -1] + 2) % 5 - 2)
        return BaseArrays(values[:, :d], y, weights)

    def _draw_codes(self, d: int, min_rows: int, max_rows: int) -> np.ndarray:
        """Return a matrix of codes, with `d` columns for X, one for y and one for the weight."""
        seeded_row_count = max(0, min_rows - _MAX_DRAWN_ROWS)
        row_strategy = st.tuples(st.tuples(*[_CODES] * d), _CODES, st.integers(-2, 2))
        drawn_rows = self._draw(
            st.lists(
                row_strategy,
                min_size=min_rows - seeded_row_count,
                max_size=max_rows - seeded_row_count,
                unique_by=lambda row: row[0],
            )
        )
        drawn_codes = np.array([(*x, y, weight) for x, y, weight in drawn_rows])
        seeded_codes = self.rng.integers(-MAX_DRAWN_INTEGER, MAX_DRAWN_INTEGER + 1, (seeded_row_count, d + 2))
        return np.vstack([drawn_codes, seeded_codes])
