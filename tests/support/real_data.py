"""Samples of the real data sets in the directory that SVMQP_SHARED names."""

from pathlib import Path

import numpy as np
from scipy import sparse

from svmqp import formats

_MIN_SPARSE_FEATURES = 1000


def load_real_rows(shared, name, row_count):
    """Return the first `row_count` rows of a seeded shuffle, unscaled. Digits become odd against even."""
    dataset = formats.read_data(Path(shared, "data", "bench", f"{name}.libsvm.xz"))
    rows = np.random.default_rng(0).permutation(len(dataset.y))[:row_count]
    X = dataset.X[rows]
    y = np.asarray(dataset.y, float)[rows]
    if sparse.issparse(X) and X.shape[1] < _MIN_SPARSE_FEATURES:
        X = X.toarray()
    if name == "mnist5k":
        y = y % 2
    return X, y
