"""Solve and prove the many small C-SVCs of one-vs-one in batches, avoiding the overhead of `solve` calls."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from svmqp.base import parallel, settings
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.proof.interval import FLOAT64_ROUNDOFF
from svmqp.proof.pair_bounds import PairProver
from svmqp.proof.status import is_within_gap
from svmqp.reference.refinement.state import compute_margin_factor
from svmqp.smo.subsets import SubsetSolver

_MAX_BATCH_ROWS = 20_000
_MIN_ROWS_PER_THREAD = 2_000
_MIN_GAP = 1e-11
# The worst-case rounding error of f, relative to the margin. Above it f may need `Optimum.precise_function`.
_MAX_ROUNDING_ERROR = 1e-3


class PairResult(NamedTuple):
    """The solution of one pair of classes, with the attribute names of `Optimum`.

    Unless `status` is "optimal", `coef` is only a warm start for `solve`.
    """

    status: str
    lower: float
    upper: float
    iterations: int
    coef: FloatArray
    bias: float
    slacks: FloatArray


@np.errstate(all="ignore")
def solve_pairs(
    problem: Problem,
    class_indices: np.ndarray,
    class_pairs: Sequence[tuple[int, Any]],
    get_rows: Callable[[int], np.ndarray],
    gap: float,
) -> dict[int, PairResult]:
    """Solve those of `class_pairs` that are small and well conditioned enough for the batched solver.

    Parameters
    ----------
    problem : Problem
        A C-SVC on the rows of all classes. Its labels are not read.
    class_indices : ndarray of int
        The class of each row.
    class_pairs : sequence of (int, int)
        The two classes of each pair. f > 0 means the first.
    get_rows : callable
        Maps an index into `class_pairs` to the rows of that pair.
    gap : float
        The relative gap to prove.

    Returns
    -------
    dict
        The result of each pair that was solved, by its index in `class_pairs`.
    """
    prover = PairProver(problem)
    if not (prover.is_applicable and _MIN_GAP <= gap < 1):
        return {}
    rounding_error = (
        FLOAT64_ROUNDOFF * problem.C * problem.weights.sum() * problem.compute_gram_diagonal().max()
    )
    if not rounding_error < _MAX_ROUNDING_ERROR:
        return {}
    solver = SubsetSolver(problem)
    class_sizes = np.bincount(class_indices).tolist()
    pair_sizes = {}
    for index, (positive, negative) in enumerate(class_pairs):
        row_count = class_sizes[positive] + class_sizes[negative]
        if solver.can_solve(row_count):
            pair_sizes[index] = row_count

    def solve_batch(batch: list[int]) -> dict[int, PairResult]:
        rows = np.concatenate([get_rows(index) for index in batch])
        sizes = [pair_sizes[index] for index in batch]
        positive_classes = np.repeat([class_pairs[index][0] for index in batch], sizes)
        y = (class_indices[rows] == positive_classes) * 2.0 - 1
        pair_results = _solve_concatenated_pairs(problem, solver, prover, rows, y, sizes, gap)
        return dict(zip(batch, pair_results, strict=True))

    batches = _partition_pairs(pair_sizes)
    if not batches:
        return {}
    if len(batches) == 1:
        return solve_batch(batches[0])
    with parallel.limit_blas_threads(1):
        batch_results = parallel.map_parallel(solve_batch, batches)
    return {index: result for pair_results in batch_results for index, result in pair_results.items()}


def _partition_pairs(pair_sizes: dict[int, int]) -> list[list[int]]:
    """Split the pair indices into batches of limited size, and into enough batches to use the threads."""
    indices = list(pair_sizes)
    row_count = sum(pair_sizes.values())
    thread_count = min(row_count // _MIN_ROWS_PER_THREAD, settings.get_thread_count())
    batch_count = max(row_count // _MAX_BATCH_ROWS + 1, thread_count)
    return [indices[start::batch_count] for start in range(min(batch_count, len(indices)))]


def _solve_concatenated_pairs(
    problem: Problem,
    solver: SubsetSolver,
    prover: PairProver,
    rows: np.ndarray,
    y: FloatArray,
    sizes: list[int],
    gap: float,
) -> list[PairResult]:
    """Solve and prove each pair. `rows` and `y` are concatenated over the pairs, which have `sizes` rows."""
    slices = [slice(start, stop) for start, stop in pairwise([0, *np.cumsum(sizes).tolist()])]
    coef, biases, step_counts = solver.solve_subsets(rows, y, slices, gap / 1e3)

    # Widen the margin of each pair whose multipliers then stay in their box.
    margin_factor = compute_margin_factor(gap)
    is_in_box = abs(coef) * margin_factor <= problem.C * problem.weights[rows]
    is_pair_in_box = np.logical_and.reduceat(is_in_box, [pair_slice.start for pair_slice in slices])
    margin_factors = np.where(is_pair_in_box, margin_factor, 1)
    coef = coef * np.repeat(margin_factors, sizes)
    biases = biases * margin_factors

    lower_bounds, upper_bounds, slacks = prover.compute_bounds(rows, y, slices, coef, biases)
    pair_results = []
    for pair_slice, lower, upper, bias, step_count in zip(
        slices, lower_bounds.tolist(), upper_bounds.tolist(), biases, step_counts, strict=True
    ):
        status = "optimal" if is_within_gap(lower, upper, gap) else "unproved"
        pair_results.append(
            PairResult(status, lower, upper, step_count, coef[pair_slice], bias, slacks[pair_slice])
        )
    return pair_results
