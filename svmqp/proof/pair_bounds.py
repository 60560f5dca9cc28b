"""lower <= optimum <= upper for many small C-SVCs at once: the class pairs of a one-vs-one fit.

This is weak duality, as in `bounds`, for the linear loss, a free bias and a kernel whose formula is
semidefinite. In place of intervals it uses a-priori error bounds: a sum of m terms, each rounded a few
times, has an error of at most (m + 16)·u times the sum of their magnitudes.
"""

import numpy as np

from svmqp import kernels
from svmqp.base.floating_point import check_floating_point
from svmqp.base.inputs import FloatArray, Matrix, is_sparse
from svmqp.core import Problem
from svmqp.proof import formulas, loops, products, sums
from svmqp.proof.arithmetic import FLOAT64
from svmqp.proof.interval import FLOAT64_ROUNDOFF, SAFETY_FACTOR, UNDERFLOW_ERROR

_MAX_DIFFERENCE_FEATURES = 100
_MIN_COST = 1e-290  # above this, C·weight has a relative rounding error of at most u
_MAX_SHRINKAGE = 0.5


class PairProver:
    """Bounds for subproblems of `problem`, which gives the rows, kernel, C and weights. Its y is not read.

    `compute_bounds` may be called only if `is_applicable`.
    """

    def __init__(self, problem: Problem) -> None:
        self._X = problem.X
        self._costs = problem.C * problem.weights
        self._kernel = problem.kernel
        if type(problem.kernel) is kernels.Linear:  # `sums` has a compiled loop for the polynomial
            self._kernel = kernels.Polynomial(gamma=1, coef0=0, degree=1)
        is_standard_svc = (problem.formulation, problem.loss, problem.bias) == ("c-svc", "linear", "free")
        has_box = self._costs.min() >= _MIN_COST and self._costs.max() < np.inf
        self.is_applicable = bool(is_standard_svc and has_box and formulas.is_psd_by_formula(problem))
        if not self.is_applicable:
            return
        if isinstance(problem.kernel, kernels.RBF):  # is_psd_by_formula has refused any subclass
            self._feature_norms = np.ones(problem.n)
            self._rbf_constants = _compute_rbf_constants(problem.kernel, problem.X)
        else:
            self._feature_norms = products.bound_feature_norms(problem, problem.X)
            self._rbf_constants = None

    @np.errstate(all="ignore")
    def compute_bounds(
        self, rows: np.ndarray, y: FloatArray, slices: list[slice], coef: FloatArray, biases: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Bound the optimum of each subproblem.

        Parameters
        ----------
        rows, y, coef
            The row indices, labels ±1 and coefficients of all subproblems, concatenated.
        slices
            Each subproblem's slice of those arrays. They are contiguous and start at 0.
        biases
            Each subproblem's bias.

        Returns
        -------
        lower, upper
            Each subproblem's bounds, NaN where unknown.
        slacks
            An estimate of the slack of each entry of `rows`.
        """
        check_floating_point()
        accumulators = [
            self._accumulate_values(self._X[rows[pair_slice]], coef[pair_slice]) for pair_slice in slices
        ]
        g, g_low, _, g_error = np.hstack(accumulators)
        g_error += abs(g_low)  # bounds |Kβ − g|, except for one rounding that SAFETY_FACTOR covers
        starts, sizes = np.array(
            [(pair_slice.start, pair_slice.stop - pair_slice.start) for pair_slice in slices]
        ).T
        sum_error = SAFETY_FACTOR * (sizes + 16) * FLOAT64_ROUNDOFF  # relative to the sum of magnitudes
        underflow = (sizes + 16) * UNDERFLOW_ERROR
        alpha = y * coef
        costs = self._costs[rows]
        bias = np.repeat(biases, sizes)

        def sum_slices(terms: FloatArray) -> FloatArray:
            return np.add.reduceat(terms, starts)

        norm_error = sum_slices(abs(coef) * g_error) + sum_error * sum_slices(abs(coef * g))
        norm_squared = sum_slices(coef * g) + (SAFETY_FACTOR * norm_error + underflow)
        slacks = 1 - y * (g + bias)
        max_slacks = slacks + SAFETY_FACTOR * (g_error + 4 * FLOAT64_ROUNDOFF * (abs(g) + abs(bias) + 1))
        loss = sum_slices(costs * np.maximum(max_slacks, 0))
        upper = (norm_squared / 2 + loss) * (1 + sum_error) + underflow

        # Reducing each class's α by a fraction of at most `shrinkage` balances the classes and puts α in the
        # exact box. That reduces Σα by the same fraction, and moves w by at most `repair_norm`.
        alpha_sum = sum_slices(alpha)
        shrinkage = SAFETY_FACTOR * (2 * abs(sum_slices(coef)) / alpha_sum + 2 * sum_error + FLOAT64_ROUNDOFF)
        max_norm = sum_slices(alpha * self._feature_norms[rows]) + underflow
        repair_norm = shrinkage * SAFETY_FACTOR * max_norm + underflow
        quadratic = (np.sqrt(norm_squared) + repair_norm) ** 2 / 2 * (1 + sum_error)
        lower = alpha_sum * (1 - shrinkage - sum_error) - quadratic - underflow
        is_in_box = np.logical_and.reduceat((alpha >= 0) & (alpha <= costs), starts)
        return np.where(is_in_box & (shrinkage < _MAX_SHRINKAGE), lower, np.nan), upper, np.maximum(slacks, 0)

    def _accumulate_values(self, X: Matrix, coef: FloatArray) -> FloatArray:
        """Return the accumulator of Kβ for one subproblem."""
        support = coef.nonzero()[0]
        if self._rbf_constants is None:
            return sums.accumulate_kernel(self._kernel, X, X[support], coef[support], FLOAT64)
        # On so few rows, selecting a loop would take longer than running the simplest one.
        accumulator = loops.allocate_aligned(loops.ACCUMULATOR_ROWS, len(coef))
        loops.add_rbf_by_differences(accumulator, X.T.copy(), X[support], coef[support], self._rbf_constants)
        return sums.finalize_accumulator(accumulator, len(support))[:, : len(coef)]


def _compute_rbf_constants(kernel: kernels.RBF, X: Matrix) -> tuple[float, ...] | None:
    """Return the constants of `loops.add_rbf_by_differences`, or None if that loop does not suit `X`."""
    if is_sparse(X) or X.shape[1] > _MAX_DIFFERENCE_FEATURES:
        return None
    if not sums.is_rbf_overflow_free(kernel.gamma, max(X.max(), -X.min())):
        return None
    return sums.compute_rbf_difference_constants(kernel.gamma, X.shape[1])
