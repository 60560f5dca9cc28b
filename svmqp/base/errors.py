"""The exceptions that svmqp raises."""


class InputError(ValueError):
    """Invalid input. The message names the argument, the offending value or row, and the remedy."""

    filename: str | None = None  # the file whose name starts the message, if any


class LimitError(InputError):
    """Input that exceeds one of the size limits in docs/limits.md."""


class SolverError(RuntimeError):
    """One of svmqp's own solvers, run without a proof, returned no usable answer."""
