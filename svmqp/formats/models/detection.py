"""`read_model`: the detection of a model file's format from its content."""

import os
import re

from svmqp.base.errors import InputError
from svmqp.core.decision_model import DecisionModel
from svmqp.formats.coefficients import parse_document, parse_stored_answer
from svmqp.formats.files import FilePath, decode_text, prefix_errors_with_path, read_bytes
from svmqp.formats.models import liblinear, libsvm, onnx, opencv, svmlight
from svmqp.formats.models.export_fields import is_export
from svmqp.formats.models.export_parser import parse_export
from svmqp.formats.models.foreign import reject_core_ml_package, reject_foreign_model
from svmqp.formats.models.serialization import detect_serialization
from svmqp.formats.npz import ZIP_SIGNATURES

_DETECTION_PREFIX_LENGTH = 4096  # a format is recognised within this many bytes or characters
_ONNX_SIGNATURE = b"\x08"  # the protobuf tag of a model's first field
_LIBSVM_DATA_PATTERN = re.compile(r"\s*[-+.\deE]+\s+\d+:\S")
# Each pattern matches several lines that no other format has, so that a file whose first line is corrupted
# still reaches the parser that can name the fault.
_TEXT_PARSERS = {
    r"\A\s*SVM-light|# kernel type": svmlight.parse_model,
    r"\A\s*(?:%YAML|<\?xml)|opencv.ml.svm": opencv.parse_model,
    r"^[ \t]*(?:svm_type|kernel_type|total_sv)\s": libsvm.parse_model,
    r"^[ \t]*(?:solver_type|nr_feature)\s": liblinear.parse_model,
}


def read_model(path: FilePath, *, needs_bias: bool = True) -> DecisionModel:
    """Read a model file of LIBSVM, LIBLINEAR, SVMlight, OpenCV or ONNX, or a file of coefficients.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed. Its format is detected from its content.
    needs_bias : bool
        Whether a file of coefficients must give the bias. Otherwise a missing bias is 0.

    Returns
    -------
    DecisionModel
        The model, with `decision_function(X)` and `predict(X)`. A JSON, CSV or npz file of coefficients gives
        the subclass `StoredAnswer`, whose `solution` holds them, and an export with scikit-learn's
        attribute names gives the subclass `ExportedModel`.

    Raises
    ------
    InputError
        If the file is malformed, or holds a model that svmqp cannot verify. A pickle is never loaded.
    """
    with prefix_errors_with_path(path):
        suffix = os.path.splitext(path)[1].lower()
        reject_core_ml_package(path)
        content = read_bytes(path)
        reject_foreign_model(content)
        _reject_saved_estimator(path, content)
        if content.startswith(_ONNX_SIGNATURE) or suffix == ".onnx":
            return onnx.parse_model(content)
        if not content.startswith(ZIP_SIGNATURES):
            text = decode_text(content)
            for pattern, parse_model in _TEXT_PARSERS.items():
                if re.search(pattern, text[:_DETECTION_PREFIX_LENGTH], re.MULTILINE):
                    return parse_model(text)
            _reject_other_text(text)
        document = parse_document(content)
        if is_export(document):
            return parse_export(document)
        return parse_stored_answer(document, needs_bias)


def _reject_saved_estimator(path: FilePath, content: bytes) -> None:
    if serialization := detect_serialization(path, content):
        raise InputError(
            f"is a {serialization} file, which only svmqp verify and svmqp.verify_model load as the model; "
            "a pickle needs --trust-pickle, because loading one can run arbitrary code"
        )


def _reject_other_text(text: str) -> None:
    """Raise InputError for text that cannot be a file of coefficients either."""
    if _LIBSVM_DATA_PATTERN.match(text[:_DETECTION_PREFIX_LENGTH]):
        raise InputError("line 1: this is LIBSVM data, not a model; give the data first, then the model")
    if not any(map(str.isdigit, text)):
        raise InputError("line 1: the file ends before any number; it is empty, truncated or not a model")
