"""The kernels that a closed formula defines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, to_dense
from svmqp.kernels.distances import compute_distances, compute_squared_distances, compute_squared_norms
from svmqp.kernels.kernel import Kernel

_MAX_SPLINE_DEGREE = 15


@dataclass(frozen=True)
class Linear(Kernel):
    """The kernel x·z."""

    name = "linear"
    formula = "x·z"
    is_dot_product_kernel = True
    libsvm_type = (0, "linear")
    opencv_name = "LINEAR"

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return to_dense(X @ Z.T)

    def compute_diagonal(self, X: Matrix) -> FloatArray:
        return compute_squared_norms(X)


@dataclass(frozen=True, kw_only=True)
class Polynomial(Kernel):
    """The kernel (γ x·z + coef0)^degree.

    Parameters
    ----------
    gamma : float, default 1
        The positive factor γ.
    coef0 : float, default 0
        The constant term. If it is negative, the kernel may be indefinite.
    degree : int, default 3
        The exponent, from 0 to 100.
    """

    name = "poly"
    title = "polynomial"
    formula = "({gamma} x·z + {coef0})^{degree}"
    parameters = ("degree", "gamma", "coef0")
    document_keys = ("gamma", "coef0", "degree")
    is_dot_product_kernel = True
    libsvm_type = (1, "polynomial")
    opencv_name = "POLY"

    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 3

    def __post_init__(self) -> None:
        self._set_fields(
            gamma=inputs.validate_number("gamma", self.gamma, greater_than=0),
            coef0=inputs.validate_number("coef0", self.coef0),
            degree=inputs.validate_integer("degree", self.degree, minimum=0, maximum=limits.MAX_DEGREE),
        )

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return self._apply_formula(to_dense(X @ Z.T))

    def compute_diagonal(self, X: Matrix) -> FloatArray:
        return self._apply_formula(compute_squared_norms(X))

    def _apply_formula(self, inner_products: FloatArray) -> FloatArray:
        # numpy's ** calls pow for each entry, which is about twenty times slower than multiplying.
        base = self.gamma * inner_products + self.coef0
        power = np.ones_like(base)
        for _ in range(self.degree):
            power *= base
        return power


@dataclass(frozen=True)
class RBF(Kernel):
    """The Gaussian kernel exp(−γ‖x − z‖²).

    Parameters
    ----------
    gamma : float, default 1
        The positive factor γ, which is 1 / (2σ²) for the bandwidth σ.
    """

    name = "rbf"
    title = "RBF"
    formula = "exp(−{gamma} ‖x − z‖²)"
    parameters = ("gamma",)
    document_keys = ("gamma",)
    is_translation_invariant = True
    libsvm_type = (2, "rbf")
    opencv_name = "RBF"

    gamma: float = 1.0

    def __post_init__(self) -> None:
        self._set_fields(gamma=inputs.validate_number("gamma", self.gamma, greater_than=0))

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return np.exp(-self.gamma * compute_squared_distances(X, Z, 1 / self.gamma))

    def compute_diagonal(self, X: Matrix) -> FloatArray:
        return np.ones(X.shape[0])


@dataclass(frozen=True)
class Laplacian(Kernel):
    """The kernel exp(−γ‖x − z‖).

    Parameters
    ----------
    gamma : float, default 1
        The positive factor γ.
    norm : {1, 2}, default 1
        The norm of x − z. scikit-learn's Laplacian kernel uses the 1-norm.
    """

    name = "laplacian"
    title = "Laplacian"
    formula = "exp(−{gamma} ‖x − z‖{norm})"
    parameters = ("gamma",)
    document_keys = ("gamma", "norm")
    is_translation_invariant = True
    gamma_power = 1

    gamma: float = 1.0
    norm: int = 1

    def __post_init__(self) -> None:
        self._set_fields(
            gamma=inputs.validate_number("gamma", self.gamma, greater_than=0),
            norm=inputs.validate_integer("norm", self.norm, minimum=1, maximum=2),
        )

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        metric = "cityblock" if self.norm == 1 else "euclidean"
        return np.exp(-self.gamma * compute_distances(X, Z, metric))

    def compute_diagonal(self, X: Matrix) -> FloatArray:
        return np.ones(X.shape[0])


@dataclass(frozen=True)
class Sigmoid(Kernel):
    """The kernel tanh(γ x·z + coef0). Its Gram matrix is usually indefinite.

    Parameters
    ----------
    gamma : float, default 1
        The positive factor γ.
    coef0 : float, default 0
        The constant term.
    """

    name = "sigmoid"
    formula = "tanh({gamma} x·z + {coef0})"
    parameters = ("gamma", "coef0")
    document_keys = ("gamma", "coef0")
    is_dot_product_kernel = True
    libsvm_type = (3, "sigmoid")
    opencv_name = "SIGMOID"

    gamma: float = 1.0
    coef0: float = 0.0

    def __post_init__(self) -> None:
        self._set_fields(
            gamma=inputs.validate_number("gamma", self.gamma, greater_than=0),
            coef0=inputs.validate_number("coef0", self.coef0),
        )

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return np.tanh(self.gamma * to_dense(X @ Z.T) + self.coef0)


@dataclass(frozen=True)
class Fourier(Kernel):
    """The Dirichlet kernel 1 + 2 Σ cos(m (x − z)) for m = 1, …, degree, multiplied over the features.

    Parameters
    ----------
    degree : int, default 3
        The highest frequency, from 1 to 100.
    """

    name = "fourier"
    title = "Fourier"
    formula = "Πₖ (1 + 2 Σₘ cos m(xₖ − zₖ)), m = 1…{degree}"
    parameters = ("degree",)
    document_keys = ("degree",)
    is_translation_invariant = True

    degree: int = 3

    def __post_init__(self) -> None:
        degree = inputs.validate_integer("degree", self.degree, minimum=1, maximum=limits.MAX_DEGREE)
        self._set_fields(degree=degree)

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        gram = np.ones((X.shape[0], Z.shape[0]))
        for difference in _iter_feature_differences(X, Z):
            gram *= 1 + 2 * sum(np.cos(m * difference) for m in range(1, self.degree + 1))
        return gram


@dataclass(frozen=True)
class BSpline(Kernel):
    """The centered B-spline at x − z, multiplied over the features.

    Parameters
    ----------
    degree : int, default 3
        An odd degree from 1 to 15.
    """

    name = "bspline"
    title = "B-spline"
    formula = "Πₖ B(xₖ − zₖ), B the B-spline of degree {degree}"
    parameters = ("degree",)
    document_keys = ("degree",)
    is_translation_invariant = True

    degree: int = 3

    def __post_init__(self) -> None:
        degree = inputs.validate_integer("degree", self.degree, minimum=1, maximum=_MAX_SPLINE_DEGREE)
        if degree % 2 == 0:
            raise InputError(f"degree must be odd for the B-spline to be a valid kernel; got {degree}")
        self._set_fields(degree=degree)

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        from scipy import interpolate

        support_radius = (self.degree + 1) // 2
        knots = np.arange(-support_radius, support_radius + 1.0)
        spline = interpolate.BSpline.basis_element(knots, extrapolate=False)
        gram = np.ones((X.shape[0], Z.shape[0]))
        for difference in _iter_feature_differences(X, Z):
            gram *= np.nan_to_num(spline(np.abs(difference)))  # NaN outside the support
        return gram


def _iter_feature_differences(X: Matrix, Z: Matrix) -> Iterator[FloatArray]:
    """Yield, for each feature k, the matrix of xₖ − zₖ over all pairs of rows."""
    for x_column, z_column in zip(to_dense(X).T, to_dense(Z).T, strict=True):
        yield x_column[:, None] - z_column
