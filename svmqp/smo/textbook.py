"""SMO as textbooks present it: the first violator, a random partner, and clipping to [L, H].

It is slow, and is meant for comparison with another implementation of SMO, step by step.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.smo import reductions
from svmqp.smo.budget import Budget
from svmqp.smo.dual import ReducedDual
from svmqp.smo.pairs import NO_ROW, take_pair_step

DEFAULT_MAX_ITER = 100_000


@dataclass(frozen=True, eq=False)
class Step:
    """One pair step, in terms of the partner's multiplier α_j >= 0.

    Attributes
    ----------
    i, j : int or None
        The rows of the violator and of its partner. None is the variable that represents an absent or
        penalised bias; one multiplier then moves alone.
    violation : float
        The pair's KKT violation before the step.
    eta : float
        K_ii + K_jj − 2 K_ij, plus the ridge of a squared loss.
    L, H : float
        The interval for α_j.
    old, unclipped, new : float
        α_j before the step, at the maximum of the parabola, and after clipping. `unclipped` is infinite if
        `eta` is not positive.
    objective : float
        The dual objective after the step.
    coef : ndarray
        The coefficients after the step. For nu-SVC they are not yet divided by ρ.
    """

    i: int | None
    j: int | None
    violation: float
    eta: float
    L: float
    H: float
    old: float
    unclipped: float
    new: float
    objective: float
    coef: FloatArray

    def __str__(self) -> str:
        return (
            f"i={self.i} j={self.j} eta={self.eta:.6g} [L, H]=[{self.L:.6g}, {self.H:.6g}] "
            f"alpha_j: {self.old:.6g} -> {self.new:.6g} (unclipped {self.unclipped:.6g}) "
            f"dual={self.objective:.9g}"
        )


class _ViolatingPair(NamedTuple):
    """Two variables of the reduced dual, and whether β_j increases while β_i decreases, or the reverse."""

    i: int
    j: int
    j_increases: bool
    violation: float


def steps(
    problem: Problem, tol: float = 1e-3, *, seed: int = 0, max_iter: int = DEFAULT_MAX_ITER
) -> Iterator[Step]:
    """Iterate over the steps that `solve_textbook` takes with the same arguments.

    Parameters
    ----------
    problem : Problem
        The problem to solve. Its Gram matrix is stored, so the limit on the rows of a QP applies.
    tol : float
        The largest KKT violation to leave in any pair.
    seed : int
        The seed for the random choice of partners.
    max_iter : int
        The maximum number of steps.

    Returns
    -------
    iterator of Step
    """
    dual, initial_beta = reductions.reduce_problem(problem)
    return _generate_steps(problem, dual, initial_beta, tol, seed, Budget.from_limits(max_iter))


def solve_textbook(
    problem: Problem, tol: float = 1e-3, *, seed: int = 0, max_iter: int = DEFAULT_MAX_ITER
) -> Solution:
    """Solve `problem` by the textbook rule, with the same stopping test as `smo.solve`.

    Parameters
    ----------
    problem : Problem
        The problem to solve. Its Gram matrix is stored, so the limit on the rows of a QP applies.
    tol : float
        The largest KKT violation to leave in any pair.
    seed : int
        The seed for the random choice of partners.
    max_iter : int
        The maximum number of steps.

    Returns
    -------
    Solution
        `converged` is False if a violation above `tol` remains.
    """
    dual, initial_beta = reductions.reduce_problem(problem)
    budget = Budget.from_limits(max_iter)
    for step in _generate_steps(problem, dual, initial_beta, tol, seed, budget):
        budget.report_violation(step.violation)
    state = dual.compute_kkt_state()
    coef, bias = reductions.recover_solution(problem, dual, state)
    return Solution(coef=coef, bias=bias, converged=state.violation <= tol, iterations=budget.step_count)


def _generate_steps(
    problem: Problem, dual: ReducedDual, initial_beta: FloatArray, tol: float, seed: int, budget: Budget
) -> Iterator[Step]:
    """Optimise `dual` in place, and yield each step."""
    tol = inputs.validate_number("tol", tol, minimum=0)
    limits.enforce_limit("rows for the textbook rule", problem.n, limits.MAX_QP_ROWS, "use smo.solve")
    rng = np.random.default_rng(seed)
    has_row = dual.rows != NO_ROW
    Q = problem.gram(dual.rows, dual.rows) * np.outer(has_row, has_row) + np.diag(dual.ridge)
    targets = dual.residual.copy()
    dual.beta = initial_beta
    dual.residual = targets - Q @ initial_beta
    previous_i = -1
    while not budget.is_exhausted:
        pair = _select_pair(dual, previous_i, tol, rng)
        if pair is None:
            return
        step = _take_step(problem, dual, Q, targets, pair)
        if step is None:
            return
        previous_i = pair.i
        budget.step_count += 1
        yield step


def _select_pair(
    dual: ReducedDual, previous_i: int, tol: float, rng: np.random.Generator
) -> _ViolatingPair | None:
    """Return the first violator after `previous_i` and a random partner, or None if there is no violator.

    The partner is drawn from the variables with which the violator has a violation above `tol`.
    """
    state = dual.compute_kkt_state()
    right_slopes = state.increase_gains
    left_slopes = -state.decrease_gains
    max_violations = [
        np.fmax(
            right_slopes[group] - left_slopes[group].min(), right_slopes[group].max() - left_slopes[group]
        )
        for group in dual.groups
    ]
    violators = np.flatnonzero(np.concatenate(max_violations) > tol)
    if not len(violators):
        return None
    i = int(violators[violators.searchsorted(previous_i, side="right") % len(violators)])
    group = next(group for group in dual.groups if i < group.stop)
    increase_violations = right_slopes[group] - left_slopes[i]  # if the partner increases
    violations = np.fmax(right_slopes[i] - left_slopes[group], increase_violations)
    partner = rng.choice(np.flatnonzero(violations > tol))
    j_increases = bool(increase_violations[partner] > tol)
    return _ViolatingPair(i, group.start + int(partner), j_increases, float(violations[partner]))


def _take_step(
    problem: Problem, dual: ReducedDual, Q: FloatArray, targets: FloatArray, pair: _ViolatingPair
) -> Step | None:
    """Optimise `pair` in place and describe the step, or return None if the objective is unbounded."""
    i, j, j_increases, violation = pair
    lower_i, upper_i = _get_step_interval(dual, i, not j_increases)
    lower_j, upper_j = _get_step_interval(dual, j, j_increases)
    old_beta = dual.beta[j]
    pair_sum = dual.beta[i] + dual.beta[j]
    eta = float(Q[i, i] + Q[j, j] - 2 * Q[i, j])
    unclipped_step_length = violation / eta if eta > 0 else np.inf
    if j_increases:
        step_length = take_pair_step(dual.beta, j, i, upper_j, lower_i, violation, eta)
        residual_direction = Q[j] - Q[i]
        unclipped_beta = old_beta + unclipped_step_length
    else:
        step_length = take_pair_step(dual.beta, i, j, upper_i, lower_j, violation, eta)
        residual_direction = Q[i] - Q[j]
        unclipped_beta = old_beta - unclipped_step_length
    if not step_length < np.inf:
        return None
    dual.residual -= step_length * residual_direction

    sign = -1.0 if upper_j <= 0 else 1.0  # β_j = sign · α_j

    def to_alpha(beta: float) -> float:
        return float(sign * beta) + 0.0  # adding 0.0 turns −0.0 into 0.0

    L, H = sorted([to_alpha(max(lower_j, pair_sum - upper_i)), to_alpha(min(upper_j, pair_sum - lower_i))])
    return Step(
        i=_get_training_row(dual, i),
        j=_get_training_row(dual, j),
        violation=violation,
        eta=eta,
        L=L,
        H=H,
        old=to_alpha(old_beta),
        unclipped=to_alpha(unclipped_beta),
        new=to_alpha(dual.beta[j]),
        objective=float(dual.beta @ (targets + dual.residual) / 2 - dual.epsilon @ np.abs(dual.beta)),
        coef=reductions.compute_coef(problem, dual),
    )


def _get_step_interval(dual: ReducedDual, k: int, increases: bool) -> tuple[float, float]:
    """Return the interval in which β_k moves. With ε > 0 it ends at 0, where β changes from α̂ to −α."""
    if dual.epsilon[k] == 0:
        return dual.lower[k], dual.upper[k]
    if dual.beta[k] > 0 or (dual.beta[k] == 0 and increases):
        return 0.0, dual.upper[k]
    return dual.lower[k], 0.0


def _get_training_row(dual: ReducedDual, k: int) -> int | None:
    if dual.rows[k] == NO_ROW:
        return None
    return int(dual.rows[k])
