"""Lines of leading numbers and `index:value` pairs, as in the data and model files of LIBSVM and SVMlight."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmqp.base import limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.formats import cells
from svmqp.formats.files import enumerate_lines

type _LineBlock = dict[int, str]  # lines without comments, by line number

_NUMBER = r"[-+.0-9eE]++"
_SVMLIGHT_FIELD_PATTERN = re.compile(r"(?<=\s)(qid|cost):(\S+)", re.IGNORECASE)
_BLOCK_CHARACTERS = 1 << 20
_MIN_DENSE_FRACTION = 2 / 3  # from this density on, a dense matrix is no larger than a sparse one


@dataclass(frozen=True, eq=False)
class SparseRows:
    """The parsed lines.

    Attributes
    ----------
    leading : ndarray of shape (line_count, leading_count)
        The label, or a support vector's coefficients.
    indptr, indices, values : ndarray
        The pairs in CSR layout, with the file's own indices.
    line_numbers : ndarray
        The number of each line in the file.
    costs : dict
        SVMlight's `cost:` field, by line number.
    has_qid : bool
        Whether any line has SVMlight's `qid:` field.
    """

    leading: FloatArray
    indptr: np.ndarray
    indices: np.ndarray
    values: FloatArray
    line_numbers: np.ndarray
    costs: dict[int, float]
    has_qid: bool

    def to_matrix(self, first_index: int, feature_count: int) -> Matrix:
        """Return the matrix whose column j has the index `j + first_index`; dense if most entries are set."""
        shape = (len(self.line_numbers), feature_count)
        columns = self.indices - first_index
        if len(self.values) >= _MIN_DENSE_FRACTION * math.prod(shape):
            matrix = np.zeros(shape)
            matrix[np.repeat(np.arange(shape[0]), np.diff(self.indptr)), columns] = self.values
            return matrix
        from scipy import sparse

        # scipy keeps 64-bit indices if it receives them, and scikit-learn's solvers reject those.
        indptr = self.indptr.astype(np.int32 if len(columns) < 2**31 else np.int64)
        return sparse.csr_array((self.values, columns, indptr), shape=shape)


class _ParsedBlock(NamedTuple):
    leading: FloatArray
    pair_counts: np.ndarray
    indices: np.ndarray
    values: FloatArray
    line_numbers: np.ndarray


def parse_rows(text: str, *, leading: int = 1, first_line: int = 1) -> SparseRows:
    """Parse lines that start with `leading` numbers. `first_line` is the number of the text's first line."""
    line_pattern = re.compile(rf"{_NUMBER}(?:\s++{_NUMBER}){{{leading - 1}}}(?:\s++[0-9]++:{_NUMBER})*+")
    costs: dict[int, float] = {}
    has_qid = False
    parsed_blocks = [_parse_block({}, leading)]  # gives the shapes and types if there is no line
    row_count = 0
    for block in _iter_line_blocks(text, first_line):
        row_count += len(block)
        limits.enforce_limit("rows", row_count, limits.MAX_ROWS)
        for line_number, line in block.items():
            if line_pattern.fullmatch(line):
                continue
            fields = {key.lower(): value for key, value in _SVMLIGHT_FIELD_PATTERN.findall(line)}
            has_qid |= "qid" in fields
            if "cost" in fields:
                costs[line_number] = _parse_cost(fields["cost"], line_number)
            line = _SVMLIGHT_FIELD_PATTERN.sub("", line).replace("−", "-").rstrip()
            if not line_pattern.fullmatch(line):
                _validate_tokens(line, line_number, leading)
                raise InputError(
                    f"line {line_number}: needs {leading} numbers before its index:value pairs; "
                    "is it truncated?"
                )
            block[line_number] = line
        parsed_blocks.append(_parse_block(block, leading))

    parsed = _ParsedBlock(*map(np.concatenate, zip(*parsed_blocks, strict=True)))
    indptr = np.concatenate([[0], parsed.pair_counts.cumsum()])
    return SparseRows(
        parsed.leading, indptr, parsed.indices, parsed.values, parsed.line_numbers, costs, has_qid
    )


def _iter_line_blocks(text: str, first_line: int) -> Iterator[_LineBlock]:
    block: _LineBlock = {}
    character_count = 0
    for line_number, line in enumerate_lines(text, first_line):
        line = line.partition("#")[0].strip()
        if not line:
            continue
        block[line_number] = line
        character_count += len(line)
        if character_count > _BLOCK_CHARACTERS:
            yield block
            block = {}
            character_count = 0
    if block:
        yield block


def _parse_block(block: _LineBlock, leading_count: int) -> _ParsedBlock:
    """Convert all numbers of a block in one pass. Its lines match the pattern of a row."""
    tokens = " ".join(block.values()).replace(":", " ").split()
    try:
        numbers = np.fromiter(map(float, tokens), np.float64, len(tokens))
    except ValueError:
        numbers = np.array([np.nan])
    if not (abs(numbers) < 2.0**53).all():
        # A token may be invalid, infinite or a rounded integer. The slow path finds it and names its line.
        for line_number, line in block.items():
            _validate_tokens(line, line_number, leading_count)

    line_numbers = np.array(list(block), dtype=np.int64)
    pair_counts = np.array([line.count(":") for line in block.values()], dtype=np.int64)
    token_counts = leading_count + 2 * pair_counts
    leading_positions = (token_counts.cumsum() - token_counts)[:, None] + np.arange(leading_count)
    indices, values = np.delete(numbers, leading_positions.ravel()).reshape(-1, 2).T
    _validate_indices(indices, np.repeat(line_numbers, pair_counts))
    return _ParsedBlock(
        numbers[leading_positions], pair_counts, indices.astype(np.int32), values.copy(), line_numbers
    )


def _validate_indices(indices: FloatArray, line_numbers: np.ndarray) -> None:
    """Require that the indices are within the limit, and increase within each line."""
    if not len(indices):
        return
    max_position = indices.argmax()
    quantity = f"line {line_numbers[max_position]}: the feature index"
    limits.enforce_limit(quantity, int(indices[max_position]), limits.MAX_FEATURES)
    is_out_of_order = (line_numbers[1:] == line_numbers[:-1]) & (indices[1:] <= indices[:-1])
    if is_out_of_order.any():
        position = is_out_of_order.argmax()
        raise InputError(
            f"line {line_numbers[position]}: index {indices[position + 1]:.0f} follows "
            f"index {indices[position]:.0f}; give each index once, in increasing order"
        )


def _validate_tokens(line: str, line_number: int, leading_count: int) -> None:
    """Raise InputError for the line's first invalid token, if it has one."""
    tokens = line.split()
    token_description = "the label" if leading_count == 1 else "a coefficient"
    for token in tokens[:leading_count]:
        _validate_leading_token(token, line_number, token_description)
    for token in tokens[leading_count:]:
        _validate_pair(token, line_number)


def _validate_leading_token(token: str, line_number: int, token_description: str) -> None:
    quoted = format_value(token)
    if re.search(r"[,;][^,;]*:", token):
        raise InputError(f"line {line_number}: {quoted} has commas or semicolons; separate with spaces")
    if ":" in token and token[0].isdigit():
        raise InputError(
            f"line {line_number}: {token_description} is missing before {quoted}; start the line with it"
        )
    if re.fullmatch(r"[-+]?\d+(,\d+)+", token):
        raise InputError(
            f"line {line_number}: {quoted} is several labels or has a decimal comma; "
            "give one label, with a decimal point"
        )
    _parse_finite_number(
        token, line_number, token_description, "use numbers for labels, and start a title or comment with #"
    )


def _validate_pair(token: str, line_number: int) -> None:
    index, colon, value = token.partition(":")
    if not (colon and value and re.fullmatch("[0-9]+", index)):
        raise InputError(
            f"line {line_number}: {format_value(token)} is not index:value; "
            "write a non-negative integer, a colon and a number, with no space between"
        )
    _parse_finite_number(index, line_number, "the index")
    _parse_finite_number(value, line_number, f"the value at index {index}")
    if cells.is_inexact_integer(value):
        raise InputError(f"line {line_number}: index {index} holds {value}, {cells.INEXACT_INTEGER_ADVICE}")


def _parse_cost(token: str, line_number: int) -> float:
    cost = _parse_finite_number(token, line_number, "the cost")
    if cost < 0:
        raise InputError(f"line {line_number}: the cost is a weight, and must be 0 or more, not {token}")
    return cost


def _parse_finite_number(
    token: str, line_number: int, token_description: str, advice: str = "fix or drop that line"
) -> float:
    try:
        value = float(token) if re.fullmatch(_NUMBER, token) else math.nan
    except ValueError:
        value = math.nan
    if math.isfinite(value):
        return value
    if re.fullmatch(r"[-+.\d]+,[\deE+-]+", token):
        advice = "write a decimal point, not a comma"
    raise InputError(
        f"line {line_number}: {token_description}, {format_value(token)}, is not a finite number; {advice}"
    )
