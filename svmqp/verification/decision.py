"""The sequence of checks on one answer, and the choice of a failure's cause."""

from dataclasses import replace

from svmqp.base.inputs import Matrix
from svmqp.core import Cause, Solution, Status
from svmqp.core.promise import Promise
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    FiniteCheck,
    InfeasibleProblemFailure,
    OptimalityFailure,
    OptimalitySkipped,
    ProximityFailure,
)
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification import nu_limits
from svmqp.verification.advice import choose_advice
from svmqp.verification.checks.consistency import check_consistency
from svmqp.verification.checks.feasibility import check_feasibility
from svmqp.verification.checks.finite import check_finite
from svmqp.verification.checks.optimality import check_optimality
from svmqp.verification.checks.problem import check_problem
from svmqp.verification.evidence import VerificationEvidence, collect_evidence, collect_problem_evidence
from svmqp.verification.reference_solver import ReferenceSolver


def run_checks(
    solution: Solution,
    tolerance: SolverTolerance,
    reference: ReferenceSolver,
    *,
    X_test: Matrix | None,
    within: float,
    resolve_changed_labels: bool,
) -> tuple[list[CheckResult], VerificationEvidence]:
    """Return the results of all checks that apply, in the order of execution, and their evidence.

    With `resolve_changed_labels`, refinement continues after the status is decided, until the changed
    labels are known.
    """
    finite_check = check_finite(solution)
    if finite_check.status == Status.FAIL:
        evidence = collect_problem_evidence(solution, tolerance, reference)
        return [_reclassify_for_small_margin(finite_check, evidence)], evidence

    evidence = collect_evidence(
        solution,
        tolerance,
        reference,
        X_test=X_test,
        within=within,
        resolve_changed_labels=resolve_changed_labels,
    )
    cause = classify_failure(solution, tolerance.promise, _get_numerical_limit(evidence))
    feasibility_checks = []
    if evidence.measurement is not None:
        feasibility_checks = check_feasibility(
            evidence.measurement,
            may_be_unconverged=solution.converged is False or bool(tolerance.promise.cap),
            has_zero_margin=evidence.has_zero_margin,
        )

    if reference.optimum is not None and reference.status == "infeasible":
        # A numerical limit can hide the infeasibility of a hard margin or tube, but not too large a ν.
        infeasibility_failure = InfeasibleProblemFailure(
            cause=cause if reference.problem.is_hard else Cause.WRONG, reason=reference.optimum.reason
        )
        return [infeasibility_failure, finite_check, *feasibility_checks], replace(evidence, comparison=None)

    optimality_check: CheckResult
    if any(check.status == Status.FAIL for check in feasibility_checks):
        optimality_check = OptimalitySkipped()
    else:
        optimality_check = check_optimality(evidence, cause)
    if isinstance(optimality_check, OptimalityFailure):
        optimality_check = _finalize_failure(optimality_check, evidence)

    checks = [
        finite_check,
        *feasibility_checks,
        optimality_check,
        *check_consistency(evidence, optimality_check),
        *check_problem(evidence, is_feasible=not isinstance(optimality_check, OptimalitySkipped)),
    ]
    return checks, evidence


def _get_numerical_limit(evidence: VerificationEvidence) -> Cause | None:
    """Return the limit that explains the answer's error. A coarse `coef_step` can hide any KKT violation."""
    check = evidence.stopping_check
    tolerance = evidence.tolerance
    is_coarsely_quantised = tolerance.promise.coef_step > 0 and check.rounding_allowance > tolerance.tol
    if check.numerical_limit == Cause.TOLERANCE and is_coarsely_quantised:
        return Cause.PRECISION
    return check.numerical_limit


def classify_failure(solution: Solution, promise: Promise, numerical_limit: Cause | None) -> Cause:
    """Return the cause to report if `solution` fails the optimality check."""
    if solution.converged is False:
        return Cause.UNCONVERGED
    if numerical_limit == Cause.TOLERANCE:
        return Cause.TOLERANCE
    if numerical_limit == Cause.PRECISION and promise.coef_step:
        return Cause.PRECISION
    if promise.cap:
        # The solver may have reached its iteration limit without reporting it.
        return Cause.UNCONVERGED
    return numerical_limit or Cause.WRONG


def _finalize_failure(failure: OptimalityFailure, evidence: VerificationEvidence) -> OptimalityFailure:
    """Return `failure` with its final cause, and with the advice for that cause."""
    if evidence.solution.coef is None:
        failure = _reclassify_for_small_margin(failure, evidence)
    if isinstance(failure, ProximityFailure):
        failure = replace(
            failure,
            is_rule_evaluated=evidence.stopping_check.is_evaluated,
            has_no_multipliers=evidence.stopping_check.has_no_multipliers,
        )
    return replace(failure, advice=choose_advice(evidence, failure.cause))


def _reclassify_for_small_margin[Failure: (FiniteCheck, OptimalityFailure)](
    failure: Failure, evidence: VerificationEvidence
) -> Failure:
    """Replace the cause WRONG with a numerical limit if the solver had to divide by a tiny margin ρ.

    Call this only for an answer without finite multipliers. Given those, the division can be undone.
    """
    optimum = evidence.reference.optimum
    if failure.cause != Cause.WRONG or optimum is None:
        return failure
    cause = nu_limits.classify_small_margin(optimum, evidence.tolerance.tol, evidence.tolerance.precision)
    if cause is None:
        return failure
    return replace(failure, cause=cause, has_small_margin=True)
