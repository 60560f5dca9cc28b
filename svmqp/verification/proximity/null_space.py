"""The component of w orthogonal to the training data. It affects f on new rows, but on no training row."""

import math

import numpy as np

from svmqp.base.inputs import FloatArray, to_dense
from svmqp.core import Problem
from svmqp.kernels.distances import compute_squared_norms
from svmqp.reference.optimum import Optimum
from svmqp.verification import units

_MAX_SVD_ENTRIES = 20_000_000  # a larger X is projected iteratively, without a dense copy
_MAX_LSMR_ITERATIONS = 2_000
_RANK_TOLERANCE = 1e-14
# A vector counts as orthogonal to the rows if its products with them are below this fraction of the norms.
_ORTHOGONALITY_TOLERANCE = 1e-9


def bound_null_space_norm(w: FloatArray, optimum: Optimum, unit: float, within: float) -> tuple[float, float]:
    """Return lower and upper bounds on the relative norm of the null-space component of w.

    The norm is relative to the larger of ‖w*‖ and the norm that changes f by `unit` at a typical row.
    """
    problem = optimum.problem
    squared_row_norms = compute_squared_norms(problem.X)[problem.weights > 0]
    typical_row_norm = math.sqrt(units.compute_typical_magnitude(squared_row_norms)) or 1.0
    reference_norm = max(optimum.norm, unit / typical_row_norm)

    # w* lies in the row span, so w and w − w* have equal null-space components.
    difference = w - optimum.w
    relative_distance = float(np.linalg.norm(difference)) / reference_norm
    if relative_distance <= within or not math.isfinite(relative_distance):
        return 0.0, relative_distance

    component, max_value_change = _project_onto_null_space(problem, difference)
    norm = float(np.linalg.norm(component))
    if max_value_change <= _ORTHOGONALITY_TOLERANCE * norm * typical_row_norm:
        return norm / reference_norm, norm / reference_norm
    return 0.0, norm / reference_norm


def _project_onto_null_space(problem: Problem, w: FloatArray) -> tuple[FloatArray, float]:
    """Return the least-squares residual of `w` against the rows, and its largest effect on a row's f."""
    from scipy.sparse.linalg import LinearOperator, lsmr

    X = problem.X[np.flatnonzero(problem.weights)]
    # A bias can absorb a constant change of f, so the rows are centred unless bias="none".
    center = np.zeros(problem.d)
    if problem.bias != "none":
        center = np.asarray(X.mean(axis=0)).ravel()
    if math.prod(X.shape) <= _MAX_SVD_ENTRIES:
        dense_rows = to_dense(X)
        _, singular_values, basis = np.linalg.svd(dense_rows - center, full_matrices=False)
        basis = basis[singular_values > _RANK_TOLERANCE * np.linalg.norm(dense_rows)]
        residual = w - (basis @ w) @ basis
    else:
        centered_transpose = LinearOperator(
            X.shape[::-1],
            matvec=lambda coef: X.T @ coef - center * coef.sum(),
            rmatvec=lambda vector: X @ vector - center @ vector,
        )
        coef = lsmr(
            centered_transpose,
            w,
            atol=_RANK_TOLERANCE,
            btol=_RANK_TOLERANCE,
            conlim=0,
            maxiter=_MAX_LSMR_ITERATIONS,
        )[0]
        residual = w - centered_transpose @ coef
    return residual, float(np.abs(X @ residual - center @ residual).max())
