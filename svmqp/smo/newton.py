"""Newton's method on the free variables, for problems on which pair steps would zigzag.

A face is the subproblem on the free variables. Its Newton step is followed until a variable reaches a
bound. That variable is then fixed by a rank-one downdate of the inverse Hessian, and the corrected step is
followed further.
"""

import numpy as np
from numpy.typing import NDArray

from svmqp.base import settings
from svmqp.base.inputs import FloatArray
from svmqp.base.jit import compile_loop
from svmqp.base.parallel import limit_blas_threads
from svmqp.smo.dual import FLOAT64_ROUNDOFF, ReducedDual
from svmqp.smo.tiles import IndexArray

_MAX_BATCH_SIZE = 128  # columns of the inverse Hessian that are computed together
_MIN_THREADED_SIZE = 1_000  # rows from which a factorization is faster with BLAS's threads
# Values that `_follow_step` returns instead of a blocking variable.
_STEP_COMPLETE = -1
_NUMERICAL_BREAKDOWN = -2


def estimate_cost(size: int, fixed_count: int = 0) -> float:
    """Return the estimated nanoseconds for `maximise_on_face`, if `fixed_count` variables reach a bound."""
    return 1e5 + size * size * (2 + size / 250 + fixed_count / 12) + 3e3 * fixed_count


def maximise_on_face(face: ReducedDual, Q: FloatArray) -> tuple[FloatArray, int]:
    """Move towards the maximum of `face`, whose variables are all free. Its Hessian `Q` is overwritten.

    Returns the new β, and the number of variables that were fixed at a bound.
    """
    if len(face) < _MIN_THREADED_SIZE:
        return _maximise_on_face(face, Q)
    with limit_blas_threads(settings.get_thread_count()):
        return _maximise_on_face(face, Q)


class _ReducedHessian:
    """The factorized Hessian on the subspace in which the sum of each group is constant. It overwrites Q.

    Each variable moves against its group's pivot, as in a pair step. The pivot has the smallest diagonal
    entry, so that its rounding errors do not dominate those of the others.
    """

    def __init__(self, face: ReducedDual, Q: FloatArray) -> None:
        from scipy.linalg import lapack

        size = len(face)
        diagonal = np.abs(Q.diagonal())
        self._size = size
        self._pivots = [(group, group.start + int(diagonal[group].argmin())) for group in face.groups]
        for group, pivot in self._pivots:
            Q[group] -= Q[pivot].copy()
            Q[:, group] -= Q[:, pivot, None].copy()
        # This ridge only affects directions without curvature, which then run into a bound.
        ridge = 16 * size * FLOAT64_ROUNDOFF * np.maximum(diagonal, 1e-9 * diagonal.mean()) + 1e-300
        Q.reshape(-1)[:: size + 1] += ridge
        self._factor, error_code = lapack.dpotrf(Q.T, lower=True, overwrite_a=True, clean=False)
        self.is_positive_definite = not error_code

    def compute_newton_step(self, gradient: FloatArray) -> FloatArray:
        """Return the Newton step. `gradient` is overwritten."""
        for group, pivot in self._pivots:
            gradient[group] -= gradient[pivot]
        return self._solve_reduced(gradient[None])[0]

    def compute_inverse_columns(self, variables: IndexArray) -> FloatArray:
        """Return, as rows, the columns of the inverse Hessian for `variables`."""
        right_sides = np.zeros((len(variables), self._size))
        right_sides[np.arange(len(variables)), variables] = 1
        for group, pivot in self._pivots:
            right_sides[variables == pivot, group] -= 1
        return self._solve_reduced(right_sides)

    def _solve_reduced(self, right_sides: FloatArray) -> FloatArray:
        from scipy.linalg import lapack

        solutions = lapack.dpotrs(self._factor, right_sides.T, lower=True, overwrite_b=True)[0].T
        for group, pivot in self._pivots:
            solutions[:, pivot] -= solutions[:, group].sum(axis=1)
        return solutions


def _maximise_on_face(face: ReducedDual, Q: FloatArray) -> tuple[FloatArray, int]:
    size = len(face)
    beta = face.beta.copy()
    hessian = _ReducedHessian(face, Q)
    if not hessian.is_positive_definite:
        return beta, 0
    # With ε > 0 the objective has a kink at 0, which acts as a bound.
    lower = np.where((face.epsilon > 0) & (beta > 0), 0.0, face.lower)
    upper = np.where((face.epsilon > 0) & (beta < 0), 0.0, face.upper)
    step = hessian.compute_newton_step(face.residual - np.sign(beta) * face.epsilon)

    downdates = np.empty((min(size, max(400, size // 8)), size))
    fixed_count = 0
    is_fixed = np.zeros(size, bool)
    inverse_columns = np.empty((0, size))
    slot_by_variable = np.full(size, -1)
    while True:
        fixed_count, blocking_variable = _follow_step(
            (beta, step, lower, upper), inverse_columns, slot_by_variable, downdates, fixed_count, is_fixed
        )
        if blocking_variable < 0 or fixed_count == len(downdates):
            break
        # Solving for the likely next blockers together is ten times as fast as solving for one at a time.
        step_lengths = np.where(
            is_fixed | (step == 0), np.inf, (np.where(step > 0, upper, lower) - beta) / step
        )
        step_lengths[blocking_variable] = -1
        batch = np.argsort(step_lengths)[: min(_MAX_BATCH_SIZE, 8 + np.count_nonzero(step_lengths < 1))]
        inverse_columns = hessian.compute_inverse_columns(batch)
        inverse_columns -= downdates[:fixed_count, batch].T @ downdates[:fixed_count]
        slot_by_variable[:] = -1
        slot_by_variable[batch] = np.arange(len(batch))
    return face.make_feasible(beta, face.compute_group_sums()), fixed_count


@compile_loop(fastmath={"contract"})
def _follow_step(
    step_arrays: tuple[FloatArray, ...],
    inverse_columns: FloatArray,
    slot_by_variable: IndexArray,
    downdates: FloatArray,
    fixed_count: int,
    is_fixed: NDArray[np.bool_],
) -> tuple[int, int]:
    """Follow the step to its end, or until it is blocked by a variable whose inverse column is missing.

    `step_arrays` is (beta, step, lower, upper).
    `slot_by_variable` maps a variable to its row of `inverse_columns`, or to −1.
    Fixing a variable subtracts the outer product of a new row of `downdates` from the inverse Hessian.

    Returns the new `fixed_count`, and the blocking variable or a negative code.
    """
    beta, step, lower, upper = step_arrays
    size = len(beta)
    applied_count = fixed_count  # the downdates that `inverse_columns` already include
    while True:
        step_length = 1.0
        blocking_variable = _STEP_COMPLETE
        for k in range(size):
            distance = (upper[k] if step[k] > 0 else lower[k]) - beta[k]
            if abs(distance) < step_length * abs(step[k]):
                step_length = abs(distance / step[k])
                blocking_variable = k
        for k in range(size):
            beta[k] = min(max(beta[k] + step_length * step[k], lower[k]), upper[k])
            step[k] *= 1 - step_length
        if blocking_variable == _STEP_COMPLETE:
            return fixed_count, blocking_variable
        beta[blocking_variable] = (
            upper[blocking_variable] if step[blocking_variable] > 0 else lower[blocking_variable]
        )
        if slot_by_variable[blocking_variable] < 0 or fixed_count == len(downdates):
            return fixed_count, blocking_variable

        column = inverse_columns[slot_by_variable[blocking_variable]]
        for downdate in range(applied_count, fixed_count):
            factor = downdates[downdate, blocking_variable]
            for k in range(size):
                column[k] -= factor * downdates[downdate, k]
        if not column[blocking_variable] > 0:
            return fixed_count, _NUMERICAL_BREAKDOWN
        scale = 1 / np.sqrt(column[blocking_variable])
        multiplier = step[blocking_variable] / column[blocking_variable]
        is_fixed[blocking_variable] = True
        for k in range(size):
            downdates[fixed_count, k] = column[k] * scale
            step[k] = 0.0 if is_fixed[k] else step[k] - multiplier * column[k]
        fixed_count += 1
