"""The check that a model's predictions, values or labels, follow from its coefficients.

A prediction is a second evaluation of f, with its own rounding errors. In this module `slack` is the
tolerance for those errors, not the SVM slack ξ. Each row has its own, so that the large terms of a distant
row do not loosen the check on other rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, Solution
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification import thresholds
from svmqp.verification.rounding import bound_value_rounding


@dataclass(frozen=True)
class ExpectedValues:
    """Decision values, with the largest difference that a correct second evaluation may show.

    Both arrays have one entry for each row, or the shape (rows, subproblems). The slack is infinite where
    the evaluation overflows.
    """

    f: FloatArray
    slack: FloatArray

    def __getitem__(self, rows: Any) -> ExpectedValues:
        return ExpectedValues(self.f[rows], self.slack[rows])

    def compute_errors(self, predicted_values: FloatArray) -> FloatArray:
        errors = np.nan_to_num(np.abs(predicted_values - self.f), nan=np.inf, posinf=np.inf)
        return np.where(np.isfinite(self.f), errors, 0.0)


@dataclass(frozen=True)
class ExpectedSigns:
    """The labels ±1 of decision values. A row whose value is within its slack of 0 may have either label."""

    values: ExpectedValues

    @property
    def slack(self) -> FloatArray:
        return self.values.slack

    def compute_errors(self, predicted_signs: FloatArray) -> FloatArray:
        """Return |f| where the sign differs, and infinity where the label is not ±1."""
        sign_errors = np.fmax(-predicted_signs * self.values.f, 0.0)
        return np.where(np.abs(predicted_signs) == 1, sign_errors, np.inf)


@dataclass(frozen=True)
class ExpectedClasses:
    """The classes that each row may have, as a boolean array of shape (rows, classes)."""

    is_possible_class: np.ndarray

    @property
    def slack(self) -> float:
        return 0.0

    def compute_errors(self, class_indices: np.ndarray) -> FloatArray:
        """Return 1 where the class is impossible or unknown (a negative index), and 0 elsewhere."""
        is_possible = self.is_possible_class[np.arange(len(class_indices)), class_indices]
        return np.where((class_indices >= 0) & is_possible, 0.0, 1.0)


@dataclass(frozen=True)
class PredictionComparison:
    """The error of each prediction, and the error that rounding can explain."""

    errors: FloatArray
    slack: FloatArray | float

    @property
    def mismatched_rows(self) -> np.ndarray:
        """The rows whose error exceeds the slack, worst first."""
        return self.find_rows_above(self.slack)

    @np.errstate(all="ignore")
    def find_rows_above(self, limit: FloatArray | float) -> np.ndarray:
        """Return the rows with an error above `limit` in any column, by descending error − limit."""
        excess = np.where(self.errors > limit, self.errors - limit, 0.0)
        if excess.ndim == 2:
            excess = excess.max(axis=1)
        rows = np.flatnonzero(excess)
        return rows[np.argsort(-excess[rows], kind="stable")]


@np.errstate(all="ignore")
def check_predictions(
    expected: ExpectedValues | ExpectedSigns | ExpectedClasses, predicted: np.ndarray
) -> PredictionComparison:
    """Compare a model's decision values, ±1 labels or class indices with those that are expected."""
    return PredictionComparison(expected.compute_errors(predicted), expected.slack)


@np.errstate(all="ignore")
def compute_expected_values(
    problem: Problem, solution: Solution, X: Matrix | None, tolerance: SolverTolerance
) -> ExpectedValues:
    """Evaluate f on `X`, or on the training rows if `X` is None. `solution` needs coef or w."""
    if X is None:
        X = problem.X
    if solution.coef is None:
        f = X @ solution.w
        magnitudes = abs(X) @ np.abs(np.asarray(solution.w))
    else:
        f, magnitudes = kernels.evaluate_expansion_with_magnitudes(
            problem.kernel, X, problem.X, solution.coef
        )
    slack = bound_value_rounding(problem, solution, X, magnitudes, tolerance)
    if solution.coef is not None and solution.w is not None:
        # The solver may predict from coef or from w. A separate check tests whether the two agree.
        linear_values = X @ solution.w
        differences = np.abs(linear_values - f)
        # Where only rounding separates the two, w is the more accurate, because its terms do not cancel.
        f = np.where(differences <= slack, linear_values, f)
        slack += differences
    slack += compute_negligible_error(problem, tolerance.tol)
    f = f + solution.bias
    return ExpectedValues(f, np.where(np.isfinite(f + slack), slack, np.inf))


def compute_negligible_error(problem: Problem, tol: float) -> float:
    """Return the part of a prediction's slack that is not due to rounding."""
    target_scale = 1.0
    if problem.is_regression:
        target_scale = min(float(problem.y.std()) or 1.0, 1.0)
    return thresholds.NEGLIGIBLE_TOL_FRACTION * tol * target_scale
