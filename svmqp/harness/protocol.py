"""The lines of the protocol, and the request that a program receives. `replies` parses its answer."""

import json
from collections.abc import Mapping
from typing import Any

from svmqp.base import limits
from svmqp.base.errors import InputError
from svmqp.core import Problem, problem_document
from svmqp.harness.fit_options import FitOptions

_EXCERPT_BYTES = 120


def encode_line(document: Mapping[str, Any]) -> bytes:
    """Return `document`, which can hold numpy values, as one line of JSON."""
    return json.dumps(document, default=lambda array: array.tolist()).encode() + b"\n"


def decode_line(line: bytes) -> dict[str, Any]:
    """Return the JSON object in `line`. Raise InputError if the line is too long or holds anything else."""
    if len(line) > limits.MAX_PROTOCOL_LINE_BYTES:
        raise InputError(f"the line is longer than the limit of {limits.MAX_PROTOCOL_LINE_BYTES:,} bytes")
    try:
        document = json.loads(line)
    except ValueError, RecursionError:
        document = None
    if not isinstance(document, dict):
        excerpt = line[:_EXCERPT_BYTES].decode(errors="replace").strip()
        raise InputError(f"{excerpt!r} is not one JSON object on one line; print anything else to stderr")
    return document


def build_request(problem: Problem, fit_options: FitOptions) -> dict[str, Any]:
    """Return the problem document, with the classes of a multiclass fit and the points to predict."""
    request = problem.to_dict()
    if fit_options.classes is not None:
        request["y"] = fit_options.classes
        request["classes"] = sorted(set(fit_options.classes))
    points = fit_options.get_points(problem)
    if points is not None:
        request["points"] = problem_document.serialize_value(points)
    return request
