"""The limits on stages in exact or ball arithmetic, whose passes cannot be interrupted."""

import numpy as np

from svmqp.base import limits
from svmqp.core.results.reference import StopReason
from svmqp.proof.certificate import MAX_CHECK_SECONDS, estimate_check_seconds
from svmqp.reference.crossover.standard_form import ActiveSetPoint
from svmqp.reference.explicit_features import count_explicit_features
from svmqp.reference.refinement.state import RefinementState

MAX_FREE_VARIABLES_MULTIPRECISION = 600


def find_exceeded_limit(
    state: RefinementState, point: ActiveSetPoint, bits: int, *, is_singular: bool = False
) -> StopReason | None:
    """Return why a solve and a proof from `point` at `bits` would cost too much, or None if they would not.

    With `is_singular` the number of free variables is not limited, since only a few of them are solved for.
    """
    problem = state.problem
    support_count = int(np.count_nonzero(point.x != 0))
    estimated_seconds = estimate_check_seconds(problem, support_count, bits)
    if estimated_seconds > MAX_CHECK_SECONDS / 10:
        return StopReason.PROBLEM_TOO_LARGE
    needs_gram_columns = not count_explicit_features(problem) and problem.kernel.name != "linear"
    kernel_value_count = problem.n * support_count if needs_gram_columns else 0
    if kernel_value_count > limits.MAX_PRECISE_ENTRIES / 4:
        return StopReason.PROBLEM_TOO_LARGE
    if point.is_free.sum() > MAX_FREE_VARIABLES_MULTIPRECISION and not is_singular:
        return StopReason.PROBLEM_TOO_LARGE
    if 2 * estimated_seconds > state.deadline.remaining_seconds:
        return StopReason.TIME_LIMIT_TOO_SHORT
    return None
