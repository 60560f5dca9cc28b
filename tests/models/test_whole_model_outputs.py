"""The values and labels of the whole model must be near the optimum's, on the training and the test rows."""

import numpy as np
import pytest
from scipy.optimize import bisect
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, LinearSVC

import svmqp
from svmqp import verify_model
from svmqp.formats.models.onnx_runner import OnnxRunner
from tests.support.model_data import get_finding
from tests.support.whole_models import LabelEncodingClassifier, make_class_split, make_regression_split


class RangeFlippingSVC(SVC):
    """Predicts another class wherever the last feature is outside its training range."""

    def fit(self, X, y):
        self.max_feature_ = X[:, -1].max()
        return super().fit(X, y)

    def predict(self, X):
        labels = super().predict(X)
        return np.where(X[:, -1] > self.max_feature_, (labels + 1) % len(self.classes_), labels)


class NegatingPipeline(Pipeline):
    def decision_function(self, X):
        return -super().decision_function(X)


def move_test_rows_out_of_range(split):
    """Add a feature that is 0 in the training rows and 1 in the test rows."""
    return split._replace(
        X=np.pad(split.X, ((0, 0), (0, 1))), X_test=np.pad(split.X_test, ((0, 0), (0, 1)), constant_values=1)
    )


@pytest.mark.parametrize("class_count", [2, 3])
def test_subclass_that_flips_outside_training_range_fails_with_its_own_labels(class_count):
    split = move_test_rows_out_of_range(make_class_split(class_count, separation=8))
    model = RangeFlippingSVC(kernel="linear").fit(split.X, split.y)

    report = split.verify(model)

    assert (report.findings[0].id, report.findings[0].cause) == ("labels", "wrong")
    assert report.findings[0].figures["set"] == "test"
    assert report.summary.startswith(
        "30 of 30 test labels differ from the optimum's. The test accuracy is 0,"
    )
    assert report.figures["optimum_test_score"] == 1
    listed_row = report.details["changed"][0]
    assert listed_row["label"] == model.predict(split.X_test)[listed_row["row"]]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda split: GridSearchCV(SVC(), {"C": [1]}, cv=2).fit(split.X, split.y),
        lambda split: FrozenEstimator(SVC().fit(split.X, split.y)),
    ],
    ids=["search", "frozen"],
)
def test_outermost_wrapper_with_wrong_labels_fails(wrap):
    split = make_class_split()
    model = wrap(split)
    predict = model.predict
    model.predict = lambda X: 1 - predict(X)

    assert split.verify(model).findings[0].id == "labels"


@pytest.mark.parametrize("class_count", [2, 3])
def test_pipeline_with_negated_values_fails(class_count):
    split = make_class_split(class_count)
    model = NegatingPipeline([("scaler", StandardScaler()), ("svc", SVC())]).fit(split.X, split.y)

    assert split.verify(model).findings[0].id == "decision-values"


def test_label_encoder_with_swapped_classes_fails_in_user_labels():
    X, y, _, _ = make_class_split()
    y = np.array(["no", "yes"])[y]
    model = LabelEncodingClassifier(SVC()).fit(X, y)
    model.encoder_.classes_ = model.encoder_.classes_[::-1]

    report = verify_model(model, X, y)

    assert "row 0 gets 'yes', and should get 'no'" in report.findings[0].message


def test_cross_fitted_encoder_passes():
    X, y, _, _ = make_class_split(separation=1)
    X = X.round()
    model = make_pipeline(TargetEncoder(cv=StratifiedKFold(3)), SVC()).fit(X, y)

    assert verify_model(model, X, y, X_test=X).status == "pass"


def test_regressor_that_is_wrong_on_test_rows_reports_its_own_error():
    split = move_test_rows_out_of_range(make_regression_split())
    model = SVR().fit(split.X, split.y)
    predict = model.predict
    model.predict = lambda X: predict(X) + 7 * X[:, -1]

    report = split.verify(model)

    assert report.status == "fail"
    assert report.figures["test_value_error"] == pytest.approx(7, abs=0.01)


def test_exception_on_test_rows_fails_as_crash():
    split = make_class_split()
    model = SVC().fit(split.X, split.y)
    predict = model.predict
    model.predict = lambda X: predict(X).reshape(len(split.X))

    report = split.verify(model)

    assert "cannot predict the test rows" in report.findings[0].message
    assert "test_score" not in report.figures


def test_timeout_in_model_is_undecided():
    def raise_timeout(X):
        raise TimeoutError

    split = make_class_split()
    model = SVC().fit(split.X, split.y)
    model.predict = raise_timeout

    assert split.verify(model).status == "undecided"


@pytest.mark.parametrize("class_count", [2, 3])
def test_float32_runtime_that_changes_labels_fails_as_precision(class_count, export_onnx):
    split = make_class_split(class_count, separation=2, row_count=120)
    # These features are exact in float32, but their products cancel.
    X, X_test = ((rows * 4).round() / 4 + 2048 for rows in (split.X, split.X_test))
    path = export_onnx(svmqp.SVC(kernel="linear", C=2**-6).fit(X, split.y).to_sklearn(), X)
    runtime_labels = OnnxRunner(path).run(X_test).labels

    report = verify_model(path, X, split.y, X_test=X_test, y_test=split.y_test, C=2**-6)

    assert report.findings[0].cause == "precision"
    assert report.figures["test_score"] == np.mean(runtime_labels == split.y_test)
    finding = get_finding(report, "labels")
    assert finding.figures["model_labels"] == runtime_labels[list(finding.rows)].tolist()


@pytest.mark.parametrize("estimator", [SVC(C=1e-8, kernel="linear"), LinearSVC(C=1e-8)], ids=repr)
def test_flipped_labels_of_tiny_decision_values_fail_as_wrong(estimator):
    X = np.array([[-2], [-1], [1], [2], [-3], [-1.5], [1.5], [3]])
    y = np.sign(X[:, 0])
    model = clone(estimator).fit(X, y)

    report = verify_model(model, X, y, X_test=X, y_test=y, predictions=-model.predict(X))

    assert (report.findings[0].id, report.findings[0].cause) == ("labels", "wrong")


@pytest.mark.parametrize("class_count", [2, 3])
def test_rounding_that_changes_only_labels_fails_as_precision(class_count):
    split = make_class_split(class_count, separation=2)
    model = svmqp.SVC(kernel="linear").fit(split.X, split.y)
    # These rows are just on the side of class 1, by less than the error that tol makes negligible.
    start, end = (split.X[split.y == label].mean(axis=0) for label in (0, 1))
    boundary = bisect(lambda share: model.predict([start + share * (end - start)])[0] - 0.5, 0, 1)
    X_test = np.tile(start + (boundary + 1e-7) * (end - start), (5, 1))
    predict = model.predict
    model.predict = lambda X: predict(X - 2e-7 * (end - start))

    report = verify_model(model, split.X, split.y, X_test=X_test, tol=1e-3)

    assert (report.findings[0].id, report.findings[0].cause) == ("outputs", "precision")
    assert report.figures["test_changed"] == 5
    assert get_finding(report, "labels").figures["model_labels"][0] == 0
