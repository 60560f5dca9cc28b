"""Check the processor's floating-point mode. Each thread has its own, and any library may change it."""

import operator
import struct
from collections.abc import Callable
from typing import Any

from svmqp.base.errors import InputError


def make_float_from_bits(bits: int) -> float:
    """Build a float without arithmetic, so that the floating-point mode at import time cannot affect it."""
    return float(struct.unpack("d", struct.pack("q", bits))[0])


SMALLEST_SUBNORMAL = make_float_from_bits(1)  # 2⁻¹⁰⁷⁴
# Fractions of the unit in the last place of 1.0.
_QUARTER_ULP = 2.0**-54
_THREE_QUARTERS_ULP = 3 * 2.0**-54
_PROBE_ROWS = 256  # large enough that BLAS splits the product among its threads


def detect_floating_point_fault() -> str | None:
    """Describe how this thread's mode differs from the IEEE 754 default, or return None."""
    if 1 + _QUARTER_ULP != 1 or 1 + _THREE_QUARTERS_ULP == 1:
        return "the rounding mode is not to nearest, as after a call of fesetround"
    if (SMALLEST_SUBNORMAL + SMALLEST_SUBNORMAL) * 2.0**100 == 0:
        return "subnormal numbers are flushed to zero, as after loading a library built with -ffast-math"
    return None


def check_floating_point() -> None:
    """Raise InputError unless this thread has the default floating-point mode."""
    if fault := detect_floating_point_fault():
        raise InputError(
            f"svmqp cannot prove anything in this thread: {fault}. "
            "Restore the default floating-point mode, or run svmqp in a process that does not change it"
        )


def check_blas_threads(multiply: Callable[[Any, Any], Any] = operator.matmul) -> None:
    """Raise InputError unless the BLAS threads behind `multiply` have the default floating-point mode.

    They keep the mode in which they were started.
    """
    import numpy as np

    # Each entry of the product has one nonzero term. It is subnormal, or a quarter or three quarters of
    # a unit in the last place above a float.
    left, right = np.zeros((2, _PROBE_ROWS, _PROBE_ROWS))
    left[:, -1] = np.resize([SMALLEST_SUBNORMAL, 1 + 2.0**-27, 1 + 3 * 2.0**-27], _PROBE_ROWS)
    right[-1] = 1 + 2.0**-27
    check_floating_point()
    if not np.array_equal(multiply(left, right), np.outer(left[:, -1], right[-1])):
        raise InputError(
            "svmqp cannot prove anything with BLAS's threads, which were started in a changed floating-point "
            "mode. Import numpy before the library that changes it, or set OMP_NUM_THREADS=1"
        )
