"""With metadata routing on, `sample_weight` reaches `fit` and `score` as it does in scikit-learn's SVMs."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn import svm
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import KFold, cross_val_score, cross_validate

import svmqp

SUPERVISED_NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "LinearSVC", "LinearSVR"]
GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(60, 2))
LABELS = (X[:, 0] + GENERATOR.normal(size=60) > 0).astype(int)
WEIGHTS = GENERATOR.uniform(0.2, 3, size=60)
FOLDS = KFold(2)


@pytest.fixture(autouse=True)
def metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("name", [*SUPERVISED_NAMES, "OneClassSVM"])
@pytest.mark.parametrize("method", ["fit", "score"])
def test_get_metadata_routing_consumes_same_metadata_as_sklearn(name, method):
    expected = getattr(svm, name)().get_metadata_routing().consumes(method, ["sample_weight"])

    assert getattr(svmqp, name)().get_metadata_routing().consumes(method, ["sample_weight"]) == expected


@pytest.mark.parametrize("name", SUPERVISED_NAMES)
def test_cross_val_score_routes_sample_weight_to_fit_and_score(name):
    estimator = getattr(svmqp, name)()
    expected = [
        estimator.fit(X[train], LABELS[train], WEIGHTS[train]).score(X[test], LABELS[test], WEIGHTS[test])
        for train, test in FOLDS.split(X)
    ]

    scores = cross_val_score(estimator, X, LABELS, cv=FOLDS, params={"sample_weight": WEIGHTS})

    assert_allclose(scores, expected)


def test_cross_validate_one_class_routes_sample_weight_to_fit():
    result = cross_validate(
        svmqp.OneClassSVM(),
        X,
        cv=FOLDS,
        scoring=lambda estimator, X: estimator.upper_,
        params={"sample_weight": WEIGHTS},
    )

    expected = [svmqp.OneClassSVM().fit(X[train], None, WEIGHTS[train]).upper_ for train, _ in FOLDS.split(X)]
    assert_allclose(result["test_score"], expected)


def test_cross_val_score_auto_requests_disabled_raises():
    with sklearn.config_context(enable_metadata_auto_requests=False), pytest.raises(UnsetMetadataPassedError):
        cross_val_score(svmqp.SVC(), X, LABELS, params={"sample_weight": WEIGHTS})
