"""The process that runs a Python solver.

It reads base64 pickles from stdin, one on each line: first the solver, then a problem with its fit options
for each call. It writes only JSON objects, one on each line:

    capabilities, fork_pid    the solver is ready; fork_pid is null unless a fork of the worker serves it
    error, is_unpicklable     the solver cannot be loaded
    excluded_seconds          the current call spent this time importing or compiling
    kind, ...                 a `SolverResult`, which ends the call
    exit_status               the serving fork has exited, and a new one is about to send its capabilities

On Linux the worker loads the solver once and serves from a fork. A restart then needs only another fork.
"""

import base64
import contextlib
import faulthandler
import importlib
import os
import pickle
import select
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import IO, Any, NoReturn

import psutil

from svmqp.base.errors import InputError
from svmqp.compat.numba import DISPATCHER_MODULE_NAME
from svmqp.core import Problem
from svmqp.harness import protocol, watchdog
from svmqp.harness.adapters.base import Adapter
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.loading import create_adapter
from svmqp.harness.pickling import UnpicklableError, unpack_solver
from svmqp.harness.results import (
    MAX_MESSAGE_CHARACTERS,
    MAX_STDERR_BYTES,
    RefusalError,
    ResultKind,
    SolverResult,
)
from svmqp.harness.watchdog import STDERR_DESCRIPTOR, STDIN_DESCRIPTOR, STDOUT_DESCRIPTOR
from svmqp.render.messages.harness import format_raised_exception

# This environment variable is set while the solver is imported, to detect a module that starts a test.
LOADING_ENV_VARIABLE = "SVMQP_LOADING_SOLVER"
EXIT_STATUS_PREFIX = b'{"exit_status"'
# A call with a frame in one of these modules is importing or compiling.
COMPILATION_MODULES = (
    "importlib._bootstrap",
    DISPATCHER_MODULE_NAME,
    "jax._src.compiler",
    "torch._dynamo.convert_frame",
)
_STACK_SAMPLE_SECONDS = 0.05
_DISCARD_CHUNK_BYTES = 1 << 16


def main() -> None:
    # The arguments were svmqp's sys.path. A solver that parses its command line must not see them.
    del sys.argv[1:]
    run_worker(lambda requests: unpack_solver(base64.b64decode(requests.readline())))


def run_worker(load_solver: Callable[[IO[bytes]], Any]) -> NoReturn:
    """Serve the solver that `load_solver` returns. `load_solver` is passed the request stream."""
    requests, replies = _redirect_standard_streams()
    try:
        os.environ[LOADING_ENV_VARIABLE] = "1"
        adapter = create_adapter(load_solver(requests))
        del os.environ[LOADING_ENV_VARIABLE]
    except BaseException as error:
        is_unpicklable = isinstance(error, UnpicklableError)
        _send_message(replies, {"error": _describe_load_error(error), "is_unpicklable": is_unpicklable})
        os._exit(1)
    if not _prepare_to_fork():
        _serve_requests(adapter, requests, replies, fork_pid=None)
    while (pid := os.fork()) != 0:
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        watchdog.kill_descendants()
        _discard_pending_input(requests)
        replies.write(b"\n")  # ends a line that the fork may have left incomplete
        _send_message(replies, {"exit_status": status})
    _serve_requests(adapter, requests, replies, fork_pid=os.getpid())


def call_adapter(adapter: Adapter, problem: Problem, fit_options: FitOptions) -> SolverResult:
    """Call the solver. An exception becomes a result, with the solver's frames of the traceback."""
    try:
        return adapter.solve(problem, fit_options)
    except RefusalError as error:
        return SolverResult(ResultKind.REFUSED, str(error)[:MAX_MESSAGE_CHARACTERS])
    except (Exception, SystemExit) as error:
        description = _describe_exception(error)
        frame_lines = traceback.format_list(_extract_solver_frames(error))
        traceback_text = "".join(["Traceback (most recent call last):\n", *frame_lines, description])
        return SolverResult(
            ResultKind.RAISED,
            format_raised_exception(description),
            # svmqp and cvxpy each raise a class of this name when a QP solver does not converge.
            is_convergence_error=any(base.__name__ == "SolverError" for base in type(error).__mro__),
            is_out_of_memory=isinstance(error, MemoryError),
            stderr=traceback_text[-MAX_STDERR_BYTES:],
        )


def _redirect_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Return private streams for the requests and the replies, and send stdout to stderr.

    The solver can then print, from Python or from C, without corrupting the replies.
    """
    requests = os.fdopen(os.dup(STDIN_DESCRIPTOR), "rb")
    replies = os.fdopen(os.dup(STDOUT_DESCRIPTOR), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN_DESCRIPTOR)
    os.dup2(STDERR_DESCRIPTOR, STDOUT_DESCRIPTOR)
    sys.stderr = os.fdopen(
        STDERR_DESCRIPTOR, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False
    )
    sys.stdout = sys.stderr
    faulthandler.enable(STDERR_DESCRIPTOR, all_threads=False)
    return requests, replies


def _prepare_to_fork() -> bool:
    """Return whether a fork can serve the solver, and if so become the subreaper of its descendants."""
    # A fork copies only one thread, and a restart would kill the processes that loading the solver started.
    if psutil.Process().num_threads() > 1 or watchdog.list_descendants():
        return False
    # This succeeds only on Linux. It also rules out macOS, whose frameworks do not survive a fork.
    return watchdog.enable_subreaper()


def _discard_pending_input(requests: IO[bytes]) -> None:
    """Discard the part of a request that the last fork did not read. Exit if the client has closed stdin."""
    while select.select([requests], [], [], 0)[0]:
        if not os.read(requests.fileno(), _DISCARD_CHUNK_BYTES):
            os._exit(0)


def _serve_requests(
    adapter: Adapter, requests: IO[bytes], replies: IO[bytes], *, fork_pid: int | None
) -> NoReturn:
    monitor = _CompilationMonitor(replies)
    try:
        _send_message(replies, {"capabilities": adapter.capabilities.to_dict(), "fork_pid": fork_pid})
        for line in requests:
            with monitor.watch_call():
                problem, fit_options = pickle.loads(base64.b64decode(line))
                result = call_adapter(adapter, problem, fit_options)
            _send_message(replies, result.to_dict())
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


class _CompilationMonitor:
    """Samples the solver's stack, and reports the time that a call spends importing or compiling."""

    def __init__(self, replies: IO[bytes]) -> None:
        self._replies = replies
        self._solver_thread_id = threading.get_ident()
        self._call_start_time = 0.0
        self._call_in_progress = threading.Event()
        # The lock keeps a report from being written together with, or after, the result of its call.
        self._reply_lock = threading.Lock()
        threading.Thread(target=self._sample_stack, daemon=True).start()

    @contextlib.contextmanager
    def watch_call(self) -> Iterator[None]:
        self._call_start_time = time.monotonic()
        self._call_in_progress.set()
        yield
        with self._reply_lock:
            self._call_in_progress.clear()

    def _sample_stack(self) -> None:
        while self._call_in_progress.wait():
            interval_start_time = time.monotonic()
            time.sleep(_STACK_SAMPLE_SECONDS)
            with self._reply_lock:
                if self._call_in_progress.is_set() and self._is_compiling():
                    seconds = time.monotonic() - max(interval_start_time, self._call_start_time)
                    _send_message(self._replies, {"excluded_seconds": seconds})

    def _is_compiling(self) -> bool:
        stack = traceback.walk_stack(sys._current_frames()[self._solver_thread_id])
        return any(frame.f_globals.get("__name__") in COMPILATION_MODULES for frame, _ in stack)


def _send_message(replies: IO[bytes], message: dict[str, Any]) -> None:
    replies.write(protocol.encode_line(message))
    replies.flush()


def _describe_load_error(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    description = f"it raised {_describe_exception(error)}"
    source_frames = [frame for frame in _extract_solver_frames(error) if frame.line]
    if source_frames:
        description += f" ({source_frames[-1].filename}, line {source_frames[-1].lineno})"
    return description


def _describe_exception(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip().rstrip(":")[:MAX_MESSAGE_CHARACTERS]


def _extract_solver_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return the frames of the traceback, except those of the harness and of importlib."""
    hidden_directories = (os.path.dirname(__file__) + os.sep, os.path.dirname(importlib.__file__) + os.sep)
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(hidden_directories)]
