"""The kernel classes by name, and the construction of a kernel from a document, a name or a function."""

from collections.abc import Mapping
from typing import Any

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.kernels.combined import Scaled, TensorProduct
from svmqp.kernels.kernel import Constant, Kernel, Product, Sum
from svmqp.kernels.precomputed import Function, Precomputed
from svmqp.kernels.standard import RBF, BSpline, Fourier, Laplacian, Linear, Polynomial, Sigmoid


def _map_by_name(*kernel_classes: type[Kernel]) -> dict[str, type[Kernel]]:
    return {kernel_class.name: kernel_class for kernel_class in kernel_classes}


SERIALIZABLE_KERNELS = _map_by_name(
    Linear,
    Polynomial,
    RBF,
    Sigmoid,
    Laplacian,
    Fourier,
    BSpline,
    Precomputed,
    Constant,
    Sum,
    Product,
    TensorProduct,
)
KERNEL_CLASSES = SERIALIZABLE_KERNELS | _map_by_name(Function, Scaled)
LIBSVM_KERNELS = _map_by_name(Linear, Polynomial, RBF, Sigmoid, Precomputed)  # in the order of LIBSVM's -t
# Keys that are mandatory for every kernel that takes them. Tools disagree on the default of gamma.
_REQUIRED_KEYS = ("gamma", "value", "kernels", "groups")


def from_dict(document: Any) -> Kernel:
    """Return the kernel that a kernel document describes.

    Parameters
    ----------
    document : mapping
        The kernel's name and parameters, such as `{"name": "rbf", "gamma": 0.5}`.
    """
    return _parse_document(document, depth=1)


def _parse_document(document: Any, depth: int) -> Kernel:
    limits.enforce_limit("nesting of a kernel", depth, limits.MAX_KERNEL_DEPTH)
    if not isinstance(document, Mapping) or "name" not in document:
        raise InputError(
            f'kernel must look like {{"name": "rbf", "gamma": 0.5}}, not {inputs.format_value(document)}'
        )
    name = inputs.validate_choice("the kernel's name", document["name"], SERIALIZABLE_KERNELS)
    kernel_class = SERIALIZABLE_KERNELS[name]
    required_keys = [key for key in kernel_class.document_keys if key in _REQUIRED_KEYS]
    inputs.validate_keys(f"the {name} kernel", document, ["name", *kernel_class.document_keys], required_keys)
    arguments = {key: value for key, value in document.items() if key != "name"}
    if isinstance(arguments.get("kernels"), list | tuple):
        arguments["kernels"] = [_parse_document(part, depth + 1) for part in arguments["kernels"]]
    return kernel_class(**arguments)


def make_kernel(name: str, **parameters: Any) -> Kernel:
    """Return the kernel `name`. Entries of `parameters` that this kernel does not take are ignored."""
    return from_dict({"name": name} | {key: parameters[key] for key in SERIALIZABLE_KERNELS[name].parameters})


def as_kernel(kernel: Any) -> Kernel:
    """Accept a Kernel, a document, the name of a kernel without gamma, or a function of two matrices."""
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, type):
        raise InputError(f"kernel is the class {kernel.__name__}; call it, as in {kernel.__name__}()")
    if callable(kernel):
        return Function(kernel)
    if not isinstance(kernel, str):
        return from_dict(kernel)
    kernel_class = SERIALIZABLE_KERNELS[inputs.validate_choice("kernel", kernel, SERIALIZABLE_KERNELS)]
    if "gamma" in kernel_class.parameters:
        raise InputError(
            f"the {kernel_class.name} kernel needs gamma; "
            f"give svmqp.kernels.{kernel_class.__name__}(gamma=...)"
        )
    return from_dict({"name": kernel})
