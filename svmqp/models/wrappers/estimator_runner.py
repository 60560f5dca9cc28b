"""Build the `ModelRunner` of an estimator."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from svmqp.core.results.coverage import NotChecked
from svmqp.models.estimators import call_estimator
from svmqp.models.runner import ModelRunner
from svmqp.models.wrappers.tracing import count_rows, suppress_side_effects


def build_estimator_runner(
    estimator: Any, sample_rows: Any, following_steps: tuple[NotChecked, ...] = ()
) -> ModelRunner:
    """Return the runner of a fitted SVM or of any wrapper of SVMs, which can predict `sample_rows`."""

    def bind_method(method_name: str) -> Callable[[Any], np.ndarray] | None:
        return partial(call_method, estimator, method_name) if hasattr(estimator, method_name) else None

    classes = getattr(estimator, "classes_", ())
    # With several targets, `classes_` is a list of arrays.
    is_single_target = not any(np.ndim(label) for label in classes)
    has_probabilities = is_single_target and _supports_method(estimator, "predict_proba", sample_rows)
    has_values = not following_steps or _supports_method(estimator, "decision_function", sample_rows)
    return ModelRunner(
        predict=partial(call_method, estimator, "predict"),
        compute_values=bind_method("decision_function") if has_values else None,
        estimator=estimator,
        compute_probabilities=bind_method("predict_proba") if has_probabilities else None,
        classes=tuple(np.asarray(classes).tolist()) if is_single_target else (),
        following_steps=following_steps,
    )


def call_method(estimator: Any, method_name: str, X: Any) -> np.ndarray:
    """Return the output of a method at all rows of X, with no side effect on X or on global state."""
    with suppress_side_effects():
        # A step may transform its input in place.
        return call_estimator(estimator, method_name, copy.deepcopy(X), np.arange(count_rows(X)))


def _supports_method(estimator: Any, method_name: str, sample_rows: Any) -> bool:
    """Return False also for a wrapper whose method delegates to an estimator that does not have it."""
    if not hasattr(estimator, method_name):
        return False
    try:
        call_method(estimator, method_name, sample_rows)
    except Exception as error:  # the check of this output reports any other error
        return not isinstance(error, AttributeError | NotImplementedError)
    return True
