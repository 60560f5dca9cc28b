"""Each formulation as a `ReducedDual`, and the conversion back to coefficients and a bias.

A squared loss replaces the upper bound by a ridge. Unless the bias is free, the dual gains a bias
variable, which has no training row and no bounds and equals −Σβ. Its ridge is the bias penalty, and a pair
step with it moves a single multiplier. So every formulation has a fixed sum, and one loop solves them all.
Below, s is a row's weight, and S is the sum of the weights.
"""

from typing import assert_never

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.smo.dual import FLOAT64_ROUNDOFF, KKTState, ReducedDual, distribute_amount
from svmqp.smo.pairs import NO_ROW
from svmqp.smo.tiles import IndexArray

type Reduction = tuple[ReducedDual, FloatArray]  # the dual at β = 0, and a feasible initial β


def reduce_problem(problem: Problem, start_coef: FloatArray | None = None) -> Reduction:
    """Return the dual at β = 0, and a feasible β near the coefficients `start_coef`."""
    rows = np.flatnonzero(problem.weights)
    if start_coef is None:
        coef = np.zeros(len(rows))
    else:
        coef = np.nan_to_num(start_coef[rows], posinf=0, neginf=0)
    return _REDUCTIONS[problem.formulation](problem, rows, coef)


def compute_coef(problem: Problem, dual: ReducedDual) -> FloatArray:
    """Return the sum of each training row's variables. For nu-SVC it is not yet divided by ρ."""
    return np.bincount(dual.rows - NO_ROW, dual.beta, problem.n + 1)[1:].astype(float, copy=False)


def recover_solution(problem: Problem, dual: ReducedDual, state: KKTState) -> tuple[FloatArray, float]:
    """Return the coefficients and the bias."""
    coef = compute_coef(problem, dual)
    penalty = _get_bias_penalty(problem)
    if penalty == 0:
        return coef, 0.0
    if penalty is not None:
        return coef, penalty * float(coef.sum())
    bias = sum(state.equality_multipliers) / len(state.equality_multipliers)
    if problem.formulation == "nu-svc":
        rho = compute_violation_scale(problem, state)
        if rho > 0:
            return coef / rho, bias / rho
    return coef, bias


def compute_violation_scale(problem: Problem, state: KKTState) -> float:
    """Return the scale against which a violation must be small: the margin, the targets' spread, or ρ."""
    if problem.formulation == "nu-svc":
        positive, negative = state.equality_multipliers
        return (negative - positive) / 2
    if problem.formulation == "one-class":
        return abs(state.equality_multipliers[0])
    if problem.is_regression:
        return max(problem.epsilon, float(problem.y.std()))
    return 1.0


def _reduce_c_svc_or_svr(problem: Problem, rows: IndexArray, coef: FloatArray) -> Reduction:
    """β = yα or α̂ − α, with |β| <= C s and Σβ = 0."""
    y = problem.y[rows]
    cost = problem.C * problem.weights[rows]
    match problem.loss:
        case "linear":
            max_alpha = cost
            ridge = np.zeros(len(rows))
        case "squared":
            max_alpha = np.full(len(rows), np.inf)
            ridge = 0.5 / cost
        case _:
            assert_never(problem.loss)
    if problem.is_regression:
        lower = -max_alpha
        upper = max_alpha
    else:
        lower, upper = _compute_signed_bounds(y, max_alpha)
    epsilon = np.full(len(rows), problem.epsilon)
    penalty = _get_bias_penalty(problem)
    if penalty is not None:
        rows = np.append(rows, NO_ROW)
        ridge = np.append(ridge, penalty)
        lower = np.append(lower, -np.inf)
        upper = np.append(upper, np.inf)
        y = np.append(y, 0.0)
        epsilon = np.append(epsilon, 0.0)
        coef = np.append(coef, 0.0)
    dual = ReducedDual(rows, np.zeros(len(rows)), y, lower, upper, ridge, epsilon, split=len(rows))
    return dual, _make_start_feasible(dual, coef, [0.0])


def _reduce_nu_svc(problem: Problem, rows: IndexArray, coef: FloatArray) -> Reduction:
    """β = yα with α <= s, where the α of each class sum to νS/2. The positive class comes first."""
    order = np.argsort(-problem.y[rows], kind="stable")
    rows = rows[order]
    coef = coef[order]
    y = problem.y[rows]
    weights = problem.weights[rows]
    split = int((y > 0).sum())
    class_sum = problem.nu * weights.sum() / 2
    min_class_weight = min(weights[:split].sum(), weights[split:].sum())
    if class_sum > min_class_weight * (1 + 16 * FLOAT64_ROUNDOFF):
        max_nu = 2 * min_class_weight / weights.sum()
        raise InputError(
            f"nu = {problem.nu!r} is infeasible: it can be at most {max_nu:.6g}, "
            "twice the smaller class's fraction of the total weight"
        )
    if coef.any():
        coef = coef / np.abs(coef).sum() * 2 * class_sum  # undo the division by ρ
    lower, upper = _compute_signed_bounds(y, weights)
    dual = _build_nu_dual(rows, np.zeros(len(rows)), lower, upper, split)
    return dual, _make_start_feasible(dual, coef, [class_sum, -class_sum])


def _reduce_nu_svr(problem: Problem, rows: IndexArray, coef: FloatArray) -> Reduction:
    """Each row has the variables α̂ and −α, with α̂, α <= C s, where α̂ and α each sum to CνS/2."""
    side_sum = problem.C * problem.nu * problem.weights.sum() / 2
    split = len(rows)
    rows = np.tile(rows, 2)
    lower, upper = _compute_signed_bounds(np.repeat([1.0, -1.0], split), problem.C * problem.weights[rows])
    beta = np.clip(np.tile(coef, 2), lower, upper)
    # A deficit that both sums share is added to both variables of some rows, which leaves f unchanged.
    deficit = side_sum - max(beta[:split].sum(), -beta[split:].sum())
    if deficit > 1e-9 * side_sum:
        increments = distribute_amount(deficit, upper[:split] - beta[:split] + beta[split:])
        beta += np.concatenate([increments, -increments])
    dual = _build_nu_dual(rows, problem.y[rows], lower, upper, split)
    return dual, _make_start_feasible(dual, beta, [side_sum, -side_sum])


def _reduce_one_class(problem: Problem, rows: IndexArray, coef: FloatArray) -> Reduction:
    """0 <= β <= s with Σβ = νS."""
    weights = problem.weights[rows]
    dual = _build_nu_dual(
        rows, np.zeros(len(rows)), lower=np.zeros(len(rows)), upper=weights, split=len(rows)
    )
    return dual, _make_start_feasible(dual, coef, [problem.nu * weights.sum()])


_REDUCTIONS = {
    "c-svc": _reduce_c_svc_or_svr,
    "epsilon-svr": _reduce_c_svc_or_svr,
    "nu-svc": _reduce_nu_svc,
    "nu-svr": _reduce_nu_svr,
    "one-class": _reduce_one_class,
}


def _get_bias_penalty(problem: Problem) -> float | None:
    """Return the ridge of the bias variable, or None for a free bias, which needs no such variable."""
    match problem.bias:
        case "free":
            return None
        case "none":
            return 0.0
        case "penalised":
            return problem.bias_scale * problem.bias_scale
        case _:
            assert_never(problem.bias)


def _compute_signed_bounds(signs: FloatArray, max_alpha: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the bounds on β = signs·α for 0 <= α <= max_alpha."""
    return np.where(signs > 0, 0.0, -max_alpha), np.where(signs > 0, max_alpha, 0.0)


def _build_nu_dual(
    rows: IndexArray, targets: FloatArray, lower: FloatArray, upper: FloatArray, split: int
) -> ReducedDual:
    """Return a dual at β = 0 with no ridge and no ε, as every formulation with a ν has."""
    beta, zeros = np.zeros((2, len(rows)))
    return ReducedDual(rows, beta, targets, lower, upper, ridge=zeros, epsilon=zeros, split=split)


def _make_start_feasible(dual: ReducedDual, beta: FloatArray, group_sums: list[float]) -> FloatArray:
    if not (any(group_sums) or beta.any()):
        return beta
    # Scaling, as by ρ, can leave a multiplier one ulp away from its bound.
    for bound in (dual.lower, dual.upper):
        beta = np.where(np.abs(beta - bound) < 1e-12 * np.abs(beta), bound, beta)
    return dual.make_feasible(beta, group_sums)
