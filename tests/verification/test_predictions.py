"""A correct second evaluation of f stays within the slack, and a small fault exceeds it."""

import numpy as np
import pytest
from scipy import sparse

from svmqp import Problem, Solution, kernels
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification.predictions import (
    ExpectedClasses,
    ExpectedSigns,
    ExpectedValues,
    check_predictions,
    compute_expected_values,
)

FORMULA_KERNELS = [
    kernels.Linear(),
    kernels.RBF(0.3),
    kernels.Polynomial(gamma=0.5, coef0=-1.0, degree=3),
    kernels.Sigmoid(gamma=0.1, coef0=0.2),
    kernels.Laplacian(0.4) + kernels.Linear(),
]
CALLABLE_KERNEL = kernels.Function(lambda X, Z: (X @ Z.T) ** 2)
BIAS = 0.3


def make_random_model(kernel, convert_matrix=np.asarray):
    """Return a problem, a random solution and nine test rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 3))
    X_test = rng.normal(size=(9, 3))
    problem = Problem.svc(convert_matrix(X), np.arange(30) % 2, kernel=kernel)
    solution = Solution(coef=rng.normal(size=30) * (np.arange(30) % 3 > 0), bias=BIAS)
    return problem, solution, convert_matrix(X_test)


@pytest.mark.parametrize(("precision", "expects_mismatch"), [("float32", False), ("float64", True)])
@pytest.mark.parametrize("convert_matrix", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", FORMULA_KERNELS, ids=lambda kernel: kernel.name)
def test_float32_values_match_only_at_float32(kernel, convert_matrix, precision, expects_mismatch):
    problem, solution, X_test = make_random_model(kernel, convert_matrix)
    gram = kernel(X_test.astype(np.float32), problem.X.astype(np.float32)).astype(np.float32)
    predicted = gram @ solution.coef.astype(np.float32) + np.float32(BIAS)
    expected = compute_expected_values(problem, solution, X_test, SolverTolerance(0.0, precision))

    comparison = check_predictions(expected, predicted)

    assert (comparison.mismatched_rows.size > 0) == expects_mismatch


@pytest.mark.parametrize("kernel", [*FORMULA_KERNELS, CALLABLE_KERNEL], ids=lambda kernel: kernel.name)
def test_mismatched_rows_are_sorted_worst_first(kernel):
    problem, solution, _ = make_random_model(kernel)
    predicted = kernel(problem.X) @ solution.coef + BIAS
    predicted[[4, 7, 11]] += [1e-4, np.nan, 1e-3]
    expected = compute_expected_values(problem, solution, None, SolverTolerance(1e-3))

    assert check_predictions(expected, predicted).mismatched_rows.tolist() == [7, 11, 4]


def test_distant_row_does_not_widen_other_slacks():
    problem, solution, X_test = make_random_model(kernels.Linear())
    X_test[0] *= 1e9
    expected = compute_expected_values(problem, solution, X_test, SolverTolerance(0.0, "float32"))

    assert check_predictions(expected, expected.f + 0.01).mismatched_rows.size == 8


def test_signs_boundary_row_accepts_both_labels_but_not_zero():
    values = ExpectedValues(np.array([1e-9, 1e-9, -2.0, 1.0, 1e-9]), np.full(5, 1e-6))

    comparison = check_predictions(ExpectedSigns(values), np.array([1.0, -1, 1, 1, 0]))

    assert comparison.mismatched_rows.tolist() == [4, 2]


def test_classes_impossible_or_unknown_mismatch_in_row_order():
    possible = np.array([[True, False], [True, True], [True, False], [False, True]])

    comparison = check_predictions(ExpectedClasses(possible), np.array([1, 1, 0, -1]))

    assert comparison.mismatched_rows.tolist() == [0, 3]


def test_matrix_rows_are_ranked_by_worst_column():
    expected = ExpectedValues(np.zeros((3, 2)), np.full((3, 2), 0.5))

    comparison = check_predictions(expected, np.array([[1.0, 1.0], [0.2, 0.0], [0.0, 2.0]]))

    assert comparison.mismatched_rows.tolist() == [2, 0]
    assert comparison.find_rows_above(0.1).tolist() == [2, 0, 1]
