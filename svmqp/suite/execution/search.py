"""The random part of a round: Hypothesis draws cases, and steers towards those closest to failing."""

from collections.abc import Callable
from contextlib import suppress

import hypothesis
from hypothesis.strategies import SearchStrategy

from svmqp.core import Status
from svmqp.suite.evaluation.checked_call import CheckedCall

EXAMPLES_PER_SEARCH = 100


class StopSearch(BaseException):
    """Ends a search. Hypothesis would treat an `Exception` as a failure, and run the example again."""


def search_examples[Example](
    strategy: SearchStrategy[Example], seed: int, score_example: Callable[[Example], float]
) -> None:
    """Call `score_example` on up to `EXAMPLES_PER_SEARCH` examples, steering towards high scores.

    Hypothesis does not shrink here. The suite's own shrinker does, because it can handle hangs.
    """

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=EXAMPLES_PER_SEARCH,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.target),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),  # they time the solver, which may be slow
        verbosity=hypothesis.Verbosity.quiet,
        backend="hypothesis",
    )
    @hypothesis.given(strategy)
    def run_example(example: Example) -> None:
        hypothesis.target(score_example(example))

    with suppress(StopSearch):
        run_example()


def compute_violation_score(checked_call: CheckedCall) -> float:
    """Return the answer's KKT violation as a fraction of the allowed violation, from 0 to 1.

    A failing call scores 0, so that the search does not keep finding the same failure.
    """
    if checked_call.metrics is None or any(result.status == Status.FAIL for result in checked_call.results):
        return 0.0
    answer = checked_call.metrics.answer
    if answer is None or not answer.allowed_violation:
        return 0.0
    return min(1.0, (answer.violation or 0.0) / answer.allowed_violation)
