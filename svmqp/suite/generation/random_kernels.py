"""Random kernels whose γ is scaled to the data, so that the kernel matters at any feature scale."""

import math

from svmqp import kernels
from svmqp.base.inputs import FloatArray
from svmqp.kernels.distances import compute_squared_norms
from svmqp.suite.generation.random_source import RandomSource, round_significant

# A variance below this fraction of the largest squared norm is rounding error: the rows are all equal.
_MIN_RELATIVE_VARIANCE = 1e-12


def generate_kernel(
    name: str,
    X: FloatArray,
    random: RandomSource,
    *,
    relative_gamma: float | None = None,
    degree: int | None = None,
    coef0: float | None = None,
) -> kernels.Kernel:
    """Return a kernel of type `name` for the rows `X`. Each parameter that is None is drawn at random.

    For "precomputed", the result is the kernel with which to compute the Gram matrix.
    """
    if name == "precomputed":
        name = random.draw_option(("rbf", "linear", "poly"))
    max_squared_norm = float(compute_squared_norms(X).max()) or 1.0
    variance = float(X.var(axis=0).sum())
    if variance <= _MIN_RELATIVE_VARIANCE * max_squared_norm:
        variance = max_squared_norm
    # This is drawn for every kernel type, used or not. Skipping it would shift all later draws.
    relative_radial_gamma = relative_gamma or random.draw_log_uniform(-1.3, 1)
    match name:
        case "linear":
            return kernels.Linear()
        case "rbf":
            return kernels.RBF(round_significant(relative_radial_gamma / variance))
        case "laplacian":
            gamma = round_significant(relative_radial_gamma / math.sqrt(variance))
            return kernels.Laplacian(gamma, norm=random.draw_option((1, 1, 2)))
        case "poly":
            return _generate_polynomial(max_squared_norm, random, relative_gamma, degree, coef0)
        case "sigmoid":
            gamma = round_significant(random.draw_log_uniform(-1, 0.3) / max_squared_norm)
            return kernels.Sigmoid(gamma, random.draw_option((0.0, -0.5, 0.3)))
        case "fourier":
            return kernels.Fourier(random.draw_integer(1, 3))
        case "bspline":
            return kernels.BSpline(random.draw_option((1, 3, 5)))
    return _generate_combination(name, X, random)


def _generate_polynomial(
    max_squared_norm: float,
    random: RandomSource,
    relative_gamma: float | None,
    degree: int | None,
    coef0: float | None,
) -> kernels.Polynomial:
    if degree is None:
        degree = random.draw_option((2, 3, 1, 2, 3, 4, 5))
    if not relative_gamma:
        relative_gamma = random.draw_log_uniform(-0.3, 1.5 / max(degree, 1))
    if not coef0:
        largest_coef0 = 2.0 if degree > 3 else 5.0
        coef0 = random.draw_option((1.0, 0.0, 0.5, 1.5, 0.3, largest_coef0))
    gamma = round_significant(relative_gamma / max_squared_norm)
    return kernels.Polynomial(gamma=gamma, coef0=coef0, degree=degree)


def _generate_combination(name: str, X: FloatArray, random: RandomSource) -> kernels.Kernel:
    """Return the "sum", "product" or "tensor" product of an RBF kernel and a polynomial kernel."""
    operands = [generate_kernel("rbf", X, random), generate_kernel("poly", X, random)]
    if name == "tensor":
        column_count = X.shape[1]
        return kernels.TensorProduct(operands, [[0], range(column_count // 2, column_count)])
    if name == "sum":
        return kernels.Sum(operands)
    return kernels.Product(operands)
