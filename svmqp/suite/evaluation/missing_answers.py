"""Decide whether a refusal, an exception, a crash or a timeout is a fault of the solver."""

import numpy as np

from svmqp import proof
from svmqp.core import Cause, Problem
from svmqp.core.formulations import get_formulation
from svmqp.core.results.suite.call import PropertyResult, make_failure, make_pass, make_skip
from svmqp.core.results.suite.reasons import MarginBelowAccuracy, NoAnswerReturned, SkipCode
from svmqp.harness import ResultKind, SolverResult
from svmqp.reference.driver import solve
from svmqp.suite.cases import SolverCall
from svmqp.suite.difficulty import has_kernel_cancellation, is_infeasible
from svmqp.suite.evaluation.answers import classify_non_convergence
from svmqp.verification.nu_limits import classify_small_margin

# With these responses the solver itself rejected the problem.
_REJECTION_KINDS = (ResultKind.REFUSED, ResultKind.RAISED)
_TOPIC_BY_RESULT_KIND = {ResultKind.RAISED: "raised", ResultKind.MALFORMED: "malformed"}
_MAX_ROWS_WITHIN_MEMORY = 2000  # a solver may run out of memory on a larger problem


def check_missing_answer(call: SolverCall, response: SolverResult, is_hang: bool) -> PropertyResult:
    """Return the result of a call to which the solver gave no answer."""
    problem = call.problem
    if call.fit_options.classes is None:
        return _check_binary_problem(problem, response, is_hang)
    classes = np.array(call.fit_options.classes)
    has_zero_weight_class = set(classes) != set(classes[problem.weights > 0])
    if response.kind in _REJECTION_KINDS and has_zero_weight_class:
        return make_skip("multiclass", SkipCode.ZERO_WEIGHT_CLASS_REFUSED)
    subproblems = call.fit_options.split_classes(problem, response.scheme)
    results = [_check_binary_problem(subproblem.problem, response, is_hang) for subproblem in subproblems]
    # If any one subproblem justifies the missing answer, the whole fit has no fault.
    return min(results, key=lambda result: result.is_fault).with_id("multiclass")


def _check_binary_problem(problem: Problem, response: SolverResult, is_hang: bool) -> PropertyResult:
    reason = NoAnswerReturned(response.message, is_refusal=response.kind == ResultKind.REFUSED)
    tolerance = response.tolerance
    is_timeout = response.kind == ResultKind.TIMEOUT
    is_rejection = response.kind in _REJECTION_KINDS
    if response.is_out_of_memory and problem.n > _MAX_ROWS_WITHIN_MEMORY:
        return make_skip("answers", SkipCode.OUT_OF_MEMORY)
    if response.kind != ResultKind.CRASH and is_infeasible(problem):
        if is_timeout:
            return make_failure("infeasible", reason, Cause.UNCONVERGED)
        return make_pass("infeasible")
    if is_timeout and not is_hang:
        return make_failure("answers", reason, Cause.UNCONVERGED)
    if is_rejection and not proof.mercer(problem).valid:
        return make_skip("answers", SkipCode.INDEFINITE_KERNEL_REFUSED)
    if is_rejection and get_formulation(problem).is_divided_by_rho:
        cause = classify_small_margin(solve(problem), tolerance.tol, tolerance.precision)
        if cause is not None:
            return make_failure("answers", MarginBelowAccuracy(reason), cause)
    if response.is_convergence_error:
        return classify_non_convergence("answers", reason, problem, tolerance)
    if is_rejection and has_kernel_cancellation(problem, tolerance.precision):
        return make_failure("answers", reason, Cause.PRECISION)
    return make_failure(
        "answers", reason, response.cause or Cause.CRASH, _TOPIC_BY_RESULT_KIND.get(response.kind, "")
    )
