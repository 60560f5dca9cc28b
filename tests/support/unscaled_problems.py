"""Synthetic equivalents of unscaled real data: correlated features with different units and offsets."""

import numpy as np

from svmqp import Problem

MODERATE_SCALES = (0.01, 1.0, 50.0, 3000.0)
# Σ coef K(x, ·) cancels by about 14 digits, so float64 multipliers cannot express f.
EXTREME_SCALES = (0.05, 3.0, 4e3, 2e6)


def make_unscaled_problem(formulation, scales=MODERATE_SCALES, row_count=80, **options):
    rng = np.random.default_rng(0)
    standard_X = rng.normal(size=(row_count, len(scales))) + rng.normal(size=(row_count, 1))
    scores = standard_X @ rng.normal(size=len(scales)) + rng.normal(size=row_count)
    y = scores + 7
    if not formulation.endswith("svr"):
        y = scores > np.median(scores)
    return Problem(formulation, (standard_X + 5) * scales, y, **options)
