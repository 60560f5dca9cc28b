"""Solve a problem by the primal program, the dual program or SMO, and return the unprocessed answer."""

from properties.laws.example_counts import assume_with_reason
from properties.laws.point import PrimalDualPoint
from svmqp import qp, smo
from svmqp.qp.driver import SOLVER_TOL


class NoOptimumError(AssertionError):
    """OSQP reports that a program is infeasible or unbounded, although its problem has an optimum."""


def solve_program(program):
    """Solve `program` in place, and return its variables and multipliers as OSQP left them."""
    status = qp.run(program).status
    if status in ("infeasible", "unbounded"):
        raise NoOptimumError(f"OSQP reports that the program is {status}")
    assume_with_reason(status == "optimal", "OSQP reports that it did not reach its tolerance")
    return PrimalDualPoint.from_program(program)


def solve_by_primal(problem):
    return solve_program(qp.primal(problem))


def solve_by_dual(problem):
    return solve_program(qp.dual(problem))


def solve_by_smo(problem, max_iter=200_000, start=None):
    solution = smo.solve(problem, tol=SOLVER_TOL, max_iter=max_iter, start=start)
    return PrimalDualPoint.from_solution(problem, solution)


METHODS = {"primal": solve_by_primal, "dual": solve_by_dual, "smo": solve_by_smo}
