"""Compiled sums Σ_j K_ij β_j with running error bounds. docs/rounding.md derives each constant.

Nothing here is compiled with fastmath, so every operation is rounded as written.

An accumulator is an array with one column for each sum, and four rows: HIGH and LOW are the sum in
double-double, MAGNITUDE is Σ |K_ij β_j|, and ERROR is Σ |β_j| times the error of K_ij.

Each kernel's loop takes a tuple `constants` from `sums`, which starts with gamma, slope and floor. The
argument of the kernel's exponential or power has an error of at most slope·(some magnitude) + floor.
"""

import math

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.base.jit import compile_loop, fma

HIGH, LOW, MAGNITUDE, ERROR = range(4)
ACCUMULATOR_ROWS = 4

# Not imported from `interval`: numba's cache would miss a change to a constant in another file.
FLOAT64_ROUNDOFF = 2.0**-53
EXP_ERROR = 4 * FLOAT64_ROUNDOFF
DOUBLED_EXP_ERROR = 2.0**-90
DOUBLED_STEP_ERROR = 16 * FLOAT64_ROUNDOFF * FLOAT64_ROUNDOFF
KERNEL_UNDERFLOW = 1e-290  # exceeds e^−MAX_EXPONENT, and the total underflow error of one kernel value
MAX_EXPONENT = 670.0

# In hexadecimal, which is parsed exactly in any rounding mode.
_LN2_HIGH = float.fromhex("0x1.62e42fefa39efp-1")
_LN2_LOW = float.fromhex("0x1.abc9e3b39803fp-56")
_INVERSE_FACTORIAL_HIGH = float.fromhex("0x1.ae64567f544e4p-26")  # 1/11!
_INVERSE_FACTORIAL_LOW = float.fromhex("-0x1.c062e06d1f209p-80")
_ROUNDING_OFFSET = 1.5 * 2.0**52  # adding it rounds to an integer, which is stored in the lowest bits
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
# The double-double series is multiplied by 11!, so that its leading coefficients are integers.
_TAYLOR_TAIL = tuple(math.factorial(11) / math.factorial(k) for k in range(20, 10, -1))
_TAYLOR_HEAD = tuple(float(math.factorial(11) // math.factorial(k)) for k in range(10, -1, -1))

type FloatPair = tuple[float, float]
_inlined = compile_loop(forceinline=True, no_cpython_wrapper=True)


@_inlined
def _add_exactly(a: float, b: float) -> FloatPair:
    """Return the rounded a + b and its rounding error (Knuth's TwoSum)."""
    total = a + b
    rounded_b = total - a
    return total, (a - (total - rounded_b)) + (b - rounded_b)


@_inlined
def _add_product(high: float, low: float, a: float, b: float) -> FloatPair:
    """Return (high + low) + a·b, with both rounding errors added to the low part."""
    product = a * b
    high, sum_error = _add_exactly(high, product)
    return high, low + (sum_error + fma(a, b, -product))


@_inlined
def _multiply_add(a: float, a_low: float, b: float, b_low: float, c: float) -> FloatPair:
    """Return a·b + c in double-double, with an error of at most DOUBLED_STEP_ERROR (|a·b| + |c|)."""
    high, low = _add_product(c, fma(a, b_low, a_low * b), a, b)
    return _add_exactly(high, low)


@_inlined
def _reduce_exponent(exponent: float) -> FloatPair:
    """Return the integer k nearest to exponent / ln 2, and 2^−k."""
    rounded = fma(exponent, 1 / _LN2_HIGH, _ROUNDING_OFFSET)
    bits = np.float64(rounded).view(np.int64)
    return rounded - _ROUNDING_OFFSET, np.int64((1023 - bits) << 52).view(np.float64)


@_inlined
def compute_negative_exp(exponent: float) -> float:
    """Return e^−exponent for `exponent` in [0, MAX_EXPONENT], with a relative error of at most EXP_ERROR."""
    k, scale = _reduce_exponent(exponent)
    remainder = fma(k, _LN2_LOW, fma(k, _LN2_HIGH, -exponent))
    series = 0.0
    for coefficient in _TAYLOR:
        series = fma(series, remainder, coefficient)
    return series * scale


@_inlined
def compute_doubled_negative_exp(high: FloatArray, low: FloatArray, scratch: FloatArray) -> None:
    """Replace each x = high + low by e^−x, with a relative error of at most DOUBLED_EXP_ERROR.

    Each stage is a separate loop, because one long chain of dependent operations stalls the processor.
    """
    remainder = scratch[0]
    remainder_low = scratch[1]
    scale = scratch[2]
    for i in range(len(high)):
        k, scale[i] = _reduce_exponent(high[i])
        value, value_low = _multiply_add(k, 0.0, _LN2_HIGH, _LN2_LOW, -high[i])
        remainder[i], remainder_low[i] = _add_exactly(value, value_low - low[i])
    for i in range(len(high)):
        series = 0.0
        for coefficient in _TAYLOR_TAIL:
            series = fma(series, remainder[i], coefficient)
        high[i] = series
        low[i] = 0.0
    for coefficient in _TAYLOR_HEAD:
        for i in range(len(high)):
            high[i], low[i] = _multiply_add(high[i], low[i], remainder[i], remainder_low[i], coefficient)
    for i in range(len(high)):
        value, value_low = _multiply_add(
            high[i], low[i], _INVERSE_FACTORIAL_HIGH, _INVERSE_FACTORIAL_LOW, 0.0
        )
        row_scale = scale[i]
        high[i] = value * row_scale
        low[i] = value_low * row_scale


@_inlined
def _add_term(
    accumulator: FloatArray, i: int, value: float, value_low: float, error: float, coef: float
) -> None:
    """Add coef·(value + value_low) to sum `i`. `error` bounds the error of the value."""
    low = fma(value_low, coef, accumulator[LOW, i])
    accumulator[HIGH, i], accumulator[LOW, i] = _add_product(accumulator[HIGH, i], low, value, coef)
    accumulator[MAGNITUDE, i] = fma(abs(value), abs(coef), accumulator[MAGNITUDE, i])
    accumulator[ERROR, i] = fma(error, abs(coef), accumulator[ERROR, i])


@_inlined
def _add_exp_term(accumulator: FloatArray, i: int, value: float, exponent_error: float, coef: float) -> None:
    _add_term(accumulator, i, value, 0.0, fma(value, exponent_error + EXP_ERROR, KERNEL_UNDERFLOW), coef)


@compile_loop()
def allocate_aligned(row_count: int, min_length: int) -> FloatArray:
    """Return rows of zeros that each start on a 64-byte cache line, where loops run far faster."""
    length = (min_length + 7) // 8 * 8
    buffer = np.zeros(row_count * length + 8)
    start = 8 - np.intp(buffer.ctypes.data // 8 % 8)
    return buffer[start : start + row_count * length].reshape(row_count, length)


@compile_loop()
def add_transposed_product(
    accumulator: FloatArray, data: FloatArray, indptr: np.ndarray, indices: np.ndarray, vector: FloatArray
) -> None:
    """Add Aᵀ·vector, for A in CSR form. Empty `indices` mean that A is dense."""
    for row in range(len(indptr) - 1):
        entries = data[indptr[row] : indptr[row + 1]]
        value = vector[row]
        if value != 0 and len(indices):
            for offset in range(len(entries)):
                _add_term(accumulator, indices[indptr[row] + offset], value, 0.0, 0.0, entries[offset])
        elif value != 0:
            for column in range(len(entries)):
                _add_term(accumulator, column, value, 0.0, 0.0, entries[column])


@compile_loop()
def multiply_rows(
    accumulator: FloatArray, data: FloatArray, indptr: np.ndarray, indices: np.ndarray, vector: FloatArray
) -> None:
    """Set `accumulator` to A·v. `vector` is the accumulator of v, and its MAGNITUDE is at least |v|."""
    for row in range(len(indptr) - 1):
        high = 0.0
        low = 0.0
        magnitude = 0.0
        error = 0.0
        for index in range(indptr[row], indptr[row + 1]):
            # Unsigned indices skip numba's test for a negative index.
            column = np.uint64(indices[index] if len(indices) else index - indptr[row])
            entry = data[np.uint64(index)]
            high, low_term = _add_product(high, vector[LOW, column] * entry, vector[HIGH, column], entry)
            low += low_term
            magnitude += vector[MAGNITUDE, column] * abs(entry)
            error += vector[ERROR, column] * abs(entry)
        accumulator[HIGH, row] = high
        accumulator[LOW, row] = low
        accumulator[MAGNITUDE, row] = magnitude
        accumulator[ERROR, row] = error


@compile_loop()
def sum_compensated(values: FloatArray) -> tuple[float, float, float]:
    """Return the high and low parts of Σ values, and Σ |values|."""
    high = 0.0
    low = 0.0
    magnitude = 0.0
    for value in values:
        high, sum_error = _add_exactly(high, value)
        low += sum_error
        magnitude += abs(value)
    return high, low, magnitude


@_inlined
def _get_next_float(value: float) -> float:
    """Return nextafter(value, inf), in operations that vectorize. Adding 0.0 turns −0.0 into 0.0."""
    bits = np.float64(value + 0.0).view(np.int64)
    return np.int64(bits + (bits >> 63 | 1)).view(np.float64) if value < np.inf else value


@compile_loop()
def round_outward(lo: FloatArray, hi: FloatArray, new_lo: FloatArray, new_hi: FloatArray) -> None:
    for i in range(len(lo)):
        new_lo[i] = -_get_next_float(-lo[i])
        new_hi[i] = _get_next_float(hi[i])


@compile_loop()
def normalize_accumulator(accumulator: FloatArray) -> None:
    """Make each low part at most u times its high part, without changing their sum."""
    for i in range(accumulator.shape[1]):
        accumulator[HIGH, i], accumulator[LOW, i] = _add_exactly(accumulator[HIGH, i], accumulator[LOW, i])


@compile_loop()
def add_rbf_by_inner_products(
    accumulator: FloatArray,
    inner_products: FloatArray,
    x_norms: FloatArray,
    z_norms: FloatArray,
    coef: FloatArray,
    constants: tuple[float, ...],
) -> None:
    """Add RBF terms, given inner_products[j, i] ≈ z_j·x_i, x_norms ≈ γ‖x‖² and z_norms ≈ γ‖z‖².

    The error of an exponent is at most slope·(x_norm + z_norm) + floor.
    """
    gamma, slope, floor = constants
    values = allocate_aligned(1, len(x_norms))[0]
    for j in range(len(coef)):
        z_norm = z_norms[j]
        beta = coef[j]
        # Two short loops, because the processor overlaps their iterations better than those of a long one.
        for i in range(len(x_norms)):
            exponent = max(fma(-2 * gamma, inner_products[j, i], x_norms[i] + z_norm), 0.0)
            values[i] = compute_negative_exp(min(exponent, MAX_EXPONENT))
        for i in range(len(x_norms)):
            _add_exp_term(accumulator, i, values[i], fma(slope, x_norms[i] + z_norm, floor), beta)


@compile_loop()
def add_rbf_by_differences(
    accumulator: FloatArray, XT: FloatArray, Z: FloatArray, coef: FloatArray, constants: tuple[float, ...]
) -> None:
    """Add RBF terms from differences. No squared distance may overflow.

    The error of an exponent is at most slope·exponent + floor.
    """
    gamma, slope, floor = constants
    feature_count, row_count = XT.shape
    # Each pass takes four features. The zeros that pad the last pass add no error.
    x = allocate_aligned((feature_count + 3) // 4 * 4, row_count)
    z = np.zeros(feature_count + 3)
    exponents = allocate_aligned(1, row_count)[0]
    values = allocate_aligned(1, row_count)[0]
    for k in range(feature_count):
        for i in range(row_count):
            x[k, i] = XT[k, i]
    for j in range(len(coef)):
        for k in range(feature_count):
            z[k] = Z[j, k]
        for k in range(0, feature_count, 4):
            z0 = z[k]
            z1 = z[k + 1]
            z2 = z[k + 2]
            z3 = z[k + 3]
            for i in range(row_count):
                d0 = x[k, i] - z0
                d1 = x[k + 1, i] - z1
                d2 = x[k + 2, i] - z2
                d3 = x[k + 3, i] - z3
                exponents[i] = fma(d3, d3, fma(d2, d2, fma(d1, d1, fma(d0, d0, exponents[i]))))
        for i in range(row_count):
            exponents[i] = min(gamma * exponents[i], MAX_EXPONENT)
            values[i] = compute_negative_exp(exponents[i])
        beta = coef[j]
        for i in range(row_count):
            _add_exp_term(accumulator, i, values[i], fma(slope, exponents[i], floor), beta)
            exponents[i] = 0.0


@compile_loop()
def add_polynomial(
    accumulator: FloatArray,
    inner_products: FloatArray,
    x_norms_and_offsets: FloatArray,
    z_norms_and_offsets: FloatArray,
    coef: FloatArray,
    constants: tuple[float, ...],
) -> None:
    """Add polynomial terms. Row 0 of each `*_norms_and_offsets` holds norms, and row 1 holds offsets.

    Each base is γ·inner_products[j, i] + x_offset + z_offset, with an error e <= slope·x_norm·z_norm + floor.
    With B = |base| + e, the error of the power is at most degree·B^(degree − 1)·(e + u·B).
    """
    gamma, slope, floor, degree = constants
    row_count = x_norms_and_offsets.shape[1]
    buffer = allocate_aligned(4, row_count)
    bases = buffer[0]
    base_bounds = buffer[1]
    values = buffer[2]
    errors = buffer[3]
    for j in range(len(coef)):
        z_norm = z_norms_and_offsets[0, j]
        z_offset = z_norms_and_offsets[1, j]
        beta = coef[j]
        for i in range(row_count):
            base = fma(gamma, inner_products[j, i], x_norms_and_offsets[1, i] + z_offset)
            base_error = fma(slope, x_norms_and_offsets[0, i] * z_norm, floor)
            base_bound = abs(base) + base_error
            bases[i] = base
            base_bounds[i] = base_bound
            values[i] = base if degree else 1.0
            errors[i] = degree * fma(FLOAT64_ROUNDOFF, base_bound, base_error)
        for _ in range(int(degree) - 1):
            for i in range(row_count):
                values[i] *= bases[i]
                errors[i] *= base_bounds[i]
        for i in range(row_count):
            _add_term(accumulator, i, values[i], 0.0, errors[i] + KERNEL_UNDERFLOW, beta)


@compile_loop()
def add_doubled_rbf(
    accumulator: FloatArray, XT: FloatArray, Z: FloatArray, coef: FloatArray, constants: tuple[float, ...]
) -> None:
    """Add RBF terms from differences, in double-double.

    The error of an exponent is at most slope·exponent + floor.
    """
    gamma, slope, floor = constants
    row_count = XT.shape[1]
    buffer = allocate_aligned(3, row_count)
    scratch = allocate_aligned(3, row_count)
    high = buffer[0, :row_count]
    low = buffer[1, :row_count]
    relative_errors = buffer[2]
    for j in range(len(coef)):
        for i in range(len(high)):
            high[i] = 0.0
            low[i] = 0.0
        for feature in range(len(XT)):
            z = Z[j, feature]
            for i in range(len(high)):
                delta, delta_low = _add_exactly(XT[feature, i], -z)
                high[i], low[i] = _add_product(high[i], fma(2 * delta, delta_low, low[i]), delta, delta)
        for i in range(len(high)):
            exponent, exponent_low = _multiply_add(high[i], low[i], gamma, 0.0, 0.0)
            if exponent > MAX_EXPONENT:  # false for NaN, so an overflow propagates to the result
                exponent = MAX_EXPONENT
                exponent_low = 0.0
            high[i] = exponent
            low[i] = exponent_low
            relative_errors[i] = fma(slope, exponent, floor) + DOUBLED_EXP_ERROR
        compute_doubled_negative_exp(high, low, scratch)
        beta = coef[j]
        for i in range(len(high)):
            _add_term(
                accumulator, i, high[i], low[i], fma(high[i], relative_errors[i], KERNEL_UNDERFLOW), beta
            )


@compile_loop()
def add_doubled_polynomial(
    accumulator: FloatArray,
    XT: FloatArray,
    Z: FloatArray,
    x_norms: FloatArray,
    z_norms: FloatArray,
    coef: FloatArray,
    constants: tuple[float, ...],
) -> None:
    """Add polynomial terms in double-double, given x_norms >= √γ‖x‖ and z_norms >= √γ‖z‖.

    The error of a base is at most slope·x_norm·z_norm + floor.
    """
    gamma, slope, floor, coef0, degree = constants
    row_count = len(x_norms)
    buffer = allocate_aligned(5, row_count)
    base = buffer[0]
    base_low = buffer[1]
    high = buffer[2]
    low = buffer[3]
    errors = buffer[4]
    for j in range(len(coef)):
        z_norm = z_norms[j]
        beta = coef[j]
        for i in range(row_count):
            base[i] = 0.0
            base_low[i] = 0.0
            high[i] = 1.0
            low[i] = 0.0
            errors[i] = 0.0
        for feature in range(len(XT)):
            z = Z[j, feature]
            for i in range(row_count):
                base[i], base_low[i] = _add_product(base[i], base_low[i], XT[feature, i], z)
        for i in range(row_count):
            base[i], base_low[i] = _multiply_add(base[i], base_low[i], gamma, 0.0, coef0)
        for _ in range(int(degree)):
            for i in range(row_count):
                base_error = fma(slope, x_norms[i] * z_norm, floor)
                propagated_error = errors[i] * (abs(base[i]) + base_error) + abs(high[i]) * base_error
                high[i], low[i] = _multiply_add(high[i], low[i], base[i], base_low[i], 0.0)
                errors[i] = propagated_error + fma(DOUBLED_STEP_ERROR, abs(high[i]), KERNEL_UNDERFLOW)
        for i in range(row_count):
            _add_term(accumulator, i, high[i], low[i], errors[i], beta)
