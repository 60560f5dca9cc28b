"""`read_estimator`: a fitted SVM with scikit-learn's attributes as a `DecisionModel`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.compat.sklearn import is_fitted_by_libsvm
from svmqp.core.decision_model import DecisionModel
from svmqp.core.training_data import TrainingData
from svmqp.models.readers.estimator_types import (
    KERNEL_SVM_FORMULATIONS,
    LIBLINEAR_FORMULATIONS,
    SGD_FORMULATIONS,
    get_estimator_type,
)
from svmqp.models.readers.kernel_svm import read_kernel_svm
from svmqp.models.readers.linear_svm import read_linear_svm

_DEFAULT_TOL = 1e-3


def read_estimator(
    estimator: Any, training: TrainingData, predict_values: Callable[[np.ndarray], FloatArray]
) -> DecisionModel:
    """Return the model of a fitted estimator for which `get_estimator_type` is not None.

    Some attributes have a meaning only together with `training`, such as `support_` and SGD's `alpha`.
    `predict_values` returns the estimator's decision values at the training rows with the given indices.
    """
    estimator_type = get_estimator_type(estimator) or ""
    labels = tuple(estimator.classes_.tolist()) if training.classes else ()
    if estimator_type in KERNEL_SVM_FORMULATIONS:
        model = read_kernel_svm(estimator, estimator_type, labels, training, predict_values)
    else:
        model = read_linear_svm(estimator, estimator_type, labels, training)
    convergence = _read_convergence(estimator, len(model.functions))
    balances_by_sample_weight = estimator_type in LIBLINEAR_FORMULATIONS
    return model.replace(
        functions=[
            function.replace(converged=converged)
            for function, converged in zip(model.functions, convergence, strict=True)
        ],
        class_weights=_read_class_weights(estimator, labels, training, balances_by_sample_weight),
        balances_by_sample_weight=balances_by_sample_weight,
        ignores_class_weights=estimator_type == "NuSVC" and is_fitted_by_libsvm(estimator),
        tolerance=model.tolerance.replace(
            tol=_read_tol(estimator, estimator_type), precision=_read_precision(estimator)
        ),
    )


def _read_class_weights(
    estimator: Any, labels: tuple[Any, ...], training: TrainingData, balances_by_sample_weight: bool
) -> FloatArray | None:
    """Return the weight of each of `labels`, or None if the estimator has no `class_weight`."""
    class_weight = getattr(estimator, "class_weight", None)
    if class_weight is None or not labels:
        return None
    if hasattr(estimator, "class_weight_"):
        return estimator.class_weight_
    if not isinstance(class_weight, str):
        # scikit-learn accepts the weights of classes that do not occur in y.
        class_weight = {
            label: weight
            for label, weight in class_weight.items()
            if training.find_class_index(label) is not None
        }
    class_weights = np.asarray(training.compute_class_weights(class_weight, balances_by_sample_weight))
    return class_weights[training.match_model_labels(labels)]


def _read_tol(estimator: Any, estimator_type: str) -> float:
    """Return the estimator's `tol`, unvalidated because an option may override it."""
    if estimator_type in SGD_FORMULATIONS:
        # SGD's `tol` bounds the change of the loss between epochs, and implies no accuracy.
        return _DEFAULT_TOL
    return getattr(estimator, "tol", _DEFAULT_TOL)


def _read_precision(estimator: Any) -> str:
    if is_fitted_by_libsvm(estimator):
        return "float32-kernel"
    coef = estimator.dual_coef_ if hasattr(estimator, "dual_coef_") else estimator.coef_
    if getattr(coef, "dtype", None) == np.float32:
        return "float32"
    return "float64"


def _read_convergence(estimator: Any, function_count: int) -> list[bool | None]:
    """Return False for each function that may have stopped at `max_iter`, and None for the others.

    No entry is True, because scikit-learn's solvers do not report that they converged.
    """
    max_iterations = getattr(estimator, "max_iter", None)
    iteration_counts = np.reshape(getattr(estimator, "n_iter_", 0), -1)
    if max_iterations is not None and max_iterations >= 0 and len(iteration_counts) in (1, function_count):
        reached_limit = iteration_counts >= max_iterations
    else:
        reached_limit = np.array([bool(getattr(estimator, "fit_status_", 0))])
    return [False if reached else None for reached in np.broadcast_to(reached_limit, function_count)]
