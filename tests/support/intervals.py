"""Compare float intervals with rational ones, exactly."""

import numpy as np

from svmqp.proof.interval import to_rationals


def are_overlapping(enclosure, reference):
    """Return whether each interval of `enclosure` intersects its interval in the rational `reference`."""
    endpoints = (np.atleast_1d(end) for end in (*enclosure.to_floats(), reference.lo, reference.hi))
    return all(
        _is_at_most(lo, reference_hi) and _is_at_most(-hi, -reference_lo)
        for lo, hi, reference_lo, reference_hi in zip(*endpoints, strict=True)
    )


def _is_at_most(value, rational):
    if np.isinf(value):
        return value < 0
    return to_rationals(value) <= rational
