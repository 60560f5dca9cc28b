"""The writer of model files that LIBSVM's svm-predict loads."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.errors import InputError
from svmqp.base.file_output import write_atomic
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.decision_model import DecisionModel
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.libsvm_layout import pack_dual_coef
from svmqp.formats.files import FilePath

_C_INT_LIMIT = 2**31


def write_libsvm_model(path: FilePath, model: DecisionModel, first_index: int = 1) -> dict[Any, int]:
    """Write `model`, which must have `vectors` and `class_sizes`. Column 0 gets the index `first_index`.

    Return the number by which the file refers to each label. That is the label itself, or its position if
    any label is not a C int.
    """
    label_numbers = _assign_label_numbers(model.labels)
    labels = list(label_numbers.values())
    class_sizes = list(model.class_sizes)
    dual_coef = pack_dual_coef(model)
    vector_order = np.arange(dual_coef.shape[1])
    if len(labels) == 2 and model.functions[0].positive == 1:
        # In the file, f > 0 means the first class, so the classes and their vectors swap positions.
        vector_order = np.roll(vector_order, class_sizes[1])
        labels.reverse()
        class_sizes.reverse()
    lines = [[key, *values] for key, values in _build_header(model, labels, class_sizes).items()]
    vectors = model.support_vectors[vector_order]
    vector_entries = (
        _format_serial_numbers(vectors) if model.is_precomputed else _format_vectors(vectors, first_index)
    )
    for coef, entries in zip(dual_coef.T[vector_order].tolist(), vector_entries, strict=True):
        lines.append([*coef, *entries])
    write_atomic(path, "".join(" ".join(map(str, line)) + "\n" for line in lines))
    return label_numbers


def get_kernel_type(kernel: kernels.Kernel) -> str:
    """Return LIBSVM's `kernel_type` for `kernel`. Raise InputError if LIBSVM does not have that kernel."""
    if kernel.libsvm_type is None:
        raise InputError(f"LIBSVM has no {kernel.name} kernel; it has {', '.join(kernels.LIBSVM_KERNELS)}")
    return kernel.libsvm_type[1]


def _get_svm_type(formulation_name: str) -> str:
    formulation = FORMULATIONS[formulation_name]
    if formulation.libsvm_type is None:
        raise InputError(f"LIBSVM has no {formulation.title}, so its model file cannot hold one")
    return formulation.libsvm_type[1]


def _assign_label_numbers(labels: Sequence[Any]) -> dict[Any, int]:
    if all(map(_is_c_int, labels)):
        return {label: int(label) for label in labels}
    return {label: index for index, label in enumerate(labels)}


def _is_c_int(label: Any) -> bool:
    return not isinstance(label, str | bytes) and label == int(label) and abs(label) < _C_INT_LIMIT


def _build_header(model: DecisionModel, labels: list[int], class_sizes: list[int]) -> dict[str, list[Any]]:
    kernel = model.parameters["kernel"]
    header: dict[str, list[Any]] = {
        "svm_type": [_get_svm_type(model.parameters["formulation"])],
        "kernel_type": [get_kernel_type(kernel)],
        **{name: [getattr(kernel, name)] for name in kernel.parameters},
        "nr_class": [max(len(labels), 2)],
        "total_sv": [model.support_vectors.shape[0]],
        "rho": (0.0 - model.biases).tolist(),  # unlike negation, subtraction gives no -0.0
    }
    if labels:
        header["label"] = labels
        header["nr_sv"] = class_sizes
    header["SV"] = []
    return header


def _format_serial_numbers(vectors: FloatArray) -> Iterator[list[str]]:
    return ([f"0:{int(serial_number)}"] for serial_number in vectors[:, 0])


def _format_vectors(vectors: Matrix, first_index: int) -> Iterator[list[str]]:
    """Yield the index:value pairs of each vector's nonzero entries."""
    from scipy import sparse

    rows = sparse.csr_array(vectors).sorted_indices()
    indices = (rows.indices + first_index).tolist()
    entries = [f"{index}:{value}" for index, value in zip(indices, rows.data.tolist(), strict=True)]
    return (entries[start:end] for start, end in itertools.pairwise(rows.indptr))
