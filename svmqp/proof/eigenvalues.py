"""Rigorous bounds from a floating-point Cholesky factorization. docs/rounding.md derives them."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from svmqp.base.floating_point import check_blas_threads
from svmqp.base.inputs import FloatArray
from svmqp.proof.interval import FLOAT64_ROUNDOFF, SAFETY_FACTOR, UNDERFLOW_ERROR, Interval

_MAX_SINGLE_THREAD_ROWS = 40  # BLAS multiplies matrices up to this size in the calling thread
_PANEL_ROWS = 256  # the number of rows eliminated in one step
# The first rows carry most of the norm of a Gram matrix. Small panels there mean fewer roundings.
_FIRST_PANEL_STARTS = (0, 16, 80)


def bound_eigenvalue_by_residual(gram: Interval, shifts: FloatArray | float) -> float:
    """Bound the smallest eigenvalue of `gram` from below, or return −inf if Cholesky breaks down.

    It factorizes K + diag(shifts) = LLᵀ + E. The residual E is computed, so L is not trusted.
    """
    n = len(gram.lo)
    shifted = _add_to_diagonal(gram, shifts)
    if n > _MAX_SINGLE_THREAD_ROWS:
        check_blas_threads()
    try:
        factor = np.linalg.cholesky(shifted)
    except np.linalg.LinAlgError:
        return -math.inf
    # L = head + tail, where head has so few bits that BLAS computes head·headᵀ exactly.
    splitter = np.ldexp(1.5, np.frexp(np.abs(factor).max())[1] + 27 + (n.bit_length() + 1) // 2)
    head = (factor + splitter) - splitter
    tail = factor - head
    difference = shifted - head @ head.T
    error = (
        abs(difference - (head @ tail.T + tail @ factor.T))
        + FLOAT64_ROUNDOFF * abs(difference)
        + (gram.hi - gram.lo)
    )
    error_norm = (
        max(error.sum(axis=0).max(), error.sum(axis=1).max())
        + FLOAT64_ROUNDOFF * np.abs(shifted.diagonal()).max()
    )
    tail_norm, head_norm, factor_norm = (_bound_norms(part, axis=None) for part in (tail, head, factor))
    error_norm += (n + 2) * FLOAT64_ROUNDOFF * tail_norm * (head_norm + factor_norm) + n * n * UNDERFLOW_ERROR
    return _compute_eigenvalue_bound(shifts, error_norm)


def bound_eigenvalue_by_counting(gram: Interval, shifts: FloatArray | float) -> float:
    """As `bound_eigenvalue_by_residual`, in the time of one factorization.

    ‖E‖ is bounded by counting the roundings of a blocked Cholesky factorization.
    """
    from scipy.linalg import blas, lapack

    check_blas_threads(lambda left, right: blas.dgemm(1.0, left, right))  # scipy bundles another BLAS
    n = len(gram.lo)
    diagonal = gram.lo.diagonal() + shifts
    starts = [*(start for start in _FIRST_PANEL_STARTS if start < n), *range(_PANEL_ROWS, n, _PANEL_ROWS), n]
    # Each panel holds some rows, from the diagonal rightwards, in column-major order.
    panels = [(start, np.array(gram.lo[start:, start:end], order="C").T) for start, end in pairwise(starts)]
    max_diagonal = np.abs(diagonal).max()
    error_norm = FLOAT64_ROUNDOFF * max_diagonal + n * UNDERFLOW_ERROR * (n + math.sqrt(max_diagonal))
    if gram.hi is not gram.lo:  # one triangle is read, so its widths count twice
        error_norm += 2 * _bound_norms(gram.hi - gram.lo, axis=None)
    for start, panel in panels:
        np.fill_diagonal(panel, diagonal[start : start + len(panel)])
    for step, (start, panel) in enumerate(panels):
        height = len(panel)
        diagonal_factor, has_failed = lapack.dpotrf(panel[:, :height])
        if has_failed:
            return -math.inf
        panel[:, :height] = diagonal_factor
        if start + height < n:
            panel[:, height:] = blas.dtrsm(1.0, diagonal_factor, panel[:, height:], trans_a=True)
        error_norm += (height + 3 + step) * FLOAT64_ROUNDOFF * np.einsum("ij,ij", panel, panel)
        for later_start, later_panel in panels[step + 1 :]:
            right = panel[:, later_start - start :]
            later_panel -= blas.dgemm(1.0, right[:, : len(later_panel)], right, trans_a=True)
    return _compute_eigenvalue_bound(shifts, error_norm)


def decompose_columns(
    gram: Interval, shifts: FloatArray | float, values: Interval
) -> tuple[FloatArray, FloatArray]:
    """Write each column of `values` as Ma + r, with M = K + diag(shifts). Return bounds on √(aᵀMa) and ‖r‖.

    The residual r is computed, so the solve for a is not trusted.
    """
    from scipy.linalg import lapack

    check_blas_threads()
    n = len(gram.lo)
    shifted = _add_to_diagonal(gram, shifts)
    ridge = 8 * FLOAT64_ROUNDOFF * math.sqrt(n) * np.abs(shifted.diagonal()).max()
    _, a, has_failed = lapack.dposv(_add_to_diagonal(gram, shifts + ridge).T, values.lo, overwrite_a=True)
    if has_failed:
        a = np.zeros_like(a)
    a_norms = _bound_norms(a)
    matrix_error = (
        (n + 3) * FLOAT64_ROUNDOFF * _bound_norms(shifted, None)  # the rounding of the product
        + _bound_norms(gram.hi - gram.lo, None)  # the width of the matrix
    )
    r_norms = _bound_norms(values.lo - shifted @ a) + matrix_error * a_norms
    r_norms = SAFETY_FACTOR * (
        r_norms + (n + 3) * FLOAT64_ROUNDOFF * _bound_norms(values.lo) + _bound_norms(values.hi - values.lo)
    )
    # aᵀMa = a·values − a·r
    quadratic_forms = (
        Interval.from_value(a_norms) * r_norms * 2.0
        + np.einsum("ij,ij->j", a, values.lo)
        + n * UNDERFLOW_ERROR
    )
    return quadratic_forms.maximum(0.0).sqrt().to_floats()[1], Interval.from_value(r_norms).to_floats()[1]


def _add_to_diagonal(gram: Interval, shifts: FloatArray | float) -> FloatArray:
    shifted = np.array(gram.lo, order="C")
    shifted.reshape(-1)[:: len(shifted) + 1] += shifts
    return shifted


def _compute_eigenvalue_bound(shifts: FloatArray | float, error_norm: float) -> float:
    """Return −max(shifts) − ‖E‖, rounded down."""
    return float((-Interval.from_value(np.max(shifts)) - SAFETY_FACTOR * error_norm).to_floats()[0])


def _bound_norms(matrix: FloatArray, axis: int | None = 0) -> Any:
    """Return the column norms, or for axis=None the Frobenius norm, plus their underflow error."""
    return np.linalg.norm(matrix, axis=axis) + len(matrix) * math.sqrt(UNDERFLOW_ERROR)
