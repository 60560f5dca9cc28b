"""The training rows as points φ(x) of the kernel's feature space."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmqp import kernels
from svmqp.base import limits
from svmqp.base.errors import InputError, SolverError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.core import Problem
from svmqp.core.formulations import get_formulation
from svmqp.core.promise import FLOAT64_ROUNDOFF
from svmqp.qp import feature_maps
from svmqp.qp.lazy_cvxpy import cp


class _Factorization(NamedTuple):
    """Φ Φᵀ = gram. That is K, or if `is_shifted`, the Gram matrix of the points φ(x_i) − φ(x_0)."""

    Phi: FloatArray
    gram: FloatArray
    is_shifted: bool


class FeatureSpace:
    """The features of a problem's rows of positive weight. A row of weight 0 has no effect on the optimum.

    Attributes
    ----------
    original_problem : Problem
        The problem with all its rows.
    rows : ndarray of int
        The indices of the rows of positive weight.
    problem : Problem
        The problem on those rows.
    is_input_space : bool
        Whether `Phi` is X itself.
    is_explicit : bool
        Whether `Phi` is X or its monomials, and not a factor of K.
    """

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"problem must be a svmqp.Problem, not {format_value(problem)}")
        advice = 'use method="smo" (--method smo) or svmqp.smo.solve, which store no n × n matrix'
        limits.enforce_limit("rows of an explicit quadratic program", problem.n, limits.MAX_QP_ROWS, advice)
        self.original_problem = problem
        self.rows = np.flatnonzero(problem.weights)
        self.problem = problem
        if len(self.rows) < problem.n:
            self.problem = problem.select_rows(self.rows)
        self.is_input_space = isinstance(problem.kernel, kernels.Linear) and problem.d <= limits.MAX_QP_ROWS
        self.is_explicit = self.is_input_space or feature_maps.has_few_monomials(self.problem)

    @cached_property
    def K(self) -> FloatArray:
        with np.errstate(all="ignore"):
            K = self.problem.gram()
        if not np.isfinite(K).all():
            raise SolverError("the Gram matrix overflows float64; scale the features down")
        return K

    @cached_property
    def Phi(self) -> Matrix:
        """The rows φ(x_i): X for the linear kernel, a small polynomial's monomials, or a factor of K."""
        kernel = self.problem.kernel
        if self.is_input_space:
            return self.problem.X
        if not (self.is_explicit and isinstance(kernel, kernels.Polynomial)):
            return self._factorization.Phi
        with np.errstate(all="ignore"):
            monomials = feature_maps.compute_monomials(kernel, self.problem.X)
        if not np.isfinite(monomials).all():
            raise SolverError("the kernel's features overflow float64; scale the features down")
        return monomials

    def restore_bias(self, coef: FloatArray, b: float) -> float:
        """Return the bias of Σ coef K(x_i, x), from the program's b. They differ if the origin was moved."""
        if self.is_explicit or not self._factorization.is_shifted:
            return b
        return float(b - self.K[0] @ coef)

    @property
    def has_few_features(self) -> bool:
        """Whether Φ is cheaper or better conditioned than K: explicit features, or a factor of low rank."""
        feature_count = self.Phi.shape[1]
        if self.is_explicit:
            return feature_count <= self.problem.n
        return 4 * feature_count <= self.problem.n

    def norm_squared(self, coef: cp.Expression) -> cp.Expression:
        """Return ‖Σ coef φ(x)‖² = coefᵀ K coef, in terms of Φ if it has few columns."""
        if self.has_few_features:
            return cp.sum_squares(self.Phi.T @ coef)
        # Φ exists, so K is positive semidefinite. cvxpy's own test has an absolute tolerance.
        return cp.quad_form(coef, cp.psd_wrap(self._semidefinite_gram))

    def estimate_value_errors(self, coef: FloatArray) -> FloatArray:
        """Estimate |Φ Φᵀ coef − K coef| for each row, which is due to rounding and the factorization."""
        magnitude = abs(self.Phi)
        rounding_errors = FLOAT64_ROUNDOFF * (magnitude @ (magnitude.T @ np.abs(coef)))
        if self.is_explicit:
            return rounding_errors
        return rounding_errors + np.abs(self._factorization.gram @ coef - self.Phi @ (self.Phi.T @ coef))

    @property
    def _semidefinite_gram(self) -> FloatArray:
        if self.is_explicit:
            return self.K
        if self.Phi.shape[1] == self.problem.n:
            return self._factorization.gram
        return self.Phi @ self.Phi.T

    @cached_property
    def _factorization(self) -> _Factorization:
        K = self.K
        try:
            return _Factorization(feature_maps.factor_gram(K), K, is_shifted=False)
        except feature_maps.IndefiniteGramError as error:
            if self.problem.bias != "free" or get_formulation(self.problem).task == "one-class":
                raise
            indefinite_error = error
        # A free bias makes Σ coef = 0, where moving the origin changes only b. K may be semidefinite there.
        shifted_gram = K - (K[:, :1] + K[:1]) + K[0, 0]
        try:
            return _Factorization(feature_maps.factor_gram(shifted_gram), shifted_gram, is_shifted=True)
        except feature_maps.IndefiniteGramError:
            raise indefinite_error from None
