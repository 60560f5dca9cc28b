"""Kernels whose formula svmqp does not know. Their float64 Gram matrix defines the problem."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.kernels.kernel import Kernel


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the Gram matrix itself, and a new point is the row of its kernel values at the training rows."""

    name = "precomputed"
    formula = "the given Gram matrix"
    is_combinable = False
    libsvm_type = (4, "precomputed")

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        raise InputError("a precomputed kernel has no formula to evaluate or combine")


@dataclass(frozen=True)
class Function(Kernel):
    """A kernel that a Python function computes, like a callable kernel in scikit-learn.

    Parameters
    ----------
    function : callable
        Takes two matrices, and returns the kernel value of each pair of their rows.
    """

    name = "callable"
    formula = "the given function"
    calls_python = True

    function: Callable[[Any, Any], Any]

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        gram = inputs.to_float_array("the kernel function's result", inputs.to_dense(self.function(X, Z)))
        if gram.shape != (X.shape[0], Z.shape[0]):
            raise InputError(
                f"the kernel function returned shape {gram.shape} for matrices of {X.shape[0]} and "
                f"{Z.shape[0]} rows; it must take two matrices and return one value for each pair of rows"
            )
        return gram.copy()
