"""The client of a Python solver, which runs in the worker process. `worker` describes their messages."""

import base64
import contextlib
import os
import pickle
import sys
from typing import Any

import psutil

from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.harness import protocol, worker
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.client import EXIT_STATUS_TIMEOUT_SECONDS, ProcessClient
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.loading import validate_solver
from svmqp.harness.naming import get_solver_name, get_solver_spec
from svmqp.harness.pickling import UnpicklableError, pack_solver
from svmqp.harness.process import SolverProcess
from svmqp.harness.results import ResultKind, SolverResult
from svmqp.harness.timeouts import CallTimer, TimeoutPolicy
from svmqp.render.messages import harness as messages

# The worker's arguments are this process's sys.path.
_WORKER_SCRIPT = "import sys; sys.path[:] = sys.argv[1:]; from svmqp.harness.worker import main; main()"
_FORK_EXIT_TIMEOUT_SECONDS = 5.0


class PythonClient(ProcessClient):
    """Sends a function, an estimator or a solver's name to the worker, and then each problem.

    Where the worker serves from a fork, a restart replaces only that fork.
    """

    def __init__(self, solver: Any, timeout_policy: TimeoutPolicy) -> None:
        validate_solver(solver)
        spec = get_solver_spec(solver)
        super().__init__(get_solver_name(solver), None if spec is None else [spec], timeout_policy)
        self._solver = solver
        self._payload: bytes | None = None  # None if the solver cannot be pickled
        self._serving_fork: psutil.Process | None = None

    def open(self) -> None:
        try:
            self._payload = pack_solver(self._solver)
            super().open()
        except UnpicklableError:
            if not hasattr(os, "fork"):
                raise
            self._payload = None
            super().open()

    def _launch_process(self) -> SolverProcess:
        if self._payload is None:
            return SolverProcess.fork(lambda: worker.run_worker(lambda _: self._solver))
        # Idle BLAS threads would keep the worker from forking, and do not speed up small problems.
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
        process = SolverProcess.spawn(
            [sys.executable, "-c", _WORKER_SCRIPT, *map(str, sys.path)], environment
        )
        process.send_line(base64.b64encode(self._payload) + b"\n")
        return process

    def _parse_capabilities(self, document: dict[str, Any]) -> SolverCapabilities:
        if "capabilities" not in document:
            message = str(document.get("error", "its process ended"))
            if document.get("is_unpicklable"):
                raise UnpicklableError(message)
            raise InputError(message)
        self._serving_fork = None
        if document["fork_pid"] is not None:
            with contextlib.suppress(psutil.Error):
                self._serving_fork = psutil.Process(document["fork_pid"])
        return SolverCapabilities.from_dict(document["capabilities"])

    def _stop_solver(self) -> None:
        self._is_ready = False
        if not self._kill_serving_fork():
            self._stop_process()

    def _kill_serving_fork(self) -> bool:
        """Kill the fork that holds the solver's state. Return whether the worker is starting a new one."""
        process = self._process
        fork = self._serving_fork
        self._serving_fork = None
        # A new fork would read the rest of a request that is partly written.
        if process is None or fork is None or process.is_sending:
            return False
        with contextlib.suppress(psutil.Error):
            fork.kill()
        while line := process.receive_line(_FORK_EXIT_TIMEOUT_SECONDS):
            if line.startswith(worker.EXIT_STATUS_PREFIX):
                return True
        return False

    def _exchange_messages(
        self, process: SolverProcess, timer: CallTimer, problem: Problem, fit_options: FitOptions
    ) -> SolverResult | None:
        if process.receive_line(0) is not None:
            self._stop_process()
            return SolverResult(ResultKind.CRASH, messages.format_exit_between_calls())
        request = pickle.dumps((problem, fit_options), protocol=pickle.HIGHEST_PROTOCOL)
        process.send_line(base64.b64encode(request) + b"\n")
        while line := process.wait_for_line(timer):
            try:
                result = self._handle_message(protocol.decode_line(line), process, timer)
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                self._stop_process()
                return SolverResult(ResultKind.MALFORMED, messages.format_malformed_reply(error))
            if result is not None:
                return result
        if line is None:
            return None
        status = self._stop_process(EXIT_STATUS_TIMEOUT_SECONDS)
        return SolverResult(ResultKind.CRASH, messages.format_crash(status))

    def _handle_message(
        self, message: dict[str, Any], process: SolverProcess, timer: CallTimer
    ) -> SolverResult | None:
        """Return the result of the call if the worker's `message` ends it, and otherwise None."""
        if "excluded_seconds" in message:
            timer.exclude_time(message["excluded_seconds"])
            return None
        if "exit_status" in message:
            self._serving_fork = None
            if process.is_sending:
                self._stop_process()
            return SolverResult(ResultKind.CRASH, messages.format_crash(message["exit_status"]))
        result = SolverResult.from_dict(message)
        self._is_ready = True
        return result
