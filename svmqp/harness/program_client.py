"""The client of a program, in any language, that implements the protocol."""

import dataclasses
import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import Any

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.harness import protocol
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.client import EXIT_STATUS_TIMEOUT_SECONDS, ProcessClient
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.process import SolverProcess
from svmqp.harness.replies import parse_reply
from svmqp.harness.results import ResultKind, SolverResult
from svmqp.harness.timeouts import CallTimer, TimeoutPolicy
from svmqp.render.messages import harness as messages


@dataclasses.dataclass(frozen=True)
class Command:
    """A solver that is a program which implements the protocol of docs/protocol.md.

    Parameters
    ----------
    line : str, or sequence of str or path
        A command line for the shell, such as "node solver.js", or a program and its arguments.
    """

    line: str | Sequence[str | os.PathLike[str]]

    def __post_init__(self) -> None:
        is_sequence = isinstance(self.line, Sequence)  # a string is a Sequence too
        if not is_sequence or not all(isinstance(argument, str | os.PathLike) for argument in self.line):
            raise InputError(
                f"a command is a string or a list of arguments, not {inputs.format_value(self.line)}"
            )
        if not str(self).strip():
            raise InputError('the command is empty; pass one such as "node solver.js"')

    @property
    def popen_args(self) -> str | list[str]:
        """The command as `subprocess.Popen` takes it."""
        if isinstance(self.line, str):
            return self.line
        return [os.fspath(argument) for argument in self.line]

    def __str__(self) -> str:
        popen_args = self.popen_args
        if isinstance(popen_args, str):
            return popen_args
        if os.name == "nt":
            return subprocess.list2cmdline(popen_args)
        return shlex.join(popen_args)


class ProgramClient(ProcessClient):
    """Writes each problem to a program's stdin, and parses the reply on its stdout."""

    def __init__(self, command: Command, timeout_policy: TimeoutPolicy) -> None:
        super().__init__(str(command), ["--command", str(command)], timeout_policy)
        self._command = command
        self._has_replied = False  # since the process started
        self._exited_after_reply = False

    def _launch_process(self) -> SolverProcess:
        self._has_replied = False
        return SolverProcess.spawn(self._command.popen_args)

    def _parse_capabilities(self, document: dict[str, Any]) -> SolverCapabilities:
        capabilities = SolverCapabilities.from_dict(document)
        capabilities.reject_adapter_features()
        return capabilities

    def _call_solver(self, problem: Problem, fit_options: FitOptions, timeout: float) -> SolverResult:
        self._exited_after_reply = False
        result = super()._call_solver(problem, fit_options, timeout)
        if self._exited_after_reply:
            # A program that exits with status 0 after a reply has not crashed on this problem, so it is
            # started again.
            return super()._call_solver(problem, fit_options, timeout)
        return result

    def _exchange_messages(
        self, process: SolverProcess, timer: CallTimer, problem: Problem, fit_options: FitOptions
    ) -> SolverResult | None:
        line = process.receive_line(0)
        is_unsolicited = line is not None
        if not is_unsolicited:
            process.send_line(protocol.encode_line(protocol.build_request(problem, fit_options)))
            line = process.wait_for_line(timer)
        if line is None:
            return None
        if not line:
            status = self._stop_process(EXIT_STATUS_TIMEOUT_SECONDS)
            self._exited_after_reply = status == 0 and self._has_replied
            return SolverResult(ResultKind.CRASH, messages.format_crash(status))
        try:
            reply = protocol.decode_line(line)
            if is_unsolicited:
                raise InputError("it came before the problem was sent; print one line for each problem")
            result = parse_reply(reply, problem, fit_options, self.capabilities)
        except InputError as error:
            # The program's next line may still belong to this problem.
            self._stop_process()
            return SolverResult(ResultKind.MALFORMED, messages.format_malformed_reply(error))
        self._has_replied = True
        self._is_ready = True
        return result

    def _is_reply_possibly_unflushed(self, process: SolverProcess) -> bool:
        return not self._has_returned_answer and not process.sample_activity().is_runnable
