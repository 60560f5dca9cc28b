"""The number of threads and the amount of memory that the solver and the proof may use."""

import os

from svmqp.base.errors import InputError

_DEFAULT_MEMORY_MB = 512
_overrides: dict[str, int] = {}


def configure(*, threads: int | None = None, memory_mb: int | None = None) -> None:
    """Set the thread count and the size of the kernel cache for this process.

    Parameters
    ----------
    threads : int, optional
        The number of threads for solving, proving and predicting. It overrides the environment variable
        SVMQP_THREADS, whose default is the number of available cores.
    memory_mb : int, optional
        The size of SMO's kernel cache and working set, in MiB. It overrides SVMQP_MEMORY_MB, whose default
        is 512.
    """
    if threads is not None:
        _overrides["threads"] = _parse_positive_integer("threads", threads)
    if memory_mb is not None:
        _overrides["memory_mb"] = _parse_positive_integer("memory_mb", memory_mb)


def get_thread_count() -> int:
    return _overrides.get("threads") or _read_environment("SVMQP_THREADS") or os.process_cpu_count() or 1


def get_memory_limit_bytes() -> int:
    memory_mb = _overrides.get("memory_mb") or _read_environment("SVMQP_MEMORY_MB") or _DEFAULT_MEMORY_MB
    return memory_mb << 20


def _read_environment(variable: str) -> int | None:
    value = os.environ.get(variable)
    if not value:
        return None
    return _parse_positive_integer(variable, value)


def _parse_positive_integer(name: str, value: object) -> int:
    text = str(value)
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"{name} must be an integer of at least 1, not {value!r}")
    return int(text)
