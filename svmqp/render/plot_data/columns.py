"""The columns of `Optimum.table`: the multipliers, slacks and KKT case of each training row."""

import numpy as np

from svmqp.core import Problem, formulations
from svmqp.reference.optimum import Optimum

# For each task, the condition on f where the margin or tube constraint is inactive, active and violated.
_BOUNDARY_CONDITIONS = {
    "classification": ("y·f ≥ 1", "y·f = 1", "y·f ≤ 1"),
    "regression": ("|y − f| ≤ ε", "|y − f| = ε", "|y − f| ≥ ε"),
    "one-class": ("f ≥ 0", "f = 0", "f ≤ 0"),
}


def compute_row_columns(optimum: Optimum) -> dict[str, np.ndarray]:
    problem = optimum.problem
    f = optimum.values
    roles = optimum.roles
    # Under the linear loss a free row lies on its boundary, and any computed slack is a rounding error.
    role_with_slack = {"linear": "bound", "squared": "free"}[problem.loss]
    has_slack = ((roles == role_with_slack) & (not problem.is_hard)) | (problem.weights == 0)

    columns = {"y": problem.labels, "f": f}
    if problem.is_regression:
        columns |= {
            "residual": problem.y - f,
            "alpha": optimum.alpha.copy(),
            "alpha_hat": optimum.alpha_hat.copy(),
            "mu": optimum.mu.copy(),
            "mu_hat": optimum.mu_hat.copy(),
            "xi": optimum.xi * has_slack,
            "xi_hat": optimum.xi_hat * has_slack,
        }
    else:
        columns |= {
            "y_f": problem.y * f,
            "alpha": optimum.alpha.copy(),
            "mu": optimum.mu.copy(),
            "xi": optimum.xi * has_slack,
        }
    cases = _describe_kkt_cases(problem)
    columns["role"] = roles
    columns["kkt_case"] = np.where(
        problem.weights > 0, [cases[role] for role in roles], "weight 0: no condition"
    )
    return columns


def _describe_kkt_cases(problem: Problem) -> dict[str, str]:
    """Return the KKT condition that a row of each role satisfies."""
    task = formulations.get_formulation(problem).task
    inactive_condition, active_condition, violated_condition = _BOUNDARY_CONDITIONS[task]
    multiplier_symbol = "α + α̂" if problem.is_regression else "α"
    penalty_symbol = _describe_penalty(problem)
    if problem.is_hard:
        free_case = f"{multiplier_symbol} > 0, {active_condition}"
    else:
        free_case = {
            "linear": f"0 < {multiplier_symbol} < {penalty_symbol}, {active_condition}",
            "squared": f"{multiplier_symbol} = 2 {penalty_symbol} · slack, {violated_condition}",
        }[problem.loss]
    return {
        "inactive": f"{multiplier_symbol} = 0, {inactive_condition}",
        "free": free_case,
        "bound": f"{multiplier_symbol} = {penalty_symbol}, {violated_condition}",
    }


def _describe_penalty(problem: Problem) -> str:
    """Return the expression for the cost per unit of slack: the upper bound on α under the linear loss."""
    if "C" in problem.parameters:
        penalty_symbol = "C"
    elif formulations.get_formulation(problem).is_divided_by_rho:
        penalty_symbol = "1/ρ"
    else:
        penalty_symbol = "1"
    if (problem.weights != 1).any():
        return f"{penalty_symbol} · weight"
    return penalty_symbol
