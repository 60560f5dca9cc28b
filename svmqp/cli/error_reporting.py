"""The message and the exit code for an exception that ends a command."""

import errno
import os
import tempfile
import traceback

from svmqp.base.errors import InputError
from svmqp.cli.console import print_message
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.invocation import Invocation

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def report_error(error: BaseException, invocation: Invocation) -> ExitCode:
    """Print `error` to standard error, and return its exit code, which is never that of a verdict."""
    if _is_interruption(error):
        print_message("interrupted")
        return ExitCode.INTERRUPTED
    if isinstance(error, InputError):
        print_message(f"error: {error}{_describe_tables(invocation)}")
        return ExitCode.INVALID_INPUT
    if isinstance(error, MemoryError):
        print_message("error: out of memory; try a smaller --memory, or fewer rows")
        return ExitCode.INTERNAL_ERROR
    if os.environ.get("SVMQP_TRACEBACK"):
        traceback.print_exception(error)
    if isinstance(error, OSError) and _is_disk_full(error):
        print_message(
            f"error: cannot write a temporary file: {error.strerror}; free some disk space, "
            "or set TMPDIR and NUMBA_CACHE_DIR to directories that have some"
        )
        return ExitCode.INVALID_INPUT
    print_message(f"internal error: {type(error).__name__}: {error}")
    print_message("this is a bug in svmqp, not a verdict; set SVMQP_TRACEBACK=1 to print the traceback")
    return ExitCode.INTERNAL_ERROR


def _is_interruption(error: BaseException | None) -> bool:
    """Return whether Ctrl-C caused `error`. Compiled loops and imports wrap it in other exceptions."""
    if error is None:
        return False
    return isinstance(error, KeyboardInterrupt) or _is_interruption(error.__cause__)


def _is_disk_full(error: OSError) -> bool:
    if isinstance(error, FileNotFoundError):
        # `tempfile` raises this, and not ENOSPC, if it cannot write to any of its candidate directories.
        return not _has_temporary_directory()
    return error.errno in _DISK_FULL_ERRNOS


def _has_temporary_directory() -> bool:
    try:
        tempfile.gettempdir()
    except FileNotFoundError:
        return False
    return True


def _describe_tables(invocation: Invocation) -> str:
    """Return how each table was read, because a misread table is a common cause of an input error."""
    tables = [dataset for dataset in invocation.datasets if dataset.layout]
    return "".join(f" [read {table.source_description}]" for table in tables)
