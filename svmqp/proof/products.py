"""Enclose Σ β_j K(x_j, x) and ‖w‖², at the training rows or at new rows, at each precision.

`sums` is imported inside functions: it loads numba, which is slow and which exact arithmetic does not need.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs, limits
from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.base.progress import report_progress
from svmqp.core import Problem
from svmqp.proof import feature_map, formulas
from svmqp.proof.arithmetic import (
    DOUBLE_DOUBLE_COEFFICIENTS,
    DOUBLE_DOUBLE_SUMS,
    EXACT,
    FLOAT64,
    FLOAT_PRECISIONS,
    BallArithmetic,
    IntervalArithmetic,
    RationalArithmetic,
    get_interval_type,
    use_precision,
)
from svmqp.proof.interval import Interval, RationalInterval, to_rationals

IRRATIONAL_EXACT_BITS = 1024  # the precision of the balls that replace EXACT if kernel values are irrational
_MAX_TILE_BITS = 1 << 25  # the number of kernel values in one tile, times their precision
_MIN_BITS_PER_VALUE = 256  # a lower precision saves no memory
_MAX_PAIRED_COEF = 10**300


@dataclass(frozen=True)
class KernelProducts:
    """Enclosures of `values` = w·φ(x_i) on every training row, and of ‖w‖².

    `magnitude` estimates Σ_j |K_ij β_j|. Only the float precisions compute it.
    """

    values: Interval
    norm_squared: Interval
    magnitude: FloatArray | None = None

    def scale_by(self, factor: Any) -> KernelProducts:
        return KernelProducts(self.values * factor, self.norm_squared * factor * factor, self.magnitude)


def select_arithmetic(problem: Problem, bits: int) -> tuple[Any, AbstractContextManager[Any]]:
    """Return the arithmetic for `bits`, and the context in which it must be used."""
    if bits in FLOAT_PRECISIONS:
        return IntervalArithmetic(), np.errstate(all="ignore")
    context = use_precision(bits or IRRATIONAL_EXACT_BITS)
    if bits == EXACT and formulas.is_rational(problem):
        return RationalArithmetic(), context
    return BallArithmetic(), context


def compute_coef_products(problem: Problem, coef: np.ndarray, bits: int) -> KernelProducts:
    """Enclose the products of w = Σ coef_i φ(x_i). Above DOUBLE_DOUBLE_SUMS, `coef` may hold rationals."""
    if isinstance(problem.kernel, kernels.Linear) and bits in FLOAT_PRECISIONS:
        return _compute_linear_products(problem, coef, problem.X)
    values, magnitude = enclose_expansion(problem, coef, problem.X, bits)
    support = np.flatnonzero(coef != 0)
    return KernelProducts(values, (values[support] * coef[support]).sum(), magnitude)


def compute_weight_products(problem: Problem, w: np.ndarray, bits: int) -> KernelProducts:
    """Enclose the products of an explicit `w`, for the linear kernel."""
    values, magnitude = enclose_linear_values(w, problem.X, bits)
    return KernelProducts(values, get_interval_type(bits).from_value(w).square().sum(), magnitude)


def enclose_expansion(
    problem: Problem, coef: np.ndarray, X: Matrix, bits: int = FLOAT64
) -> tuple[Interval, FloatArray | None]:
    """Enclose Σ coef_j K(x_j, x) at each row of `X`. Also return the `magnitude` of `KernelProducts`.

    `X` is a validated matrix with the problem's columns: kernel values, for a precomputed kernel.
    """
    if bits not in FLOAT_PRECISIONS:
        coef = to_rationals(coef)
        if (
            bits == DOUBLE_DOUBLE_COEFFICIENTS
            and (values := _enclose_paired_expansion(problem, coef, X)) is not None
        ):
            return values, None
        return _enclose_precise_expansion(problem, coef, X, bits), None
    if isinstance(problem.kernel, kernels.Linear):
        linear_products = _compute_linear_products(problem, coef, X)
        return linear_products.values, linear_products.magnitude
    from svmqp.proof import sums

    return sums.enclose_accumulator(_accumulate_expansion(problem, coef, X, bits))


def enclose_linear_values(w: Any, X: Matrix, bits: int = FLOAT64) -> tuple[Interval, FloatArray | None]:
    """As `enclose_expansion`, for w·x.

    Above DOUBLE_DOUBLE_SUMS, `w` may hold rationals and the result is exact.
    """
    if bits in FLOAT_PRECISIONS:
        from svmqp.proof import sums

        return sums.enclose_accumulator(sums.multiply_matrix(X, sums.to_accumulator(w)))
    return RationalInterval.from_value(_multiply_exactly(X, to_rationals(w))), None


def enclose_precise_values(
    problem: Problem, coef: np.ndarray, bits: int, rows: np.ndarray
) -> RationalInterval:
    """Enclose Kβ at the training rows with indices `rows`, in balls or rationals."""
    return _enclose_precise_expansion(problem, coef, problem.X, bits, rows)


@np.errstate(all="ignore")
def bound_feature_norms(problem: Problem, X: Matrix) -> FloatArray:
    """Bound ‖φ(x)‖ for each row of `X`. It is infinite unless the kernel's formula is semidefinite."""
    if not formulas.is_psd_by_formula(problem):
        return np.full(X.shape[0], np.inf)
    diagonal = formulas.evaluate_kernel(problem.kernel, formulas.RowPairs(IntervalArithmetic(), X))
    return abs(diagonal).sqrt().to_floats()[1]


def get_stored_kernel_values(problem: Problem, X: Matrix) -> Matrix:
    """Return the floats that define a precomputed or callable kernel between `X` and the training rows."""
    if X is problem.X:
        return problem.stored_gram
    if isinstance(problem.kernel, kernels.Precomputed):
        return X
    return inputs.validate_matrix("the kernel function's result", problem.kernel.compute_block(X, problem.X))


def _accumulate_expansion(problem: Problem, coef: FloatArray, X: Matrix, bits: int) -> FloatArray:
    from svmqp.proof import sums

    if problem.stored_gram is None:
        support = np.flatnonzero(coef)
        return sums.accumulate_kernel(problem.kernel, X, problem.X[support], coef[support], bits)
    if X is problem.X:  # the matrix is symmetric, and the transposed product is faster
        return sums.multiply_transposed(problem.stored_gram, coef)
    return sums.multiply_matrix(get_stored_kernel_values(problem, X), sums.to_accumulator(coef))


def _compute_linear_products(problem: Problem, coef: FloatArray, X: Matrix) -> KernelProducts:
    """Form w = Σ coef_i x_i first, and enclose its products with the rows of `X`."""
    from svmqp.proof import sums

    X, Z = inputs.drop_empty_columns(X, problem.X)
    w = sums.multiply_transposed(Z, coef)
    values, magnitude = sums.enclose_accumulator(sums.multiply_matrix(X, w))
    return KernelProducts(values, sums.enclose_accumulator(w)[0].square().sum(), magnitude)


def _enclose_paired_expansion(problem: Problem, coef: np.ndarray, X: Matrix) -> RationalInterval | None:
    """Enclose Σ coef_j K(x_j, x) at the precision DOUBLE_DOUBLE_COEFFICIENTS.

    Return None unless each `coef` is the sum of two floats and the kernel has a double-double loop.
    """
    has_loop = problem.stored_gram is not None or type(problem.kernel) in (kernels.RBF, kernels.Polynomial)
    if not has_loop or not np.all(abs(coef) < _MAX_PAIRED_COEF):
        return None
    high_coef = coef.astype(float)
    remainder = coef - to_rationals(high_coef)
    low_coef = remainder.astype(float)
    high_accumulator = _accumulate_expansion(problem, high_coef, X, DOUBLE_DOUBLE_SUMS)
    low_accumulator = _accumulate_expansion(problem, low_coef, X, FLOAT64)
    accumulators = np.array([high_accumulator, low_accumulator])
    if not np.isfinite(accumulators).all() or (to_rationals(low_coef) != remainder).any():
        return None
    from svmqp.proof.loops import ERROR, HIGH, LOW

    high, low, radius = (to_rationals(accumulators[:, row]).sum(axis=0) for row in (HIGH, LOW, ERROR))
    return RationalInterval.from_value(high) + low + RationalInterval(-radius, radius)


def _enclose_precise_expansion(
    problem: Problem, coef: np.ndarray, X: Matrix, bits: int, rows: np.ndarray | None = None
) -> RationalInterval:
    """Enclose Σ coef_j K(x_j, x) at `X[rows]`, by default every row. `coef` holds rationals."""
    if rows is None:
        rows = np.arange(X.shape[0])
    exact_values = feature_map.compute_exact_expansion(problem.kernel, X, problem.X, coef)
    if exact_values is not None:
        return RationalInterval.from_value(exact_values[rows])
    if isinstance(problem.kernel, kernels.Linear):
        X, Z = inputs.drop_empty_columns(X, problem.X)
        return RationalInterval.from_value(_multiply_exactly(X[rows], _multiply_exactly(Z.T, coef)))
    if problem.stored_gram is not None and X is not problem.X:
        # Training rows that are equal in a stored Gram matrix may still differ at a new row.
        return _sum_precise_tiles(problem, coef, X, bits, rows)
    return _sum_precise_tiles(problem, _merge_duplicate_coef(problem, coef), X, bits, rows)


def _merge_duplicate_coef(problem: Problem, coef: np.ndarray) -> np.ndarray:
    """Add up the coefficients of duplicate rows, so that they cancel exactly under any kernel."""
    support = np.flatnonzero(coef != 0)
    merged_coef = to_rationals(np.zeros(problem.n))
    np.add.at(merged_coef, formulas.find_first_duplicates(problem, support), coef[support])
    return merged_coef


def _sum_precise_tiles(
    problem: Problem, coef: np.ndarray, X: Matrix, bits: int, rows: np.ndarray
) -> RationalInterval:
    """Evaluate the kernel between `X[rows]` and the support vectors in tiles, and multiply by `coef`."""
    support = np.flatnonzero(coef != 0)
    if not len(support):
        return RationalInterval.from_value(np.zeros(len(rows)))
    limits.enforce_limit(
        "kernel values in high precision", len(rows) * len(support), limits.MAX_PRECISE_ENTRIES
    )
    arithmetic, context = select_arithmetic(problem, bits)
    stored_values = None if problem.stored_gram is None else get_stored_kernel_values(problem, X)

    def evaluate_tile(tile_rows: np.ndarray) -> np.ndarray:
        if stored_values is not None:
            return arithmetic.convert_values(to_dense(stored_values[tile_rows][:, support]))
        pairs = formulas.RowPairs(arithmetic, X[tile_rows], problem.X[support])
        return formulas.evaluate_kernel(problem.kernel, pairs)

    tile_height = 1 + _MAX_TILE_BITS // (len(support) * max(bits, _MIN_BITS_PER_VALUE))
    tile_values = []
    with context:
        beta = arithmetic.convert_values(coef[support, None])
        for start in range(0, len(rows), tile_height):
            tile = evaluate_tile(rows[start : start + tile_height])
            tile_values.append(arithmetic.multiply_matrices(tile, beta))
            if start + tile_height < len(rows):
                report_progress("rows of kernel values in high precision", start + tile_height, len(rows))
        return arithmetic.to_interval(np.concatenate(tile_values)[:, 0])


def _multiply_exactly(matrix: Matrix, vector: np.ndarray) -> np.ndarray:
    """Return matrix·vector in rationals. `vector` holds rationals."""
    result = to_rationals(np.zeros(matrix.shape[0]))
    columns = np.flatnonzero(vector != 0)
    if is_sparse(matrix):
        entries = matrix.tocsc()[:, columns].tocoo()
        np.add.at(result, entries.row, to_rationals(entries.data) * vector[columns[entries.col]])
    elif len(columns):
        block = to_rationals(matrix[:, columns])
        result = RationalArithmetic().multiply_matrices(block, vector[columns, None])[:, 0]
    return result
