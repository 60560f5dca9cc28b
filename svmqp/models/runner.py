"""`ModelRunner`: the outputs of the whole model that was passed, computed by the model itself."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core.results.coverage import NotChecked


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ModelRunner:
    """Functions of raw rows, which have the type and the columns of `BoundModel.raw_data.X`.

    A function is None if the model has no such output. Each may raise whatever the model's code raises.

    Attributes
    ----------
    predict : callable
        Returns the model's final labels or regression targets.
    compute_values : callable or None
        Returns the model's final decision values, in its own shape and with its own signs.
    compute_probabilities : callable or None
        Returns the probabilities, with one column for each of `classes`.
    compute_svm_values : callable or None
        Returns the decision values that the model's SVM computes, with one column for each of the
        `DecisionModel.functions` that were bound, in their order and with their signs.
    classes : tuple
        The model's labels, in the order of its probability columns.
    following_steps : tuple of NotChecked
        The steps between the SVM and `predict`, other than a label mapping.
    precision : str
        The arithmetic of the outputs: "float64" or "float32".
    estimator : object or None
        The fitted Python object that these functions call, if there is one.
    """

    predict: Callable[[Any], np.ndarray]
    compute_values: Callable[[Any], FloatArray] | None = None
    compute_probabilities: Callable[[Any], FloatArray] | None = None
    compute_svm_values: Callable[[Any], FloatArray] | None = None
    classes: tuple[Any, ...] = ()
    following_steps: tuple[NotChecked, ...] = ()
    precision: str = "float64"
    estimator: Any = None

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)
