"""A model's own decision values and labels must follow from the coefficients that were verified."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from svmqp import verify_model
from svmqp.models.loading import load_and_bind
from svmqp.models.model_outputs import ModelOutputs
from svmqp.models.output_checks import OutputChecker
from svmqp.models.row_sets import RowSet
from svmqp.verification import verify_solution


def verify_with_method(method_name, replacement, sample_data):
    """Verify a correct SVC, one of whose methods is replaced after the fit."""
    model = SVC().fit(sample_data.X, sample_data.binary_labels)
    original = getattr(model, method_name)
    setattr(model, method_name, lambda X: replacement(original(X)))
    return verify_model(model, sample_data.X, sample_data.binary_labels)


def raise_error(output):
    raise RuntimeError("no output")


@pytest.mark.parametrize(
    ("method_name", "check_id"), [("decision_function", "decision-values"), ("predict", "labels")]
)
def test_exception_in_model_fails_as_crash(method_name, check_id, sample_data):
    report = verify_with_method(method_name, raise_error, sample_data)

    assert report.status == "fail"
    assert report.findings[0].id == check_id
    assert report.findings[0].cause == "crash"
    assert "RuntimeError: no output" in report.findings[0].message


@pytest.mark.parametrize("error", [0.01, np.inf, np.nan])
def test_one_wrong_decision_value_fails_at_that_row(error, sample_data):
    def perturb_row(values):
        values[17] += error
        return values

    report = verify_with_method("decision_function", perturb_row, sample_data)

    assert report.summary.startswith("The model's coefficients are near an optimum's, but")
    assert report.findings[0].id == "decision-values"
    assert report.findings[0].cause == "wrong"
    assert report.findings[0].rows == (17,)


def check_values_without_limit(error, sample_data):
    """Return the check of a file's decision values, with `error` added at row 17 and an infinite limit."""
    X = sample_data.X
    model = load_and_bind(SVC().fit(X, sample_data.binary_labels), X, sample_data.binary_labels)
    subproblem = model.parts[0]
    values = model.predict_values(RowSet(np.arange(len(X))))
    values[17] += error
    model = model.replace(is_file=True, predict_values=lambda _: values, predict_labels=None)
    metrics = verify_solution(subproblem.problem, subproblem.solution, subproblem.tolerance).metrics

    checker = OutputChecker(ModelOutputs(model))
    # Without a unit, as at zero margin, `within` sets no limit.
    checker.add_subproblem(subproblem, replace(metrics, unit=None))
    (result,) = checker.run_checks()
    return result


@pytest.mark.parametrize("error", [np.inf, np.nan])
def test_non_finite_value_error_fails_under_infinite_limit(error, sample_data):
    result = check_values_without_limit(error, sample_data)

    assert result.status == "fail"
    assert result.rows == (17,)
    assert result.limit == np.inf


def test_finite_value_error_passes_under_infinite_limit(sample_data):
    assert check_values_without_limit(1e6, sample_data).status == "pass"


def test_unknown_label_fails_at_that_row(sample_data):
    def replace_label(labels):
        labels[17] = 99
        return labels

    report = verify_with_method("predict", replace_label, sample_data)

    assert report.findings[0].id == "labels"
    assert report.findings[0].rows == (17,)
    assert "row 17 gets 99" in report.findings[0].message
