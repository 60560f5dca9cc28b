"""Arrays of intervals that contain the true value: float64 rounded outward, or exact rationals."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from types import ModuleType
from typing import Any, Self

import numpy as np
from flint import fmpq

from svmqp.base.floating_point import check_floating_point, make_float_from_bits
from svmqp.base.inputs import FloatArray

FLOAT64_ROUNDOFF = 2.0**-53  # the unit roundoff, u in the derivations
UNDERFLOW_ERROR = make_float_from_bits(1 << 14)  # 2⁻¹⁰⁶⁰: exceeds the underflow error of one operation
SAFETY_FACTOR = 1.01  # covers the rounding of an error bound itself, and using k·u for k·u/(1 − k·u)
LIBRARY_ERROR = 16 * FLOAT64_ROUNDOFF  # the assumed relative error of numpy's exp, tanh and cos: 8 ulps
_MIN_COMPILED_SIZE = 64  # the array size from which a compiled loop is faster than nextafter and fsum


class Interval:
    """Intervals lo <= value <= hi with float64 endpoints, which are scalars or arrays.

    A NaN endpoint is unknown, so every comparison with it is false. An interval whose endpoints are the
    same object is a point, for which operations compute one endpoint only. Elementwise methods have the
    names of numpy's functions.
    """

    __slots__ = ("hi", "lo")
    __array_ufunc__ = None  # makes `array + interval` call __radd__

    def __init__(self, lo: Any, hi: Any) -> None:
        self.lo = lo
        self.hi = hi

    @classmethod
    def from_value(cls, value: Any) -> Self:
        """Return the point interval at `value`, or `value` itself if it is an interval of this class."""
        return value if isinstance(value, cls) else cls(value, value)

    @classmethod
    def round_outward(cls, lo: Any, hi: Any) -> Self:
        """Widen endpoints that were each rounded to nearest once. Every float bound passes through here."""
        check_floating_point()
        if isinstance(lo, float) and isinstance(hi, float):
            return cls(np.float64(math.nextafter(lo, -math.inf)), np.float64(math.nextafter(hi, math.inf)))
        if type(lo) is type(hi) is np.ndarray and lo.size >= _MIN_COMPILED_SIZE and lo.shape == hi.shape:
            new_lo = np.empty(lo.shape)
            new_hi = np.empty(lo.shape)
            _import_loops().round_outward(lo.ravel(), hi.ravel(), new_lo.ravel(), new_hi.ravel())
            return cls(new_lo, new_hi)
        return cls(np.nextafter(lo, -math.inf), np.nextafter(hi, math.inf))

    @classmethod
    def from_radius(cls, midpoint: Any, radius: Any) -> Self:
        return cls.round_outward(midpoint - radius, midpoint + radius)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.lo[index], self.hi[index])

    def __neg__(self) -> Self:
        return type(self)(-self.hi, -self.lo)

    def __add__(self, other: Any) -> Self:
        other = self.from_value(other)
        return self.round_outward(self.lo + other.lo, self.hi + other.hi)

    def __sub__(self, other: Any) -> Self:
        other = self.from_value(other)
        return self.round_outward(self.lo - other.hi, self.hi - other.lo)

    def __mul__(self, other: Any) -> Self:
        other = self.from_value(other)
        return self._compute_hull([a * b for a in self._list_endpoints() for b in other._list_endpoints()])

    def __truediv__(self, other: Any) -> Self:
        """Divide by `other`, whose true value must be positive."""
        other = self.from_value(other)
        quotients = [
            np.divide(a, abs(np.maximum(b, 0)))  # abs turns −0.0 into 0.0
            for a in self._list_endpoints()
            for b in other._list_endpoints()
        ]
        return self._compute_hull(quotients)

    __radd__ = __add__
    __rmul__ = __mul__

    def __abs__(self) -> Self:
        return type(self)(np.maximum(np.maximum(self.lo, -self.hi), 0), np.maximum(-self.lo, self.hi))

    def square(self) -> Self:
        magnitude = abs(self)
        return self.round_outward(magnitude.lo * magnitude.lo, magnitude.hi * magnitude.hi)

    def maximum(self, other: Any) -> Self:
        other = self.from_value(other)
        return type(self)(np.maximum(self.lo, other.lo), np.maximum(self.hi, other.hi))

    def minimum(self, other: Any) -> Self:
        other = self.from_value(other)
        return type(self)(np.minimum(self.lo, other.lo), np.minimum(self.hi, other.hi))

    def where(self, mask: Any) -> Self:
        """Return these intervals where `mask` is true, and 0 elsewhere."""
        zero = self.from_value(0.0).lo
        return type(self)(np.where(mask, self.lo, zero), np.where(mask, self.hi, zero))

    def sum(self) -> Self:
        try:
            return self.round_outward(_sum_directed(self.lo, -1), _sum_directed(self.hi, 1))
        except OverflowError, ValueError:  # fsum overflowed, or met inf − inf
            return self.from_value(np.float64("nan"))

    def divide_clipped(self, divisor: Self) -> Self:
        """Return self / divisor clipped to [0, 1], for scalars; all of [0, 1] if `divisor` may be 0."""
        if not divisor.lo > 0:
            return type(self)(self.from_value(0.0).lo, self.from_value(1.0).hi)
        return (self / divisor).maximum(0.0).minimum(1.0)

    def sqrt(self) -> Self:
        return self.round_outward(np.sqrt(np.maximum(self.lo, 0)), np.sqrt(self.hi))

    def exp(self) -> Self:
        return self._add_library_error(np.exp(self.lo), np.exp(self.hi))

    def tanh(self) -> Self:
        return self._add_library_error(np.tanh(self.lo), np.tanh(self.hi))

    def cos(self) -> Self:
        # The slope of cos is at most 1, so the width of the argument bounds the change in the value.
        return self.from_radius(np.cos(self.lo), SAFETY_FACTOR * (self.hi - self.lo + LIBRARY_ERROR))

    def to_floats(self) -> tuple[FloatArray, FloatArray]:
        """Return the endpoints as float64, infinite where unknown."""
        return np.fmax(self.lo, -np.inf), np.fmin(self.hi, np.inf)

    def get_midpoint(self) -> FloatArray:
        lo, hi = self.to_floats()
        return lo / 2 + hi / 2

    def get_endpoints(self) -> tuple[Fraction | float, Fraction | float]:
        """Return the endpoints of a scalar interval, without rounding."""
        lo, hi = self.to_floats()
        return float(lo), float(hi)

    def _list_endpoints(self) -> tuple[Any, ...]:
        return (self.lo,) if self.lo is self.hi else (self.lo, self.hi)

    def _compute_hull(self, values: list[Any]) -> Self:
        return self.round_outward(reduce(np.minimum, values), reduce(np.maximum, values))

    def _add_library_error(self, lo: FloatArray, hi: FloatArray) -> Self:
        return self.round_outward(
            lo - (LIBRARY_ERROR * abs(lo) + UNDERFLOW_ERROR), hi + (LIBRARY_ERROR * abs(hi) + UNDERFLOW_ERROR)
        )


class RationalInterval(Interval):
    """Intervals with rational endpoints, which are never rounded. exp, tanh and cos are not supported."""

    __slots__ = ()

    @classmethod
    def from_value(cls, value: Any) -> Self:
        if isinstance(value, cls):
            return value
        check_floating_point()  # a subnormal that is flushed to 0 would convert to the wrong rational
        value = to_rationals(value)
        return cls(value, value)

    @classmethod
    def round_outward(cls, lo: Any, hi: Any) -> Self:
        return cls(lo, hi)

    # Most rational intervals are points. The overrides below keep them points, which halves the work.
    def __neg__(self) -> Self:
        if self.lo is self.hi:
            return self._make_point(-self.lo)
        return super().__neg__()

    def __abs__(self) -> Self:
        if self.lo is self.hi:
            return self._make_point(abs(self.lo))
        return super().__abs__()

    def __add__(self, other: Any) -> Self:
        return self._apply_monotone(operator.add, other)

    def __sub__(self, other: Any) -> Self:
        return self + -self.from_value(other)

    __radd__ = __add__

    def maximum(self, other: Any) -> Self:
        return self._apply_monotone(np.maximum, other)

    def minimum(self, other: Any) -> Self:
        return self._apply_monotone(np.minimum, other)

    def where(self, mask: Any) -> Self:
        return self._apply_monotone(lambda endpoints, zero: np.where(mask, endpoints, zero), 0.0)

    def sum(self) -> Self:
        return self._apply_monotone(lambda endpoints, zero: sum(endpoints, zero), 0.0)

    def sqrt(self) -> Self:
        """Return [0, an upper bound on the root]: callers need the upper endpoint only."""
        return type(self)(self.from_value(0.0).lo, _bound_square_roots(self.hi))

    def to_floats(self) -> tuple[FloatArray, FloatArray]:
        return _round_directed(self.lo, -1), _round_directed(self.hi, 1)

    def get_endpoints(self) -> tuple[Fraction | float, Fraction | float]:
        return to_fraction(self.lo), to_fraction(self.hi)

    def _apply_monotone(self, operation: Callable[[Any, Any], Any], other: Any) -> Self:
        """Apply an `operation` that is nondecreasing in both arguments."""
        other = self.from_value(other)
        if self.lo is self.hi and other.lo is other.hi:
            return self._make_point(operation(self.lo, other.lo))
        return type(self)(operation(self.lo, other.lo), operation(self.hi, other.hi))

    def _make_point(self, value: Any) -> Self:
        return type(self)(value, value)


@cache
def _import_loops() -> ModuleType:
    from svmqp.proof import loops  # numba is slow to import, and exact arithmetic does not need it

    return loops


def _sum_directed(values: FloatArray, direction: int) -> float:
    """Return a lower (`direction` −1) or upper (+1) bound on the sum, rounded to nearest once."""
    if len(values) < _MIN_COMPILED_SIZE:
        return math.fsum(values.tolist())
    high, low, magnitude = _import_loops().sum_compensated(np.array(values, dtype=float))
    return math.fsum([high, low, direction * 2 * ((len(values) + 2) * FLOAT64_ROUNDOFF) ** 2 * magnitude])


def to_fraction(value: Any) -> Fraction:
    if isinstance(value, fmpq):
        return Fraction(int(value.p), int(value.q))
    return Fraction(value)


def round_down(value: Any) -> float:
    """Return the largest float64 that is at most `value`."""
    if isinstance(value, float):
        return value
    exact = to_fraction(value)
    try:
        nearest = float(exact)
    except OverflowError:
        nearest = math.inf if exact > 0 else -math.inf
    if nearest <= exact:
        return nearest
    return math.nextafter(nearest, -math.inf)


def round_up(value: Any) -> float:
    """Return the smallest float64 that is at least `value`."""
    return 0.0 - round_down(-value)  # unary minus would give −0.0


def _round_directed(values: Any, direction: int) -> FloatArray:
    """Round each rational down (`direction` −1) or up (+1) to float64."""
    exact = np.asarray(values, dtype=object)
    try:
        nearest = exact.astype(float)
        is_on_wrong_side = direction * (to_rationals(nearest) - exact) < 0
        result = np.where(is_on_wrong_side, np.nextafter(nearest, direction * math.inf), nearest)
        if np.all(direction * (to_rationals(result) - exact) >= 0):
            return result
    except OverflowError:
        pass
    # The slow path, one entry at a time, also handles values beyond the range of float64.
    return -direction * np.asarray(_round_each_down(-direction * exact), dtype=float)


def _to_rational(value: Any) -> fmpq:
    if isinstance(value, fmpq):
        return value
    return fmpq(*value.as_integer_ratio())


def _bound_square_root(value: Any) -> fmpq:
    """Return a rational that is at least sqrt(value)."""
    # sqrt(p/q) = sqrt(p q 4^k) / (q 2^k). With k = 64, adding 1 to the integer root loses little.
    value = _to_rational(value)
    return fmpq((value.p * value.q * 4**64).isqrt() + int(value != 0), value.q * 2**64)


# Elementwise versions, for scalars and arrays.
to_rationals = np.frompyfunc(_to_rational, 1, 1)
_round_each_down = np.frompyfunc(round_down, 1, 1)
_bound_square_roots = np.frompyfunc(_bound_square_root, 1, 1)
