"""The clients' common logic: validating a call, and starting, timing and restarting a solver's process."""

from abc import ABC, abstractmethod
from typing import Any, Self

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.harness import protocol
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.fit_options import DEFAULT_FIT_OPTIONS, FitOptions
from svmqp.harness.process import SolverProcess
from svmqp.harness.results import MAX_MESSAGE_CHARACTERS, ResultKind, SolverResult
from svmqp.harness.timeouts import CallTimer, TimeoutPolicy
from svmqp.render.messages import harness as messages

# How long to wait for the exit status of a process that has closed its stdout.
EXIT_STATUS_TIMEOUT_SECONDS = 1.0
# How long an idle solver has to exit by itself after its stdin is closed.
_CLOSE_TIMEOUT_SECONDS = 0.3
_MAX_QUOTED_STDERR_LINES = 20
# A tool may store labels as float32, which represents the integers up to this value exactly.
_MAX_INTEGER_LABEL = 2**24


class SolverClient(ABC):
    """A solver under test. Use it as a context manager, which calls `close`.

    Attributes
    ----------
    name : str
        The solver's name in reports.
    arguments : list of str or None
        The command-line arguments that select this solver in `svmqp test`, or None if there are none.
    capabilities : SolverCapabilities
        What the solver declares.
    timeout_policy : TimeoutPolicy
        The solver's timeouts.
    """

    capabilities: SolverCapabilities

    def __init__(self, name: str, arguments: list[str] | None, timeout_policy: TimeoutPolicy) -> None:
        self.name = name
        self.arguments = arguments
        self.timeout_policy = timeout_policy

    def solve(
        self, problem: Problem, fit_options: FitOptions = DEFAULT_FIT_OPTIONS, timeout: float | None = None
    ) -> SolverResult:
        """Send `problem` to the solver. Any misbehaviour of the solver is returned as a result.

        `timeout` replaces the policy's full timeout for this call. Raise InputError if the solver's
        capabilities do not cover the call.
        """
        fit_options.validate_shape(problem)
        unsupported_reason = self.capabilities.get_unsupported_reason(problem, fit_options)
        if unsupported_reason is not None:
            raise InputError(unsupported_reason)
        if timeout is None:
            timeout = self.timeout_policy.timeout
        timeout = inputs.validate_number("timeout", timeout, greater_than=0)
        result = self._call_solver(
            _convert_to_supported_types(problem, self.capabilities), fit_options, timeout
        )
        if result.kind != ResultKind.ANSWER:
            result = result.replace(tolerance=self.capabilities.tolerance)
        return result.replace(scheme=self.capabilities.scheme)

    @abstractmethod
    def restart(self) -> None:
        """Make the next call go to a solver that has seen no other problem."""

    @abstractmethod
    def close(self) -> None:
        """Terminate every process of this solver."""

    @abstractmethod
    def _call_solver(self, problem: Problem, fit_options: FitOptions, timeout: float) -> SolverResult:
        """Return the solver's result for a call that has been validated."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ProcessClient(SolverClient):
    """A solver in another process. The process is reused until it crashes, hangs or violates the protocol."""

    def __init__(self, name: str, arguments: list[str] | None, timeout_policy: TimeoutPolicy) -> None:
        super().__init__(name, arguments, timeout_policy)
        self._process: SolverProcess | None = None
        self._is_ready = False  # the solver has sent its first line, and no reply is pending
        self._has_returned_answer = False  # the solver has answered since it started

    def open(self) -> None:
        """Start the solver and read its capabilities. Raise InputError if it does not start."""
        self.capabilities = self._start_solver()
        self.name = self.capabilities.name or self.name

    def restart(self) -> None:
        if self._is_ready:
            self._stop_solver()

    def close(self) -> None:
        self._stop_process(_CLOSE_TIMEOUT_SECONDS if self._is_ready else 0.0)

    @abstractmethod
    def _launch_process(self) -> SolverProcess: ...

    @abstractmethod
    def _parse_capabilities(self, document: dict[str, Any]) -> SolverCapabilities: ...

    @abstractmethod
    def _exchange_messages(
        self, process: SolverProcess, timer: CallTimer, problem: Problem, fit_options: FitOptions
    ) -> SolverResult | None:
        """Send the request and return the result, or None if no reply comes in time.

        Set `_is_ready` if the solver can take another request.
        """

    def _is_reply_possibly_unflushed(self, process: SolverProcess) -> bool:
        """Return whether the solver may have timed out because it buffers its input or its output."""
        return False

    def _stop_solver(self) -> None:
        """Discard the solver's state. A subclass can keep a process from which the solver starts faster."""
        self._stop_process()

    def _stop_process(self, exit_timeout: float = 0.0) -> int | None:
        """Terminate every process. Return the exit status if the solver exits within `exit_timeout`."""
        process = self._process
        self._process = None
        self._is_ready = False
        if process is None:
            return None
        return process.stop(exit_timeout)

    def _start_solver(self) -> SolverCapabilities:
        if self._process is None:
            self._process = self._launch_process()
        process = self._process
        self._has_returned_answer = False
        try:
            capabilities = self._read_capabilities(process)
        except InputError as error:
            self._stop_process()
            # The subclass of the error is kept, because PythonClient handles UnpicklableError.
            message = f"cannot start {self.name}: {error}{_quote_stderr(process.take_stderr())}"
            raise type(error)(message) from None
        self._is_ready = True
        return capabilities

    def _read_capabilities(self, process: SolverProcess) -> SolverCapabilities:
        line = process.wait_for_line(self.timeout_policy.start_startup_timer())
        if line is None:
            raise InputError(
                "it printed no first line; it must print and flush its declaration before it reads a problem"
            )
        if not line:
            status = self._stop_process(EXIT_STATUS_TIMEOUT_SECONDS)
            raise InputError(f"it {messages.format_exit_status(status)} before its first line")
        return self._parse_capabilities(protocol.decode_line(line))

    def _call_solver(self, problem: Problem, fit_options: FitOptions, timeout: float) -> SolverResult:
        if not self._is_ready:
            try:
                self._start_solver()
            except InputError as error:
                return SolverResult(ResultKind.CRASH, str(error))
        process = self._process
        assert process is not None  # a solver that is ready has a process
        timer = self.timeout_policy.start_call_timer(timeout, is_warm=self._has_returned_answer)
        self._is_ready = False
        try:
            result = self._exchange_messages(process, timer, problem, fit_options)
        except BaseException:
            self._stop_process()
            raise
        seconds = timer.counted_seconds

        if process.exceeded_memory_limit:
            result = SolverResult(ResultKind.CRASH, messages.format_memory_overrun(), is_out_of_memory=True)
            self._stop_process()
        elif result is None:
            message = messages.format_timeout(
                timeout,
                process.stderr_byte_count,
                may_be_unflushed=self._is_reply_possibly_unflushed(process),
            )
            result = SolverResult(ResultKind.TIMEOUT, message)
            self._stop_solver()
        result = result.replace(stderr=process.take_stderr() + result.stderr, seconds=seconds)
        if not self._has_returned_answer:
            self.timeout_policy.record_warm_up(result)
            self._has_returned_answer = result.kind == ResultKind.ANSWER
        return result


def _convert_to_supported_types(problem: Problem, capabilities: SolverCapabilities) -> Problem:
    """Return `problem` with dense X and ±1 labels, except where `capabilities` support its own types."""
    changes = {}
    if inputs.is_sparse(problem.X) and "sparse" not in capabilities.features:
        changes["X"] = inputs.to_dense(problem.X)
    if problem.classes is not None and not _supports_labels(capabilities, problem.classes):
        changes["y"] = problem.y.astype(int)
    if not changes:
        return problem
    return problem.replace(**changes)


def _supports_labels(capabilities: SolverCapabilities, classes: tuple[Any, ...]) -> bool:
    if "labels" in capabilities.features:
        return True
    if not all(type(label) is int and abs(label) < _MAX_INTEGER_LABEL for label in classes):
        return False
    return "integer-labels" in capabilities.features or classes == (-1, 1)


def _quote_stderr(stderr: str) -> str:
    """Return the last lines of `stderr` as a suffix for an error message of one line."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    if not lines:
        return ""
    excerpt = " | ".join(lines[-_MAX_QUOTED_STDERR_LINES:])
    return f"; it printed: {excerpt[-MAX_MESSAGE_CHARACTERS:]}"
