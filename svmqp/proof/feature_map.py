"""The exact feature map of a linear or small polynomial kernel: K(x, z) = Σ_k weights_k m_k(x) m_k(z).

Each m_k is a monomial of (x, 1), and the weights are those of the multinomial theorem.
"""

import math
from collections import Counter
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.proof.interval import to_rationals

MAX_TABLE_FACTORS = 6_000_000  # an integer table with this many factors takes about a second to build
_MAX_ENTRIES_PER_NONZERO = 50  # a sparser X is not made dense
_SIGNIFICAND_BITS = 53


def count_monomials(kernel: kernels.Kernel, X: Matrix, max_factors: int = MAX_TABLE_FACTORS) -> int | None:
    """Return the dimension of the feature map on `X`.

    Return None if the kernel has no such map, or if its table would have more than `max_factors` factors
    or be mostly zeros.
    """
    row_count, feature_count = map(int, X.shape)
    if type(kernel) is kernels.Linear:
        if is_sparse(X):
            max_factors = min(max_factors, _MAX_ENTRIES_PER_NONZERO * X.nnz)
        return feature_count if row_count * feature_count <= max_factors else None
    if type(kernel) is not kernels.Polynomial or not kernel.degree:
        return None
    variable_count = feature_count + bool(kernel.coef0)
    monomial_count = math.comb(variable_count + kernel.degree - 1, kernel.degree)
    return monomial_count if row_count * monomial_count * kernel.degree <= max_factors else None


def compute_exact_expansion(
    kernel: kernels.Kernel, X: Matrix, Z: Matrix, coef: np.ndarray
) -> np.ndarray | None:
    """Return Σ coef_j K(z_j, x) for each row of `X`, or None if evaluating the kernel would be faster."""
    monomial_count = count_monomials(kernel, X) and count_monomials(kernel, Z)
    if not monomial_count:
        return None
    if type(kernel) is not kernels.Linear and monomial_count > np.count_nonzero(coef != 0):
        return None
    z_map = MonomialFeatureMap(kernel, Z)
    x_map = z_map if X is Z else MonomialFeatureMap(kernel, X)
    return x_map.evaluate_rows(z_map.sum_monomials(coef) * z_map.weights)


class MonomialFeatureMap:
    """The monomials of the rows of `X`. Vectors are object arrays of rationals.

    Attributes
    ----------
    columns
        `X` as a dense array, with a column of ones if the kernel's coef0 is not 0.
    factors
        For each monomial, the indices of the columns whose product it is.
    weights
        Each monomial's weight in the kernel.
    """

    def __init__(self, kernel: kernels.Kernel, X: Matrix) -> None:
        degree = getattr(kernel, "degree", 1)
        coef0 = getattr(kernel, "coef0", 0.0)
        self.columns: FloatArray = to_dense(X)
        column_weights = [getattr(kernel, "gamma", 1.0)] * X.shape[1]
        if coef0:
            self.columns = np.column_stack([self.columns, np.ones(X.shape[0])])
            column_weights.append(coef0)
        self.factors = np.array(list(combinations_with_replacement(range(len(column_weights)), degree)))
        multinomials = np.array([_count_permutations(row) for row in self.factors.tolist()], dtype=object)
        self.weights = to_rationals(np.array(column_weights))[self.factors].prod(axis=1) * multinomials

    def sum_monomials(self, coef: np.ndarray) -> np.ndarray:
        """Return Σ_i coef_i m_k(x_i) for each monomial k."""
        table, monomial_scales = self.integer_table
        numerators, denominator = fmpq_mat([coef.tolist()]).numer_denom()
        return np.array((numerators * table).entries(), dtype=object) * monomial_scales / denominator

    def evaluate_rows(self, w: np.ndarray) -> np.ndarray:
        """Return Σ_k w_k m_k(x_i) for each row i."""
        table, monomial_scales = self.integer_table
        numerators, denominator = fmpq_mat((w * monomial_scales)[:, None].tolist()).numer_denom()
        return np.array((table * numerators).entries(), dtype=object) * fmpq(1, denominator)

    @cached_property
    def integer_table(self) -> tuple[fmpz_mat, np.ndarray]:
        """(table, monomial_scales) with m_k(x_i) = table[i, k] · monomial_scales[k].

        Each column is written as integers times a power of 2: the lowest set bit of any entry, at most 1.
        """
        mantissas, exponents = np.frexp(self.columns)
        significands = np.ldexp(mantissas, _SIGNIFICAND_BITS).astype(np.int64)
        trailing_zeros = np.frexp(significands & -significands)[1].clip(1) - 1
        lowest_bits = exponents - _SIGNIFICAND_BITS + trailing_zeros
        unit_exponents = lowest_bits.min(axis=0, where=significands != 0, initial=0)
        shifts = (lowest_bits - unit_exponents).clip(0)
        integers = (significands >> trailing_zeros).astype(object) << shifts.astype(object)
        monomial_scales = np.array([fmpq(2) ** int(exponent) for exponent in unit_exponents], dtype=object)
        return fmpz_mat(integers[:, self.factors].prod(axis=2).tolist()), monomial_scales[self.factors].prod(
            axis=1
        )


def _count_permutations(factors: list[int]) -> int:
    """Return the number of distinct orderings of `factors`, which is the multinomial coefficient."""
    return math.factorial(len(factors)) // math.prod(map(math.factorial, Counter(factors).values()))
