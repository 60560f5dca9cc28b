"""Run functions that release the GIL on a shared thread pool, and control BLAS's own threads."""

import ctypes
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from itertools import pairwise
from typing import Any

from svmqp.base.floating_point import detect_floating_point_fault
from svmqp.base.settings import get_thread_count

_MIN_THREAD_NANOSECONDS = 150_000  # less work than this does not repay waking a thread
_SINGLE_THREAD_BLAS_PRODUCTS = 1 << 18  # BLAS uses one thread for fewer multiplications than this
_SIMD_ALIGNMENT = 8  # rows

_blas_lock = threading.RLock()
_sched_getcpu = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else None


def map_parallel[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `function` of each item, in order. The calling thread is one of the workers.

    A new thread keeps the floating-point mode of its creator, so none is created in a faulty mode.
    """
    if len(items) < 2 or (thread_count := get_thread_count()) == 1 or detect_floating_point_fault():
        return [function(item) for item in items]

    results: dict[int, Result] = {}
    pending_indices = iter(range(len(items)))
    caller_core = _get_current_core()

    def process_items() -> None:
        for index in pending_indices:
            results[index] = function(items[index])

    def run_worker() -> None:
        _move_from_core(caller_core)
        process_items()

    pool = _get_thread_pool(thread_count - 1, os.getpid())
    worker_count = min(thread_count, len(items)) - 1
    futures = [pool.submit(copy_context().run, run_worker) for _ in range(worker_count)]
    try:
        process_items()
    finally:
        deque(pending_indices, maxlen=0)  # after an error or Ctrl-C, no worker starts another item
    for future in futures:
        # Never wait for a task that has not started: in a nested call, its thread may be this one.
        if not future.cancel():
            future.result()
    return [results[index] for index in range(len(items))]


def map_slices_parallel[Result](
    function: Callable[[slice], Result], row_count: int, estimated_nanoseconds: float, alignment: int = 1
) -> list[Result]:
    """Split range(row_count) into at most one slice for each thread, and return `function` of each slice.

    `estimated_nanoseconds` is the cost of the entire range, and limits the number of slices. Each slice
    starts at a multiple of `alignment`.
    """
    if estimated_nanoseconds < 2 * _MIN_THREAD_NANOSECONDS or row_count <= alignment:
        return [function(slice(0, row_count))]
    slice_count = min(
        get_thread_count(),
        int(estimated_nanoseconds / _MIN_THREAD_NANOSECONDS),
        math.ceil(row_count / alignment),
    )
    starts = [round(row_count * index / slice_count / alignment) * alignment for index in range(slice_count)]
    return map_parallel(function, [slice(start, stop) for start, stop in pairwise([*starts, row_count])])


def map_blocks_parallel[Result](
    function: Callable[[slice], Result],
    row_count: int,
    max_block_size: int,
    products_per_row: int,
    parallel: bool = True,
) -> list[Result]:
    """Split range(row_count) into equal blocks, and return `function` of each block.

    `products_per_row` is the number of multiplications that one row costs. BLAS is limited to the calling
    thread, because its own threads would compete with ours and may be in another floating-point mode.
    """
    if row_count <= max_block_size and row_count * products_per_row < _SINGLE_THREAD_BLAS_PRODUCTS:
        return [function(slice(0, row_count))]
    thread_count = get_thread_count()
    block_count = math.ceil(row_count / (max_block_size * thread_count)) * thread_count
    block_size = max(1, math.ceil(row_count / (block_count * _SIMD_ALIGNMENT))) * _SIMD_ALIGNMENT
    blocks = [slice(start, min(start + block_size, row_count)) for start in range(0, row_count, block_size)]
    with limit_blas_threads(1):
        if parallel:
            return map_parallel(function, blocks)
        return [function(block) for block in blocks]


@contextmanager
def limit_blas_threads(thread_count: int) -> Iterator[None]:
    """Limit BLAS to `thread_count` threads. The limit is process-wide, so one caller at a time sets it."""
    if not _blas_lock.acquire(blocking=False):
        yield
        return
    try:
        with _get_blas_controller().limit(limits=thread_count):
            yield
    finally:
        _blas_lock.release()


@cache
def _get_blas_controller() -> Any:
    import scipy.linalg  # noqa: F401  (scipy has a second BLAS, which threadpoolctl finds only once loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _get_thread_pool(worker_count: int, pid: int) -> ThreadPoolExecutor:
    # The process id is part of the cache key, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(worker_count, thread_name_prefix=f"svmqp-{pid}")


def _get_current_core() -> int:
    """Return the index of the core that runs this thread, or -1 where the platform does not tell."""
    if _sched_getcpu is None:
        return -1
    return int(_sched_getcpu())


def _move_from_core(core: int) -> None:
    """Move this thread to another core if it runs on `core`.

    Linux often wakes a thread on the core of the thread that woke it, even if another core is idle.
    """
    if core < 0 or _get_current_core() != core:
        return
    allowed_cores = os.sched_getaffinity(0)
    if len(allowed_cores) > 1:
        with suppress(OSError):  # a sandbox may forbid changing the affinity
            os.sched_setaffinity(0, allowed_cores - {core})
            os.sched_setaffinity(0, allowed_cores)
