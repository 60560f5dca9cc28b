"""The Cholesky-based bounds hold under the worst rounding, and with wrong results from LAPACK."""

import numpy as np
import pytest
from scipy.linalg import blas, lapack

from svmqp import Problem
from svmqp.proof import EXACT, eigenvalues
from svmqp.proof.interval import Interval, to_rationals
from svmqp.proof.semidefinite import is_psd_by_elimination

each_scale = pytest.mark.parametrize("scale", [1.0, 2.0**-1040])
UNDERFLOWING_FACTOR = np.arange(5.0, 45)[:, None] * np.eye(40)[0] * 2.0**-540


def symmetrize_gram(gram):
    return Problem.one_class(gram, kernel="precomputed").X


def is_eigenvalue_bound(gram, bound):
    """Decide in exact arithmetic whether every eigenvalue of `gram` is at least `bound`."""
    problem = Problem.one_class(gram, kernel="precomputed")
    return is_psd_by_elimination(problem, np.arange(len(gram)), bound, EXACT)


def assert_finite_bounds_hold(grams_and_bounds):
    """Check the bounds from the factorizations that succeeded, of which there must be many."""
    successes = [(gram, bound) for gram, bound in grams_and_bounds if bound > -np.inf]
    assert len(successes) > 50
    for gram, bound in successes:
        assert is_eigenvalue_bound(gram, bound)


def make_arrow_gram(diagonal, border, last):
    """Return 16 diagonal rows, which fill the first panel, and one dense row."""
    gram = np.eye(17) * diagonal
    gram[16] = border
    gram[:, 16] = border
    gram[16, 16] = last
    return gram


@pytest.fixture
def skip_blas_probe(monkeypatch):
    monkeypatch.setattr(eigenvalues, "check_blas_threads", lambda _multiply: None)


@each_scale
def test_residual_bound_singular_gram_holds(scale):
    rng = np.random.default_rng(2)
    results = []
    for _ in range(300):
        factor = rng.normal(size=(3, 2))
        gram = symmetrize_gram(factor @ factor.T * scale)
        shift = rng.choice([0, 1e-17, -1e-17]) * scale
        results.append((gram, eigenvalues.bound_eigenvalue_by_residual(Interval.from_value(gram), shift)))

    assert_finite_bounds_hold(results)


def test_residual_bound_wide_enclosure_covers_every_matrix():
    gram = Interval(np.eye(2), np.eye(2) + 1.5 * (1 - np.eye(2)))

    assert eigenvalues.bound_eigenvalue_by_residual(gram, -0.5) <= -0.5


@pytest.mark.parametrize(
    ("gram", "factor", "shift"),
    [
        (np.array([[1.0, 2], [2, 1]]), np.eye(2), 0.0),
        (np.ones((2, 2)), np.array([[1.0, 0], [1, 0]]), -1e-17),
        (UNDERFLOWING_FACTOR @ UNDERFLOWING_FACTOR.T, UNDERFLOWING_FACTOR, 0.0),
    ],
    ids=["wrong factor", "shift lost in rounding", "underflowing products"],
)
def test_residual_bound_untrusted_factor_holds(gram, factor, shift, monkeypatch):
    monkeypatch.setattr(np.linalg, "cholesky", lambda _matrix: factor)

    bound = eigenvalues.bound_eigenvalue_by_residual(Interval.from_value(gram), shift)

    assert is_eigenvalue_bound(gram, bound)


@each_scale
@pytest.mark.usefixtures("skip_blas_probe")
def test_counting_bound_singular_gram_holds(scale, monkeypatch):
    monkeypatch.setattr(eigenvalues, "_FIRST_PANEL_STARTS", (0, 1, 3))
    rng = np.random.default_rng(2)
    results = []
    for _ in range(300):
        row_count = rng.integers(2, 6)
        factor = rng.normal(size=(row_count, row_count - 1))
        gram = symmetrize_gram(factor @ factor.T * scale)
        results.append((gram, eigenvalues.bound_eigenvalue_by_counting(Interval.from_value(gram), 0.0)))

    assert_finite_bounds_hold(results)


@pytest.mark.parametrize(
    "gram",
    [make_arrow_gram(1, 0.25, 1 - 2.0**-50), make_arrow_gram(2.0**-1070, 2.0**-1073, 2.0**-1074)],
    ids=["sums rounded down", "underflowing products"],
)
@pytest.mark.usefixtures("skip_blas_probe")
def test_counting_bound_worst_product_rounding_holds(gram, monkeypatch):
    multiply = blas.dgemm
    monkeypatch.setattr(
        blas, "dgemm", lambda *args, **kwargs: multiply(*args, **kwargs) * (1 - 12 * 2.0**-53)
    )

    bound = eigenvalues.bound_eigenvalue_by_counting(Interval.from_value(gram), 0.0)

    assert not is_eigenvalue_bound(gram, 0.0)
    assert bound > -np.inf
    assert is_eigenvalue_bound(gram, bound)


@pytest.mark.parametrize(
    ("gram", "values", "solution"),
    [
        (Interval.from_value(np.eye(2)), Interval.from_value(np.array([[1.0], [0]])), [3.0, 0]),
        (Interval(np.eye(2), 2 * np.eye(2)), Interval.from_value(np.ones((2, 1))), [1.0, 1]),
        (Interval.from_value(np.eye(2)), Interval(np.ones((2, 1)), np.full((2, 1), 2.0)), [1.0, 1]),
        (Interval.from_value(np.ones((2, 2))), Interval.from_value(np.zeros((2, 1))), [0.0, 0]),
    ],
    ids=["wrong solution", "wide matrix", "wide values", "singular matrix"],
)
def test_decompose_columns_untrusted_solution_holds(gram, values, solution, monkeypatch):
    solution = np.array(solution)
    monkeypatch.setattr(lapack, "dposv", lambda *_args, **_kwargs: (None, solution[:, None], 0))

    (norm,), (residual_norm,) = map(to_rationals, eigenvalues.decompose_columns(gram, 0.0, values))

    product = to_rationals(gram.hi) @ to_rationals(solution)
    assert sum((to_rationals(values.hi[:, 0]) - product) ** 2) <= residual_norm**2
    assert to_rationals(solution) @ product <= norm**2


def test_decompose_columns_cancelling_product_covers_rounding(monkeypatch):
    gram = np.array([[0.1, 0.3], [0.3, 0.9]])
    solution = np.array([[3e15 + 1], [-1e15]])
    values = gram @ solution
    monkeypatch.setattr(lapack, "dposv", lambda *_args, **_kwargs: (None, solution, 0))

    _, (residual_norm,) = eigenvalues.decompose_columns(
        Interval.from_value(gram), 0.0, Interval.from_value(values)
    )

    residual = to_rationals(values) - to_rationals(gram) @ to_rationals(solution)
    assert 0 < (residual**2).sum() <= to_rationals(residual_norm) ** 2
