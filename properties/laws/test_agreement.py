"""w is unique, so the primal, the dual and SMO agree on it and on the objective."""

import contextlib

import numpy as np
import pytest

from properties.laws.assertions import assert_same_objective, assert_same_w, expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.methods import solve_by_dual, solve_by_primal, solve_by_smo
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import ALL_KINDS, MERCER_KERNELS, SOFT_KINDS
from properties.laws.runner import define_law
from properties.laws.suboptimal_points import solve_with_early_stop
from svmqp import SolverError, qp
from svmqp.suite.generation.problems import ProblemSpec, generate_problem
from svmqp.suite.generation.random_source import RandomSource
from tests.support.example_problems import make_example_problem

# The relative accuracy of the objective that `qp.solve_primal` and `qp.solve_dual` guarantee.
GUARANTEED_ACCURACY = 1e-4


@define_law()
def test_methods_agree_on_w_and_objective(problem, rng):
    smo_point = solve_by_smo(problem)
    for point in (solve_by_primal(problem), solve_by_dual(problem)):
        assert_same_w(point, smo_point)
        assert_same_objective(smo_point.primal_objective, point)


@define_law(SOFT_KINDS)
def test_returned_qp_solution_has_guaranteed_accuracy(problem, rng):
    optimum = solve_by_smo(problem)
    expected = optimum.primal_objective
    tolerance = GUARANTEED_ACCURACY * abs(expected) + optimum.objective_tol

    solutions = []
    for solve in (qp.solve_primal, qp.solve_dual):
        with contextlib.suppress(SolverError):  # the documented result if the accuracy is not reached
            solutions.append(solve(problem))
    assume_with_reason(solutions, "both programs raise SolverError")

    for solution in solutions:
        point = PrimalDualPoint.from_solution(problem, solution)
        assert abs(point.primal_objective - expected) <= tolerance
        assert abs(point.dual_objective - expected) <= tolerance


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
@pytest.mark.parametrize("formulation", SOFT_KINDS)
def test_osqp_usually_reaches_tolerance(formulation, build_program):
    """The laws discard an example on which OSQP does not converge, so such examples must be rare."""
    problems = [
        generate_problem(ProblemSpec(formulation, kernel, rows=5 + 2 * seed), RandomSource(seed))
        for seed, kernel in enumerate(MERCER_KERNELS)
    ]

    is_optimal = [qp.run(build_program(problem)).status == "optimal" for problem in problems]

    assert np.mean(is_optimal) >= 0.8


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_same_w_rejects_early_stop(kind):
    problem = make_example_problem(kind)
    point = solve_with_early_stop(problem)
    optimum = solve_by_smo(problem)
    with expect_violation():
        assert_same_w(point, optimum)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_same_objective_rejects_early_stop(kind):
    problem = make_example_problem(kind)
    point = solve_with_early_stop(problem)
    optimum = solve_by_smo(problem)
    with expect_violation():
        assert_same_objective(point.primal_objective, optimum)
