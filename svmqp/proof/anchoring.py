"""Kernels on Σδ = 0, where a free bias makes the origin of feature space arbitrary.

With the origin at the anchor row a, the Gram matrix is K′_ij = K_ij − K_ia − K_aj + K_aa. If Σδ = 0 then
δᵀK′δ = δᵀKδ, also after a constant is added to K′. docs/proof.md has the derivations.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.base import parallel
from svmqp.base.inputs import Matrix
from svmqp.core import Problem
from svmqp.proof import formulas, products
from svmqp.proof.arithmetic import IntervalArithmetic
from svmqp.proof.interval import Interval

_SAMPLE_ROWS = 300
_CONSTANT_FRACTION = 1 / 16  # of the median K′_ii


@dataclass(frozen=True)
class Anchor:
    """The origin of feature space. `constant` >= 0 is added to K′, whose row `row` would otherwise be 0."""

    row: int
    constant: float

    def enclose_column(self, problem: Problem, X: Matrix, bits: int) -> Interval:
        """Enclose K(x_a, x) at each row of `X`."""
        unit_coef = (np.arange(problem.n) == self.row).astype(float)
        return products.enclose_expansion(problem, unit_coef, X, bits)[0]

    def center_block(self, problem: Problem, rows: np.ndarray, block: Interval) -> Interval:
        """Enclose K′ + constant on `rows`, given `block`, which encloses K on them."""
        offsets = self._enclose_entries(problem, rows) - (self._enclose_origin(problem) + self.constant) * 0.5
        return block - offsets[:, None] - offsets[None, :]

    def center_columns(self, problem: Problem, rows: np.ndarray, columns: Interval) -> Interval:
        """Subtract K(x_j, x_a) from the kernel values K(x_j, x) on `rows`, which must contain the anchor."""
        return self.level_columns(rows, columns - self._enclose_entries(problem, rows)[:, None])

    def level_columns(self, rows: np.ndarray, columns: Interval) -> Interval:
        """Add a number to each column, which changes no product with a δ that sums to 0.

        The anchor's entry becomes about `constant`, as in each column of `center_block`.
        """
        return columns + (self.constant - columns.lo[rows == self.row])

    def enclose_diagonal(self, problem: Problem) -> Interval:
        """Enclose each K′_ii, the squared distance from the anchor."""
        diagonal = formulas.enclose_diagonal(problem, IntervalArithmetic())
        return diagonal - self._enclose_entries(problem, np.arange(problem.n)) * 2.0 + diagonal[self.row]

    def _enclose_entries(self, problem: Problem, rows: np.ndarray) -> Any:
        with parallel.limit_blas_threads(1):  # only this thread's floating-point mode is checked
            return formulas.enclose_gram(problem, IntervalArithmetic(), rows, np.array([self.row]))[:, 0]

    def _enclose_origin(self, problem: Problem) -> Any:
        return self._enclose_entries(problem, np.array([self.row]))


def choose_anchor(problem: Problem) -> Anchor:
    """Return a central row of positive weight. Any row gives true bounds, and a central one tight bounds."""
    rows = np.flatnonzero(problem.weights)
    rows = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    gram = problem.gram(rows, rows)
    diagonal = gram.diagonal()
    squared_distances = abs(diagonal[:, None] + diagonal - 2 * gram)
    index = np.argmin(squared_distances.sum(axis=1))
    median = np.quantile(squared_distances[index], 0.5, method="lower")
    constant = np.nan_to_num(_CONSTANT_FRACTION * (median or squared_distances[index].max()), posinf=0.0)
    return Anchor(int(rows[index]), float(constant))
