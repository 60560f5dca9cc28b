"""The likely causes of a difference between a deployed model and the model."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from tests.support.deployed_ports import fit_case, get_port_faults
from tests.support.model_data import get_finding

# Each takes the fitted case and the rows, and returns the values of a faulty port.
PORTS = {
    "subtracted-bias": lambda case, X: case.compute_values(X) - 2 * case.model[-1].intercept_,
    "missing-bias": lambda case, X: case.compute_values(X) - case.model[-1].intercept_,
    "negated-coefficients": lambda case, X: 2 * case.model[-1].intercept_ - case.compute_values(X),
    "missing-feature-scaling": lambda case, X: case._replace(model=case.model[-1]).compute_values(X),
}


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "one-class"])
@pytest.mark.parametrize("fault", PORTS)
def test_diagnosis_from_values_names_only_fault(task, fault):
    case = fit_case(task)

    assert get_port_faults(case.verify(lambda X: PORTS[fault](case, X))) == [fault]


@pytest.mark.parametrize(
    ("fault", "expected_id", "expected_word"),
    [
        ("subtracted-bias", "diagnosis-bias", "bias"),
        ("missing-feature-scaling", "diagnosis-scaled-features", "scaling"),
    ],
)
def test_diagnosis_from_labels_names_only_fault(fault, expected_id, expected_word):
    case = fit_case("binary")

    report = case.verify(lambda X: PORTS[fault](case, X) > 0)

    assert get_port_faults(report) == [fault]
    assert expected_word in get_finding(report, expected_id).message


@pytest.mark.parametrize("convert", [np.negative, lambda f: f < 0])
def test_diagnosis_of_reversed_binary_outputs_is_swapped_labels(convert):
    case = fit_case("binary")

    report = case.verify(lambda X: convert(case.compute_values(X)))

    assert get_port_faults(report) == ["swapped-labels"]


def test_diagnosis_of_permuted_classes_names_them():
    case = fit_case("multiclass")
    labels = [{2: 4, 4: 2}.get(label, label) for label in case.model.predict(case.X).tolist()]

    assert "4 for 2, 2 for 4" in get_finding(case.verify(labels), "diagnosis-sign").message


def test_diagnosis_of_labels_that_fit_two_faults_names_both():
    case = fit_case("one-class")

    report = case.verify(lambda X: PORTS["subtracted-bias"](case, X) > 0)

    assert get_port_faults(report) == ["subtracted-bias", "missing-bias"]
    assert "equally" in get_finding(report, "diagnosis-bias").message


def test_diagnosis_finds_scaler_missing_before_other_step():
    case = fit_case("binary").refit(make_pipeline(StandardScaler(), PCA(2), SVC()))

    assert get_port_faults(case.verify(case.model[1:].decision_function)) == ["missing-feature-scaling"]


def test_diagnosis_finds_missing_target_scaling():
    case = fit_case("regression").refit(TransformedTargetRegressor(SVR(), transformer=StandardScaler()))

    assert get_port_faults(case.verify(case.model.regressor_.predict)) == ["missing-target-scaling"]


def test_diagnosis_finds_bias_missing_in_ensemble():
    case = fit_case("regression").refit(BaggingRegressor(SVR(), n_estimators=2, random_state=0))
    mean_bias = np.mean([svm.intercept_ for svm in case.model.estimators_])

    assert get_port_faults(case.verify(lambda X: case.model.predict(X) - mean_bias)) == ["missing-bias"]


@pytest.mark.parametrize(
    ("model", "offset"), [(make_pipeline(StandardScaler(), SVC()), 1e7), (SVC(kernel="linear"), 1e3)]
)
def test_diagnosis_of_onnx_export_far_from_origin_is_float32(model, offset, export_onnx):
    case = fit_case("binary")
    case = case._replace(X=case.X + offset, X_test=case.X_test + offset).refit(model)

    report = case.verify(export_onnx(case.model, case.X))

    assert get_finding(report, "deployed").cause == "precision"
    assert get_port_faults(report) == ["float32"]


@pytest.mark.parametrize("as_labels", [False, True])
@pytest.mark.parametrize("change", [lambda f: f + 0.9, lambda f: f + np.sin(np.arange(len(f))), np.flip])
def test_diagnosis_of_unknown_fault_is_empty(change, as_labels):
    case = fit_case("binary")
    values = change(case.compute_values(case.X))

    report = case.verify(values > 0 if as_labels else values)

    assert report.status == "fail"
    assert get_port_faults(report) == []


def test_diagnosis_is_skipped_without_diagnose():
    case = fit_case("binary")

    assert get_port_faults(case.verify(lambda X: -case.compute_values(X), diagnose=False)) == []
