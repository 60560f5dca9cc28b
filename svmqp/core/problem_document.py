"""The problem document: the arguments of a Problem as JSON values. Its keys are a stored format."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import Matrix
from svmqp.core.formulations import FORMULATIONS

VERSION = 1
_NON_DATA_KEYS = ("version", "formulation", "C", "epsilon", "nu", "kernel", "loss", "bias", "bias_scale")
_DATA_KEYS = ("X", "y", "weights")
_REQUIRED_KEYS = ("formulation", "kernel", "X")
_CSR_KEYS = ("shape", "indptr", "indices", "data")


def parse_problem_document(document: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `Problem`. The formulation's parameters are required: they have no default."""
    name = "the problem document"
    if isinstance(document, Mapping) and document.get("version", VERSION) != VERSION:
        version = inputs.format_value(document["version"])
        raise InputError(f"{name} has version {version}; this svmqp reads version {VERSION}, so upgrade it")
    inputs.validate_keys(name, document, (*_NON_DATA_KEYS, *_DATA_KEYS), _REQUIRED_KEYS)
    formulation = inputs.validate_choice("formulation", document["formulation"], FORMULATIONS)
    for parameter in FORMULATIONS[formulation].parameters:
        if document.get(parameter) is None:
            raise InputError(f"{name} lacks the key {parameter!r}, which {formulation} needs")
    arguments = {key: value for key, value in document.items() if key != "version"}
    arguments["X"] = deserialize_matrix(arguments["X"])
    return arguments


def build_problem_document(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the document for these arguments of `Problem`."""
    return {"version": VERSION} | {key: serialize_value(value) for key, value in arguments.items()}


def serialize_value(value: Any) -> Any:
    """Return an array, a sparse matrix, a kernel or a parameter as a JSON value."""
    if inputs.is_sparse(value):
        return {
            "shape": [int(size) for size in value.shape],
            "indptr": value.indptr.tolist(),
            "indices": value.indices.tolist(),
            "data": value.data.tolist(),
        }
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "S":
            return np.strings.decode(value, "utf-8", "backslashreplace").tolist()
        return value.tolist()
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if value == math.inf:
        return "inf"
    return value


def deserialize_matrix(value: Any) -> Any:
    """Return a CSR object as a sparse matrix, and a list of rows unchanged."""
    if isinstance(value, Mapping):
        return _deserialize_csr(value)
    return value


def _deserialize_csr(document: Mapping[str, Any]) -> Matrix:
    from scipy import sparse

    inputs.validate_keys("a sparse X", document, _CSR_KEYS, _CSR_KEYS)
    shape, indptr, indices, data = (inputs.validate_vector(f"X's {key}", document[key]) for key in _CSR_KEYS)
    integers = np.concatenate([shape, indptr, indices])
    if len(shape) != 2 or (integers % 1).any() or integers.min() < 0 or integers.max() > 2**53:
        raise InputError(
            "a sparse X needs a shape of two sizes, and non-negative integers in indptr and indices"
        )
    row_count, column_count = map(int, shape)
    limits.enforce_limit("rows of X", row_count, limits.MAX_ROWS)
    if not len(indptr) or indptr[-1] != len(data):
        raise InputError(f"a sparse X has {len(data)} values, so its indptr must end with {len(data)}")
    try:
        arrays = (data, indices.astype(np.int64), indptr.astype(np.int64))
        return sparse.csr_array(arrays, shape=(row_count, column_count))
    except ValueError as error:
        raise InputError(f"X is not a valid CSR matrix: {error}") from None
