"""`smo.solve`: reduce the problem, run the methods that suit it, and recover the solution."""

import math
from contextlib import nullcontext
from functools import cached_property

import numpy as np

from svmqp import kernels
from svmqp.base import inputs, settings
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, is_sparse
from svmqp.base.parallel import limit_blas_threads
from svmqp.core import Problem, Solution
from svmqp.smo import coordinate_descent, low_rank, proximal, reductions
from svmqp.smo.budget import Budget
from svmqp.smo.dual import KKTState, ReducedDual
from svmqp.smo.gram_selection import build_gram_operator
from svmqp.smo.mixed_precision import create_mixed_precision_loop
from svmqp.smo.stored_gram import add_row_cache
from svmqp.smo.working_sets import NEAR_NOISE_FACTOR, SMALL_DUAL_SIZE, WorkingSetLoop

# With the linear kernel, the proximal method runs first if it is estimated to take less than this.
_CHEAP_PROXIMAL_NANOSECONDS = 1e8
_MAX_TOLERANCE_RESCALINGS = 4
_MAX_PROXIMAL_RUNS = 3
_STALLED_VIOLATION_FRACTION = 1e-5  # of the range of the targets


def solve(
    problem: Problem,
    tol: float = 1e-3,
    *,
    start: Solution | None = None,
    max_iter: int | None = None,
    time_limit: float | None = None,
) -> Solution:
    """Solve `problem` by SMO, without a proof.

    Parameters
    ----------
    problem : Problem
        The problem to solve.
    tol : float
        The largest KKT violation to leave in any pair of multipliers. It is multiplied by the problem's
        scale (ρ, or the spread of the targets) if that is below 1.
    start : Solution, optional
        A warm start, which must have `coef`. It need not be feasible.
    max_iter : int, optional
        The maximum number of steps.
    time_limit : float, optional
        The maximum duration in seconds.

    Returns
    -------
    Solution
        Always feasible. `converged` is False if `max_iter` or `time_limit` was reached, if rounding errors
        exceed `tol`, or if a hard margin or tube cannot be met.

    Raises
    ------
    InputError
        If an argument is invalid, or ν is infeasible.
    """
    if not isinstance(problem, Problem):
        raise InputError(
            f"problem must be a svmqp.Problem, such as Problem.svc(X, y); got {inputs.format_value(problem)}"
        )
    tol = inputs.validate_number("tol", tol, minimum=0)
    budget = Budget.from_limits(max_iter, time_limit)
    if start is None:
        return solve_within_budget(problem, tol, budget, None)
    if not isinstance(start, Solution) or start.coef is None:
        raise InputError("start must be a svmqp.Solution that has coef, with one entry for each row")
    start.validate_shape(problem)
    return solve_within_budget(problem, tol, budget, start.coef)


@np.errstate(all="ignore")
def solve_within_budget(
    problem: Problem, tol: float, budget: Budget, start_coef: FloatArray | None
) -> Solution:
    """Run `solve` on arguments that are already validated."""
    dual, initial_beta = reductions.reduce_problem(problem, start_coef)
    with limit_blas_threads(1) if len(dual) > SMALL_DUAL_SIZE else nullcontext():
        solver = _DualSolver(problem, dual, budget, is_warm_start=start_coef is not None)
        solver.set_beta(initial_beta)
        state = solver.run(tol)
        for _ in range(_MAX_TOLERANCE_RESCALINGS):
            scaled_tol = tol * abs(reductions.compute_violation_scale(problem, state))
            if not tol >= state.violation > scaled_tol:
                break
            # A scale of 0, as with a zero margin, must not demand more accuracy than rounding allows.
            min_tol = NEAR_NOISE_FACTOR * solver.estimate_noise()
            if not state.violation > min_tol:
                break
            state = solver.run(max(scaled_tol, min_tol) / 2)
        coef, bias = reductions.recover_solution(problem, dual, state)
        converged = state.violation <= tol and solver.estimate_noise() <= tol
    return Solution(coef=coef, bias=bias, converged=converged, iterations=budget.step_count)


class _DualSolver:
    """Selects and runs the methods for one dual. The working-set loop always runs last.

    Where they apply, two methods that work in w first bring β near the optimum. The proximal method is
    reliable but slow with many features, so there the other methods run first, with a limit on their work.
    """

    def __init__(self, problem: Problem, dual: ReducedDual, budget: Budget, is_warm_start: bool) -> None:
        self._problem = problem
        self._dual = dual
        self._budget = budget
        self._diagonal = problem.compute_gram_diagonal()
        self._targets = dual.residual.copy()

        is_large = len(dual) > SMALL_DUAL_SIZE
        is_linear = type(problem.kernel) is kernels.Linear
        is_sparse_linear = is_large and is_linear and is_sparse(problem.X)
        proximal_nanoseconds = math.inf
        if is_large and (feature_count := low_rank.count_features(problem)) is not None:
            proximal_nanoseconds = proximal.estimate_cost(len(dual), feature_count)
        if is_linear:
            is_proximal_cheap = proximal_nanoseconds < _CHEAP_PROXIMAL_NANOSECONDS
        else:
            gram_pass_nanoseconds = 1e6 + 0.1 * len(dual) ** 2
            is_proximal_cheap = proximal_nanoseconds < 2 * gram_pass_nanoseconds
        self._uses_coordinate_descent = (
            is_sparse_linear and proximal_nanoseconds > _CHEAP_PROXIMAL_NANOSECONDS
        )

        # The work after which the proximal method takes over.
        if not is_proximal_cheap:
            self._work_limit = proximal_nanoseconds / 2
        elif is_warm_start:
            self._work_limit = proximal_nanoseconds / 4
        else:
            self._work_limit = 0.0

        if is_sparse_linear or is_proximal_cheap:
            self._loop = WorkingSetLoop(self._low_rank_gram, self._diagonal, budget)
        else:
            self._loop = self._create_kernel_loop()

    def estimate_noise(self) -> float:
        return self._loop.estimate_noise(self._dual.rows, self._dual.beta)

    def set_beta(self, beta: FloatArray) -> None:
        self._dual.set_beta(self._loop.gram, np.arange(len(beta)), beta)

    def run(self, tol: float) -> KKTState:
        """Reduce the violation to `tol`, as far as rounding and the budget allow."""
        dual = self._dual
        budget = self._budget
        if self._uses_coordinate_descent:
            X = self._problem.X
            budget.work_limit = min(self._work_limit, budget.work + coordinate_descent.estimate_max_work(X))
            self.set_beta(coordinate_descent.solve_coordinate_descent(dual, X, self._diagonal, tol, budget))
        budget.work_limit = self._work_limit
        state = self._loop.run(dual, tol)
        budget.work_limit = math.inf
        if state.violation <= tol or budget.is_exhausted:
            return state
        if budget.work >= self._work_limit or self._has_stalled_on_features(state):
            return self._run_proximal(tol)
        return state

    def _has_stalled_on_features(self, state: KKTState) -> bool:
        """Return whether pair steps ended far from the optimum, as they do with large explicit features."""
        problem = self._problem
        if problem.is_hard or low_rank.count_features(problem) is None:
            return False
        return bool(_STALLED_VIOLATION_FRACTION * np.ptp(self._targets) < state.violation < math.inf)

    def _run_proximal(self, tol: float) -> KKTState:
        dual = self._dual
        gram = self._low_rank_gram
        if self._loop.gram is not gram:  # the rounding errors of kernel values would act as changed targets
            dual.recompute_residual(gram, np.arange(len(dual)), self._targets)
        self._loop = WorkingSetLoop(gram, self._diagonal, self._budget)
        # If too many variables are free for pair steps, a further run corrects the last one's rounding.
        for _ in range(_MAX_PROXIMAL_RUNS):
            self.set_beta(proximal.solve_proximal(dual, gram.Z, self._diagonal, tol, self._budget))
            state = dual.compute_kkt_state()
            if state.violation <= tol or np.count_nonzero(state.is_free) <= proximal.get_max_free_count(
                gram.Z
            ):
                return self._loop.run(dual, tol)
        return self._loop.run(dual, max(tol, NEAR_NOISE_FACTOR * self.estimate_noise()))

    def _create_kernel_loop(self) -> WorkingSetLoop:
        gram = build_gram_operator(self._problem)
        mixed_loop = create_mixed_precision_loop(gram, self._dual, self._diagonal, self._budget)
        if mixed_loop is not None:
            return mixed_loop
        gram = add_row_cache(gram, np.arange(self._problem.n), settings.get_memory_limit_bytes() // 2)
        return WorkingSetLoop(gram, self._diagonal, self._budget)

    @cached_property
    def _low_rank_gram(self) -> low_rank.LowRankGram:
        return low_rank.LowRankGram(self._problem, low_rank.compute_features(self._problem))
