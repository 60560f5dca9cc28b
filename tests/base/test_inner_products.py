"""Tiled inner products, their rounding counts, and centering."""

import numpy as np
import pytest
from scipy import sparse

from svmqp.base.inner_products import InnerProducts, center_matrices


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("feature_count", [3, 300])
def test_tiles_integer_entries_equal_matrix_product(layout, feature_count):
    rng = np.random.default_rng(0)
    shape = (520, feature_count)
    X = rng.integers(1, 9, shape) * (rng.random(shape) < 2 / (1 + np.arange(feature_count))) * 1.0
    z_slices = [slice(0, 300), slice(300, 600)]

    tiles = [tile.copy() for tile in InnerProducts(layout(X), layout(X)).iter_tiles(slice(5, 40), z_slices)]

    np.testing.assert_array_equal(np.vstack(tiles), X @ X[5:40].T)


@pytest.mark.parametrize(("feature_count", "expected_count"), [(3, 3), (300, 128 + 3 + 1)])
def test_rounding_count_dense_rows_follows_block_size(feature_count, expected_count):
    X = np.ones((2, feature_count))

    assert InnerProducts(X, X).rounding_count == expected_count


def test_center_matrices_shifted_sparse_data_restores_zeros():
    X = np.eye(5) + 0.25

    centered_X, _, center = center_matrices(X, X)

    np.testing.assert_array_equal(center, np.full(5, 0.25))
    np.testing.assert_array_equal(centered_X, np.eye(5))
