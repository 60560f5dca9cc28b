"""Stages that decide a problem from its data alone, with no iterative solve."""

import numpy as np

from svmqp.core.results.reference import Stage, StopReason
from svmqp.proof import EXACT, formulas, mercer
from svmqp.proof.bounds import Candidate
from svmqp.proof.interval import to_rationals
from svmqp.reference.refinement.state import RefinementState


def has_hard_constraints(state: RefinementState) -> bool:
    return state.problem.is_hard


def find_conflicting_duplicates(state: RefinementState) -> None:
    """Prove infeasibility, under any kernel, from two equal rows whose targets no one value satisfies."""
    problem = state.problem
    rows = np.flatnonzero(problem.weights)
    first_duplicates = formulas.find_first_duplicates(problem, rows)
    # Sort into runs of equal rows, each with increasing targets.
    order = np.lexsort((problem.y[rows], first_duplicates))
    rows = rows[order]
    run_starts = np.flatnonzero(np.diff(first_duplicates[order], prepend=-1))
    min_target_rows = rows[run_starts]
    max_target_rows = rows[np.append(run_starts[1:], len(rows)) - 1]
    widest_run = np.argmax(problem.y[max_target_rows] - problem.y[min_target_rows])
    if min_target_rows[widest_run] != max_target_rows[widest_run]:
        ray = np.zeros(problem.n)
        ray[min_target_rows[widest_run]] = -1
        ray[max_target_rows[widest_run]] = 1
        state.prove_infeasibility(to_rationals(ray))


def can_constant_fit_tube(state: RefinementState) -> bool:
    """Return whether this is a regression whose targets, in float64, span at most the tube's width."""
    problem = state.problem
    return problem.is_regression and bool(np.ptp(problem.y[problem.weights > 0]) <= 2 * problem.epsilon)


def fit_constant(state: RefinementState) -> None:
    """Prove that the optimum is 0 if a constant f fits in the tube. Only exact arithmetic can prove that."""
    problem = state.problem
    targets = problem.y[problem.weights > 0]
    extreme_targets = to_rationals(np.array([targets.min(), targets.max()]))
    bias = extreme_targets.sum() / 2 if problem.bias == "free" else 0
    if abs(extreme_targets - bias).max() <= to_rationals(problem.epsilon):
        state.begin_stage(Stage.CONSTANT_FIT)
        state.prove_candidate(Candidate(to_rationals(np.zeros(problem.n)), bias, 0), EXACT)


def has_unknown_definiteness(state: RefinementState) -> bool:
    return mercer(state.problem).valid is None


def stop_for_unknown_definiteness(state: RefinementState) -> None:
    state.stop_reason = StopReason.UNKNOWN_DEFINITENESS
