"""Convert results, attributes, files and exceptions to JSON values."""

import json
import traceback
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import sparse

import svmqp


def read_members(instance, attributes, methods="", X=None):
    """Return each attribute of `instance`, and each method's result on `X`, or the exception raised."""
    members = {name: capture_result(partial(getattr, instance, name)) for name in attributes.split()}
    for name in methods.split():
        members[name] = capture_result(lambda name=name: getattr(instance, name)(X))
    return members


def read_output_file(path):
    if path.suffix == ".model":
        return path.read_text().splitlines()
    if path.suffix != ".json":
        return path.stat().st_size > 0
    document = json.loads(path.read_text())
    document.pop("version", None)  # the current version, which a later release may raise
    return document


def to_json_value(value):
    if isinstance(value, svmqp.Report):
        str(value)  # the text is not recorded, but rendering it must not raise
        return value.to_dict()
    if sparse.issparse(value):
        return {"sparse": value.toarray().tolist()}
    if isinstance(value, np.ndarray | np.generic):
        return to_json_value(value.tolist())
    if isinstance(value, dict):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if isinstance(value, Fraction):
        return str(value)
    return value


def get_public_type(error):
    """Return the most specific class of `error` that is built in or released."""
    released_types = (svmqp.LimitError, svmqp.InputError, svmqp.SolverError)
    return next(cls for cls in type(error).__mro__ if cls in released_types or cls.__module__ == "builtins")


def capture_result(function):
    """Return `function()` as JSON values, or a description of the exception that it raises."""
    try:
        return json.loads(json.dumps(to_json_value(function())))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return {
            "exception": get_public_type(error).__name__,
            "message": str(error),
            "raised_at": f"{frame.filename}:{frame.lineno}",
        }
