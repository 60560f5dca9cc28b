"""Gram operators that read stored entries: a precomputed matrix, and a cache of rows."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.base.parallel import map_slices_parallel
from svmqp.core import Problem
from svmqp.smo import tiles
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.simd import pad_to_vectors
from svmqp.smo.tiles import IndexArray, RealArray

_MAX_UNCACHED_ENTRY_COST = 1.0  # nanoseconds


class StoredGram(GramOperator):
    """A Gram matrix that is entirely in memory."""

    entry_cost = 0.5

    def __init__(self, problem: Problem, K: FloatArray) -> None:
        super().__init__(problem)
        self._K = K

    def fill_block(self, rows: IndexArray, out: RealArray) -> None:
        _gather_entries(self._K, rows, rows, out)

    def multiply(self, rows: IndexArray, columns: IndexArray, weights: FloatArray) -> FloatArray:
        return _sum_weighted_rows(self._K, columns, weights)[rows]


class CachedGram(GramOperator):
    """A least-recently-used cache of the rows of K[active_rows, active_rows], in at most `max_bytes`.

    A training row outside `active_rows` may appear only among the columns of a product.
    """

    entry_cost = 0.4

    def __init__(self, source: GramOperator, active_rows: IndexArray, max_bytes: int) -> None:
        super().__init__(source.problem)
        n = source.problem.n
        self.dtype = source.dtype
        self._source = source
        self._active_rows = active_rows
        stride = pad_to_vectors(len(active_rows))
        slot_count = min(n, max_bytes // (stride * np.dtype(self.dtype).itemsize))
        self._table = np.empty((slot_count, stride), self.dtype)
        self.cache_bytes = self._table.nbytes
        self._column_by_row = np.full(n, -1)
        self._column_by_row[active_rows] = np.arange(len(active_rows))
        # An empty slot belongs to the dummy row n, so that evicting it needs no special case.
        self._slot_by_row = np.full(n + 1, -1)
        self._row_by_slot = np.full(slot_count, n)
        self._last_access = np.zeros(slot_count, int)  # 0 for an empty slot
        self._access_count = 0

    def fill_block(self, rows: IndexArray, out: RealArray) -> None:
        if self._is_large_request(rows):
            self._load_rows(rows, may_evict=True)
        slots = self._slot_by_row[rows]
        if (slots >= 0).any():
            _gather_entries(self._table, slots, self._column_by_row[rows], out)
        uncached_indices = np.flatnonzero(slots < 0)
        if len(uncached_indices):
            self._source.fill_rows(rows[uncached_indices], rows, out, uncached_indices)

    def multiply(self, rows: IndexArray, columns: IndexArray, weights: FloatArray) -> FloatArray:
        self._load_rows(columns[self._column_by_row[columns] >= 0], may_evict=self._is_large_request(rows))
        slots = self._slot_by_row[columns]
        is_cached = slots >= 0
        product = _sum_weighted_rows(self._table, slots[is_cached], weights[is_cached])
        product = product[self._column_by_row[rows]]
        if is_cached.all():
            return product
        return product + self._source.multiply(rows, columns[~is_cached], weights[~is_cached])

    def _is_large_request(self, rows: IndexArray) -> bool:
        """Return whether `rows` are over half of the active rows, so that evaluating full rows pays off."""
        return 2 * len(rows) > len(self._active_rows)

    def _load_rows(self, rows: IndexArray, may_evict: bool) -> None:
        """Mark the cached `rows` as used, and evaluate as many of the others as there are slots for."""
        self._access_count += 1
        slots = self._slot_by_row[rows]
        self._last_access[slots[slots >= 0]] = self._access_count
        is_available = self._last_access < (self._access_count if may_evict else 1)
        new_rows = np.unique(rows[slots < 0])[: np.count_nonzero(is_available)]
        if not len(new_rows):
            return
        new_slots = np.argsort(self._last_access, kind="stable")[: len(new_rows)]
        self._slot_by_row[self._row_by_slot[new_slots]] = -1
        self._slot_by_row[new_rows] = new_slots
        self._row_by_slot[new_slots] = new_rows
        self._last_access[new_slots] = self._access_count
        self._source.fill_rows(new_rows, self._active_rows, self._table, new_slots)


def add_row_cache(gram: GramOperator, active_rows: IndexArray, max_bytes: int) -> GramOperator:
    """Return an operator for `active_rows` only: `gram`, behind a cache if its entries are expensive."""
    if gram.entry_cost > _MAX_UNCACHED_ENTRY_COST and not gram.can_evaluate_on_demand(len(active_rows)):
        return CachedGram(gram, active_rows, max_bytes)
    return gram


def _gather_entries(table: RealArray, rows: IndexArray, columns: IndexArray, out: RealArray) -> None:
    def gather_slice(row_slice: slice) -> None:
        tiles.gather_entries(table, rows[row_slice], columns, out[row_slice])

    map_slices_parallel(gather_slice, len(rows), estimated_nanoseconds=out.size / 2)


def _sum_weighted_rows(table: RealArray, rows: IndexArray, weights: FloatArray) -> FloatArray:
    def sum_slice(row_slice: slice) -> FloatArray:
        total = np.zeros(table.shape[1])
        tiles.accumulate_rows(table, rows[row_slice], weights[row_slice], total)
        return total

    estimated_nanoseconds = 0.03 * len(rows) * table[:1].nbytes
    return np.sum(map_slices_parallel(sum_slice, len(rows), estimated_nanoseconds), axis=0)
