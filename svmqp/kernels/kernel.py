"""The base class of kernels, and the kernels that its operators `+` and `*` create."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix

_DIAGONAL_TILE_ROWS = 64


@dataclass(frozen=True)
class Kernel:
    """A kernel k(x, z). Combine kernels and non-negative numbers with `+` and `*`.

    Attributes
    ----------
    name : str
        The name in a kernel document.
    title : str
        The name in a sentence, if it differs.
    formula : str
        The formula for display, with each parameter in braces.
    parameters : tuple of str
        The subset of LIBSVM's kernel parameters (gamma, coef0 and degree) that the kernel has.
    document_keys : tuple of str
        The keys of its document besides "name", which are also the keywords of its constructor.
    is_dot_product_kernel, is_translation_invariant : bool
        Whether it is a function of x·z, or of x − z.
    is_combinable : bool
        Whether other kernels can be built from it.
    gamma_power : int
        The p for which multiplying X by s has the same effect as multiplying γ by sᵖ.
    libsvm_type : (int, str) or None
        LIBSVM's -t option, and the kernel_type in its model files. scikit-learn has the same five kernels.
    opencv_name : str or None
        The name in OpenCV and in ONNX.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""
    formula: ClassVar[str] = ""
    parameters: ClassVar[tuple[str, ...]] = ()
    document_keys: ClassVar[tuple[str, ...]] = ()
    is_dot_product_kernel: ClassVar[bool] = False
    is_translation_invariant: ClassVar[bool] = False
    is_combinable: ClassVar[bool] = True
    gamma_power: ClassVar[int] = 2
    libsvm_type: ClassVar[tuple[int, str] | None] = None
    opencv_name: ClassVar[str | None] = None
    __array_ufunc__ = None  # makes a numpy scalar times a kernel call __rmul__

    def __call__(self, X: Any, Z: Any = None) -> FloatArray:
        """Return the matrix of k(x, z) over the rows x of X and z of Z.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
            The first arguments.
        Z : array-like or sparse matrix of shape (m, d), optional
            The second arguments. The default is X.
        """
        X = inputs.validate_matrix("X", X)
        Z = X if Z is None else inputs.validate_matrix("Z", Z)
        if X.shape[1] != Z.shape[1]:
            raise InputError(f"X has {X.shape[1]} features and Z has {Z.shape[1]}; they must match")
        self.validate_feature_count(X.shape[1])
        return self.compute_block(X, Z)

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        """Return the matrix of k(x, z), for matrices that are already validated."""
        raise NotImplementedError

    def compute_diagonal(self, X: Matrix) -> FloatArray:
        """Return k(x, x) for each row x of X."""
        starts = range(0, X.shape[0], _DIAGONAL_TILE_ROWS)
        tiles = (X[start : start + _DIAGONAL_TILE_ROWS] for start in starts)
        return np.concatenate([np.diagonal(self.compute_block(tile, tile)) for tile in tiles])

    def validate_feature_count(self, feature_count: int) -> None:
        """Raise InputError unless the kernel applies to rows of `feature_count` features."""
        for part in self.parts:
            part.validate_feature_count(feature_count)

    @property
    def parts(self) -> tuple[Kernel, ...]:
        """The kernels that this one is directly built from."""
        return ()

    def iter_components(self) -> Iterator[Kernel]:
        """Yield this kernel and, recursively, those that it is built from."""
        yield self
        for part in self.parts:
            yield from part.iter_components()

    @property
    def calls_python(self) -> bool:
        """Whether it calls a user's function, which no document can store and may not be thread-safe."""
        return any(part.calls_python for part in self.parts)

    def to_dict(self) -> dict[str, Any]:
        """Return the kernel document."""
        return {"name": self.name} | {key: getattr(self, key) for key in self.document_keys}

    def __add__(self, other: Kernel | float) -> Kernel:
        return Sum.from_operands(self, other)

    def __mul__(self, other: Kernel | float) -> Kernel:
        return Product.from_operands(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def _set_fields(self, **validated_values: Any) -> None:
        """Replace fields of this frozen dataclass, in `__post_init__`."""
        for name, value in validated_values.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Constant(Kernel):
    """The kernel k(x, z) = value.

    Parameters
    ----------
    value : float
        A non-negative number.
    """

    name = "constant"
    formula = "{value}"
    document_keys = ("value",)

    value: float

    def __post_init__(self) -> None:
        self._set_fields(value=inputs.validate_number("a constant in a kernel", self.value, minimum=0))

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return np.full((X.shape[0], Z.shape[0]), self.value)


@dataclass(frozen=True)
class KernelCombination(Kernel):
    """A kernel that applies `operation` to the values of several kernels."""

    operation: ClassVar[np.ufunc]
    document_keys: ClassVar[tuple[str, ...]] = ("kernels",)

    kernels: Sequence[Kernel]

    def __post_init__(self) -> None:
        self._set_fields(kernels=validate_parts(self.name, self.kernels))

    @classmethod
    def from_operands(cls, *operands: Kernel | float) -> Self:
        """Combine kernels and numbers. An operand of this same class is flattened into its parts."""
        parts: list[Kernel] = []
        for operand in operands:
            if not isinstance(operand, Kernel):
                parts.append(Constant(operand))
            elif type(operand) is cls:
                parts.extend(operand.parts)
            else:
                parts.append(operand)
        return cls(parts)

    @property
    def parts(self) -> tuple[Kernel, ...]:
        return tuple(self.kernels)

    def compute_block(self, X: Matrix, Z: Matrix) -> FloatArray:
        return reduce(self.operation, (kernel.compute_block(X, Z) for kernel in self.kernels))

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "kernels": [kernel.to_dict() for kernel in self.kernels]}


class Sum(KernelCombination):
    """The kernel k₁ + k₂ + …

    Parameters
    ----------
    kernels : list of Kernel
        The terms.
    """

    name = "sum"
    operation = np.add


class Product(KernelCombination):
    """The kernel k₁ k₂ …

    Parameters
    ----------
    kernels : list of Kernel
        The factors.
    """

    name = "product"
    operation = np.multiply


def validate_parts(name: str, kernels: Any) -> tuple[Kernel, ...]:
    """Return the kernels that a kernel named `name` is built from, within the limits on size and depth."""
    if not isinstance(kernels, list | tuple) or not kernels:
        raise InputError(
            f"a {name} kernel needs a non-empty list of kernels, not {inputs.format_value(kernels)}"
        )
    for kernel in kernels:
        if not (isinstance(kernel, Kernel) and kernel.is_combinable):
            raise InputError(f"a {name} kernel cannot be built from {inputs.format_value(kernel)}")
    component_count = sum(1 for kernel in kernels for _ in kernel.iter_components())
    limits.enforce_limit("parts of a kernel", component_count, limits.MAX_KERNEL_PARTS)
    limits.enforce_limit(
        "nesting of a kernel", 1 + max(map(_compute_depth, kernels)), limits.MAX_KERNEL_DEPTH
    )
    return tuple(kernels)


def _compute_depth(kernel: Kernel) -> int:
    return 1 + max(map(_compute_depth, kernel.parts), default=0)
