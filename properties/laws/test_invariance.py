"""The optimum follows each transform of a problem: row order, label flips, scaling, copies and the others.

`svmqp.suite.transforms` defines the transforms, and the problems to which each applies.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from properties.laws.assertions import assert_same_objective, expect_violation
from properties.laws.example_counts import assume_with_reason, count_checked_example
from properties.laws.methods import METHODS, solve_by_smo
from properties.laws.problems import (
    ALL_FEATURES,
    ALL_KINDS,
    DATA_FEATURES,
    draw_problem_and_rng,
    make_problem_strategy,
)
from properties.laws.runner import make_law_settings
from properties.laws.suboptimal_points import solve_with_wrong_parameters
from svmqp.suite.transforms import TRANSFORMS
from tests.support.example_problems import make_example_problem

STANDARD_KERNELS = ["rbf", "linear", "poly", "laplacian"]
# The strategy options for the transforms that seldom apply to a problem of the default strategy.
STRATEGY_OPTIONS = {
    "weightless-rows": {"corners": ["zero-weights"]},
    "row-copies": {"corners": ["unequal-weights"], "min_rows": 8},
    "target-shift": {"features": (*DATA_FEATURES, "squared")},
    "rotation": {"kernels": STANDARD_KERNELS},
    "translation": {"kernels": ["rbf", "linear", "laplacian", "bspline"]},
    "feature-scale": {"kernels": STANDARD_KERNELS},
    "sparse-path": {"features": [name for name in ALL_FEATURES if name != "sparse"]},
}


def assert_equivariance(problem, transformed, solve):
    """Assert that the transformed problem's f, mapped back, is the original f with some optimal bias."""
    optimum = solve(problem)
    transformed_optimum = solve(transformed.problem)
    assert_same_objective(transformed_optimum.primal_objective / transformed.factor, optimum)

    tolerance = 20 * optimum.f_tol
    f_difference = transformed.compute_original_values(transformed_optimum.solution) - optimum.f
    assert np.ptp(f_difference) <= tolerance

    mapped_point = optimum.replace(b=optimum.b + f_difference.mean(), rho=transformed_optimum.rho)
    assert_same_objective(mapped_point.primal_objective, optimum)
    if problem.is_hard:
        assert (mapped_point.slack <= tolerance).all()


def make_applicable_examples(transform):
    """Return the example problems to which `transform` applies, by kind."""
    weights = np.tile([2.0, 1.0, 0.0, 1.0], 5)
    examples = {kind: make_example_problem(kind, weights=weights) for kind in ALL_KINDS}
    return {kind: problem for kind, problem in examples.items() if transform.applies(problem)}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("transform_name", TRANSFORMS)
@make_law_settings()
@given(data=st.data())
def test_equivariance_holds_on_generated_problems(transform_name, method, data):
    transform = TRANSFORMS[transform_name]
    options = STRATEGY_OPTIONS.get(transform_name, {})
    strategies = [make_problem_strategy(kind, **options) for kind in make_applicable_examples(transform)]
    problem, rng = draw_problem_and_rng(data, st.one_of(strategies))
    assume_with_reason(transform.applies(problem), "the transform does not apply to the problem")

    assert_equivariance(problem, transform.apply(problem, rng), METHODS[method])
    count_checked_example()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("transform_name", TRANSFORMS)
def test_equivariance_holds_for_each_applicable_kind(transform_name, method):
    transform = TRANSFORMS[transform_name]
    problems = make_applicable_examples(transform).values()

    assert problems
    for problem in problems:
        assert_equivariance(problem, transform.apply(problem, np.random.default_rng(0)), METHODS[method])


@pytest.mark.parametrize("transform_name", TRANSFORMS)
def test_equivariance_rejects_wrong_c_after_transform(transform_name):
    transform = TRANSFORMS[transform_name]
    original_problem = next(iter(make_applicable_examples(transform).values()))
    transformed = transform.apply(original_problem, np.random.default_rng(0))

    def solve_only_original_correctly(problem):
        if problem is original_problem:
            return solve_by_smo(problem)
        return solve_with_wrong_parameters(problem, C=1.1 * problem.C)

    with expect_violation():
        assert_equivariance(original_problem, transformed, solve_only_original_correctly)
