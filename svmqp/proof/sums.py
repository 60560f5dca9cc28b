"""Σ β_j K(z_j, x) in float64 and double-double: the choice of each kernel's loop, and its error constants.

docs/rounding.md derives the constants. Results are accumulators, as in `loops`, with a column for each x.
Once an accumulator is finalized, the true sum is within ERROR of HIGH + LOW.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmqp import kernels
from svmqp.base import parallel
from svmqp.base.floating_point import check_floating_point
from svmqp.base.inner_products import InnerProducts, center_matrices, compute_squared_norms_with_roundings
from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.proof import formulas, loops
from svmqp.proof.arithmetic import DOUBLE_DOUBLE_SUMS, IntervalArithmetic, densify_pair, get_max_row_length
from svmqp.proof.interval import FLOAT64_ROUNDOFF, SAFETY_FACTOR, UNDERFLOW_ERROR, Interval
from svmqp.proof.loops import ACCUMULATOR_ROWS, ERROR, HIGH, MAGNITUDE

_TILE_ROWS = 256
_MAX_DIFFERENCE_FEATURES = 24  # up to this many, RBF from differences is as fast as from a matrix product
# Below these limits, no squared distance and no exponent of the float64 RBF loops overflows.
_MAX_RBF_ENTRY = 1e140
_MAX_RBF_GAMMA = 1e290
_MAX_NORM_ERROR = 2e-9  # the error that one row's ‖x‖² may add to an RBF exponent from inner products
_CENTERING_ROUNDINGS = 5  # the extra roundings from writing x·z = x′·z′ + c·x + c·z′
_DENSE_INDICES = np.empty(0, dtype=np.int64)


class KernelLoop(NamedTuple):
    """`add_rows(accumulator, rows)` adds the sums of the slice `X[rows]`, ideally of `block_rows` rows."""

    add_rows: Callable[[FloatArray, slice], None]
    block_rows: int


def enclose_accumulator(accumulator: FloatArray) -> tuple[Interval, FloatArray]:
    """Return enclosures of the sums, and estimates of Σ |terms|."""
    high, low, magnitude, error = accumulator
    return Interval.from_radius(low, error) + high, magnitude


def to_accumulator(vector: FloatArray) -> FloatArray:
    """Return the accumulator that holds `vector` exactly."""
    return np.array([vector, np.zeros(len(vector)), np.abs(vector), np.zeros(len(vector))])


def multiply_transposed(matrix: Matrix, vector: FloatArray) -> FloatArray:
    """Return the accumulator of matrixᵀ·vector."""
    accumulator = np.zeros((ACCUMULATOR_ROWS, matrix.shape[1]))
    loops.add_transposed_product(accumulator, *_get_csr_arrays(matrix), np.array(vector, dtype=float))
    return finalize_accumulator(accumulator, matrix.shape[0])


def multiply_matrix(matrix: Matrix, vector: FloatArray) -> FloatArray:
    """Return the accumulator of matrix·vector. `vector` is itself an accumulator."""
    data, indptr, indices = _get_csr_arrays(matrix)

    def multiply_slice(rows: slice) -> FloatArray:
        check_floating_point()  # each thread has its own mode
        accumulator = np.empty((ACCUMULATOR_ROWS, rows.stop - rows.start))
        loops.multiply_rows(accumulator, data, indptr[rows.start : rows.stop + 1], indices, vector)
        return accumulator

    accumulators = parallel.map_slices_parallel(multiply_slice, matrix.shape[0], len(data))
    return finalize_accumulator(np.hstack(accumulators), get_max_row_length(matrix))


def accumulate_kernel(
    kernel: kernels.Kernel, X: Matrix, Z: Matrix, coef: FloatArray, bits: int
) -> FloatArray:
    """Return the accumulator of Σ_j coef_j K(z_j, x) for each row x of `X`."""
    if not len(coef):
        return np.zeros((ACCUMULATOR_ROWS, X.shape[0]))
    add_rows, block_rows = _select_loop(kernel, X, Z, coef, bits)

    def accumulate_block(rows: slice) -> FloatArray:
        check_floating_point()  # each thread has its own mode
        row_count = rows.stop - rows.start
        accumulator = loops.allocate_aligned(ACCUMULATOR_ROWS, row_count)
        with np.errstate(all="ignore"):
            add_rows(accumulator, rows)
        return accumulator[:, :row_count]

    products_per_row = len(coef) * X.shape[1]
    blocks = parallel.map_blocks_parallel(
        accumulate_block, X.shape[0], block_rows, products_per_row, not kernel.calls_python
    )
    return finalize_accumulator(np.hstack(blocks), len(coef))


def finalize_accumulator(accumulator: FloatArray, term_count: int) -> FloatArray:
    """Add the error of summing `term_count` products to the errors of their factors, in place."""
    loops.normalize_accumulator(accumulator)
    summation_error = 2 * ((term_count + 2) * FLOAT64_ROUNDOFF) ** 2 * accumulator[MAGNITUDE]
    accumulator[ERROR] = SAFETY_FACTOR * (accumulator[ERROR] + summation_error) + term_count * UNDERFLOW_ERROR
    return accumulator


def is_rbf_overflow_free(gamma: float, max_abs_entry: float) -> bool:
    """Return whether the float64 RBF loops can take rows with entries up to `max_abs_entry`."""
    return bool(max_abs_entry < _MAX_RBF_ENTRY and gamma < _MAX_RBF_GAMMA)


def compute_rbf_difference_constants(gamma: float, feature_count: int) -> tuple[float, ...]:
    """Return the `constants` of `loops.add_rbf_by_differences`."""
    return (
        gamma,
        SAFETY_FACTOR * FLOAT64_ROUNDOFF * (feature_count + 3),
        _bound_underflow(gamma, feature_count),
    )


def _select_loop(kernel: kernels.Kernel, X: Matrix, Z: Matrix, coef: FloatArray, bits: int) -> KernelLoop:
    if type(kernel) is kernels.Polynomial:
        if bits == DOUBLE_DOUBLE_SUMS:
            return _make_doubled_polynomial_loop(kernel, X, Z, coef)
        return _make_polynomial_loop(kernel, X, Z, coef)
    if type(kernel) is not kernels.RBF:
        return _make_interval_loop(kernel, X, Z, coef)
    max_abs_entry = max(_get_max_abs_entry(X), _get_max_abs_entry(Z))
    if bits == DOUBLE_DOUBLE_SUMS or not is_rbf_overflow_free(kernel.gamma, max_abs_entry):
        return _make_doubled_rbf_loop(kernel, X, Z, coef)  # the only loop that detects an overflow
    if X.shape[1] > _MAX_DIFFERENCE_FEATURES and (loop := _make_rbf_inner_product_loop(kernel, X, Z, coef)):
        return loop
    return _make_rbf_difference_loop(kernel, X, Z, coef)


def _make_rbf_difference_loop(kernel: kernels.RBF, X: Matrix, Z: Matrix, coef: FloatArray) -> KernelLoop:
    constants = compute_rbf_difference_constants(kernel.gamma, _count_pair_features(X, Z))

    def add_tile(
        accumulator: FloatArray, XT: FloatArray, Z_tile: FloatArray, _x_rows: slice, z_rows: slice
    ) -> None:
        loops.add_rbf_by_differences(accumulator, XT, Z_tile, coef[z_rows], constants)

    return _make_dense_tile_loop(X, Z, add_tile)


def _make_rbf_inner_product_loop(
    kernel: kernels.RBF, X: Matrix, Z: Matrix, coef: FloatArray
) -> KernelLoop | None:
    """Return the loop that uses ‖x‖² + ‖z‖² − 2 x·z, or None if that cancels for rows far from the center."""
    X, Z, _ = center_matrices(X, Z)
    inner_products = InnerProducts(X, Z)
    x_squared_norms, x_roundings = compute_squared_norms_with_roundings(X)
    z_squared_norms, z_roundings = compute_squared_norms_with_roundings(Z)
    rounding_count = inner_products.rounding_count + max(x_roundings, z_roundings)
    slope = SAFETY_FACTOR * FLOAT64_ROUNDOFF * (rounding_count + 8)
    x_norms = kernel.gamma * x_squared_norms
    z_norms = kernel.gamma * z_squared_norms
    if not slope * max(x_norms.max(), z_norms.max()) < _MAX_NORM_ERROR:
        return None
    constants = (kernel.gamma, slope, _bound_underflow(kernel.gamma, _count_pair_features(X, Z)))
    z_slices = _make_slices(len(coef), _TILE_ROWS // 2)

    def add_rows(accumulator: FloatArray, rows: slice) -> None:
        for z_rows, tile in zip(z_slices, inner_products.iter_tiles(rows, z_slices), strict=True):
            loops.add_rbf_by_inner_products(
                accumulator, tile, x_norms[rows], z_norms[z_rows], coef[z_rows], constants
            )

    return KernelLoop(add_rows, 2 * _TILE_ROWS)


def _make_doubled_rbf_loop(kernel: kernels.RBF, X: Matrix, Z: Matrix, coef: FloatArray) -> KernelLoop:
    floor = _bound_underflow(kernel.gamma, _count_pair_features(X, Z))
    constants = (kernel.gamma, _compute_doubled_slope(X, Z), floor)

    def add_tile(
        accumulator: FloatArray, XT: FloatArray, Z_tile: FloatArray, _x_rows: slice, z_rows: slice
    ) -> None:
        loops.add_doubled_rbf(accumulator, XT, Z_tile, coef[z_rows], constants)

    return _make_dense_tile_loop(X, Z, add_tile)


def _make_polynomial_loop(kernel: kernels.Polynomial, X: Matrix, Z: Matrix, coef: FloatArray) -> KernelLoop:
    centered = _center_if_sparser(X, Z)
    if centered is None:
        inner_products = InnerProducts(X, Z)
        rounding_count = inner_products.rounding_count
        x_norms = _enclose_scaled_norms(kernel, X).hi
        z_norms = _enclose_scaled_norms(kernel, Z).hi
        x_offsets = np.zeros(X.shape[0])
        z_offsets = np.zeros(Z.shape[0])
    else:  # x·z = x′·z′ + c·x + c·z′, with x = x′ + c and z = z′ + c
        centered_X, centered_Z, center = centered
        inner_products = InnerProducts(centered_X, centered_Z)
        rounding_count = inner_products.rounding_count + _CENTERING_ROUNDINGS
        center_norm = _enclose_scaled_norms(kernel, center[None])
        x_norms, z_norms = (
            (_enclose_scaled_norms(kernel, A) + center_norm).hi for A in (centered_X, centered_Z)
        )
        x_offsets = kernel.gamma * multiply_matrix(X, to_accumulator(center))[HIGH]
        z_offsets = kernel.gamma * multiply_matrix(centered_Z, to_accumulator(center))[HIGH]
    x_norms_and_offsets = np.array([x_norms, x_offsets])
    z_norms_and_offsets = np.array([z_norms, z_offsets + kernel.coef0])
    slope = SAFETY_FACTOR * FLOAT64_ROUNDOFF * (rounding_count + 3)
    floor = _bound_underflow(kernel.gamma, X.shape[1]) + slope * abs(kernel.coef0)
    constants = (kernel.gamma, slope, floor, float(kernel.degree))
    z_slices = _make_slices(len(coef), _TILE_ROWS // 2)

    def add_rows(accumulator: FloatArray, rows: slice) -> None:
        x_block = x_norms_and_offsets[:, rows].copy()
        for z_rows, tile in zip(z_slices, inner_products.iter_tiles(rows, z_slices), strict=True):
            loops.add_polynomial(
                accumulator, tile, x_block, z_norms_and_offsets[:, z_rows].copy(), coef[z_rows], constants
            )

    return KernelLoop(add_rows, _TILE_ROWS if X.shape[1] <= _MAX_DIFFERENCE_FEATURES else 2 * _TILE_ROWS)


def _center_if_sparser(X: Matrix, Z: Matrix) -> tuple[FloatArray, FloatArray, FloatArray] | None:
    """Return `center_matrices(X, Z)` if there are many features and centering leaves `Z` mostly zeros."""
    if X.shape[1] <= 2 * _MAX_DIFFERENCE_FEATURES:
        return None
    centered_X, centered_Z, center = center_matrices(X, Z)
    if center is None or not center.any() or 4 * np.count_nonzero(centered_Z) >= centered_Z.size:
        return None
    return centered_X, centered_Z, center


def _make_doubled_polynomial_loop(
    kernel: kernels.Polynomial, X: Matrix, Z: Matrix, coef: FloatArray
) -> KernelLoop:
    slope = _compute_doubled_slope(X, Z)
    floor = slope * abs(kernel.coef0) + _bound_underflow(kernel.gamma, _count_pair_features(X, Z))
    constants = (kernel.gamma, slope, floor, kernel.coef0, float(kernel.degree))
    x_norms = _enclose_scaled_norms(kernel, X).hi
    z_norms = _enclose_scaled_norms(kernel, Z).hi

    def add_tile(
        accumulator: FloatArray, XT: FloatArray, Z_tile: FloatArray, x_rows: slice, z_rows: slice
    ) -> None:
        loops.add_doubled_polynomial(
            accumulator, XT, Z_tile, x_norms[x_rows], z_norms[z_rows], coef[z_rows], constants
        )

    return _make_dense_tile_loop(X, Z, add_tile)


def _make_interval_loop(kernel: kernels.Kernel, X: Matrix, Z: Matrix, coef: FloatArray) -> KernelLoop:
    """Sum the lower endpoints of the kernel's interval formula, and count their widths as errors."""

    def add_rows(accumulator: FloatArray, rows: slice) -> None:
        for z_rows in _make_slices(len(coef), _TILE_ROWS):
            tile = formulas.evaluate_kernel(
                kernel, formulas.RowPairs(IntervalArithmetic(), Z[z_rows], X[rows])
            )
            loops.add_transposed_product(accumulator, *_get_csr_arrays(tile.lo), coef[z_rows])
            widths = abs(coef[z_rows]) @ (tile.hi - tile.lo)
            accumulator[ERROR, : len(widths)] += widths + _TILE_ROWS * UNDERFLOW_ERROR

    return KernelLoop(add_rows, _TILE_ROWS)


def _make_dense_tile_loop(
    X: Matrix, Z: Matrix, add_tile: Callable[[FloatArray, FloatArray, FloatArray, slice, slice], None]
) -> KernelLoop:
    """Return the loop that calls add_tile(accumulator, X[x_rows].T, Z[z_rows], x_rows, z_rows), densified."""
    if X.shape[1] <= _MAX_DIFFERENCE_FEATURES:
        X = to_dense(X)
        Z = to_dense(Z)
    z_slices = _make_slices(Z.shape[0], _TILE_ROWS if is_sparse(Z) else 16 * _TILE_ROWS)

    def add_rows(accumulator: FloatArray, rows: slice) -> None:
        for z_rows in z_slices:
            X_tile, Z_tile = densify_pair(X[rows], Z[z_rows])
            # Always C-ordered and writeable, so that numba compiles each loop once.
            XT = np.array(X_tile.T, order="C")
            add_tile(accumulator, XT, np.require(Z_tile, requirements=["C", "W"]), rows, z_rows)

    return KernelLoop(add_rows, _TILE_ROWS // 2)


def _get_max_abs_entry(matrix: Matrix) -> float:
    extremes = matrix.data if is_sparse(matrix) else np.array([matrix.min(), matrix.max()])
    return float(abs(extremes).max(initial=0))


def _count_pair_features(X: Matrix, Z: Matrix) -> int:
    """Bound the number of features that are nonzero in a row of `X` or in a row of `Z`."""
    return int(min(get_max_row_length(X) + get_max_row_length(Z), X.shape[1]))


def _compute_doubled_slope(X: Matrix, Z: Matrix) -> float:
    """Bound the relative error of a double-double sum over the features of two rows."""
    return 4 * ((2 * max(get_max_row_length(X), get_max_row_length(Z)) + 4) * FLOAT64_ROUNDOFF) ** 2


def _bound_underflow(gamma: float, feature_count: int) -> float:
    """Bound the underflow error of γ times a sum over the features."""
    return UNDERFLOW_ERROR * (2 * feature_count + 4) * (1 + gamma)


def _enclose_scaled_norms(kernel: kernels.Polynomial, X: Matrix) -> Interval:
    """Enclose √γ‖x‖ for each row."""
    return (IntervalArithmetic().compute_squared_norms(X) * kernel.gamma).sqrt()


def _make_slices(length: int, slice_length: int) -> list[slice]:
    return [slice(start, start + slice_length) for start in range(0, length, slice_length)]


def _get_csr_arrays(matrix: Matrix) -> tuple[FloatArray, np.ndarray, np.ndarray]:
    """Return (data, indptr, indices). For a dense matrix, `indices` is empty."""
    data = (matrix.data if is_sparse(matrix) else matrix.ravel()).view()
    data.flags.writeable = False  # always read-only, so that numba compiles each loop once
    if is_sparse(matrix):
        return data, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    row_count, column_count = matrix.shape
    return data, np.arange(row_count + 1, dtype=np.int64) * column_count, _DENSE_INDICES
