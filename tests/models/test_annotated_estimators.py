"""Estimators whose annotations name a type that is imported only for type checkers."""

from typing import TYPE_CHECKING

import numpy as np
import pytest
from sklearn import svm
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmqp

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

SAMPLE_WEIGHTS = 1 + np.arange(80) % 3


class AnnotatedSubclass(svm.SVC):
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None):
        return super().fit(X, y, sample_weight)

    def predict(self, X: ArrayLike) -> ArrayLike:
        return super().predict(X)


# With the name of scikit-learn's class, the annotated methods themselves are intercepted.
SameNameSVC = type("SVC", (AnnotatedSubclass,), {})


class AnnotatedWrapper(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None):
        self.estimator_ = clone(self.estimator).fit(X, y, sample_weight)
        return self

    def predict(self, X: ArrayLike) -> ArrayLike:
        return self.estimator_.predict(X)


ESTIMATORS = [AnnotatedSubclass(), SameNameSVC(), AnnotatedWrapper(SameNameSVC())]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
class TestAnnotatedEstimator:
    def test_watch_verifies_fit(self, estimator, sample_data):
        with svmqp.watch() as audit:
            clone(estimator).fit(sample_data.X, sample_data.binary_labels, SAMPLE_WEIGHTS)

        assert [part.status for part in audit.report.parts] == ["pass"]

    def test_watch_rescores_search(self, estimator, sample_data):
        with svmqp.watch() as audit:
            GridSearchCV(estimator, {}, cv=2).fit(sample_data.X, sample_data.binary_labels)

        assert [f.figures["winner_changed"] for f in audit.report.findings if f.id == "winner"] == [False]

    def test_verify_model_passes(self, estimator, sample_data):
        arguments = (sample_data.X, sample_data.binary_labels, SAMPLE_WEIGHTS)

        assert svmqp.verify_model(clone(estimator).fit(*arguments), *arguments).status == "pass"

    def test_verify_model_in_weighted_pipeline_passes(self, estimator, sample_data):
        X = sample_data.X
        y = sample_data.binary_labels
        pipeline = make_pipeline(StandardScaler(), clone(estimator))
        step_name = pipeline.steps[-1][0]
        pipeline.fit(X, y, **{f"{step_name}__sample_weight": SAMPLE_WEIGHTS})

        assert svmqp.verify_model(pipeline, X, y, SAMPLE_WEIGHTS).status == "pass"
