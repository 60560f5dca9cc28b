"""Translate the checks of `verify_solution` on one answer into results of the suite's properties."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmqp.core import Cause, Problem, Solution, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.suite.call import (
    CONSTRAINT_TOPICS,
    PropertyResult,
    make_failure,
    make_pass,
    make_skip,
    make_undecided,
)
from svmqp.core.results.suite.reasons import (
    EasyProblemUnconverged,
    FailedVerification,
    FailureReason,
    InfeasibleProblemAnswered,
    SkipCode,
    SkippedVerification,
)
from svmqp.core.tolerance import SolverTolerance
from svmqp.models.bound_model import SubproblemSolution
from svmqp.reference.driver import solve
from svmqp.suite.difficulty import is_easy, is_infeasible
from svmqp.suite.evaluation.error_bands import classify_value_error
from svmqp.verification import VerificationResult, verify_solution
from svmqp.verification.nu_limits import clamp_nu
from svmqp.verification.stopping import get_stopping_rule

_PROPERTY_BY_CHECK_ID = {
    **dict.fromkeys(CONSTRAINT_TOPICS, "constraints"),
    "optimality": "optimal",
    "values": "values",
    "w": "w",
    "alpha": "multipliers",
    "objective": "objective",
    "converged": "converged",
}
# Only the bias is wrong if the answer passes with a corrected bias, at up to this multiple of tol.
_MAX_TOL_FACTOR_AFTER_BIAS_CORRECTION = 3


def verify_answer(answer: SubproblemSolution) -> VerificationResult:
    """Verify `answer` without a diagnosis, which a run makes only for its shrunk cases."""
    return verify_solution(answer.problem, answer.solution, answer.tolerance, diagnose=False)


def iter_answer_results(
    answer: SubproblemSolution, verification: VerificationResult
) -> Iterator[PropertyResult]:
    """Yield a property result for each check of `verification` that belongs to a property."""
    feasibility_check = verification.get_check("feasible")
    if feasibility_check is not None or _has_failed_on_infeasible_problem(answer, verification):
        yield _check_answer_to_infeasible_problem(answer.solution, feasibility_check)
        return
    mercer_check = verification.get_check("mercer")
    is_indefinite = mercer_check is not None and mercer_check.status == Status.UNDECIDED
    for check in verification.checks:
        property_id = _PROPERTY_BY_CHECK_ID.get(check.id)
        if property_id is None:
            continue
        if check.status == Status.FAIL:
            yield _classify_failed_check(property_id, check, answer)
        elif property_id == "optimal" and is_indefinite:
            yield make_undecided(property_id, SkipCode.INDEFINITE_KERNEL)
        elif property_id == "optimal" and verification.evidence.has_zero_margin:
            yield make_skip(property_id, SkipCode.ZERO_MARGIN)
        elif check.status == Status.UNDECIDED:
            yield make_undecided(property_id, SkipCode.PROOF_INCONCLUSIVE)
        elif check.status == Status.SKIPPED:
            yield make_skip(property_id, SkippedVerification(check))
        else:
            yield make_pass(property_id)


def classify_non_convergence(
    property_id: str, reason: FailureReason, problem: Problem, tolerance: SolverTolerance
) -> PropertyResult:
    """Return the failure of a solver that did not converge: a fault on an easy problem, or else a limit."""
    promises_accuracy = get_stopping_rule(tolerance).promises_accuracy
    if promises_accuracy and is_easy(problem, tolerance.tol, tolerance.precision):
        return make_failure(property_id, EasyProblemUnconverged(reason), Cause.UNCONVERGED, "gave-up")
    return make_failure(property_id, reason, Cause.UNCONVERGED)


def _has_failed_on_infeasible_problem(answer: SubproblemSolution, verification: VerificationResult) -> bool:
    if verification.status != Status.FAIL:
        return False
    return is_infeasible(clamp_nu(answer.problem, answer.tolerance.promise))


def _check_answer_to_infeasible_problem(
    solution: Solution, feasibility_check: CheckResult | None
) -> PropertyResult:
    # A solver may signal infeasibility by reporting no convergence, or by returning NaN or infinity.
    if solution.converged is False or not _is_finite(solution):
        return make_pass("infeasible")
    if feasibility_check is not None:
        if feasibility_check.status != Status.FAIL:
            return make_undecided("infeasible", SkipCode.FEASIBILITY_INCONCLUSIVE)
        cause = feasibility_check.cause
        if cause is not None and cause.is_numerical_limit:
            return make_failure("infeasible", FailedVerification(feasibility_check), cause)
    return make_failure("infeasible", InfeasibleProblemAnswered())


def _is_finite(solution: Solution) -> bool:
    fields = (solution.coef, solution.w, solution.values, solution.bias)
    return all(np.isfinite(values).all() for values in fields if values is not None)


def _classify_failed_check(
    property_id: str, check: CheckResult, answer: SubproblemSolution
) -> PropertyResult:
    """Return the failure of a property, with its cause and topic."""
    reason = FailedVerification(check)
    if check.cause == Cause.UNCONVERGED:
        return classify_non_convergence(property_id, reason, answer.problem, answer.tolerance)
    has_function = answer.solution.has_function
    # If the answer has only decision values, its convergence claim is classified by those values.
    is_optimality_failure = property_id == "optimal" or (property_id == "converged" and not has_function)
    if check.is_numerical_limit or not is_optimality_failure:
        topic = check.id if check.id in CONSTRAINT_TOPICS else ""
        return make_failure(property_id, reason, check.cause or Cause.WRONG, topic)
    if has_function:
        failure = make_failure(property_id, reason)
    else:
        failure = classify_value_error(property_id, reason, answer)
    if not failure.is_fault:
        return failure
    return replace(failure, topic="bias" if _has_only_wrong_bias(answer) else "function")


def _has_only_wrong_bias(answer: SubproblemSolution) -> bool:
    """Return whether `answer` passes once its median error is subtracted from its decision values."""
    problem = answer.problem
    solution = answer.solution
    optimum = solve(problem)
    if optimum.solution is None:
        return False
    values = solution.decision_function(problem)
    bias_error = np.median((values - optimum.values)[problem.weights > 0])
    if solution.has_function:
        corrected = Solution(coef=solution.coef, w=solution.w, bias=solution.bias - bias_error)
    else:
        corrected = Solution(values=values - bias_error)
    tol = answer.tolerance.tol
    relaxed_tol = float(np.clip(abs(bias_error) / 2, tol, _MAX_TOL_FACTOR_AFTER_BIAS_CORRECTION * tol))
    tolerance = answer.tolerance.replace(tol=relaxed_tol)
    return (
        verify_solution(problem, corrected, tolerance, optimum=optimum, diagnose=False).status == Status.PASS
    )
