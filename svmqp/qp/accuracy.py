"""The accuracy of an answer, regardless of the solver's status: the gap between the two programs' objectives.

This is float64 arithmetic with an estimate of its rounding error. Rigorous bounds are in `svmqp.proof`.
"""

import math

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.core.formulations import get_formulation
from svmqp.core.promise import FLOAT64_ROUNDOFF
from svmqp.qp.dual import build_dual
from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.primal import build_primal
from svmqp.qp.program import Program, ProgramAnswer

_SLACK_VARIABLES = {"margin": "xi", "below": "xi", "above": "xi_hat"}  # by constraint
_MAX_DUAL_VIOLATION = 1e-12  # relative to Σ|coef|
_MAX_HARD_CONSTRAINT_VIOLATION = 1e-5  # relative to the margin, or to the range of the targets
_ZERO_W_TOLERANCE = 1e-14  # relative to the terms that cancel
_ZERO_OBJECTIVE_TOLERANCE = 1e-10


def make_feasible(problem: Problem, answer: ProgramAnswer) -> ProgramAnswer:
    """Clip the coefficients to the box, and restore the dual's sums as far as the box allows.

    QP solvers satisfy constraints only to a tolerance.
    """
    formulation = get_formulation(problem)
    coef = np.array(answer.coef, dtype=float)
    signs = np.sign(coef) if problem.is_regression else problem.y
    if problem.loss == "linear" and not problem.is_hard:
        max_magnitude = problem.C * problem.weights
    else:
        max_magnitude = np.abs(coef).sum()  # there is no upper bound, so any sufficiently large one serves
    lower = np.minimum(signs * max_magnitude, 0)
    upper = np.maximum(signs * max_magnitude, 0)
    coef = np.clip(coef, lower, upper)

    def set_sum_of_each_sign(magnitude: float) -> None:
        for sign in (-1, 1):
            rows = signs == sign
            coef[rows] = _adjust_sum(sign * magnitude, coef[rows], lower[rows], upper[rows])

    nu_total = problem.nu * problem.C * problem.weights.sum()
    if formulation.is_divided_by_rho:
        set_sum_of_each_sign(nu_total / 2)
    elif formulation.task == "one-class":
        coef = _adjust_sum(nu_total, coef, lower, upper)
    elif problem.bias == "free":
        coef = _adjust_sum(0, coef, lower, upper)
    if formulation.has_variable_epsilon and np.abs(coef).sum() > nu_total:
        # Restoring Σ coef = 0 may have increased Σ|coef|.
        set_sum_of_each_sign(min(nu_total / 2, upper.sum(), -lower.sum()))

    b = answer.b
    if problem.bias == "penalised":
        b = problem.bias_scale * (problem.bias_scale * coef.sum())
    return ProgramAnswer(coef, float(b), float(answer.rho), max(float(answer.epsilon), 0.0))


def _adjust_sum(target_sum: float, coef: FloatArray, lower: FloatArray, upper: FloatArray) -> FloatArray:
    """Distribute target − Σ coef over the free entries, or over all if the free ones lack capacity."""
    residual = target_sum - coef.sum()
    capacity = np.minimum(coef - lower, upper - coef)
    if capacity.sum() < abs(residual):
        capacity = upper - coef if residual > 0 else coef - lower
    if not capacity.any():
        return coef
    return np.clip(coef + residual * (capacity / capacity.sum()), lower, upper)


def estimate_relative_gap(space: FeatureSpace, answer: ProgramAnswer, w: FloatArray | None = None) -> float:
    """Return (primal − dual) / max(|primal|, |dual|), with the primal at `w`, or else at Σ coef φ(x).

    The result is 0 at an optimum of 0, and infinite if the answer is infeasible for either program.
    """
    dual_error = 0.0
    if w is None:
        w = space.Phi.T @ answer.coef
        value_errors = space.estimate_value_errors(answer.coef)
    else:
        value_errors = FLOAT64_ROUNDOFF * (abs(space.Phi) @ np.abs(w))
        dual_error = _estimate_squared_w_error(space, answer.coef) / 2
    dual_objective = _compute_dual_objective(space, answer)
    primal_objective = _compute_primal_objective(space, answer, w, value_errors)
    if math.isfinite(dual_objective) and (
        has_no_margin(space, answer) or _has_zero_optimum(space.problem, primal_objective)
    ):
        return 0.0
    gap = abs(primal_objective - dual_objective) + np.abs(answer.coef) @ value_errors + dual_error
    scale = max(abs(dual_objective), abs(primal_objective))
    if math.isfinite(gap) and scale > 0:
        return float(gap / scale)
    return math.inf


def _estimate_squared_w_error(space: FeatureSpace, coef: FloatArray) -> float:
    """Return the squared rounding error of Σ coef φ(x), with the constant feature of a penalised bias."""
    magnitudes = abs(space.Phi).T @ np.abs(coef)
    if space.problem.bias == "penalised":
        magnitudes = np.append(magnitudes, space.problem.bias_scale * np.abs(coef).sum())
    return float(np.square(FLOAT64_ROUNDOFF * magnitudes).sum())


def has_no_margin(space: FeatureSpace, answer: ProgramAnswer) -> bool:
    """Return whether w cancels to 0 in nu-SVC or one-class, whose optimum −½‖w‖² is then 0."""
    if not get_formulation(space.problem).has_rho:
        return False
    # Each feature is compared with its own magnitude, so that a large one cannot hide the others.
    magnitudes = abs(space.Phi).T @ np.full(space.problem.n, np.abs(answer.coef).max())
    if not np.isfinite(magnitudes).all():
        return False
    return bool((np.abs(space.Phi.T @ answer.coef) <= _ZERO_W_TOLERANCE * magnitudes).all())


def _has_zero_optimum(problem: Problem, primal_objective: float) -> bool:
    """Return whether a constant f fits inside the tube, and the answer's objective is negligible too."""
    if not problem.is_regression:
        return False
    max_target = np.abs(problem.y).max()
    constant_fit_error = np.ptp(problem.y) / 2 if problem.bias == "free" else max_target
    if constant_fit_error > problem.epsilon:
        return False
    target_scale = max(max_target, problem.epsilon) or 1.0
    total_cost = min(problem.C * problem.weights.sum(), max(target_scale, 1.0))
    return bool(primal_objective <= _ZERO_OBJECTIVE_TOLERANCE * target_scale * total_cost)


def _get_objective_value(program: Program) -> float:
    return np.asarray(program.objective.value, dtype=float).item()


def _compute_dual_objective(space: FeatureSpace, answer: ProgramAnswer) -> float:
    """Return the dual objective at the answer, or −∞ if it violates a constraint."""
    program = build_dual(space)
    coef = answer.coef
    if space.problem.is_regression:
        program.variables["alpha"].value = np.maximum(-coef, 0)
        program.variables["alpha_hat"].value = np.maximum(coef, 0)
    else:
        program.variables["alpha"].value = space.problem.y * coef
    violation = max(np.max(constraint.residual) for constraint in program.constraints.values())
    if violation <= _MAX_DUAL_VIOLATION * np.abs(coef).sum():
        return _get_objective_value(program)
    return -math.inf


def _compute_primal_objective(
    space: FeatureSpace, answer: ProgramAnswer, w: FloatArray, value_errors: FloatArray
) -> float:
    """Return the primal objective at `w` and the rest of `answer`, with the smallest feasible slacks."""
    program = build_primal(space)
    if not np.isfinite(w).all():
        return math.inf
    values = {"w": w, "b": answer.b, "rho": answer.rho, "epsilon": answer.epsilon}
    for name, variable in program.variables.items():
        variable.value = values.get(name, np.zeros(variable.shape))

    # With zero slacks, the violation of each constraint on f is the slack that its row needs.
    slacks = {}
    for constraint_name, slack_name in _SLACK_VARIABLES.items():
        if constraint_name in program.constraints:
            violations = program.constraints[constraint_name].expr.value + value_errors
            slacks[slack_name] = np.maximum(np.nan_to_num(violations, nan=math.inf), 0)
    if space.problem.is_hard:
        max_violation = max(slack.max() for slack in slacks.values())
        return _get_objective_value(program) + _estimate_repair_cost(space.problem, answer, max_violation)
    for name, slack in slacks.items():
        program.variables[name].value = slack
    return _get_objective_value(program)


def _estimate_repair_cost(problem: Problem, answer: ProgramAnswer, violation: float) -> float:
    """Return the first-order cost of tightening every hard constraint by `violation`; ∞ if that is large."""
    target_scale = np.ptp(problem.y) or np.abs(problem.y).max() or 1.0
    if violation <= _MAX_HARD_CONSTRAINT_VIOLATION * target_scale:
        return violation * np.abs(answer.coef).sum()
    return math.inf
