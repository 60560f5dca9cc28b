"""The check that an answer contains no NaN or infinity. Every other check requires it."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Solution, Status
from svmqp.core.results.verification import FiniteCheck
from svmqp.verification import thresholds

_TRAINING_ROW_FIELDS = ("coef", "alpha", "alpha_hat", "values")


def check_finite(solution: Solution) -> FiniteCheck:
    for name, field_value in _get_numeric_fields(solution).items():
        if field_value is None or np.isfinite(field_value).all():
            continue
        entries = np.atleast_1d(field_value)
        non_finite_indices = np.flatnonzero(~np.isfinite(entries))
        rows: tuple[int, ...] = ()
        if name in _TRAINING_ROW_FIELDS:
            rows = tuple(non_finite_indices[: thresholds.WORST_ROW_COUNT].tolist())
        return FiniteCheck(
            status=Status.FAIL,
            cause=Cause.WRONG,
            rows=rows,
            field_name=name,
            non_finite_value=float(entries[non_finite_indices[0]]),
        )
    return FiniteCheck(status=Status.PASS)


def _get_numeric_fields(solution: Solution) -> dict[str, FloatArray | float | None]:
    return {
        "coef": solution.coef,
        "bias": solution.bias,
        "w": solution.w,
        "alpha": solution.alpha,
        "alpha_hat": solution.alpha_hat,
        "values": solution.values,
        "objective": solution.objective,
        "test_values": solution.test_values,
    }
