"""The Gram operator for the RBF, polynomial and linear kernels, which calls the loops of tiles.py."""

import math
from functools import cache
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.base.parallel import map_slices_parallel
from svmqp.core import Problem
from svmqp.kernels.distances import compute_squared_norms
from svmqp.smo import tiles
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.simd import MAX_LANES, allocate_aligned
from svmqp.smo.tiles import IndexArray, KernelData, Link, RealArray, TileOutput

_NO_FLOATS = np.empty(0)
_NO_INDICES = np.empty(0, np.intp)


class TiledGram(GramOperator):
    """Evaluates kernel values in compiled loops on all threads, in the precision of `offsets`.

    `row_arrays` holds the training rows: either one dense matrix, or the three arrays of a CSR matrix.
    A kernel value is link(x·z + offset_x + offset_z) or link(‖x − z‖²), as defined by `tiles.Link`.
    """

    def __init__(self, problem: Problem, row_arrays: tuple[Any, ...], offsets: RealArray, link: Link) -> None:
        super().__init__(problem)
        self.dtype = offsets.dtype
        self._row_arrays = row_arrays
        self._offsets = offsets
        self._link = link
        self._values = row_arrays[-1]
        # A Problem's arrays are read-only, and numba would compile each loop again for writable ones.
        self._values.flags.writeable = False
        words_per_row = self._values.size / problem.n
        is_sparse = len(row_arrays) > 1
        if is_sparse:
            self._max_panel_features = min(problem.d, MAX_LANES * np.diff(row_arrays[0]).max())
            words_per_row *= 2  # each value has an index
        else:
            self._max_panel_features = problem.d
            self.kernel_data = (self._values, offsets, link)
        self.entry_cost = (0.04 + 0.003 * words_per_row) * offsets.itemsize

    def fill_rows(self, rows: IndexArray, columns: IndexArray, out: RealArray, out_rows: IndexArray) -> None:
        def fill_slice(column_slice: slice) -> None:
            out_starts = out_rows * out.shape[1] + column_slice.start
            output = (_NO_FLOATS, _NO_FLOATS, out.reshape(-1), out_starts)
            self._evaluate_tiles(rows, columns[column_slice], output)

        cost = self.estimate_product_cost(len(columns), len(rows))
        map_slices_parallel(fill_slice, len(columns), cost, MAX_LANES)

    def multiply(self, rows: IndexArray, columns: IndexArray, weights: FloatArray) -> FloatArray:
        product = np.zeros(len(rows))

        def multiply_slice(row_slice: slice) -> None:
            # K is symmetric, so this is weights @ K[columns, rows].
            output = (weights, product[row_slice], self._offsets[:0], _NO_INDICES)
            self._evaluate_tiles(columns, rows[row_slice], output)

        cost = self.estimate_product_cost(len(rows), len(columns))
        map_slices_parallel(multiply_slice, len(rows), cost, MAX_LANES)
        return product

    def to_float32(self, feature_norms: FloatArray) -> tuple[TiledGram, FloatArray]:
        """Return this matrix in float32, and for each training row the relative size of its rounding errors.

        `feature_norms` holds ‖φ(x)‖ of each training row.
        """
        scale, degree, uses_distance = self._link
        values = self._values
        if uses_distance:
            values = values - values.mean(axis=0)
            error_scales = 1 + np.sqrt(-scale * compute_squared_norms(values))
        elif degree == tiles.EXPONENTIAL:
            error_scales = 1 - scale * self._offsets
        else:
            error_scales = feature_norms
        # With the scale moved into the data, float32 need only cover the range of the kernel's values.
        values32 = np.multiply(values, math.sqrt(abs(scale)), np.empty(values.shape, np.float32))
        offsets32 = (abs(scale) * self._offsets).astype(np.float32)
        link = (math.copysign(1, scale), degree, uses_distance)
        return TiledGram(self.problem, (*self._row_arrays[:-1], values32), offsets32, link), error_scales

    def _evaluate_tiles(self, rows: IndexArray, columns: IndexArray, output: TileOutput) -> None:
        scratch_vectors = tiles.BATCH_ROWS + self._max_panel_features + 2
        scratch = allocate_aligned(scratch_vectors * MAX_LANES, self._offsets)
        if self.kernel_data is not None:
            tiles.evaluate_dense(self.kernel_data, rows, columns, output, scratch)
            return
        feature_scratch = np.zeros((2, self.problem.d), np.uint32)
        sparse_data = (self._row_arrays, self._offsets, self._link)
        tiles.evaluate_sparse(sparse_data, rows, columns, output, scratch, feature_scratch)


@cache
def get_empty_kernel_data(dtype: Any) -> KernelData:
    """Return kernel data without rows, which tells the pair loop that Q is already filled in."""
    X = np.empty((0, 0), dtype)
    X.flags.writeable = False
    return X, np.empty(0, dtype), (0.0, 0, False)
