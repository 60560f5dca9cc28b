"""The arguments of `verify`, and the entry points that must read them in the same way."""

import numpy as np
import pytest
from sklearn import svm

import svmqp
from svmqp import InputError, Problem, Solution, smo, verify
from svmqp.reference import driver
from tests.support.answers import FOUR_POINTS, TWO_POINTS, make_problem, solve_reference


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"tol": -1}, "tol must be at least 0"),
        ({"tol": np.nan}, "tol must be finite"),
        ({"precision": "half"}, "precision must be one of"),
        ({"solution": Solution(coef=[1.0])}, "coef has 1 entries"),
        ({"solution": [1.0, 2.0]}, "verify_model"),
        ({"problem": {"X": []}}, "Problem.from_dict"),
        ({"within": 1}, "must be below 1"),
        ({"time_limit": 0}, "time_limit must be greater than 0"),
        ({"X_test": [[1, 2]]}, "X_test has 2 columns"),
        ({"y_test": [1]}, "need X_test"),
        ({"X_test": [[1]], "y_test": [1, 1]}, "y_test has 2 entries"),
        ({"X_test": [[1]], "y_test": ["yes"]}, "neither of the labels"),
        ({"X_test": [[1]], "solution": Solution(values=[-1, 1])}, "test_values must hold"),
        ({"X_test": [[1]], "solution": Solution(w=[2], test_values=[1, 1])}, "test_values must hold"),
        ({"promise": {"cap": "x"}}, "promise must be a Promise"),
    ],
)
def test_verify_invalid_argument_raises(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        verify(**{"problem": TWO_POINTS, "solution": Solution(coef=[-2, 2]), **arguments})


@pytest.mark.parametrize("answer", [([1], -2), {"w": [1], "b": -2}])
def test_verify_pair_or_dict_passes(answer):
    assert verify(FOUR_POINTS, answer)


def test_verify_optimum_of_other_problem_raises():
    with pytest.raises(InputError, match="another problem"):
        verify(TWO_POINTS, solve_reference(TWO_POINTS), optimum=svmqp.solve(TWO_POINTS.replace(C=1)))


def test_verify_solution_as_optimum_raises_input_error():
    solution = solve_reference(TWO_POINTS)

    with pytest.raises(InputError, match=r"optimum must be an Optimum, not Solution; pass svmqp\.solve"):
        verify(TWO_POINTS, solution, optimum=solution)


def test_verify_with_optimum_does_not_solve(monkeypatch):
    problem = make_problem("c-svc")
    answer = smo.solve(problem, tol=1e-3)
    optimum = svmqp.solve(problem)
    monkeypatch.setattr(driver, "solve", None)

    assert verify(problem, answer, optimum=optimum)
    assert verify(problem, optimum, optimum=optimum)


def test_verify_optimum_with_cancelling_multipliers_passes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 2)) * 300 + 2000
    problem = Problem.svc(X, rng.choice([-1, 1], 30), kernel=svmqp.kernels.Polynomial(coef0=1))
    optimum = svmqp.solve(problem)

    assert not verify(problem, optimum.solution, diagnose=False)  # rounded to float64, they lose f
    assert verify(problem, optimum, X_test=X[:5] + 1)


def fit_sklearn_model():
    return svm.SVC(C=FOUR_POINTS.C, kernel="linear").fit(FOUR_POINTS.X, FOUR_POINTS.y)


def watch_fit(time_limit):
    with svmqp.watch(time_limit=time_limit) as audit:
        fit_sklearn_model()
    return audit.report


def compare_models(time_limit):
    return svmqp.compare(FOUR_POINTS, fit_sklearn_model(), fit_sklearn_model(), time_limit=time_limit)


REPORTING_CALLS = {
    "verify": lambda time_limit: verify(FOUR_POINTS, ([1], -2), time_limit=time_limit),
    "assert_optimal": lambda time_limit: svmqp.assert_optimal(
        FOUR_POINTS, Solution(w=[1], bias=-2), time_limit=time_limit
    ),
    "verify_model": lambda time_limit: svmqp.verify_model(
        fit_sklearn_model(), FOUR_POINTS.X, FOUR_POINTS.y, time_limit=time_limit
    ),
    "compare": compare_models,
    "crosscheck": lambda time_limit: svmqp.crosscheck(FOUR_POINTS, time_limit=time_limit),
    "watch": watch_fit,
}
SOLVING_CALLS = {
    "solve": lambda time_limit: svmqp.solve(FOUR_POINTS, time_limit=time_limit).solution,
    "smo": lambda time_limit: smo.solve(FOUR_POINTS, time_limit=time_limit),
    "primal": lambda time_limit: svmqp.qp.solve_primal(FOUR_POINTS, time_limit=time_limit),
    "dual": lambda time_limit: svmqp.qp.solve_dual(FOUR_POINTS, time_limit=time_limit),
}


@pytest.mark.parametrize("time_limit", [None, np.inf])
@pytest.mark.parametrize("name", REPORTING_CALLS)
def test_unlimited_time_limit_gives_passing_report(name, time_limit):
    assert REPORTING_CALLS[name](time_limit).status == "pass"


@pytest.mark.parametrize("time_limit", [None, np.inf])
@pytest.mark.parametrize("name", SOLVING_CALLS)
def test_unlimited_time_limit_gives_optimal_solution(name, time_limit):
    assert SOLVING_CALLS[name](time_limit).bias == pytest.approx(-2)


@pytest.mark.parametrize("name", REPORTING_CALLS | SOLVING_CALLS)
def test_negative_time_limit_raises(name):
    with pytest.raises(InputError, match="time_limit must be"):
        (REPORTING_CALLS | SOLVING_CALLS)[name](-1)
