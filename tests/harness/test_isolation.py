"""A Python solver that crashes, hangs, prints or starts processes cannot harm svmqp, or outlive it."""

import ctypes
import os
import signal
import subprocess
import sys
import threading

import numba
import psutil
import pytest

from svmqp import Problem
from svmqp.harness import ResultKind, process, start_solver, worker
from svmqp.harness.results import MAX_STDERR_BYTES
from svmqp.harness.timeouts import CallTimer
from tests.support.shared_clock import SharedClock
from tests.support.waiting import TIMEOUT_SECONDS, ManualClock, is_running, wait_until, wait_until_exited

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and a C library to call")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")

# Only a solver that never answers gets this timeout, so the result does not depend on the machine's speed.
HANG_TIMEOUT = 0.2
IDLE_PROGRAM = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


def block_forever():
    threading.Event().wait()


def flood_stdout():
    while True:
        print("x" * 100_000)


def refuse_problem():
    raise NotImplementedError("too few rows")


def print_fake_replies():
    print('{"refused": "from Python"}')
    os.write(1, b'\xff{"refused": "from C"}\n')


# What `perform_action` does. The problem's C selects the entry.
ACTIONS = {
    "answer": lambda: None,
    "segfault": lambda: ctypes.string_at(0),
    "exit": lambda: os._exit(3),
    "sys.exit": lambda: sys.exit(4),
    "raise": lambda: 1 / 0,
    "refuse": refuse_problem,
    "read-stdin": input,
    "block": block_forever,
    "loop-holding-gil": lambda: sum(range(10**18)),
    "flood": flood_stdout,
    "print": print_fake_replies,
}


def make_problem_for_action(action):
    return Problem.svc([[0.0], [1.0]], [-1, 1], C=1 + list(ACTIONS).index(action))


ANSWERED_PROBLEM = make_problem_for_action("answer")


def perform_action(problem):
    """Perform the problem's action, and return this process's id as the bias."""
    list(ACTIONS.values())[int(problem.C) - 1]()
    return [0, 0], os.getpid()


def get_worker_pid(client):
    return int(client.solve(ANSWERED_PROBLEM).solution.bias)


def load_solver_with_thread():
    threading.Thread(target=block_forever, daemon=True).start()
    return perform_action


class ThreadStartingSolver:
    """Unpickling it starts a thread, so the worker cannot serve from a fork, as on macOS and Windows."""

    def __reduce__(self):
        return load_solver_with_thread, ()

    def __call__(self, problem): ...


@pytest.fixture(scope="module", params=[perform_action, ThreadStartingSolver()], ids=["fork", "no-fork"])
def client(request):
    with start_solver(request.param, TIMEOUT_SECONDS, warm_up_seconds=0) as client:
        yield client


@pytest.mark.parametrize(
    ("action", "expected_message"),
    [pytest.param("segfault", "SIGSEGV", marks=posix_only), ("exit", "status 3")],
)
def test_crash_restarts_worker(client, action, expected_message):
    original_pid = get_worker_pid(client)

    result = client.solve(make_problem_for_action(action))

    assert result.kind == ResultKind.CRASH
    assert expected_message in result.message
    assert len(result.stderr) <= MAX_STDERR_BYTES
    assert get_worker_pid(client) != original_pid
    assert wait_until_exited([original_pid])


@pytest.mark.parametrize("action", ["block", "loop-holding-gil", "flood"])
def test_hang_restarts_worker(client, action):
    original_pid = get_worker_pid(client)

    result = client.solve(make_problem_for_action(action), timeout=HANG_TIMEOUT)

    assert result.kind == ResultKind.TIMEOUT
    assert "no answer in 0.2 s" in result.message
    assert len(result.stderr) <= MAX_STDERR_BYTES
    assert get_worker_pid(client) != original_pid
    assert wait_until_exited([original_pid])


@pytest.mark.parametrize(
    ("action", "expected_kind", "expected_message"),
    [
        ("sys.exit", ResultKind.RAISED, "SystemExit: 4"),
        ("raise", ResultKind.RAISED, "ZeroDivisionError"),
        ("refuse", ResultKind.REFUSED, "too few rows"),
        ("read-stdin", ResultKind.RAISED, "EOFError"),
    ],
)
def test_exception_keeps_worker(client, action, expected_kind, expected_message):
    original_pid = get_worker_pid(client)

    result = client.solve(make_problem_for_action(action))

    assert result.kind == expected_kind
    assert expected_message in result.message
    assert len(result.stderr) <= 2 * MAX_STDERR_BYTES  # its output and the traceback
    assert get_worker_pid(client) == original_pid


@posix_only
def test_printed_output_goes_to_stderr_of_same_call(client):
    result = client.solve(make_problem_for_action("print"))

    assert result.kind == ResultKind.ANSWER
    assert "from Python" in result.stderr
    assert "from C" in result.stderr
    assert client.solve(ANSWERED_PROBLEM).stderr == ""


def test_traceback_shows_solver_source(client):
    assert '"raise": lambda: 1 / 0' in client.solve(make_problem_for_action("raise")).stderr


def test_exceeded_memory_limit_is_crash(client, monkeypatch):
    client.solve(ANSWERED_PROBLEM)
    monkeypatch.setattr(process, "MAX_MEMORY_FRACTION", 0)

    result = client.solve(make_problem_for_action("block"))

    assert result.kind == ResultKind.CRASH
    assert result.is_out_of_memory
    assert "memory" in result.message


def test_restart_discards_solver_state():
    problems = []

    def count_calls(problem):
        problems.append(problem)
        return [0, 0], len(problems)

    with start_solver(count_calls) as client:
        assert client.solve(ANSWERED_PROBLEM).solution.bias == 1
        assert client.solve(ANSWERED_PROBLEM).solution.bias == 2
        client.restart()
        assert client.solve(ANSWERED_PROBLEM).solution.bias == 1


def test_warm_up_applies_to_first_call_after_each_start(tmp_path):
    clock = SharedClock(tmp_path)
    # In simulated seconds. It is so large that real time excluded for imports makes no difference.
    timeout = 1000

    def solve_slowly(problem):
        clock.advance_and_wait(10 * timeout)
        return [0, 0], 0

    with start_solver(solve_slowly, timeout, warm_up_seconds=20 * timeout, clock=clock) as client:
        kinds = [client.solve(ANSWERED_PROBLEM).kind for _ in range(3)]

    assert kinds == [ResultKind.ANSWER, ResultKind.TIMEOUT, ResultKind.ANSWER]


BLOCKING_MODULE = """
import os
from tests.support.waiting import wait_until

wait_until(lambda: os.path.exists({marker_path!r}))
"""


def test_import_during_later_call_is_excluded_from_timeout(tmp_path, monkeypatch):
    # The import finishes only once the client has been told to exclude its time.
    marker_path = tmp_path / "excluded"
    (tmp_path / "blocking_module.py").write_text(BLOCKING_MODULE.format(marker_path=str(marker_path)))
    monkeypatch.syspath_prepend(tmp_path)
    excluded_durations = []

    def record_exclusion(timer, seconds):
        excluded_durations.append(seconds)
        marker_path.touch()

    def import_in_later_call(problem):
        if problem.C != ANSWERED_PROBLEM.C:
            __import__("blocking_module")
        return [0, 0], 0

    with start_solver(import_in_later_call, clock=ManualClock()) as client:
        client.solve(ANSWERED_PROBLEM)
        monkeypatch.setattr(CallTimer, "exclude_time", record_exclusion)
        result = client.solve(ANSWERED_PROBLEM.replace(C=2))

    assert result.kind == ResultKind.ANSWER
    assert sum(excluded_durations) > 0


def test_compilation_modules_include_numba_compiler():
    assert numba.njit(lambda: 0).compile.__module__ in worker.COMPILATION_MODULES


SPAWNING_PROBLEM = Problem.svc([[0], [1], [2]], [0, 1, 1])


def spawn_or_perform_action(problem):
    """For `SPAWNING_PROBLEM`, start a detached process and return its id as the bias."""
    if problem.n == SPAWNING_PROBLEM.n:
        return [0, 0, 0], subprocess.Popen(IDLE_PROGRAM, start_new_session=True).pid
    return perform_action(problem)


def test_close_kills_detached_process():
    with start_solver(spawn_or_perform_action, TIMEOUT_SECONDS) as client:
        pid = int(client.solve(SPAWNING_PROBLEM).solution.bias)
        client.solve(ANSWERED_PROBLEM)
        assert is_running(pid)

    assert wait_until_exited([pid])


@pytest.mark.parametrize("action", ["block", pytest.param("exit", marks=linux_only)])
def test_hang_or_crash_kills_detached_process(action):
    with start_solver(spawn_or_perform_action, TIMEOUT_SECONDS) as client:
        pid = int(client.solve(SPAWNING_PROBLEM).solution.bias)
        assert is_running(pid)

        client.solve(make_problem_for_action(action), timeout=HANG_TIMEOUT)

        assert wait_until_exited([pid])


# Each script makes the file "started" once its solver is running. A test runner may ignore SIGINT, which its
# children would inherit, so they restore the handler.
BUSY_SOLVER_SCRIPT = f"""
import signal, subprocess, svmqp
from svmqp.harness import start_solver

def solve(problem):
    subprocess.Popen({IDLE_PROGRAM!r})
    open("started", "w").close()
    sum(range(10**18))

signal.signal(signal.SIGINT, signal.default_int_handler)
with start_solver(solve, timeout=600) as client:
    client.solve(svmqp.Problem.svc([[0], [1]], [0, 1]))
"""
TEMPORARY_FILE_SCRIPT = """
import signal, time
from svmqp.harness import Command, start_solver

signal.signal(signal.SIGINT, signal.default_int_handler)
with start_solver(Command('''touch "$TMPDIR/scratch"; echo '{"protocol": 1}'; touch started; sleep 600''')):
    time.sleep(600)
"""


@pytest.fixture
def start_script(tmp_path):
    """A function that runs a script in `tmp_path` until its solver has started, and returns its Popen."""
    owners = []

    def start_owner(script, environment=None):
        argv = [sys.executable, "-c", script]
        owner = subprocess.Popen(argv, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL)
        owners.append(owner)
        wait_until(lambda: (tmp_path / "started").exists() or owner.poll() is not None)
        assert owner.poll() is None
        return owner

    yield start_owner
    for owner in owners:
        owner.kill()
        owner.wait()


def list_descendant_pids(owner):
    return [child.pid for child in psutil.Process(owner.pid).children(recursive=True)]


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_signal_to_svmqp_leaves_no_process(signal_name, start_script):
    owner = start_script(BUSY_SOLVER_SCRIPT)
    descendant_pids = list_descendant_pids(owner)
    assert len(descendant_pids) >= 3

    owner.send_signal(signal.Signals[signal_name])

    assert wait_until_exited([owner.pid, *descendant_pids])


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_signal_to_svmqp_leaves_no_temporary_file(signal_name, start_script, tmp_path):
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    owner = start_script(TEMPORARY_FILE_SCRIPT, {**os.environ, "TMPDIR": str(temporary_directory)})
    descendant_pids = list_descendant_pids(owner)
    assert list(temporary_directory.glob("*/scratch"))

    owner.send_signal(signal.Signals[signal_name])

    assert wait_until_exited([owner.pid, *descendant_pids])
    assert list(temporary_directory.iterdir()) == []
