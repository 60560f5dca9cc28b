"""Compiled loops that convert tiles of inner products to RBF and polynomial kernel values.

Each `make_*` function returns a `TileIterator` for the large expansions of expansions.py.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from svmqp.base.inner_products import InnerProducts, center_matrices
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.base.jit import compile_loop
from svmqp.kernels.distances import compute_squared_norms
from svmqp.kernels.standard import RBF, Polynomial

_MAX_UNCENTERED_FEATURES = 32
# If γ‖x‖² and γ‖z‖² both exceed this, ‖x‖² + ‖z‖² − 2 x·z loses too many digits for two nearby rows.
_MAX_SCALED_SQUARED_NORM = 1e4
_OVERFLOW_THRESHOLD = 1e300
# Adding this rounds a float to an integer, and leaves the biased exponent of 2^integer in the low bits.
_ROUNDING_CONSTANT = 1.5 * 2.0**52 + 1023
# The Taylor coefficients of 2^t, from the highest power.
_EXP2_COEFFICIENTS = tuple(math.log(2) ** k / math.factorial(k) for k in range(12, -1, -1))
_MIN_EXPONENT = -960.0  # smaller powers of 2 are set to 0, because subnormal numbers are slow
_DEGREE_BITS = 7  # enough for limits.MAX_DEGREE


def make_rbf_tile_iterator(
    kernel: RBF, X: Matrix, Z: Matrix
) -> Callable[[slice, list[slice]], Iterator[FloatArray]]:
    centered_X, centered_Z, _ = center_matrices(X, Z)
    inner_products = InnerProducts(centered_X, centered_Z)
    x_terms = kernel.gamma * compute_squared_norms(centered_X)
    z_terms = kernel.gamma * compute_squared_norms(centered_Z)

    def iter_tiles(x_slice: slice, z_slices: list[slice]) -> Iterator[FloatArray]:
        max_x_term = x_terms[x_slice].max()
        for z_slice, tile in zip(z_slices, inner_products.iter_tiles(x_slice, z_slices), strict=True):
            max_z_term = z_terms[z_slice].max()
            is_accurate = min(max_x_term, max_z_term) < _MAX_SCALED_SQUARED_NORM
            if is_accurate and max_x_term + max_z_term + kernel.gamma < _OVERFLOW_THRESHOLD:
                yield _apply_rbf(tile, x_terms[x_slice], z_terms[z_slice], kernel.gamma)
            else:
                yield kernel.compute_block(Z[z_slice], X[x_slice])

    return iter_tiles


def make_polynomial_tile_iterator(
    kernel: Polynomial, X: Matrix, Z: Matrix
) -> Callable[[slice, list[slice]], Iterator[FloatArray]]:
    x_offsets = np.full(X.shape[0], kernel.coef0)
    z_offsets = np.zeros(Z.shape[0])
    if X.shape[1] > _MAX_UNCENTERED_FEATURES:
        # Centering may make the rows sparse. The offsets restore the terms that it removes from x·z.
        X, Z, center = center_matrices(X, Z)
        if center is not None:
            x_offsets = x_offsets + kernel.gamma * (X @ center + center @ center)
            z_offsets = kernel.gamma * (Z @ center)
    inner_products = InnerProducts(X, Z)

    def iter_tiles(x_slice: slice, z_slices: list[slice]) -> Iterator[FloatArray]:
        for z_slice, tile in zip(z_slices, inner_products.iter_tiles(x_slice, z_slices), strict=True):
            yield _apply_polynomial(tile, x_offsets[x_slice], z_offsets[z_slice], kernel.gamma, kernel.degree)

    return iter_tiles


@compile_loop(fastmath={"contract"})
def _apply_rbf(tile: FloatArray, x_terms: FloatArray, z_terms: FloatArray, gamma: float) -> FloatArray:
    """Overwrite each x·z with exp(2γ x·z − γ‖x‖² − γ‖z‖²). `x_terms` is γ‖x‖², and `z_terms` γ‖z‖².

    The exponential is evaluated as a polynomial, which vectorizes on every processor.
    """
    for j in range(len(z_terms)):
        row = tile[j]
        z_term = z_terms[j]
        for i in range(len(x_terms)):
            exponent = (2 * gamma * row[i] - z_term - x_terms[i]) * (1 / math.log(2))
            rounded = exponent + _ROUNDING_CONSTANT
            mantissa = 0.0
            for coefficient in _EXP2_COEFFICIENTS:
                mantissa = mantissa * (exponent - (rounded - _ROUNDING_CONSTANT)) + coefficient
            power_of_two = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
            row[i] = mantissa * power_of_two if exponent > _MIN_EXPONENT else 0.0
    return tile


@compile_loop(fastmath={"contract"})
def _apply_polynomial(
    tile: FloatArray, x_offsets: FloatArray, z_offsets: FloatArray, gamma: float, degree: int
) -> FloatArray:
    """Overwrite each x·z with (γ x·z + z_offset + x_offset)^degree, by repeated squaring."""
    for j in range(len(z_offsets)):
        row = tile[j]
        z_offset = z_offsets[j]
        for i in range(len(x_offsets)):
            base = gamma * row[i] + z_offset + x_offsets[i]
            power = 1.0
            for bit in range(_DEGREE_BITS):  # a fixed iteration count vectorizes
                power = power * base if degree >> bit & 1 else power
                base = base * base
            row[i] = power
    return tile
