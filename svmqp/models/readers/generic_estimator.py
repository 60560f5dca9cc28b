"""The coefficients of an estimator whose class is unknown, but whose attributes have scikit-learn's names."""

from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.formats.coefficients import StoredAnswer
from svmqp.models.matching import assign_coefficients_to_rows


def read_generic_estimator(estimator: Any, problem: Problem, vector_roundoff: float) -> StoredAnswer | None:
    """Return the answer of an estimator that was fitted to `problem`, or None if it exposes none.

    It needs `coef_` or `dual_coef_`, and `intercept_` unless the problem has no bias. Its attributes are
    trusted as they are. `vector_roundoff` is the relative error of `support_vectors_`, which are matched
    to rows only if there is no `support_`.
    """
    bias = getattr(estimator, "intercept_", 0.0 if problem.bias == "none" else None)
    if bias is None:
        return None
    if hasattr(estimator, "dual_coef_"):
        solution = Solution(coef=_read_coef(estimator, problem, vector_roundoff), bias=bias)
    elif hasattr(estimator, "coef_"):
        solution = Solution(w=estimator.coef_, bias=bias)
    else:
        return None
    solution.validate_shape(problem)
    return StoredAnswer.from_solution(solution)


def _read_coef(estimator: Any, problem: Problem, vector_roundoff: float) -> FloatArray:
    """Return one coefficient for each row. Without support attributes, `dual_coef_` needs n entries."""
    dual_coef = inputs.to_float_array("dual_coef_", inputs.to_dense(estimator.dual_coef_)).ravel()
    if hasattr(estimator, "support_vectors_") and not hasattr(estimator, "support_"):
        return assign_coefficients_to_rows(estimator.support_vectors_, dual_coef, problem, vector_roundoff)
    rows = np.asarray(getattr(estimator, "support_", range(problem.n)), dtype=int)
    dual_coef = inputs.validate_vector("dual_coef_", dual_coef, length=len(rows), require_finite=False)
    coef = np.zeros(problem.n)
    np.add.at(coef, rows, dual_coef)  # a row that is listed twice gets the sum
    return coef
