"""Classify the error of a model that exposes no coefficients, so that its stopping rule cannot be checked.

The error band holds the decision values of every solver that satisfies the stopping rule. Outputs that
are not near the optimum's are a fault only if they lie outside the band.
"""

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Cause
from svmqp.core.results.suite.call import PropertyResult, make_failure
from svmqp.core.results.suite.reasons import FailureReason, OutsideErrorBand, WithinErrorBand
from svmqp.core.tolerance import SolverTolerance
from svmqp.models.bound_model import SubproblemSolution
from svmqp.reference.driver import solve
from svmqp.reference.optimum import Optimum
from svmqp.verification.stopping import get_stopping_rule
from svmqp.verification.thresholds import INTERIOR_POINT_RELATIVE_GAP, INTERIOR_POINT_TOL


def compute_allowed_band(
    optimum: Optimum, X: Matrix | None, tolerance: SolverTolerance
) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper edges of the error band at the rows of `X`, or at the training rows.

    If the optimal objective is tiny, the band also allows for a general QP solver's absolute tolerance.
    """
    lower, upper = get_stopping_rule(tolerance).compute_error_band(optimum, X)
    is_objective_tiny = 0 < abs(optimum.upper) * INTERIOR_POINT_RELATIVE_GAP < INTERIOR_POINT_TOL
    if not is_objective_tiny:
        return lower, upper
    gap_promise = tolerance.promise.replace(stopping="gap")
    gap_tolerance = tolerance.replace(tol=INTERIOR_POINT_TOL, promise=gap_promise)
    gap_lower, gap_upper = get_stopping_rule(gap_tolerance).compute_error_band(optimum, X)
    return np.fmin(lower, gap_lower), np.fmax(upper, gap_upper)


def classify_value_error(
    property_id: str, reason: FailureReason, answer: SubproblemSolution, X_test: Matrix | None = None
) -> PropertyResult:
    """Return a fault if the answer's values lie outside the error band, and otherwise a numerical limit.

    The values are `answer.solution.test_values` if `X_test` is given, and otherwise its `values`.
    """
    values = np.asarray(answer.solution.values if X_test is None else answer.solution.test_values)
    lower, upper = compute_allowed_band(solve(answer.problem), X_test, answer.tolerance)
    if ((values < lower) | (values > upper)).any():
        return make_failure(property_id, OutsideErrorBand(reason, answer.tolerance.tol), topic="function")
    return make_failure(property_id, WithinErrorBand(reason), Cause.TOLERANCE)
