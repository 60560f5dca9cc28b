"""The precision with which a file's numbers were printed."""

from collections.abc import Iterable

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise, roundoff

# No writer keeps fewer significant digits, so a shorter number is exact to at least this many.
_MIN_DIGITS = 6
_EXACT_DIGITS = 16


def estimate_print_roundoff(tokens: Iterable[str]) -> float:
    """Return the relative error of numbers that one writer printed, from the longest of them."""
    max_digits = _MIN_DIGITS
    for token in tokens:
        significant_digits = token.lower().partition("e")[0].replace(".", "").lstrip("+-0")
        max_digits = max(max_digits, len(significant_digits))
        if max_digits >= _EXACT_DIGITS:
            return 0.0
    return roundoff(max_digits)


@np.errstate(over="ignore")
def infer_storage_promise(numbers: FloatArray) -> Promise:
    """Allow for coefficients that all have few digits, as %g and spreadsheets write them, or are float32."""
    storage_roundoff = estimate_print_roundoff(map(repr, numbers.tolist()))
    if np.array_equal(numbers, numbers.astype(np.float32)):
        storage_roundoff = max(storage_roundoff, FLOAT32_ROUNDOFF)
    return Promise(coef_roundoff=storage_roundoff, bias_roundoff=storage_roundoff)
