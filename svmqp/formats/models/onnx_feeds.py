"""Convert raw rows to the input tensors of an ONNX graph."""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.core.decision_model import pad_columns

_DTYPES_BY_TYPE_NAME: dict[str, Any] = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(string)": object,
    **{
        f"tensor({name})": name
        for name in (
            "float16",
            "bool",
            "int8",
            "int16",
            "int32",
            "int64",
            "uint8",
            "uint16",
            "uint32",
            "uint64",
        )
    },
}
# An SVM node holds one kernel value for each row of a batch and each support vector.
_MAX_BATCH_ROWS = 1024
_MAX_BATCH_ENTRIES = 1 << 23
_MAX_FIXED_BATCH_ROWS = 1 << 20


@dataclasses.dataclass(frozen=True)
class GraphInput:
    """One input of a graph. A dimension of `shape` is None if the graph accepts any size."""

    name: str
    dtype: np.dtype
    shape: tuple[int | None, ...]

    @classmethod
    def from_node_argument(cls, argument: Any) -> Self:
        """Convert an element of `InferenceSession.get_inputs()`."""
        if argument.type not in _DTYPES_BY_TYPE_NAME:
            raise InputError(
                f"the graph's input {format_value(argument.name)} is a {format_value(argument.type)}; "
                "svmqp can feed only tensors of numbers or strings"
            )
        shape = tuple(size if isinstance(size, int) and size > 0 else None for size in argument.shape)
        # The shape is empty if the graph does not declare it.
        return cls(argument.name, np.dtype(_DTYPES_BY_TYPE_NAME[argument.type]), shape or (None, None))

    @property
    def column_count(self) -> int | None:
        """The number of values in one row, or None if the graph does not declare it."""
        sizes = [size for size in self.shape[1:] if size is not None]
        if len(sizes) < len(self.shape) - 1:
            return None
        return math.prod(sizes)


@dataclasses.dataclass(frozen=True)
class Batch:
    """The tensors for one run. Rows after `row_count` only fill the `size` that the graph requires."""

    tensors: dict[str, np.ndarray]
    row_count: int
    size: int


def iterate_batches(graph_inputs: Sequence[GraphInput], rows: Any, missing_string: str) -> Iterator[Batch]:
    """Yield `rows`, which are an array, a sparse matrix or a DataFrame, as batches of input tensors.

    `missing_string` replaces a missing value in a tensor of strings.
    """
    blocks = _split_columns(graph_inputs, rows)
    row_count = blocks[0].shape[0]
    if not row_count:
        raise InputError("X has no rows")
    fixed_size = graph_inputs[0].shape[0]
    if fixed_size and fixed_size > _MAX_FIXED_BATCH_ROWS:
        raise InputError(f"the graph requires batches of {fixed_size:,} rows; export it with a variable size")
    column_count = sum(block.shape[1] for block in blocks)
    step = fixed_size or int(np.clip(_MAX_BATCH_ENTRIES // max(column_count, 1), 1, _MAX_BATCH_ROWS))
    for start in range(0, row_count, step):
        batch_row_count = min(step, row_count - start)
        indices = np.arange(start, start + (fixed_size or batch_row_count)).clip(max=row_count - 1)
        tensors = {
            graph_input.name: _build_tensor(graph_input, block[indices], missing_string)
            for graph_input, block in zip(graph_inputs, blocks, strict=True)
        }
        yield Batch(tensors, batch_row_count, len(indices))


def _split_columns(graph_inputs: Sequence[GraphInput], rows: Any) -> list[Any]:
    """Return one matrix for each input: the column of its name, or else the next columns in order."""
    if not graph_inputs:
        raise InputError("the graph has no input")
    if hasattr(rows, "columns") and (columns := _find_named_columns(graph_inputs, list(rows.columns))):
        return [_convert_to_matrix(rows[column]) for column in columns]
    matrix = _convert_to_matrix(rows)
    if len(graph_inputs) == 1:
        column_count = graph_inputs[0].column_count or matrix.shape[1]
        if matrix.shape[1] < column_count and matrix.dtype.kind == "f" and not hasattr(rows, "columns"):
            # The rows may come from sparse text, which omits trailing zero columns.
            matrix = pad_columns(matrix, column_count)
        widths = [column_count]
    else:
        widths = [graph_input.column_count or 1 for graph_input in graph_inputs]
    if sum(widths) != matrix.shape[1]:
        names = format_value([graph_input.name for graph_input in graph_inputs])
        raise InputError(f"X has {matrix.shape[1]} features, but the model has {sum(widths)} in {names}")
    ends = np.cumsum(widths)
    return [matrix[:, end - width : end] for width, end in zip(widths, ends, strict=True)]


def _find_named_columns(graph_inputs: Sequence[GraphInput], columns: Sequence[Any]) -> list[Any]:
    """Return the column of each input, or an empty list if the inputs are not named after columns."""
    if any(graph_input.column_count not in (1, None) for graph_input in graph_inputs):
        return []
    column_by_name = {_sanitize_name(str(column)): column for column in columns}
    column_by_name |= {str(column): column for column in columns}
    names = [graph_input.name for graph_input in graph_inputs]
    missing_names = [name for name in names if name not in column_by_name]
    if not missing_names:
        return [column_by_name[name] for name in names]
    if len(missing_names) < len(names):
        raise InputError(
            f"the graph has the inputs {format_value(missing_names)}, which are not among the columns of X: "
            f"{format_value(list(columns))}"
        )
    return []


def _sanitize_name(column: str) -> str:
    """Return the name that skl2onnx gives to the input of a column."""
    return re.sub(r"^(?=[0-9])|\W", "_", column)


def _convert_to_matrix(rows: Any) -> Any:
    if inputs.is_sparse(rows):
        return rows.tocsr()
    matrix = np.asarray(rows, dtype=object if isinstance(rows, list | tuple) else None)
    if matrix.ndim == 0:
        raise InputError(f"X must be a matrix or a DataFrame, not {format_value(rows)}")
    return matrix.reshape(len(matrix), math.prod(matrix.shape[1:]))


def _build_tensor(graph_input: GraphInput, block: Any, missing_string: str) -> np.ndarray:
    if inputs.is_sparse(block):
        block = block.toarray()
    if graph_input.dtype == object:
        strings = [missing_string if _is_missing(value) else str(value) for value in block.flat]
        tensor = np.array(strings, dtype=object).reshape(block.shape)
    else:
        tensor = _convert_to_numbers(graph_input, block)
    if graph_input.column_count is None:
        return tensor
    return tensor.reshape(len(tensor), *(size or 1 for size in graph_input.shape[1:]))


@np.errstate(all="ignore")
def _convert_to_numbers(graph_input: GraphInput, block: np.ndarray) -> np.ndarray:
    requirement = f"the graph's input {format_value(graph_input.name)} takes {graph_input.dtype} numbers"
    if block.dtype.kind not in "biuf":
        try:
            numbers = [math.nan if _is_missing(value) else float(value) for value in block.flat]
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{requirement}, and X has other values: {error}") from None
        block = np.reshape(numbers, block.shape)
    tensor = block.astype(graph_input.dtype)
    if graph_input.dtype.kind != "f" and (tensor != block).any():
        raise InputError(f"{requirement}, and X has {format_value(block[tensor != block][0].item())}")
    return tensor


def _is_missing(value: Any) -> bool:
    """Return whether `value` is None, NaN or pandas' NA, whose comparisons return NA."""
    is_equal = value == value
    return value is None or not isinstance(is_equal, bool | np.bool) or not is_equal
