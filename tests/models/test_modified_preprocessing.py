"""A step before the SVM that was modified after the fit must not be replaced by its refitted copy."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFE
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import svmqp

X, y = make_classification(150, 6, flip_y=0.2, random_state=0)
# The 50 evenly spaced rows on which a wrapper is first traced include none of these.
RARE_ROWS = [1, 2, 4, 5, 7, 8]


def insert_missing_values(rows):
    X_missing = X.copy()
    X_missing[rows, :3] = np.nan
    return X_missing


@pytest.mark.parametrize("svm", [SVC(), LinearSVC(), CalibratedClassifierCV(SVC(), cv=2)], ids=repr)
def test_imputer_modified_for_rare_rows_is_refused(svm):
    X_missing = insert_missing_values(RARE_ROWS)
    model = make_pipeline(SimpleImputer(), svm).fit(X_missing, y)
    model[0].statistics_ += 3

    with pytest.raises(svmqp.InputError, match=r"not the data|does not reproduce"):
        svmqp.verify_model(model, X_missing, y)


def test_imputer_fitted_beforehand_for_rare_rows_passes():
    X_missing = insert_missing_values(RARE_ROWS)
    imputer = SimpleImputer().fit(X[:20])
    model = make_pipeline(imputer, SVC().fit(imputer.transform(X_missing), y))

    assert svmqp.verify_model(model, X_missing, y).status == "pass"


@pytest.mark.parametrize(("shift", "expected_ids"), [(0, ()), (3, ("preprocessing",))])
def test_imputer_used_only_on_test_rows_is_not_checked_if_modified(shift, expected_ids):
    model = make_pipeline(SimpleImputer(), SVC()).fit(X, y)
    model[0].statistics_ += shift

    report = svmqp.verify_model(model, X, y, X_test=insert_missing_values(RARE_ROWS))

    assert report.not_checked == expected_ids


def test_feature_eliminator_with_modified_selection_is_refused():
    model = RFE(SVC(kernel="linear"), n_features_to_select=3).fit(X, y)
    model.support_ = ~model.support_

    with pytest.raises(svmqp.InputError, match="not the data"):
        svmqp.verify_model(model, X, y)
