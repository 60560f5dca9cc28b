"""Correct answers of LIBSVM and LIBLINEAR pass, and fail when the problem or the answer changes slightly."""

import numpy as np
import pytest
from sklearn import datasets, preprocessing, svm

from svmqp import Problem, Solution, kernels, verify, verify_model
from tests.support.answers import get_diagnoses, get_failures
from tests.support.libsvm_fit import fit_libsvm_solution

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def load_problem(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X = preprocessing.scale(X)
    kernel = kernels.RBF(1 / X.shape[1])
    if name == "diabetes":
        return Problem.svr(X, preprocessing.scale(y), C=3, kernel=kernel)
    return Problem.svc(X, y, C=3, kernel=kernel)


def fit_coefficients(problem, **options):
    """Return scikit-learn's coef and bias, without its report of convergence."""
    estimator_class = svm.SVR if problem.is_regression else svm.SVC
    model = estimator_class(**problem.parameters, gamma=problem.kernel.gamma, **options)
    model.fit(problem.X, problem.y)
    coef = np.zeros(problem.n)
    coef[model.support_] = model.dual_coef_[0]
    return Solution(coef=coef, bias=model.intercept_[0])


def assert_wrong_with_diagnosis(problem, answer, expected_diagnosis):
    report = verify(problem, answer, precision="float32-kernel")
    assert get_failures(report) == {"optimality": "wrong"}
    assert f"Row {report.findings[0].rows[0]} " in report.findings[0].message
    assert next(iter(get_diagnoses(report))) == expected_diagnosis


def verify_libsvm_fit(problem, tol=1e-3):
    return verify(problem, fit_libsvm_solution(problem, tol), tol, "float32-kernel")


@pytest.fixture(scope="module", params=["breast_cancer", "diabetes"])
def problem(request):
    return load_problem(request.param)


def test_libsvm_default_fit_passes(problem):
    assert verify(problem, fit_coefficients(problem), precision="float32-kernel")


def test_libsvm_fit_for_other_C_is_diagnosed(problem):
    assert_wrong_with_diagnosis(problem.replace(C=3.03), fit_coefficients(problem), "C")


def test_libsvm_fit_for_other_epsilon_is_diagnosed():
    problem = load_problem("diabetes")

    assert_wrong_with_diagnosis(problem.replace(epsilon=0.11), fit_coefficients(problem), "epsilon")


def test_libsvm_fit_with_shifted_bias_is_diagnosed(problem):
    answer = fit_coefficients(problem)

    assert_wrong_with_diagnosis(problem, answer.replace(bias=answer.bias + 0.01), "bias")


def test_libsvm_early_stop_is_diagnosed(problem):
    assert_wrong_with_diagnosis(problem, fit_coefficients(problem, tol=0.01), "early-stop")


def test_libsvm_stop_far_from_optimum_has_no_diagnosis(problem):
    report = verify(problem, fit_coefficients(problem, max_iter=60), precision="float32-kernel")

    assert get_failures(report) == {"optimality": "wrong"}
    assert get_diagnoses(report) == {}


def test_advice_to_standardise_leads_to_pass():
    problem = Problem.svc([[10000.0], [10001.0]], [-1, 1], C=10)

    finding = verify_libsvm_fit(problem).findings[0]

    assert finding.cause == "precision"
    assert finding.figures["advice"].startswith("Standardise the features")
    assert verify_libsvm_fit(problem.replace(X=preprocessing.scale(problem.X)))


@pytest.mark.parametrize(
    "loose_problem",
    [
        Problem.one_class([[0.0], [0.1], [0.2]], nu=0.001, kernel=kernels.RBF(1)),
        Problem.nu_svc([[0.0], [0.01], [0.02], [0.03]], [-1, -1, 1, 1], nu=0.1),
    ],
)
def test_advised_tol_leads_to_pass(loose_problem):
    finding = verify_libsvm_fit(loose_problem).findings[0]

    assert finding.cause == "tolerance"
    assert verify_libsvm_fit(loose_problem, finding.figures["advised_tol"])


def test_violation_sum_rule_allows_inflated_first_pass():
    # LIBLINEAR compares the last pass with the first, whose violations its own steps have increased.
    first_row = [0.528, 0.644, 0.251]
    second_row = [-0.657, -1.182, -0.048]
    X = [first_row, [-0.467, 0.258, 0.193], second_row, [0.594, -0.245, -1.651]]
    X += [second_row, first_row, second_row, second_row]
    y = [0.104, 0.752, -0.005, -0.259, -0.005, 0.104, -0.005, -0.005]
    models = [svm.LinearSVR(C=16, epsilon=0.019, tol=1e-3, random_state=seed).fit(X, y) for seed in range(40)]

    causes = {verify_model(model, X, y, diagnose=False).findings[0].cause for model in models}

    assert "wrong" not in causes
    models[-1].coef_ *= 1.2
    assert verify_model(models[-1], X, y, diagnose=False).findings[0].cause == "wrong"
