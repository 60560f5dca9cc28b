"""Data files in LIBSVM text: one row a line, as `label index:value index:value …`."""

import itertools
import re

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.formats.dataset import Dataset
from svmqp.formats.files import enumerate_lines
from svmqp.formats.sparse_rows import SparseRows, parse_rows

FORMAT_NAME = "LIBSVM text"
_KEY = r"(?:qid|cost|\d+):"
# A label and then a pair, separated by spaces.
_ROW_START_PATTERN = re.compile(
    rf"[-+−]?[\w.]+(?:[eE][-+]\d+)?(?:,\d+)*\s+{_KEY}[^:\s]+(?:\s|$)", re.IGNORECASE
)
# An optional label and nothing but pairs, with any separators.
_ALL_PAIRS_PATTERN = re.compile(rf"(?:[-+.\w]+[\s,;]+)?(?:{_KEY}[^:\s,;]++[\s,;]*+)++")
_DETECTION_LINE_COUNT = 200
_ZERO_BASED_NOTE = "indices count from 0"
_GRAM_ROW_ADVICE = (
    "a precomputed kernel's row is: label 0:serial 1:K(x,x1) 2:K(x,x2) …, with zeros written out"
)
_SYMMETRY_TOLERANCE = 1e-4


def is_libsvm(text: str) -> bool:
    """Return whether an early line is a row of pairs, even an invalid one. Tables have colons too: 10:05."""
    lines = (line.partition("#")[0].strip() for _, line in enumerate_lines(text))
    sample = list(itertools.islice(filter(None, lines), _DETECTION_LINE_COUNT))
    rows = [line for line in sample if _is_row_of_pairs(line)]
    if not rows:
        return False
    if ":" in sample[0]:
        return True
    has_table_header = any(0 < sample[0].count(separator) == rows[0].count(separator) for separator in ",;\t")
    return not has_table_header


def _is_row_of_pairs(line: str) -> bool:
    return bool(_ALL_PAIRS_PATTERN.fullmatch(line) or ("\t" not in line and _ROW_START_PATTERN.match(line)))


def parse_training_data(text: str, precomputed: bool | None = None) -> Dataset:
    """Return the data set. If `precomputed` is None, a Gram matrix is detected from the content."""
    rows = parse_rows(text)
    if not len(rows.indices):
        raise InputError("holds no index:value pair, so there are no features")
    first_index = min(int(rows.indices.min()), 1)
    X = rows.to_matrix(first_index, int(rows.indices.max()) + 1 - first_index)
    serial_numbers = None
    if precomputed or (precomputed is None and _is_gram_matrix(rows, X)):
        X, serial_numbers = _extract_gram_matrix(rows, X)
        first_index = 1

    notes = []
    if first_index == 0:
        notes.append(_ZERO_BASED_NOTE)
    if rows.has_qid:
        notes.append("qid is ignored")
    weights = None
    if rows.costs:
        notes.append("cost: gives the weights")
        weights = np.array([rows.costs.get(line_number, 1.0) for line_number in rows.line_numbers.tolist()])
    return Dataset(
        format=FORMAT_NAME,
        X=X,
        y=rows.leading[:, 0],
        weights=weights,
        first_index=first_index,
        precomputed=serial_numbers is not None,
        serial_numbers=serial_numbers,
        notes=tuple(notes),
    )


def parse_test_data(text: str, training: Dataset) -> Dataset:
    """Return test rows, with the index base of `training`. They need no labels."""
    has_labels = not re.match(r"\s*+(?:#.*+\s*+)*+\d+:", text)
    if not has_labels:
        text = re.sub(r"(?m)^[ \t]*(?=\d+:)", "0 ", text)  # a placeholder label
    if training.precomputed:
        text = re.sub(r"(?<=\s)0:\S*", "", text)  # a test row's serial number has no meaning
    rows = parse_rows(text)
    first_index = int(rows.indices.min(initial=1))
    if training.format == FORMAT_NAME:
        if first_index < training.first_index:
            raise InputError("uses index 0, but the training data counts from 1; use one index base in both")
        first_index = training.first_index

    width = int(rows.indices.max(initial=0)) + 1 - first_index
    if training.serial_numbers is None:
        X = rows.to_matrix(first_index, max(width, training.X.shape[1]))
    elif width < training.serial_numbers.max():
        raise InputError(
            f"needs each row's kernel values 1 to {training.serial_numbers.max()}, but has {width}"
        )
    else:
        X = inputs.to_dense(rows.to_matrix(1, width))[:, training.serial_numbers - 1]

    notes = []
    if first_index == 0:
        notes.append(_ZERO_BASED_NOTE)
    y = None
    if has_labels:
        y = rows.leading[:, 0]
    else:
        notes.append("there are no labels")
    return Dataset(format=FORMAT_NAME, X=X, y=y, first_index=first_index, notes=tuple(notes))


def _is_gram_matrix(rows: SparseRows, X: Matrix) -> bool:
    """Return whether the rows are those of a precomputed kernel: distinct serial numbers, and symmetric."""
    try:
        serial_numbers = _read_serial_numbers(rows, X)
    except InputError:
        return False
    row_count = len(serial_numbers)
    if not 1 < row_count <= limits.MAX_STORED_GRAM_ROWS or len(np.unique(serial_numbers)) < row_count:
        return False
    gram = X[:, serial_numbers]
    return bool(np.allclose(gram, gram.T, rtol=_SYMMETRY_TOLERANCE, atol=0))


def _extract_gram_matrix(rows: SparseRows, X: Matrix) -> tuple[FloatArray, np.ndarray]:
    """Return the Gram matrix of the file's rows, and their serial numbers."""
    serial_numbers = _read_serial_numbers(rows, X)
    limits.enforce_limit("rows of a stored Gram matrix", len(serial_numbers), limits.MAX_STORED_GRAM_ROWS)
    return inputs.validate_matrix("the kernel", X[:, serial_numbers]), serial_numbers


def _read_serial_numbers(rows: SparseRows, X: Matrix) -> np.ndarray:
    """Each line is `label 0:serial 1:K(x, x₁) … n:K(x, xₙ)`. The lines may be any of the n, in any order."""
    column_count = X.shape[1] - 1
    is_complete = (np.diff(rows.indptr) == column_count + 1) & (rows.indices.min() == 0)
    if not is_complete.all():
        line_number = rows.line_numbers[is_complete.argmin()]
        raise InputError(f"line {line_number}: an index is missing; {_GRAM_ROW_ADVICE}")
    serial_numbers = X[:, 0]
    is_valid = (serial_numbers % 1 == 0) & (serial_numbers >= 1) & (serial_numbers <= column_count)
    if not is_valid.all():
        line_number = rows.line_numbers[is_valid.argmin()]
        raise InputError(
            f"line {line_number}: the serial is not from 1 to {column_count}; {_GRAM_ROW_ADVICE}"
        )
    return serial_numbers.astype(np.int64)
