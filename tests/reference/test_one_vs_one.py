"""The batched solver agrees with `solve` on each pair, and its bounds hold for answers of any accuracy."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest

from svmqp import Problem, kernels, solve
from svmqp.proof.pair_bounds import PairProver
from svmqp.reference.one_vs_one import solve_pairs

RBF = kernels.RBF(0.3)
KERNELS = [RBF, kernels.Linear(), kernels.Polynomial(gamma=0.2, coef0=1)]
CLASS_PAIRS = list(itertools.combinations(range(3), 2))


class ThreeClassData(NamedTuple):
    problem: Problem  # on the rows of all classes
    class_indices: np.ndarray
    pair_rows: list[np.ndarray]
    pair_problems: list[Problem]


def make_three_class_data(kernel, feature_count=3, C=2.5):
    rng = np.random.default_rng(0)
    class_indices = rng.integers(3, size=45)
    noise = rng.normal(size=(45, feature_count)) / np.sqrt(feature_count / 3)
    X = noise + np.eye(3, feature_count)[class_indices]
    problem = Problem.svc(X, class_indices == 0, C, kernel, weights=rng.choice([0.1, 1, 3], 45))
    pair_rows = [np.flatnonzero(np.isin(class_indices, pair)) for pair in CLASS_PAIRS]
    pair_problems = [
        problem.replace(X=X[rows], y=class_indices[rows] == positive, weights=problem.weights[rows])
        for rows, (positive, _) in zip(pair_rows, CLASS_PAIRS, strict=True)
    ]
    return ThreeClassData(problem, class_indices, pair_rows, pair_problems)


def solve_all_pairs(data, **changes):
    problem = data.problem.replace(**changes)
    return solve_pairs(problem, data.class_indices, CLASS_PAIRS, data.pair_rows.__getitem__, 1e-9)


def compute_first_pair_bounds(data, coef, bias):
    y = data.pair_problems[0].y
    prover = PairProver(data.problem)
    (lower,), (upper,), _ = prover.compute_bounds(
        data.pair_rows[0], y, [slice(0, len(y))], coef, np.array([bias])
    )
    return float(lower), float(upper)


@pytest.mark.parametrize("feature_count", [3, 120])
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_solve_pairs_each_pair_matches_separate_solve(kernel, feature_count):
    data = make_three_class_data(kernel, feature_count)

    results = solve_all_pairs(data)

    for index, problem in enumerate(data.pair_problems):
        result = results[index]
        expected = solve(problem, gap=1e-25)
        assert result.status == "optimal"
        assert result.lower <= expected.lower
        assert result.upper >= expected.upper
        assert result.upper <= result.lower * (1 + 1e-9)
        np.testing.assert_allclose(problem.gram() @ result.coef + result.bias, expected.values, atol=1e-7)
        np.testing.assert_allclose(result.slacks, expected.slacks, atol=1e-7)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_pair_prover_perturbed_answers_give_true_bounds(kernel):
    data = make_three_class_data(kernel)
    problem = data.pair_problems[0]
    optimum = solve(problem, gap=1e-25)
    rng = np.random.default_rng(1)
    positive_lower_count = 0

    for scale in [0, *np.logspace(-17, 0, 35)]:
        for direction in (rng.normal(size=problem.n), problem.y > 0, problem.y < 0):
            alpha = np.clip(abs(optimum.coef) * (1 + scale * direction), 0, problem.C * problem.weights)
            bias = optimum.bias + scale * rng.normal()
            lower, upper = compute_first_pair_bounds(data, problem.y * alpha, bias)
            assert not lower > optimum.bracket[1]  # an unknown bound is NaN
            assert upper >= optimum.bracket[0]
            positive_lower_count += lower > 0

    assert positive_lower_count > 90


@pytest.mark.parametrize("factor", [1.001, -1, 0, np.nan])
def test_pair_prover_multipliers_outside_box_give_no_lower_bound(factor):
    data = make_three_class_data(RBF)
    coef = solve(data.pair_problems[0]).coef * factor

    lower, _ = compute_first_pair_bounds(data, coef, bias=0.0)

    assert np.isnan(lower)


@pytest.mark.parametrize(
    "changes",
    [
        {"C": np.inf},
        {"C": 1e-300},
        {"loss": "squared"},
        {"bias": "none"},
        {"formulation": "nu-svc"},
        {"kernel": kernels.Sigmoid()},
        {"kernel": kernels.Polynomial(coef0=-1)},
    ],
    ids=str,
)
def test_solve_pairs_unsupported_problem_returns_no_results(changes):
    assert solve_all_pairs(make_three_class_data(RBF), **changes) == {}


def test_solve_pairs_step_limit_reached_is_unproved():
    results = solve_all_pairs(make_three_class_data(kernels.Linear(), C=1e6))

    assert {result.status for result in results.values()} == {"unproved"}
