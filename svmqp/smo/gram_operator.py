"""The interface through which SMO reads the Gram matrix, with its implementation for any kernel."""

from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.smo.tiles import IndexArray, KernelData, RealArray

_MAX_ON_DEMAND_BYTES = 1 << 19  # a working set's features must stay in the processor's cache
_TILE_ENTRIES = 1 << 17
_MIN_TILE_COLUMNS = 128
_PRODUCT_TILE_SIZE = 512  # rows and columns


class GramOperator:
    """Blocks of the Gram matrix K and products with it, through `Problem.gram`. Subclasses are faster.

    Attributes
    ----------
    entry_cost : float
        The estimated nanoseconds for one entry of K.
    dtype
        The precision of the blocks.
    cache_bytes : int
        The memory that this operator's cache occupies.
    kernel_data : KernelData or None
        The data from which the pair loop can evaluate rows of K itself, if the kernel allows that.
    """

    entry_cost = 20.0
    dtype: Any = np.float64
    cache_bytes = 0
    kernel_data: KernelData | None = None

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @property
    def is_float32(self) -> bool:
        return bool(self.dtype == np.float32)

    def estimate_product_cost(self, row_count: int, column_count: int) -> float:
        """Return the estimated nanoseconds for `multiply`."""
        return self.entry_cost * row_count * column_count

    def can_evaluate_on_demand(self, variable_count: int) -> bool:
        """Return whether the pair loop, on `variable_count` variables, can cheaply evaluate its own rows."""
        if self.kernel_data is None:
            return False
        row_bytes = self.kernel_data[0][0].nbytes
        return bool(row_bytes * variable_count <= _MAX_ON_DEMAND_BYTES)

    def fill_rows(self, rows: IndexArray, columns: IndexArray, out: RealArray, out_rows: IndexArray) -> None:
        """Set out[out_rows, :len(columns)] = K[rows, columns]."""
        tile_width = max(_TILE_ENTRIES // max(len(rows), 1), _MIN_TILE_COLUMNS)
        for start in range(0, len(columns), tile_width):
            tile_columns = columns[start : start + tile_width]
            out[out_rows, start : start + len(tile_columns)] = self.problem.gram(rows, tile_columns)

    def fill_block(self, rows: IndexArray, out: RealArray) -> None:
        """Set out[:, :len(rows)] = K[rows, rows]."""
        self.fill_rows(rows, rows, out, np.arange(len(rows)))

    def multiply(self, rows: IndexArray, columns: IndexArray, weights: FloatArray) -> FloatArray:
        """Return K[rows, columns] @ weights."""
        product = np.zeros(len(rows))
        for row_start in range(0, len(rows), _PRODUCT_TILE_SIZE):
            row_slice = slice(row_start, row_start + _PRODUCT_TILE_SIZE)
            for column_start in range(0, len(columns), _PRODUCT_TILE_SIZE):
                column_slice = slice(column_start, column_start + _PRODUCT_TILE_SIZE)
                tile = self.problem.gram(rows[row_slice], columns[column_slice])
                product[row_slice] += tile @ weights[column_slice]
        return product
