"""The assignment of coefficients among training rows that have equal features."""

from bisect import bisect_right

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem

# A stored coefficient may exceed its bound C · weight by this factor, due to rounding.
_BOUND_MARGIN = 1 + 1e-5


def distribute_coefficients(
    row_coef: FloatArray, coefs: list[float], equal_rows: list[int], problem: Problem
) -> None:
    """Write each of `coefs` to one of the entries `equal_rows` of `row_coef`, as an optimum would have them.

    The rows with the highest targets get the largest positive values, and those with the lowest targets the
    largest negative ones. Among equal targets the larger weight comes first, and rows of weight 0 come last.
    """
    y = problem.y
    weights = problem.weights
    for sign in (1, -1):
        magnitudes = sorted(sign * coef for coef in coefs if (coef > 0) == (sign > 0))
        unassigned_rows = [row for row in equal_rows if row_coef[row] == 0]
        unassigned_rows.sort(key=lambda row: (weights[row] == 0, -sign * y[row], -weights[row]))
        for index, row in enumerate(unassigned_rows):
            if not magnitudes:
                break
            # In regression a row of small weight can come first, and a coefficient may exceed its bound.
            feasible_count = len(magnitudes)
            if problem.is_regression and weights[row]:
                feasible_count = bisect_right(magnitudes, problem.C * weights[row] * _BOUND_MARGIN)
            can_skip_row = len(unassigned_rows) - index > len(magnitudes)
            if feasible_count or not can_skip_row:
                row_coef[row] = sign * magnitudes.pop(max(feasible_count - 1, 0))
