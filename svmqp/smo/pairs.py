"""The compiled core of SMO: the pair step, second-order pair selection, and the KKT violations."""

import numpy as np
from numpy.typing import NDArray

from svmqp.base.inputs import FloatArray
from svmqp.base.jit import compile_loop
from svmqp.smo.simd import (
    allocate_aligned,
    embed_indices,
    extract_argmax,
    fill_vector,
    get_lane_count,
    load_vector,
    maximum,
    store_vector,
)
from svmqp.smo.tiles import IndexArray, KernelData, RealArray, evaluate_row, pack_panels

type DualArrays = tuple[FloatArray, ...]  # a ReducedDual's beta, residual, lower, upper, ridge and epsilon
type HessianData = tuple[RealArray, KernelData, IndexArray, FloatArray]  # see `take_pair_steps`

NO_ROW = -1  # the training row of the variable that represents an absent or penalised bias
# Once steps zigzag they are lengthened by this factor. Any factor below 2 still increases the objective, and
# this one saves up to half of the steps.
_OVERRELAXATION = 1.6
_MAGNITUDE_MASK = (1 << 63) - 1  # all bits of a float64 but its sign
_SNAP_TOLERANCE = 2.0**-50  # a variable within this relative distance of its bound is set to the bound


@compile_loop()
def take_pair_step(
    beta: FloatArray, i: int, j: int, upper_i: float, lower_j: float, slope: float, curvature: float
) -> float:
    """Increase β_i and decrease β_j by the same optimal amount, limited by `upper_i` and `lower_j`.

    Returns the amount. If the objective is unbounded along the pair, it is infinite and β is unchanged.
    """
    max_step_i = upper_i - beta[i]
    max_step_j = beta[j] - lower_j
    step = min(max_step_i, max_step_j)
    if curvature > 0 and slope < step * curvature:
        step = slope / curvature
    if step < np.inf:
        # Set a variable exactly to its bound, also if only rounding would leave it short of the bound.
        if max_step_i - step <= _SNAP_TOLERANCE * max(step, abs(beta[i])):
            beta[i] = upper_i
        else:
            beta[i] += step
        if max_step_j - step <= _SNAP_TOLERANCE * max(step, abs(beta[j])):
            beta[j] = lower_j
        else:
            beta[j] -= step
    return step


@compile_loop()
def take_pair_steps(  # noqa: C901
    hessian: HessianData, arrays: DualArrays, split: int, tol: float, max_steps: int
) -> tuple[int, float]:
    """Take up to `max_steps` pair steps in the precision of Q, until no violation exceeds `tol`.

    `hessian` holds Q, with its rows padded to a multiple of the vector length; the kernel data; the training
    row of each variable; and the diagonal of K. If the kernel data is not empty, Q is only a buffer, and
    each of its rows is evaluated when a step first needs it.

    Returns the number of steps and the last violation, which is infinite if the objective is unbounded.
    """
    Q, (X, offsets, link), rows, diagonal = hessian
    beta, residual, lower, upper, ridge, epsilon = arrays
    size = len(beta)
    stride = Q.shape[1]
    lane_count = get_lane_count(Q)
    group_count = 2 if 0 < split < size else 1
    # `slopes + right_offsets` and `slopes + left_offsets` are the one-sided derivatives of the objective.
    # Each group has its own `stride` entries of both offsets, in which the other group's variables are fixed.
    scratch = allocate_aligned(6 * stride, Q)
    slopes = scratch[:stride]
    curvatures = scratch[stride:]
    right_offsets = scratch[2 * stride :]
    left_offsets = scratch[4 * stride :]
    for k in range(2 * stride):
        scratch[k] = 0
        right_offsets[k] = -np.inf
        left_offsets[k] = np.inf
    for k in range(size):
        index = k + stride * (group_count == 2 and k >= split)
        right_offsets[index], left_offsets[index] = _compute_slope_offsets(
            beta[k], lower[k], upper[k], epsilon[k]
        )
        slopes[k] = residual[k]
        curvatures[k] = diagonal[rows[k]] + ridge[k]
    slots = np.full(size, -1)  # the row of the buffer Q that holds each variable's row, once it is evaluated
    slot_count = 0
    panels = allocate_aligned(stride * (X.shape[1] + 1) if len(X) else 0, Q)
    if len(X):
        pack_panels(X, offsets, rows, panels)

    def get_hessian_row(k: int, slot_count: int) -> tuple[int, int]:
        """Return the index in Q of variable k's row, evaluating it if needed, and the new `slot_count`."""
        if len(X) and slots[k] < 0:
            slots[k] = slot_count
            row = Q[slot_count]
            evaluate_row(X[rows[k]], offsets[rows[k]], link, panels, row[:size])
            if rows[size - 1] == NO_ROW:  # the bias variable has a row and a column of zeros in K
                for column in range(0 if k == size - 1 else size - 1, size):
                    row[column] = 0
            row[k] += ridge[k]
            slot_count += 1
        return slots[k] if len(X) else k, slot_count

    minus_infinity = fill_vector(Q, -np.inf)
    zeros = fill_vector(Q, 0)
    min_curvature = fill_vector(Q, 1e-100 if Q.itemsize == 8 else 1e-12)
    # The relative error of a score whose low bits hold an index, with a safety factor.
    score_roundoff = 2.0**-30 if Q.itemsize == 8 else 2.0**-6
    step_count = 0
    converged_group_count = 0  # the number of consecutive groups in which no step was needed
    group = 0
    row_i = 0
    row_j = 0
    step = 0.0
    max_slope = 0.0  # the largest right derivative in `group`
    other_max_slope = 0.0
    violation = 0.0
    while True:
        # Apply the last step to `slopes`, and select the i with the largest right derivative. The scores are
        # relative to the last `max_slope`, so that the bits which hold the index cost no accuracy.
        best_scores = minus_infinity
        group_start = group * stride
        for start in range(0, size, lane_count):
            vector = load_vector(slopes, start)
            if step:
                row_difference = load_vector(Q, row_i * stride + start) - load_vector(
                    Q, row_j * stride + start
                )
                vector = vector - row_difference * step
                store_vector(slopes, start, vector)
            scores = vector - max_slope + load_vector(right_offsets, group_start + start)
            best_scores = maximum(embed_indices(scores, start), best_scores)
        if step_count >= max_steps or converged_group_count >= group_count:
            break
        i = extract_argmax(best_scores)
        step = 0.0
        max_slope_change = abs(slopes[i] + right_offsets[group_start + i] - max_slope)
        max_slope = slopes[i] + right_offsets[group_start + i]
        row_i, slot_count = get_hessian_row(i, slot_count)

        # Select the j with the largest second-order gain, and the k with the largest violation.
        best_scores = minus_infinity
        max_violations = minus_infinity
        if group:
            scan_start = split // lane_count * lane_count
            scan_stop = size
        else:
            scan_start = 0
            scan_stop = split if group_count == 2 else size
        for start in range(scan_start, scan_stop, lane_count):
            left_slopes = load_vector(slopes, start) + load_vector(left_offsets, group_start + start)
            violations = fill_vector(Q, max_slope) - left_slopes
            etas = load_vector(curvatures, start) + curvatures[i] - load_vector(Q, row_i * stride + start) * 2
            gains = violations * maximum(violations, zeros) / maximum(etas, min_curvature)
            best_scores = maximum(embed_indices(gains, start), best_scores)
            max_violations = maximum(embed_indices(violations, start), max_violations)
        j = extract_argmax(best_scores)
        k = extract_argmax(max_violations)
        violation = max_slope - (slopes[k] + left_offsets[group_start + k])

        if violation > tol:
            if not max_slope > slopes[j] + left_offsets[group_start + j]:  # every gain has underflowed
                j = k
            row_j, slot_count = get_hessian_row(j, slot_count)
            # With ε > 0 the objective has a kink at 0, which one step must not cross.
            upper_i = upper[i]
            if epsilon[i] > 0 and beta[i] < 0:
                upper_i = min(upper_i, 0.0)
            lower_j = lower[j]
            if epsilon[j] > 0 and beta[j] > 0:
                lower_j = max(lower_j, 0.0)
            relaxation = _OVERRELAXATION if step_count > size + 100 else 1.0
            slope = (max_slope - (slopes[j] + left_offsets[group_start + j])) * relaxation
            eta = (Q[row_i, i] - Q[row_i, j]) + (Q[row_j, j] - Q[row_j, i])
            step = take_pair_step(beta, i, j, upper_i, lower_j, slope, np.float64(eta))
            if not step < np.inf:
                violation = np.inf
                break
            index = group_start + i
            right_offsets[index], left_offsets[index] = _compute_slope_offsets(
                beta[i], lower[i], upper[i], epsilon[i]
            )
            index = group_start + j
            right_offsets[index], left_offsets[index] = _compute_slope_offsets(
                beta[j], lower[j], upper[j], epsilon[j]
            )
            step_count += 1
            converged_group_count = 0
        elif not abs(max_slope) < np.inf:
            max_slope = 0.0
            converged_group_count += 1
        elif max_slope_change * score_roundoff > tol and max_slope_change > 0:
            continue  # the scores were too inaccurate to rank, so select again relative to the new maximum
        else:
            converged_group_count += 1
        if group_count == 2:
            group = 1 - group
            max_slope, other_max_slope = other_max_slope, max_slope
    for k in range(size):
        residual[k] = slopes[k]
    return step_count, violation


@compile_loop(fastmath={"reassoc"})
def compute_group_kkt(
    arrays: DualArrays,
    increase_gains: FloatArray,
    decrease_gains: FloatArray,
    is_free: NDArray[np.bool_],
    start: int,
    stop: int,
) -> tuple[float, float]:
    """Fill in the arrays of a `KKTState` for the group of variables in range(start, stop).

    Returns the group's multiplier and its largest violation, which is infinite after an overflow.
    """
    beta, residual, lower, upper, _, epsilon = arrays
    max_right_key = -_MAGNITUDE_MASK
    max_negated_left_key = -_MAGNITUDE_MASK
    free_slope_sum = 0.0
    free_count = 0
    overflow_count = 0
    for k in range(np.uint64(start), np.uint64(stop)):
        right, left = _compute_slope_offsets(beta[k], lower[k], upper[k], epsilon[k])
        slope = residual[k]
        max_right_key = max(max_right_key, _to_sort_key(np.float64(slope + right).view(np.int64)))
        left_key = _to_sort_key(np.float64(-(slope + left)).view(np.int64))
        max_negated_left_key = max(max_negated_left_key, left_key)
        increase_gains[k] = slope + right
        decrease_gains[k] = slope + left
        is_free[k] = right == left
        free_slope_sum += slope + right if right == left else 0.0
        free_count += right == left
        overflow_count += not abs(slope) < np.inf
    max_right = np.int64(_to_sort_key(max_right_key)).view(np.float64)
    min_left = -np.int64(_to_sort_key(max_negated_left_key)).view(np.float64)

    if free_count:
        multiplier = free_slope_sum / free_count
    elif max_right != -np.inf and min_left != np.inf:
        multiplier = (max_right + min_left) / 2
    elif max_right > -np.inf:
        multiplier = max_right
    elif min_left < np.inf:
        multiplier = min_left
    else:
        multiplier = 0.0
    for k in range(np.uint64(start), np.uint64(stop)):
        increase_gains[k] = increase_gains[k] - multiplier
        decrease_gains[k] = multiplier - decrease_gains[k]
    if overflow_count:
        return multiplier, np.inf
    return multiplier, max_right - min_left


@compile_loop()
def _to_sort_key(bits: int) -> int:
    """Map a float's bits to an integer with the same order, or back. Only an integer maximum vectorises."""
    return bits ^ ((bits >> 63) & _MAGNITUDE_MASK)


@compile_loop()
def _compute_slope_offsets(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """Return the right and left derivatives of −ε|β|, or an infinity where a bound prevents the move."""
    if beta >= upper:
        right = -np.inf
    elif beta < 0:
        right = epsilon
    else:
        right = -epsilon
    if beta <= lower:
        left = np.inf
    elif beta > 0:
        left = -epsilon
    else:
        left = epsilon
    return right, left
