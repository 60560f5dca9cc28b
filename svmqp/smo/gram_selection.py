"""Select the fastest Gram operator that is accurate for a problem.

For the compiled kernels each row is written as x = s + center, so that the kernel is a function of
s·s′ + offset + offset′. The center is chosen to make s sparse, which undoes the standardisation of sparse
data, or else to make s small.
"""

import math
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.core import Problem
from svmqp.kernels.distances import compute_squared_norms
from svmqp.smo import tiles
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.stored_gram import StoredGram
from svmqp.smo.tiled_gram import TiledGram

_COMPILED_KERNELS = (kernels.RBF, kernels.Polynomial, kernels.Linear)
_MAX_NARROW_FEATURES = 48  # with more, differences are slower than inner products on most processors
_MAX_SMALL_ENTRIES = 1 << 17  # for an X with fewer entries, searching for a faster form takes too long
_MAX_SPARSE_DENSITY = 0.25
_MAX_EXPONENT = 1e4  # for a larger γ‖x‖², ‖x‖² + ‖z‖² − 2 x·z loses too many digits to cancellation
_CENTER_SAMPLE_ROWS = 20


def build_gram_operator(problem: Problem) -> GramOperator:
    """Return the operator for `problem`, in float64 and without a cache."""
    kernel = problem.kernel
    if problem.stored_gram is not None:
        return StoredGram(problem, problem.stored_gram)
    if type(kernel) not in _COMPILED_KERNELS:
        return GramOperator(problem)
    X = problem.X
    entry_count = problem.n * problem.d
    is_small = entry_count <= _MAX_SMALL_ENTRIES or problem.d <= _MAX_NARROW_FEATURES
    if is_sparse(X) and (is_small or X.nnz > _MAX_SPARSE_DENSITY * entry_count):
        X = to_dense(X)
    if isinstance(kernel, kernels.RBF):
        if is_small:
            return _build_distance_gram(problem, X, kernel.gamma)
        return _build_large_rbf_gram(problem, X, kernel.gamma)
    return _build_polynomial_gram(problem, X, allow_centering=not is_small and not is_sparse(X))


def _build_distance_gram(problem: Problem, X: FloatArray, gamma: float) -> TiledGram:
    """Return the RBF kernel from differences of the dense `X`, which have no cancellation error."""
    return TiledGram(problem, (X,), np.zeros(problem.n), (-gamma / math.log(2), tiles.EXPONENTIAL, True))


def _build_large_rbf_gram(problem: Problem, X: Matrix, gamma: float) -> GramOperator:
    """Return the RBF kernel from inner products, unless they would cancel. It is invariant to shifts."""
    if not is_sparse(X):
        sample = _sample_rows(X)
        center = _find_sparsifying_center(sample)
        if center is None:
            X = X - sample.mean(axis=0)
        else:
            X = _subtract_center(X, center)
    offsets = compute_squared_norms(X) / -2
    if -2 * gamma * offsets.min() < _MAX_EXPONENT:
        link = (2 * gamma / math.log(2), tiles.EXPONENTIAL, False)
        return TiledGram(problem, _get_row_arrays(X), offsets, link)
    if is_sparse(problem.X):
        return GramOperator(problem)
    return _build_distance_gram(problem, problem.X, gamma)


def _build_polynomial_gram(problem: Problem, X: Matrix, allow_centering: bool) -> TiledGram:
    """Return a polynomial kernel, treating the linear kernel as a polynomial of degree 1."""
    kernel = problem.kernel
    offsets = np.zeros(problem.n)
    if allow_centering:
        center = _find_sparsifying_center(_sample_rows(X))
        if center is not None:
            X = _subtract_center(X, center)
            offsets += X @ center + center @ center / 2
    if not isinstance(kernel, kernels.Polynomial):
        return TiledGram(problem, _get_row_arrays(X), offsets, (1.0, 1, False))
    offsets += kernel.coef0 / kernel.gamma / 2
    return TiledGram(problem, _get_row_arrays(X), offsets, (kernel.gamma, kernel.degree, False))


def _sample_rows(X: FloatArray) -> FloatArray:
    return X[:: len(X) // _CENTER_SAMPLE_ROWS + 1]


def _find_sparsifying_center(sample: FloatArray) -> FloatArray | None:
    """Return the most frequent value of each column, or None if subtracting those leaves `sample` dense."""
    frequencies = (sample[:, None] == sample).sum(axis=0, dtype=np.uint8)
    center = sample[frequencies.argmax(axis=0), np.arange(sample.shape[1])]
    if (sample != center).mean() < _MAX_SPARSE_DENSITY:
        return center
    return None


def _subtract_center(X: FloatArray, center: FloatArray) -> Matrix:
    """Return X − center as a CSR array."""
    from scipy import sparse

    indptr, indices, data = tiles.subtract_to_csr(X, center)
    return sparse.csr_array((data, indices, indptr), shape=X.shape)


def _get_row_arrays(X: Matrix) -> tuple[Any, ...]:
    if is_sparse(X):
        return X.indptr.astype(np.intp), X.indices.astype(np.uint32), X.data
    return (X,)
