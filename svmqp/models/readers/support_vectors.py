"""The training row of each of a kernel estimator's support vectors.

`support_` has two conventions, which differ if a sample weight is 0. It may index all rows of X. Or it may
index only the rows of positive weight, because scikit-learn's LIBSVM removes the others before it trains.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.compat.sklearn import is_fitted_by_libsvm
from svmqp.core.decision_model import DecisionModel
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.core.training_data import NotTrainingDataError, TrainingData
from svmqp.models import matching

# The decision values that tell the conventions apart are compared on this many rows, with this tolerance
# relative to the largest value.
_COMPARED_ROW_COUNT = 50
_VALUE_TOLERANCE = 1e-6


def attach_support_vectors(
    model: DecisionModel,
    estimator: Any,
    training: TrainingData,
    predict_values: Callable[[np.ndarray], FloatArray],
) -> DecisionModel:
    """Return `model` with the estimator's `vectors`, and with `vector_rows` if `support_` gives them.

    If the stored vectors differ from the rows that `support_` names, as when X is in another order,
    `vector_rows` stays None and `bind_model` searches X for them.
    """
    support = np.asarray(estimator.support_, dtype=int)
    candidate_rows = _list_candidate_rows(estimator, support, training)
    if model.is_precomputed:
        if not candidate_rows:
            raise NotTrainingDataError(f"support_ names row {support.max()}, and X has {training.n} rows")
        return _select_rows_by_values(model, candidate_rows, training, predict_values)
    feature_count = training.X.shape[1]
    if not len(support):
        return model.replace(stored_vectors=np.zeros((0, feature_count)), vector_rows=support)
    vectors = inputs.validate_matrix("support_vectors_", estimator.support_vectors_)
    if vectors.shape != (len(support), feature_count):
        raise InputError(
            f"support_vectors_ has shape {vectors.shape}, but support_ has {len(support)} entries and X has "
            f"{feature_count} features"
        )
    for rows in candidate_rows:
        distance = float(matching.compute_match_distances(vectors, training.X, rows).max())
        if distance <= matching.MAX_MATCH_DISTANCE:
            tolerance = SolverTolerance(promise=Promise(feature_roundoff=distance))
            return model.replace(stored_vectors=vectors, vector_rows=rows, tolerance=tolerance)
    is_float32 = estimator.support_vectors_.dtype == np.float32
    return model.replace(stored_vectors=vectors, vector_roundoff=FLOAT32_ROUNDOFF if is_float32 else 0.0)


def _list_candidate_rows(estimator: Any, support: np.ndarray, training: TrainingData) -> list[np.ndarray]:
    """Return the rows that `support` means in each convention in which it is in range, the likelier first."""
    conventions = [np.arange(training.n), np.flatnonzero(training.weights > 0)]
    if is_fitted_by_libsvm(estimator):
        conventions.reverse()
    return [rows[support] for rows in conventions if ((support >= 0) & (support < len(rows))).all()]


def _select_rows_by_values(
    model: DecisionModel,
    candidate_rows: list[np.ndarray],
    training: TrainingData,
    predict_values: Callable[[np.ndarray], FloatArray],
) -> DecisionModel:
    """Return `model` with the rows that reproduce the estimator's decision values.

    A precomputed kernel stores no vectors that could be compared with X. LIBSVM predicts with the columns
    `support_` even where it trained on other rows. So other rows than the likelier ones are accepted only if
    a fit could also have selected them.
    """
    default_model = _set_precomputed_rows(model, candidate_rows[0])
    if np.array_equal(candidate_rows[0], candidate_rows[-1]) or not _can_be_support(
        candidate_rows[-1], training
    ):
        return default_model
    alternative_model = _set_precomputed_rows(model, candidate_rows[-1])
    rows = np.linspace(0, training.n - 1, min(training.n, _COMPARED_ROW_COUNT)).astype(int)
    try:
        estimator_values = predict_values(rows)
    except Exception:  # the estimator's own code; the check of its decision values reports the exception
        return default_model
    for candidate_model in (default_model, alternative_model):
        if _are_values_equal(candidate_model.compute_values(training.X[rows]), estimator_values):
            return candidate_model
    return default_model


def _set_precomputed_rows(model: DecisionModel, rows: np.ndarray) -> DecisionModel:
    return model.replace(stored_vectors=rows[:, None] + 1.0, vector_rows=rows)


def _can_be_support(rows: np.ndarray, training: TrainingData) -> bool:
    """Return whether `rows` have positive weights and are grouped by class, as LIBSVM's support is."""
    return bool(training.weights[rows].all() and (np.diff(training.class_indices[rows]) >= 0).all())


def _are_values_equal(values: FloatArray, expected: FloatArray) -> bool:
    if values.shape != expected.shape:
        return False
    return bool(np.abs(values - expected).max() <= _VALUE_TOLERANCE * np.abs(expected).max())
