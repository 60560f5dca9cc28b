"""A model is judged by the function that it predicts with, and not by its rounded multipliers."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, verify, verify_model
from tests.support.answers import get_failures

LARGE_X = 1e8 * np.arange(1.0, 6.0)[:, None]
LABELS = np.array([0, 0, 1, 0, 1])
LARGE_PROBLEM = Problem.svc(LARGE_X, LABELS)
POLYNOMIAL = {"kernel": "poly", "gamma": 1, "degree": 2}


@pytest.fixture(scope="module")
def optimum():
    return svmqp.solve(LARGE_PROBLEM)


@pytest.mark.parametrize("options", [{"kernel": "linear"}, POLYNOMIAL])
@pytest.mark.parametrize("estimator_class", [svmqp.SVC, svmqp.SVR])
def test_proved_fit_on_large_features_passes(estimator_class, options):
    model = estimator_class(**options).fit(LARGE_X, LABELS)

    assert verify_model(model, LARGE_X, LABELS, X_test=1.1 * LARGE_X).status == "pass"


@pytest.mark.parametrize("options", [{"kernel": "linear"}, POLYNOMIAL])
def test_proved_multiclass_fit_on_large_features_passes(options):
    X = 1e8 * np.arange(1.0, 10.0)[:, None]
    y = [0, 0, 1, 0, 1, 2, 1, 2, 2]

    assert verify_model(svmqp.SVC(**options).fit(X, y), X, y).status == "pass"


@pytest.mark.parametrize("options", [{"kernel": "linear"}, POLYNOMIAL])
def test_changed_dual_coef_beside_right_function_fails(options):
    model = svmqp.SVC(**options).fit(LARGE_X, LABELS)
    model.dual_coef_[0, np.abs(model.dual_coef_).argmax()] *= 0.99

    assert verify_model(model, LARGE_X, LABELS, diagnose=False).status == "fail"


def test_rounded_coef_beside_right_w_passes(optimum):
    assert verify(LARGE_PROBLEM, Solution(coef=optimum.coef, w=optimum.w, bias=optimum.bias))


def test_wrong_coef_beside_right_w_is_wrong(optimum):
    answer = Solution(coef=[-0.5, 0, 0, 0, 0.5], w=optimum.w, bias=optimum.bias)

    assert get_failures(verify(LARGE_PROBLEM, answer, diagnose=False))["w"] == "wrong"


def test_suboptimal_coef_that_sums_to_right_w_is_wrong(optimum):
    answer = Solution(coef=optimum.coef / 2, w=optimum.w, bias=optimum.bias)

    assert get_failures(verify(LARGE_PROBLEM, answer, diagnose=False)) == {"optimality": "wrong"}


def test_wrong_w_within_rounding_of_coef_fails(optimum):
    answer = Solution(coef=optimum.coef, w=1.5 * optimum.w, bias=optimum.bias)

    assert verify(LARGE_PROBLEM, answer, diagnose=False).status == "fail"


def test_negated_w_within_tol_of_coef_fails():
    problem = Problem.svc([[-2], [-1], [1], [2]], [-1, -1, 1, 1], C=1e-5, bias="none")

    assert verify(problem, Solution(coef=1e-5 * problem.y, w=[-6e-5]), diagnose=False).status == "fail"
