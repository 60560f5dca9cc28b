"""Record the rows that reach each SVM while its wrapper predicts."""

import copy
import dataclasses
import random
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.models.interception import (
    PREDICTION_METHODS,
    AbortCall,
    InterceptedCall,
    intercept_calls_sequentially,
)
from svmqp.models.row_sets import select_rows
from svmqp.models.wrappers.discovery import NestedSVM

# The rows that each SVM received, by the SVM's path. They have the type that the previous step gave them.
type SVMInputs = dict[str, Any]


def trace_svm_inputs(
    wrapper: Any, X: Any, svms: Collection[NestedSVM], *, skip_predictions: bool = False
) -> SVMInputs:
    """Call `wrapper.predict(X)` until each of `svms` has been called, and return what they received.

    An SVM that `predict` never calls has no entry. With `skip_predictions` each SVM predicts only its first
    row and repeats the result, so the input of an SVM that takes another's output is not the real one.
    """
    paths_by_id = {id(nested_svm.svm): nested_svm.path for nested_svm in svms}
    svm_inputs: SVMInputs = {}

    def record_input(call: InterceptedCall) -> Any:
        if call.name not in PREDICTION_METHODS or id(call.estimator) not in paths_by_id:
            return call.run()
        svm_inputs.setdefault(paths_by_id[id(call.estimator)], call.get_arguments().get("X"))
        if len(svm_inputs) == len(paths_by_id):
            raise AbortCall
        if skip_predictions:
            return _repeat_first_prediction(call)
        return call.run()

    with suppress(AbortCall), suppress_side_effects(), intercept_calls_sequentially(record_input):
        # A step may transform its input in place.
        wrapper.predict(copy.deepcopy(X))
    return svm_inputs


def _repeat_first_prediction(call: InterceptedCall) -> np.ndarray:
    rows = call.get_arguments()["X"]
    first_row = select_rows(rows, np.zeros(1, dtype=int))
    prediction = dataclasses.replace(call, args=(call.estimator, first_row), kwargs={}).run()
    return np.repeat(prediction, count_rows(rows), axis=0)


def count_rows(X: Any) -> int:
    """Return the number of rows of an array, a table or a list."""
    if getattr(X, "shape", ()):
        return int(X.shape[0])
    if isinstance(X, list | tuple):
        return len(X)
    raise InputError(f"X must be a table or a list of rows, not {format_value(X)}")


@contextmanager
def suppress_side_effects() -> Iterator[None]:
    """Run the user's estimator without repeating its warnings or advancing the global random states."""
    numpy_state = np.random.get_state()
    python_state = random.getstate()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
