"""The state of one run of the command."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from svmqp.base.file_log import FileLog, log_file_reads
from svmqp.cli.console import ProgressPrinter

if TYPE_CHECKING:
    from svmqp.formats import Dataset


@dataclasses.dataclass
class Invocation:
    """The command line, and the files and datasets read so far. Reports and errors quote them."""

    command_line: str
    file_log: FileLog
    datasets: list[Dataset] = dataclasses.field(default_factory=list)
    progress_printer: ProgressPrinter = dataclasses.field(default_factory=ProgressPrinter)


_current_invocation: ContextVar[Invocation] = ContextVar("invocation")


@contextmanager
def start_invocation(command_line: str) -> Iterator[Invocation]:
    """Make a new `Invocation` the current one inside the `with` block."""
    with log_file_reads() as file_log:
        invocation = Invocation(command_line, file_log)
        with _current_invocation.set(invocation):
            yield invocation


def get_invocation() -> Invocation:
    return _current_invocation.get()
