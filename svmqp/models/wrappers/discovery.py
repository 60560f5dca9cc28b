"""Find the fitted SVMs among the attributes of a wrapper."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from svmqp.models.interception import ESTIMATOR_METHODS
from svmqp.models.readers.estimator_types import is_fitted, is_svm


@dataclass(frozen=True)
class NestedSVM:
    """A fitted SVM inside a wrapper.

    Attributes
    ----------
    svm : estimator
        The SVM.
    path : str
        The expression that leads to it from the wrapper, such as "steps[1][1].estimators_[0]".
    ancestors : tuple
        The estimators on that path, outermost first.
    """

    svm: Any
    path: str
    ancestors: tuple[Any, ...]


def find_svms(wrapper: Any) -> Iterator[NestedSVM]:
    """Yield each fitted SVM in `wrapper` once, searching estimators, lists, tuples and dicts depth first."""
    for estimator, path, ancestors in _search_value(wrapper, path="", ancestors=(), visited_ids=set()):
        if is_svm(estimator) and is_fitted(estimator):
            yield NestedSVM(estimator, path, ancestors)


def find_estimators(wrapper: Any) -> Iterator[tuple[str, Any]]:
    """Yield `wrapper` and each estimator in it once, fitted or not, after its path."""
    for estimator, path, _ in _search_value(wrapper, path="", ancestors=(), visited_ids=set()):
        yield path, estimator


def _search_value(
    value: Any, path: str, ancestors: tuple[Any, ...], visited_ids: set[int]
) -> Iterator[tuple[Any, str, tuple[Any, ...]]]:
    """Yield each estimator in `value` with its path and its ancestors. An SVM is not searched further."""
    is_estimator = _is_estimator(value)
    if id(value) in visited_ids or not (is_estimator or isinstance(value, list | tuple | dict)):
        return
    visited_ids.add(id(value))
    if is_estimator:
        yield value, path.lstrip("."), ancestors
        if not is_svm(value):
            for name, attribute in sorted(vars(value).items()):
                yield from _search_value(attribute, f"{path}.{name}", (*ancestors, value), visited_ids)
    else:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            yield from _search_value(item, f"{path}[{key!r}]", ancestors, visited_ids)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "__dict__") and any(hasattr(type(value), name) for name in ESTIMATOR_METHODS)
