"""`solve`: run a first solver, and refine its answer to a proved optimum."""

import math

import numpy as np

from svmqp import qp
from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.floating_point import check_floating_point
from svmqp.core import Problem, Solution
from svmqp.core.options import validate_time_limit
from svmqp.core.results.reference import Stage, StageRecord, StopReason
from svmqp.proof.dual_form import has_feasible_dual
from svmqp.reference.explicit_features import count_explicit_features
from svmqp.reference.optimum import Optimum
from svmqp.reference.qp_summary import summarize_qp_answer
from svmqp.reference.refinement.crossover_stages import run_float64_crossover
from svmqp.reference.refinement.smo_stages import run_smo
from svmqp.reference.refinement.stages import (
    SMALL_PROBLEM_ROWS,
    apply_default_deadline,
    resume_refinement,
    run_stages,
)
from svmqp.reference.refinement.state import RefinementState
from svmqp.reference.warm_start import compute_start_coef

_FIRST_STAGE_BY_METHOD = {"auto": Stage.SMO, "primal": Stage.PRIMAL, "dual": Stage.DUAL, "smo": Stage.SMO}
METHODS = tuple(_FIRST_STAGE_BY_METHOD)

# Refinement is often fast where the first solver stalls, so the rest of the time is reserved for it.
_FIRST_SOLVER_TIME_FRACTION = 0.75
_MIN_REMAINING_SECONDS = 1e-3  # the first solver's time limit is positive, even if ours has expired
_BASE_SMO_STEPS = 2_000


@np.errstate(all="ignore")
def solve(
    problem: Problem,
    method: str = "auto",
    gap: float = 1e-9,
    *,
    start: Solution | Optimum | None = None,
    time_limit: float | None = None,
    max_iter: int | None = None,
    solver: str = "OSQP",
) -> Optimum:
    """Solve `problem`, and refine the answer until `upper − lower <= gap · |optimum|` is proved.

    Parameters
    ----------
    problem : Problem
        The problem to solve.
    method : {"auto", "smo", "primal", "dual"}
        The first solver. "auto" is SMO; "primal" and "dual" are the explicit quadratic programs.
    gap : float
        The relative gap to prove, in [0, 1). 0 requests the exact optimum, which a kernel with rational
        values has.
    start : Solution or Optimum, optional
        A warm start for SMO, which is ignored if it is far from optimal. An Optimum of the same
        `problem` object is refined further, without a first solver.
    time_limit : float, optional
        Seconds for the entire solve. By default the first solver has no limit, and refinement gets two
        minutes (45 seconds up to 3,000 rows), or as long as the first solver took if that is longer.
    max_iter : int, optional
        The maximum number of SMO steps. An answer that uses all of them is not refined.
    solver : str
        The cvxpy solver for method="primal" or "dual".

    Returns
    -------
    Optimum
        If a limit is reached first, its status is "unproved" and it holds the best proved bounds.

    Raises
    ------
    InputError
        If an argument is invalid.
    """
    if not isinstance(problem, Problem):
        raise InputError(
            f"problem must be a svmqp.Problem, such as Problem.svc(X, y); got {inputs.format_value(problem)}"
        )
    method = inputs.validate_choice("method", method, METHODS)
    gap = inputs.validate_number("gap", gap, minimum=0)
    if gap >= 1:
        raise InputError(f"gap is relative to the optimum and must be below 1, not {gap!r}")
    time_limit = validate_time_limit(time_limit)
    if max_iter is not None:
        max_iter = inputs.validate_integer("max_iter", max_iter, minimum=0, maximum=2**63)
    if not isinstance(start, Solution | Optimum | None):
        raise InputError(f"start must be a svmqp.Solution or an Optimum; got {inputs.format_value(start)}")
    check_floating_point()
    if not has_feasible_dual(problem):
        return Optimum(problem, "infeasible", method, gap, (StageRecord(Stage.INFEASIBILITY_WITNESS),))

    deadline = Deadline(time_limit)
    if _FIRST_STAGE_BY_METHOD[method] is not Stage.SMO:
        return _solve_by_qp(problem, method, gap, deadline, solver)
    if isinstance(start, Optimum) and start.bounds is not None and start.problem is problem:
        state = resume_refinement(start.bounds, start.smo_tol, gap, deadline)
        return Optimum.from_refinement(state, method, start.iterations)
    return _solve_by_smo(problem, method, gap, deadline, start, max_iter)


def _solve_by_smo(
    problem: Problem,
    method: str,
    gap: float,
    deadline: Deadline,
    start: Solution | Optimum | None,
    max_iter: int | None,
) -> Optimum:
    state = RefinementState(problem, gap, deadline, [StageRecord(Stage.SMO)])
    step_limit = _choose_smo_step_limit(problem, max_iter)
    start_coef = None if start is None else compute_start_coef(problem, start)
    tol = _choose_smo_tol(problem, gap)
    solution = run_smo(state, tol, start_coef, step_limit, _get_first_solver_deadline(deadline))
    if max_iter is not None and not solution.converged and (solution.iterations or 0) >= max_iter:
        state.stop_reason = StopReason.MAX_ITER
    state.prove_solution(solution)
    apply_default_deadline(state)
    run_stages(state)
    return Optimum.from_refinement(state, method, solution.iterations, max_iter=max_iter)


def _solve_by_qp(problem: Problem, method: str, gap: float, deadline: Deadline, solver: str) -> Optimum:
    first_stage = _FIRST_STAGE_BY_METHOD[method]
    state = RefinementState(problem, gap, deadline, [StageRecord(first_stage)])
    solve_qp = qp.solve_primal if first_stage is Stage.PRIMAL else qp.solve_dual
    time_limit = _get_first_solver_deadline(deadline).time_limit
    solution = solve_qp(problem, solver, strict=False, time_limit=time_limit)
    state.prove_solution(solution)
    qp_bounds = state.best_bounds
    apply_default_deadline(state)
    if state.status == "optimal":
        # A QP solver returns tiny values for multipliers that are 0, which would enlarge the support set.
        run_float64_crossover(state)
    run_stages(state)
    summary = None
    if state.status != "infeasible":
        summary = summarize_qp_answer(first_stage, solution, qp_bounds, state)
    return Optimum.from_refinement(state, method, solution.iterations, route=summary)


def _choose_smo_tol(problem: Problem, gap: float) -> float:
    # With the squared loss, the gap is of second order in the KKT violations.
    is_second_order = problem.loss == "squared" and not problem.is_hard and problem.n > 500
    tol = math.sqrt(gap) / 100 if is_second_order else gap / 10
    return min(max(tol, 1e-10), 1e-3)


def _choose_smo_step_limit(problem: Problem, max_iter: int | None) -> int | None:
    """Return `max_iter`, or the smaller number of steps after which a later stage is faster than SMO."""
    step_limits = []
    if max_iter is not None:
        step_limits.append(max_iter)
    if problem.n <= SMALL_PROBLEM_ROWS:  # crossover is fast
        step_limits.append(_BASE_SMO_STEPS + problem.n * max(300, problem.n // 3))
    feature_count = count_explicit_features(problem)
    if feature_count is not None:  # refinement in w is fast
        step_limits.append(_BASE_SMO_STEPS + problem.n * (10 + feature_count * feature_count // 200))
    return min(step_limits, default=None)


def _get_first_solver_deadline(deadline: Deadline) -> Deadline:
    remaining_seconds = max(deadline.remaining_seconds, _MIN_REMAINING_SECONDS)
    return Deadline(_FIRST_SOLVER_TIME_FRACTION * remaining_seconds, deadline.clock)
