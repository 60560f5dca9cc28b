"""The fitted attributes of SVC, NuSVC, SVR, NuSVR and OneClassSVM."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.compat.sklearn import get_fitted_gamma, is_fitted_by_libsvm
from svmqp.core import libsvm_layout
from svmqp.core.decision_model import (
    DecisionFunction,
    DecisionModel,
    Tool,
    convert_to_w,
    renumber_classes,
    stores_w_as_vectors,
)
from svmqp.core.training_data import TrainingData
from svmqp.models.readers.estimator_types import KERNEL_SVM_FORMULATIONS, has_callable_kernel
from svmqp.models.readers.fitted_classes import find_fitted_class_indices
from svmqp.models.readers.support_vectors import attach_support_vectors


def read_kernel_svm(
    estimator: Any,
    estimator_type: str,
    labels: tuple[Any, ...],
    training: TrainingData,
    predict_values: Callable[[np.ndarray], FloatArray],
) -> DecisionModel:
    """Return the estimator's problem and functions. The arguments are as in `read_estimator`."""
    formulation = KERNEL_SVM_FORMULATIONS[estimator_type]
    training_class_indices = training.match_model_labels(labels) if labels else []
    kernel = _read_kernel(estimator, training.X)
    parameters = {name: getattr(estimator, name) for name in formulation.parameters}
    model = DecisionModel(
        tool=Tool.ESTIMATOR,
        task=formulation.task,
        parameters={"formulation": formulation.name, "kernel": kernel, **parameters},
        functions=_read_functions(estimator, training, training_class_indices),
        labels=labels,
    )
    model = model.replace(functions=_attach_prediction_functions(model.functions, estimator))
    if stores_w_as_vectors(kernel, model.functions):
        return model.replace(functions=convert_to_w(model.functions, estimator.support_vectors_))
    model = attach_support_vectors(model, estimator, training, predict_values)
    if len(labels) > 2 and model.vector_rows is not None and not is_fitted_by_libsvm(estimator):
        # oneDAL may list the vectors in the order of X, so their rows determine their classes.
        functions = _read_functions(estimator, training, training_class_indices, model.vector_rows)
        return model.replace(functions=_attach_prediction_functions(functions, estimator))
    return model


def _attach_prediction_functions(
    functions: Sequence[DecisionFunction], estimator: Any
) -> list[DecisionFunction]:
    """Add the w or the high-precision f with which svmqp's estimators predict where `dual_coef_` cancels."""
    w_by_index = getattr(estimator, "_w_by_function_index", {})
    precise_functions = getattr(estimator, "_precise_functions", {})
    return [
        function.replace(w=w_by_index.get(index), precise_function=precise_functions.get(index))
        for index, function in enumerate(functions)
    ]


def _read_kernel(estimator: Any, X: Matrix) -> kernels.Kernel:
    if has_callable_kernel(estimator):
        # The training data then holds the function's values.
        return kernels.Precomputed()
    kernel = getattr(estimator, "kernel", "linear")
    if not isinstance(kernel, str) or kernel in ("linear", "precomputed"):
        return kernels.as_kernel(kernel)
    name = inputs.validate_choice("the estimator's kernel", kernel, kernels.KERNEL_CLASSES)
    gamma = estimator.gamma
    if isinstance(gamma, str):
        gamma = get_fitted_gamma(estimator) or _compute_named_gamma(gamma, X)
    if gamma == 0:
        raise InputError("svmqp cannot verify a model with gamma=0, which makes the kernel constant")
    return kernels.make_kernel(name, gamma=gamma, coef0=estimator.coef0, degree=estimator.degree)


def _compute_named_gamma(name: str, X: Matrix) -> float:
    """Return the number that scikit-learn uses for gamma="scale" or gamma="auto"."""
    if inputs.validate_choice("the estimator's gamma", name, ("scale", "auto")) == "auto":
        return 1 / X.shape[1]
    variance = X.multiply(X).mean() - X.mean() ** 2 if inputs.is_sparse(X) else X.var()
    if not variance:
        return 1.0
    return 1 / (X.shape[1] * variance)


def _read_functions(
    estimator: Any,
    training: TrainingData,
    training_class_indices: Sequence[int],
    vector_rows: np.ndarray | None = None,
) -> list[DecisionFunction]:
    """Return the functions of `dual_coef_` and `intercept_`.

    The vectors are taken to be grouped by class, unless the labels of `vector_rows` show another order.
    """
    vector_count = len(estimator.support_)
    class_count = len(training_class_indices)
    dual_coef = inputs.to_float_array("dual_coef_", inputs.to_dense(estimator.dual_coef_))
    biases = inputs.to_float_array("intercept_", estimator.intercept_).reshape(-1)
    has_all_functions = len(biases) >= libsvm_layout.count_class_pairs(class_count)
    fitted_class_indices = find_fitted_class_indices(training, training_class_indices, has_all_functions)
    coefs_per_vector = max(1, len(fitted_class_indices) - 1)
    function_count = libsvm_layout.count_class_pairs(coefs_per_vector + 1)
    if dual_coef.size != coefs_per_vector * vector_count or len(biases) != function_count:
        raise InputError(
            f"dual_coef_ has shape {dual_coef.shape} and intercept_ has {len(biases)} entries, which does "
            f"not match {vector_count} support vectors of {class_count} classes; if the estimator was fitted "
            "with sample_weight, give it too"
        )
    vector_classes = np.zeros(0, dtype=int)
    if class_count > 2:
        vector_classes = _read_vector_classes(estimator, len(fitted_class_indices))
    if vector_rows is not None:
        fitted_training_indices = [
            training_class_indices[class_index] for class_index in fitted_class_indices
        ]
        row_classes = np.searchsorted(fitted_training_indices, training.class_indices[vector_rows])
        if np.array_equal(np.sort(row_classes), vector_classes):
            vector_classes = row_classes
    dual_coef = dual_coef.reshape(coefs_per_vector, vector_count)
    functions = libsvm_layout.unpack_sklearn_functions(dual_coef, vector_classes, biases, class_count)
    return renumber_classes(functions, fitted_class_indices)


def _read_vector_classes(estimator: Any, fitted_class_count: int) -> np.ndarray:
    class_sizes = np.asarray(estimator.n_support_, dtype=int)[:fitted_class_count]
    vector_count = len(estimator.support_)
    if class_sizes.sum() != vector_count or (class_sizes < 0).any():
        raise InputError(
            f"n_support_ adds up to {class_sizes.sum()}, but there are {vector_count} support vectors"
        )
    return libsvm_layout.expand_class_sizes(class_sizes)
