"""The number types in which crossover computes. None of them is trusted: the proof checks the result."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb_mat, arf

from svmqp.proof.interval import round_down, to_rationals

type LinearSolver = Callable[[np.ndarray], np.ndarray]  # maps a right-hand side to the solution

get_midpoints = np.frompyfunc(lambda ball: arf(ball.mid().man_exp()), 1, 1)
_to_arf = np.frompyfunc(lambda value: value if isinstance(value, arf) else arf(value), 1, 1)


class NumberField:
    """A number type. Arrays of any type but float64 have the dtype `object`.

    Attributes
    ----------
    roundoff
        The relative error that one operation is assumed to make.
    ray_tolerance
        An entry of a direction counts as 0 if it is at most this fraction of the largest entry.
    """

    roundoff: Any
    ray_tolerance: Any

    def convert(self, values: Any) -> Any:
        """Return a number or an array in this field."""
        raise NotImplementedError

    def get_relative_ridge(self, size: int) -> Any:
        """Return the ridge, relative to the diagonal, that makes a singular system of `size` solvable."""
        raise NotImplementedError

    def factorize_matrix(self, matrix: np.ndarray) -> LinearSolver:
        raise NotImplementedError


class Float64Field(NumberField):
    roundoff = 2.0**-52
    ray_tolerance = 1e-7

    def convert(self, values: Any) -> Any:
        return round_to_floats(values)

    def get_relative_ridge(self, size: int) -> float:
        return 4 * size * self.roundoff

    def factorize_matrix(self, matrix: np.ndarray) -> LinearSolver:
        from scipy.linalg.lapack import dgetrf, dgetrs

        factors, pivots, _ = dgetrf(matrix)
        return lambda right_side: dgetrs(factors, pivots, right_side)[0]


class MultiprecisionField(NumberField):
    """Floats of `bits` bits. Use it inside `use_precision(bits)`."""

    def __init__(self, bits: int) -> None:
        # arf((1, k)) is 2^k.
        self.roundoff = arf((1, 8 - bits))
        self.ray_tolerance = arf((1, -bits // 4))
        self._relative_ridge = arf((1, -bits * 5 // 8))

    def convert(self, values: Any) -> Any:
        return _to_arf(values)

    def get_relative_ridge(self, size: int) -> Any:
        return self._relative_ridge

    def factorize_matrix(self, matrix: np.ndarray) -> LinearSolver:
        identity = arb_mat(np.eye(len(matrix), dtype=int).tolist())
        inverse = arb_mat(matrix.tolist()).solve(identity, algorithm="approx")
        return lambda right_side: get_midpoints((inverse * arb_mat(right_side[:, None].tolist())).entries())


class DoubleDoubleField(NumberField):
    """Numbers that two floats can hold. Newton steps are computed in float64, so many rows may be free."""

    roundoff = arf((1, -90))

    def convert(self, values: Any) -> Any:
        return _to_arf(values)


class RationalField(NumberField):
    roundoff = 0

    def convert(self, values: Any) -> Any:
        return to_rationals(values)


def round_to_floats(values: Any) -> Any:
    """Return the nearest floats, within about one ulp. A value outside their range becomes infinite."""
    try:
        return np.asarray(values).astype(float)[()]
    except OverflowError:
        return np.vectorize(_round_away_from_zero)(values)[()]


def _round_away_from_zero(value: Any) -> float:
    if value < 0:
        return round_down(value)
    return -round_down(-value)
