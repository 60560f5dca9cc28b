"""The primal of each formulation, in its textbook form.

The decision function is f(x) = w·φ(x) + b, and the rows of Φ are the φ(x_i). Row i has the weight
s_i, and S = Σ s. The multipliers of the constraints on f solve the dual, which gives `coef`.
"""

from typing import assert_never

from svmqp.core import Problem
from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.lazy_cvxpy import cp
from svmqp.qp.program import Program, ProgramAnswer


def primal(problem: Problem) -> Program:
    """Return the primal program, in w, b and the slacks.

    Parameters
    ----------
    problem : Problem
        A problem with a positive semidefinite kernel.

    Returns
    -------
    Program
        The unsolved cvxpy problem, with its variables and constraints by name.
    """
    return build_primal(FeatureSpace(problem))


def build_primal(space: FeatureSpace) -> Program:
    builders = _HARD_BUILDERS if space.problem.is_hard else _SOFT_BUILDERS
    return builders[space.problem.formulation](space.problem, space)


def _build_hard_margin(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖²  subject to  y f >= 1"""
    y = problem.y
    b, f, regulariser = _build_decision_function(problem, space)

    objective = cp.Minimize(regulariser)
    margin = cp.multiply(y, f) >= 1

    return Program(
        space, objective, {"margin": margin}, lambda: ProgramAnswer(y * margin.dual_value, b.value)
    )


def _build_c_svc(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖² + C Σ s ξ  subject to  y f >= 1 − ξ,  ξ >= 0"""
    y = problem.y
    C = problem.C
    b, f, regulariser = _build_decision_function(problem, space)
    xi = cp.Variable(problem.n, name="xi")

    objective = cp.Minimize(regulariser + C * _build_loss(problem, xi))
    margin = cp.multiply(y, f) >= 1 - xi

    constraints = {"margin": margin, **_build_sign_constraints(problem, slack=xi)}
    return Program(space, objective, constraints, lambda: ProgramAnswer(y * margin.dual_value, b.value))


def _build_hard_tube(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖²  subject to  f − y <= ε,  y − f <= ε"""
    y = problem.y
    epsilon = problem.epsilon
    b, f, regulariser = _build_decision_function(problem, space)

    objective = cp.Minimize(regulariser)
    below = f - y <= epsilon
    above = y - f <= epsilon

    constraints = {"below": below, "above": above}
    return Program(
        space, objective, constraints, lambda: ProgramAnswer(above.dual_value - below.dual_value, b.value)
    )


def _build_epsilon_svr(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖² + C Σ s (ξ + ξ̂)  subject to  f − y <= ε + ξ,  y − f <= ε + ξ̂,  ξ, ξ̂ >= 0"""
    y = problem.y
    C = problem.C
    epsilon = problem.epsilon
    b, f, regulariser = _build_decision_function(problem, space)
    xi = cp.Variable(problem.n, name="xi")
    xi_hat = cp.Variable(problem.n, name="xi_hat")

    objective = cp.Minimize(regulariser + C * (_build_loss(problem, xi) + _build_loss(problem, xi_hat)))
    below = f - y <= epsilon + xi
    above = y - f <= epsilon + xi_hat

    constraints = {
        "below": below,
        "above": above,
        **_build_sign_constraints(problem, slack=xi, slack_hat=xi_hat),
    }
    return Program(
        space, objective, constraints, lambda: ProgramAnswer(above.dual_value - below.dual_value, b.value)
    )


def _build_nu_svc(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖² − ν S ρ + Σ s ξ  subject to  y f >= ρ − ξ,  ξ >= 0"""
    y = problem.y
    s = problem.weights
    nu = problem.nu
    b, f, regulariser = _build_decision_function(problem, space)
    xi = cp.Variable(problem.n, name="xi")
    rho = cp.Variable(name="rho")

    objective = cp.Minimize(regulariser - nu * s.sum() * rho + s @ xi)
    margin = cp.multiply(y, f) >= rho - xi

    constraints = {"margin": margin, "slack": xi >= 0}
    return Program(
        space, objective, constraints, lambda: ProgramAnswer(y * margin.dual_value, b.value, rho=rho.value)
    )


def _build_nu_svr(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖² + C (ν S ε + Σ s (ξ + ξ̂))  subject to the constraints of epsilon-SVR,  ε >= 0"""
    y = problem.y
    s = problem.weights
    C = problem.C
    nu = problem.nu
    b, f, regulariser = _build_decision_function(problem, space)
    xi = cp.Variable(problem.n, name="xi")
    xi_hat = cp.Variable(problem.n, name="xi_hat")
    epsilon = cp.Variable(name="epsilon")

    objective = cp.Minimize(regulariser + C * (nu * s.sum() * epsilon + s @ (xi + xi_hat)))
    below = f - y <= epsilon + xi
    above = y - f <= epsilon + xi_hat

    sign_constraints = {"slack": xi >= 0, "slack_hat": xi_hat >= 0, "width": epsilon >= 0}
    return Program(
        space,
        objective,
        {"below": below, "above": above, **sign_constraints},
        lambda: ProgramAnswer(above.dual_value - below.dual_value, b.value, epsilon=epsilon.value),
    )


def _build_one_class(problem: Problem, space: FeatureSpace) -> Program:
    """minimise ½‖w‖² − ν S ρ + Σ s ξ  subject to  w·φ(x) >= ρ − ξ,  ξ >= 0"""
    s = problem.weights
    nu = problem.nu
    w = cp.Variable(space.Phi.shape[1], name="w")
    xi = cp.Variable(problem.n, name="xi")
    rho = cp.Variable(name="rho")

    objective = cp.Minimize(cp.sum_squares(w) / 2 - nu * s.sum() * rho + s @ xi)
    margin = space.Phi @ w >= rho - xi

    constraints = {"margin": margin, "slack": xi >= 0}
    return Program(
        space, objective, constraints, lambda: ProgramAnswer(margin.dual_value, (-rho).value, rho=rho.value)
    )


def _build_decision_function(problem: Problem, space: FeatureSpace) -> tuple[cp.Expression, ...]:
    """Return b, f on the rows, and ½‖w‖², to which a penalised bias adds ½ (b / bias_scale)²."""
    w = cp.Variable(space.Phi.shape[1], name="w")
    b = cp.Variable(name="b")
    regulariser = cp.sum_squares(w) / 2
    match problem.bias:
        case "free":
            return b, space.Phi @ w + b, regulariser
        case "penalised":
            return b, space.Phi @ w + b, regulariser + cp.square(b / problem.bias_scale) / 2
        case "none":
            return cp.Constant(0.0), space.Phi @ w, regulariser
    assert_never(problem.bias)


def _build_loss(problem: Problem, xi: cp.Variable) -> cp.Expression:
    """Return Σ s ξ, or Σ s ξ² for the squared loss."""
    return problem.weights @ {"linear": xi, "squared": cp.square(xi)}[problem.loss]


def _build_sign_constraints(problem: Problem, **slacks: cp.Variable) -> dict[str, cp.Constraint]:
    """Return ξ >= 0 for each slack. The squared loss needs none, as a negative slack is never optimal."""
    return {"linear": {name: xi >= 0 for name, xi in slacks.items()}, "squared": {}}[problem.loss]


_HARD_BUILDERS = {"c-svc": _build_hard_margin, "epsilon-svr": _build_hard_tube}
_SOFT_BUILDERS = {
    "c-svc": _build_c_svc,
    "epsilon-svr": _build_epsilon_svr,
    "nu-svc": _build_nu_svc,
    "nu-svr": _build_nu_svr,
    "one-class": _build_one_class,
}
