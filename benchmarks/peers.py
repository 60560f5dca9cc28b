"""Time the peers, which are the other SVM libraries.

Each peer runs in a separate process, because a native solver can be stopped only by killing it.
"""

import multiprocessing
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection
from multiprocessing.context import BaseContext
from typing import Any, NamedTuple

from benchmarks.tables import format_duration
from benchmarks.timing import TimedCall, time_call
from benchmarks.workloads import Workload
from svmqp.base.inputs import FloatArray, Matrix


class Peer(NamedTuple):
    """A library, and the module through which it has scikit-learn's interface."""

    name: str
    module_name: str


LIBSVM = Peer("LIBSVM", "sklearn.svm")
LIBLINEAR = Peer("LIBLINEAR", "sklearn.svm")
ONEDAL = Peer("oneDAL", "sklearnex.svm")
HAS_ONEDAL = find_spec("sklearnex") is not None
KERNEL_PEERS = (ONEDAL, LIBSVM) if HAS_ONEDAL else (LIBSVM,)

_TIMEOUT_SECONDS = 60.0
# Several peers get short timeouts first, so that one does not run for a minute where another needs seconds.
_INCREASING_TIMEOUTS = (_TIMEOUT_SECONDS / 15, _TIMEOUT_SECONDS / 4, _TIMEOUT_SECONDS)
# A peer is stopped once it exceeds the best time so far by this factor plus this margin.
_SLOWER_FACTOR = 1.2
_SLOWER_MARGIN_SECONDS = 0.1


class PeerTiming(NamedTuple):
    """The time and the return value of the fastest peer.

    If every peer timed out, `peer` and `result` are None, and `seconds` is a lower bound.
    """

    peer: Peer | None
    seconds: float
    result: Any

    @property
    def timed_out(self) -> bool:
        return self.peer is None

    def format_cell(self) -> str:
        if self.peer is None:
            return f"over {format_duration(self.seconds)}"
        return f"{self.peer.name} {format_duration(self.seconds)}"


def time_fastest_peer(peers: Sequence[Peer], workload: Workload, X: Matrix, y: FloatArray) -> PeerTiming:
    timeouts = _INCREASING_TIMEOUTS if len(peers) > 1 else (_TIMEOUT_SECONDS,)
    for timeout in timeouts:
        fastest = PeerTiming(None, timeout, None)
        for peer in peers:
            peer_timeout = min(_SLOWER_FACTOR * fastest.seconds + _SLOWER_MARGIN_SECONDS, timeout)
            timing = _time_peer(peer, workload, X, y, peer_timeout)
            if timing is not None and timing.seconds < fastest.seconds:
                fastest = PeerTiming(peer, timing.seconds, timing.result)
        if not fastest.timed_out:
            break
    return fastest


def _time_peer(peer: Peer, workload: Workload, X: Matrix, y: FloatArray, timeout: float) -> TimedCall | None:
    """Return the timing of `workload` on `peer`, or None if its first repeat exceeds `timeout` seconds."""
    context = _get_process_context()
    connection, worker_connection = context.Pipe()
    worker = context.Process(target=_run_worker, args=(worker_connection, peer, workload), daemon=True)
    worker.start()
    worker_connection.close()
    try:
        connection.send((X, y))
        connection.recv()  # The first repeat starts.
        if not connection.poll(timeout):
            return None
        connection.recv()  # The first repeat has returned.
        return connection.recv()
    finally:
        worker.kill()
        worker.join()


def _run_worker(connection: Connection, peer: Peer, workload: Workload) -> None:
    warnings.simplefilter("ignore")
    library = import_module(peer.module_name)
    # A first fit starts the library's threads, which must not be timed.
    library.SVC().fit([[0.0], [1.0], [2.0], [3.0]], [0, 0, 1, 1])
    X, y = connection.recv()
    call = workload(library, X, y)
    connection.send(None)
    connection.send(time_call(call, on_first_return=lambda: connection.send(None)))


@cache
def _get_process_context() -> BaseContext:
    """Return a context whose workers start quickly: a fork server imports the peers only once."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *(peer.module_name for peer in KERNEL_PEERS)])
    return context
