"""List the steps of an estimator with their parameters, as JSON values that are equal in every process."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.hashing import compute_hash, format_without_address
from svmqp.core.results.evidence import PipelineStep

_MAX_LISTED_ITEMS = 100  # a longer parameter is recorded as its size and its hash
_MAX_REPR_LENGTH = 300


def list_pipeline_steps(estimator: Any) -> list[PipelineStep]:
    """Return `estimator` and, depth first, each estimator among its parameters."""
    return list(_iterate_steps("", estimator))


def get_qualified_name(definition: Any) -> str:
    """Return the module and the name of a class or a function, such as "sklearn.svm.SVC"."""
    modules = str(getattr(definition, "__module__", None) or "").split(".")
    # A library defines a class in a private module, and exports it from the package.
    public_modules = [modules[0], *(module for module in modules[1:] if not module.startswith("_"))]
    return ".".join(filter(None, [*public_modules, definition.__qualname__]))


def _is_estimator(value: Any) -> bool:
    return hasattr(type(value), "get_params") or hasattr(type(value), "fit")


def _iterate_steps(name: str, estimator: Any) -> Iterator[PipelineStep]:
    parameters = _get_parameters(estimator)
    described = {key: _describe_value(value) for key, value in parameters.items()}
    yield PipelineStep(name, get_qualified_name(type(estimator)), described)
    for key, value in parameters.items():
        for child_name, child in _find_child_estimators(key, value):
            yield from _iterate_steps(f"{name}__{child_name}" if name else child_name, child)


def _get_parameters(estimator: Any) -> dict[str, Any]:
    try:
        parameters = dict(estimator.get_params(deep=False))
    except AttributeError, TypeError:  # a user's step need not follow scikit-learn's conventions
        parameters = {}
    # The parameters of a search do not show which candidate won.
    if "best_estimator_" in getattr(estimator, "__dict__", ()):
        parameters["best_estimator_"] = estimator.best_estimator_
    return parameters


def _find_child_estimators(key: str, value: Any) -> list[tuple[str, Any]]:
    """Return the estimator that a parameter is, or the named ones in a list such as a pipeline's steps."""
    if _is_estimator(value):
        return [(key, value)]
    if not isinstance(value, list | tuple):
        return []
    entries = [entry for entry in value if isinstance(entry, list | tuple) and len(entry) > 1]
    return [(str(entry[0]), entry[1]) for entry in entries if _is_estimator(entry[1])]


def _describe_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if _is_estimator(value):
        return type(value).__name__
    if isinstance(value, functools.partial):
        return _describe_value({"function": value.func, "args": value.args, "keywords": value.keywords})
    if hasattr(value, "__qualname__"):
        return get_qualified_name(value)
    if isinstance(value, Mapping | list | tuple | set | frozenset) or hasattr(value, "__array__"):
        return _describe_collection(value)
    if inputs.is_sparse(value):
        return f"{type(value).__name__} with SHA-256 {compute_hash(value)}"
    return " ".join(format_without_address(value).split())[:_MAX_REPR_LENGTH]


def _describe_collection(value: Any) -> Any:
    is_array = hasattr(value, "__array__")
    item_count = np.size(value) if is_array else len(value)
    if item_count > _MAX_LISTED_ITEMS:
        return f"{type(value).__name__} of {item_count} items with SHA-256 {compute_hash(value)}"
    if is_array:
        return _describe_value(np.asarray(value).tolist())
    if isinstance(value, Mapping):
        return {str(_describe_value(key)): _describe_value(item) for key, item in value.items()}
    items = [_describe_value(item) for item in value]
    return sorted(items, key=str) if isinstance(value, set | frozenset) else items
