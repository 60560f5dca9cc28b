"""Dual coordinate descent, which brings β near the optimum for the linear kernel on sparse rows.

With w maintained, a step costs only the entries of one row. The equality constraints are handled by the
method of multipliers: within a pass each group's multiplier follows its sum with a small penalty, and after
each pass it is updated.
"""

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.base.jit import compile_loop
from svmqp.smo.budget import Budget
from svmqp.smo.dual import ReducedDual
from svmqp.smo.pairs import DualArrays
from svmqp.smo.tiles import CsrArrays, IndexArray

# Knuth's 64-bit linear congruential generator.
_LCG_MULTIPLIER = 6364136223846793005
_LCG_INCREMENT = 1442695040888963407


def estimate_max_work(X: Matrix) -> float:
    """Return the nanoseconds after which coordinate descent is unlikely to finish before pair steps would."""
    return max(300.0 * X.nnz, 20.0 * X.shape[0] ** 2)


def solve_coordinate_descent(
    dual: ReducedDual, X: Matrix, diagonal: FloatArray, tol: float, budget: Budget
) -> FloatArray:
    """Return a feasible β near the optimum, for the Gram matrix XXᵀ with the given `diagonal`."""
    variable_count = dual.row_variable_count
    group_sums = dual.compute_group_sums()
    beta = dual.beta.copy()
    mean_diagonal = float(diagonal.mean())
    # `sum_error_scale` converts an error in a group's sum to the error that it causes in the residuals.
    if dual.has_bias_variable:
        bias_ridge = dual.ridge[-1]
        multipliers = np.array([dual.residual[-1]])
        sum_error_scale = bias_ridge
    else:
        bias_ridge = np.inf
        multipliers = np.array(dual.compute_kkt_state().equality_multipliers)
        sum_error_scale = mean_diagonal
    penalty = float(1 / (50 / np.float64(mean_diagonal) + 1 / bias_ridge))  # 0 without a bias

    csr_arrays = (X.indptr.astype(np.intp), X.indices.astype(np.uint32), X.data)
    targets = dual.residual + dual.ridge * beta  # w is the change from the initial β, and starts at 0
    arrays = (beta, targets, dual.lower, dual.upper, dual.ridge, dual.epsilon)
    primal_state = (dual.split, penalty, multipliers, np.zeros(X.shape[1]))
    visit_order = np.arange(variable_count)
    active_count = variable_count
    violation = np.inf
    unshrink_violation = np.inf
    while not budget.is_exhausted:
        visit_count = budget.limit_steps(active_count)
        if not visit_count:
            break
        active_count, violation = _run_pass(
            csr_arrays,
            dual.rows,
            diagonal,
            arrays,
            primal_state,
            visit_order[:visit_count],
            violation,
            budget.step_count,
        )
        budget.step_count += visit_count
        budget.work += 5e3 + visit_count * (30 + 1.5 * X.nnz / X.shape[0])
        budget.report_violation(violation)
        if penalty:
            sum_errors = np.subtract([beta[group].sum() for group in dual.groups], group_sums)
            if dual.has_bias_variable:
                sum_errors -= (multipliers - dual.residual[-1]) / bias_ridge
            multipliers += penalty * sum_errors
            violation = max(violation, float(np.abs(sum_errors).max() * sum_error_scale))
        if not violation < np.inf or (violation <= tol / 4 and visit_count == variable_count):
            break
        if violation <= max(unshrink_violation, tol / 4) or not active_count:
            active_count = variable_count
            unshrink_violation = violation / 100
    if not np.isfinite(beta).all():
        return dual.beta.copy()
    return dual.make_feasible(beta, group_sums)


@compile_loop(fastmath={"contract", "reassoc"})
def _run_pass(
    csr_arrays: CsrArrays,
    rows: IndexArray,
    diagonal: FloatArray,
    arrays: DualArrays,
    primal_state: tuple[int, float, FloatArray, FloatArray],
    visit_order: IndexArray,
    shrink_threshold: float,
    seed: int,
) -> tuple[int, float]:
    """Optimise each variable of `visit_order` once, in random order.

    A variable that satisfies its condition at a bound by more than `shrink_threshold` is shrunk: it is moved
    to the end of `visit_order`. Returns the number of variables before those, and the largest violation.
    """
    indptr, indices, data = csr_arrays
    beta, targets, lower, upper, ridge, epsilon = arrays
    split, penalty, multipliers, w = primal_state
    visit_index = 0
    active_count = len(visit_order)
    max_violation = 0.0
    while visit_index < active_count:
        seed = seed * _LCG_MULTIPLIER + _LCG_INCREMENT
        random_index = visit_index + (((seed >> 33) & 0x7FFFFFFF) * (active_count - visit_index) >> 31)
        k = visit_order[random_index]
        visit_order[random_index] = visit_order[visit_index]
        visit_order[visit_index] = k
        row = rows[k]
        group = int(k >= split)
        start = np.uint64(indptr[row])
        stop = np.uint64(indptr[row + 1])
        slope = targets[k] - ridge[k] * beta[k] - multipliers[group]
        for entry in range(start, stop):
            slope -= data[entry] * w[indices[entry]]

        increase_gain = -np.inf
        if beta[k] < upper[k]:
            increase_gain = slope + (epsilon[k] if beta[k] < 0 else -epsilon[k])
        decrease_gain = -np.inf
        if beta[k] > lower[k]:
            decrease_gain = -slope + (epsilon[k] if beta[k] > 0 else -epsilon[k])
        violation = max(increase_gain, decrease_gain)
        if violation < -shrink_threshold:
            active_count -= 1
            visit_order[visit_index] = visit_order[active_count]
            visit_order[active_count] = k
            continue
        visit_index += 1
        if violation > 0:
            max_violation = max(max_violation, violation)
            curvature = max(diagonal[row] + ridge[k] + penalty, 1e-300)
            new_beta = beta[k] + slope / curvature
            new_beta -= min(max(new_beta, -epsilon[k] / curvature), epsilon[k] / curvature)  # soft threshold
            new_beta = min(max(new_beta, lower[k]), upper[k])
            change = new_beta - beta[k]
            beta[k] = new_beta
            multipliers[group] += penalty * change
            for entry in range(start, stop):
                w[indices[entry]] += change * data[entry]
    return active_count, max_violation
