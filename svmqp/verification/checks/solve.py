"""The check that `svmqp.solve` proved optimality, infeasibility or degeneracy."""

import math

import numpy as np

from svmqp.core import Solution, Status, formulations
from svmqp.core.results.solve import BracketMetrics, SolutionMetrics, SolveCheck, SolveMetrics
from svmqp.reference.optimum import Optimum
from svmqp.verification.reference_solver import compute_relative_gap

_PROVED_STATUSES = ("optimal", "infeasible", "degenerate")
_MIN_GAP_FOR_FLOAT_BOUNDS = 1e-15  # a narrower bracket needs more digits than a float has


@np.errstate(all="ignore")
def check_solve(optimum: Optimum) -> SolveCheck:
    solution_metrics = None
    if optimum.solution is not None:
        solution_metrics = _compute_solution_metrics(optimum, optimum.solution)
    metrics = SolveMetrics(
        optimum_status=str(optimum.status),
        method=optimum.method,
        stages=tuple(optimum.stages),
        reason=optimum.reason,
        requested_gap=optimum.gap,
        lower=optimum.lower,
        upper=optimum.upper,
        qp_summary=optimum.route,
        solution=solution_metrics,
    )
    if optimum.status in _PROVED_STATUSES:
        return SolveCheck(status=Status.PASS, metrics=metrics)
    return SolveCheck(status=Status.UNDECIDED, metrics=metrics)


def _compute_solution_metrics(optimum: Optimum, solution: Solution) -> SolutionMetrics:
    problem = optimum.problem
    rho = None
    if formulations.get_formulation(problem).has_rho:
        rho = optimum.rho
    epsilon = None
    if problem.is_regression:
        epsilon = optimum.epsilon
    margin = None
    training_error_count = None
    if problem.is_classification and optimum.status != "degenerate":
        margin = optimum.margin
        is_misclassified = (problem.y * optimum.values <= 0) & (problem.weights > 0)
        training_error_count = int(is_misclassified.sum())
    return SolutionMetrics(
        bias=solution.bias,
        support_vector_count=len(optimum.support),
        at_bound_count=int(np.count_nonzero(optimum.roles == "bound")),
        bracket=_compute_bracket_metrics(optimum),
        rho=rho,
        epsilon=epsilon,
        margin=margin,
        training_error_count=training_error_count,
    )


def _compute_bracket_metrics(optimum: Optimum) -> BracketMetrics | None:
    if not math.isfinite(optimum.upper - optimum.lower):
        return None
    decimal_bounds = None
    if optimum.gap < _MIN_GAP_FOR_FLOAT_BOUNDS:
        decimal_lower, decimal_upper = optimum.decimals()
        decimal_bounds = (str(decimal_lower), str(decimal_upper))
    exact_lower, exact_upper = optimum.bracket
    exact_objective = None
    if optimum.gap == 0 and exact_lower == exact_upper:
        exact_objective = str(exact_lower)
    return BracketMetrics(
        relative_gap=compute_relative_gap(optimum),
        distance=optimum.distance,
        bias_interval=optimum.bias_interval,
        decimal_bounds=decimal_bounds,
        exact_objective=exact_objective,
    )
