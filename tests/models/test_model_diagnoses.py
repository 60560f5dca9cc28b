"""The causes that `verify_model` states for real models are tested."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import LinearSVC, NuSVC

from svmqp import verify_model
from tests.support.answers import get_diagnoses, get_failures


@pytest.fixture(scope="module")
def breast_cancer():
    return load_breast_cancer(return_X_y=True)


@pytest.mark.parametrize("seed", range(4))
def test_liblinear_file_for_other_C_is_diagnosed(breast_cancer, train_liblinear, seed):
    raw_X, y = breast_cancer
    rows = np.random.default_rng(seed).permutation(len(y))
    X = StandardScaler().fit_transform(raw_X)[rows]
    y = y[rows]
    path = train_liblinear(X, y, "-s 1 -B 1 -c 0.1")

    report = verify_model(path, X, y, C=1)

    figures = get_diagnoses(report)["C"].figures
    assert get_failures(report) == {"optimality": "wrong"}
    assert figures["C"] == pytest.approx(0.1, rel=0.1)
    assert verify_model(path, X, y, C=figures["C"], within=figures.get("within", 0.05))


@pytest.mark.parametrize(
    ("scaler", "expected_scaling"), [(StandardScaler(), "standardised"), (MinMaxScaler(), "zero-to-one")]
)
def test_estimator_converted_to_raw_units_is_diagnosed(breast_cancer, scaler, expected_scaling):
    X, y = breast_cancer
    X = X[:, :6]
    model = LinearSVC(tol=1e-6).fit(scaler.fit_transform(X), y)
    scaled_origin = scaler.transform(0 * X[:1])[0]
    model.intercept_ = model.intercept_ + model.coef_ @ scaled_origin
    model.coef_ = model.coef_ * (scaler.transform(0 * X[:1] + 1)[0] - scaled_origin)

    diagnoses = get_diagnoses(verify_model(model, X, y))

    assert diagnoses["scaled-features"].figures == {"scaling": expected_scaling, "converted": True}


def test_ignored_class_weights_are_not_blamed_for_another_fault(sample_data):
    X, y = sample_data.select("binary_labels")
    model = NuSVC(nu=0.3, class_weight={3: 2}).fit(X, y)

    report = verify_model(model, X, y, nu=0.4, diagnose=False)

    assert report.status == "fail"
    assert "ignored_class_weights" not in report.findings[0].figures["hints"]
