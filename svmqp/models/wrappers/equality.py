"""Compare the arrays of a refitted wrapper with those of the original."""

from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import validate_matrix
from svmqp.models.matching import compute_match_distances

# Both are relative to the largest entry of a column.
FLOAT64_TOLERANCE = 1e-9
_FLOAT32_TOLERANCE = 1e-5


def are_arrays_close(first: Any, second: Any) -> bool:
    """Return whether two numeric tables agree up to rounding, or two other arrays exactly.

    None equals only None.
    """
    if first is None or second is None:
        return first is second
    try:
        first_matrix = validate_matrix("X", first)
        second_matrix = validate_matrix("X", second)
    except InputError:  # labels, weights or texts
        return np.array_equal(np.asarray(first, dtype=object), np.asarray(second, dtype=object))
    if first_matrix.shape != second_matrix.shape:
        return False
    is_float32 = getattr(first, "dtype", None) == np.float32
    tolerance = _FLOAT32_TOLERANCE if is_float32 else FLOAT64_TOLERANCE
    distances = compute_match_distances(first_matrix, second_matrix, np.arange(first_matrix.shape[0]))
    return bool(distances.max() <= tolerance)


def has_same_coefficients(svm: Any, other_svm: Any) -> bool:
    """Return whether two fitted SVMs have the same coefficients and the same support vectors."""
    coefficient_name = "dual_coef_" if hasattr(svm, "dual_coef_") else "coef_"
    return all(
        are_arrays_close(getattr(svm, name, None), getattr(other_svm, name, None))
        for name in (coefficient_name, "support_", "support_vectors_")
    )
