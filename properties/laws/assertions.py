"""The assertions that several laws share."""

import numpy as np
import pytest


def assert_same_w(point, other):
    """Assert that ‖w − w'‖ is too small to change the decision value of any row."""
    coef_difference = point.coef - other.coef
    max_diagonal = point.K.diagonal().max()
    max_f_difference = np.sqrt(max(coef_difference @ point.K @ coef_difference, 0) * max_diagonal)
    # The square root turns a relative rounding error of 1e-14 into one of 1e-7.
    rounding_error = 1e-7 * np.abs(coef_difference).sum() * max_diagonal
    tolerance = 50 * (point.f_tol + other.f_tol) + rounding_error
    assert max_f_difference <= tolerance, f"the difference in w can change f by {max_f_difference}"


def assert_same_objective(objective, point):
    """Assert that `objective` is the primal objective of `point`."""
    expected = point.primal_objective
    assert abs(objective - expected) <= point.objective_tol, f"the objective is {objective}, not {expected}"


def expect_violation():
    """Return the context of a negative control, in which an assertion of the law must fail."""
    return pytest.raises(AssertionError)
