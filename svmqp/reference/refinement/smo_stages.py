"""Stages that run SMO again from the best candidate, at a smaller tolerance."""

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.core import Solution
from svmqp.core.results.reference import Stage, StopReason
from svmqp.proof import mercer
from svmqp.reference.refinement.crossover_stages import MAX_FREE_VARIABLES_FLOAT64
from svmqp.reference.refinement.state import RefinementState
from svmqp.smo import driver as smo_driver
from svmqp.smo.budget import Budget

_MIN_SMO_TOL = 1e-13
_MIN_ROWS_TO_TIGHTEN = 501  # with fewer rows, crossover is cheap
_ACTIVE_SET_TOL = 1e-9  # at this tolerance SMO has usually identified the active set
_MAX_STEPS_PER_ROW = 300


def run_smo(
    state: RefinementState,
    tol: float,
    start_coef: FloatArray | None,
    max_iter: int | None,
    deadline: Deadline,
) -> Solution:
    """Run SMO, and record in `state` the tolerance that it reached."""
    solution = smo_driver.solve_within_budget(state.problem, tol, Budget(max_iter, deadline), start_coef)
    state.smo_tol = tol if solution.converged else 0.0
    return solution


def has_indefinite_kernel(state: RefinementState) -> bool:
    is_semidefinite = mercer(state.problem).valid
    return is_semidefinite is not None and not is_semidefinite


def find_stationary_point(state: RefinementState) -> None:
    """Run SMO, which converges to a stationary point without convexity, and then stop refining."""
    _restart_smo(state, state.gap / 1e4, max_iter=None)
    if not state.should_stop():
        state.stop_reason = StopReason.NO_STATIONARY_POINT


def should_tighten_smo(state: RefinementState) -> bool:
    """Return whether more SMO steps are cheaper than crossover.

    They are not if SMO has stalled, or if only a linear system of moderate size remains to be solved.
    """
    problem = state.problem
    if problem.n < _MIN_ROWS_TO_TIGHTEN or not _choose_tighter_tol(state) < state.smo_tol / 2:
        return False
    if state.smo_tol > _ACTIVE_SET_TOL:
        return True
    alpha = abs(state.round_best_coef())
    free_count = np.count_nonzero((alpha > 0) & (alpha < 0.999 * problem.C * problem.weights))
    return bool(free_count > MAX_FREE_VARIABLES_FLOAT64 / 2)


def tighten_smo(state: RefinementState) -> None:
    _restart_smo(state, _choose_tighter_tol(state), max_iter=_MAX_STEPS_PER_ROW * state.problem.n)


def _choose_tighter_tol(state: RefinementState) -> float:
    return max(min(state.gap / 1e3, state.smo_tol / 100), _MIN_SMO_TOL)


def _restart_smo(state: RefinementState, tol: float, max_iter: int | None) -> None:
    state.begin_stage(Stage.SMO)
    state.prove_solution(run_smo(state, tol, state.round_best_coef(), max_iter, state.deadline))
