"""C-SVC on many small subsets of one problem's rows, as one-vs-one needs, with no outer loop."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.smo import pairs
from svmqp.smo.gram_selection import build_gram_operator
from svmqp.smo.simd import allocate_aligned, pad_to_vectors
from svmqp.smo.tiles import IndexArray

_MAX_ROWS = 2_500
_MAX_FEATURE_BYTES = 1 << 20  # of one subset, whose features must stay in the processor's cache
# If a subset needs more steps than this, shrinking and Newton's method are faster.
_BASE_STEPS = 3_000
_STEPS_PER_ROW = 12


class SubsetSolver:
    """For a `problem` with the linear loss and a free bias. Its labels are not read."""

    def __init__(self, problem: Problem) -> None:
        self._kernel_data = build_gram_operator(problem).kernel_data
        self._costs = problem.C * problem.weights
        self._diagonal = problem.compute_gram_diagonal()

    def can_solve(self, row_count: int) -> bool:
        """Return whether the kernel is supported and a subset of `row_count` rows is small enough."""
        if self._kernel_data is None or row_count > _MAX_ROWS:
            return False
        row_bytes = self._kernel_data[0][0].nbytes
        return bool(row_count * row_bytes <= _MAX_FEATURE_BYTES)

    def solve_subsets(
        self, rows: IndexArray, y: FloatArray, slices: list[slice], tol: float
    ) -> tuple[FloatArray, FloatArray, list[int]]:
        """Solve the subset that each of `slices` selects from `rows` and their labels `y`.

        Returns the concatenated β, and the bias and the number of steps of each subset. β is feasible, but
        has not reached `tol` in a subset that reached its step limit.
        """
        beta = np.zeros(len(y))
        residual = y.copy()
        zeros = np.zeros(len(y))
        signed_costs = y * self._costs[rows]
        lower = np.minimum(signed_costs, 0)
        upper = np.maximum(signed_costs, 0)
        max_size = max(subset.stop - subset.start for subset in slices)
        hessian_buffer = allocate_aligned(max_size * pad_to_vectors(max_size), beta)
        increase_gains, decrease_gains = np.empty((2, max_size))
        is_free = np.empty(max_size, bool)
        biases = np.empty(len(slices))
        step_counts = []
        for index, subset in enumerate(slices):
            size = subset.stop - subset.start
            Q = hessian_buffer[: size * pad_to_vectors(size)].reshape(size, -1)
            hessian = (Q, self._kernel_data, rows[subset], self._diagonal)
            arrays = (
                beta[subset],
                residual[subset],
                lower[subset],
                upper[subset],
                zeros[subset],
                zeros[subset],
            )
            step_count, _ = pairs.take_pair_steps(
                hessian, arrays, size, tol, _BASE_STEPS + _STEPS_PER_ROW * size
            )
            step_counts.append(step_count)
            biases[index], _ = pairs.compute_group_kkt(
                arrays, increase_gains, decrease_gains, is_free, 0, size
            )
        return beta, biases, step_counts
