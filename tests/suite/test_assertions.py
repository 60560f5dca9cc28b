"""`assert_optimal`."""

import re

import pytest

import svmqp
from svmqp import Problem, Solution

PROBLEM = Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
# With as many rows as features, a pair has a valid shape both as (w, b) and as (coef, bias).
SQUARE_PROBLEM = Problem.svc([[3, 0], [0, 1]], [1, -1], C=10)
OFFSET_PROBLEM = PROBLEM.replace(X=[[10000.0], [10001.0]])
IMPRECISE_SOLUTION = Solution(coef=[-10, 10], bias=-100000)


@pytest.mark.parametrize(
    "answer",
    [
        ([0.6, -0.2], -0.8),
        [[0.6, -0.2], -0.8],
        {"w": [0.6, -0.2], "b": -0.8},
        {"coef": [0.2, -0.2], "bias": -0.8},
        Solution(coef=[0.2, -0.2], bias=-0.8),
    ],
    ids=["tuple", "list", "w-and-b", "coef-and-bias", "solution"],
)
def test_assert_optimal_correct_answer_returns_verify_report(answer):
    report = svmqp.assert_optimal(SQUARE_PROBLEM, answer)

    assert report.status == "pass"
    assert report.to_dict() == svmqp.verify(SQUARE_PROBLEM, answer).to_dict()


def test_assert_optimal_accepts_optimum():
    assert svmqp.assert_optimal(SQUARE_PROBLEM, svmqp.solve(SQUARE_PROBLEM)).status == "pass"


@pytest.mark.parametrize(
    "answer",
    [([0.2, -0.2], -0.8), ([0.6, -0.2], 0), {"coef": [0.2, -0.2]}],
    ids=["coef-in-pair", "wrong-bias", "missing-bias"],
)
def test_assert_optimal_wrong_answer_raises_verify_report(answer):
    with pytest.raises(AssertionError) as raised:
        svmqp.assert_optimal(SQUARE_PROBLEM, answer)

    assert str(raised.value) == str(svmqp.verify(SQUARE_PROBLEM, answer))


@pytest.mark.parametrize("answer", [{"refused": "too hard"}, (1, 2, 3), "text"], ids=str)
def test_assert_optimal_malformed_answer_raises_verify_error(answer):
    with pytest.raises(svmqp.InputError) as verify_error:
        svmqp.verify(SQUARE_PROBLEM, answer)

    with pytest.raises(svmqp.InputError, match=re.escape(str(verify_error.value))):
        svmqp.assert_optimal(SQUARE_PROBLEM, answer)


@pytest.mark.parametrize("strict", [True, False])
def test_assert_optimal_wrong_bias_names_bias(strict):
    with pytest.raises(AssertionError, match="bias"):
        svmqp.assert_optimal(PROBLEM, Solution(coef=[-2, 2], bias=0), strict=strict)


def test_assert_optimal_numerical_limit_raises_by_default():
    with pytest.raises(AssertionError, match="precision"):
        svmqp.assert_optimal(OFFSET_PROBLEM, IMPRECISE_SOLUTION, precision="float32-kernel")


def test_assert_optimal_numerical_limit_without_strict_returns_failed_report():
    report = svmqp.assert_optimal(
        OFFSET_PROBLEM, IMPRECISE_SOLUTION, precision="float32-kernel", strict=False
    )

    assert report.status == "fail"
