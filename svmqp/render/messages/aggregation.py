"""The summary of a report that combines several others."""

from collections.abc import Sequence

from svmqp.core import Finding, Status
from svmqp.render.numbers import format_count

_STATUS_VERBS = {Status.PASS: "passed", Status.FAIL: "failed", Status.UNDECIDED: "remained undecided"}


def format_status_counts(statuses: Sequence[Status], part_noun: str) -> str:
    """Return a sentence such as "2 of 6 fits failed.", which counts the parts with the worst status."""
    if not statuses:
        return f"There is no {part_noun} to report."
    worst_status = Status.from_statuses(statuses)
    total = format_count(len(statuses), part_noun)
    return f"{statuses.count(worst_status):,} of {total} {_STATUS_VERBS[worst_status]}."


def format_verdict_counts(statuses: Sequence[Status], part_noun: str, worst_finding: Finding) -> str:
    """Return the counts of the verdicts on several SVMs, and what a pass means or why one is undecided."""
    counts = format_status_counts(statuses, part_noun)
    match Status.from_statuses(statuses):
        case Status.PASS:
            return f"{counts} Each is proved to be near an optimum."
        case Status.UNDECIDED:
            return f"{counts} {worst_finding.message}"
        case _:
            return counts
