"""The summary of `svmqp solve` on more than two classes."""

from collections.abc import Sequence
from typing import Any

from svmqp.core import Report, Status


def format_pair_subject(subproblem_name: str) -> str:
    return f"class {subproblem_name}"


def format_multiclass_summary(
    pair_count: int, unproved_count: int, worst_part: Report, zero_weight_labels: Sequence[Any]
) -> str:
    """Return the summary for `pair_count` solved pairs, of which `unproved_count` have no proved optimum."""
    sentences = [f"An optimum is proved for {pair_count - unproved_count} of {pair_count} class pairs."]
    # An undecided part is displayed anyway. An infeasible or degenerate one passes, and would not be.
    if unproved_count > 0 and worst_part.status == Status.PASS:
        # The row indices in a part's summary are not those of the complete data.
        sentences.append(f"For {worst_part.subject}, with row indices counted within that pair:")
        sentences.append(worst_part.summary)
    if zero_weight_labels:
        labels = ", ".join(map(repr, zero_weight_labels))
        sentences.append(f"Classes of weight 0, which are in no pair and are never predicted: {labels}.")
    return " ".join(sentences)
