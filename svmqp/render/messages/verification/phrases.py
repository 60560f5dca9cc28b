"""Phrases that the messages of several checks share."""

from collections.abc import Sequence

from svmqp.render.numbers import format_distinct

SMALL_MARGIN_EXPLANATION = "The solver divides by the margin ρ, and the optimal ρ is below its accuracy."


def format_distinct_pair(first: float, second: float, min_digits: int = 3) -> tuple[str, str]:
    """Return both numbers with enough digits to distinguish them."""
    return format_distinct(first, second, min_digits), format_distinct(second, first, min_digits)


def format_worst_rows(rows: Sequence[int]) -> str:
    """Return a sentence that lists `rows`, or "" if there are fewer than two."""
    if len(rows) < 2:
        return ""
    return f"Worst rows: {', '.join(map(str, rows))}."


def join_sentences(*sentences: str) -> str:
    """Join the sentences that are not empty."""
    return " ".join(filter(None, sentences))
