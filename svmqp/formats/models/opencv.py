"""OpenCV's SVM in YAML, XML or JSON, as written by versions 2 to 5.

All of these hold the same keys, each followed by its values, and are read as such a flat sequence. OpenCV's
own reader takes quadratic time in the length of a list, and other YAML parsers reject its dialect.
"""

import math
import re
from itertools import combinations

import numpy as np

from svmqp import kernels
from svmqp.base import limits
from svmqp.base.inputs import FloatArray
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.libsvm_layout import count_class_pairs
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise
from svmqp.core.results.binding import ToolLimitation
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.models.header import Header
from svmqp.formats.models.lines import LineReader

_FORMULATIONS_BY_TYPE = {entry.opencv_name: entry for entry in FORMULATIONS.values() if entry.opencv_name}
_KERNEL_NAMES_BY_TYPE = {
    entry.opencv_name: name for name, entry in kernels.KERNEL_CLASSES.items() if entry.opencv_name
}
# OpenCV's key `epsilon` is the solver's tolerance.
_PARAMETER_KEYS = {"C": "C", "nu": "nu", "epsilon": "p"}
_FUNCTION_KEYS = ("sv_count", "rho", "alpha", "index")
# The keys between a matrix's name and its `data`. OpenCV 5 writes `sizes` in place of `rows` and `cols`.
_MATRIX_LAYOUT_KEYS = ("type_id", "rows", "cols", "sizes", "dt")
_MAX_CLASSES = 10**4

_COMMENT_PATTERN = re.compile(r"(?:#|//|<!--).*")
# The first group is a key of YAML or JSON, and the second an opening tag of XML.
_KEY_PATTERN = re.compile(r'\b([A-Za-z]\w*+)"?\s*+:|<([A-Za-z]\w*+)[^<>]*+>')
_PUNCTUATION_PATTERN = re.compile(r'</?\w++>|!!\S++|-+(?!\S)|[\[\]{},"]')
_NON_FINITE_PATTERN = re.compile(r"\.(nan|inf)\b", re.IGNORECASE)
_BRACKET_PAIRS = (("[", "]"), ("{", "}"), ("<opencv_storage>", "</opencv_storage>"))


def parse_model(text: str) -> DecisionModel:
    reader = LineReader(text)
    header, function_headers = _read_sections(reader)
    _validate_brackets(reader, text)
    is_opencv2 = "svm_type" in header
    formulation = header.parse_choice("svm_type" if is_opencv2 else "svmType", _FORMULATIONS_BY_TYPE)
    kernel = header.parse_kernel(header.parse_choice("type", _KERNEL_NAMES_BY_TYPE))
    if is_opencv2 and isinstance(kernel, kernels.Sigmoid):
        header.raise_error("type", "svmqp cannot verify OpenCV 2's sigmoid kernel, which is −tanh")
    if "var_idx" in header:
        header.raise_error("var_idx", "svmqp cannot verify a model of a subset of the features (var_idx)")
    parameters = {name: header.parse_float(_PARAMETER_KEYS[name]) for name in formulation.parameters}
    feature_count = header.parse_integer("var_count", 1, limits.MAX_FEATURES)
    labels: tuple[int, ...] = ()
    if formulation.task == "classification":
        labels = header.parse_labels("class_labels", header.parse_integer("class_count", 2, _MAX_CLASSES))
    class_weights = None
    # The class weights multiply C, so nu-SVC ignores them.
    if "class_weights" in header and labels and "C" in parameters:
        class_weights = np.array(header.parse_floats("class_weights", len(labels)))
    vector_count = header.parse_integer("sv_total", 1, limits.MAX_ROWS)
    return DecisionModel(
        tool=Tool.OPENCV,
        task=formulation.task,
        parameters={"formulation": formulation.name, "kernel": kernel, **parameters},
        functions=_parse_functions(reader, function_headers, len(labels), vector_count),
        labels=labels,
        stored_vectors=_parse_vectors(header, vector_count, feature_count),
        vector_roundoff=FLOAT32_ROUNDOFF,
        feature_count=feature_count,
        class_weights=class_weights,
        tolerance=_parse_tolerance(header),
        tool_limitation=_find_tool_limitation(formulation.name, parameters),
    )


def _read_sections(reader: LineReader) -> tuple[Header, list[Header]]:
    """Return the keys of the model itself, and those of each decision function."""
    header = Header(reader)
    function_headers: list[Header] = []
    last_header_key = ""
    values: list[str] = []
    for tokens in reader:
        continued_values, fields = _split_line(" ".join(tokens))
        # This extends, in place, the list that was stored for the last key.
        values += continued_values
        for key, values in fields:
            if key in _FUNCTION_KEYS:
                if not function_headers or key in function_headers[-1]:
                    function_headers.append(Header(reader))
                function_headers[-1].add_field(key, values)
            elif key == "data":
                header.set_field(last_header_key, values)
            elif key not in _MATRIX_LAYOUT_KEYS:
                header.add_field(key, values)
                last_header_key = key
    return header, function_headers


def _split_line(line: str) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Return the values before the line's first key, and each key with the values that follow it."""
    line = _NON_FINITE_PATTERN.sub(r"\1", _COMMENT_PATTERN.sub("", line))
    leading_text, *pieces = _KEY_PATTERN.split(line)
    fields = [
        (key or xml_tag, _split_values(text))
        for key, xml_tag, text in zip(pieces[0::3], pieces[1::3], pieces[2::3], strict=True)
    ]
    return _split_values(leading_text), fields


def _split_values(text: str) -> list[str]:
    return _PUNCTUATION_PATTERN.sub(" ", text).split()


def _validate_brackets(reader: LineReader, text: str) -> None:
    text = _COMMENT_PATTERN.sub("", text)
    if any(text.count(opening) != text.count(closing) for opening, closing in _BRACKET_PAIRS):
        reader.raise_error("the file ends with unbalanced brackets or tags; it is truncated or corrupted")


def _parse_functions(
    reader: LineReader, function_headers: list[Header], class_count: int, vector_count: int
) -> list[DecisionFunction]:
    expected_count = max(1, count_class_pairs(class_count))
    if len(function_headers) != expected_count:
        reader.raise_error(
            f"the file ends with {len(function_headers)} decision functions, and needs {expected_count}"
        )
    if not class_count:
        # Older versions write no index for a model without classes.
        return [_parse_function(function_headers[0], vector_count, "index" in function_headers[0])]
    return [
        _parse_function(header, vector_count, has_index=True).replace(positive=i, negative=j)
        for (i, j), header in zip(combinations(range(class_count), 2), function_headers, strict=True)
    ]


def _parse_function(header: Header, vector_count: int, has_index: bool) -> DecisionFunction:
    coef_count = header.parse_integer("sv_count", 0, vector_count)
    if has_index:
        vector_indices = np.array(header.parse_integers("index", coef_count, 0, vector_count - 1), dtype=int)
    else:
        vector_indices = np.arange(coef_count)
    coef = np.array(header.parse_floats("alpha", coef_count))
    return DecisionFunction(vector_indices=vector_indices, coef=coef, bias=-header.parse_float("rho"))


def _parse_vectors(header: Header, vector_count: int, feature_count: int) -> FloatArray:
    """Return the float32 numbers that the printed decimals stand for, as float64."""
    entries = header.parse_floats("support_vectors", vector_count * feature_count)
    with np.errstate(over="ignore"):
        vectors = np.array(entries, dtype=np.float32).astype(float)
    if not np.isfinite(vectors).all():
        header.raise_error("support_vectors", "support_vectors must be finite")
    return vectors.reshape(vector_count, feature_count)


def _parse_tolerance(header: Header) -> SolverTolerance:
    """Return the termination criteria. The file may have a tolerance, an iteration limit or both."""
    tol = 0.0
    if "epsilon" in header:
        tol = header.parse_float("epsilon")
    if not 0 <= tol < math.inf:
        header.raise_error("epsilon", f"the tolerance epsilon cannot be {tol}")
    cap = ""
    if "iterations" in header:
        cap = f"OpenCV's {header.parse_float('iterations'):,.0f} iterations"
    return SolverTolerance(tol, "float32", Promise(cap=cap))


def _find_tool_limitation(formulation: str, parameters: dict[str, float]) -> ToolLimitation | None:
    if formulation == "nu-svr" and parameters["C"] != 1:
        return ToolLimitation.OPENCV_NU_SVR_BOUND
    if formulation == "one-class":
        return ToolLimitation.OPENCV_ONE_CLASS_FRACTION
    return None
