"""Validation of users' arguments, and their conversion to read-only float64 values.

Each `validate_*` function takes the name of the argument, for its error messages, and raises InputError.
"""

import math
import numbers
import os
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmqp.base import limits
from svmqp.base.errors import InputError

type FloatArray = NDArray[np.float64]
type Matrix = Any  # a float64 ndarray, or a scipy CSR array in canonical form

_MAX_EXACT_INTEGER = 2.0**53  # float64 represents every integer up to this magnitude
_NON_REAL_DTYPE_KINDS = "cmMV"  # complex, timedelta, datetime and structured


def format_value(value: object) -> str:
    """Return the repr of a user's value, shortened for an error message."""
    return reprlib.repr(value)


def is_sparse(matrix: Any) -> bool:
    """Return whether `matrix` has one of scipy's sparse types, without importing scipy."""
    return hasattr(matrix, "tocsr")


def to_dense(matrix: Matrix) -> FloatArray:
    if is_sparse(matrix):
        return matrix.toarray()
    return matrix


def drop_empty_columns(X: Matrix, Z: Matrix) -> tuple[Matrix, Matrix]:
    """Return X and Z without the columns that are empty in both.

    They are returned unchanged unless they are sparse and have more columns than stored entries, as with
    hashed features.
    """
    if not (is_sparse(X) and is_sparse(Z)) or X.shape[1] <= X.nnz + Z.nnz:
        return X, Z
    used_columns = np.unique(np.concatenate([X.indices, Z.indices, [0]]))

    def renumber_columns(matrix: Matrix) -> Matrix:
        arrays = (matrix.data, used_columns.searchsorted(matrix.indices), matrix.indptr)
        return type(matrix)(arrays, shape=(matrix.shape[0], len(used_columns)))

    return renumber_columns(X), renumber_columns(Z)


def validate_number(
    name: str, value: Any, *, greater_than: float | None = None, minimum: float | None = None
) -> float:
    """Return `value` as a finite float that satisfies the optional lower bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"{name} must be a number, not {format_value(value)}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise InputError(f"{name} must be finite, not {format_value(value)}")
    if greater_than is not None and number <= greater_than:
        raise InputError(f"{name} must be greater than {greater_than:g}, not {number!r}")
    if minimum is not None and number < minimum:
        raise InputError(f"{name} must be at least {minimum:g}, not {number!r}")
    return number


def validate_integer(name: str, value: Any, *, minimum: int, maximum: int) -> int:
    """Return `value` as an int in [minimum, maximum]. A float with an integer value is accepted."""
    number = validate_number(name, value)
    if not (number.is_integer() and minimum <= number <= maximum):
        raise InputError(
            f"{name} must be an integer from {minimum} to {maximum:,}, not {format_value(value)}"
        )
    return int(number)


def validate_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return the member of `choices` that `value` names, in any letter case and with _ for -."""
    if isinstance(value, str):
        normalized = value.strip().lower().replace("_", "-")
        if normalized in choices:
            return normalized
    raise InputError(f"{name} must be one of {', '.join(choices)}; got {format_value(value)}")


def validate_keys(name: str, document: Any, allowed: Collection[str], required: Iterable[str] = ()) -> None:
    """Require that `document` is a mapping with all the `required` keys and only `allowed` ones."""
    if not hasattr(document, "keys"):
        raise InputError(f"{name} must be an object with named fields, not {format_value(document)}")
    for key in document:
        if key not in allowed:
            raise InputError(f"{name} has the unknown key {format_value(key)}; it takes {', '.join(allowed)}")
    for key in required:
        if key not in document:
            raise InputError(f"{name} lacks the key {key!r}")


def to_float_array(name: str, values: Any) -> FloatArray:
    """Return a read-only float64 copy of `values`, of any shape. NaN and infinity are accepted."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; fill them in or drop those rows")
    array = None
    try:
        original = np.asarray(values)
        if original.dtype.kind not in _NON_REAL_DTYPE_KINDS:
            array = np.array(original, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        message = _describe_invalid_row(name, values) or f"{name} must hold numbers: {error}"
        raise InputError(message) from None
    if array is None:
        raise InputError(f"{name} must hold real numbers, not {original.dtype}")
    array.flags.writeable = False
    return array


def validate_vector(
    name: str, values: Any, *, length: int | None = None, require_finite: bool = True
) -> FloatArray:
    """Return `values` as a read-only 1-D array. A matrix of one row or one column is flattened."""
    vector = to_float_array(name, values)
    if vector.ndim == 2 and 1 in vector.shape:
        vector = vector.reshape(-1)
    if vector.ndim != 1:
        raise InputError(f"{name} must be a flat list of numbers; it has shape {vector.shape}")
    if length is not None and len(vector) != length:
        raise InputError(f"{name} has {len(vector)} entries, but X has {length} rows; give one for each row")
    if require_finite:
        if not np.isfinite(vector).all():
            row = int(np.argmin(np.isfinite(vector)))
            raise InputError(f"{name} holds {vector[row]} in row {row}; drop that row or give a finite value")
        _reject_rounded_integers(name, values, vector)
    return vector


def validate_weights(name: str, values: Any, row_count: int) -> FloatArray:
    """Return one finite, non-negative weight for each row. At least one must be positive."""
    weights = validate_vector(name, values, length=row_count)
    if weights.min() < 0:
        raise InputError(
            f"{name} holds {weights.min()} in row {weights.argmin()}; a weight must be 0 or more"
        )
    if not weights.any():
        raise InputError(f"{name}: all are zero, and at least one weight must be positive")
    return weights


def validate_matrix(name: str, values: Any) -> Matrix:
    """Return a finite, non-empty, read-only copy of a 2-D array. Sparse input stays sparse."""
    _validate_before_copying(name, values)
    matrix: Matrix
    if is_sparse(values):
        matrix = _to_canonical_csr(name, values)
    else:
        matrix = to_float_array(name, values)
    if 0 in matrix.shape:
        raise InputError(f"{name} is empty (shape {matrix.shape}); it needs at least one row and one feature")
    if matrix.ndim != 2:
        raise InputError(
            f"{name} must be a 2-D array of rows and features, but has shape {matrix.shape}; "
            f"for a single feature use {name}.reshape(-1, 1)"
        )
    _reject_non_finite_entries(name, matrix)
    if not is_sparse(matrix):
        _reject_rounded_integers(name, values, matrix)
    return matrix


def _validate_before_copying(name: str, values: Any) -> None:
    """Enforce the size limits, and reject None and file paths."""
    shape: Any = getattr(values, "shape", ())
    if len(shape) == 2:
        limits.enforce_limit(f"rows of {name}", shape[0], limits.MAX_ROWS)
        limits.enforce_limit(f"features of {name}", shape[1], limits.MAX_FEATURES)
        if not is_sparse(values):
            entry_count = math.prod(shape)
            limits.enforce_limit(
                f"entries of {name}", entry_count, limits.MAX_DENSE_ENTRIES, "pass it sparse"
            )
    elif isinstance(values, list | tuple):
        limits.enforce_limit(f"rows of {name}", len(values), limits.MAX_ROWS)
    elif values is None or isinstance(values, str | os.PathLike):
        raise InputError(f"{name} must be a 2-D array of numbers, not {format_value(values)}")


def _reject_non_finite_entries(name: str, matrix: Matrix) -> None:
    entries = matrix.data if is_sparse(matrix) else matrix.reshape(-1)
    if np.isfinite(entries).all():
        return
    index = int(np.argmin(np.isfinite(entries)))
    if is_sparse(matrix):
        row = int(np.searchsorted(matrix.indptr, index, side="right")) - 1
        column = matrix.indices[index]
    else:
        row, column = divmod(index, matrix.shape[1])
    raise InputError(
        f"{name} holds {entries[index]} in row {row}, column {column}; drop that row or fill the value in"
    )


def _reject_rounded_integers(name: str, original: Any, converted: FloatArray) -> None:
    """Reject integers that the conversion to float64 rounded: the proof would then be about other data."""
    if getattr(original, "dtype", None) in (np.float64, np.float32) or not converted.size:
        return
    if converted.min() > -_MAX_EXACT_INTEGER and converted.max() < _MAX_EXACT_INTEGER:
        return
    # numpy converts a data frame of mixed columns to floats, so take its cells as Python objects first.
    if hasattr(original, "iloc"):  # pandas
        original = original.astype(object)
    elif hasattr(original, "rows"):  # polars
        original = original.rows()
    is_large = np.abs(converted.reshape(-1)) >= _MAX_EXACT_INTEGER
    for cell in np.asarray(original, dtype=object).reshape(-1)[is_large]:
        if isinstance(cell, numbers.Integral) and int(cell) != int(float(cell)):
            raise InputError(
                f"{name} holds the integer {cell}, which float64 would round to {float(cell):.0f}; "
                "subtract an offset, or convert to float yourself if the rounding does no harm"
            )


def _to_canonical_csr(name: str, values: Any) -> Matrix:
    """Return a read-only float64 CSR copy with sorted indices, no duplicates and no stored zeros."""
    from scipy import sparse

    if values.dtype.kind == "c":
        raise InputError(f"{name} must hold real numbers, not {values.dtype}")
    try:
        copy = values.copy()
        if hasattr(copy, "indptr"):
            # The conversion trusts the indices, and scipy's check skips indptr if there are no entries.
            copy.check_format(full_check=True)
            if (copy.indptr[1:] < copy.indptr[:-1]).any():
                raise ValueError("indptr must not decrease")
        original = sparse.csr_array(copy)
        matrix = sparse.csr_array(original, dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{name} is not a valid sparse matrix: {error}") from None
    _reject_rounded_integers(name, original.data, matrix.data)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        # With a single index type our loops compile once, and LIBSVM requires this one.
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


def _describe_invalid_row(name: str, values: Any) -> str | None:
    """Return an error message for the first row that is ragged or has a non-numeric cell, if any."""
    rows = values.to_numpy() if hasattr(values, "to_numpy") else values
    if not isinstance(rows, list | tuple | np.ndarray) or getattr(rows, "ndim", 1) == 0:
        return None
    expected_length = 0
    for index, row in enumerate(rows):
        is_sequence = isinstance(row, list | tuple) or np.ndim(row) > 0
        cells = row if is_sequence else [row]
        if index == 0:
            expected_length = len(cells)
        if len(cells) != expected_length:
            return f"{name} is ragged: row {index} has {len(cells)} values, but row 0 has {expected_length}"
        for cell in cells:
            try:
                float(cell)
            except TypeError, ValueError, OverflowError:
                return f"{name} holds {format_value(cell)} in row {index}; every entry must be a number"
    return None
