"""The progress callback of long computations.

The callback is held in a context variable, so it reaches nested loops and our worker threads without
appearing in their signatures, and two threads of the caller can each have their own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """The state of a computation.

    Attributes
    ----------
    task : str
        What is running or being counted, such as "SMO steps".
    completed, total : int or None
        The number of work items that are finished, and the number in all, where known.
    metrics : dict
        Named measurements, such as the current KKT violation.
    """

    task: str
    completed: int | None
    total: int | None
    metrics: dict[str, float]


type ProgressCallback = Callable[[Progress], None]

_callback: ContextVar[ProgressCallback | None] = ContextVar("progress_callback", default=None)


def report_progress(
    task: str, completed: int | None = None, total: int | None = None, **metrics: float
) -> None:
    """Pass the state to the current callback, if any. The callback limits the rate, so call this freely."""
    callback = _callback.get()
    if callback is not None:
        callback(Progress(task, completed, total, metrics))


@contextmanager
def use_progress_callback(callback: ProgressCallback | None) -> Iterator[None]:
    """Send the progress of the work inside the `with` block to `callback`; None discards it."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)
