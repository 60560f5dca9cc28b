"""x·z for every pair of rows of two large matrices, a tile at a time. The proof trusts this file.

Common features, which many rows have, are multiplied by BLAS. Rare ones are matched through an index from
feature to rows. Either way, each result is the sum of the pair's products in some order.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from svmqp.base.inputs import FloatArray, Matrix, drop_empty_columns, is_sparse, to_dense
from svmqp.base.jit import compile_loop

_BLOCK_FEATURES = 128  # the number of features in one matrix product: short sums have small error bounds
_MIN_COMMON_DENSITY = 0.04  # the fraction of row pairs that must both have a feature for BLAS to be faster
# Dense matrices are not split into common and rare features if they have few features, few rows, or
# mostly common features.
_MAX_UNSPLIT_FEATURES = 32
_MAX_UNSPLIT_ROWS = 500
_MIN_UNSPLIT_COMMON_FRACTION = 0.7
_CENTER_SAMPLE_ROWS = 32
_DENSITY_SAMPLE_ROWS = 64


class InnerProducts:
    """The inner products of the rows of `X` with the rows of `Z`.

    No term of a result is rounded more than `rounding_count` times.
    """

    def __init__(self, X: Matrix, Z: Matrix) -> None:
        X, Z = drop_empty_columns(X, Z)
        feature_count = X.shape[1]
        max_rare_count = 0
        self._rare_X: Matrix | None = None
        is_common = _find_common_features(X, Z)
        if is_common is not None:
            self._rare_X = _remove_features(X, is_common)
            rare_Z = _remove_features(Z, is_common)
            self._rare_Z_arrays = _get_compressed_arrays(rare_Z)
            max_rare_count = min(int(np.diff(A.indptr).max()) for A in (self._rare_X, rare_Z))
            X, Z = (np.ascontiguousarray(to_dense(A[:, np.flatnonzero(is_common)])) for A in (X, Z))
        self._common_X = X
        self._common_Z = Z
        common_count = X.shape[1]
        starts = range(0, max(common_count, 1), _BLOCK_FEATURES)
        self._blocks = [slice(start, start + _BLOCK_FEATURES) for start in starts]
        common_roundings = min(common_count, _BLOCK_FEATURES) + len(self._blocks)
        self.rounding_count = min(feature_count, max(common_roundings, max_rare_count) + 1)

    def iter_tiles(self, rows: slice, z_slices: Sequence[slice]) -> Iterator[FloatArray]:
        """Yield Z[z_rows] @ X[rows].T for each slice, of which the first must be the longest.

        Each tile overwrites the previous one.
        """
        X = self._common_X[rows]
        feature_index = None
        if self._rare_X is not None:
            feature_index = _get_compressed_arrays(self._rare_X[rows].tocsc())
        buffer = np.empty((len(self._common_Z[z_slices[0]]), len(X)))
        for z_rows in z_slices:
            Z = self._common_Z[z_rows]
            tile = np.matmul(Z[:, self._blocks[0]], X[:, self._blocks[0]].T, out=buffer[: len(Z)])
            for block in self._blocks[1:]:
                tile += Z[:, block] @ X[:, block].T
            if feature_index is not None:
                z_indptr, z_indices, z_data = self._rare_Z_arrays
                _add_sparse_products(tile, z_indptr[z_rows.start :], z_indices, z_data, *feature_index)
            yield tile


def center_matrices(X: Matrix, Z: Matrix) -> tuple[Matrix, Matrix, FloatArray | None]:
    """Return X − c and Z − c, each rounded once, and the center c. Very sparse data is returned unchanged.

    c is a median. About it, ‖x‖² + ‖z‖² − 2 x·z cancels little, and sparse data that was standardized
    becomes sparse again.
    """
    if any(is_sparse(A) and 4 * A.nnz < A.shape[0] * A.shape[1] for A in (X, Z)):
        return X, Z, None
    sample = np.sort(to_dense(Z[:: 1 + Z.shape[0] // _CENTER_SAMPLE_ROWS]), axis=0)
    center = sample[len(sample) // 2]
    return to_dense(X) - center, to_dense(Z) - center, center


def compute_squared_norms_with_roundings(A: Matrix) -> tuple[FloatArray, int]:
    """Return ‖x‖² for each row, and the largest number of times that one of its terms is rounded."""
    if is_sparse(A):
        return A.multiply(A).sum(axis=1), int(np.diff(A.indptr).max())
    blocks = [A[:, start : start + _BLOCK_FEATURES] for start in range(0, A.shape[1], _BLOCK_FEATURES)]
    squared_norms = np.sum([np.einsum("ij,ij->i", block, block) for block in blocks], axis=0)
    return squared_norms, blocks[0].shape[1] + len(blocks)


def _find_common_features(X: Matrix, Z: Matrix) -> np.ndarray | None:
    """Return the mask of the features to multiply by BLAS, or None to multiply the matrices unsplit."""
    is_dense = not (is_sparse(X) or is_sparse(Z))
    if is_dense and (X.shape[1] <= _MAX_UNSPLIT_FEATURES or min(len(X), len(Z)) <= _MAX_UNSPLIT_ROWS):
        return None
    is_common = _estimate_densities(X) * _estimate_densities(Z) > _MIN_COMMON_DENSITY
    if is_dense and is_common.mean() >= _MIN_UNSPLIT_COMMON_FRACTION:
        return None
    return is_common


def _estimate_densities(A: Matrix) -> FloatArray:
    """Estimate the fraction of rows in which each feature is nonzero."""
    if is_sparse(A):
        return np.bincount(A.indices, minlength=A.shape[1]) / A.shape[0]
    return (A[:: 1 + len(A) // _DENSITY_SAMPLE_ROWS] != 0).mean(axis=0)


def _remove_features(A: Matrix, feature_mask: np.ndarray) -> Matrix:
    """Return `A` in CSR form, with the same shape and without its entries in the masked columns."""
    if is_sparse(A):
        positions = np.flatnonzero(~feature_mask[A.indices])
        data = A.data[positions]
        indices = A.indices[positions]
        indptr = positions.searchsorted(A.indptr)
    else:
        positions = np.flatnonzero((A != 0) & ~feature_mask)
        data = A.ravel()[positions]
        indices = positions % A.shape[1]
        indptr = positions.searchsorted(np.arange(len(A) + 1) * A.shape[1])
    return sparse.csr_array((data, indices, indptr), shape=A.shape)


def _get_compressed_arrays(A: Matrix) -> tuple[np.ndarray, np.ndarray, FloatArray]:
    return np.asarray(A.indptr, np.intp), np.asarray(A.indices, np.intp), A.data


@compile_loop()
def _add_sparse_products(
    tile: FloatArray,
    z_indptr: np.ndarray,
    z_indices: np.ndarray,
    z_data: FloatArray,
    x_indptr: np.ndarray,
    x_indices: np.ndarray,
    x_data: FloatArray,
) -> None:
    """tile += Z Xᵀ, for Z in CSR form and X in CSC form. Unsigned indices skip the negative-index test."""
    row_sums = np.zeros(tile.shape[1])
    for j in range(len(tile)):
        for z_index in range(z_indptr[j], z_indptr[j + 1]):
            feature = np.uint64(z_indices[z_index])
            z_entry = z_data[z_index]
            for x_index in range(np.uint64(x_indptr[feature]), np.uint64(x_indptr[feature + np.uint64(1)])):
                row_sums[np.uint64(x_indices[x_index])] += z_entry * x_data[x_index]
        for i in range(len(row_sums)):
            tile[j, i] += row_sums[i]
            row_sums[i] = 0.0
