"""The Hypothesis strategies of problems."""

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import svmqp
from svmqp.suite import strategies


def test_problems_include_high_degree():
    problem = find(
        strategies.problems("c-svc", kernels="poly"),
        lambda problem: problem.kernel.degree == 7,
        settings=settings(max_examples=300, phases=[Phase.generate]),
    )

    assert problem.kernel.degree == 7


@given(strategies.problems(["c-svc", "epsilon-svr"], features="weights", always="hard-margin", tame=True))
def test_problems_with_always_use_required_feature(problem):
    assert problem.is_hard


@pytest.mark.parametrize("corner_id", strategies.CORNERS)
@settings(max_examples=4)
@given(st.data())
def test_problems_of_each_corner_are_valid(corner_id, data):
    strategy = strategies.problems(
        corners=corner_id, kernels=strategies.KERNELS, features=strategies.FEATURES, max_rows=9
    )

    problem = data.draw(strategy)

    assert problem.formulation in strategies.CORNERS[corner_id].formulations
    assert problem.n <= 9
    assert svmqp.Problem.from_dict(problem.to_dict()).data_hash == problem.data_hash


@given(strategies.svr_problems(kernels="rbf", min_rows=5, max_rows=6))
def test_svr_problems_satisfy_arguments(problem):
    assert problem.formulation == "epsilon-svr"
    assert problem.kernel.name == "rbf"
    assert problem.n in (5, 6)
    assert (problem.weights == 1).all()


@pytest.mark.parametrize(
    "options",
    [
        {"kernels": "gauss"},
        {"max_rows": 1},
        {"formulations": "one-class", "corners": "conflicts"},
        {"kernels": []},
    ],
    ids=str,
)
def test_problems_with_unsatisfiable_arguments_raise(options):
    with pytest.raises(svmqp.InputError):
        strategies.problems(**options)
