"""Read and write JSON. Reading enforces a depth limit, and rejects duplicate keys."""

import json
import re
from typing import Any

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.file_output import write_atomic
from svmqp.core.report import to_json_value
from svmqp.formats.files import FilePath, prefix_errors_with_path, read_text

# A leading comment or code fence is invalid JSON, but the JSON parser gives the best error for it.
JSON_START_PATTERN = re.compile(r'\s*+(?:(?://|#|```).*+\s*+)*+(?:\{|\[\s*[-\d\[\]{"])')
_STRING_PATTERN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET_TO_DEPTH_CHANGE = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # +1 and −1 as int8
_NON_BRACKET_BYTES = bytes(set(range(256)) - set(b"[]{}"))
_CHUNK_BRACKETS = 1 << 20


def parse_json(text: str | bytes) -> Any:
    """Return the value in `text`. NaN and Infinity are accepted, for the caller to validate."""
    limits.enforce_limit("bytes of JSON", len(text), limits.MAX_FILE_BYTES)
    _enforce_depth_limit(text.encode("utf-8", "replace") if isinstance(text, str) else text)
    try:
        return json.loads(text, object_pairs_hook=_build_object)
    except json.JSONDecodeError as error:
        excerpt = error.doc[error.pos : error.pos + 20]
        location = f"at {excerpt!r}" if excerpt else "where the text ends; is it truncated?"
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}) {location}"
        ) from None
    except InputError:
        raise
    except ValueError as error:  # bytes that are not text, or an integer of thousands of digits
        raise InputError(f"not valid JSON: {error}") from None


def read_json(path: FilePath, expected_content: str = "") -> Any:
    """Return the file's value. `expected_content` describes it, for the error if the file is not JSON."""
    with prefix_errors_with_path(path):
        text = read_text(path)
        if expected_content and not JSON_START_PATTERN.match(text):
            raise InputError(f"is not JSON; give {expected_content}")
        return parse_json(text)


def write_json(path: FilePath, value: Any) -> None:
    """Write strict JSON atomically. Every float reads back exactly."""
    write_atomic(path, json.dumps(to_json_value(value), allow_nan=False) + "\n")


def _enforce_depth_limit(data: bytes) -> None:
    without_strings = _STRING_PATTERN.sub(b"", data)
    brackets = without_strings.translate(_BRACKET_TO_DEPTH_CHANGE, _NON_BRACKET_BYTES)
    depth_changes = np.frombuffer(brackets, dtype=np.int8)
    depth = 0
    for start in range(0, len(depth_changes), _CHUNK_BRACKETS):
        depths = depth + depth_changes[start : start + _CHUNK_BRACKETS].cumsum(dtype=np.int64)
        limits.enforce_limit("nesting of JSON", int(depths.max()), limits.MAX_JSON_DEPTH)
        depth = int(depths[-1])


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for key, value in pairs:
        if key in document:
            raise InputError(f"the JSON gives the key {inputs.format_value(key)} twice; keep one")
        document[key] = value
    return document
