"""Recover the inverse target transformation that a TransformedTargetRegressor had after its fit."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.models.wrappers.discovery import NestedSVM
from svmqp.models.wrappers.steps import is_pass_through
from svmqp.models.wrappers.tracing import suppress_side_effects

_SAME_TARGET_TOLERANCE = 1e-9


def recover_target_inverse(
    nested_svm: NestedSVM, y: Any, svm_y: Any
) -> Callable[[FloatArray], FloatArray] | None:
    """Return the inverse of a transformer that is refitted on `y`, if it reproduces the SVM's `svm_y`.

    Return None unless one TransformedTargetRegressor is the only step after the SVM.
    """
    from sklearn.base import clone
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.dummy import DummyRegressor

    steps = [ancestor for ancestor in nested_svm.ancestors if not is_pass_through(ancestor)]
    if [type(step) for step in steps] != [TransformedTargetRegressor] or np.size(y) != np.size(svm_y):
        return None
    y = np.asarray(y).reshape(-1, 1)
    try:
        with suppress_side_effects():
            transformer = clone(steps[0]).set_params(regressor=DummyRegressor()).fit(y, y).transformer_
            transformed_y = np.ravel(transformer.transform(y))
    except Exception:  # the user's transformer may raise anything, and the step is then not checked
        return None
    if not np.allclose(transformed_y, np.ravel(svm_y), rtol=_SAME_TARGET_TOLERANCE, atol=0):
        return None

    def invert_targets(values: FloatArray) -> FloatArray:
        with suppress_side_effects():
            return np.ravel(transformer.inverse_transform(values[:, None]))

    return invert_targets
