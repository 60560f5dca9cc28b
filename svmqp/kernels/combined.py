"""Tensor products and rescalings, which build a valid kernel from valid kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.kernels.kernel import Kernel, KernelCombination, validate_parts


@dataclass(frozen=True)
class TensorProduct(KernelCombination):
    """The product of kernels, each applied to its own group of columns.

    Parameters
    ----------
    kernels : list of Kernel
        The factors.
    groups : list of list of int
        For each kernel, the indices of its columns.
    """

    name = "tensor"
    document_keys = ("kernels", "groups")

    groups: Sequence[Sequence[int]]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            groups = tuple(tuple(map(_validate_column_index, group)) for group in self.groups)
        except TypeError:
            groups = ()
        if len(groups) != len(self.kernels) or not all(groups):
            raise InputError(
                "groups must hold one non-empty list of columns for each kernel; "
                f"got {inputs.format_value(self.groups)} for {len(self.kernels)} kernels"
            )
        self._set_fields(groups=groups)

    def validate_feature_count(self, feature_count: int) -> None:
        for kernel, group in zip(self.kernels, self.groups, strict=True):
            if max(group) >= feature_count:
                raise InputError(
                    f"groups names column {max(group)}, but X has columns 0 to {feature_count - 1}"
                )
            kernel.validate_feature_count(len(group))

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        factors = (
            kernel.compute_block(X[:, list(group)], Z[:, list(group)])
            for kernel, group in zip(self.kernels, self.groups, strict=True)
        )
        return reduce(np.multiply, factors)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"groups": [list(group) for group in self.groups]}


def _validate_column_index(index: Any) -> int:
    return inputs.validate_integer("a column index", index, minimum=0, maximum=limits.MAX_FEATURES)


@dataclass(frozen=True)
class Scaled(Kernel):
    """The kernel g(x) k(x, z) g(z).

    Parameters
    ----------
    kernel : Kernel
        The kernel k.
    g : callable
        A function from one row to one number.
    """

    name = "scaled"
    calls_python = True

    kernel: Kernel
    g: Callable[[FloatArray], float]

    def __post_init__(self) -> None:
        validate_parts(self.name, [self.kernel])
        if not callable(self.g):
            raise InputError(f"g must be a function of one row, not {inputs.format_value(self.g)}")

    @property
    def parts(self) -> tuple[Kernel, ...]:
        return (self.kernel,)

    def compute_factors(self, X: Matrix) -> FloatArray:
        """Return g(x) for each row x of X."""
        return inputs.validate_vector("g(x)", [self.g(row) for row in inputs.to_dense(X)], length=X.shape[0])

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return np.outer(self.compute_factors(X), self.compute_factors(Z)) * self.kernel.compute_block(X, Z)

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "kernel": self.kernel.to_dict()}
