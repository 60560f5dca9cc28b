"""Unpickling an estimator warns if another version of svmqp pickled it."""

import pickle
import warnings

import pytest
from sklearn.exceptions import InconsistentVersionWarning

import svmqp
from svmqp.estimators import SVC, LinearSVC

X = [[0.0], [1.0], [2.0], [3.0]]
LABELS = [0, 0, 1, 1]


@pytest.mark.parametrize("estimator_class", [SVC, LinearSVC])
def test_unpickling_other_version_warns_with_both_versions(estimator_class, monkeypatch):
    monkeypatch.setattr(svmqp, "__version__", "1.0")
    pickled = pickle.dumps(estimator_class().fit(X, LABELS))
    monkeypatch.setattr(svmqp, "__version__", "2.0")

    with pytest.warns(InconsistentVersionWarning, match=r"SVC .* svmqp 1\.0 .* svmqp 2\.0"):
        pickle.loads(pickled)


def test_unpickling_state_without_version_warns():
    state = SVC().fit(X, LABELS).__getstate__()
    del state["_svmqp_version"]

    with pytest.warns(InconsistentVersionWarning, match=r"svmqp 0\.2\.0 or earlier"):
        SVC().__setstate__(state)


def test_unpickling_same_version_does_not_warn():
    pickled = pickle.dumps(SVC().fit(X, LABELS))

    with warnings.catch_warnings(action="error"):
        restored = pickle.loads(pickled)

    assert restored.predict(X).tolist() == LABELS
