"""How hard a problem is. This decides whether a timeout or a failure to converge is the solver's fault."""

import numpy as np

from svmqp import smo
from svmqp.base.progress import use_progress_callback
from svmqp.core import Problem
from svmqp.core.promise import PRECISIONS
from svmqp.harness.timeouts import SMALL_PROBLEM_ROWS
from svmqp.proof.dual_form import has_feasible_dual
from svmqp.reference.driver import solve
from svmqp.suite.generation.problems import compute_squared_radius

_MAX_EASY_STEPS = 300
# The step limit of `converges_quickly` is _QUICK_BASE_STEPS + _QUICK_STEPS_PER_ROW · n.
_QUICK_BASE_STEPS = 2000
_QUICK_STEPS_PER_ROW = 20
_MAX_EASY_SCALE = 100.0  # magnitudes within this factor of 1 are harmless to any method
_MAX_RELATIVE_KERNEL_ERROR = 1e-5


def is_infeasible(problem: Problem) -> bool:
    """Return whether `problem` is proved to have no solution."""
    if not has_feasible_dual(problem):
        return True
    return problem.is_hard and solve(problem).status == "infeasible"


def is_easy(problem: Problem, tol: float, precision: str) -> bool:
    """Return whether `problem` is small, well scaled and fast for SMO, so any method should converge."""
    if problem.n > SMALL_PROBLEM_ROWS:
        return False
    return _is_well_scaled(problem) and _is_solved_within(problem, tol, precision, _MAX_EASY_STEPS)


def converges_quickly(problem: Problem, tol: float, precision: str) -> bool:
    """Return whether textbook SMO needs few steps. Any scale that `precision` can resolve is allowed."""
    if has_kernel_cancellation(problem, precision):
        return False
    return _is_solved_within(problem, tol, precision, _QUICK_BASE_STEPS + _QUICK_STEPS_PER_ROW * problem.n)


def has_kernel_cancellation(problem: Problem, precision: str) -> bool:
    """Return whether rounding the kernel values loses the differences between rows, as at a large offset."""
    if problem.n > SMALL_PROBLEM_ROWS:
        return False
    gram = problem.gram()
    kernel_roundoff, _ = PRECISIONS[precision]
    kernel_error = kernel_roundoff * float(np.abs(gram).max())
    return kernel_error > _MAX_RELATIVE_KERNEL_ERROR * compute_squared_radius(gram)


def _is_well_scaled(problem: Problem) -> bool:
    gram = problem.gram()
    bias_term = problem.bias_scale**2 if problem.bias == "penalised" else 0.0
    kernel_scale = float(np.abs(gram).max() + bias_term) or 1.0
    target_scale = float(np.abs(problem.y).max()) or 1.0
    max_weighted_C = 1.0 if problem.is_hard else problem.C * float(problem.weights.max())
    relative_offset = kernel_scale / compute_squared_radius(gram)
    relative_C = max(1.0, 10 * max_weighted_C * kernel_scale / target_scale)
    scales = (kernel_scale, relative_offset, target_scale, max_weighted_C, relative_C)
    return all(1 / _MAX_EASY_SCALE <= scale <= _MAX_EASY_SCALE for scale in scales)


@np.errstate(all="ignore")
@use_progress_callback(None)
def _is_solved_within(problem: Problem, tol: float, precision: str, max_steps: int) -> bool:
    """Return whether textbook SMO converges in `max_steps`, to an f that `precision` resolves to `tol`.

    With an indefinite kernel the multipliers can overflow. The result is then False, without a warning.
    """
    solution = smo.solve_textbook(problem, tol, max_iter=max_steps)
    coef_l1_norm = np.abs(np.asarray(solution.coef)).sum()
    term_magnitude = float(np.abs(problem.compute_gram_diagonal()).max() * coef_l1_norm)
    _, output_roundoff = PRECISIONS[precision]
    return bool(solution.converged) and output_roundoff * (term_magnitude + abs(solution.bias)) < tol
