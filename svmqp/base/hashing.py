"""The SHA-256 of data in memory. It depends on the values and their order, and not on the process."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from svmqp.base import inputs

_LITERAL_TYPES = {str, bytes, int, float, bool, type(None)}  # their repr is exact, and has no address
_ADDRESS_PATTERN = re.compile(r" at 0x[0-9a-fA-F]+")
_MAX_EXACT_INTEGER = 2**53
_MAX_DEPTH = 8  # the attributes of an object may refer to each other


def compute_hash(*values: Any) -> str:
    """Return the hexadecimal SHA-256 of arrays, sparse matrices, DataFrames, lists, scalars or None.

    Numbers are hashed as float64 where that is exact, so their type and memory layout do not matter.
    A DataFrame's column names are included, and its index is not.
    """
    digest = hashlib.sha256()
    for value in values:
        for chunk in _encode_value(value, _MAX_DEPTH):
            digest.update(chunk)
    return digest.hexdigest()


def format_without_address(value: Any) -> str:
    """Return the repr of an object, without the memory addresses that differ between processes."""
    return _ADDRESS_PATTERN.sub("", repr(value))


def _encode_value(value: Any, depth: int) -> Iterator[Any]:
    """Yield buffers. Each value starts with its kind and its size, so different values never coincide."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in _LITERAL_TYPES:
        yield _encode_text(repr(value))
    elif depth == 0:
        yield _encode_text(format_without_address(value))
    elif inputs.is_sparse(value):
        yield from _encode_sparse_matrix(value)
    elif isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else [(item, None) for item in value]
        encoded_items = [
            b"".join([*_encode_value(key, depth - 1), *_encode_value(item, depth - 1)]) for key, item in items
        ]
        yield _encode_text(f"unordered {len(encoded_items)}")
        yield from sorted(encoded_items)
    elif isinstance(value, list | tuple) or hasattr(value, "__array__"):
        yield from _encode_table(value, depth)
    else:
        yield _encode_text(format_without_address(value))
        yield from _encode_value(getattr(value, "__dict__", None), depth - 1)


def _encode_text(text: str) -> bytes:
    return f"{len(text)}:{text}".encode(errors="backslashreplace")


def _encode_sparse_matrix(matrix: Any) -> Iterator[Any]:
    canonical = matrix.tocsr(copy=True)
    canonical.sum_duplicates()
    canonical.eliminate_zeros()
    yield _encode_text(f"sparse {canonical.shape}")
    for array in (canonical.indptr, canonical.indices, canonical.data):
        yield from _encode_array(array, 1)


def _encode_table(table: Any, depth: int) -> Iterator[Any]:
    if hasattr(table, "columns"):
        yield _encode_text(f"columns {[str(name) for name in table.columns]}")
    if isinstance(table, list | tuple):
        yield from _encode_array(_convert_list(table), depth)
    else:
        yield from _encode_array(np.asarray(table), depth)


def _convert_list(rows: list[Any] | tuple[Any, ...]) -> np.ndarray:
    """Return an array of numbers if that changes no value, and otherwise an array of the objects."""
    try:
        objects = np.array(rows, dtype=object)
    except ValueError:  # matrices of different shapes
        return np.fromiter(rows, dtype=object)
    if not all(issubclass(kind, int | float | np.number) for kind in set(map(type, objects.flat))):
        return objects
    numbers = np.array(rows)
    return numbers if (numbers.astype(object) == objects).all() else objects


def _encode_array(array: np.ndarray, depth: int) -> Iterator[Any]:
    yield _encode_text(f"array {array.shape}")
    if _is_exact_in_float64(array):
        yield np.ascontiguousarray(array, dtype="<f8").reshape(-1).data
        return
    items = array.ravel().tolist()
    if set(map(type, items)) <= _LITERAL_TYPES:
        yield _encode_text(repr(items))
        return
    for item in items:
        yield from _encode_value(item, depth - 1)


def _is_exact_in_float64(array: np.ndarray) -> bool:
    if array.dtype.kind in "iu":
        return array.size == 0 or -_MAX_EXACT_INTEGER <= array.min() <= array.max() <= _MAX_EXACT_INTEGER
    return array.dtype.kind in "bf"
