"""A calibrator, a threshold or a vote is listed as not checked, and fails if it reverses the SVM's order."""

import re

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingClassifier, VotingClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from svmqp.core.problem_options import ProblemOptions
from svmqp.models.loading import load_and_bind
from tests.support.model_data import get_finding
from tests.support.whole_models import make_class_split, make_regression_split

pytestmark = pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")


def fit_calibrator(split, **options):
    return CalibratedClassifierCV(SVC(), cv=3, **options).fit(split.X, split.y)


def list_calibrators(model):
    return [calibrator for fold in model.calibrated_classifiers_ for calibrator in fold.calibrators]


def assert_fails_by_order(report):
    assert (report.status, report.findings[0].id) == ("fail", "order")
    assert "labels differ" not in report.summary


def test_intact_calibrator_passes_and_lists_probabilities():
    split = make_class_split()

    report = split.verify(fit_calibrator(split))

    assert report.status == "pass"
    assert report.not_checked == ("probabilities",)
    assert report.summary.endswith("Not checked: the calibration of the probabilities.")
    assert "optimum_test_score" not in report.figures


def test_negated_sigmoids_fail_with_score_of_whole_model():
    split = make_class_split()
    model = fit_calibrator(split)
    for calibrator in list_calibrators(model):
        calibrator.a_ *= -1

    report = split.verify(model)

    assert_fails_by_order(report)
    assert report.figures["test_score"] == model.score(split.X_test, split.y_test) < 0.2


@pytest.mark.parametrize(("class_count", "ensemble"), [(2, True), (2, False), (3, True)])
def test_one_negated_sigmoid_fails(class_count, ensemble):
    split = make_class_split(class_count)
    model = fit_calibrator(split, ensemble=ensemble)
    list_calibrators(model)[-1].a_ *= -1

    assert_fails_by_order(split.verify(model))


def test_negated_temperature_fails():
    split = make_class_split(3)
    model = fit_calibrator(split, method="temperature", ensemble=False)
    list_calibrators(model)[0].beta_ *= -1

    assert_fails_by_order(split.verify(model))


def test_decreasing_isotonic_calibrator_fails():
    split = make_class_split()
    model = fit_calibrator(split, method="isotonic")
    decreasing = IsotonicRegression(increasing=False, out_of_bounds="clip").fit([-1, 1], [1, 0])
    model.calibrated_classifiers_[0].calibrators[0] = decreasing

    assert_fails_by_order(split.verify(model))


def test_calibrator_with_swapped_classes_fails():
    split = make_class_split()
    model = fit_calibrator(split, ensemble=False)
    model.classes_ = model.classes_[::-1]

    assert_fails_by_order(split.verify(model))


@pytest.mark.parametrize("ensemble", [True, False])
def test_sigmoid_reversed_by_fit_on_noise_is_undecided(ensemble):
    split = make_class_split(separation=0, seed=1)
    model = fit_calibrator(split, ensemble=ensemble)
    assert any(calibrator.a_ > 0 for calibrator in list_calibrators(model))

    report = split.verify(model)

    assert report.status == "undecided"
    assert get_finding(report, "order").message in report.summary


def test_negated_sigmoid_at_tiny_C_does_not_pass():
    split = make_class_split()
    model = CalibratedClassifierCV(SVC(C=1e-6), ensemble=False, cv=2).fit(split.X, split.y)
    calibrator = list_calibrators(model)[0]
    calibrator.a_ = abs(calibrator.a_)

    assert split.verify(model).status != "pass"


def test_svc_with_negated_probability_slope_fails():
    split = make_class_split(3)
    model = SVC(probability=True, random_state=0).fit(split.X, split.y)
    model._probA[1] *= -1

    assert_fails_by_order(split.verify(model))


def test_contradictions_are_counted_and_do_not_fail():
    split = make_class_split()
    model = SVC(probability=True, random_state=0).fit(split.X, split.y)
    model._probB += 5
    expected_count = np.sum(model.predict_proba(split.X_test).argmax(axis=1) != model.predict(split.X_test))

    report = split.verify(model)

    assert report.status == "pass"
    assert report.figures["test_contradictions"] == expected_count > 0
    assert f"{expected_count} of 30 test rows" in report.summary


def test_libsvm_file_with_negated_probability_slope_fails(train_libsvm):
    split = make_class_split()
    path = train_libsvm(split.X, split.y, "-b 1")
    assert split.verify(path, C=1).not_checked == ("probabilities",)
    path.write_text(re.sub("probA -", "probA ", path.read_text()))

    assert_fails_by_order(split.verify(path, C=1))


@pytest.mark.parametrize("class_count", [2, 3])
def test_libsvm_file_probabilities_match_libsvm(class_count, train_libsvm):
    from libsvm import svmutil

    split = make_class_split(class_count, separation=2)
    path = train_libsvm(split.X, split.y, "-b 1")
    _, _, expected = svmutil.svm_predict([], split.X_test, svmutil.svm_load_model(str(path)), "-b 1 -q")

    runner = load_and_bind(path, split.X, split.y, options=ProblemOptions(C=1)).runner

    assert runner.compute_probabilities(split.X_test) == pytest.approx(np.array(expected), abs=0.005)


def test_threshold_is_listed_and_passes():
    split = make_class_split()
    model = FixedThresholdClassifier(SVC(), threshold=0.9).fit(split.X, split.y)

    report = split.verify(model)

    assert (report.status, report.not_checked) == ("pass", ("threshold",))


def test_vote_with_swapped_label_encoder_fails():
    split = make_class_split()
    model = VotingClassifier([("first", SVC()), ("second", SVC(C=2))]).fit(split.X, split.y)
    model.le_.classes_ = model.le_.classes_[::-1]

    assert_fails_by_order(split.verify(model))


def test_stack_with_negated_final_estimator_fails():
    split = make_class_split()
    model = StackingClassifier([("svc", SVC())], cv=2).fit(split.X, split.y)
    model.final_estimator_.coef_ *= -1

    assert_fails_by_order(split.verify(model))


def test_regression_ensemble_with_negated_mean_fails():
    split = make_regression_split()
    model = BaggingRegressor(SVR(), n_estimators=2, random_state=0).fit(split.X, split.y)
    predict = model.predict
    model.predict = lambda X: 100 - predict(X)

    assert_fails_by_order(split.verify(model))


def test_negated_sigmoid_of_one_vs_rest_fails_although_other_classes_are_noise():
    split = make_class_split(3)
    split = split._replace(y=np.where(split.y == 0, 0, 1 + np.arange(len(split.y)) // 3 % 2), y_test=None)
    model = CalibratedClassifierCV(OneVsRestClassifier(SVC()), ensemble=False, cv=2).fit(split.X, split.y)
    list_calibrators(model)[0].a_ *= -1

    assert_fails_by_order(split.verify(model))


def test_intact_target_transformer_passes_as_checked():
    split = make_regression_split()
    model = TransformedTargetRegressor(SVR(), transformer=StandardScaler()).fit(split.X, split.y)

    report = split.verify(model)

    assert (report.status, report.not_checked) == ("pass", ())


def test_target_transformer_with_changed_inverse_fails():
    split = make_regression_split()
    model = TransformedTargetRegressor(SVR(), func=np.log, inverse_func=np.exp).fit(split.X, split.y)
    model.transformer_.inverse_func = lambda values: 1.01 * np.exp(values)

    report = split.verify(model)

    assert (report.status, report.findings[0].id) == ("fail", "targets")


def test_nan_probabilities_fail_without_label_count():
    split = make_class_split()
    model = fit_calibrator(split)
    for calibrator in list_calibrators(model):
        calibrator.a_ = np.nan

    report = split.verify(model)

    assert (report.status, report.findings[0].id) == ("fail", "probabilities")
    assert "labels differ" not in report.summary
