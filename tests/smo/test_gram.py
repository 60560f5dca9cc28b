"""Each Gram operator agrees with the kernel's formula."""

import numpy as np
import pytest
from scipy import sparse

from svmqp import Problem, kernels
from svmqp.base import parallel, settings
from svmqp.smo import gram_selection, low_rank
from svmqp.smo.gram_selection import build_gram_operator
from svmqp.smo.simd import pad_to_vectors
from svmqp.smo.stored_gram import CachedGram
from svmqp.smo.tiled_gram import TiledGram

ROW_COUNT = 150
KERNELS = [
    kernels.Linear(),
    kernels.RBF(0.05),
    kernels.RBF(1e3),
    kernels.Laplacian(0.1),
    *(kernels.Polynomial(gamma=0.1, coef0=0.7, degree=degree) for degree in range(6)),
    kernels.Polynomial(gamma=0.1, coef0=-1),
]


def make_datasets():
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(ROW_COUNT, 90))
    mostly_zero = dense * (rng.random(dense.shape) < 0.1)
    mostly_zero[3] = 0
    return {
        "narrow": dense[:, :3],
        "narrow, far from the origin": dense[:, :3] + 1e6,
        "wide": dense,
        "wide, far from the origin": dense + 1e6,
        "sparse": sparse.csr_array(mostly_zero),
        "sparse, then standardised": (mostly_zero - mostly_zero.mean(axis=0)) / mostly_zero.std(axis=0),
        "dense in CSR format": sparse.csr_array(dense),
    }


DATASETS = make_datasets()


def assert_matches_matrix(operator, K, relative_error=1e-13, active_row_count=ROW_COUNT):
    """Check blocks and products of several sizes, with repeated rows and a padded output."""
    rng = np.random.default_rng(1)
    max_error = relative_error * np.abs(K).max()
    for size in (1, 70, 64, ROW_COUNT, 200):
        rows = rng.integers(active_row_count, size=size)
        columns = rng.integers(ROW_COUNT, size=size)
        weights = rng.normal(size=size)
        block = np.empty((size, size + 3), operator.dtype)

        operator.fill_block(rows, block)
        product = operator.multiply(rows, columns, weights)

        np.testing.assert_allclose(block[:, :size], K[np.ix_(rows, rows)], rtol=0, atol=max_error)
        np.testing.assert_allclose(product, K[np.ix_(rows, columns)] @ weights, rtol=0, atol=10 * max_error)


@pytest.fixture
def large_data_paths(monkeypatch):
    """Make small data use the threads and the representations of large data."""
    monkeypatch.setattr(settings, "_overrides", {"threads": 3})
    monkeypatch.setattr(parallel, "_MIN_THREAD_NANOSECONDS", 1_000)
    monkeypatch.setattr(gram_selection, "_MAX_SMALL_ENTRIES", 0)


@pytest.mark.usefixtures("large_data_paths")
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize("dataset_name", DATASETS)
def test_gram_operator_matches_kernel_formula(dataset_name, kernel):
    problem = Problem.one_class(DATASETS[dataset_name], kernel=kernel)

    assert_matches_matrix(build_gram_operator(problem), problem.gram())


def list_float32_cases():
    """Return each dataset and kernel that has a TiledGram with values well inside the range of float32."""
    cases = []
    for name, X in DATASETS.items():
        for kernel in KERNELS:
            has_no_formula = isinstance(kernel, kernels.Laplacian)
            # For a large γ, inner products of sparse rows would cancel, so the generic operator is used.
            would_cancel = sparse.issparse(X) and kernel == kernels.RBF(1e3)
            max_value = Problem.one_class(X, kernel=kernel).compute_gram_diagonal().max()
            if not has_no_formula and not would_cancel and max_value < 1e12:
                cases.append(pytest.param(X, kernel, id=f"{name}-{kernel!r}"))
    return cases


@pytest.mark.usefixtures("large_data_paths")
@pytest.mark.parametrize(("X", "kernel"), list_float32_cases())
def test_tiled_gram_in_float32_matches_within_error_scales(X, kernel):
    problem = Problem.one_class(X, kernel=kernel)
    operator = build_gram_operator(problem)
    assert isinstance(operator, TiledGram)

    gram32, error_scales = operator.to_float32(np.ones(ROW_COUNT))

    assert_matches_matrix(gram32, problem.gram(), 3e-6 * error_scales.max())


@pytest.mark.parametrize("active_row_count", [100, ROW_COUNT])
@pytest.mark.parametrize("slot_count", [0, 1, 40, ROW_COUNT])
def test_cached_gram_any_capacity_matches_kernel_formula(slot_count, active_row_count):
    problem = Problem.one_class(DATASETS["wide"], kernel=kernels.RBF(0.01))
    max_bytes = slot_count * pad_to_vectors(active_row_count) * 8

    operator = CachedGram(build_gram_operator(problem), np.arange(active_row_count), max_bytes)

    assert operator.cache_bytes == max_bytes
    assert_matches_matrix(operator, problem.gram(), active_row_count=active_row_count)


@pytest.mark.parametrize("coef0", [0, 0.7])
@pytest.mark.parametrize("degree", [1, 2, 3, 5])
def test_low_rank_gram_monomials_match_polynomial_kernel(degree, coef0):
    kernel = kernels.Polynomial(gamma=0.3, coef0=coef0, degree=degree)
    problem = Problem.one_class(DATASETS["narrow"], kernel=kernel)

    Z = low_rank.compute_features(problem)

    assert Z.shape[1] == low_rank.count_features(problem)
    assert_matches_matrix(low_rank.LowRankGram(problem, Z), problem.gram())
