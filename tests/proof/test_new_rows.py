"""Σ β_j K(x_j, x) at rows that are not training rows."""

import numpy as np
import pytest
from scipy import sparse

from svmqp import Problem, kernels
from svmqp.proof import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64, products
from svmqp.proof.interval import to_rationals
from tests.support.intervals import are_overlapping

LAYOUTS = {"dense": np.asarray, "sparse": sparse.csr_array}
KERNELS = [
    kernels.Linear(),
    kernels.RBF(0.1),
    kernels.Polynomial(gamma=0.3, coef0=0.7),
    kernels.Laplacian(0.4) + kernels.Linear(),
    kernels.Function(lambda A, B: kernels.RBF(0.4)(A, B)),
]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
@pytest.mark.parametrize("new_layout", LAYOUTS)
@pytest.mark.parametrize("training_layout", LAYOUTS)
@pytest.mark.parametrize("feature_count", [3, 100])
def test_expansion_each_precision_encloses_exact_values(kernel, training_layout, new_layout, feature_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(11, feature_count)) * (rng.random((11, feature_count)) < 2 / feature_count)
    coef = np.array([0.5, 0, -1.25, 3, 0.1, -0.7])
    problem = Problem.one_class(LAYOUTS[training_layout](X[:6]), kernel=kernel)
    new_rows = LAYOUTS[new_layout](X[6:])

    exact = products.enclose_expansion(problem, coef, new_rows, EXACT)[0]

    assert np.allclose(exact.get_midpoint(), kernel(X[6:], X[:6]) @ coef, rtol=0, atol=1e-12)
    for bits in (FLOAT64, DOUBLE_DOUBLE_SUMS, 200):
        values = products.enclose_expansion(problem, coef, new_rows, bits)[0]
        assert are_overlapping(values, exact)
        assert np.ptp(values.to_floats(), axis=0).max() < 1e-10


@pytest.mark.parametrize("bits", [FLOAT64, DOUBLE_DOUBLE_SUMS, 200, EXACT])
def test_expansion_precomputed_kernel_keeps_duplicates_separate(bits):
    problem = Problem.one_class(np.ones((2, 2)), kernel="precomputed")
    kernel_values = np.array([[5.0, 3.0]])

    lo, hi = products.enclose_expansion(problem, np.array([1.0, -1.0]), kernel_values, bits)[0].to_floats()

    assert 2 - 1e-12 < lo[0] <= 2 <= hi[0] < 2 + 1e-12


def test_expansion_distant_row_avoids_cancellation():
    X = np.random.default_rng(0).normal(size=(5, 40))
    problem = Problem.one_class(X, kernel=kernels.RBF(0.01))

    assert products.enclose_expansion(problem, np.ones(5), X + 1e9)[0].hi.max() < 1e-200


def test_linear_values_rational_w_are_exact():
    w = to_rationals(np.ones(2)) / 3

    values = products.enclose_linear_values(w, np.array([[1.0, 2.0]]), EXACT)[0]

    assert values.lo[0] == values.hi[0] == 1


def test_feature_norms_semidefinite_formula_are_tight():
    X = np.array([[3.0, 4.0]])

    assert 5 <= products.bound_feature_norms(Problem.one_class(X + 1), X)[0] < 5 + 1e-12


def test_feature_norms_indefinite_formula_are_infinite():
    X = np.array([[3.0, 4.0]])

    assert products.bound_feature_norms(Problem.one_class(X, kernel=kernels.Sigmoid()), X)[0] == np.inf
