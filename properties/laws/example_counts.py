"""Count the generated examples that a law checks, and those that it discards for each reason."""

from collections import Counter

from hypothesis import currently_in_test_context, reject

CHECKED = "checked"
# The counts of the current test. Every key except CHECKED is the reason for a discard.
example_counts = Counter()


class PreconditionError(Exception):
    """A fixed example does not satisfy the precondition of a law."""


def assume_with_reason(condition, reason):
    """Discard the current example unless `condition` is true, and count the discard under `reason`.

    This is the only way in which a law discards an example. `condition` must be a precondition of the law,
    never the law itself. Outside a Hypothesis test, a false condition raises `PreconditionError`.
    """
    if condition:
        return
    if not currently_in_test_context():
        raise PreconditionError(reason)
    example_counts[reason] += 1
    reject()


def count_checked_example():
    example_counts[CHECKED] += 1
