"""The process between svmqp and a solver.

When the solver or svmqp ends, the watchdog kills every process that the solver started and removes the
solver's temporary files. It runs as a script, and imports nothing from svmqp so that it starts quickly.
"""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from typing import NoReturn

import psutil

STDIN_DESCRIPTOR = 0
STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2

_PR_SET_CHILD_SUBREAPER = 36  # from <linux/prctl.h>
_OWNER_POLL_SECONDS = 0.1
_KILL_TIMEOUT_SECONDS = 5.0
_REAP_TIMEOUT_SECONDS = 0.01
# Exit statuses, as a shell reports them.
_SIGNAL_STATUS_OFFSET = 128
_COMMAND_NOT_FOUND_STATUS = 127


def enable_subreaper() -> bool:
    """Become the parent of each descendant whose parent dies. Return whether that worked; it needs Linux."""
    return sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def list_descendants(pid: int | None = None) -> list[psutil.Process]:
    """Return the descendants of the process `pid`, by default those of this process."""
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def kill_processes(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def kill_descendants(former_descendants: Iterable[psutil.Process] = ()) -> None:
    """Kill `former_descendants` and every descendant of this process, including those started meanwhile."""
    processes = {*former_descendants, *list_descendants()}
    end_time = time.monotonic() + _KILL_TIMEOUT_SECONDS
    while processes and time.monotonic() < end_time:
        kill_processes(processes)
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.wait(_REAP_TIMEOUT_SECONDS)
        processes = set(list_descendants())


def run_watchdog(owner_pid: int, launch_solver: Callable[[], Callable[[], int]]) -> NoReturn:
    """Start the solver, and clean up and exit when it exits, when `owner_pid` exits, or on SIGTERM.

    `launch_solver` starts the solver and returns a function that waits for its exit status. The watchdog
    exits with that status.
    """
    is_subreaper = enable_subreaper()
    # Without a subreaper, a process whose parent dies is no longer a descendant, so all are remembered.
    seen_descendants: set[psutil.Process] = set()
    exit_lock = threading.Lock()

    def clean_up_and_exit(status: int) -> NoReturn:
        exit_lock.acquire()  # never released, because the first caller ends the process
        kill_descendants(list(seen_descendants))
        shutil.rmtree(temporary_directory, ignore_errors=True)
        if status < 0:
            status = _SIGNAL_STATUS_OFFSET - status
        os._exit(ctypes.c_int32(status).value)  # a status on Windows is an unsigned 32-bit number

    def watch_owner() -> None:
        with contextlib.suppress(psutil.Error):
            owner = psutil.Process(owner_pid)
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                if not is_subreaper:
                    seen_descendants.update(list_descendants())
                time.sleep(_OWNER_POLL_SECONDS)
        clean_up_and_exit(1)

    def handle_sigterm(*_: object) -> None:
        # The handler runs in the main thread, which may hold `exit_lock`.
        threading.Thread(target=clean_up_and_exit, args=(1,)).start()

    _disable_core_dumps()
    # The lock delays a cleanup until the directory and the solver both exist.
    with exit_lock:
        signal.signal(signal.SIGTERM, handle_sigterm)
        temporary_directory = tempfile.mkdtemp(prefix="svmqp-")
        tempfile.tempdir = temporary_directory
        os.environ["TMPDIR"] = temporary_directory
        wait_for_solver = launch_solver()
    _release_protocol_pipes()
    threading.Thread(target=watch_owner, daemon=True).start()
    clean_up_and_exit(wait_for_solver())


def _disable_core_dumps() -> None:
    if sys.platform != "win32":
        import resource

        _, hard_limit = resource.getrlimit(resource.RLIMIT_CORE)
        resource.setrlimit(resource.RLIMIT_CORE, (0, hard_limit))


def _release_protocol_pipes() -> None:
    """Close this process's copies of stdin and stdout, so that they close when the solver closes them."""
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_descriptor, STDIN_DESCRIPTOR)
    os.dup2(null_descriptor, STDOUT_DESCRIPTOR)


def _launch_command(command: str | list[str]) -> Callable[[], int]:
    try:
        return subprocess.Popen(command, shell=isinstance(command, str)).wait
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr, flush=True)
        return lambda: _COMMAND_NOT_FOUND_STATUS


if __name__ == "__main__":
    run_watchdog(int(sys.argv[1]), lambda: _launch_command(json.loads(sys.argv[2])))
