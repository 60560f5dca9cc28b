"""Line-by-line reading of a text model, so that every error names its line."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.formats.files import enumerate_lines
from svmqp.formats.sparse_rows import SparseRows, parse_rows


class VectorBlock(NamedTuple):
    """The lines of support vectors with which a LIBSVM or SVMlight model ends.

    Attributes
    ----------
    dual_coef : ndarray
        One column for each vector.
    coef_tokens : list of str
        The coefficients as they are written, which shows their precision.
    vectors : matrix
        One row for each vector. Column j holds the feature with index j.
    rows : SparseRows
        The same vectors with their line numbers and the indices that they use.
    """

    dual_coef: FloatArray
    coef_tokens: list[str]
    vectors: Matrix
    rows: SparseRows


class LineReader:
    """Iterates over the tokens of each line that is not blank. A second iteration continues the first.

    `line_number` is the current line, counted from 1. It is the default line of every error.
    """

    def __init__(self, text: str, comment_marker: str | None = None) -> None:
        self.line_number = 0
        self._lines = enumerate_lines(text)
        self._comment_marker = comment_marker

    def __iter__(self) -> Iterator[list[str]]:
        for line_number, line in self._lines:
            if not line.strip():
                continue
            self.line_number = line_number
            if self._comment_marker:
                line = line.partition(self._comment_marker)[0]
            if tokens := line.split():
                yield tokens

    def raise_error(self, message: str, line_number: int | None = None) -> NoReturn:
        raise InputError(f"line {line_number or max(self.line_number, 1)}: {message}")

    @contextmanager
    def prefix_errors(self, line_number: int) -> Iterator[None]:
        """Add the line number to an InputError from code that does not know about the file."""
        try:
            yield
        except InputError as error:
            self.raise_error(str(error), line_number)

    def parse_float(self, token: str, name: str, line_number: int | None = None) -> float:
        """Return the number. NaN and infinity are accepted, so that verification can report them."""
        # Python's float() would also accept other scripts' digits and underscores, which C's does not.
        if token.isascii() and "_" not in token:
            with suppress(ValueError):
                return float(token.removesuffix("(ind)"))  # Microsoft's C library prints -nan(ind)
        self.raise_error(f"{name} must be a number, not {format_value(token)}", line_number)

    def parse_integer(
        self, token: str, name: str, minimum: int, maximum: int, line_number: int | None = None
    ) -> int:
        value = self.parse_float(token, name, line_number)
        if not (value.is_integer() and minimum <= value <= maximum):
            message = f"{name} must be an integer from {minimum:,} to {maximum:,}, not {format_value(token)}"
            self.raise_error(message, line_number)
        return int(value)

    def read_remaining_lines(self, expected_count: int, description: str) -> Iterator[list[str]]:
        """Yield the tokens of the remaining lines, of which there must be exactly `expected_count`."""
        line_count = 0
        for tokens in self:
            if line_count == expected_count:
                self.raise_error(f"the header announces {expected_count} {description}, but there are more")
            line_count += 1
            yield tokens
        if line_count < expected_count:
            self.raise_error(
                f"the file ends after {line_count} of its {expected_count} {description}; it is truncated"
            )

    def read_vectors(self, vector_count: int, coefs_per_vector: int) -> VectorBlock:
        """Read the remaining lines, each with `coefs_per_vector` coefficients and index:value pairs."""
        first_line_number = self.line_number + 1
        coefs = []
        coef_tokens = []
        data_lines: list[str] = []
        for tokens in self.read_remaining_lines(vector_count, "support vectors"):
            if len(tokens) < coefs_per_vector:
                self.raise_error(
                    f"a support vector needs {coefs_per_vector} coefficients, and this line has {len(tokens)}"
                )
            coefs.append([self.parse_float(token, "a coefficient") for token in tokens[:coefs_per_vector]])
            coef_tokens += tokens[:coefs_per_vector]
            # The reader of LIBSVM data parses the pairs. It gets blank lines where the file has them, so that
            # its line numbers are right, and the label 0, because it would reject a NaN coefficient.
            blank_line_count = self.line_number - first_line_number - len(data_lines)
            data_lines += [""] * blank_line_count
            data_lines.append(" ".join(["0", *tokens[coefs_per_vector:]]))
        rows = parse_rows("\n".join(data_lines), first_line=first_line_number)
        return VectorBlock(
            dual_coef=np.array(coefs).reshape(vector_count, coefs_per_vector).T,
            coef_tokens=coef_tokens,
            vectors=rows.to_matrix(0, int(rows.indices.max(initial=1)) + 1),
            rows=rows,
        )
