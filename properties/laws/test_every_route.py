"""Every method supports every formulation, loss and bias mode. No case is random, discarded or skipped."""

from functools import partial
from itertools import product

import pytest

import svmqp
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import EXAMPLE_WEIGHTS
from svmqp import kernels, proof, qp, smo
from svmqp.core.formulations import FORMULATIONS
from tests.support.example_problems import PROBLEM_KINDS, make_example_problem

PUBLIC_SOLVERS = {"primal": qp.solve_primal, "dual": qp.solve_dual, "smo": partial(smo.solve, tol=1e-9)}


def generate_variants():
    """Yield each valid (kind, loss, bias). A formulation with ν has only the linear loss and a free bias."""
    for kind, (formulation, _) in PROBLEM_KINDS.items():
        if "nu" in FORMULATIONS[formulation].parameters:
            yield kind, "linear", "free"
        else:
            yield from product([kind], ("linear", "squared"), ("free", "none", "penalised"))


@pytest.fixture(params=list(generate_variants()), ids="-".join)
def problem(request):
    kind, loss, bias = request.param
    return make_example_problem(kind, loss=loss, bias=bias, bias_scale=0.5, weights=EXAMPLE_WEIGHTS)


def test_problem_kinds_cover_all_formulations():
    assert {formulation for formulation, _ in PROBLEM_KINDS.values()} == set(FORMULATIONS)


@pytest.mark.parametrize("method", PUBLIC_SOLVERS)
def test_public_solver_closes_duality_gap(problem, method):
    point = PrimalDualPoint.from_solution(problem, PUBLIC_SOLVERS[method](problem))

    assert point.primal_objective == pytest.approx(point.dual_objective, rel=1e-6)
    if problem.is_hard:
        assert point.slack.max() < 1e-6


@pytest.mark.parametrize("method", PUBLIC_SOLVERS)
def test_solve_proves_optimal_objective(problem, method):
    smo_point = PrimalDualPoint.from_solution(problem, PUBLIC_SOLVERS["smo"](problem))

    optimum = svmqp.solve(problem, method=method)

    assert optimum.status == "optimal"
    assert optimum.lower == pytest.approx(smo_point.dual_objective, rel=1e-8)
    assert proof.check(optimum.certificate()).valid


def test_verify_passes_optimal_solution(problem):
    assert svmqp.verify(problem, qp.solve_dual(problem)).status == "pass"


def test_verify_fails_solution_for_other_kernel(problem):
    solution = qp.solve_dual(problem.replace(kernel=kernels.RBF(0.8)))

    assert svmqp.verify(problem, solution).status == "fail"
