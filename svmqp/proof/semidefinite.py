"""The Mercer check: prove K + shift·I positive semidefinite, or find a vector v with vᵀKv < 0.

With a free bias, it is enough that the matrix is semidefinite on Σv = 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from svmqp.base import parallel
from svmqp.base.inputs import FloatArray, Matrix, to_dense
from svmqp.core import Problem
from svmqp.proof import eigenvalues, formulas, products
from svmqp.proof.anchoring import Anchor, choose_anchor
from svmqp.proof.arithmetic import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64, FLOAT_PRECISIONS, IntervalArithmetic
from svmqp.proof.interval import FLOAT64_ROUNDOFF, UNDERFLOW_ERROR, Interval

_SAMPLE_ROWS = 300  # a larger matrix is sampled first
_MAX_ELIMINATION_ROWS = 150
_MAX_FORMULA_ROWS = 5_000  # an enclosed Gram matrix and its factor take ten n × n arrays
_BLOCK_ENTRIES = 2**18
_NEGLIGIBLE_SHIFT_COST = 1e-7  # a shift times the largest C·weight, up to which no smaller shift is sought
_MAX_WEIGHTLESS_DIAGONAL_RATIO = 16  # rows of weight 0 with larger K_ii than this would inflate the shift

# The relative errors that are attributed to rounding, and not to an indefinite kernel.
_LOW_PRECISION_ENTRY_ERROR = 4e-6  # entries that are float32 or have at most nine digits
_FLOAT64_ENTRY_ERROR = 1e-12
_CENTERING_ERROR = 1e-13  # relative to the median K_ii, of either sign


@dataclass(frozen=True)
class MercerResult:
    """The result of `mercer`.

    Attributes
    ----------
    valid : bool or None
        True if K + shift·I is proved positive semidefinite: on Σv = 0, if there is an `anchor`. Otherwise
        False if K is proved indefinite, and None if it is not.
    shift : float
        The shift, at least 0.
    witness : ndarray or None
        If `valid` is False, a vector v with vᵀKv < 0.
    entry_excess : float
        |K_ij| is at most the geometric mean of |K_ii| + entry_excess and |K_jj| + entry_excess.
    excluded_rows : ndarray or False
        A mask of the rows about which nothing is proved. They have weight 0, and would fail the check.
    anchor : Anchor or None
        Set if the matrix is proved semidefinite only on Σv = 0, which requires a free bias.
    """

    valid: bool | None
    shift: float = 0.0
    witness: FloatArray | None = None
    entry_excess: float = 0.0
    excluded_rows: Any = False
    anchor: Anchor | None = None

    def restrict_to_coef(self, coef: np.ndarray | None) -> MercerResult:
        """Return this result, or an unknown one if `coef` is nonzero on an excluded row."""
        if self.excluded_rows is False or coef is None:
            return self
        if (coef[self.excluded_rows] != 0).any():
            return MercerResult(None, entry_excess=math.inf)
        return self


@dataclass(frozen=True)
class KernelNorm:
    """The seminorm ‖δ‖ₖ² = δᵀ(K + diag(shifts))δ, of a δ that is 0 on the excluded rows of `mercer`.

    With an `anchor`, δ must sum to 0, and the origin of feature space is that row.
    """

    mercer: MercerResult
    shifts: FloatArray | float = 0.0
    anchor: Anchor | None = None

    def bound_feature_norms(self, problem: Problem) -> FloatArray:
        """Bound ‖φ(x_i)‖ on each training row in float64, as √(K_ii + shifts_i) for the anchored K."""
        shifts = np.broadcast_to(self.shifts, problem.n)
        if self.anchor is None:
            squared_norms = abs(formulas.enclose_diagonal(problem, IntervalArithmetic())) + shifts
        else:
            squared_norms = abs(self.anchor.enclose_diagonal(problem)) + shifts + shifts[self.anchor.row]
        is_unknown = np.logical_or(self.mercer.excluded_rows, not self.mercer.valid)
        return np.where(is_unknown, np.inf, squared_norms.sqrt().to_floats()[1])


_mercer_cache: WeakKeyDictionary[Problem, dict[int, MercerResult]] = WeakKeyDictionary()


def mercer(problem: Problem, bits: int = FLOAT64) -> MercerResult:
    """Prove that the Gram matrix is positive semidefinite up to a small shift, or that it is indefinite.

    Parameters
    ----------
    problem : Problem
        Gives the kernel, the rows and the weights. If its bias is free, Σv = 0 is tried as well.
    bits : int, default=FLOAT64
        The precision. DOUBLE_DOUBLE_SUMS may find a smaller shift. Any other value also tries exact
        elimination, which can prove that a small matrix needs no shift.

    Returns
    -------
    MercerResult
        It is cached for the lifetime of `problem`.
    """
    if formulas.is_psd_by_formula(problem):
        return MercerResult(True)
    results_by_bits = _mercer_cache.setdefault(problem, {})
    if bits not in FLOAT_PRECISIONS:
        bits = EXACT
    if bits not in results_by_bits:
        with np.errstate(all="ignore"):
            results_by_bits[bits] = (
                _check_exactly(problem) if bits == EXACT else _check_in_floats(problem, bits)
            )
    return results_by_bits[bits]


@np.errstate(all="ignore")
def bound_new_row_norms(problem: Problem, X: Matrix, norm: KernelNorm) -> tuple[FloatArray, FloatArray]:
    """Return (norms, residual_norms) with |Σ δ_j K(x_j, x)| <= norm·‖δ‖ₖ + residual_norm·‖δ‖₂ for x in `X`.

    With an anchor a, the left side is |Σ δ_j (K(x_j, x) − K(x_j, x_a))|.
    Only a semidefinite formula guarantees that K stays semidefinite when x is added. Otherwise the kernel
    values of x are written as Ma + r, where M is the matrix of `norm`.
    """
    if formulas.is_psd_by_formula(problem):
        return products.bound_feature_norms(problem, X), np.zeros(X.shape[0])
    if not norm.mercer.valid:
        return np.full(X.shape[0], np.inf), np.full(X.shape[0], np.inf)
    rows = _get_checked_rows(problem, norm.mercer)
    if problem.stored_gram is None:
        pairs = formulas.RowPairs(IntervalArithmetic(), problem.X[rows], X)
        with parallel.limit_blas_threads(1):
            values = formulas.evaluate_kernel(problem.kernel, pairs)
    else:
        values = Interval.from_value(to_dense(products.get_stored_kernel_values(problem, X)[:, rows]).T)
    if norm.anchor is not None:
        values = norm.anchor.center_columns(problem, rows, values)
    return _decompose_columns(problem, rows, norm, values)


@np.errstate(all="ignore")
def bound_anchor_norms(problem: Problem, norm: KernelNorm, anchor: Anchor) -> tuple[FloatArray, FloatArray]:
    """As `bound_new_row_norms`, for |Σ δ_j K(x_j, x_a)| at the anchor of `norm`."""
    rows = _get_checked_rows(problem, norm.mercer)
    column = anchor.enclose_column(problem, problem.X, FLOAT64)[rows, None]
    return _decompose_columns(problem, rows, norm, anchor.level_columns(rows, column))


def complete_row_shifts(
    problem: Problem, result: MercerResult, anchor: Anchor | None, shifts: FloatArray
) -> FloatArray | None:
    """Add to `shifts` a small common shift for which K + diag(shifts) is proved semidefinite.

    With an `anchor` that holds on Σv = 0. Return None if about `result.shift` would have to be added.
    """
    # Duplicate rows would make the matrix singular, so each group of m is checked as one row. That is enough,
    # because Σ shifts_i v_i² >= min(shifts) (Σ v_i)² / m over the group.
    checked_rows = _get_checked_rows(problem, result)
    rows, groups, counts = np.unique(
        formulas.find_first_duplicates(problem, checked_rows), return_inverse=True, return_counts=True
    )
    group_shifts = np.full(len(rows), np.inf)
    np.minimum.at(group_shifts, groups, shifts[checked_rows])
    block = _enclose_anchored_block(problem, rows, anchor)
    diagonal = Interval(block.lo.diagonal(), block.hi.diagonal()) + Interval.from_value(group_shifts) / counts
    gram = Interval(np.array(block.lo), np.array(block.hi))
    np.fill_diagonal(gram.lo, diagonal.lo)
    np.fill_diagonal(gram.hi, diagonal.hi)

    sample = np.argsort(group_shifts)[:_SAMPLE_ROWS]
    sample_eigenvalue = _estimate_min_eigenvalue(gram.lo[np.ix_(sample, sample)])
    max_shifts = np.full(len(rows), result.shift)
    common_shift = _search_shift(gram, max_shifts, _counts_roundings(problem), sample_eigenvalue, stride=1)
    if common_shift is None:
        return None
    group_sizes = np.zeros(problem.n)
    group_sizes[checked_rows] = counts[groups]
    return (Interval.from_value(group_sizes) * common_shift + shifts).to_floats()[1]


def bound_distinct_rows_eigenvalue(problem: Problem, bits: int, anchor: Anchor | None = None) -> float:
    """Bound from below the smallest eigenvalue of the Gram matrix of the distinct rows of positive weight.

    Only a positive result is a proved bound. With an `anchor` it holds on Σv = 0.
    """
    rows = np.unique(formulas.find_first_duplicates(problem, np.flatnonzero(problem.weights)))
    if bits not in FLOAT_PRECISIONS:
        trial_bound = 2.0 ** -min((bits or products.IRRATIONAL_EXACT_BITS) // 2, 1000)
        is_proved = is_psd_by_elimination(problem, rows, trial_bound, bits, is_conditional=anchor is not None)
        return trial_bound if is_proved else 0.0
    if len(rows) > _MAX_FORMULA_ROWS:
        return 0.0
    gram = _enclose_anchored_block(problem, rows, anchor)
    if not np.isfinite(gram.hi - gram.lo).all():
        return 0.0
    return eigenvalues.bound_eigenvalue_by_residual(gram, -np.linalg.eigvalsh(gram.lo)[0] / 2)


def is_psd_by_elimination(
    problem: Problem, rows: np.ndarray, min_eigenvalue: float, bits: int, *, is_conditional: bool = False
) -> bool:
    """Return whether elimination in balls or rationals proves K − min_eigenvalue·I semidefinite on `rows`.

    With `is_conditional`, only on Σv = 0.
    """
    if len(rows) > _MAX_ELIMINATION_ROWS:
        return False
    arithmetic, context = products.select_arithmetic(problem, bits)
    with context:
        block = formulas.enclose_gram(problem, arithmetic, rows, rows)
        block = block - arithmetic.convert_values(min_eigenvalue * np.eye(len(rows)))
        if is_conditional:  # in the basis e_i − e_0
            block = block[1:, 1:] - block[:1, 1:] - block[1:, :1] + block[:1, :1]
        while len(block):
            pivot = block[0, 0]
            row = block[0, 1:]
            block = block[1:, 1:]
            if pivot > 0:
                block = block - np.outer(row, row / pivot)
            elif not (pivot == 0 and all(entry == 0 for entry in row)):
                return False
    return True


def is_shift_minimal(problem: Problem, shift: float) -> bool:
    """Return whether no higher precision of the check finds a smaller shift than `shift`."""
    return shift <= mercer(problem, EXACT).shift


def _check_exactly(problem: Problem) -> MercerResult:
    result = mercer(problem, DOUBLE_DOUBLE_SUMS)
    rows = _get_checked_rows(problem, result)
    if not result.shift or len(rows) > _MAX_ELIMINATION_ROWS:
        return result
    gram = _enclose_anchored_block(problem, rows, result.anchor)
    noise = len(rows) * (8 * FLOAT64_ROUNDOFF * np.abs(gram.lo).max() + (gram.hi - gram.lo).max())
    if _estimate_min_eigenvalue(gram.lo) < -noise:  # elimination would fail, and can take seconds to do so
        return result
    is_conditional = result.anchor is not None
    if is_psd_by_elimination(problem, rows, 0.0, EXACT, is_conditional=is_conditional):
        return replace(result, shift=0.0, entry_excess=result.entry_excess if is_conditional else 0.0)
    return result


def _check_in_floats(problem: Problem, bits: int) -> MercerResult:
    """Bound a large stored matrix by counting roundings first, and by its residual only if that helps."""
    counts_roundings = _counts_roundings(problem)
    result = _check_gram(problem, counts_roundings) if bits == FLOAT64 else mercer(problem, FLOAT64)
    if not (counts_roundings and result.shift and _is_shift_from_counting(problem, result)):
        return result
    max_cost = problem.C * problem.weights.max() if problem.loss == "linear" else math.inf
    if bits == DOUBLE_DOUBLE_SUMS or result.shift * max_cost > _NEGLIGIBLE_SHIFT_COST:
        residual_result = _check_gram(problem, counts_roundings=False)
        if residual_result.valid:
            result = residual_result
        _mercer_cache[problem][DOUBLE_DOUBLE_SUMS] = result
    return result


def _counts_roundings(problem: Problem) -> bool:
    return problem.stored_gram is not None and problem.n > _SAMPLE_ROWS


def _is_shift_from_counting(problem: Problem, result: MercerResult) -> bool:
    """Return whether the shift may come from the bound on the factorization, and not from rounded entries."""
    trace = (np.abs(problem.compute_gram_diagonal()) + result.entry_excess).sum()
    return bool(result.shift < 1000 * FLOAT64_ROUNDOFF * trace)


def _check_gram(problem: Problem, counts_roundings: bool) -> MercerResult:
    """Check K itself, and if that fails and the bias is free, K on Σv = 0."""
    result = _check_weighted_rows(problem, counts_roundings, _check_rows)
    if result.valid:
        return result
    if problem.bias == "free":
        conditional_result = _check_weighted_rows(problem, counts_roundings, _check_rows_conditionally)
        if conditional_result.valid:
            result = conditional_result
    return replace(result, entry_excess=_bound_entries(problem))


def _check_weighted_rows(
    problem: Problem, counts_roundings: bool, check_rows: Callable[[Problem, np.ndarray, bool], MercerResult]
) -> MercerResult:
    """Check the rows of positive weight. Include the others if the check still succeeds with them."""
    has_weight = problem.weights > 0
    diagonal = np.abs(problem.compute_gram_diagonal())
    if not has_weight.all() and diagonal.max() <= _MAX_WEIGHTLESS_DIAGONAL_RATIO * diagonal[has_weight].max():
        result = check_rows(problem, np.arange(problem.n), counts_roundings)
        if result.valid:
            return result
    result = check_rows(problem, np.flatnonzero(has_weight), counts_roundings)
    if has_weight.all() or not result.valid:
        return result
    return replace(result, excluded_rows=~has_weight)


def _check_rows(problem: Problem, rows: np.ndarray, counts_roundings: bool) -> MercerResult:
    """Look for a witness in a sample of `rows`, then for a shift, then for a witness in all of `rows`."""
    n = len(rows)
    scales, tolerance = _estimate_entry_errors(problem, rows, np.abs(problem.compute_gram_diagonal()[rows]))
    stride = 1 + n // _SAMPLE_ROWS
    # Idle BLAS threads keep spinning, which would slow the factorization.
    with parallel.limit_blas_threads(1):
        witness, sample_eigenvalue = _find_witness(problem, rows[::stride], scales[::stride], tolerance)
    if witness is None and (n <= _MAX_FORMULA_ROWS or problem.stored_gram is not None):
        max_shifts = _compute_max_shifts(scales, tolerance)
        shift = _search_shift(
            _enclose_block(problem, rows), max_shifts, counts_roundings, sample_eigenvalue, stride
        )
        if shift is not None:
            return MercerResult(True, shift, entry_excess=shift)
        if n <= _MAX_FORMULA_ROWS:
            witness = _find_witness(problem, rows, scales, tolerance)[0]
    if witness is None:
        return MercerResult(None)
    return MercerResult(False, witness=witness)


def _check_rows_conditionally(problem: Problem, rows: np.ndarray, counts_roundings: bool) -> MercerResult:
    """Look for a shift that makes K semidefinite on Σv = 0, unless a sample of `rows` rules that out."""
    if len(rows) > _MAX_FORMULA_ROWS and problem.stored_gram is None:
        return MercerResult(None)
    anchor = choose_anchor(problem)
    # K_ii may be 0, so the rounding of a row is measured by the terms of its anchored diagonal entry.
    diagonal = np.abs(problem.compute_gram_diagonal())
    anchor_entries = np.abs(problem.gram(np.array([anchor.row]), rows)[0])
    magnitudes = diagonal[rows] + 2 * anchor_entries + diagonal[anchor.row] + anchor.constant
    max_shifts = _compute_max_shifts(*_estimate_entry_errors(problem, rows, magnitudes))
    stride = 1 + len(rows) // _SAMPLE_ROWS
    sample_eigenvalue = _estimate_min_eigenvalue(_enclose_anchored_block(problem, rows[::stride], anchor).lo)
    if not sample_eigenvalue >= -max_shifts.max():
        return MercerResult(None)
    gram = _enclose_anchored_block(problem, rows, anchor)
    shift = _search_shift(gram, max_shifts, counts_roundings, sample_eigenvalue, stride)
    if shift is None:
        return MercerResult(None)
    return MercerResult(True, shift, anchor=anchor)


def _compute_max_shifts(scales: FloatArray, tolerance: float) -> FloatArray:
    """No row is shifted by more than its own rounding explains, however large the other rows are."""
    relative_shift = 8 * tolerance + 4096 * FLOAT64_ROUNDOFF * math.sqrt(len(scales))
    return relative_shift * scales + 4096 * UNDERFLOW_ERROR


def _estimate_min_eigenvalue(matrix: FloatArray) -> float:
    if not np.isfinite(matrix).all():
        return -math.inf
    with parallel.limit_blas_threads(1):
        return float(np.linalg.eigvalsh(matrix)[0])


def _search_shift(
    gram: Interval, max_shifts: FloatArray, counts_roundings: bool, sample_eigenvalue: float, stride: int
) -> float | None:
    """Try growing shifts until Cholesky succeeds. Return the shift that it proves, or None.

    Trials start from a negative shift, since success there proves that no shift is needed.
    `sample_eigenvalue` estimates the smallest eigenvalue of the matrix of every `stride`-th row.
    """
    n = len(gram.lo)
    roundoff = FLOAT64_ROUNDOFF * math.sqrt(n) * np.abs(gram.lo.diagonal()).max() + UNDERFLOW_ERROR
    if counts_roundings:
        bound_eigenvalue = eigenvalues.bound_eigenvalue_by_counting
        trial_shift = -2 * (n + 20) * roundoff * n**0.5
        if not sample_eigenvalue > -trial_shift:  # skip trials that would fail: each is slow at this size
            trial_shift = max(-4 * sample_eigenvalue * stride**0.5, 16 * roundoff)
    else:
        bound_eigenvalue = eigenvalues.bound_eigenvalue_by_residual
        trial_shift = -64 * roundoff * n**0.5
    while math.isfinite(trial_shift):
        min_eigenvalue = bound_eigenvalue(gram, np.minimum(trial_shift, max_shifts))
        if math.isfinite(min_eigenvalue):
            return max(-min_eigenvalue, 0.0)
        if not 8 * trial_shift <= max_shifts.max():
            break
        trial_shift = max(8 * trial_shift, 2 * roundoff)
    return None


def _get_checked_rows(problem: Problem, result: MercerResult) -> np.ndarray:
    return np.flatnonzero(~np.broadcast_to(result.excluded_rows, problem.n))


def _enclose_block(problem: Problem, rows: np.ndarray, columns: np.ndarray | None = None) -> Interval:
    if problem.stored_gram is not None and len(rows) == problem.n:
        return Interval.from_value(problem.stored_gram)
    if columns is None:
        columns = rows
    with parallel.limit_blas_threads(1):  # only this thread's floating-point mode is checked
        return formulas.enclose_gram(problem, IntervalArithmetic(), rows, columns)


def _enclose_anchored_block(problem: Problem, rows: np.ndarray, anchor: Anchor | None) -> Interval:
    block = _enclose_block(problem, rows)
    if anchor is None:
        return block
    return anchor.center_block(problem, rows, block)


def _decompose_columns(
    problem: Problem, rows: np.ndarray, norm: KernelNorm, columns: Interval
) -> tuple[FloatArray, FloatArray]:
    gram = _enclose_anchored_block(problem, rows, norm.anchor)
    return eigenvalues.decompose_columns(gram, np.broadcast_to(norm.shifts, problem.n)[rows], columns)


def _bound_entries(problem: Problem) -> float:
    """Return an upper bound on every |K_ij|."""
    if problem.stored_gram is not None:
        return float(max(problem.stored_gram.max(), -problem.stored_gram.min()))
    if problem.kernel.name == "sigmoid":
        return 1.0
    all_rows = np.arange(problem.n)
    bound = 0.0
    for rows in np.array_split(all_rows, 1 + problem.n**2 // _BLOCK_ENTRIES):
        if len(rows):
            bound = max(bound, float(abs(_enclose_block(problem, rows, all_rows)).to_floats()[1].max()))
    return bound


def _find_witness(
    problem: Problem, rows: np.ndarray, scales: FloatArray, tolerance: float
) -> tuple[FloatArray | None, float]:
    """Look for a v on `rows` with vᵀKv proved below −tolerance·Σ scales_i v_i².

    Return v or None, and an estimate of the smallest eigenvalue.
    """
    sqrt_scales = np.sqrt(scales if scales.all() else np.ones(len(rows)))
    normalized_gram = problem.gram(rows, rows) / sqrt_scales / sqrt_scales[:, None]
    if not np.isfinite(normalized_gram).all():
        return None, 0.0
    min_eigenvalue = np.linalg.eigvalsh(normalized_gram)[0]
    if min_eigenvalue * sqrt_scales[0] ** 2 < -0.5 * tolerance * scales[0]:
        witness = np.zeros(problem.n)
        witness[rows] = np.linalg.eigh(normalized_gram)[1][:, 0] / sqrt_scales
        allowance = (Interval.from_value(witness[rows]) * scales * witness[rows]).sum() * tolerance
        if (
            products.compute_coef_products(problem, witness, DOUBLE_DOUBLE_SUMS).norm_squared + allowance
        ).hi < 0:
            return witness, -math.inf
    return None, float(min_eigenvalue * np.median(sqrt_scales) ** 2)


def _estimate_entry_errors(
    problem: Problem, rows: np.ndarray, diagonal: FloatArray
) -> tuple[FloatArray, float]:
    """Return (scales, tolerance): rounding of stored entries may act as lowering K_ii by their product.

    `diagonal` holds the magnitude of K_ii on `rows`.
    """
    absolute_error = _CENTERING_ERROR * float(np.median(diagonal) or diagonal.max())
    if problem.stored_gram is None:
        return np.maximum(diagonal, absolute_error), 0.0
    sample_rows = rows[:: 1 + len(rows) // 16]
    entries = problem.stored_gram[np.ix_(sample_rows, sample_rows)].ravel().tolist()
    relative_error = (
        _LOW_PRECISION_ENTRY_ERROR if all(map(_has_few_digits, entries)) else _FLOAT64_ENTRY_ERROR
    )
    # Text with a fixed number of decimals has the same error in small entries as in large ones.
    decimal_count = next((digits for digits in range(13) if all(round(x, digits) == x for x in entries)), 0)
    if decimal_count > 2:
        absolute_error = max(
            absolute_error, min(10.0**-decimal_count, _LOW_PRECISION_ENTRY_ERROR * diagonal.max())
        )
    return np.maximum(diagonal, absolute_error / relative_error), relative_error * math.sqrt(len(rows))


def _has_few_digits(value: float) -> bool:
    """Return whether `value` has at most 27 significant bits, or nine significant digits."""
    return math.frexp(value)[0] * 2**27 % 1 == 0 or float(f"{value:.9g}") == value
