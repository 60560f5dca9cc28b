"""The primal's multipliers solve the dual, and the dual's equality multiplier is an optimal b."""

import numpy as np
import pytest

from properties.laws.assertions import assert_same_objective, expect_violation
from properties.laws.methods import solve_by_primal, solve_program
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law
from svmqp import qp
from tests.support.example_problems import make_example_problem

DUAL_VARIABLE_BY_CONSTRAINT = {"margin": "alpha", "below": "alpha", "above": "alpha_hat"}


def read_multipliers(primal):
    """Return the multipliers of a solved primal program, by the names of the dual's variables."""
    return {
        DUAL_VARIABLE_BY_CONSTRAINT[name]: constraint.dual_value
        for name, constraint in primal.constraints.items()
        if name in DUAL_VARIABLE_BY_CONSTRAINT
    }


def read_bias_and_rho(dual):
    """Return b and ρ from the multipliers of a solved dual program."""
    constraints = dual.constraints
    match dual.space.problem.formulation:
        case "nu-svc":
            return constraints["balance"].dual_value, -constraints["total"].dual_value
        case "one-class":
            return constraints["total"].dual_value, 1.0
        case _:
            return constraints["balance"].dual_value, 1.0


def assert_multipliers_solve_dual(multipliers, dual, optimum):
    for name, value in multipliers.items():
        dual.variables[name].value = value
    for constraint in dual.constraints.values():
        assert np.max(constraint.residual) <= optimum.alpha_tol
    assert_same_objective(dual.objective.value, optimum)


def assert_optimal_bias(b, rho, optimum):
    point = optimum.replace(b=b, rho=rho)
    assert_same_objective(point.primal_objective, optimum)
    if optimum.problem.is_hard:
        assert (point.slack <= point.f_tol).all()


@define_law()
def test_primal_multipliers_solve_dual(problem, rng):
    primal = qp.primal(problem)
    dual = qp.dual(problem)
    solve_program(primal)
    assert_multipliers_solve_dual(read_multipliers(primal), dual, solve_program(dual))


@define_law(features=("weights", "squared"))
def test_dual_multiplier_is_optimal_bias(problem, rng):
    dual = qp.dual(problem)
    solve_program(dual)
    b, rho = read_bias_and_rho(dual)
    assert_optimal_bias(b, rho, solve_by_primal(problem))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_dual_solution_rejects_halved_multipliers(kind):
    problem = make_example_problem(kind)
    primal = qp.primal(problem)
    optimum = solve_program(primal)
    halved = {name: value / 2 for name, value in read_multipliers(primal).items()}
    dual = qp.dual(problem)
    with expect_violation():
        assert_multipliers_solve_dual(halved, dual, optimum)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_optimal_bias_rejects_negated_bias(kind):
    problem = make_example_problem(kind)
    optimum = solve_by_primal(problem)
    dual = qp.dual(problem)
    solve_program(dual)
    b, rho = read_bias_and_rho(dual)
    with expect_violation():
        assert_optimal_bias(-b, rho, optimum)
