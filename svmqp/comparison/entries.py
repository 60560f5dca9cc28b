"""Verify each solution of a crosscheck: the answers of the three methods, and those of the user."""

from dataclasses import dataclass, replace

from svmqp.base.deadline import Deadline
from svmqp.comparison.differences import EvaluatedSolution, evaluate_solution
from svmqp.comparison.method_checks import (
    METHOD_TOLERANCE,
    METHOD_WITHIN,
    bound_relative_gap,
    check_reported_values,
    check_zero_margin,
    find_rounding_limit,
    has_feasible_multipliers,
)
from svmqp.comparison.methods import MethodAnswer, PrimalAnswer, ReportedOutcome
from svmqp.comparison.rounding_limit import MultiplierRounding
from svmqp.comparison.user_answers import UserAnswer
from svmqp.core import Cause, Report, Solution, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.comparison import (
    InfeasibilityCheck,
    MethodLimit,
    MissingAnswer,
    SolverStatus,
    TimeLimitReached,
)
from svmqp.reference.assessment import assess_solution
from svmqp.reference.optimum import Optimum
from svmqp.render.comparison_report import (
    build_method_report,
    build_unanswered_method_report,
    mark_method_undecided,
)
from svmqp.render.verification_report import build_verification_report
from svmqp.verification import VerificationResult, verify_solution
from svmqp.verification.nu_limits import has_zero_margin


@dataclass(frozen=True, kw_only=True)
class CrosscheckEntry:
    """A verified solution of a crosscheck.

    Attributes
    ----------
    report : Report
        Its part of the crosscheck. The subject is its name.
    evaluated_solution : EvaluatedSolution or None
        None if a method gave no answer.
    result : VerificationResult or None
        The verification that supplies its figures; for the primal, that of its multipliers.
    objective, relative_gap : float or None
        Its primal objective, and a bound on that objective's relative distance from the optimum.
    solver_status : SolverStatus or None
        None for a user's answer.
    method_limit : MethodLimit or None
        The limit that leaves a method undecided.
    """

    report: Report
    evaluated_solution: EvaluatedSolution | None
    result: VerificationResult | None = None
    objective: float | None = None
    relative_gap: float | None = None
    solver_status: SolverStatus | None = None
    method_limit: MethodLimit | None = None

    @property
    def name(self) -> str:
        return self.report.subject


def verify_user_answer(answer: UserAnswer, optimum: Optimum, time_limit: float) -> CrosscheckEntry:
    """Verify an answer as `verify` does."""
    result = verify_solution(
        optimum.problem,
        answer.solution,
        answer.tolerance,
        within=answer.within,
        deadline=Deadline(time_limit),
        optimum=optimum,
    )
    return CrosscheckEntry(
        report=replace(build_verification_report(result), subject=answer.name),
        evaluated_solution=evaluate_solution(optimum.problem, answer.solution),
        result=result,
        objective=_get_objective(result),
        relative_gap=result.metrics.relative_excess,
    )


def verify_method_answer(
    answer: MethodAnswer, optimum: Optimum, rounding: MultiplierRounding, time_limit: float
) -> CrosscheckEntry:
    """Verify a method's answer at the strict limits. If a limit explains a failure, it is undecided."""
    entry = _build_method_entry(answer, optimum, time_limit)
    if entry.report.status == Status.PASS:
        return entry
    method_limit: MethodLimit | None = None
    if answer.is_timed_out:
        method_limit = TimeLimitReached(time_limit=time_limit)
    elif entry.report.status == Status.FAIL and entry.result is not None and answer.primal_point is None:
        method_limit = find_rounding_limit(answer, entry.result, optimum, rounding)
    if method_limit is None:
        return entry
    return replace(entry, report=mark_method_undecided(entry.report, method_limit), method_limit=method_limit)


def _build_method_entry(answer: MethodAnswer, optimum: Optimum, time_limit: float) -> CrosscheckEntry:
    if answer.solution is None:
        return _build_unanswered_entry(answer, optimum, None)
    evaluated_solution = evaluate_solution(optimum.problem, answer.solution)
    if optimum.status == "infeasible" and answer.reported_outcome != ReportedOutcome.OPTIMAL:
        return _build_unanswered_entry(answer, optimum, evaluated_solution)

    multiplier_result = _verify_strictly(answer.solution, optimum, time_limit)
    result = multiplier_result
    objective = _get_objective(result)
    if answer.primal_point is not None and objective is not None:
        # The primal's answer is its w and b. Large features would magnify the last digits of its multipliers.
        evaluated_solution = _evaluate_primal_point(answer.primal_point, evaluated_solution)
        result = _verify_strictly(_drop_multipliers(evaluated_solution), optimum, time_limit)
        if result.status == multiplier_result.status == Status.PASS and result.not_checked:
            result = multiplier_result  # unlike values alone, the multipliers show the stopping rule too
        objective = _bound_primal_objective(answer.primal_point)
    relative_gap = bound_relative_gap(objective, optimum)
    if has_zero_margin(optimum) and has_feasible_multipliers(multiplier_result):
        # There is no classifier to verify, but the method has solved its program if it finds f = 0.
        check = check_zero_margin(answer, evaluated_solution.values, optimum.problem)
        report = build_unanswered_method_report(check, answer.name, optimum.problem)
    else:
        report = build_method_report(
            build_verification_report(result),
            list(check_reported_values(answer, objective, result, optimum)),
            name=answer.name,
            objective=objective,
            relative_gap=relative_gap,
            # A method that reports its failure to converge is not wrong.
            failure_cause=None if answer.reported_outcome == ReportedOutcome.OPTIMAL else Cause.UNCONVERGED,
        )
    return CrosscheckEntry(
        report=report,
        evaluated_solution=evaluated_solution,
        result=multiplier_result,
        objective=objective,
        relative_gap=relative_gap,
        solver_status=answer.solver_status,
    )


def _verify_strictly(solution: Solution, optimum: Optimum, time_limit: float) -> VerificationResult:
    return verify_solution(
        optimum.problem,
        solution,
        METHOD_TOLERANCE,
        within=METHOD_WITHIN,
        deadline=Deadline(time_limit),
        optimum=optimum,
        diagnose=False,
    )


def _evaluate_primal_point(point: PrimalAnswer, multipliers: EvaluatedSolution) -> EvaluatedSolution:
    """Return the solution `multipliers` with the values of the primal's own w, and with w if it is in X."""
    space = point.space
    if space.is_input_space:
        values = space.original_problem.X @ point.w + point.bias
        return EvaluatedSolution(multipliers.solution.replace(w=point.w), values)
    values = multipliers.values.copy()  # Φ has no rows of weight 0
    values[space.rows] = point.values
    return EvaluatedSolution(multipliers.solution, values)


def _drop_multipliers(evaluated: EvaluatedSolution) -> Solution:
    solution = evaluated.solution
    if solution.w is None:
        return Solution(values=evaluated.values, bias=solution.bias, converged=solution.converged)
    return Solution(w=solution.w, bias=solution.bias, converged=solution.converged)


def _bound_primal_objective(point: PrimalAnswer) -> float:
    """Return an upper bound on the objective at w and b, which solve a linear problem on the rows of Φ."""
    problem = point.space.problem
    if not point.space.is_input_space:
        problem = problem.replace(X=point.space.Phi, kernel="linear")
    return assess_solution(problem, Solution(w=point.w, bias=point.bias)).objective[1]


def _get_objective(result: VerificationResult) -> float | None:
    if result.metrics.answer is None:
        return None
    return result.metrics.answer.objective


def _build_unanswered_entry(
    answer: MethodAnswer, optimum: Optimum, evaluated_solution: EvaluatedSolution | None
) -> CrosscheckEntry:
    report = build_unanswered_method_report(
        _check_missing_answer(answer, optimum), answer.name, optimum.problem
    )
    return CrosscheckEntry(
        report=report, evaluated_solution=evaluated_solution, solver_status=answer.solver_status
    )


def _check_missing_answer(answer: MethodAnswer, optimum: Optimum) -> CheckResult:
    """Return the verdict on a method that gave no optimum."""
    if optimum.status == "infeasible":
        return InfeasibilityCheck(status=Status.PASS)
    is_solution_proved = optimum.status in ("optimal", "degenerate")
    if not is_solution_proved or answer.reported_outcome == ReportedOutcome.NOT_APPLICABLE:
        error_message = answer.error_message or optimum.reason
        return MissingAnswer(
            status=Status.UNDECIDED, solver_status=answer.solver_status, error_message=error_message
        )
    if answer.reported_outcome == ReportedOutcome.NO_SOLUTION:
        return InfeasibilityCheck(status=Status.FAIL, cause=Cause.WRONG)
    return MissingAnswer(
        status=Status.FAIL,
        cause=Cause.UNCONVERGED,
        solver_status=answer.solver_status,
        error_message=answer.error_message,
    )
