"""Small data sets with a test split, and wrappers that users write, for the tests of a model's outputs."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.preprocessing import LabelEncoder

from svmqp import verify_model


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def verify(self, model, **options):
        return verify_model(model, self.X, self.y, X_test=self.X_test, y_test=self.y_test, **options)


def make_class_split(class_count=2, separation=3.0, seed=0, row_count=60):
    """Return Gaussian classes whose centres are `separation` from the origin, with half as many test rows."""
    generator = np.random.default_rng(seed)
    y = np.arange(row_count * 3 // 2) % class_count
    X = generator.normal(size=(len(y), 3)) + separation * np.eye(3)[y]
    return Split(X[:row_count], y[:row_count], X[row_count:], y[row_count:])


def make_regression_split(seed=0):
    X, _, X_test, _ = make_class_split(separation=0, seed=seed)
    return Split(X, 50 + 5 * np.tanh(X[:, 0]), X_test, 50 + 5 * np.tanh(X_test[:, 0]))


class LabelEncodingClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y):
        self.encoder_ = LabelEncoder().fit(y)
        self.estimator_ = clone(self.estimator).fit(X, self.encoder_.transform(y))
        return self

    def predict(self, X):
        return self.encoder_.inverse_transform(self.estimator_.predict(X))
