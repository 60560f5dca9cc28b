"""`bind_estimator`: a fitted estimator, bound to the arguments of its `fit` and with its own predictions."""

import copy
import warnings
from functools import partial
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.compat.sklearn import get_internal_dual_coef, get_sigmoids
from svmqp.core.decision_model import DecisionModel
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.results.base import CheckResult
from svmqp.core.results.binding import FailureHint, ShiftedSupportIndices
from svmqp.core.training_data import NotTrainingDataError, TrainingData
from svmqp.models.binding import bind_model
from svmqp.models.bound_model import BoundModel
from svmqp.models.raw_data import RawData
from svmqp.models.readers.estimator import read_estimator
from svmqp.models.readers.estimator_types import (
    ESTIMATOR_FORMULATIONS,
    get_estimator_type,
    has_callable_kernel,
    is_fitted,
)
from svmqp.models.readers.linear_svm import compute_value_scale
from svmqp.models.row_sets import RowSet, select_rows

_MAX_SHIFTED_ROWS = 5
_MAX_SUSPECT_ROWS = 8


def bind_estimator(estimator: Any, data: RawData, options: ProblemOptions) -> BoundModel:
    """Read and bind an estimator for which `get_estimator_type` is not None."""
    estimator_type = get_estimator_type(estimator) or ""
    name = type(estimator).__name__
    if not is_fitted(estimator):
        raise InputError(f"this {name} is not fitted; call its fit method first")
    task = ESTIMATOR_FORMULATIONS[estimator_type].task
    training = _build_training_data(estimator, task, data)
    model = read_estimator(estimator, training, partial(compute_estimator_values, estimator, data.X))
    if _is_svmqp_estimator(estimator):
        # Its gamma="scale" takes the sample weights into account.
        options = options.with_numeric_gamma(training.X, training.weights)
    value_scale = compute_value_scale(estimator, estimator_type, training)

    sigmoids = get_sigmoids(estimator)
    if model.labels and len(sigmoids) == len(model.functions):
        model = model.replace(sigmoids=sigmoids)

    def predict_values(row_set: RowSet) -> FloatArray:
        return compute_estimator_values(estimator, row_set.get_matrix(data), row_set.indices)

    def predict_labels(row_set: RowSet) -> np.ndarray:
        return call_estimator(estimator, "predict", row_set.get_matrix(data), row_set.indices)

    options = _drop_kernel_function(options, estimator)
    bound_model = bind_model(model, training, options, name, predict_values, value_scale)
    hints = set(bound_model.failure_hints)
    if data.weights is None:
        hints.add(FailureHint.NO_SAMPLE_WEIGHTS)
    return bound_model.replace(
        # With break_ties, the sum of the decision values decides a tied vote.
        tie_order=() if getattr(estimator, "break_ties", False) else bound_model.tie_order,
        transform_input=partial(_transform_input, estimator, data.X),
        mandatory_check_rows=_find_suspect_rows(estimator, bound_model.support_rows),
        predict_labels=None if task == "regression" else predict_labels,
        binding_checks=(*bound_model.binding_checks, *_check_support_indices(estimator, model)),
        failure_hints=tuple(hint for hint in FailureHint if hint in hints),
    )


def call_estimator(estimator: Any, method_name: str, X: Any, rows: np.ndarray) -> np.ndarray:
    """Return the output of one of the estimator's methods at some rows of X."""
    X = select_rows(X, rows)
    has_dense_vectors = isinstance(getattr(estimator, "support_vectors_", None), np.ndarray)
    if has_dense_vectors and not has_callable_kernel(estimator):
        # A model that was fitted on dense rows rejects sparse ones, but the user may only have a sparse file.
        X = inputs.to_dense(X)
    with warnings.catch_warnings():
        # The column names were already compared, and an array in place of a DataFrame is no fault.
        warnings.filterwarnings("ignore", message="X (does not have valid|has) feature names")
        return np.asarray(inputs.to_dense(getattr(estimator, method_name)(X)))


def compute_estimator_values(estimator: Any, X: Any, rows: np.ndarray) -> FloatArray:
    """Return the estimator's decision values at some rows of X, with one column for each function."""
    values = call_estimator(with_pairwise_values(estimator), get_value_method_name(estimator), X, rows)
    return values.astype(float).reshape(len(rows), -1)


def with_pairwise_values(estimator: Any) -> Any:
    """Return `estimator`, or a shallow copy whose `decision_function` has a column for each class pair."""
    if getattr(estimator, "decision_function_shape", "ovo") == "ovo" or len(estimator.classes_) <= 2:
        return estimator
    estimator = copy.copy(estimator)
    estimator.decision_function_shape = "ovo"
    return estimator


def get_value_method_name(estimator: Any) -> str:
    return "decision_function" if hasattr(estimator, "decision_function") else "predict"


def _is_svmqp_estimator(estimator: Any) -> bool:
    return any(ancestor.__module__.startswith("svmqp.") for ancestor in type(estimator).__mro__)


def _build_training_data(estimator: Any, task: str, data: RawData) -> TrainingData:
    training = TrainingData.from_arrays(
        task, _transform_input(estimator, data.X, data.X), data.y, data.weights
    )
    training = training.replace(user_label_by_model_label=data.user_label_by_model_label)
    _validate_training_shape(estimator, training)
    if data.X_test is None:
        return training
    return training.with_test_data(_transform_input(estimator, data.X, data.X_test, "X_test"), data.y_test)


def _transform_input(estimator: Any, X_fit: Any, X: Any, name: str = "X") -> Matrix:
    """Return the estimator's input X as rows of its problem: for a callable kernel, K(X, X_fit)."""
    _validate_column_names(estimator, X, name)
    if has_callable_kernel(estimator):
        # scikit-learn passes X to the function unchanged, so its rows may be strings or graphs.
        row_count = X_fit.shape[0] if hasattr(X_fit, "shape") else len(X_fit)
        limits.enforce_limit(
            "rows with a callable kernel", row_count, limits.MAX_STORED_GRAM_ROWS, "use a built-in kernel"
        )
        X = inputs.to_dense(estimator.kernel(X, X_fit))
    return inputs.validate_matrix(name, X)


def _validate_column_names(estimator: Any, X: Any, name: str) -> None:
    fitted_names = getattr(estimator, "feature_names_in_", None)
    if fitted_names is None or not hasattr(X, "columns") or list(X.columns) == list(fitted_names):
        return
    message = (
        f"the model was fitted on the columns {format_value(list(fitted_names))}, "
        f"and {name} has {format_value(list(X.columns))}"
    )
    if name == "X":
        raise NotTrainingDataError(message)
    raise InputError(message)


def _validate_training_shape(estimator: Any, training: TrainingData) -> None:
    row_count = getattr(estimator, "shape_fit_", (None,))[0]
    if row_count not in (None, training.n):
        raise NotTrainingDataError(f"it had {row_count} rows, and X has {training.n}")
    if has_callable_kernel(estimator) or getattr(estimator, "kernel", "") == "precomputed":
        return
    feature_count = getattr(estimator, "n_features_in_", None)
    if feature_count not in (None, training.X.shape[1]):
        raise NotTrainingDataError(f"it had {feature_count} features, and X has {training.X.shape[1]}")


def _drop_kernel_function(options: ProblemOptions, estimator: Any) -> ProblemOptions:
    """Remove the option `kernel` if it is the estimator's own function, which is read as a Gram matrix."""
    if not has_callable_kernel(estimator):
        return options
    if options.kernel in (estimator.kernel, kernels.Function(estimator.kernel)):
        return options.replace(kernel=None)
    return options


def _check_support_indices(estimator: Any, model: DecisionModel) -> tuple[CheckResult, ...]:
    """Return a result if `support_` does not index the rows of X."""
    if model.vector_rows is None:
        return ()
    shifted_rows = model.vector_rows[model.vector_rows != np.asarray(estimator.support_)]
    if not len(shifted_rows):
        return ()
    return (ShiftedSupportIndices(rows=tuple(shifted_rows[:_MAX_SHIFTED_ROWS].tolist())),)


def _find_suspect_rows(estimator: Any, support_rows: np.ndarray) -> list[int]:
    """Return the rows at which `dual_coef_` differs most from the private copy that `predict` uses."""
    if not len(support_rows):
        return []
    internal_coef = get_internal_dual_coef(estimator)
    if internal_coef is None:
        return []
    internal_coef = inputs.to_dense(internal_coef)
    public_coef = inputs.to_dense(estimator.dual_coef_)
    if public_coef.shape != internal_coef.shape or public_coef.shape[-1] != len(support_rows):
        return []
    sign = -1 if len(getattr(estimator, "classes_", ())) == 2 else 1
    differences = abs(public_coef - sign * internal_coef).max(axis=0)
    worst_columns = np.argsort(-differences)[:_MAX_SUSPECT_ROWS]
    return support_rows[worst_columns[differences[worst_columns] != 0]].tolist()
