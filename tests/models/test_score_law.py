"""The law that `test_score` is the score from calling the model, for every kind of model and any status."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier, VotingRegressor
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

from tests.support.model_files import write_libsvm_file, write_onnx_file
from tests.support.whole_models import LabelEncodingClassifier, make_class_split, make_regression_split


class ShiftedSVC(SVC):
    def predict(self, X):
        return np.roll(super().predict(X), 1)


BINARY_CLASSIFIERS = {
    "fixed threshold": lambda tol: FixedThresholdClassifier(SVC(tol=tol), threshold=0.5),
    "tuned threshold": lambda tol: TunedThresholdClassifierCV(SVC(tol=tol), cv=2, thresholds=3),
}
CLASSIFIERS = {
    "estimator": lambda tol: SVC(tol=tol),
    "indefinite kernel": lambda tol: SVC(tol=tol, kernel="sigmoid", gamma=2),
    "subclass": lambda tol: ShiftedSVC(tol=tol),
    "pipeline": lambda tol: make_pipeline(StandardScaler(), SVC(tol=tol)),
    "search": lambda tol: GridSearchCV(SVC(tol=tol), {"C": [1]}, cv=2),
    "label encoder": lambda tol: LabelEncodingClassifier(SVC(tol=tol)),
    "one-vs-one": lambda tol: OneVsOneClassifier(SVC(tol=tol)),
    "one-vs-rest": lambda tol: OneVsRestClassifier(SVC(tol=tol)),
    "calibrator": lambda tol: CalibratedClassifierCV(SVC(tol=tol), cv=2, method="isotonic"),
    "bagging": lambda tol: BaggingClassifier(SVC(tol=tol), n_estimators=2, random_state=0),
    "voting": lambda tol: VotingClassifier([("svc", SVC(tol=tol)), ("bayes", GaussianNB())]),
    "stacking": lambda tol: StackingClassifier([("svc", SVC(tol=tol))], cv=2),
    **BINARY_CLASSIFIERS,
}
REGRESSORS = {
    "estimator": lambda tol: SVR(tol=tol),
    "target transformer": lambda tol: TransformedTargetRegressor(
        SVR(tol=tol), func=np.reciprocal, inverse_func=np.reciprocal
    ),
    "voting": lambda tol: VotingRegressor([("first", SVR(tol=tol)), ("second", SVR(C=3))]),
}

law = settings(max_examples=3)
seeds = st.integers(0, 2**16)
class_counts = st.integers(2, 3)
tolerances = st.sampled_from([1e-3, 1.0])
# With no time, the verdict is undecided.
time_limits = st.sampled_from([None, 1e-9])


def assert_score(report, split, expected_score):
    assert report.figures["test_score"] == pytest.approx(expected_score, rel=1e-9)
    assert report.figures["test_rows"] == len(split.X_test)


def make_overlapping_split(class_count, seed):
    return make_class_split(class_count, separation=1.5, seed=seed, row_count=36)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@law
@given(seed=seeds, class_count=class_counts, tol=tolerances, time_limit=time_limits)
def test_classifier_score_is_accuracy_of_predict(kind, seed, class_count, tol, time_limit):
    split = make_overlapping_split(2 if kind in BINARY_CLASSIFIERS else class_count, seed)
    names = np.array(["b", "c", "a"])
    split = split._replace(y=names[split.y], y_test=names[split.y_test])
    model = CLASSIFIERS[kind](tol).fit(split.X, split.y)

    report = split.verify(model, time_limit=time_limit, diagnose=False)

    assert_score(report, split, np.mean(model.predict(split.X_test) == split.y_test))


@pytest.mark.parametrize("kind", REGRESSORS)
@law
@given(seed=seeds, tol=tolerances, time_limit=time_limits)
def test_regressor_score_is_error_of_predict(kind, seed, tol, time_limit):
    split = make_regression_split(seed)
    model = REGRESSORS[kind](tol).fit(split.X, split.y)

    report = split.verify(model, time_limit=time_limit, diagnose=False)

    assert_score(report, split, np.sqrt(np.mean((model.predict(split.X_test) - split.y_test) ** 2)))


@law
@given(seed=seeds, time_limit=time_limits)
def test_one_class_score_is_accuracy_of_predict(seed, time_limit):
    split = make_overlapping_split(2, seed)
    split = split._replace(y=None, y_test=2 * split.y_test - 1)
    model = OneClassSVM().fit(split.X)

    report = split.verify(model, time_limit=time_limit, diagnose=False)

    assert_score(report, split, np.mean(model.predict(split.X_test) == split.y_test))


@law
@given(seed=seeds, class_count=class_counts, time_limit=time_limits)
def test_libsvm_file_score_is_accuracy_of_svm_predict(seed, class_count, time_limit):
    from libsvm import svmutil

    split = make_overlapping_split(class_count, seed)
    with tempfile.TemporaryDirectory() as directory:
        path = write_libsvm_file(Path(directory), split.X, split.y)
        labels, _, _ = svmutil.svm_predict([], split.X_test, svmutil.svm_load_model(str(path)), "-q")

        report = split.verify(path, C=1, time_limit=time_limit, diagnose=False)

    assert_score(report, split, np.mean(labels == split.y_test))


@law
@given(seed=seeds, class_count=class_counts, tol=tolerances)
def test_onnx_score_is_accuracy_of_onnxruntime(seed, class_count, tol):
    from onnxruntime import InferenceSession

    split = make_overlapping_split(class_count, seed)
    model = make_pipeline(StandardScaler(), SVC(tol=tol)).fit(split.X, split.y)
    with tempfile.TemporaryDirectory() as directory:
        path = write_onnx_file(Path(directory), model, split.X)
        labels = InferenceSession(path).run(None, {"X": split.X_test.astype(np.float32)})[0]

        report = split.verify(path, C=1, diagnose=False)

    assert_score(report, split, np.mean(labels == split.y_test))
