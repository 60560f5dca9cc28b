"""Kernel expansions Σ coef_j k(z_j, x) in float64, computed in tiles to bound the memory."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.base.parallel import map_blocks_parallel
from svmqp.kernels.kernel import Kernel
from svmqp.kernels.precomputed import Precomputed
from svmqp.kernels.standard import RBF, Linear, Polynomial

# Takes a slice of X and slices of Z, and yields k(Z[z_slice], X[x_slice]) for each slice of Z.
type TileIterator = Callable[[slice, list[slice]], Iterator[FloatArray]]
# Applied to both factors of each term: the identity for values, and abs for magnitudes.
type TermTransform = Callable[[Matrix], Matrix]

_MAX_TILE_ROWS = 512
_TILE_ENTRIES = 1 << 16
_MIN_COMPILED_ENTRIES = 1 << 17  # fewer kernel values do not repay importing numba


def evaluate_expansion(kernel: Kernel, X: Matrix, Z: Matrix, coef: Matrix) -> FloatArray:
    """Return k(X, Z) @ coef for validated matrices. `coef` is a vector, or a dense or sparse matrix.

    With a precomputed kernel, X is k(X, Z) already and Z is ignored.
    """
    [values] = _sum_terms(kernel, X, Z, coef, [_apply_identity])
    return values


def evaluate_expansion_with_magnitudes(
    kernel: Kernel, X: Matrix, Z: Matrix, coef: Matrix
) -> tuple[FloatArray, FloatArray]:
    """Return the expansion, and the sum of its terms' absolute values, which scales its rounding error."""
    values, magnitudes = _sum_terms(kernel, X, Z, coef, [_apply_identity, abs])
    return values, magnitudes


def _apply_identity(matrix: Matrix) -> Matrix:
    return matrix


def _sum_terms(
    kernel: Kernel, X: Matrix, Z: Matrix, coef: Matrix, transforms: Sequence[TermTransform]
) -> list[FloatArray]:
    """Return transform(k(X, Z)) @ transform(coef) for each transform."""
    if isinstance(kernel, Precomputed):
        return [to_dense(transform(X) @ transform(coef)) for transform in transforms]
    if isinstance(kernel, Linear):
        return [to_dense(transform(X) @ (transform(Z).T @ transform(coef))) for transform in transforms]

    coef_matrix = _to_coef_matrix(coef)
    support_rows = np.flatnonzero((coef_matrix != 0).sum(axis=1))
    sums = np.zeros((len(transforms), coef_matrix.shape[1], X.shape[0]))
    tile_height = _TILE_ENTRIES // min(max(X.shape[0], 1), _MAX_TILE_ROWS)
    z_slices = [slice(start, start + tile_height) for start in range(0, len(support_rows), tile_height)]
    coef_blocks = [_select_nonzero_functions(coef_matrix[support_rows[z_slice]]) for z_slice in z_slices]

    def accumulate_rows(x_slice: slice) -> None:
        for tile, (function_indices, coef_block) in zip(
            iter_tiles(x_slice, z_slices), coef_blocks, strict=True
        ):
            for partial_sums, transform in zip(sums, transforms, strict=True):
                partial_sums[function_indices, x_slice] += transform(coef_block) @ transform(tile)

    if len(support_rows):
        iter_tiles = _make_tile_iterator(kernel, X, Z[support_rows])
        products_per_row = len(support_rows) * X.shape[1]
        map_blocks_parallel(
            accumulate_rows, X.shape[0], _MAX_TILE_ROWS, products_per_row, parallel=not kernel.calls_python
        )
    return [partial_sums.T.reshape(X.shape[0], *coef.shape[1:]) for partial_sums in sums]


def _to_coef_matrix(coef: Matrix) -> Matrix:
    if is_sparse(coef):
        return coef.tocsr()
    if coef.ndim == 1:
        return coef.reshape(len(coef), 1)
    return coef


def _select_nonzero_functions(coef_rows: Matrix) -> tuple[np.ndarray, FloatArray]:
    """Return the indices of the nonzero columns, and those columns transposed.

    With many classes, the support vectors of one tile appear in few of the decision functions.
    """
    coef_block = to_dense(coef_rows).T
    function_indices = np.flatnonzero((coef_block != 0).any(axis=1))
    return function_indices, coef_block[function_indices]


def _make_tile_iterator(kernel: Kernel, X: Matrix, Z: Matrix) -> TileIterator:
    # A subclass may override the formula, so the compiled loops serve only the exact types.
    if type(kernel) in (RBF, Polynomial) and X.shape[0] * Z.shape[0] >= _MIN_COMPILED_ENTRIES:
        from svmqp.kernels import compiled_tiles

        if isinstance(kernel, RBF):
            return compiled_tiles.make_rbf_tile_iterator(kernel, X, Z)
        if isinstance(kernel, Polynomial):
            return compiled_tiles.make_polynomial_tile_iterator(kernel, X, Z)

    def iter_tiles(x_slice: slice, z_slices: list[slice]) -> Iterator[FloatArray]:
        for z_slice in z_slices:
            yield kernel.compute_block(X[x_slice], Z[z_slice]).T

    return iter_tiles
