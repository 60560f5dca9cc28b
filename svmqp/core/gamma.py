"""scikit-learn's named values of gamma."""

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix


def resolve_gamma(gamma: float | str, X: Matrix, weights: FloatArray | None = None) -> float:
    """Return a number unchanged, 1 / n_features for "auto", and 1 / (n_features · Var X) for "scale".

    Without `weights` the result is scikit-learn's, whose variance ignores the sample weights.
    """
    if not isinstance(gamma, str):
        return gamma
    feature_count = X.shape[1]
    if inputs.validate_choice("gamma", gamma, ("scale", "auto")) == "auto":
        return 1 / feature_count
    if weights is None:
        weights = np.ones(X.shape[0])
    variance = _compute_weighted_variance(X, weights)
    if not np.isfinite(variance):
        raise InputError(
            "the variance of X, which gamma='scale' needs, overflows float64; scale the features"
        )
    if variance > 0:
        return float(1 / (feature_count * variance))
    return 1.0


def _compute_weighted_variance(X: Matrix, weights: FloatArray) -> float:
    """Return the variance of all entries of X, such that a row of weight 2 counts as a repeated row."""
    entry_weights = weights / weights.sum() / X.shape[1]
    if inputs.is_sparse(X):
        return (entry_weights @ X.multiply(X)).sum() - (entry_weights @ X).sum() ** 2
    if (weights == weights[0]).all():
        return X.var()
    mean = (entry_weights @ X).sum()
    return (entry_weights @ (X - mean) ** 2).sum()
