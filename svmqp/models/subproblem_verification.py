"""`verify_subproblem`: verify one decision function of a model, as the function that it predicts with."""

from functools import partial

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.core import Cause, Solution
from svmqp.models.bound_model import SubproblemSolution
from svmqp.models.pass_limit import converges_within_pass_limit
from svmqp.verification import VerificationResult, verify_solution
from svmqp.verification.predictions import check_predictions, compute_negligible_error


def verify_subproblem(
    subproblem: SubproblemSolution,
    *,
    y_test: np.ndarray | None,
    within: float,
    deadline: Deadline,
    diagnose: bool,
) -> VerificationResult:
    """Verify the model's solution of `subproblem`. The keywords are those of `verify_solution`."""
    X_test = None
    if subproblem.X_test is not None:
        X_test = subproblem.select_columns(subproblem.X_test)
    verify_with_tolerance = partial(
        verify_solution,
        subproblem.problem,
        _select_answer(subproblem),
        X_test=X_test,
        y_test=y_test,
        within=within,
        deadline=deadline,
        diagnose=diagnose,
    )
    tolerance = subproblem.tolerance
    result = verify_with_tolerance(tolerance)
    is_limit_assumed = result.checks[0].cause == Cause.UNCONVERGED and subproblem.solution.converged is None
    if not is_limit_assumed or deadline.is_expired:
        return result
    if not converges_within_pass_limit(subproblem.problem, tolerance):
        return result
    uncapped_tolerance = tolerance.replace(promise=tolerance.promise.replace(cap="", cap_is_fixed=False))
    return verify_with_tolerance(uncapped_tolerance, optimum=result.optimum)


def _select_answer(subproblem: SubproblemSolution) -> Solution:
    """Return the stored solution, or the model's decision values if float64 cannot store its function."""
    solution = subproblem.solution
    if subproblem.precise_function is None:
        return solution
    X = subproblem.X[subproblem.rows]
    values = subproblem.compute_decision_values(X).f
    stored_values = subproblem.replace(precise_function=None).compute_decision_values(X)
    max_error = compute_negligible_error(subproblem.problem, subproblem.tolerance.tol)
    if not len(check_predictions(stored_values, values).find_rows_above(max_error)):
        return solution
    test_values = None
    if subproblem.X_test is not None:
        test_values = subproblem.compute_decision_values(subproblem.X_test).f
    return Solution(values=values, test_values=test_values, converged=solution.converged)
