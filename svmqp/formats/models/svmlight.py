"""SVMlight's model file: eleven header lines, each with a comment, and then the support vectors."""

from svmqp import kernels
from svmqp.base import limits
from svmqp.core.decision_model import DecisionModel, Tool
from svmqp.core.libsvm_layout import build_single_function
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise, roundoff
from svmqp.core.results.binding import ToolLimitation
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.models.header import Header
from svmqp.formats.models.lines import LineReader
from svmqp.formats.sparse_rows import SparseRows

# The header has no keys. These names, in the order of its lines, are for error messages.
_KEYS = ("version", "kernel type", "-d", "-g", "-s", "-r", "-u", "top index", "rows", "count", "threshold")
_KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid")
_USER_DEFINED_KERNEL_TYPE = 4
_DEFAULT_TOL = 1e-3
_PRINTED_DIGITS = 8


def parse_model(text: str) -> DecisionModel:
    # The value of -u may be empty. A placeholder keeps that line from being skipped as blank.
    reader = LineReader(text.replace("# kernel parameter -u", "-#", 1), comment_marker="#")
    header = _read_header(reader)
    kernel = _parse_kernel(reader, header)
    row_count = header.parse_integer("rows", 1, limits.MAX_ROWS)
    threshold = header.parse_float("threshold")
    # The header counts the support vectors plus 1. In regression a row can be listed twice.
    vector_count = header.parse_integer("count", 1, 2 * limits.MAX_ROWS) - 1
    block = reader.read_vectors(vector_count, 1)
    _reject_index_zero(reader, block.rows)
    promise = Promise(
        bias_roundoff=roundoff(_PRINTED_DIGITS),
        kernel_roundoff=roundoff(_PRINTED_DIGITS) if kernel.parameters else 0.0,
        feature_roundoff=FLOAT32_ROUNDOFF,
        # SVMlight computes its default C from float32 rows.
        parameter_roundoff=FLOAT32_ROUNDOFF,
    )
    return DecisionModel(
        tool=Tool.SVMLIGHT,
        task=None,
        parameters={"kernel": kernel},
        functions=[build_single_function(block.dual_coef[0], -threshold)],
        stored_vectors=block.vectors,
        vector_line_numbers=block.rows.line_numbers.tolist(),
        vector_roundoff=roundoff(_PRINTED_DIGITS) + FLOAT32_ROUNDOFF,
        first_index=1,
        row_count=row_count,
        tolerance=SolverTolerance(_DEFAULT_TOL, "float32-kernel", promise),
        tool_limitation=ToolLimitation.SVMLIGHT_ZERO_THRESHOLD if threshold == 0 else None,
    )


def _read_header(reader: LineReader) -> Header:
    header = Header(reader)
    lines = iter(reader)
    for key in _KEYS:
        tokens = next(lines, None)
        if tokens is None:
            reader.raise_error(f"the file ends before the header's {key}; it is truncated")
        header.add_field(key, tokens[:1])
    return header


def _parse_kernel(reader: LineReader, header: Header) -> kernels.Kernel:
    kernel_type = header.parse_integer("kernel type", 0, _USER_DEFINED_KERNEL_TYPE)
    if kernel_type == _USER_DEFINED_KERNEL_TYPE:
        header.raise_error("kernel type", "svmqp cannot verify SVMlight's user-defined kernel")
    name = _KERNEL_NAMES[kernel_type]
    gamma = header.parse_float("-g" if name == "rbf" else "-s")
    coef0 = header.parse_float("-r")
    degree = header.parse_float("-d")
    with reader.prefix_errors(header.get_line_number("kernel type")):
        return kernels.make_kernel(name, gamma=gamma, coef0=coef0, degree=degree)


def _reject_index_zero(reader: LineReader, rows: SparseRows) -> None:
    if rows.indices.min(initial=1) == 0:
        row = rows.indptr.searchsorted(rows.indices.argmin(), side="right") - 1
        message = "SVMlight counts features from 1, and this line has feature 0"
        reader.raise_error(message, int(rows.line_numbers[row]))
