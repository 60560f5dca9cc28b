"""A solver's process: lines to its stdin, lines from its stdout, and a shutdown that leaves no process.

Each pipe has a thread, because Windows cannot poll a pipe, and so that no solver can block svmqp.
"""

import contextlib
import json
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple, NoReturn, Self

import psutil

from svmqp.base import limits
from svmqp.base.deadline import Deadline
from svmqp.harness import watchdog
from svmqp.harness.results import MAX_STDERR_BYTES
from svmqp.harness.timeouts import CallTimer

# An endless loop that allocates would exhaust the machine's memory before it timed out.
MAX_MEMORY_FRACTION = 0.5
_MAX_QUEUED_LINES = 4
_QUEUE_POLL_SECONDS = 0.02
_KILL_TIMEOUT_SECONDS = 6.0
_THREAD_JOIN_SECONDS = 1.0
_STDERR_CHUNK_BYTES = 1 << 16
_STDERR_DRAIN_SECONDS = 0.05
_STDERR_POLL_SECONDS = 0.0002
_RUNNABLE_STATUSES = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class ProcessActivity(NamedTuple):
    """A sample of all the processes of one solver."""

    cpu_seconds: float
    is_runnable: bool  # whether any is running, or waiting for a processor or a disk
    max_resident_bytes: int


class SolverProcess:
    """A watchdog process, whose descendants are the solver. Create one with `spawn` or `fork`.

    Attributes
    ----------
    pid : int
        The process id of the watchdog.
    stderr_byte_count : int
        The number of bytes written to stderr since the last `take_stderr`.
    exceeded_memory_limit : bool
        Whether `wait_for_line` saw a process use more than `MAX_MEMORY_FRACTION` of the machine's memory.
    """

    def __init__(self, pid: int, wait: Callable[[float], Any], stdin: Any, stdout: Any, stderr: Any) -> None:
        self.pid = pid
        self.stderr_byte_count = 0
        self.exceeded_memory_limit = False
        self._wait_function = wait
        self._exit_status: int | None = None
        self._is_stopped = False
        self._stderr = stderr
        self._stderr_tail = b""
        self._stderr_lock = threading.Lock()
        self._stdout_lines: queue.Queue[bytes] = queue.Queue(_MAX_QUEUED_LINES)
        self._stdin_lines: queue.Queue[bytes | None] = queue.Queue()  # None closes stdin
        self._threads = [
            threading.Thread(target=self._write_stdin, args=(stdin,), daemon=True),
            threading.Thread(target=self._read_stdout, args=(stdout,), daemon=True),
            threading.Thread(target=self._read_stderr, args=(stderr,), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    @classmethod
    def spawn(cls, command: str | list[str], environment: Mapping[str, str] | None = None) -> Self:
        """Run an argument list, or a string in the shell, in a new session that Ctrl-C does not reach."""
        child = subprocess.Popen(
            [sys.executable, "-P", watchdog.__file__, str(os.getpid()), json.dumps(command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        return cls(child.pid, child.wait, child.stdin, child.stdout, child.stderr)

    @classmethod
    def fork(cls, serve: Callable[[], object]) -> Self:
        """Run `serve` in a fork of this process. This needs `os.fork`."""
        owner_pid = os.getpid()
        child_stdin, parent_stdin = os.pipe()
        parent_stdout, child_stdout = os.pipe()
        parent_stderr, child_stderr = os.pipe()
        child_descriptors = (child_stdin, child_stdout, child_stderr)
        # Python warns about a fork in a process that has threads.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if pid == 0:
            parent_descriptors = (parent_stdin, parent_stdout, parent_stderr)
            _run_forked_watchdog(owner_pid, serve, child_descriptors, parent_descriptors)
        for descriptor in child_descriptors:
            os.close(descriptor)
        return cls(
            pid,
            psutil.Process(pid).wait,
            stdin=os.fdopen(parent_stdin, "wb"),
            stdout=os.fdopen(parent_stdout, "rb"),
            stderr=os.fdopen(parent_stderr, "rb"),
        )

    @property
    def is_sending(self) -> bool:
        """Whether a line given to `send_line` has not yet been written in full."""
        return self._stdin_lines.unfinished_tasks > 0

    def send_line(self, line: bytes) -> None:
        self._stdin_lines.put(line)

    def receive_line(self, timeout: float) -> bytes | None:
        """Return the next line that is not blank, b"" at the end of stdout, or None after `timeout`."""
        try:
            return self._stdout_lines.get(timeout=timeout)
        except queue.Empty:
            return None

    def wait_for_line(self, timer: CallTimer) -> bytes | None:
        """Return a line as `receive_line` does, or None if `timer` expires or memory exceeds the limit."""
        while not self.exceeded_memory_limit and (poll_seconds := timer.poll_seconds) > 0:
            line = self.receive_line(poll_seconds)
            if line is not None:
                return line
            activity = self.sample_activity()
            timer.record_activity(activity.cpu_seconds, activity.is_runnable)
            max_bytes = MAX_MEMORY_FRACTION * psutil.virtual_memory().total
            self.exceeded_memory_limit = activity.max_resident_bytes > max_bytes
        return self.receive_line(0)

    def take_stderr(self) -> str:
        """Return the last `MAX_STDERR_BYTES` that were written to stderr since the previous call."""
        if not (psutil.WINDOWS or self._is_stopped):
            # Output that precedes a reply belongs to that reply, so let the reading thread drain the pipe.
            deadline = Deadline(_STDERR_DRAIN_SECONDS)
            while _poll_pipe(self._stderr, block=False) and not deadline.is_expired:
                time.sleep(_STDERR_POLL_SECONDS)
        with self._stderr_lock:
            tail = self._stderr_tail
            self._stderr_tail = b""
            self.stderr_byte_count = 0
        return tail.decode(errors="replace")

    def sample_activity(self) -> ProcessActivity:
        cpu_seconds = 0.0
        is_runnable = False
        max_resident_bytes = 0
        for process in watchdog.list_descendants(self.pid):
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                cpu_seconds += times.user + times.system + times.children_user + times.children_system
                max_resident_bytes = max(max_resident_bytes, process.memory_info().rss)
                # Windows reports every process as running.
                is_runnable |= not psutil.WINDOWS and process.status() in _RUNNABLE_STATUSES
        return ProcessActivity(cpu_seconds, is_runnable, max_resident_bytes)

    def stop(self, exit_timeout: float = 0.0) -> int | None:
        """Close stdin, wait `exit_timeout` seconds, and kill every process of the solver.

        Return the exit status if the solver exited by itself, and otherwise None.
        """
        if self._is_stopped:
            return self._exit_status
        self._is_stopped = True
        self._stdin_lines.put(None)
        try:
            self._exit_status = self._wait_for_exit(exit_timeout)
        finally:
            self._kill_processes()
        deadline = Deadline(_THREAD_JOIN_SECONDS)
        for thread in self._threads:
            thread.join(deadline.remaining_seconds)
        return self._exit_status

    def _wait_for_exit(self, timeout: float) -> int | None:
        try:
            return self._wait_function(timeout)
        except subprocess.TimeoutExpired, psutil.TimeoutExpired:
            return None

    def _kill_processes(self) -> None:
        if self._exit_status is None:
            self._terminate_watchdog()
            self._wait_for_exit(_KILL_TIMEOUT_SECONDS)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)  # in case the solver killed its watchdog
        self._wait_for_exit(_KILL_TIMEOUT_SECONDS)

    def _terminate_watchdog(self) -> None:
        """Make the watchdog kill the solver, remove its temporary files and exit."""
        if psutil.WINDOWS:
            # Windows runs no signal handler, but the watchdog also cleans up when its descendants exit.
            watchdog.kill_processes(watchdog.list_descendants(self.pid))
        else:
            with contextlib.suppress(OSError):
                os.kill(self.pid, signal.SIGTERM)

    def _write_stdin(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            for line in iter(self._stdin_lines.get, None):
                pipe.write(line)
                pipe.flush()
                self._stdin_lines.task_done()

    def _read_stdout(self, pipe: IO[bytes]) -> None:
        with pipe:
            while not self._is_stopped:
                # With one more byte than the limit, `protocol.decode_line` can tell that a line is too long.
                line = pipe.readline(limits.MAX_PROTOCOL_LINE_BYTES + 1)
                is_blank = line.isspace() and len(line) <= limits.MAX_PROTOCOL_LINE_BYTES
                if not is_blank:
                    self._enqueue_stdout_line(line)
                if not line:
                    return

    def _enqueue_stdout_line(self, line: bytes) -> None:
        while not self._is_stopped:
            with contextlib.suppress(queue.Full):
                self._stdout_lines.put(line, timeout=_QUEUE_POLL_SECONDS)
                return

    def _read_stderr(self, pipe: IO[bytes]) -> None:
        with pipe:
            while True:
                # The lock keeps `take_stderr` from running between a read and its recording. Windows cannot
                # wait for a pipe without reading it, and a read that blocks must not hold the lock.
                has_data = not psutil.WINDOWS and _poll_pipe(pipe, block=True)
                with self._stderr_lock if has_data else contextlib.nullcontext():
                    chunk = os.read(pipe.fileno(), _STDERR_CHUNK_BYTES)
                    self.stderr_byte_count += len(chunk)
                    self._stderr_tail = (self._stderr_tail + chunk)[-MAX_STDERR_BYTES:]
                if not chunk:
                    return


def _run_forked_watchdog(
    owner_pid: int,
    serve: Callable[[], object],
    child_descriptors: tuple[int, int, int],
    parent_descriptors: tuple[int, int, int],
) -> NoReturn:
    """Become the watchdog of a further fork that runs `serve` with `child_descriptors` as its streams."""

    def launch_solver() -> Callable[[], int]:
        pid = os.fork()
        if pid == 0:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            serve()
            os._exit(0)
        return lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    try:
        os.setsid()
        for standard_descriptor, descriptor in enumerate(child_descriptors):
            os.dup2(descriptor, standard_descriptor)
        for descriptor in (*child_descriptors, *parent_descriptors):
            os.close(descriptor)
        watchdog.run_watchdog(owner_pid, launch_solver)
    except BaseException:
        os.write(watchdog.STDERR_DESCRIPTOR, traceback.format_exc().encode())
    finally:
        # A fork must never return to the caller's code.
        os._exit(1)


def _poll_pipe(pipe: IO[bytes], *, block: bool) -> bool:
    """Return whether a read from `pipe` would return at once."""
    poller = select.poll()
    try:
        poller.register(pipe, select.POLLIN)
    except ValueError:  # another thread has closed the pipe
        return False
    return bool(poller.poll(None if block else 0))
