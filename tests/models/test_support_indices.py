"""With zero sample weights, `support_` may index the original rows or only those of positive weight."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC, SVR, OneClassSVM

from svmqp import verify_model
from tests.support.model_data import get_finding, get_model_status

WEIGHTS = (np.arange(80) % 4 > 0) * 1.0
MODELS = [
    (SVC(kernel="precomputed"), "binary_labels"),
    (SVC(kernel="precomputed"), "multiclass_labels"),
    (SVR(kernel="precomputed"), "targets"),
    (OneClassSVM(kernel="precomputed"), "targets"),
]


def fit_with_indexing(estimator, X, y, weights, *, indexes_original_rows):
    """Fit, and set `support_` to one of the two conventions, whichever scikit-learn has."""
    positive_rows = np.flatnonzero(weights)
    estimator = clone(estimator).fit(X, y, weights)
    gram = laplacian_kernel(X) if callable(estimator.kernel) else X
    reduced_estimator = clone(estimator).set_params(kernel="precomputed")
    reduced_estimator.fit(gram[np.ix_(positive_rows, positive_rows)], y[positive_rows])
    estimator.support_ = reduced_estimator.support_
    if indexes_original_rows:
        estimator.support_ = positive_rows[estimator.support_].astype(np.int32)
    return estimator


@pytest.mark.parametrize(("estimator", "target_name"), MODELS)
def test_precomputed_support_of_original_rows_passes(estimator, target_name, sample_data):
    X, y = sample_data.select(target_name)
    gram = laplacian_kernel(X)
    estimator = fit_with_indexing(estimator, gram, y, WEIGHTS, indexes_original_rows=True)

    report = verify_model(estimator, gram, y, WEIGHTS)

    assert report.status == "pass"
    assert "support-indices" not in [finding.id for finding in report.findings]


@pytest.mark.parametrize("kernel", ["precomputed", laplacian_kernel])
@pytest.mark.parametrize(
    ("estimator_type", "target_name"), [(SVC, "binary_labels"), (SVC, "multiclass_labels"), (SVR, "targets")]
)
def test_support_of_original_rows_valid_in_both_conventions_passes(
    estimator_type, target_name, kernel, sample_data
):
    X, y = sample_data.select(target_name)
    # With the support vectors first, every index is also valid among the rows of positive weight.
    support = estimator_type(kernel=laplacian_kernel).fit(X, y).support_
    rows = np.concatenate([[0], support, np.setdiff1d(np.arange(80), support)])
    weights = np.append(0.0, np.ones(80))
    X = X[rows]
    y = y[rows]
    if kernel == "precomputed":
        X = laplacian_kernel(X)
    estimator = fit_with_indexing(estimator_type(kernel=kernel), X, y, weights, indexes_original_rows=True)
    assert estimator.support_.max() < 80

    assert get_model_status(estimator, X, y, weights) == "pass"


def test_precomputed_support_of_original_rows_with_other_c_fails(sample_data):
    X, y = sample_data.select("binary_labels")
    gram = laplacian_kernel(X)
    estimator = fit_with_indexing(SVC(kernel="precomputed"), gram, y, WEIGHTS, indexes_original_rows=True)

    assert get_model_status(estimator, gram, y, WEIGHTS, C=2) == "fail"


@pytest.mark.parametrize(("estimator", "target_name"), MODELS)
def test_precomputed_support_of_positive_rows_fails_decision_values(estimator, target_name, sample_data):
    X, y = sample_data.select(target_name)
    gram = laplacian_kernel(X)
    estimator = fit_with_indexing(estimator, gram, y, WEIGHTS, indexes_original_rows=False)

    report = verify_model(estimator, gram, y, WEIGHTS)

    assert report.status == "fail"
    assert get_finding(report, "decision-values").status == "fail"


def test_rbf_support_of_positive_rows_passes_with_finding(sample_data):
    X, y = sample_data.select("binary_labels")
    estimator = SVC().fit(X, y, WEIGHTS)
    positive_X = X[WEIGHTS > 0]
    is_same_row = (estimator.support_vectors_[:, None] == positive_X).all(axis=2)
    estimator.support_ = is_same_row.argmax(axis=1).astype(np.int32)

    report = verify_model(estimator, X, y, WEIGHTS)

    assert report.status == "pass"
    assert "positive weight" in get_finding(report, "support-indices").message
