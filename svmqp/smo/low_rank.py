"""Kernels that are inner products of few explicit features, so that K = ZZᵀ."""

import math
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from svmqp import kernels
from svmqp.base import settings
from svmqp.base.inputs import FloatArray, Matrix, to_dense
from svmqp.core import Problem
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.gram_selection import build_gram_operator
from svmqp.smo.tiles import IndexArray, RealArray

_MAX_FEATURES = 3_000


class LowRankGram(GramOperator):
    """K = ZZᵀ for a Z with few entries in each row. A product is computed through w = Zᵀ·weights."""

    def __init__(self, problem: Problem, Z: Matrix) -> None:
        super().__init__(problem)
        self.Z = Z
        self.entry_cost = 0.3 + 0.01 * Z.size / Z.shape[0]  # `size` of a sparse array counts stored entries

    def estimate_product_cost(self, row_count: int, column_count: int) -> float:
        return 0.5 * self.Z.size / self.Z.shape[0] * (column_count + row_count)

    def fill_block(self, rows: IndexArray, out: RealArray) -> None:
        self._block_operator.fill_block(rows, out)

    def multiply(self, rows: IndexArray, columns: IndexArray, weights: FloatArray) -> FloatArray:
        n = self.problem.n
        # Copying rows of Z pays off only if fewer than a quarter of them are needed.
        if 4 * len(columns) < n:
            w = weights @ self.Z[columns]
        else:
            w = np.bincount(columns, weights, n) @ self.Z
        if 4 * len(rows) < n:
            return self.Z[rows] @ w
        return (self.Z @ w)[rows]

    @cached_property
    def _block_operator(self) -> GramOperator:
        return build_gram_operator(self.problem)


def count_features(problem: Problem) -> int | None:
    """Return the number of explicit features, or None if there are too many or the kernel has none."""
    kernel = problem.kernel
    if type(kernel) is kernels.Linear:
        feature_count = problem.d
        new_entries = 0  # Z is X itself
    elif type(kernel) is kernels.Polynomial and kernel.coef0 >= 0 and kernel.degree > 0:
        feature_count = math.comb(problem.d + (kernel.coef0 > 0) + kernel.degree - 1, kernel.degree)
        new_entries = problem.n * feature_count
    else:
        return None
    max_entries = settings.get_memory_limit_bytes() // 24  # a third of the limit, in float64
    fits_in_memory = max(new_entries, feature_count * feature_count) <= max_entries
    if feature_count <= min(_MAX_FEATURES, problem.n) and fits_in_memory:
        return feature_count
    return None


def compute_features(problem: Problem) -> Matrix:
    """Return Z, for the linear kernel or a polynomial kernel that `count_features` accepts."""
    kernel = problem.kernel
    if not isinstance(kernel, kernels.Polynomial):
        return problem.X
    columns = math.sqrt(kernel.gamma) * np.array(to_dense(problem.X).T, order="C")
    if kernel.coef0:
        columns = np.vstack([columns, np.full(problem.n, math.sqrt(kernel.coef0))])
    # A feature is a product of `degree` columns, times the square root of its multinomial coefficient.
    factor_lists = list(combinations_with_replacement(range(len(columns)), kernel.degree))
    monomials = np.empty((len(factor_lists), problem.n))
    for monomial, factors in zip(monomials, factor_lists, strict=True):
        denominator = math.prod(math.factorial(factors.count(factor)) for factor in set(factors))
        monomial[:] = math.sqrt(math.factorial(kernel.degree) // denominator)
        for factor in factors:
            monomial *= columns[factor]
    return np.ascontiguousarray(monomials.T)
