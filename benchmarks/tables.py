"""Format durations, ratios and Markdown tables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# A longer duration would round to 1000 ms at three significant digits.
_MAX_MILLISECOND_DURATION = 0.9995


class SectionTables(NamedTuple):
    """The Markdown tables of a section: `summary` for docs/speed.md, and `cases` for benchmarks/cases.md."""

    summary: str
    cases: str | None = None


def format_duration(seconds: float) -> str:
    if seconds < _MAX_MILLISECOND_DURATION:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds:.3g} s"


def format_speedup(speedup: float, *, is_lower_bound: bool) -> str:
    if speedup >= 10:
        text = f"{speedup:.0f}×"
    elif speedup >= 2:
        text = f"{speedup:.1f}×"
    else:
        text = f"{speedup:.2f}×"
    if is_lower_bound:
        return f"≥ {text}"
    return text


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    separator = "|---" * len(header) + "|"
    return "\n".join([format_row(header), separator, *map(format_row, rows)])


def format_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
