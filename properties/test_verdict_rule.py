"""An answer passes only if one optimum meets every condition, by an independent exact computation."""

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

import svmqp
from svmqp import Problem, Solution
from svmqp.verification.thresholds import DEFAULT_WITHIN
from tests.support.answers import NO_STOPPING_RULE
from tests.support.exact_optima import ExactOptima, to_fractions

EXPIRED_TIME_LIMIT = 1e-12
PROBLEM_OPTIONS = {
    "c-svc": {"formulation": "c-svc"},
    "no-bias": {"formulation": "c-svc", "bias": "none"},
    "squared": {"formulation": "c-svc", "loss": "squared", "bias": "penalised"},
    "epsilon-svr": {"formulation": "epsilon-svr", "epsilon": 0.25},
    "nu-svr": {"formulation": "nu-svr", "nu": 0.5},
    "nu-svc": {"formulation": "nu-svc", "nu": 0.5},
    "one-class": {"formulation": "one-class", "nu": 0.5},
}


@st.composite
def draw_problem(draw, kind):
    """Return a linear problem with balanced classes and many ties, and its test rows."""
    options = dict(PROBLEM_OPTIONS[kind])
    n = 2 * draw(st.integers(2, 5))
    row_count = n + draw(st.sampled_from([3, 0, 6]))
    row_strategy = st.lists(st.integers(-6, 6), min_size=2, max_size=2)
    X = np.array(draw(st.lists(row_strategy, min_size=row_count, max_size=row_count)), float)
    X[:, 1] *= draw(st.sampled_from([1, 64]))
    y = np.resize([-1.0, 1.0], n)
    if kind.endswith("svr"):
        noise = np.array(draw(st.lists(st.integers(-8, 8), min_size=n, max_size=n))) + np.arange(n) / 4
        y = 4 * X[:n, 0] + noise * draw(st.sampled_from([1, 1 / 64]))
    # Moving the rows gives the optimum of nu-SVC and of one-class a positive margin.
    if kind == "nu-svc":
        X[:n, 0] += 16 * y
    elif kind == "one-class":
        X[:, 0] += 16
    else:
        options["C"] = 2.0 ** draw(st.one_of(st.integers(-40, -12), st.integers(-8, 8)))
    return Problem(X=X[:n], y=y, **options), X[n:]


@st.composite
def draw_answer(draw, optimum):
    """Return the optimum's w and bias, negated or scaled, and shifted by about the limit or its own f."""
    scale = draw(st.one_of(st.floats(0.88, 1.12), st.sampled_from([1, -1, 0, 0.5, 3, 0.999])))
    shift_unit = np.median(abs(optimum.values))
    if optimum.problem.formulation != "one-class":
        shift_unit = draw(st.sampled_from([0, 1, 10 * np.ptp(optimum.values)]))
    shift = draw(st.integers(-120, 120)) / 1000 * shift_unit
    return Solution(w=optimum.w * scale, bias=optimum.bias * scale + shift)


def check_rule(problem, X_test, answer, **options):
    """Verify the answer's decision values, and compare the report with the exact computation."""
    values = np.vstack([problem.X, X_test]) @ answer.w + answer.bias
    if len(X_test):
        options["X_test"] = X_test
    test_values = values[problem.n :] if len(X_test) else None
    report = svmqp.verify(
        problem, Solution(values=values[: problem.n], test_values=test_values), diagnose=False, **options
    )

    event(f"{problem.formulation}: {report.status}")
    figures = report.figures
    if figures["near"] is None:
        assert report.status == "undecided"
        return report
    optima = ExactOptima(problem, X_test)
    f = to_fractions(values)
    unit = figures["unit"]
    if problem.is_classification:
        assert unit == 1
    elif problem.is_regression:
        assert unit <= max(problem.epsilon, np.ptp(problem.y))
    if report:
        assert optima.has_near_optimum(f, unit, DEFAULT_WITHIN)
    else:
        assert not optima.has_near_optimum(f, unit, DEFAULT_WITHIN * 0.999)
    if not problem.is_regression:
        for key, rows in zip(("changed", "test_changed"), optima.row_sets, strict=False):
            assert figures[key] <= optima.count_fewest_changes(f, rows)
    return report


@pytest.mark.parametrize("kind", PROBLEM_OPTIONS)
@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_status_agrees_with_exact_rule(kind, data):
    problem, X_test = data.draw(draw_problem(kind))
    answer = data.draw(draw_answer(svmqp.solve(problem)))

    report = check_rule(problem, X_test, answer)

    assert report.status != "undecided"


@pytest.mark.parametrize("kind", PROBLEM_OPTIONS)
@given(data=st.data(), gap=st.sampled_from([0.9, 1e-2, 1e-4]))
def test_status_after_time_limit_agrees_with_exact_rule(kind, data, gap):
    """The time limit has expired, so the verdict rests on one loose solve."""
    problem, X_test = data.draw(draw_problem(kind))
    answer = data.draw(draw_answer(svmqp.solve(problem)))
    loose_optimum = svmqp.solve(problem, gap=gap, start=answer)

    check_rule(problem, X_test, answer, optimum=loose_optimum, time_limit=EXPIRED_TIME_LIMIT)


@pytest.mark.parametrize("kind", PROBLEM_OPTIONS)
@given(data=st.data())
def test_passing_weight_vector_has_near_optimum(kind, data):
    problem, X_test = data.draw(draw_problem(kind))
    answer = data.draw(draw_answer(svmqp.solve(problem)))
    optima = ExactOptima(problem, X_test)
    f = optima.rows @ to_fractions(answer.w) + to_fractions(answer.bias)

    report = svmqp.verify(
        problem, answer, X_test=X_test if len(X_test) else None, promise=NO_STOPPING_RULE, diagnose=False
    )

    assert not report or optima.has_near_optimum(f, report.figures["unit"], DEFAULT_WITHIN)
