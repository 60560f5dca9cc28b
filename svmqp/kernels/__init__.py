"""Kernel definitions and their fast float64 evaluation: `kernel(X, Z)` is the Gram matrix."""

from svmqp.kernels.combined import Scaled, TensorProduct
from svmqp.kernels.expansions import evaluate_expansion, evaluate_expansion_with_magnitudes
from svmqp.kernels.kernel import Constant, Kernel, Product, Sum
from svmqp.kernels.precomputed import Function, Precomputed
from svmqp.kernels.registry import KERNEL_CLASSES, LIBSVM_KERNELS, as_kernel, from_dict, make_kernel
from svmqp.kernels.standard import RBF, BSpline, Fourier, Laplacian, Linear, Polynomial, Sigmoid

__all__ = [
    "KERNEL_CLASSES",
    "LIBSVM_KERNELS",
    "RBF",
    "BSpline",
    "Constant",
    "Fourier",
    "Function",
    "Kernel",
    "Laplacian",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Product",
    "Scaled",
    "Sigmoid",
    "Sum",
    "TensorProduct",
    "as_kernel",
    "evaluate_expansion",
    "evaluate_expansion_with_magnitudes",
    "from_dict",
    "make_kernel",
]
