"""Evaluate a decision function as a port with float32 numbers does."""

from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.models.bound_model import SubproblemSolution

_BLOCK_ENTRIES = 1 << 20


def round_rows(rows: Any) -> Any:
    """Return an array or a DataFrame with its floats rounded to float32, and still stored as float64."""
    if hasattr(rows, "select_dtypes"):
        names = rows.select_dtypes("number").columns
        return rows.astype(dict.fromkeys(names, "float32")).astype(dict.fromkeys(names, "float64"))
    return _round_numbers(inputs.validate_matrix("X", rows), np.float64)


def evaluate_rounded_function(part: SubproblemSolution, X: Matrix, arithmetic: type) -> FloatArray:
    """Return f at the rows of X, with every stored number rounded to float32.

    The terms are computed in the type `arithmetic`, and added in order, as a loop adds them.
    """
    solution = part.solution
    X = _round_numbers(part.select_columns(X), arithmetic)
    if solution.coef is None:
        weights = _round_numbers(np.asarray(solution.w), arithmetic)
        vectors = None
    else:
        support_rows = np.flatnonzero(solution.coef)
        weights = _round_numbers(solution.coef[support_rows], arithmetic)
        vectors = _round_numbers(part.problem.X[support_rows], arithmetic)

    block_size = max(1, _BLOCK_ENTRIES // max(len(weights), 1))
    sums = []
    for start in range(0, X.shape[0], block_size):
        block = X[start : start + block_size]
        factors = (
            inputs.to_dense(block) if vectors is None else part.problem.kernel.compute_block(block, vectors)
        )
        sums.append(np.cumsum(factors.astype(arithmetic) * weights, axis=1)[:, -1])
    return np.asarray(np.concatenate(sums) + _round_numbers(np.array(solution.bias), arithmetic), dtype=float)


def _round_numbers(array: Matrix, arithmetic: type) -> Matrix:
    return array.astype(np.float32).astype(arithmetic)
