"""Each kernel's formula, in any arithmetic. The proof does not trust `svmqp.kernels` to evaluate them."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.errors import InputError
from svmqp.base.inputs import Matrix
from svmqp.core import Problem
from svmqp.proof.arithmetic import densify_pair

_COMBINATIONS = (kernels.Constant, kernels.Sum, kernels.Product, kernels.TensorProduct, kernels.Scaled)
_RATIONAL_KERNELS = (kernels.Linear, kernels.Polynomial, kernels.BSpline, *_COMBINATIONS)
_PSD_KERNELS = (*_RATIONAL_KERNELS, kernels.RBF, kernels.Laplacian, kernels.Fourier)  # if coef0 >= 0
_SUPPORTED_KERNELS = (*_PSD_KERNELS, kernels.Sigmoid)


@dataclass(frozen=True)
class RowPairs:
    """Every row of `X` paired with every row of `Z`; or, if `Z` is None, each row of `X` with itself.

    `arithmetic` is an instance of a class of `svmqp.proof.arithmetic`. Results are in its number type.
    """

    arithmetic: Any
    X: Matrix
    Z: Matrix | None = None

    def fill_constant(self, value: float) -> Any:
        shape = self.X.shape[:1] if self.Z is None else (self.X.shape[0], self.Z.shape[0])
        return self.arithmetic.convert_values(np.full(shape, value))

    def compute_inner_products(self) -> Any:
        if self.Z is None:
            return self.arithmetic.compute_squared_norms(self.X)
        return self.arithmetic.compute_inner_products(*densify_pair(self.X, self.Z))

    def compute_distances(self, power: int) -> Any:
        """Return Σ |x − z|^power."""
        if self.Z is None:
            return self.fill_constant(0.0)
        return self.arithmetic.compute_distances(*densify_pair(self.X, self.Z), power)

    def iter_feature_distances(self) -> Iterator[Any]:
        """Yield |x − z| for one feature at a time."""
        return (self.select_columns([column]).compute_distances(1) for column in range(self.X.shape[1]))

    def select_columns(self, columns: Sequence[int]) -> RowPairs:
        Z = None if self.Z is None else self.Z[:, list(columns)]
        return replace(self, X=self.X[:, list(columns)], Z=Z)

    def multiply_scale_factors(self, kernel: kernels.Scaled) -> Any:
        """Return g(x) g(z), for the kernel g(x) k(x, z) g(z)."""
        x_factors = self.arithmetic.convert_values(kernel.compute_factors(self.X))
        if self.Z is None:
            return x_factors * x_factors
        return x_factors[:, None] * self.arithmetic.convert_values(kernel.compute_factors(self.Z))


def enclose_gram(problem: Problem, arithmetic: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    """Enclose the block of the Gram matrix with these row and column indices."""
    if problem.stored_gram is not None:
        return arithmetic.convert_values(problem.stored_gram[np.ix_(rows, columns)])
    return evaluate_kernel(problem.kernel, RowPairs(arithmetic, problem.X[rows], problem.X[columns]))


def enclose_diagonal(problem: Problem, arithmetic: Any) -> Any:
    if problem.stored_gram is not None:
        return arithmetic.convert_values(problem.stored_gram.diagonal())
    return evaluate_kernel(problem.kernel, RowPairs(arithmetic, problem.X))


def evaluate_kernel(kernel: kernels.Kernel, pairs: RowPairs) -> Any:
    """Enclose the kernel's value on each pair. Raise InputError if the arithmetic cannot express it."""
    match kernel:
        case kernels.Linear():
            return pairs.compute_inner_products()
        case kernels.Polynomial():
            base = _evaluate_affine(kernel, pairs)
            return _multiply_all([base] * kernel.degree) if kernel.degree else pairs.fill_constant(1.0)
        case kernels.BSpline():
            distances = pairs.iter_feature_distances()
            return _multiply_all(
                _evaluate_spline(pairs.arithmetic, distance, kernel.degree) for distance in distances
            )
        case kernels.Constant():
            return pairs.fill_constant(kernel.value)
        case kernels.Sum():
            return reduce(operator.add, (evaluate_kernel(part, pairs) for part in kernel.parts))
        case kernels.Product():
            return _multiply_all(evaluate_kernel(part, pairs) for part in kernel.parts)
        case kernels.TensorProduct():
            parts = zip(kernel.parts, kernel.groups, strict=True)
            return _multiply_all(evaluate_kernel(part, pairs.select_columns(group)) for part, group in parts)
        case kernels.Scaled():
            return pairs.multiply_scale_factors(kernel) * evaluate_kernel(kernel.kernel, pairs)
    if not hasattr(pairs.arithmetic, "apply_function"):  # rationals have no exp, tanh or cos
        raise _make_unsupported_error(kernel)
    return _evaluate_transcendental(kernel, pairs)


def is_rational(problem: Problem) -> bool:
    """Return whether every entry of the Gram matrix is a rational that can be computed exactly."""
    if problem.stored_gram is not None:
        return True
    return all(type(kernel) in _RATIONAL_KERNELS for kernel in problem.kernel.iter_components())


def is_psd_by_formula(problem: Problem) -> bool:
    """Return whether the kernel's formula makes its Gram matrix positive semidefinite on any data.

    Raise InputError for a subclass of a built-in kernel, which need not keep its parent's formula.
    """
    if problem.stored_gram is not None:
        return False
    for kernel in problem.kernel.iter_components():
        if type(kernel) not in _SUPPORTED_KERNELS:
            raise _make_unsupported_error(kernel)
    return all(
        type(kernel) in _PSD_KERNELS and getattr(kernel, "coef0", 0) >= 0
        for kernel in problem.kernel.iter_components()
    )


def find_first_duplicates(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Return, for each index in `rows`, the first index in `rows` that has identical kernel values."""
    # A callable kernel may give equal rows unequal values, if only by rounding, so compare its Gram rows.
    X = problem.X if problem.stored_gram is None else problem.stored_gram
    vectors = densify_pair(X[rows], X[:1])[0]
    if not any(isinstance(kernel, kernels.Scaled) for kernel in problem.kernel.iter_components()):
        vectors = vectors + 0.0  # turns −0.0 into 0.0; only the function g of Scaled can distinguish them
    first_rows: dict[bytes, int] = {}
    duplicates = [first_rows.setdefault(x.tobytes(), row) for x, row in zip(vectors, rows, strict=True)]
    return np.array(duplicates, dtype=int)


def _evaluate_transcendental(kernel: kernels.Kernel, pairs: RowPairs) -> Any:
    convert = pairs.arithmetic.convert_values
    apply = pairs.arithmetic.apply_function
    match kernel:
        case kernels.RBF():
            return apply("exp", pairs.compute_distances(2) * convert(-kernel.gamma))
        case kernels.Laplacian(norm=1):
            return apply("exp", pairs.compute_distances(1) * convert(-kernel.gamma))
        case kernels.Laplacian():
            return apply("exp", apply("sqrt", pairs.compute_distances(2)) * convert(-kernel.gamma))
        case kernels.Sigmoid():
            return apply("tanh", _evaluate_affine(kernel, pairs))
        case kernels.Fourier():
            frequencies = range(1, kernel.degree + 1)
            distances = pairs.iter_feature_distances()
            return _multiply_all(
                1 + 2 * sum(apply("cos", distance * frequency) for frequency in frequencies)
                for distance in distances
            )
    raise _make_unsupported_error(kernel)


def _evaluate_affine(kernel: kernels.Polynomial | kernels.Sigmoid, pairs: RowPairs) -> Any:
    """Return γ x·z + coef0."""
    convert = pairs.arithmetic.convert_values
    return pairs.compute_inner_products() * convert(kernel.gamma) + convert(kernel.coef0)


def _evaluate_spline(arithmetic: Any, distance: Any, degree: int) -> Any:
    """Return B_p(x) = Σ_k (−1)^k C(p + 1, k) ((p + 1)/2 − k − |x|)₊^p / p!, with p = `degree`."""
    half_width = (degree + 1) // 2
    terms = []
    for k in range(half_width):
        base = arithmetic.take_positive_part(-distance + (half_width - k))
        terms.append((-1) ** k * math.comb(degree + 1, k) * _multiply_all([base] * degree))
    return reduce(operator.add, terms) / math.factorial(degree)


def _multiply_all(factors: Iterable[Any]) -> Any:
    return reduce(operator.mul, factors)


def _make_unsupported_error(kernel: kernels.Kernel) -> InputError:
    return InputError(f"the proof has no formula for {kernel!r}; pass it as kernels.Function")
