"""`watch` names the winner that proved optima would select, or lists the winner as not checked."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC

import svmqp

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(48, 3))
TARGETS = X[:, 0] + 0.5 * GENERATOR.normal(size=48)
Y = (TARGETS > 0).astype(int)


def watch_search(search, y=Y):
    with svmqp.watch() as audit:
        search.fit(X, y)
    return audit.report


def score_with_support_penalty(estimator, rows, y):
    return estimator.score(rows, y) - 0.01 * estimator.n_support_.sum()


UNCHECKED_CANDIDATES = {
    "calibrator": (CalibratedClassifierCV(NuSVC(), ensemble=False, cv=2), "neg_log_loss"),
    "calibrated folds": (CalibratedClassifierCV(SVC(), cv=2), "accuracy"),
    "tuned threshold": (TunedThresholdClassifierCV(SVC(), cv=2, thresholds=3), None),
    "stacking": (StackingClassifier([("svm", SVC())], cv=2), None),
    "boosting": (AdaBoostClassifier(LinearSVC(C=100), n_estimators=2), None),
    "selector": (make_pipeline(SelectFromModel(LinearSVC()), LogisticRegression()), None),
    "L1 selector": (make_pipeline(SelectFromModel(LinearSVC(penalty="l1")), SVC()), None),
    "elimination": (RFE(LinearSVC(), n_features_to_select=2), None),
    "scorer of coefficients": (SVC(), score_with_support_penalty),
}


@pytest.mark.parametrize("name", UNCHECKED_CANDIDATES)
def test_search_score_that_depends_on_fitted_svm_is_not_checked(name):
    estimator, scoring = UNCHECKED_CANDIDATES[name]

    report = watch_search(GridSearchCV(estimator, {}, scoring=scoring, cv=2, refit=False))

    assert report.figures["winner_changed"] is None
    assert "search-winner" in report.not_checked
    assert "would have chosen" not in report.summary


def test_search_with_one_unchecked_candidate_names_no_winner():
    grid = {"svc": [SVC(C=0.01, tol=1.9), SVC(), CalibratedClassifierCV(SVC(), cv=2)]}

    report = watch_search(GridSearchCV(make_pipeline(SVC()), grid, cv=2, refit=False))

    assert report.findings[-1].figures["optimum_winner"] is None


def test_search_scorer_of_coefficients_still_scores_training_rows():
    search = GridSearchCV(SVC(), {}, scoring=score_with_support_penalty, cv=2, return_train_score=True)

    watch_search(search)

    assert np.isfinite(search.cv_results_["mean_train_score"]).all()


def test_search_with_rescored_candidates_has_no_unchecked_winner():
    report = watch_search(GridSearchCV(SVC(), {"C": [0.01, 1]}, cv=2, refit=False))

    assert report.figures["winner_changed"] is False
    assert "search-winner" not in report.not_checked


def test_halving_search_with_changed_elimination_is_not_checked():
    # At this tol the solver takes no step, so the candidate with the best optimum is eliminated first.
    grid = [{"C": [1], "tol": [100]}, {"C": [0.02, 0.03, 0.04]}]
    search = HalvingGridSearchCV(SVR(kernel="linear"), grid, cv=2, factor=2, random_state=0, refit=False)

    report = watch_search(search, TARGETS)

    assert report.figures["winner_changed"] is None
    assert "eliminated" in report.summary
