"""Output to a terminal that may support only ASCII, or to a pipe that its reader has closed."""

import io
import os
import sys
import time
from typing import TextIO

from svmqp.base.deadline import Clock, Deadline
from svmqp.base.errors import InputError
from svmqp.base.progress import Progress

PROGRESS_INTERVAL_SECONDS = 1.0


class ProgressPrinter:
    """Prints at most one progress line in each interval, and none in the first, so short runs are silent."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self.is_enabled = True
        self._interval = Deadline(PROGRESS_INTERVAL_SECONDS, clock)

    def print_progress(self, progress: Progress) -> None:
        if not (self.is_enabled and self._interval.is_expired):
            return
        from svmqp.render.messages.progress import format_progress

        self._interval = Deadline(PROGRESS_INTERVAL_SECONDS, self._interval.clock)
        print_message(format_progress(progress))


def configure_streams() -> None:
    """Make standard output and standard error escape the characters that their encoding lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def print_result(text: str) -> None:
    """Print to standard output. A pipe that was closed early, as by `head`, is not an error."""
    try:
        _print_line(text, sys.stdout)
    except BrokenPipeError:
        _discard_stream(sys.stdout)
    except OSError as error:
        _discard_stream(sys.stdout)
        raise InputError(f"cannot write to the standard output: {error.strerror}") from None


def print_message(text: str) -> None:
    """Print one line to standard error, with its control characters escaped."""
    from svmqp.render.escaping import escape_control_characters

    try:
        _print_line(f"svmqp: {escape_control_characters(text)}", sys.stderr)
    except OSError:
        _discard_stream(sys.stderr)


def supports_colour() -> bool:
    """Return whether standard output is a colour terminal and NO_COLOR is not set."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb":
        return False
    return sys.stdout is not None and sys.stdout.isatty()


def _print_line(text: str, stream: TextIO | None) -> None:
    if stream is not None:  # None if the process was started with the stream closed
        print(text, file=stream, flush=True)


def _discard_stream(stream: TextIO) -> None:
    """Redirect `stream` to the null device. Otherwise Python's flush at exit would report the error again."""
    with open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), stream.fileno())
