"""Synthetic substitutes for the real data sets, for tests that run without them."""

import numpy as np


def make_unscaled_rows(name, row_count):
    """Return X and y that imitate "magic", "calhousing" or "casp": skewed features of unequal scales."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(row_count, 6))
    last_scale = 1e5 if name == "casp" else 1400
    X = np.exp(0.6 * latent) * [1, 30, 2500, 500, 4, last_scale]
    signal = latent[:, 0] - 0.5 * latent[:, 4] + 0.3 * latent[:, 2] + 0.7 * rng.normal(size=row_count)
    targets = {"magic": np.sign(signal), "calhousing": 2e5 + 8e4 * signal, "casp": 8 + 4 * signal}
    return X, targets[name]
