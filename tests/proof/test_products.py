"""Kβ in float64 and double-double encloses the exact value, on inputs that need each error term."""

import math
from typing import NamedTuple
from unittest.mock import patch

import numba
import numpy as np
import pytest
from flint import arb, ctx
from scipy import sparse

from svmqp import Problem, kernels
from svmqp.kernels import RBF, Linear, Polynomial
from svmqp.proof import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64, formulas, loops, products
from svmqp.proof.arithmetic import DOUBLE_DOUBLE_COEFFICIENTS, IntervalArithmetic
from svmqp.proof.interval import to_rationals
from tests.support.intervals import are_overlapping

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_layout = pytest.mark.parametrize("layout", [np.array, sparse.csr_array])

# The cases below depend on the order of these draws: each was chosen to expose one error term.
rng = np.random.default_rng(0)
NARROW = rng.normal(size=(12, 3))
WIDE = rng.normal(size=(10, 300))
ORTHONORMAL = np.linalg.qr(WIDE.T)[0].T
KERNELS = [
    Linear(),
    Polynomial(gamma=0.3, coef0=0.7, degree=4),
    Polynomial(gamma=0.3, coef0=-1, degree=0),
    RBF(0.4),
    kernels.Laplacian(0.4),
    kernels.Laplacian(0.4, norm=2),
    kernels.Sigmoid(0.4, -0.2),
    kernels.Fourier(3),
    kernels.BSpline(1),
    kernels.BSpline(5),
    Linear() + 2 * RBF(0.4) * Polynomial(degree=2),
    kernels.TensorProduct([RBF(2), Linear()], [[0, 2], [1]]),
    kernels.Scaled(RBF(0.4), lambda x: 1 + x[0]),
    kernels.Function(lambda A, B: RBF(0.4)(A, B)),
]


class ExpansionCase(NamedTuple):
    problem: Problem
    coef: np.ndarray


def make_case(kernel, X, coef):
    return ExpansionCase(Problem.one_class(X, kernel=kernel), np.array(coef, dtype=float))


def make_one_vector_case(kernel, X, first_coef=1.0):
    return make_case(kernel, X, np.eye(len(X))[0] * first_coef)


def make_difference_case(kernel, order, step, start=0.3):
    """Return a finite difference of `order` on equally spaced rows, which cancels every lower order."""
    X = np.append(start + step * np.arange(order + 1), rng.uniform(-2, 2, 30))[:, None]
    coef = [(-1.0) ** k * math.comb(order, k) for k in range(order + 1)]
    return make_case(kernel, X, np.append(coef, np.zeros(30)))


CASES = {
    "rbf near the center": make_one_vector_case(RBF(0.5), rng.normal(size=(400, 1)) * 1e-3),
    "rbf with offset": make_one_vector_case(RBF(0.5), NARROW + 30),
    "rbf wide": make_one_vector_case(RBF(0.01), WIDE),
    "rbf wide with offset": make_one_vector_case(RBF(0.01), WIDE + 30),
    "rbf wide with huge offset": make_one_vector_case(RBF(0.01), WIDE + 1e9),
    "rbf wide sparse": make_case(RBF(0.1), sparse.csr_array(WIDE * (WIDE > 2)), np.ones(10)),
    "rbf large exponents": make_one_vector_case(RBF(30), NARROW),
    "rbf with huge offset": make_one_vector_case(RBF(0.5), NARROW + 1e9),
    "rbf clamped exponents": make_one_vector_case(RBF(300), NARROW, 1e200),
    "rbf underflowing squares": make_one_vector_case(RBF(1e308), NARROW * 1e-160),
    "rbf overflowing squares": make_one_vector_case(RBF(1e-320), NARROW * 1e160),
    "rbf differences": make_difference_case(RBF(0.7), 8, 2.0**-12),
    "rbf underflowing differences": make_difference_case(RBF(1e308), 2, 2.0**-532, 0.0),
    "rbf distant clusters": make_one_vector_case(RBF(0.01), WIDE + 1e9 * (np.arange(10) < 3)[:, None]),
    "rbf standardized sparse": make_one_vector_case(RBF(0.01), 0.3 + WIDE * (WIDE > 1)),
    "poly cancelling coef0": make_one_vector_case(
        Polynomial(gamma=1 / 3, coef0=-1, degree=3), 1 + 1e-9 * NARROW
    ),
    "poly cancelling twice": make_one_vector_case(
        Polynomial(gamma=1 / 3, coef0=-1, degree=2), np.ones((2, 3))
    ),
    "poly cancelling past double-double": make_one_vector_case(
        Polynomial(degree=2), np.array([[1, 1e-20, 1e-40, -1e-20, -1], [1, 1, 1, 1, 1]])
    ),
    "poly large coef0": make_one_vector_case(Polynomial(coef0=1.1, degree=60), NARROW * 1e-3),
    "poly wide": make_one_vector_case(Polynomial(degree=1), ORTHONORMAL),
    "poly underflowing": make_one_vector_case(Polynomial(degree=9), NARROW * 1e-19, 1e200),
    "poly underflowing products": make_one_vector_case(Polynomial(gamma=1e300, degree=1), NARROW * 1e-162),
    "poly overflowing": make_one_vector_case(Polynomial(degree=9), NARROW * 1e30),
    "poly differences": make_difference_case(Polynomial(gamma=0.7, coef0=0.3, degree=5), 6, 2.0**-5, 0.25),
    "poly standardized sparse": make_one_vector_case(Polynomial(), 0.3 + 1e-3 * WIDE * (WIDE > 1)),
    "poly rounded base": make_one_vector_case(Polynomial(gamma=7.1, degree=40), 1 + NARROW[:, :1] ** 2),
    "poly base below rounding error": make_one_vector_case(
        Polynomial(coef0=-1, degree=2), np.array([[1, 1e-9], [1, 1e-9]]), 1e100
    ),
    "linear with offset": make_case(Linear(), NARROW + 1e8, NARROW[:, 0] - NARROW[:, 0].mean()),
    "linear orthogonal rows": make_one_vector_case(Linear(), ORTHONORMAL, 0.1),
    "linear cancelling past double-double": make_case(
        Linear(), np.ones((5, 1)), [1e40, 1e20, 1, -1e20, -1e40]
    ),
    "linear long sum in w": make_case(Linear(), np.ones((1003, 1)), [1, *[1e-16] * 1000, -1, -1e-13]),
    "linear underflowing": make_case(Linear(), np.full((40, 1), 1e-162), np.full(40, 2e-162)),
    "linear w of two floats": make_case(Linear(), np.array([[1.0, 1], [1, 0], [1, -1]]), [1, 1e-20, 0]),
    "laplacian differences": make_difference_case(kernels.Laplacian(0.7), 4, 2.0**-12),
}


def enclose_values(problem, coef, bits):
    return products.compute_coef_products(problem, coef, bits).values


def assert_rational_overlap(first, second):
    assert np.all(first.lo <= second.hi)
    assert np.all(second.lo <= first.hi)


@pytest.mark.parametrize("bits", [FLOAT64, DOUBLE_DOUBLE_SUMS])
@pytest.mark.parametrize("name", CASES)
def test_float_products_enclose_exact_result(name, bits):
    enclosures = products.compute_coef_products(*CASES[name], bits)

    exact = products.compute_coef_products(*CASES[name], EXACT)
    assert are_overlapping(enclosures.values, exact.values)
    assert are_overlapping(enclosures.norm_squared, exact.norm_squared)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith(("rbf", "poly"))])
def test_paired_products_enclose_exact_result(name):
    problem, coef = CASES[name]
    coef = to_rationals(coef) + to_rationals(coef * 1e-17)

    assert_rational_overlap(
        enclose_values(problem, coef, DOUBLE_DOUBLE_COEFFICIENTS), enclose_values(problem, coef, EXACT)
    )


@pytest.mark.parametrize("kernel", [*KERNELS[1:5], KERNELS[-1]], ids=lambda kernel: kernel.name)
@pytest.mark.parametrize(("last_bit", "fits_two_floats"), [(2.0**-70, True), (2.0**-400, False)])
def test_paired_products_have_25_digits(kernel, last_bit, fits_two_floats):
    problem = Problem.one_class(NARROW, kernel=kernel)
    coef = to_rationals(np.ones(12)) + to_rationals(2.0**-60) + to_rationals(last_bit)
    precise_path = products._enclose_precise_expansion

    with patch.object(products, "_enclose_precise_expansion", wraps=precise_path) as fallback:
        values = enclose_values(problem, coef, DOUBLE_DOUBLE_COEFFICIENTS)

    exact = enclose_values(problem, coef, EXACT)
    assert fallback.called == (not fits_two_floats or kernel.name == "laplacian")
    assert_rational_overlap(values, exact)
    assert np.all(values.hi - values.lo < to_rationals(1e-25) * exact.hi)


@pytest.mark.parametrize("coef", [np.eye(10)[0], np.ones(10)], ids=["one vector", "both clusters"])
def test_rbf_distant_clusters_enclosure_is_narrow(coef):
    lo, hi = enclose_values(CASES["rbf distant clusters"].problem, coef, FLOAT64).to_floats()

    assert (hi - lo).max() < 1e-12


@pytest.mark.parametrize(("layout", "offset"), [(np.array, 0.3), (sparse.csr_array, 0)])
@pytest.mark.parametrize("kernel", [RBF(0.1), Polynomial(gamma=0.1, coef0=0.3)], ids=repr)
def test_products_rare_features_enclose_exact_result(kernel, layout, offset):
    rng = np.random.default_rng(4)
    X = rng.normal(size=(520, 60)) * (rng.random((520, 60)) < 1 / (1 + np.arange(60))) + offset
    problem = Problem.one_class(layout(X), kernel=kernel)
    coef = rng.normal(size=520)
    rows = np.array([0, 519])

    values = enclose_values(problem, coef, FLOAT64)

    assert are_overlapping(
        values[rows], products.enclose_precise_values(problem, to_rationals(coef), 200, rows)
    )


def test_polynomial_high_degree_covers_coef0_rounding():
    X = np.random.default_rng(3).uniform(1e-3, 2e-3, size=(3000, 1))
    case = make_case(Polynomial(coef0=1, degree=100), X, np.arange(3000) == 0)

    assert are_overlapping(enclose_values(*case, FLOAT64), enclose_values(*case, 200))


def test_weight_products_underflowing_terms_are_enclosed():
    problem = Problem.one_class(np.full((1, 40), 1e-162))
    w = np.full(40, 2e-162)

    values = products.compute_weight_products(problem, w, FLOAT64).values

    assert are_overlapping(values, products.compute_weight_products(problem, w, EXACT).values)


@each_layout
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_products_each_precision_match_kernel_evaluation(kernel, layout):
    problem = Problem.one_class(layout(NARROW * (abs(NARROW) > 0.4)), kernel=kernel)
    coef = np.cos(np.arange(problem.n))
    exact = enclose_values(problem, coef, EXACT)

    for bits in (FLOAT64, DOUBLE_DOUBLE_SUMS, 200):
        values = enclose_values(problem, coef, bits)

        assert are_overlapping(values, exact)
        for endpoints in values.to_floats():
            np.testing.assert_allclose(endpoints, problem.gram() @ coef, rtol=1e-10, atol=1e-10)


@each_layout
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_diagonal_matches_kernel_evaluation(kernel, layout):
    problem = Problem.one_class(layout(NARROW * (abs(NARROW) > 0.4)), kernel=kernel)

    diagonal = formulas.enclose_diagonal(problem, IntervalArithmetic())

    np.testing.assert_allclose(diagonal.hi, problem.gram().diagonal(), atol=1e-10)


@pytest.mark.parametrize("bits", [FLOAT64, DOUBLE_DOUBLE_SUMS])
@pytest.mark.parametrize("feature_count", [2, 140])
@pytest.mark.parametrize("kernel", KERNELS[:5], ids=lambda kernel: kernel.name)
def test_products_several_tiles_cover_all_entries(kernel, feature_count, bits):
    rng = np.random.default_rng(1)
    problem = Problem.one_class(rng.normal(size=(1100, feature_count)) / feature_count**0.5, kernel=kernel)
    coef = rng.normal(size=1100) * (rng.random(1100) < 0.8)

    values = enclose_values(problem, coef, bits)

    np.testing.assert_allclose(values.get_midpoint(), problem.gram() @ coef, atol=1e-8)


def test_compiled_exponentials_meet_derived_accuracy():
    @numba.njit
    def compute_exponentials(x):
        high = np.full(1, x)
        low = np.zeros(1)
        loops.compute_doubled_negative_exp(high, low, np.empty((3, 1)))
        return loops.compute_negative_exp(x), high[0], low[0]

    random_exponents = np.random.default_rng(2).uniform(0, loops.MAX_EXPONENT, 2000)
    largest_remainder_exponents = (np.arange(960) + 0.5) * math.log(2)
    with ctx.workprec(200):
        for x in np.concatenate([random_exponents, largest_remainder_exponents, [0.0]]):
            value, high, low = compute_exponentials(x)

            expected = arb(-x).exp()
            assert abs(arb(value) / expected - 1) < loops.EXP_ERROR
            assert abs((arb(high) + low) / expected - 1) < loops.DOUBLED_EXP_ERROR
