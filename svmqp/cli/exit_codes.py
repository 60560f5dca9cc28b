"""The exit codes of the command, which docs/command.md lists."""

from enum import IntEnum


class ExitCode(IntEnum):
    PASS = 0
    FAIL = 1
    INVALID_INPUT = 2
    UNDECIDED = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130  # 128 + SIGINT


EXIT_CODE_BY_STATUS = {"pass": ExitCode.PASS, "fail": ExitCode.FAIL, "undecided": ExitCode.UNDECIDED}
