"""The table of refinement stages, in order of increasing cost, and the loop that runs it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.floating_point import check_floating_point
from svmqp.core.results.reference import Stage, StageRecord, StopReason
from svmqp.proof.bounds import ObjectiveBounds
from svmqp.reference.refinement import crossover_stages, exact_solve, smo_stages, special_cases, weight_space
from svmqp.reference.refinement.state import RefinementState

SMALL_PROBLEM_ROWS = 3_000
_SMALL_PROBLEM_SECONDS = 45
_LARGE_PROBLEM_SECONDS = 120


class RefinementStage(NamedTuple):
    """One row of the table. `run` may record several `Stage` values, such as a solve and its proof."""

    is_applicable: Callable[[RefinementState], bool]
    run: Callable[[RefinementState], None]


def _is_always_applicable(_state: RefinementState) -> bool:
    return True


REFINEMENT_STAGES = (
    RefinementStage(special_cases.has_hard_constraints, special_cases.find_conflicting_duplicates),
    RefinementStage(special_cases.can_constant_fit_tube, special_cases.fit_constant),
    # The later stages need convexity, so these two end the refinement of a kernel that lacks it.
    RefinementStage(special_cases.has_unknown_definiteness, special_cases.stop_for_unknown_definiteness),
    RefinementStage(smo_stages.has_indefinite_kernel, smo_stages.find_stationary_point),
    RefinementStage(weight_space.has_few_features, weight_space.refine_weights),
    RefinementStage(exact_solve.should_solve_exactly, exact_solve.solve_exactly),
    RefinementStage(smo_stages.should_tighten_smo, smo_stages.tighten_smo),
    RefinementStage(_is_always_applicable, crossover_stages.run_float64_crossover),
    RefinementStage(crossover_stages.can_use_double_double, crossover_stages.run_double_double_crossover),
    RefinementStage(_is_always_applicable, crossover_stages.run_multiprecision_crossover),
)


def run_stages(state: RefinementState) -> None:
    """Run each applicable stage, until `state` has a proved status or a stop reason."""
    for stage in REFINEMENT_STAGES:
        if state.should_stop():
            return
        if stage.is_applicable(state):
            stage.run(state)
    if not state.should_stop():
        state.stop_reason = StopReason.PRECISION_LIMIT


def apply_default_deadline(state: RefinementState) -> None:
    """Limit refinement if the caller set no time limit. It gets at least as long as the first solver took."""
    if state.deadline.time_limit < np.inf:
        return
    seconds = _SMALL_PROBLEM_SECONDS if state.problem.n <= SMALL_PROBLEM_ROWS else _LARGE_PROBLEM_SECONDS
    state.deadline = state.deadline.limit_to(max(seconds, state.deadline.elapsed_seconds))


@np.errstate(all="ignore")
def resume_refinement(
    bounds: ObjectiveBounds, smo_tol: float, gap: float, deadline: Deadline
) -> RefinementState:
    """Refine the `bounds` of an earlier solve, in which SMO reached `smo_tol`, to a new `gap`."""
    check_floating_point()
    state = RefinementState(bounds.problem, gap, deadline, [StageRecord(Stage.START)], smo_tol)
    state.update_best_bounds(bounds)
    apply_default_deadline(state)
    run_stages(state)
    return state
