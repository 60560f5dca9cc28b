"""The `svmqp` command.

`svmqp --help` must be fast, so no module here imports numpy or another heavy library at its top level,
except `problems` and `solve_outputs`, which the commands import when they run.
"""

import atexit
import gc
from collections.abc import Sequence

from svmqp.cli.exit_codes import ExitCode

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `svmqp` with `arguments`, by default those of the process, and return its exit code."""
    if arguments is None:
        # The process ends with the command. Skip the garbage collection at interpreter shutdown, which
        # traverses every object of numba and scipy, and takes a fifth of a short command's time.
        atexit.register(gc.freeze)
    try:
        from svmqp.cli import app
    except KeyboardInterrupt:  # during the import, before `run_command_line` can handle it
        return ExitCode.INTERRUPTED.value
    return app.run_command_line(arguments)
