"""Recognize model formats that svmqp does not read, so that the error can name the format and a remedy."""

import re
from pathlib import Path

from svmqp.base.errors import InputError
from svmqp.formats.files import FilePath

_PREFIX_LENGTH = 4096
_DEPLOYED_ADVICE = (
    "verify the model that it was converted from, and give a file of this one's predictions as "
    "deployed (--deployed)"
)
_R_ADVICE = (
    "load it in R, and write the model as JSON with export_e1071 or export_kernlab, "
    "from svmqp's docs/examples/export.R"
)
_WEKA_ADVICE = "write it as JSON with svmqp's docs/examples/ExportWeka.java"
_MATLAB_ADVICE = (
    "write the model with jsonencode, as support_vectors, dual_coef (Alpha .* SupportVectorLabels for "
    "fitcsvm) and intercept, or write its decision values at the training rows as values"
)
# By the pattern of a file's first bytes: the name of its format, and the advice.
_SIGNATURES = {
    rb"[XB]\n(?:\0\0\0[\x02\x03]|[\x02\x03]\0\0\0)|A\r?\n[23]\r?\n\d+\r?\n": (
        "an R data file (.rds)",
        _R_ADVICE,
    ),
    rb"RD[XAB]\d\r?\n": ("an R data file (.RData)", _R_ADVICE),
    rb"\xac\xed\0\x05.*weka\.": ("a Weka model", _WEKA_ADVICE),
    rb"\s*<.*<object\s[^>]*class=\"weka\.": ("a Weka model in XML", _WEKA_ADVICE),
    rb"\xac\xed\0\x05": (
        "a serialized Java object",
        "write the model in LIBSVM's format, or as JSON with support_vectors, dual_coef and intercept",
    ),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB .mat file", _MATLAB_ADVICE),
    rb"# Created by Octave|Octave-1-[LB]": ("an Octave .mat file", _MATLAB_ADVICE),
    # Version 4 has no signature. Its header is a type, a shape, a flag and the length of a variable's name.
    rb"[\0-\x34]\0\0\0.{8}[\0\x01]\0\0\0[\x02-\x40]\0\0\0[A-Za-z]\w*\0": (
        "a MATLAB .mat file",
        _MATLAB_ADVICE,
    ),
    rb"(?:\xef\xbb\xbf)?\s*(?:<[?!].*)?<(?:\w+:)?PMML[\s>]": ("a PMML model", _DEPLOYED_ADVICE),
}
# A Core ML model and an ONNX model are protobuf messages that start alike. The field that holds the body of a
# Core ML model has at least this number, and ONNX has no such field.
_MIN_CORE_ML_BODY_FIELD = 200
_MAX_INSPECTED_FIELDS = 8
_VARINT_PATTERN = re.compile(rb"[\x80-\xff]{0,9}[\0-\x7f]")
_VARINT_WIRE_TYPE = 0
_LENGTH_DELIMITED_WIRE_TYPE = 2


def reject_foreign_model(content: bytes) -> None:
    """Raise InputError if `content` is a model of R, Weka, MATLAB, PMML or Core ML."""
    prefix = content[:_PREFIX_LENGTH]
    for signature, (name, advice) in _SIGNATURES.items():
        if re.match(signature, prefix, re.DOTALL):
            raise InputError(f"is {name}, which svmqp does not read; {advice}")
    if _is_core_ml(content):
        raise InputError(f"is a Core ML model, which svmqp does not read; {_DEPLOYED_ADVICE}")


def reject_core_ml_package(path: FilePath) -> None:
    """Raise InputError for an .mlpackage, which is a directory."""
    if Path(path, "Data", "com.apple.CoreML").is_dir():
        raise InputError(f"is a Core ML package, which svmqp does not read; {_DEPLOYED_ADVICE}")


def _is_core_ml(content: bytes) -> bool:
    """Return whether `content` is a protobuf message that has a version, and ends with a Core ML body."""
    if not content.startswith(b"\x08"):
        return False
    position = 0
    for _ in range(_MAX_INSPECTED_FIELDS):
        tag_match = _VARINT_PATTERN.match(content, position)
        value_match = tag_match and _VARINT_PATTERN.match(content, tag_match.end())
        if not tag_match or not value_match:
            return False
        field_number, wire_type = divmod(_decode_varint(tag_match[0]), 8)
        position = value_match.end()
        if wire_type == _LENGTH_DELIMITED_WIRE_TYPE:
            position += _decode_varint(value_match[0])
        elif wire_type != _VARINT_WIRE_TYPE:
            return False
        if position >= len(content):
            return position == len(content) and field_number >= _MIN_CORE_ML_BODY_FIELD
    return False


def _decode_varint(encoded: bytes) -> int:
    return sum((byte & 0x7F) << (7 * index) for index, byte in enumerate(encoded))
