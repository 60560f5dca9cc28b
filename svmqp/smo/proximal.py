"""The proximal point method, which brings β near the optimum if the kernel has few explicit features.

Each subproblem adds −½ μ ‖β − β₀‖² to the dual, which smooths the kinks of the primal loss. Newton's method
minimises that smooth primal over w and the equality multipliers. Its Hessian involves only the rows on a
smoothed kink, which are the free variables. The next subproblem starts from that β, with a smaller μ.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix, is_sparse
from svmqp.base.jit import compile_loop
from svmqp.smo.budget import Budget
from svmqp.smo.dual import KKTState, ReducedDual, find_largest
from svmqp.smo.tiles import IndexArray

_MAX_SUBPROBLEMS = 40
_MAX_NEWTON_STEPS = 60
_MAX_LINE_SEARCH_STEPS = 40
_MAX_CHUNK_ENTRIES = 1 << 20  # of the rows of Z that are copied for one matrix product
_MIN_CHUNK_ROWS = 256
_MAX_LOOP_FEATURES = 8  # up to this many, a compiled loop is faster than copying rows for a matrix product


def estimate_cost(variable_count: int, feature_count: int) -> float:
    """Return the estimated nanoseconds for `solve_proximal`."""
    return 1e6 + variable_count * (300 + feature_count * (12 + feature_count / 15)) + feature_count**3


def get_max_free_count(Z: Matrix) -> int:
    """Return a number of free variables that only a squared loss, duplicate rows or degeneracy exceed."""
    return int(2 * Z.shape[1] + 200)


def solve_proximal(
    dual: ReducedDual, Z: Matrix, diagonal: FloatArray, tol: float, budget: Budget
) -> FloatArray:
    """Return a feasible β near the optimum, for the Gram matrix ZZᵀ with the given `diagonal`."""
    # The residuals of `iterate` are those of w, which differs from Zᵀβ after a subproblem that stops early.
    # `primal_gradient` carries that difference into the next subproblem.
    iterate = replace(dual, beta=dual.beta.copy(), residual=dual.residual.copy())
    primal_gradient = np.zeros(Z.shape[1] + len(dual.groups))
    state = iterate.compute_kkt_state()
    multipliers = np.array(state.equality_multipliers)
    variables = np.arange(len(dual))
    mean_diagonal = float(diagonal.mean())
    is_loss_smooth = dual.ridge[0] > 1e-7 * mean_diagonal
    if is_loss_smooth:  # a squared loss has no kinks to smooth
        mu = 1e-9 * float(dual.ridge[:-1].min())
        min_mu = 0.0
    else:  # make the smoothed kinks about as wide as the spread of the residuals
        mean_bound = float(np.maximum(dual.upper, -dual.lower)[:-1].mean())
        mu = max(min(state.violation / 2, _compute_spread(iterate)) / mean_bound, 1e-4 * mean_diagonal)
        # A subproblem moves β by about residual / μ, so with large features μ must be smaller to reach C.
        min_mu = min(1e-11 * mean_diagonal, 1e-5 * _compute_spread(iterate) / mean_bound)

    for _ in range(_MAX_SUBPROBLEMS):
        if not state.violation < math.inf or budget.is_exhausted:
            break
        restricted = iterate.select_variables(variables)
        coarse_tol = max(tol, 0.001 * _compute_spread(iterate))
        subproblem = _ProximalSubproblem(restricted, Z, mu, multipliers, primal_gradient)
        may_stop_early = state.violation > 30 * coarse_tol and not is_loss_smooth
        is_minimised = subproblem.minimise(budget, may_stop_early)
        if not math.isfinite(subproblem.beta.sum()):
            break
        iterate.residual[variables] -= restricted.ridge * (subproblem.beta - restricted.beta)
        iterate.residual -= np.append(Z @ subproblem.w_change, 0.0)[iterate.rows]  # the 0 is for NO_ROW
        iterate.beta[variables] = subproblem.beta
        multipliers = subproblem.multipliers
        primal_gradient = subproblem.compute_gradient()
        state = iterate.compute_kkt_state()
        budget.report_violation(state.violation)

        # With few free variables, the working-set loop's Newton steps finish sooner than more subproblems.
        has_few_free = np.count_nonzero(state.is_free) <= get_max_free_count(Z)
        if is_minimised and state.violation <= (coarse_tol if has_few_free else tol / 2):
            break
        if is_loss_smooth and subproblem.step_count == 1:
            break
        if mu < min_mu:
            break
        mu *= 1 / 4 if subproblem.step_count > 3 else 1 / 16
        variables = _select_movable_variables(state, Z)
    return dual.make_feasible(iterate.beta, dual.compute_group_sums())


def _compute_spread(dual: ReducedDual) -> float:
    """Return the mean absolute deviation of the residuals."""
    return float(np.abs(dual.residual - dual.residual.mean()).mean())


def _select_movable_variables(state: KKTState, Z: Matrix) -> IndexArray:
    """Return the variables that are likely to move, or all variables if those are at least half of them."""
    scores = state.compute_scores()
    selected_count = 2 * int(np.count_nonzero(scores > 0)) + get_max_free_count(Z)
    if 2 * selected_count < len(scores):
        return find_largest(scores, selected_count)
    return np.arange(len(scores))


class _ProximalSubproblem:
    """The smooth primal for one μ, in the unknowns `w_change` and `multipliers`.

    `beta` is the maximiser of the proximal dual at the current values of those unknowns.
    """

    def __init__(
        self, dual: ReducedDual, Z: Matrix, mu: float, multipliers: FloatArray, initial_gradient: FloatArray
    ) -> None:
        self._dual = dual
        self._initial_gradient = initial_gradient
        self._feature_count = Z.shape[1]
        self._row_count = dual.row_variable_count
        has_two_groups = len(multipliers) == 2
        self._split = dual.split if has_two_groups else len(dual)
        self._Z = Z  # with one row for each variable that has a training row
        if has_two_groups or self._row_count != Z.shape[0]:
            self._Z = Z[dual.rows[: self._row_count]]
        self._inverse_curvatures = 1 / (mu + dual.ridge)
        self._is_free = np.zeros(len(dual), bool)

        self.step_count = 0
        self.w_change = np.zeros(self._feature_count)
        self.multipliers = multipliers.copy()
        self.beta = dual.beta.copy()
        slopes_at_zero = dual.residual + dual.beta * (mu + dual.ridge)
        slopes_at_zero[: self._split] -= multipliers[0]
        slopes_at_zero[self._split :] -= multipliers[-1]
        self._line_search_arrays = (
            slopes_at_zero,
            self._inverse_curvatures,
            dual.lower,
            dual.upper,
            dual.epsilon,
            self.beta,
            self._is_free,
        )
        _run_line_search(self._line_search_arrays, np.zeros(len(dual)), 0.0, 0.0)  # sets beta and is_free

    def minimise(self, budget: Budget, may_stop_early: bool) -> bool:
        """Take Newton steps, and return whether they reached the exact minimum."""
        from scipy.linalg import lapack

        feature_count = self._feature_count
        size = feature_count + len(self.multipliers)
        hessian = np.zeros((size, size))
        # Without a free variable a multiplier has no curvature, so it gets a small one.
        min_curvature = 1e-8 * self._inverse_curvatures[0]
        hessian.flat[:: size + 1] = [1.0] * feature_count + [min_curvature] * len(self.multipliers)
        is_in_hessian = np.zeros(len(self._dual), bool)
        damping = 1e-14
        while self.step_count < _MAX_NEWTON_STEPS and not budget.is_exhausted:
            self.step_count += 1
            budget.step_count += 1
            self._update_hessian(hessian, (self._is_free != is_in_hessian).nonzero()[0])
            is_in_hessian = self._is_free.copy()
            gradient = self.compute_gradient()
            damped_hessian = hessian.copy()
            damped_hessian.flat[:: size + 1] *= 1 + damping
            _, step, error_code = lapack.dposv(damped_hessian.T, -gradient, overwrite_a=True)
            if error_code:
                damping *= 100
                continue

            w_step = step[:feature_count]
            value_steps = np.full(len(self._dual), step[-1])
            value_steps[: self._split] = step[feature_count]
            value_steps[: self._row_count] += self._Z @ w_step
            step_length, changed_count = _run_line_search(
                self._line_search_arrays, value_steps, gradient @ step, w_step @ w_step
            )
            self.w_change += step_length * w_step
            self.multipliers += step_length * step[feature_count:]
            if changed_count == 0 and step_length > 0.9:
                return True
            if (
                may_stop_early
                and step_length > 0.5
                and changed_count < 0.03 * np.count_nonzero(is_in_hessian)
            ):
                break
        return False

    def compute_gradient(self) -> FloatArray:
        """Return the gradient of the smooth primal, by w and then by the multipliers."""
        beta_change = self.beta - self._dual.beta
        gradient = self._initial_gradient.copy()
        gradient[: self._feature_count] += self.w_change - beta_change[: self._row_count] @ self._Z
        gradient[self._feature_count] -= beta_change[: self._split].sum()
        if self._split < len(beta_change):
            gradient[-1] -= beta_change[self._split :].sum()
        return gradient

    def _update_hessian(self, hessian: FloatArray, changed_variables: IndexArray) -> None:
        """Add z zᵀ / (μ + ridge) for the free `changed_variables`, and subtract it for the others.

        z is the variable's row of Z, followed by its group's indicator. Only the lower triangle is valid.
        """
        Z = self._Z
        if is_sparse(Z):
            row_arrays = (Z.data, Z.indptr, Z.indices)
        else:
            row_arrays = (Z.reshape(-1), None, None)
        uses_blas = not is_sparse(Z) and self._feature_count > _MAX_LOOP_FEATURES
        layout = (self._split, self._row_count, self._feature_count, not uses_blas)
        _add_outer_products(
            hessian, *row_arrays, changed_variables, self._inverse_curvatures, self._is_free, layout
        )
        if uses_blas:
            self._update_feature_block(
                hessian[: self._feature_count, : self._feature_count], changed_variables
            )

    def _update_feature_block(self, block: FloatArray, changed_variables: IndexArray) -> None:
        chunk_size = max(_MIN_CHUNK_ROWS, _MAX_CHUNK_ENTRIES // self._feature_count)
        for start in range(0, len(changed_variables), chunk_size):
            chunk = changed_variables[start : start + chunk_size]
            for sign, has_sign in ((1, self._is_free[chunk]), (-1, ~self._is_free[chunk])):
                variables = chunk[has_sign & (chunk < self._row_count)]
                if len(variables):
                    scaled_rows = self._Z[variables]
                    scaled_rows *= np.sqrt(self._inverse_curvatures[variables, None])
                    block += sign * (scaled_rows.T @ scaled_rows)


@compile_loop(fastmath={"contract"})
def _add_outer_products(
    hessian: FloatArray,
    data: FloatArray,
    indptr: Any,
    indices: Any,
    changed_variables: IndexArray,
    inverse_curvatures: FloatArray,
    is_free: np.ndarray,
    layout: tuple[int, int, int, bool],
) -> None:
    """The loop of `_update_hessian`, for Z in CSR format, or dense with `indptr` and `indices` None.

    numba compiles each case separately, without the tests for None. Unless `includes_feature_block`, only
    the multipliers' rows of `hessian` are updated.
    """
    split, row_count, feature_count, includes_feature_block = layout
    for k in changed_variables:
        weight = inverse_curvatures[k] if is_free[k] else -inverse_curvatures[k]
        multiplier_index = feature_count + (k >= split)
        hessian[multiplier_index, multiplier_index] += weight
        if k >= row_count:
            continue
        if indptr is None:
            start = np.uint64(k * feature_count)
            stop = np.uint64((k + 1) * feature_count)
        else:
            start = np.uint64(indptr[k])
            stop = np.uint64(indptr[k + 1])
        for entry in range(start, stop):
            i = entry - start if indices is None else np.uint64(indices[entry])
            weighted_value = weight * data[entry]
            hessian[multiplier_index, i] += weighted_value
            if includes_feature_block:
                for other_entry in range(start, entry + np.uint64(1)):
                    j = other_entry - start if indices is None else np.uint64(indices[other_entry])
                    hessian[i, j] += weighted_value * data[other_entry]


@compile_loop(fastmath={"contract", "reassoc"})
def _run_line_search(
    arrays: tuple[Any, ...], value_steps: FloatArray, slope: float, curvature: float
) -> tuple[float, int]:
    """Find the step length at which the primal's piecewise linear derivative is about 0, and take the step.

    `value_steps` is the change of f at each variable for a length of 1. `slope` is the derivative at
    length 0, and `curvature` is that of ½‖w‖². `slopes_at_zero`, `beta` and `is_free` are updated in place.

    Returns the length, and the number of variables that moved to another linear piece.
    """
    slopes_at_zero, inverse_curvatures, lower, upper, epsilon, beta, is_free = arrays

    def compute_best_beta(k: int, slope_at_zero: float) -> tuple[float, bool]:
        """Return the β_k that maximises the proximal dual, and whether it is free."""
        thresholded = slope_at_zero - min(max(slope_at_zero, -epsilon[k]), epsilon[k])
        unclipped = thresholded * inverse_curvatures[k]
        is_inside = (lower[k] < unclipped) & (unclipped < upper[k]) & (abs(slope_at_zero) >= epsilon[k])
        return min(max(unclipped, lower[k]), upper[k]), is_inside

    # Newton's method on the length, safeguarded by bisection.
    min_step_length = 0.0
    max_step_length = np.inf
    step_length = 1.0
    for _ in range(_MAX_LINE_SEARCH_STEPS if slope else 0):
        derivative = slope + step_length * curvature
        second_derivative = curvature + 1e-300
        for k in range(len(beta)):
            new_beta, is_inside = compute_best_beta(k, slopes_at_zero[k] - step_length * value_steps[k])
            derivative += (beta[k] - new_beta) * value_steps[k]
            second_derivative += value_steps[k] * value_steps[k] * inverse_curvatures[k] if is_inside else 0.0
        if not abs(derivative) > -0.01 * slope:
            break
        if derivative < 0:
            min_step_length = step_length
        else:
            max_step_length = step_length
        step_length -= derivative / second_derivative
        if not min_step_length < step_length < max_step_length:
            step_length = (min_step_length + max_step_length) / 2 if min_step_length else max_step_length / 8

    changed_count = 0
    for k in range(len(beta)):
        slopes_at_zero[k] -= step_length * value_steps[k]
        new_beta, is_inside = compute_best_beta(k, slopes_at_zero[k])
        changes_bound = (not is_inside) & (new_beta != beta[k])
        crosses_kink = new_beta * beta[k] < 0 < epsilon[k]
        changed_count += (is_inside != is_free[k]) | changes_bound | crosses_kink
        beta[k] = new_beta
        is_free[k] = is_inside
    return step_length, changed_count
