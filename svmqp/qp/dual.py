"""The dual of each formulation, in its textbook form.

Here w = Σ coef φ(x), so ‖w‖² = coefᵀ K coef. Row i has the weight s_i, and S = Σ s. The primal's
b, ρ and ε are the multipliers of the dual constraints that stationarity in them implies.
"""

from collections.abc import Callable
from typing import assert_never

from svmqp.core import Problem
from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.lazy_cvxpy import cp
from svmqp.qp.program import Program, ProgramAnswer


def dual(problem: Problem) -> Program:
    """Return the dual program, in the multipliers α and α̂.

    Parameters
    ----------
    problem : Problem
        A problem with a positive semidefinite kernel.

    Returns
    -------
    Program
        The unsolved cvxpy problem, with its variables and constraints by name.
    """
    return build_dual(FeatureSpace(problem))


def build_dual(space: FeatureSpace) -> Program:
    return _BUILDERS[space.problem.formulation](space.problem, space)


def _build_c_svc(problem: Problem, space: FeatureSpace) -> Program:
    """maximise Σ α − ½‖w‖²  subject to  0 <= α <= C s,  Σ α y = 0;  coef = α y"""
    alpha = cp.Variable(problem.n, name="alpha")
    coef = cp.multiply(problem.y, alpha)
    box, loss_term = _build_loss_terms(problem, alpha)
    balance, bias_term, read_b = _build_bias_terms(problem, coef)

    objective = cp.Maximize(cp.sum(alpha) - space.norm_squared(coef) / 2 - loss_term - bias_term)

    return Program(space, objective, box | balance, lambda: ProgramAnswer(coef.value, read_b()))


def _build_epsilon_svr(problem: Problem, space: FeatureSpace) -> Program:
    """maximise y·(α̂ − α) − ε Σ (α + α̂) − ½‖w‖²  subject to  0 <= α, α̂ <= C s,  Σ α = Σ α̂"""
    alpha = cp.Variable(problem.n, name="alpha")
    alpha_hat = cp.Variable(problem.n, name="alpha_hat")
    coef = alpha_hat - alpha
    box, loss_term = _build_loss_terms(problem, alpha)
    box_hat, loss_term_hat = _build_loss_terms(problem, alpha_hat, "_hat")
    balance, bias_term, read_b = _build_bias_terms(problem, coef)

    linear_term = problem.y @ coef - problem.epsilon * cp.sum(alpha + alpha_hat)
    objective = cp.Maximize(
        linear_term - space.norm_squared(coef) / 2 - loss_term - loss_term_hat - bias_term
    )

    return Program(space, objective, box | box_hat | balance, lambda: ProgramAnswer(coef.value, read_b()))


def _build_nu_svc(problem: Problem, space: FeatureSpace) -> Program:
    """maximise −½‖w‖²  subject to  0 <= α <= s,  Σ α y = 0,  Σ α = ν S;  coef = α y"""
    s = problem.weights
    nu = problem.nu
    alpha = cp.Variable(problem.n, name="alpha")
    coef = cp.multiply(problem.y, alpha)

    objective = cp.Maximize(-space.norm_squared(coef) / 2)
    balance = cp.sum(coef) == 0
    total = cp.sum(alpha) == nu * s.sum()

    constraints = {"lower": alpha >= 0, "upper": alpha <= s, "balance": balance, "total": total}
    return Program(
        space,
        objective,
        constraints,
        lambda: ProgramAnswer(coef.value, balance.dual_value, rho=-total.dual_value),
    )


def _build_nu_svr(problem: Problem, space: FeatureSpace) -> Program:
    """maximise y·(α̂ − α) − ½‖w‖²  subject to  0 <= α, α̂ <= C s,  Σ α = Σ α̂,  Σ (α + α̂) <= C ν S"""
    s = problem.weights
    C = problem.C
    nu = problem.nu
    alpha = cp.Variable(problem.n, name="alpha")
    alpha_hat = cp.Variable(problem.n, name="alpha_hat")
    coef = alpha_hat - alpha

    objective = cp.Maximize(problem.y @ coef - space.norm_squared(coef) / 2)
    balance = cp.sum(coef) == 0
    total = cp.sum(alpha + alpha_hat) <= C * nu * s.sum()

    box = {"lower": alpha >= 0, "upper": alpha <= C * s}
    box_hat = {"lower_hat": alpha_hat >= 0, "upper_hat": alpha_hat <= C * s}
    return Program(
        space,
        objective,
        {**box, **box_hat, "balance": balance, "total": total},
        lambda: ProgramAnswer(coef.value, balance.dual_value, epsilon=total.dual_value),
    )


def _build_one_class(problem: Problem, space: FeatureSpace) -> Program:
    """maximise −½‖w‖²  subject to  0 <= α <= s,  Σ α = ν S;  coef = α"""
    s = problem.weights
    nu = problem.nu
    alpha = cp.Variable(problem.n, name="alpha")

    objective = cp.Maximize(-space.norm_squared(alpha) / 2)
    total = cp.sum(alpha) == nu * s.sum()

    constraints = {"lower": alpha >= 0, "upper": alpha <= s, "total": total}
    return Program(
        space,
        objective,
        constraints,
        lambda: ProgramAnswer(alpha.value, total.dual_value, rho=-total.dual_value),
    )


def _build_loss_terms(
    problem: Problem, alpha: cp.Variable, suffix: str = ""
) -> tuple[dict[str, cp.Constraint], cp.Expression | float]:
    """Return the bounds on α, and the term that the loss subtracts from the objective.

    The linear loss bounds α by C s. The squared loss costs Σ α² / (4 C s) instead. C = ∞ does neither.
    """
    cost = problem.C * problem.weights
    lower: dict[str, cp.Constraint] = {"lower" + suffix: alpha >= 0}
    if problem.is_hard:
        return lower, 0.0
    match problem.loss:
        case "linear":
            return lower | {"upper" + suffix: alpha <= cost}, 0.0
        case "squared":
            return lower, (1 / (4 * cost)) @ cp.square(alpha)
    assert_never(problem.loss)


def _build_bias_terms(
    problem: Problem, coef: cp.Expression
) -> tuple[dict[str, cp.Constraint], cp.Expression | float, Callable[[], float]]:
    """Return the equality constraint, the term that the bias subtracts, and a function that reads b.

    A free b is the multiplier of Σ coef = 0. A penalised one is a weight on the constant feature B,
    so b = B² Σ coef, and it costs ½ (B Σ coef)².
    """
    match problem.bias:
        case "free":
            balance = cp.sum(coef) == 0
            return {"balance": balance}, 0.0, lambda: balance.dual_value
        case "penalised":
            weight = problem.bias_scale * cp.sum(coef)
            return {}, cp.square(weight) / 2, lambda: problem.bias_scale * weight.value
        case "none":
            return {}, 0.0, lambda: 0.0
    assert_never(problem.bias)


_BUILDERS = {
    "c-svc": _build_c_svc,
    "epsilon-svr": _build_epsilon_svr,
    "nu-svc": _build_nu_svc,
    "nu-svr": _build_nu_svr,
    "one-class": _build_one_class,
}
