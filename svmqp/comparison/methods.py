"""Solve a problem by the primal QP, the dual QP and SMO, each alone. No answer is checked or repaired."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmqp import qp, smo
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError, SolverError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.core.formulations import get_formulation
from svmqp.core.results.comparison import SolverStatus
from svmqp.qp.driver import SOLVER_TOL
from svmqp.qp.dual import build_dual
from svmqp.qp.feature_maps import IndefiniteGramError
from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.primal import build_primal
from svmqp.qp.program import Program

METHOD_NAMES = ("primal", "dual", "SMO")
_CVXPY_NO_SOLUTION_STATUSES = ("infeasible", "unbounded", "infeasible_or_unbounded")
# If every multiplier is below this fraction of C, SMO continues at this fraction of its tolerance.
_SMALL_MULTIPLIER_FRACTION = 1e-3


class ReportedOutcome(Enum):
    """What a method reports about its own result."""

    OPTIMAL = auto()
    NO_SOLUTION = auto()
    NOT_CONVERGED = auto()
    NOT_APPLICABLE = auto()  # the kernel has no feature space, so there is no program


@dataclass(frozen=True, kw_only=True)
class PrimalAnswer:
    """The primal's w and b, and its multipliers `coef` on the rows of `space`. nu-SVC's are divided by ρ."""

    space: FeatureSpace
    w: FloatArray
    bias: float
    coef: FloatArray

    @property
    def values(self) -> FloatArray:
        """f on the rows of positive weight."""
        return self.space.Phi @ self.w + self.bias


@dataclass(frozen=True, kw_only=True)
class MethodAnswer:
    """The unprocessed result of one method.

    Attributes
    ----------
    name : str
        One of `METHOD_NAMES`.
    reported_outcome, solver_status
        What the method reports, classified and as its solver states it.
    solution : Solution or None
        The multipliers and the bias.
    reported_objective : float or None
        The value of a QP's own objective.
    primal_point : PrimalAnswer or None
        The primal's own variables.
    error_message : str
        The message of the exception that left the method without an answer.
    is_timed_out : bool
        Whether the method used all of its time.
    """

    name: str
    reported_outcome: ReportedOutcome
    solver_status: SolverStatus
    solution: Solution | None = None
    reported_objective: float | None = None
    primal_point: PrimalAnswer | None = None
    error_message: str = ""
    is_timed_out: bool = False


class MethodAnswers(NamedTuple):
    primal: MethodAnswer
    dual: MethodAnswer
    smo: MethodAnswer


def solve_by_each_method(problem: Problem, solver: str, time_limit: float) -> MethodAnswers:
    """Return the three answers. `solver` is cvxpy's, and each method may take `time_limit` seconds."""
    space = FeatureSpace(problem)
    solver = qp.backend.validate_solver_name(solver)
    return MethodAnswers(
        primal=_run_method(partial(_solve_by_qp, "primal", build_primal, space, solver), time_limit),
        dual=_run_method(partial(_solve_by_qp, "dual", build_dual, space, solver), time_limit),
        smo=_run_method(partial(_solve_by_smo, problem), time_limit),
    )


def _run_method(solve: Callable[[Deadline], MethodAnswer], time_limit: float) -> MethodAnswer:
    deadline = Deadline(time_limit)
    answer = solve(deadline)
    return replace(answer, is_timed_out=deadline.is_expired)


def _solve_by_qp(
    name: str,
    build_program: Callable[[FeatureSpace], Program],
    space: FeatureSpace,
    solver: str,
    deadline: Deadline,
) -> MethodAnswer:
    try:
        program = build_program(space)
        program_run = qp.run(program, solver, time_limit=deadline.remaining_seconds)
    except SolverError as error:
        outcome = ReportedOutcome.NOT_CONVERGED
        if isinstance(error, IndefiniteGramError):
            outcome = ReportedOutcome.NOT_APPLICABLE
        return MethodAnswer(
            name=name,
            reported_outcome=outcome,
            solver_status=SolverStatus(solver, None),
            error_message=str(error),
        )
    solver_status = SolverStatus(solver, program_run.status)
    if program.objective.value is not None:
        return _read_qp_answer(name, program, solver_status, program_run.steps)
    if program_run.status in _CVXPY_NO_SOLUTION_STATUSES:
        return MethodAnswer(
            name=name, reported_outcome=ReportedOutcome.NO_SOLUTION, solver_status=solver_status
        )
    return MethodAnswer(
        name=name, reported_outcome=ReportedOutcome.NOT_CONVERGED, solver_status=solver_status
    )


def _read_qp_answer(
    name: str, program: Program, solver_status: SolverStatus, iterations: int
) -> MethodAnswer:
    """Return the answer that a solved program holds, for the rows of the original problem."""
    space = program.space
    problem = space.original_problem
    answer = program.read_answer()
    # nu-SVC's answer is divided by its margin ρ, unless ρ is within the solver's tolerance of 0.
    divisor = 1.0
    if get_formulation(problem).is_divided_by_rho and answer.rho > SOLVER_TOL:
        divisor = float(answer.rho)

    multipliers = {"coef": answer.coef}
    if problem.is_regression:
        multipliers["alpha"] = _read_multipliers(program, variable="alpha", constraint="below")
        multipliers["alpha_hat"] = _read_multipliers(program, variable="alpha_hat", constraint="above")
    # The program omits the rows of weight 0, whose multipliers are 0.
    fields: dict[str, Any] = {
        key: np.bincount(space.rows, values / divisor, problem.n) for key, values in multipliers.items()
    }
    bias = space.restore_bias(answer.coef, answer.b) / divisor
    converged = solver_status.status == "optimal"

    primal_point = None
    if not program.is_dual:
        w = np.asarray(program.variables["w"].value) / divisor
        primal_point = PrimalAnswer(
            space=space, w=w, bias=float(answer.b / divisor), coef=answer.coef / divisor
        )
    return MethodAnswer(
        name=name,
        reported_outcome=ReportedOutcome.OPTIMAL if converged else ReportedOutcome.NOT_CONVERGED,
        solver_status=solver_status,
        solution=Solution(**fields, bias=bias, converged=converged, iterations=iterations),
        reported_objective=np.asarray(program.objective.value).item(),
        primal_point=primal_point,
    )


def _read_multipliers(program: Program, *, variable: str, constraint: str) -> Any:
    """Return multipliers that are a variable of the dual, or the dual value of a constraint of the primal."""
    if variable in program.variables:
        return program.variables[variable].value
    return program.constraints[constraint].dual_value


def _solve_by_smo(problem: Problem, deadline: Deadline) -> MethodAnswer:
    try:
        solution = smo.solve(problem, tol=SOLVER_TOL, time_limit=deadline.remaining_seconds)
    except InputError as error:  # ν is too large
        solver_status = SolverStatus(None, "infeasible")
        return MethodAnswer(
            name="SMO",
            reported_outcome=ReportedOutcome.NO_SOLUTION,
            solver_status=solver_status,
            error_message=str(error),
        )
    has_small_multipliers = np.abs(np.asarray(solution.coef)).max() < _SMALL_MULTIPLIER_FRACTION * problem.C
    if has_small_multipliers and _has_unused_nu_budget(problem, solution):
        # SMO spends the rest of the budget on equal α and α̂, whose difference then has few correct digits.
        problem = problem.replace(formulation="epsilon-svr", epsilon=0.0)
        solution = _continue_smo(problem, solution, SOLVER_TOL, deadline)
    if not solution.converged:
        solver_status = SolverStatus(None, "not converged")
        return MethodAnswer(
            name="SMO",
            reported_outcome=ReportedOutcome.NOT_CONVERGED,
            solver_status=solver_status,
            solution=solution,
        )
    if has_small_multipliers:
        # Each violation adds C times its size to the objective, which is large relative to such multipliers.
        refined_tol = _SMALL_MULTIPLIER_FRACTION * SOLVER_TOL
        solution = _continue_smo(problem, solution, refined_tol, deadline).replace(converged=True)
    solver_status = SolverStatus(None, "converged")
    return MethodAnswer(
        name="SMO", reported_outcome=ReportedOutcome.OPTIMAL, solver_status=solver_status, solution=solution
    )


def _has_unused_nu_budget(problem: Problem, solution: Solution) -> bool:
    """Return whether a nu-SVR answer is far from Σ (α + α̂) = C ν S, so that the optimal ε is 0."""
    if not get_formulation(problem).has_variable_epsilon:
        return False
    budget = problem.C * problem.nu * problem.weights.sum()
    return bool(np.abs(np.asarray(solution.coef)).sum() < budget / 2)


def _continue_smo(problem: Problem, start: Solution, tol: float, deadline: Deadline) -> Solution:
    solution = smo.solve(problem, tol=tol, start=start, time_limit=deadline.remaining_seconds)
    return solution.replace(iterations=(start.iterations or 0) + (solution.iterations or 0))
