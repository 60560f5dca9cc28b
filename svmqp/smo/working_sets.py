"""The outer loop of SMO: shrink, select a working set, take pair steps on it, and take Newton steps."""

import math
from typing import Any

import numpy as np

from svmqp.base import settings
from svmqp.base.inputs import FloatArray
from svmqp.smo import newton, pairs
from svmqp.smo.budget import Budget
from svmqp.smo.dual import FLOAT64_ROUNDOFF, KKTState, ReducedDual, find_largest
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.simd import CACHE_LINE_BYTES, pad_to_vectors
from svmqp.smo.tiled_gram import get_empty_kernel_data
from svmqp.smo.tiles import IndexArray, RealArray

SMALL_DUAL_SIZE = 400  # up to this many variables form a single working set
NEAR_NOISE_FACTOR = 1e3  # a violation within this factor of the rounding noise deserves little effort
# Replaces SMALL_DUAL_SIZE while there are many violators and rows are evaluated on demand.
_MAX_ON_DEMAND_DUAL_SIZE = 2_100
_MAX_ADDED_VARIABLES = 700  # bounded variables that join the free ones in a working set
_MAX_HESSIAN_BYTES = 170 << 20  # the number of its rows must also fit in simd.INDEX_BITS
_MAX_ROUND_NANOSECONDS = 2e8  # of extra pair steps in one compiled call, during which Ctrl-C is not handled
_MAX_STALLED_ROUNDS = 8  # without progress, once the violation is near the rounding noise
_FLOAT32_NOISE_FACTOR = 2.0**30  # relative to float64
_MAX_FLOAT32_REDUCTION = 1e-4  # one round of float32 steps cannot reduce the violation by more


class WorkingSetLoop:
    """Maximises a dual in rounds of pair steps. Newton steps get about as much work as slow pair steps took.

    `gram` maintains the residuals. If it is in float32, a run ends as soon as it needs a Newton step. Large
    working sets then keep taking their pair steps in float32 while that is accurate enough, even after a
    subclass has replaced `gram` by a float64 operator.
    """

    def __init__(self, gram: GramOperator, diagonal: FloatArray, budget: Budget) -> None:
        self.gram = gram
        self._gram32 = gram if gram.is_float32 else None
        self._budget = budget
        self._diagonal = np.append(diagonal, 0.0)  # the last entry is for NO_ROW
        self._feature_norms = np.sqrt(np.abs(self._diagonal))
        self._mean_feature_norm = float(self._feature_norms.sum()) / len(self._feature_norms)
        available_bytes = settings.get_memory_limit_bytes() - gram.cache_bytes
        self._max_hessian_size = max(SMALL_DUAL_SIZE, math.isqrt(available_bytes // 10))
        self._hessian_buffer = np.empty(0, np.uint8)
        self._newton_work_allowance = 0.0  # work of slow pair steps, minus work of Newton steps
        self._remaining_rounds = 300 + gram.problem.n // 2
        self._final_tol = 0.0
        self._needs_float64 = False

    def estimate_noise(self, rows: IndexArray, beta: FloatArray) -> float:
        """Estimate how much rounding `beta` to float64 changes a typical residual."""
        terms = self._feature_norms[rows] * beta
        return FLOAT64_ROUNDOFF * self._mean_feature_norm * math.sqrt(terms @ terms)

    def run(self, dual: ReducedDual, tol: float) -> KKTState:
        """Reduce the violation of `dual` to `tol`, as far as rounding and the budget allow."""
        self._final_tol = tol
        self._needs_float64 = False
        return self._iterate_to_tolerance(dual, tol)

    def _iterate_to_tolerance(self, dual: ReducedDual, tol: float) -> KKTState:
        best_violation = math.inf
        stalled_round_count = 0
        can_continue = True
        while True:
            state = dual.compute_kkt_state()
            if not can_continue or not tol < state.violation < math.inf:
                return state
            if self._budget.is_exhausted or self._remaining_rounds <= 0:
                return state
            if state.violation < best_violation / 2:
                best_violation = state.violation
                stalled_round_count = 0
            else:
                stalled_round_count += 1
            min_violation = self._estimate_min_violation(dual, state)
            if state.violation <= min_violation:
                return state
            if (
                stalled_round_count > _MAX_STALLED_ROUNDS
                and state.violation < NEAR_NOISE_FACTOR * min_violation
            ):
                return state
            self._budget.report_violation(state.violation)
            has_progressed = self._run_iteration(dual, state, max(0.9 * tol, min_violation / 2))
            can_continue = has_progressed and not self._needs_float64

    def _estimate_min_violation(self, dual: ReducedDual, state: KKTState) -> float:
        """Return the violation that rounding errors alone can cause."""
        noise = self.estimate_noise(dual.rows, dual.beta)
        if self.gram.is_float32:
            noise *= _FLOAT32_NOISE_FACTOR
        return noise + 4 * FLOAT64_ROUNDOFF * max(map(abs, state.equality_multipliers))

    def _run_iteration(self, dual: ReducedDual, state: KKTState, tol: float) -> bool:
        """Solve a shrunk subproblem, or run one round. Returns whether further progress is possible."""
        size = len(dual)
        if size <= SMALL_DUAL_SIZE:
            return self._run_round(dual, state, np.arange(size), tol, prefers_newton=False)
        scores = state.compute_scores()
        free_count = int(np.count_nonzero(state.is_free))
        violator_count = int(np.count_nonzero(scores > 0)) - free_count
        # Once few variables are about to leave their bounds, it pays to solve for the others accurately.
        is_active_set_stable = violator_count <= 0.02 * free_count + 2

        shrunk_size = int(1.3 * free_count + 1.2 * violator_count) + 400
        if size > max(2 * shrunk_size, shrunk_size + 500):
            reduction = 1e-4 if is_active_set_stable else 0.1
            variables = find_largest(scores, shrunk_size)
            subproblem = dual.select_variables(variables)
            self._iterate_to_tolerance(subproblem, max(tol, state.violation * reduction))
            return self._merge_subproblem(dual, variables, subproblem)

        entry_bytes = 8 if self._gram32 is None else 4
        max_size = min(self._max_hessian_size, math.isqrt(_MAX_HESSIAN_BYTES // entry_bytes))
        added_count = max(min(_MAX_ADDED_VARIABLES, 2 * violator_count + 200), free_count // 3)
        added_count = min(added_count, max_size // 2)
        has_many_violators = size <= min(_MAX_ON_DEMAND_DUAL_SIZE, 4 * violator_count)
        is_full_set_cheap = has_many_violators and self.gram.can_evaluate_on_demand(size)
        if size <= max_size and (is_full_set_cheap or size <= 1.3 * (free_count + added_count)):
            return self._run_round(dual, state, np.arange(size), tol, is_active_set_stable)

        if free_count + added_count <= max_size:
            variables = _select_free_and_violators(dual, state, added_count)
        else:
            variables = _select_worst_violators(dual, state, max_size)
        reduction = 1e-3 if is_active_set_stable and free_count < max_size else 0.2
        # Working sets that cannot hold every free variable zigzag against one another, as pair steps do.
        prefers_newton = is_active_set_stable or free_count > max_size
        return self._run_round(dual, state, variables, max(tol, state.violation * reduction), prefers_newton)

    def _merge_subproblem(self, dual: ReducedDual, variables: IndexArray, subproblem: ReducedDual) -> bool:
        """Copy the solved `subproblem` back, and update the other residuals. Returns whether β changed."""
        change = subproblem.beta - dual.beta[variables]
        dual.beta[variables] = subproblem.beta
        dual.residual[variables] = subproblem.residual
        has_changed = bool(change.any())
        if has_changed and len(variables) < len(dual):
            is_excluded = np.ones(len(dual), bool)
            is_excluded[variables] = False
            excluded = dual.select_variables(is_excluded.nonzero()[0])
            changed_count = excluded.update_residual(self.gram, subproblem.rows, change)
            self._budget.work += self.gram.estimate_product_cost(len(excluded), changed_count)
            dual.residual[is_excluded] = excluded.residual
        return has_changed

    def _run_round(
        self, dual: ReducedDual, state: KKTState, variables: IndexArray, tol: float, prefers_newton: bool
    ) -> bool:
        """Take pair steps on `variables`, and then possibly a Newton step.

        A Newton step is considered if the pair steps reach their limit, or with `prefers_newton`.
        Returns whether further progress is possible.
        """
        subproblem = dual.select_variables(variables)
        size = len(variables)
        free_count = int(np.count_nonzero(state.is_free))
        gram = self.gram
        if self._gram32 is not None and size > SMALL_DUAL_SIZE:
            gram = self._gram32
        is_float32 = gram.is_float32
        hessian = self._prepare_hessian(subproblem, gram, free_count)
        if is_float32:
            tol = max(tol, _MAX_FLOAT32_REDUCTION * state.violation)
            # Center the residuals, so that float32 keeps more digits of their differences.
            for group, multiplier in zip(subproblem.groups, state.equality_multipliers, strict=False):
                subproblem.residual[group] -= multiplier

        step_cost = _estimate_step_cost(hessian[0])
        work_until_newton = newton.estimate_cost(max(free_count, size // 3)) - self._newton_work_allowance
        extra_steps = int(min(max(work_until_newton, 0), _MAX_ROUND_NANOSECONDS) / step_cost)
        max_steps = self._budget.limit_steps(3 * size + extra_steps)
        step_count, violation = pairs.take_pair_steps(
            hessian, subproblem.arrays, subproblem.split, tol, max_steps
        )
        if not math.isfinite(subproblem.beta.sum()):
            return False

        change = subproblem.beta - dual.beta[variables]
        if gram is not self.gram:
            float32_noise = _FLOAT32_NOISE_FACTOR * self.estimate_noise(subproblem.rows, change)
            if float32_noise > state.violation:
                self._gram32 = None
        # After many steps on a small dual, one product is cheap and more accurate than the loop's updates.
        if size == len(dual) and not is_float32 and (size > SMALL_DUAL_SIZE or step_count <= 3 * size):
            changed_count = 0
            dual.beta = subproblem.beta
            dual.residual = subproblem.residual
        else:
            changed_count = dual.set_beta(self.gram, variables, subproblem.beta)
        product_cost = self.gram.estimate_product_cost(len(dual), changed_count)
        work = 5e4 + step_count * step_cost + size * size * gram.entry_cost + product_cost
        self._budget.step_count += step_count
        self._budget.work += work
        self._remaining_rounds -= 1

        if violation == math.inf:
            return False
        if (step_count >= max_steps or prefers_newton) and not self._budget.is_exhausted:
            self._newton_work_allowance += work
            if self._try_newton_step(dual):
                return True
        return bool(change.any())

    def _prepare_hessian(
        self, subproblem: ReducedDual, gram: GramOperator, free_count: int
    ) -> pairs.HessianData:
        """Return the Hessian for the pair loop: filled in, unless evaluating rows on demand is cheaper."""
        size = len(subproblem)
        Q = self._get_hessian_buffer(size, pad_to_vectors(size), gram.dtype)
        has_free_majority = 2 * free_count > max(size, SMALL_DUAL_SIZE)
        if gram.kernel_data is not None and gram.can_evaluate_on_demand(size) and not has_free_majority:
            return Q, gram.kernel_data, subproblem.rows, self._diagonal
        subproblem.fill_hessian(gram, Q)
        return Q, get_empty_kernel_data(gram.dtype), subproblem.rows, self._diagonal

    def _try_newton_step(self, dual: ReducedDual) -> bool:
        """Take a Newton step if one is due. Returns whether it improved β or has to wait for float64."""
        state = dual.compute_kkt_state()
        free_variables = state.is_free.nonzero()[0]
        if state.violation <= self._final_tol or not 2 <= len(free_variables) <= self._max_hessian_size:
            return False
        if self._newton_work_allowance < newton.estimate_cost(len(free_variables)):
            return False
        self._needs_float64 = self.gram.is_float32
        return self._needs_float64 or self._take_newton_step(dual, free_variables)

    def _take_newton_step(self, dual: ReducedDual, free_variables: IndexArray) -> bool:
        """Take a Newton step on `free_variables`, and undo it unless it increases the objective."""
        size = len(free_variables)
        face = dual.select_variables(free_variables)
        Q = self._get_hessian_buffer(size, size, np.float64)
        face.fill_hessian(self.gram, Q)
        beta, fixed_count = newton.maximise_on_face(face, Q)
        work = newton.estimate_cost(size, fixed_count) + self.gram.estimate_product_cost(len(dual), size)
        if fixed_count <= 0.02 * size:
            # A step that met few bounds shows that the method suits the problem, so the next comes sooner.
            self._newton_work_allowance = 0.8 * work
        else:
            self._newton_work_allowance = min(self._newton_work_allowance - work, 0)
        self._budget.work += work
        if not math.isfinite(beta.sum()):
            return False

        previous_residual = dual.residual.copy()
        dual.set_beta(self.gram, free_variables, beta)
        # Along directions of almost no curvature, rounding errors can make the step decrease the objective.
        midpoint_residual = (previous_residual[free_variables] + dual.residual[free_variables]) / 2
        midpoint_slope = midpoint_residual - face.epsilon * np.sign(face.beta)
        for group in face.groups:
            midpoint_slope[group] -= midpoint_slope[group].mean()
        if midpoint_slope @ (beta - face.beta) > 0:
            return True
        dual.beta[free_variables] = face.beta
        dual.residual[:] = previous_residual
        return False

    def _get_hessian_buffer(self, row_count: int, column_count: int, dtype: Any) -> RealArray:
        """Return an aligned matrix in a reused buffer: page faults cost as much as filling the matrix."""
        byte_count = row_count * column_count * np.dtype(dtype).itemsize
        if len(self._hessian_buffer) < byte_count:
            self._hessian_buffer = np.empty(0, np.uint8)  # free the old buffer before allocating the new one
            capacity = max(byte_count, min(4 * byte_count, 8 * self._max_hessian_size**2))
            buffer = np.empty(capacity + CACHE_LINE_BYTES, np.uint8)
            self._hessian_buffer = buffer[-buffer.ctypes.data % CACHE_LINE_BYTES :]
        return self._hessian_buffer[:byte_count].view(dtype).reshape(row_count, column_count)


def _estimate_step_cost(Q: RealArray) -> float:
    """Return the estimated nanoseconds for one pair step, which is slower if Q exceeds the CPU cache."""
    nanoseconds_per_byte = 0.03 if Q.nbytes < 16e6 else 0.07
    return 60 + len(Q) * Q.itemsize * nanoseconds_per_byte


def _select_free_and_violators(dual: ReducedDual, state: KKTState, added_count: int) -> IndexArray:
    """Return all free variables and `added_count` others, divided equally among groups and directions."""
    is_selected = state.is_free.copy()
    count_per_direction = added_count // (2 * len(dual.groups))
    for gains in (state.increase_gains, state.decrease_gains):
        bounded_gains = np.where(state.is_free, -np.inf, gains)
        for group in dual.groups:
            is_selected[group][_sample_violators(bounded_gains[group], count_per_direction)] = True
    is_selected[-1] |= dual.has_bias_variable
    return is_selected.nonzero()[0]


def _select_worst_violators(dual: ReducedDual, state: KKTState, max_size: int) -> IndexArray:
    """Return at most `max_size` variables, those with the largest gains in each group and direction."""
    is_selected = np.zeros(len(dual), bool)
    count_per_direction = (max_size - 2) // (2 * len(dual.groups))
    for gains in (state.increase_gains, state.decrease_gains):
        for group in dual.groups:
            is_selected[group][find_largest(gains[group], count_per_direction)] = True
    is_selected[-1] |= dual.has_bias_variable
    return is_selected.nonzero()[0]


def _sample_violators(gains: FloatArray, sample_size: int) -> IndexArray:
    """Return the indices of the `sample_size` largest gains, or an even sample if many gains are positive.

    The sample includes the largest gain. The worst violators are close together in feature space, so a few
    steps would satisfy all of them and waste the round.
    """
    violators = (gains > 0).nonzero()[0]
    if len(violators) <= 2 * sample_size:
        return find_largest(gains, sample_size)
    sample = violators[np.arange(1, sample_size + 1) * (len(violators) - 1) // sample_size]
    sample[0] = gains.argmax()
    return sample
