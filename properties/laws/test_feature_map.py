"""A polynomial kernel is the dot product of its explicit features, so both give the same SVM."""

import math
from itertools import combinations_with_replacement

import numpy as np
import pytest

from properties.laws.assertions import assert_same_objective, assert_same_w, expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.methods import solve_by_smo
from properties.laws.runner import define_law_per_method
from svmqp import kernels
from svmqp.base.inputs import to_dense
from tests.support.example_problems import make_example_problem

MAX_FEATURE_COUNT = 100


def compute_monomial_features(X, kernel, use_multinomial_weights=True):
    """Return the feature map of `kernel`: by the multinomial theorem, the monomials of (√γ x, √coef0)."""
    Z = np.column_stack([math.sqrt(kernel.gamma) * to_dense(X), np.full(X.shape[0], math.sqrt(kernel.coef0))])
    columns = []
    for factor_indices in combinations_with_replacement(range(Z.shape[1]), kernel.degree):
        monomial = Z[:, factor_indices].prod(axis=1)
        if use_multinomial_weights:
            exponents = np.bincount(factor_indices)
            multinomial = math.factorial(kernel.degree) / math.prod(map(math.factorial, exponents))
            monomial = math.sqrt(multinomial) * monomial
        columns.append(monomial)
    return np.column_stack(columns)


def assert_features_match_kernel(problem, features, solve):
    implicit = solve(problem)
    explicit = solve(problem.replace(X=features, kernel="linear"))
    assert np.abs(implicit.K - explicit.K).max() <= 1e-12 * implicit.K.max()
    assert_same_w(implicit, explicit)
    assert_same_objective(explicit.primal_objective, implicit)


@define_law_per_method(("c-svc", "nu-svr"), kernels=["poly"], corners=())
def test_polynomial_kernel_equals_feature_map(problem, solve, rng):
    feature_count = math.comb(problem.d + problem.kernel.degree, problem.d)
    assume_with_reason(
        feature_count <= MAX_FEATURE_COUNT, f"the feature map has over {MAX_FEATURE_COUNT} features"
    )
    assert_features_match_kernel(problem, compute_monomial_features(problem.X, problem.kernel), solve)


@pytest.mark.parametrize("degree", [2, 3])
def test_feature_map_rejects_unweighted_monomials(degree):
    problem = make_example_problem("c-svc", kernel=kernels.Polynomial(coef0=1, degree=degree))
    features = compute_monomial_features(problem.X, problem.kernel, use_multinomial_weights=False)
    with expect_violation():
        assert_features_match_kernel(problem, features, solve_by_smo)
