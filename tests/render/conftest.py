"""Reports of real verifications, computed once."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, kernels


@pytest.fixture(scope="session")
def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2))
    return Problem.svc(X, X[:, 0] + 0.5 * rng.normal(size=40) > 0, C=10, kernel=kernels.RBF(0.5))


@pytest.fixture(scope="session")
def passing_report(problem):
    return svmqp.verify(problem, svmqp.smo.solve(problem))


@pytest.fixture(scope="session")
def failing_report(problem):
    return svmqp.verify(problem, svmqp.smo.solve(problem.replace(C=1)))
