"""The tiled expansion against the entire Gram matrix, on each code path."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from svmqp import kernels
from svmqp.base.inner_products import InnerProducts

rng = np.random.default_rng(0)
KERNELS = [
    kernels.Linear(),
    kernels.RBF(0.05),
    kernels.Polynomial(gamma=0.1, coef0=-0.5, degree=3),
    kernels.Polynomial(degree=0),
    kernels.Sigmoid(0.1),
]


def make_matrix(row_count, feature_count):
    """Return rows in which a few features are usually nonzero, and the others rarely."""
    return rng.normal(size=(row_count, feature_count)) * (
        rng.random((row_count, feature_count)) < 2 / (1 + np.arange(feature_count))
    )


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize(
    "matrix_types", [(np.array, np.array), (sparse.csr_array,) * 2, (np.array, sparse.csr_array)]
)
@pytest.mark.parametrize(("row_count", "feature_count"), [(5, 3), (700, 3), (700, 150)])
def test_expansion_values_and_magnitudes_match_gram_matrix(kernel, matrix_types, row_count, feature_count):
    X = make_matrix(row_count, feature_count)
    Z = make_matrix(600, feature_count)
    coef = rng.normal(size=(600, 3)) * (np.arange(600)[:, None] // 170 == np.arange(3))
    gram = kernel(X, Z)
    matrices = (matrix_types[0](X), matrix_types[1](Z))
    for coef_variant in (coef, sparse.csr_array(coef), coef[:, 1]):
        values, magnitudes = kernels.evaluate_expansion_with_magnitudes(kernel, *matrices, coef_variant)
        np.testing.assert_allclose(values, gram @ coef_variant, rtol=1e-12, atol=1e-11)
        terms = abs(X) @ abs(Z).T if kernel.name == "linear" else abs(gram)
        np.testing.assert_allclose(magnitudes, terms @ abs(coef_variant), rtol=1e-12, atol=1e-11)


@pytest.mark.parametrize("offset", [1e3, 1e8, 1e200])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_rbf_expansion_distant_clusters_stay_accurate(offset):
    X = rng.normal(size=(600, 4)) + offset * (np.arange(600) % 3 == 0)[:, None]
    coef = rng.normal(size=600)
    expected = np.exp(-cdist(X, X, "sqeuclidean")) @ coef
    np.testing.assert_allclose(kernels.evaluate_expansion(kernels.RBF(1), X, X, coef), expected, atol=1e-10)


def test_inner_products_dense_and_hashed_features_agree():
    X = rng.normal(size=(30, 300))
    hashed = sparse.csr_array((X.ravel(), np.tile(np.arange(300) * 9999, 30), np.arange(31) * 300))
    for A in (X, hashed):
        tile = next(InnerProducts(A, A).iter_tiles(slice(0, 30), [slice(0, 30)]))
        np.testing.assert_allclose(tile, X @ X.T, atol=1e-11)


def test_expansion_handles_zero_coef_nan_and_precomputed_kernel():
    X = make_matrix(4, 2)
    assert kernels.evaluate_expansion(kernels.RBF(1), X, X, np.zeros(4)).tolist() == [0] * 4
    assert kernels.evaluate_expansion(kernels.RBF(1), X, X[:0], np.zeros((0, 2))).shape == (4, 2)
    assert np.isnan(kernels.evaluate_expansion(kernels.RBF(1), X, X, np.array([0, np.nan, 0, 0]))).all()
    assert kernels.evaluate_expansion(kernels.Precomputed(), X, None, np.array([0.0, 2])).tolist() == list(
        2 * X[:, 1]
    )


def test_small_expansion_does_not_import_numba():
    code = (
        "import sys, numpy as np; from svmqp import kernels; X = np.eye(200);"
        "kernels.evaluate_expansion(kernels.RBF(1), X, X, X[0] + 1); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kernel_class", kernels.LIBSVM_KERNELS.values(), ids=kernels.LIBSVM_KERNELS)
def test_libsvm_kernel_metadata_matches_document(kernel_class):
    document = kernels.make_kernel(kernel_class.name, gamma=2, coef0=3, degree=4).to_dict()
    assert set(document) == {"name", *kernel_class.parameters}
    assert all(f"{{{name}}}" in kernel_class.formula for name in kernel_class.parameters)
    assert list(kernels.LIBSVM_KERNELS).index(kernel_class.name) == kernel_class.libsvm_type[0]
