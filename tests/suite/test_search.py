"""The search in which Hypothesis steers towards large KKT violations."""

import pytest
from hypothesis import strategies as st

import svmqp
from svmqp import Problem
from svmqp.compat.hypothesis import disable_storage
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation.responses import check_response
from svmqp.suite.execution.search import compute_violation_score, search_examples
from tests.support.in_process_client import InProcessClient


def score_bias_error(bias_error):
    """Return the score of an answer at tol=0.001 whose KKT violation equals `bias_error`."""
    problem = Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
    solver = svmqp.solver(lambda problem: ([-2, 2], -1 + bias_error), tol=1e-3)
    return compute_violation_score(
        check_response(SolverCall(problem), InProcessClient(solver).solve(problem))
    )


def test_search_examples_approaches_maximum_score():
    totals = []

    def score_example(values):
        totals.append(sum(values))
        return sum(values) / 400

    with disable_storage():
        search_examples(st.tuples(*[st.integers(0, 99)] * 4), 0, score_example)

    assert max(totals) > 380


@pytest.mark.parametrize(("bias_error", "expected_score"), [(0.0, 0.0), (2e-4, 0.2), (9e-4, 0.9)])
def test_violation_score_of_passing_answer_is_fraction_of_tol(bias_error, expected_score):
    assert score_bias_error(bias_error) == pytest.approx(expected_score, abs=1e-3)


def test_violation_score_of_failing_answer_is_zero():
    assert score_bias_error(0.5) == 0
