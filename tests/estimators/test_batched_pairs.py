"""Pairs of classes that are solved in one batch give the same model as one solve for each pair."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_wine

import svmqp
from svmqp.reference import driver


@pytest.fixture
def solved_problems(monkeypatch):
    """The problems that are passed to `solve`, and so are not finished in a batch."""
    problems = []
    original_solve = driver.solve

    def record_solve(problem, *arguments, **options):
        problems.append(problem)
        return original_solve(problem, *arguments, **options)

    monkeypatch.setattr(driver, "solve", record_solve)
    return problems


@pytest.mark.parametrize(
    ("load_dataset", "options", "is_batched"),
    [
        (load_digits, {}, True),
        (load_digits, {"C": 1e4}, True),
        (load_digits, {"kernel": "linear"}, True),
        (load_digits, {"kernel": "poly", "class_weight": {0: 0.01, 3: 5}}, True),
        (load_wine, {"kernel": "linear"}, False),  # SMO converges slowly on its unscaled features
    ],
)
def test_svc_batched_fit_equals_separate_solves(load_dataset, options, is_batched, solved_problems):
    X, y = load_dataset(return_X_y=True)
    rows = np.flatnonzero(y[:200] < 4)
    X = X[rows]
    y = y[rows]

    batched = svmqp.SVC(decision_function_shape="ovo", **options).fit(X, y)
    assert (len(solved_problems) == 0) == is_batched
    solved_problems.clear()
    # A time limit disables batching.
    separate = svmqp.SVC(decision_function_shape="ovo", time_limit=1e6, **options).fit(X, y)
    assert len(solved_problems) >= len(separate.intercept_)

    assert batched.status_ == "optimal"
    assert separate.status_ == "optimal"
    assert (np.maximum(batched.lower_, separate.lower_) <= np.minimum(batched.upper_, separate.upper_)).all()
    assert_allclose(batched.decision_function(X), separate.decision_function(X), atol=1e-5)
    assert_allclose(batched.slacks_, separate.slacks_, atol=1e-5)
    low, high = batched.enclose(X[:3])
    assert (low - 1e-5 <= batched.decision_function(X[:3])).all()
    assert (batched.decision_function(X[:3]) <= high + 1e-5).all()
