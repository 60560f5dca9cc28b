"""Recognize the files in which Python saves an estimator. Nothing here loads one."""

import io
import os
import re
import zipfile
from enum import StrEnum

from svmqp.formats.files import FilePath
from svmqp.formats.npz import ZIP_SIGNATURES

PICKLE_REFUSAL = (
    "is a pickle or joblib file, and loading one can run arbitrary code. If you trust its source, pass "
    "--trust-pickle (trust_pickle=True in verify_model); otherwise ask for a skops or ONNX file"
)
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".dill", ".sav")
_PICKLE_PATTERN = re.compile(
    rb"\x80[\x02-\x05]"  # protocols 2 to 5
    rb"|c(?:copy_?reg|sklearn[\w.]*)\r?\n|c[\w.]+\n[\w.]+\n(?:p0\n|q\0)|\([dl]p0\n"  # protocols 0 and 1
    rb"|\x78[\x01\x9c\xda]|\x78\x5e[\x80-\xff\0-\x08]|\x78\x5e[^\0]*\0|\]\0\0"  # joblib's zlib and lzma
)
_ONNX_SIGNATURE = b"\x08"
_SKOPS_SCHEMA_NAME = "schema.json"


class Serialization(StrEnum):
    PICKLE = "pickle"  # joblib's files too
    SKOPS = "skops"


def detect_serialization(path: FilePath, content: bytes) -> Serialization | None:
    """Return the format of a saved estimator, or None for any other file. `content` is decompressed."""
    suffix = os.path.splitext(path)[1].lower()
    if content.startswith(ZIP_SIGNATURES):
        if suffix == ".skops" or _has_skops_schema(content):
            return Serialization.SKOPS
        return None
    if _PICKLE_PATTERN.match(content):
        return Serialization.PICKLE
    if suffix in _PICKLE_SUFFIXES and b"\0" in content and not content.startswith(_ONNX_SIGNATURE):
        return Serialization.PICKLE
    return None


def _has_skops_schema(content: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _SKOPS_SCHEMA_NAME in archive.namelist()
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return False  # the npz reader reports the damage
