"""The formatting of numbers in every report and message. A proved bound is rounded outward."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any

MISSING_VALUE = "–"
_INTERVAL_DIGITS = 12
_FLOAT64_DIGITS = 17
# Numbers with a decimal exponent in this range are written without an exponent.
_MIN_POSITIONAL_EXPONENT = -4
_MAX_POSITIONAL_EXPONENT = 5


def is_finite(value: object) -> bool:
    """Return whether `value` is a finite number. A JSON record holds NaN and the infinities as strings."""
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def format_number(value: Any, digits: int = 3, rounding: str = ROUND_HALF_EVEN) -> str:
    """Return a float rounded to `digits` significant digits, an int in full, and None as a dash."""
    if value is None:
        return MISSING_VALUE
    if isinstance(value, bool) or not is_finite(value):
        return str(value)
    if isinstance(value, int):
        return f"{value:,}"
    rounded = Context(prec=digits, rounding=rounding).normalize(Decimal(value))
    if not rounded:
        return "0"
    if _MIN_POSITIONAL_EXPONENT <= rounded.adjusted() <= max(digits - 1, _MAX_POSITIONAL_EXPONENT):
        return f"{rounded:f}"
    return f"{rounded:e}".replace("e+", "e")


def count_distinguishing_digits(value: float, other: float, min_digits: int) -> int:
    """Return the fewest digits, from `min_digits` up, with which the two numbers print differently."""
    for digits in range(min_digits, _FLOAT64_DIGITS + 1):
        if format_number(float(value), digits) != format_number(float(other), digits):
            return digits
    return min_digits


def format_distinct(value: float, other: float, min_digits: int = 3) -> str:
    """Return `value` with at least `min_digits` digits, and as many as distinguish it from `other`."""
    return format_number(float(value), count_distinguishing_digits(value, other, min_digits))


def format_upper_bound(value: Any, digits: int = 2) -> str:
    """Return `value` rounded up, so that the printed bound is still true."""
    return format_number(value, digits, ROUND_CEILING)


def format_lower_bound(value: Any, digits: int = 2) -> str:
    """Return `value` rounded down, so that the printed bound is still true."""
    return format_number(value, digits, ROUND_FLOOR)


def format_fraction(value: Any) -> str:
    """Return a relative error rounded up, as a percentage unless it is very small or very large."""
    if not (is_finite(value) and 1e-5 <= value < 100):
        return format_upper_bound(value)
    return f"{Decimal(format_upper_bound(value)).scaleb(2):f}%"


def format_interval(lower: Any, upper: Any, digits: int = _INTERVAL_DIGITS) -> str:
    return f"[{format_lower_bound(lower, digits)}, {format_upper_bound(upper, digits)}]"


def format_bracketed_value(lower: Any, upper: Any, digits: int) -> str:
    """Return a value that is proved to lie in [lower, upper], as one number if `digits` of it are known.

    The last digit may be off by one. A wider bracket is returned as "in [lower, upper]".
    """
    if lower is None or upper is None:
        return format_number(upper, digits)
    if is_finite(lower) and is_finite(upper) and upper - lower <= 10.0**-digits * max(abs(lower), abs(upper)):
        return format_number(upper, digits)
    return f"in {format_interval(lower, upper, digits)}"


def format_exact(value: object) -> str:
    """Return a parameter or a data value in the fewest digits that parse to the same number."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def format_table_value(value: object) -> str:
    """Return a label, a target or a decision value as a table shows it."""
    if value is None or isinstance(value, float):
        return format_number(value, 6)
    return str(value)


def format_count(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows", for a noun with a regular plural."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
