"""Estimates of the C, ε or ν for which an answer is optimal. They are candidates, and need verification."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution, formulations

_AT_BOUND_FRACTION = 1 - 1e-6  # a multiplier above this fraction of its bound is not free


@np.errstate(all="ignore")
def estimate_parameter(name: str, problem: Problem, solution: Solution, f: FloatArray) -> list[float]:
    """Return candidate values of the parameter "C", "epsilon" or "nu", most likely first.

    The other parameters come from `problem`. `f` holds the answer's decision values on the training rows.
    """
    estimate_values = {"C": _estimate_C, "epsilon": _estimate_epsilon, "nu": _estimate_nu}[name]
    return [float(value) for value in estimate_values(problem, solution, f) if 0 <= value < np.inf]


def compute_coef_per_weight(problem: Problem, coef: FloatArray) -> FloatArray:
    """Return |coef| / weight for each row, and 0 for a row of weight 0."""
    return np.divide(np.abs(coef), problem.weights, out=np.zeros(problem.n), where=problem.weights > 0)


def _estimate_C(problem: Problem, solution: Solution, f: FloatArray) -> list[float]:
    residuals = problem.y - f
    directions = np.sign(residuals) if problem.is_regression else problem.y
    slacks = np.maximum(directions * residuals - problem.epsilon, 0) * (problem.weights > 0)
    if not solution.has_function:
        return []
    if solution.coef is None:
        # At the optimum, scaling w and b does not change the objective to first order. Therefore
        # ‖w‖² = −C Σ s loss′(f) f, where s is the weight of a row.
        loss_slopes = {"linear": slacks > 0, "squared": 2 * slacks}[problem.loss]
        squared_norm = np.square(np.asarray(solution.w)).sum()
        if problem.bias == "penalised":
            squared_norm += np.square(solution.bias / problem.bias_scale)
        return [squared_norm / ((directions * loss_slopes * problem.weights) @ f)]
    multipliers = compute_coef_per_weight(problem, solution.coef)
    if problem.loss == "squared":  # each multiplier is 2 C times its slack
        return [multipliers @ multipliers / (2 * multipliers @ slacks)]
    C_from_nu_budget = np.abs(solution.coef).sum() / (problem.nu * problem.weights.sum())
    return [multipliers.max(), C_from_nu_budget]


def _estimate_epsilon(problem: Problem, solution: Solution, f: FloatArray) -> list[float]:
    """Return the residual of the free support vectors, or else the widest ε that fits the other rows."""
    if solution.coef is None:
        return []
    abs_residuals = np.abs(problem.y - f)
    multipliers = compute_coef_per_weight(problem, solution.coef)
    is_support = multipliers > 0
    if problem.loss == "squared":
        abs_residuals = abs_residuals - multipliers / (2 * problem.C)
        is_free = is_support
    else:
        is_free = is_support & (multipliers < _AT_BOUND_FRACTION * min(problem.C, multipliers.max()))
    if is_free.any():
        return [max(float(np.median(abs_residuals[is_free])), 0.0)]
    if is_support.any():
        return [abs_residuals[is_support].min()]
    return [abs_residuals[problem.weights > 0].max()]


def _estimate_nu(problem: Problem, solution: Solution, f: FloatArray) -> list[float]:
    formulation = formulations.get_formulation(problem)
    total_weight = problem.weights.sum()
    if solution.coef is None:
        if problem.is_regression:
            return []
        has_slack = problem.y * f < formulation.get_targets(problem) ** 2
        return [float(problem.weights @ has_slack / total_weight)]
    max_multiplier = compute_coef_per_weight(problem, solution.coef).max()
    upper_bounds = [float(max_multiplier)]
    if not formulation.is_divided_by_rho:
        upper_bounds.insert(0, problem.C)
    abs_coef_sum = np.abs(solution.coef).sum()
    return [abs_coef_sum / (upper_bound * total_weight) for upper_bound in upper_bounds]
