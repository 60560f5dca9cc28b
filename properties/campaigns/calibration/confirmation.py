"""Confirm that a solution is wrong, from the definitions and without svmqp's verification."""

from decimal import Decimal, localcontext

import numpy as np

import svmqp
from svmqp import kernels

_DECIMAL_DIGITS = 60
_FLOAT32_KERNEL_ERROR = 2**-22  # relative to Σ |K| |coef|
_FEASIBILITY_TOL = 1e-5
_BOUND_TOL = 1e-6  # a multiplier this near to its bound counts as being at the bound
_EPSILON_GRID_SIZE = 20_001

_to_decimals = np.frompyfunc(Decimal, 1, 1)
_compute_decimal_exp = np.frompyfunc(Decimal.exp, 1, 1)


def is_confirmed_wrong(problem, solution, tol):
    """Return whether `solution` clearly violates what a solver with the tolerance `tol` guarantees."""
    weights_or_coef = solution.w if solution.coef is None else solution.coef
    if not np.isfinite(np.append(weights_or_coef, solution.bias)).all():
        return True
    if solution.coef is None:
        return _has_suboptimal_objective(problem, solution, tol)
    rho = 1.0
    if problem.formulation == "nu-svc":  # its solution is divided by ρ
        rho = problem.nu * problem.weights.sum() / np.abs(solution.coef).sum()
    bounds = problem.C * problem.weights / rho
    if _is_infeasible(problem, solution.coef, bounds):
        return True
    return _exceeds_kkt_tolerance(problem, solution, bounds, tol / rho)


def _is_infeasible(problem, coef, bounds):
    if (np.abs(coef) > bounds * (1 + _FEASIBILITY_TOL)).any():
        return True
    expected_sum = 0
    if problem.formulation == "one-class":
        expected_sum = problem.nu * problem.weights.sum()
    return abs(coef.sum() - expected_sum) > _FEASIBILITY_TOL * max(np.abs(coef).sum(), bounds.min())


def _compute_decimal_gram(problem):
    X = _to_decimals(problem.X)
    kernel = problem.kernel
    if isinstance(kernel, kernels.RBF):
        return _compute_decimal_exp(-Decimal(kernel.gamma) * ((X[:, None] - X) ** 2).sum(axis=2))
    if isinstance(kernel, kernels.Polynomial):
        return (Decimal(kernel.gamma) * (X @ X.T) + Decimal(kernel.coef0)) ** kernel.degree
    return X @ X.T


def _compute_decision_values(problem, solution):
    """Return f, computed in decimals, and the error in f that a float32 kernel can cause."""
    with localcontext(prec=_DECIMAL_DIGITS):
        K = _compute_decimal_gram(problem)
        coef = _to_decimals(solution.coef)
        f = (K @ coef).astype(float) + solution.bias
        return f, _FLOAT32_KERNEL_ERROR * float((abs(K) @ abs(coef)).max())


def _exceeds_kkt_tolerance(problem, solution, bounds, tol):
    coef = solution.coef
    f, rounding_error = _compute_decision_values(problem, solution)
    residuals = -f if problem.formulation == "one-class" else problem.y - f
    inner_bounds = bounds * (1 - _BOUND_TOL)
    can_increase = coef < np.where(problem.is_regression | (problem.y > 0), inner_bounds, 0)
    can_decrease = coef > np.where(problem.is_regression | (problem.y < 0), -inner_bounds, 0)
    # The one-sided derivatives of |coef|.
    right_slopes = np.where(coef < 0, -1, 1)
    left_slopes = np.where(coef > 0, 1, -1)

    def compute_violation(epsilon):
        return max(
            (residuals - right_slopes * epsilon)[can_increase].max(initial=0),
            (left_slopes * epsilon - residuals)[can_decrease].max(initial=0),
        )

    if problem.formulation != "nu-svr":
        return compute_violation(problem.epsilon) > tol + rounding_error
    # nu-SVR's ε is not reported, so take the best one on a grid, and allow for the grid's spacing.
    epsilons, spacing = np.linspace(0, np.abs(residuals).max(), _EPSILON_GRID_SIZE, retstep=True)
    return min(map(compute_violation, epsilons)) > tol + rounding_error + spacing


def _has_suboptimal_objective(problem, solution, tol):
    """Return whether the w and b of `svmqp.solve` have a clearly smaller objective, recomputed here."""
    optimum = svmqp.solve(problem)
    objective = _compute_linear_objective(problem, solution.w, solution.bias)
    optimal_objective = _compute_linear_objective(problem, optimum.w, optimum.solution.bias)
    return objective > optimal_objective * (1 + max(tol, 1e-7))


def _compute_linear_objective(problem, w, bias):
    """Return LIBLINEAR's primal objective, which penalises the bias."""
    f = problem.X @ w + bias
    if problem.is_regression:
        losses = np.maximum(abs(problem.y - f) - problem.epsilon, 0)
    else:
        losses = np.maximum(1 - problem.y * f, 0)
    if problem.loss == "squared":
        losses = losses**2
    return (w @ w + bias**2) / 2 + problem.C * problem.weights @ losses
