"""The conversion of a typed `CheckResult` to the `Finding` of a report.

Each module of this package registers the sentences of its own result classes on `format_message`. A module
that builds a report imports the modules of the results that it can hold.
"""

from functools import singledispatch
from typing import Any

from svmqp.core.report import Finding
from svmqp.core.results.base import CheckResult


@singledispatch
def format_message(result: CheckResult) -> str:
    """Return the sentences that describe `result`."""
    raise NotImplementedError(f"no message is registered for {type(result).__name__}")


@singledispatch
def format_text_figures(result: CheckResult) -> dict[str, Any]:
    """Return the figures of `result` whose values are text, such as "advice"."""
    return {}


def build_finding(result: CheckResult) -> Finding:
    """Return `result` with its sentences and its serialized figures."""
    return Finding(
        id=result.id,
        status=result.status,
        message=format_message(result),
        cause=result.cause,
        figures=result.to_figures() | format_text_figures(result),
        rows=result.rows,
    )
