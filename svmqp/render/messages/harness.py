"""The sentences about a solver that gave no answer, or whose fitted model is inconsistent.

A function whose text starts in lower case returns a clause, which the suite completes to a sentence.
"""

import signal
import sys
from collections.abc import Sequence

from svmqp.base.inputs import format_value
from svmqp.core.results.base import CheckResult
from svmqp.render.messages import binding  # noqa: F401 (it registers its results on format_message)
from svmqp.render.messages.findings import format_message
from svmqp.render.numbers import format_count, format_number

_BYTES_PER_MEGABYTE = 1 << 20
_SIGNAL_STATUS_OFFSET = 128  # shells and the watchdog exit with 128 plus the number of the signal
_MAX_POSIX_STATUS = 255
_MAX_EXCEPTION_CHARACTERS = 300
_TIMEOUT_DIGITS = 6


# A solver that gave no answer


def format_exit_status(status: int | None) -> str:
    """Return how a process ended, as a verb phrase. None means that it closed stdout and still runs."""
    if status is None:
        return "closed its output"
    signal_number = -status if status < 0 else status - _SIGNAL_STATUS_OFFSET
    if sys.platform != "win32" and signal_number in signal.Signals:
        return f"was killed by {signal.Signals(signal_number).name} ({signal.strsignal(signal_number)})"
    if status > _MAX_POSIX_STATUS:
        return f"exited with status {status:#x}"  # a Windows exception code
    return f"exited with status {status}"


def format_crash(status: int | None) -> str:
    return f"the solver {format_exit_status(status)}"


def format_exit_between_calls() -> str:
    return "the solver's process ended after its last answer"


def format_memory_overrun() -> str:
    return "the solver used more than half of the machine's memory"


def format_timeout(timeout: float, stderr_byte_count: int, *, may_be_unflushed: bool) -> str:
    message = f"the solver gave no answer in {format_number(timeout, _TIMEOUT_DIGITS)} s"
    if stderr_byte_count > _BYTES_PER_MEGABYTE:
        message += f", and printed {format_number(stderr_byte_count // _BYTES_PER_MEGABYTE)} MB"
    if may_be_unflushed:
        message += ", and was idle; it must read one line at a time, end its reply with a newline, and flush"
    return message


def format_raised_exception(description: str) -> str:
    return f"the solver raised {description}"


def format_malformed_reply(error: Exception) -> str:
    return f"the solver's reply is malformed: {error}"


def format_malformed_answer(error: Exception) -> str:
    return f"the solver's answer is malformed: {error}"


def format_undeclared_capability(capability: str) -> str:
    return f"the solver does not declare {capability}"


# Faults of a fitted model


def format_binding_failure(result: CheckResult) -> str:
    """Return the message of a check that failed when the model was bound to its training data."""
    return format_message(result)


def format_unreadable_attributes(error: Exception) -> str:
    return f"The fitted attributes cannot be read: {error}."


def format_prediction_error(error: Exception) -> str:
    description = f"{type(error).__name__}: {str(error).strip()[:_MAX_EXCEPTION_CHARACTERS]}"
    return f"The fitted model cannot predict: {description.rstrip('.')}."


def format_wrong_prediction_count(prediction_count: int, row_count: int) -> str:
    return (
        f"The fitted model cannot predict: it returns {format_count(prediction_count, 'value')} "
        f"for {format_count(row_count, 'row')}."
    )


def format_wrong_support(reported_rows: Sequence[int], actual_rows: Sequence[int]) -> str:
    return (
        f"support_ names the wrong rows of X: it holds {format_value(reported_rows)}, "
        f"and the support vectors are rows {format_value(actual_rows)}."
    )


def format_foreign_support_vector(subproblem_name: str, row: int) -> str:
    return f"{subproblem_name} uses row {row} as a support vector, but that row belongs to another class."


# Conventions, which are not faults


def format_negated_coefficients() -> str:
    return _format_sign_convention("coefficients and bias")


def format_negated_values() -> str:
    return _format_sign_convention("decision values")


def format_unchecked_keys(keys: Sequence[str]) -> str:
    return f"keys outside the protocol are not checked: {format_value(keys)}"


def _format_sign_convention(subject: str) -> str:
    return f"sign convention: in its {subject}, f > 0 means the smaller label; they were read that way"
