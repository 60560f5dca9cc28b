"""Validation of the options `within` and `time_limit`, which many public functions share."""

import math

from svmqp.base import inputs
from svmqp.base.errors import InputError


def validate_within(within: float) -> float:
    """Return `within` as a float. Raise InputError unless 0 < within < 1."""
    within = inputs.validate_number("within", within, greater_than=0)
    if within >= 1:
        raise InputError(f"within is a relative error and must be below 1, not {within!r}")
    return within


def validate_time_limit(time_limit: float | None, *, allow_zero: bool = False) -> float:
    """Return `time_limit` in seconds. None means no limit, and gives infinity."""
    if time_limit is None or time_limit == math.inf:
        return math.inf
    if allow_zero:
        return inputs.validate_number("time_limit", time_limit, minimum=0)
    return inputs.validate_number("time_limit", time_limit, greater_than=0)
