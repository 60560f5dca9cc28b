"""Norms of rows and distances between rows, for dense and sparse matrices."""

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense

# Up to these sizes, subtracting each pair of rows is as fast as a matrix product.
_MAX_DIRECT_FEATURES = 32
_MAX_DIRECT_PRODUCTS = 1e7
_MAX_CANCELLATION = 1e5  # ‖x‖² + ‖z‖² − 2 x·z may lose 5 of its 16 digits
_MAX_DENSE_TILE_ENTRIES = 1 << 22


def compute_squared_norms(X: Matrix) -> FloatArray:
    if is_sparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def compute_squared_distances(X: Matrix, Z: Matrix, distance_scale: float = np.inf) -> FloatArray:
    """Return ‖x − z‖² for each pair of rows, to an absolute error of about 1e-10 · `distance_scale`."""
    feature_count = X.shape[1]
    product_count = X.shape[0] * Z.shape[0] * feature_count
    if feature_count > _MAX_DIRECT_FEATURES and product_count >= _MAX_DIRECT_PRODUCTS:
        distances = _compute_from_inner_products(X, Z, distance_scale)
        if distances is not None:
            return distances
    return compute_distances(X, Z, "sqeuclidean")


def _compute_from_inner_products(X: Matrix, Z: Matrix, distance_scale: float) -> FloatArray | None:
    """Return ‖x‖² + ‖z‖² − 2 x·z, or None if the rows are so far from the origin that it would cancel."""
    if not (is_sparse(X) or is_sparse(Z)):
        center = Z.mean(axis=0)
        X = X - center
        Z = Z - center
    x_squared_norms = compute_squared_norms(X)
    z_squared_norms = compute_squared_norms(Z)
    if max(x_squared_norms.max(), z_squared_norms.max()) < _MAX_CANCELLATION * distance_scale:
        return np.maximum(x_squared_norms[:, None] + z_squared_norms - 2 * to_dense(X @ Z.T), 0)
    return None


def compute_distances(X: Matrix, Z: Matrix, metric: str) -> FloatArray:
    """Return scipy's `cdist`. Sparse rows are converted to dense ones a tile at a time."""
    from scipy.spatial.distance import cdist

    if is_sparse(X) and is_sparse(Z):
        used_columns = np.unique(np.concatenate([X.indices, Z.indices, [0]]))
        X = X[:, used_columns]
        Z = Z[:, used_columns]
    if _exceeds_dense_tile(X):
        half = X.shape[0] // 2
        return np.vstack([compute_distances(X[:half], Z, metric), compute_distances(X[half:], Z, metric)])
    if _exceeds_dense_tile(Z):
        half = Z.shape[0] // 2
        return np.hstack([compute_distances(X, Z[:half], metric), compute_distances(X, Z[half:], metric)])
    return cdist(to_dense(X), to_dense(Z), metric)


def _exceeds_dense_tile(matrix: Matrix) -> bool:
    row_count, feature_count = matrix.shape
    return is_sparse(matrix) and row_count > 1 and row_count * feature_count > _MAX_DENSE_TILE_ENTRIES
