"""The tests of how hard a problem is for textbook SMO."""

import math
import warnings

import pytest

from svmqp import Problem, kernels
from svmqp.base.progress import use_progress_callback
from svmqp.suite.difficulty import converges_quickly


@pytest.mark.parametrize("options", [{"C": math.inf}, {"C": 10, "loss": "squared"}])
def test_converges_quickly_with_overflowing_multipliers_is_false_without_warning(options):
    indefinite_kernel = kernels.Polynomial(gamma=1.0, coef0=-1.0, degree=2)
    problem = Problem.svc([[-5], [2], [1]], [1, -1, 1], kernel=indefinite_kernel, **options)

    with warnings.catch_warnings(action="error"):
        assert not converges_quickly(problem, 1e-3, "float64")


def test_converges_quickly_reports_no_progress():
    updates = []

    with use_progress_callback(updates.append):
        assert converges_quickly(Problem.svc([[0], [1]], [-1, 1]), 1e-3, "float64")

    assert updates == []
