"""`crosscheck`: the primal QP, the dual QP and SMO, each verified on its unprocessed answer."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from svmqp.base import limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.comparison.differences import EvaluatedSolution, find_non_unique_variables, measure_difference
from svmqp.comparison.entries import CrosscheckEntry, verify_method_answer, verify_user_answer
from svmqp.comparison.method_checks import METHOD_TOLERANCE
from svmqp.comparison.methods import MethodAnswers, ReportedOutcome, solve_by_each_method
from svmqp.comparison.rounding_limit import MultiplierRounding
from svmqp.comparison.user_answers import read_user_answers
from svmqp.core import Problem, Report, Status
from svmqp.core.options import validate_time_limit
from svmqp.core.results.comparison import (
    ColumnMetrics,
    CrosscheckOutcome,
    DualityGap,
    NonUniqueDifference,
    NonUniqueVariable,
    ObjectiveBracket,
)
from svmqp.core.results.verification import MeasuredCheck
from svmqp.reference.driver import solve
from svmqp.reference.optimum import Optimum
from svmqp.render.comparison_report import build_crosscheck_report
from svmqp.verification import VerificationResult
from svmqp.verification.nu_limits import clamp_nu
from svmqp.verification.thresholds import DEFAULT_TIME_LIMIT
from svmqp.verification.units import compute_target_unit

# The three methods and the reference solve share the time limit equally.
_SOLVE_COUNT = 4


@np.errstate(all="ignore")
def crosscheck(
    problem: Problem,
    answers: Mapping[str, Any] | None = None,
    *,
    solver: str = "OSQP",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    **options: Any,
) -> Report:
    """Solve the primal QP, the dual QP and SMO separately, and verify each answer against the proved optimum.

    Parameters
    ----------
    problem : Problem
        The problem to solve. The QPs hold its whole Gram matrix, so its number of rows is limited.
    answers : mapping, optional
        Further answers or models of this problem by name, to verify and show beside the three.
    solver : str
        The name of the cvxpy solver for the two QPs.
    time_limit : float or None
        The seconds allowed. Each method, and the proof, gets a quarter. None means no limit.
    **options
        `tol`, `precision`, `promise` and `within`, as in `verify`, and `coef_step`, as in `verify_model`.
        They apply only to `answers`.

    Returns
    -------
    Report
        It passes if every solution passes. Its `parts` are the reports of "primal", "dual", "SMO" and each
        of `answers`, and `figures["routes"]` has a column of figures for each. A method is undecided if it
        exceeds its time limit, or if float64 multipliers cannot express the optimum's decision values.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"problem must be a svmqp.Problem, not {format_value(problem)}")
    advice = "take a sample, or use svmqp.solve and svmqp.verify, which hold no n × n matrix"
    limits.enforce_limit("rows of a crosscheck", problem.n, limits.MAX_QP_ROWS, advice)
    user_answers = read_user_answers(problem, answers, options)
    solve_time_limit = validate_time_limit(time_limit) / _SOLVE_COUNT
    problem = clamp_nu(problem, METHOD_TOLERANCE.promise)

    method_answers = solve_by_each_method(problem, solver, solve_time_limit)
    start = (
        method_answers.smo.solution
        if method_answers.smo.reported_outcome == ReportedOutcome.OPTIMAL
        else None
    )
    optimum = solve(problem, start=start, time_limit=solve_time_limit)

    rounding = MultiplierRounding(optimum, solve_time_limit)
    entries = [verify_method_answer(answer, optimum, rounding, solve_time_limit) for answer in method_answers]
    entries += [verify_user_answer(answer, optimum, solve_time_limit) for answer in user_answers]
    solutions = {
        entry.name: entry.evaluated_solution for entry in entries if entry.evaluated_solution is not None
    }
    passed_names = [entry.name for entry in entries if entry.report.status == Status.PASS]
    passed_solutions = {name: solutions[name] for name in passed_names if name in solutions}
    return build_crosscheck_report(
        problem,
        [entry.report for entry in entries],
        [_build_column(entry, solutions) for entry in entries],
        _find_non_unique_differences(problem, passed_solutions),
        bracket=_get_bracket(optimum),
        duality_gap=_get_duality_gap(method_answers, optimum),
        solver=solver.upper(),
        plotted_solutions={
            name: evaluated.solution
            for name, evaluated in solutions.items()
            if evaluated.solution.has_function
        },
    )


def _get_bracket(optimum: Optimum) -> ObjectiveBracket:
    if optimum.solution is None:
        return ObjectiveBracket(None, None, str(optimum.status))
    return ObjectiveBracket(optimum.lower, optimum.upper, str(optimum.status))


def _get_duality_gap(answers: MethodAnswers, optimum: Optimum) -> DualityGap | None:
    primal_objective = answers.primal.reported_objective
    dual_objective = answers.dual.reported_objective
    if optimum.solution is None or primal_objective is None or dual_objective is None:
        return None
    return DualityGap(primal_objective, dual_objective)


def _build_column(entry: CrosscheckEntry, solutions: Mapping[str, EvaluatedSolution]) -> CrosscheckOutcome:
    report = entry.report
    metrics = _compute_column_metrics(entry, solutions)
    return CrosscheckOutcome(
        entry.name, report.status, report.findings[0].cause, metrics, entry.solver_status, entry.method_limit
    )


def _compute_column_metrics(
    entry: CrosscheckEntry, solutions: Mapping[str, EvaluatedSolution]
) -> ColumnMetrics | None:
    """Return the figures of one column, or None if there is no solution or no bracket to relate it to."""
    if entry.evaluated_solution is None or entry.result is None or entry.result.metrics.lower is None:
        return None
    value_differences = [
        measure_difference(entry.evaluated_solution, other).max_value_difference
        for name, other in solutions.items()
        if name != entry.name
    ]
    metrics = ColumnMetrics(
        objective=entry.objective,
        relative_gap=entry.relative_gap,
        balance_violation=_get_check_figure(entry.result, "balance"),
        box_violation=_get_check_figure(entry.result, "box"),
        weight_norm=_compute_weight_norm(entry.evaluated_solution),
        iteration_count=entry.evaluated_solution.solution.iterations,
        max_value_difference=max(value_differences, default=None),
    )
    answer = entry.result.metrics.answer
    if answer is None:
        return metrics
    return replace(
        metrics,
        kkt_violation=answer.violation,
        bias=answer.bias,
        support_vector_count=answer.support_vector_count,
    )


def _get_check_figure(result: VerificationResult, check_id: str) -> float | None:
    check = result.get_check(check_id)
    if isinstance(check, MeasuredCheck):
        return float(check.figure)
    return None


def _compute_weight_norm(evaluated: EvaluatedSolution) -> float | None:
    """Return ‖w‖. From coefficients, ‖w‖² = Σ coef (f − b)."""
    solution = evaluated.solution
    if solution.w is not None:
        return float(np.linalg.norm(solution.w))
    if solution.coef is not None:
        return math.sqrt(max(float(solution.coef @ (evaluated.values - solution.bias)), 0.0))
    return None


def _find_non_unique_differences(
    problem: Problem, solutions: Mapping[str, EvaluatedSolution]
) -> list[NonUniqueDifference]:
    """Return the pair of `solutions` that differs most in the bias, and the pair for the multipliers."""
    unit = compute_target_unit(problem)
    differences = []
    for first_name, second_name in combinations(solutions, 2):
        difference = measure_difference(solutions[first_name], solutions[second_name])
        for variable, magnitude in find_non_unique_variables(difference, unit).items():
            differences.append(NonUniqueDifference((first_name, second_name), variable, magnitude))
    largest_differences = []
    for variable in NonUniqueVariable:
        candidates = [difference for difference in differences if difference.variable == variable]
        if candidates:
            largest_differences.append(
                max(candidates, key=lambda candidate: (candidate.magnitude, candidate.names))
            )
    return largest_differences
