"""Take most steps in float32, which is twice as fast, and finish in float64 where that is necessary.

Only variables near the margin need accurate residuals. For each other variable it suffices to know that it
satisfies its KKT condition by more than the error of its residual.
"""

import numpy as np

from svmqp.base import settings
from svmqp.base.inputs import FloatArray
from svmqp.smo.budget import Budget
from svmqp.smo.dual import KKTState, ReducedDual, find_largest
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.stored_gram import add_row_cache
from svmqp.smo.tiled_gram import TiledGram
from svmqp.smo.tiles import IndexArray
from svmqp.smo.working_sets import SMALL_DUAL_SIZE, WorkingSetLoop

_MIN_GRAM_NANOSECONDS = 1.2e6  # for the entire Gram matrix; below this, float32 does not pay off
_FLOAT32_ROUNDOFF = 2.0**-24
_MIN_ERROR_SAMPLE = 60  # variables on which the errors of float32 are measured
_SCORE_MARGIN = 3  # a variable may still move if its score is within this many violations of 0
_ERROR_SAFETY_FACTOR = 8  # multiplies the largest measured error
_FLOAT32_TOL_FRACTION = 0.8  # the rest of `tol` is left for the errors of float32


class MixedPrecisionLoop(WorkingSetLoop):
    """The working-set loop on `gram32`, followed by a float64 solve on the variables near the margin.

    `error_scales` holds the relative size of each training row's rounding errors in float32.
    """

    def __init__(
        self,
        gram64: TiledGram,
        gram32: TiledGram,
        error_scales: FloatArray,
        dual: ReducedDual,
        diagonal: FloatArray,
        budget: Budget,
    ) -> None:
        cached_gram32 = add_row_cache(
            gram32, np.arange(gram64.problem.n), settings.get_memory_limit_bytes() // 3
        )
        super().__init__(cached_gram32, diagonal, budget)
        self._gram64 = gram64
        self._error_scales = np.maximum(error_scales, error_scales.mean())[dual.rows]
        self._targets = dual.residual.copy()
        self._max_scaled_error = 0.0

    def run(self, dual: ReducedDual, tol: float) -> KKTState:
        state = super().run(dual, _FLOAT32_TOL_FRACTION * tol)
        variables = _select_variables_near_margin(state)
        if state.violation <= tol:
            sample = variables[:: len(variables) // _MIN_ERROR_SAMPLE + 1]
            errors = self._recompute_residuals(self._gram64, dual, sample)
            state = dual.compute_kkt_state()
            if (state.increase_gains + errors).max() + (state.decrease_gains + errors).max() <= tol:
                return state
        while True:
            errors = self._solve_in_float64(dual, variables, tol)
            state = dual.compute_kkt_state()
            scores = state.compute_scores() + errors
            scores[variables] = np.inf
            # The other variables that might violate their conditions. A NaN score counts too.
            uncertain_count = int(np.count_nonzero(~(scores < 0))) - len(variables)
            if not uncertain_count or self._budget.is_exhausted:
                return state
            added_count = 2 * uncertain_count + len(variables) // 8 + _MIN_ERROR_SAMPLE
            variables = find_largest(scores, len(variables) + added_count)

    def _solve_in_float64(self, dual: ReducedDual, variables: IndexArray, tol: float) -> FloatArray:
        """Optimise `variables` in float64, and return the error estimates of the other residuals."""
        active_rows = np.unique(np.maximum(dual.rows[variables], 0))
        gram32 = self.gram
        self.gram = add_row_cache(self._gram64, active_rows, settings.get_memory_limit_bytes() // 8)
        errors = self._recompute_residuals(self.gram, dual, variables)
        subproblem = dual.select_variables(variables)
        super().run(subproblem, tol)
        self.gram = gram32
        self._merge_subproblem(dual, variables, subproblem)
        return errors

    def _recompute_residuals(
        self, gram: GramOperator, dual: ReducedDual, variables: IndexArray
    ) -> FloatArray:
        """Recompute the residuals of `variables`, and from their errors estimate the error of every other."""
        float32_residuals = dual.residual[variables]
        dual.recompute_residual(gram, variables, self._targets)
        scaled_errors = np.abs(dual.residual[variables] - float32_residuals) / self._error_scales[variables]
        self._max_scaled_error = max(self._max_scaled_error, float(scaled_errors.max()))
        return _ERROR_SAFETY_FACTOR * self._max_scaled_error * self._error_scales


def create_mixed_precision_loop(
    gram: GramOperator, dual: ReducedDual, diagonal: FloatArray, budget: Budget
) -> MixedPrecisionLoop | None:
    """Return the loop for a `dual` at β = 0, or None if float32 would not be faster or not accurate enough.

    The rounding noise of float32 must be small against the residuals, whatever value β reaches.
    """
    if not isinstance(gram, TiledGram) or len(dual) <= SMALL_DUAL_SIZE:
        return None
    if gram.entry_cost * len(dual) ** 2 <= _MIN_GRAM_NANOSECONDS:
        return None
    feature_norms = np.sqrt(np.abs(diagonal))
    gram32, error_scales = gram.to_float32(feature_norms)
    target_spread = float(dual.residual.std())
    max_beta = np.minimum(dual.upper - dual.lower, (target_spread or np.inf) / dual.ridge)
    # The last variable is left out, because it may be the unbounded bias variable.
    max_terms = max_beta[:-1] * feature_norms[dual.rows[:-1]]
    noise = _FLOAT32_ROUNDOFF * error_scales.mean() * np.sqrt(max_terms @ max_terms)
    residual_scale = target_spread or feature_norms.mean() * max_terms.mean()
    magnitudes = (residual_scale, feature_norms.max(), error_scales.max())
    if noise < 0.1 * residual_scale and all(1e-6 < magnitude < 1e6 for magnitude in magnitudes):
        return MixedPrecisionLoop(gram, gram32, error_scales, dual, diagonal, budget)
    return None


def _select_variables_near_margin(state: KKTState) -> IndexArray:
    """Return the variables that may still move, with some extra; or all, if those are most of them."""
    scores = state.compute_scores()
    movable_count = np.count_nonzero(scores > -_SCORE_MARGIN * max(state.violation, 0))
    selected_count = int(1.2 * movable_count) + _MIN_ERROR_SAMPLE
    if 4 * selected_count >= 3 * len(scores):
        selected_count = len(scores)
    return find_largest(scores, selected_count)
