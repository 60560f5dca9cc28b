"""Matrices Φ with Φ Φᵀ = K: a polynomial kernel's monomials, or a factor of any Gram matrix."""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np

from svmqp import kernels
from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray, Matrix, to_dense
from svmqp.core import Problem
from svmqp.core.promise import FLOAT64_ROUNDOFF

_MAX_NEGATIVE_EIGENVALUE = 1e-6  # relative to the trace; above the rounding error of a float32 Gram matrix


class IndefiniteGramError(SolverError):
    """The Gram matrix has no factor, so neither program can be stated."""


def has_few_monomials(problem: Problem) -> bool:
    """Return whether the kernel is a semidefinite polynomial with at most one monomial for each row."""
    kernel = problem.kernel
    if type(kernel) is not kernels.Polynomial or kernel.coef0 < 0 or not kernel.degree:
        return False
    variable_count = problem.d + bool(kernel.coef0)
    return math.comb(variable_count + kernel.degree - 1, kernel.degree) <= problem.n


def compute_monomials(kernel: kernels.Polynomial, X: Matrix) -> FloatArray:
    """Return the terms of the multinomial theorem for (γ x·z + coef0)^degree.

    Unlike a factor of the rounded K, they keep a small feature beside a large one.
    """
    variables = math.sqrt(kernel.gamma) * to_dense(X)
    if kernel.coef0:
        variables = np.column_stack([variables, np.full(len(variables), math.sqrt(kernel.coef0))])
    monomials = []
    for factors in combinations_with_replacement(range(variables.shape[1]), kernel.degree):
        repetitions = math.prod(map(math.factorial, Counter(factors).values()))
        coefficient = math.factorial(kernel.degree) // repetitions
        monomials.append(math.sqrt(coefficient) * variables[:, factors].prod(axis=1))
    return np.column_stack(monomials)


def factor_gram(K: FloatArray) -> FloatArray:
    """Return Φ from a pivoted Cholesky factorization, which stops at the numerical rank.

    Raises IndefiniteGramError if `K` is indefinite.
    """
    from scipy.linalg import eigh
    from scipy.linalg.lapack import dpstrf

    n = len(K)
    L, pivots, rank, _ = dpstrf(K, lower=True)
    Phi = np.zeros((n, max(rank, 1)))
    Phi[pivots - 1, :rank] = np.tril(L[:, :rank])
    remaining_rows = pivots[rank:] - 1
    max_residual = np.abs(
        K[np.ix_(remaining_rows, remaining_rows)] - Phi[remaining_rows] @ Phi[remaining_rows].T
    ).max(initial=0)
    if max_residual <= 8 * n * FLOAT64_ROUNDOFF * K.diagonal().max():
        return Phi
    # Cholesky magnifies a slight indefiniteness; the eigenvalues show whether it is only rounding.
    eigenvalues, eigenvectors = eigh(K)
    if eigenvalues[0] < -_MAX_NEGATIVE_EIGENVALUE * np.abs(eigenvalues).sum():
        raise IndefiniteGramError(
            f"the Gram matrix is indefinite (it has the eigenvalue {eigenvalues[0]:.3g}), so there is no "
            'feature space and no convex program; method="smo" finds a stationary point'
        )
    is_significant = eigenvalues > -eigenvalues[0]
    return eigenvectors[:, is_significant] * np.sqrt(eigenvalues[is_significant])
