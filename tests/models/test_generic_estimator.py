"""The coefficients of an estimator of an unknown class are read from scikit-learn's attribute names."""

from types import SimpleNamespace

import pytest

from svmqp import InputError, Problem
from svmqp.models.readers.generic_estimator import read_generic_estimator

PROBLEM = Problem.svc([[0.0], [1], [2]], [-1, -1, 1])


def read_attributes(problem=PROBLEM, **attributes):
    return read_generic_estimator(SimpleNamespace(**attributes), problem, vector_roundoff=0.0)


@pytest.mark.parametrize(
    "attributes",
    [
        {"dual_coef_": [[0, -2, 2]]},
        {"dual_coef_": [[2, -2]], "support_": [2, 1]},
        {"dual_coef_": [[1, -2, 1]], "support_": [2, 1, 2]},
        {"dual_coef_": [[2, -2]], "support_vectors_": [[2], [1]]},
    ],
)
def test_dual_coef_in_each_layout_gives_row_coefficients(attributes):
    answer = read_attributes(intercept_=[-3], **attributes)

    assert answer.solution.to_dict() == {"coef": [0, -2, 2], "bias": -3}


def test_coef_without_intercept_for_problem_without_bias_gives_w():
    answer = read_attributes(PROBLEM.replace(bias="none"), coef_=[[2]])

    assert answer.solution.to_dict() == {"w": [2], "bias": 0}


@pytest.mark.parametrize("attributes", [{"coef_": [[2]]}, {"intercept_": 1}])
def test_incomplete_attributes_give_none(attributes):
    assert read_attributes(**attributes) is None


def test_support_vector_that_matches_no_row_is_rejected():
    with pytest.raises(InputError, match=r"support vector \[5.0\]"):
        read_attributes(dual_coef_=[[2, -2]], support_vectors_=[[5], [1]], intercept_=0)
