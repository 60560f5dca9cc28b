"""Measure the wall time of a call, and the wall time and peak memory of a command."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import psutil

_MAX_REPEATS = 9
# No repeat starts once the earlier ones have taken this long in total.
_REPEAT_BUDGET_SECONDS = 0.3
_MEMORY_SAMPLING_SECONDS = 0.01


class TimedCall[T](NamedTuple):
    """The duration of the fastest repeat, and the return value of the last."""

    seconds: float
    result: T


class TimedCommand(NamedTuple):
    """A finished command. `output` holds both its stdout and its stderr."""

    seconds: float
    peak_megabytes: float
    output: str
    exit_code: int


def time_call[T](call: Callable[[], T], on_first_return: Callable[[], None] | None = None) -> TimedCall[T]:
    """Repeat `call` up to nine times, and return the minimum duration."""
    durations: list[float] = []
    while len(durations) < _MAX_REPEATS and sum(durations) < _REPEAT_BUDGET_SECONDS:
        start_time = time.perf_counter()
        result = call()
        durations.append(time.perf_counter() - start_time)
        if len(durations) == 1 and on_first_return is not None:
            on_first_return()
    return TimedCall(min(durations), result)


def time_command(argv: Sequence[str], environment: Mapping[str, str]) -> TimedCommand:
    """Run `argv` in an empty directory, and sample the memory of its process tree until it exits."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        tempfile.TemporaryDirectory() as working_directory,
    ):
        peak_bytes = 0
        start_time = time.perf_counter()
        process = psutil.Popen(
            argv, stdout=output, stderr=subprocess.STDOUT, env=environment, cwd=working_directory
        )
        while process.poll() is None:
            # A process of the tree may exit between being listed and being measured.
            with contextlib.suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, _measure_resident_bytes(process))
            time.sleep(_MEMORY_SAMPLING_SECONDS)
        seconds = time.perf_counter() - start_time
        output.seek(0)
        return TimedCommand(seconds, peak_bytes / 1e6, output.read(), process.returncode)


def _measure_resident_bytes(root: psutil.Process) -> int:
    return sum(process.memory_info().rss for process in (root, *root.children(recursive=True)))
