"""`verify_model` of bare coefficients, given as an object or as a file."""

import json

import pytest
from sklearn.svm import SVC

import svmqp
from svmqp import InputError, Problem, kernels, verify_model
from tests.support.model_data import get_model_status


@pytest.fixture(scope="module")
def problem(sample_data):
    return Problem.svc(*sample_data.select("binary_labels"), C=2, kernel=kernels.RBF(0.5))


@pytest.fixture(scope="module")
def solution(problem):
    return svmqp.solve(problem).solution


@pytest.fixture
def answer_path(solution, tmp_path):
    path = tmp_path / "answer.json"
    path.write_text(json.dumps({"coef": solution.coef.tolist(), "bias": solution.bias}))
    return path


@pytest.mark.parametrize(("C", "expected_status"), [(1, "pass"), (0.01, "fail")])
@pytest.mark.parametrize("form", ["pair", "mapping", "optimum"])
def test_linear_answer_in_each_form_is_verified(form, C, expected_status, sample_data):
    X, y = sample_data.select("binary_labels")
    estimator = SVC(kernel="linear", tol=1e-8).fit(X, y)
    answers = {
        "pair": (estimator.coef_[0], estimator.intercept_[0]),
        "mapping": {"w": estimator.coef_[0], "b": estimator.intercept_[0]},
        "optimum": svmqp.solve(Problem.svc(X, y)),
    }

    assert get_model_status(answers[form], X, y, C=C, kernel="linear") == expected_status


def test_coefficient_file_with_problem_passes(answer_path, problem):
    assert get_model_status(answer_path, problem) == "pass"


def test_coefficient_file_with_options_passes(answer_path, sample_data):
    X, y = sample_data.select("binary_labels")

    assert get_model_status(answer_path, X, y, C=2, kernel="rbf", gamma=0.5) == "pass"


def test_coefficient_file_with_option_overriding_problem_fails(answer_path, problem):
    assert get_model_status(answer_path, problem, C=3) == "fail"


def test_solution_with_changed_bias_fails(solution, problem):
    assert get_model_status(solution.replace(bias=1), problem) == "fail"


def test_coefficient_file_with_six_digits_passes(solution, problem, tmp_path):
    path = tmp_path / "answer.json"
    rounded_coef = [float(f"{value:g}") for value in solution.coef]
    path.write_text(json.dumps({"coef": rounded_coef, "bias": round(solution.bias, 5)}))

    assert get_model_status(path, problem) == "pass"


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [({}, "--kernel"), ({"kernel": "rbf"}, "--gamma"), ({"kernel": "linear"}, "C = 2")],
)
def test_coefficient_file_without_parameter_names_option(options, expected_message, answer_path, sample_data):
    with pytest.raises(InputError, match=expected_message):
        verify_model(answer_path, *sample_data.select("binary_labels"), **options)


def test_coefficient_file_with_four_classes_is_rejected(answer_path, sample_data):
    with pytest.raises(InputError, match="y holds 4 classes"):
        verify_model(answer_path, *sample_data.select("multiclass_labels"), C=2, kernel="linear")
