"""Solve the primal or the dual without a proof. An answer is accepted on its measured gap, not its status."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.core.formulations import get_formulation
from svmqp.core.options import validate_time_limit
from svmqp.qp import accuracy, backend
from svmqp.qp.backend import Attempt
from svmqp.qp.dual import build_dual
from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.primal import build_primal
from svmqp.qp.program import Program, ProgramAnswer

SOLVER_TOL = 1e-9  # the tolerance that `run` requests
# `run` continues to this residual, because the objective and large features magnify the last digits.
_TARGET_RESIDUAL = 1e-12
# Thresholds on the relative duality gap.
_MAX_ACCEPTED_GAP = 1e-4
_MAX_CONVERGED_GAP = 4e-5  # just below the 5e-5 that verification allows a general QP solver
_TARGET_GAP = 1e-10


def solve_primal(
    problem: Problem, solver: str = "OSQP", *, strict: bool = True, time_limit: float | None = None
) -> Solution:
    """Solve the primal with a cvxpy solver, to a relative duality gap of at most 1e-4.

    Parameters
    ----------
    problem : Problem
        The problem to solve.
    solver : str, default "OSQP"
        Any installed cvxpy solver of quadratic programs.
    strict : bool, default True
        If false, make one short attempt, for a starting point, and never raise SolverError.
    time_limit : float, optional
        In seconds. It cannot interrupt a factorization.

    Returns
    -------
    Solution
        Its `coef` satisfies the dual's constraints. `converged` is true if the gap is at most 4e-5. With the
        linear kernel, if Σ coef x cancels so much that its gap exceeds that, the solution holds the program's
        own `w` instead; a starting point then holds both.

    Raises
    ------
    SolverError
        If the gap stays above 1e-4.
    """
    return _solve_to_gap(build_primal, FeatureSpace(problem), solver, strict, time_limit)


def solve_dual(
    problem: Problem, solver: str = "OSQP", *, strict: bool = True, time_limit: float | None = None
) -> Solution:
    """Solve the dual with a cvxpy solver, to a relative duality gap of at most 1e-4.

    Parameters
    ----------
    problem, solver, strict, time_limit
        As for `solve_primal`, which also describes the errors and the result. It always holds `coef`.
    """
    return _solve_to_gap(build_dual, FeatureSpace(problem), solver, strict, time_limit)


def solve_program(program: Program, solver: str = "OSQP", *, time_limit: float | None = None) -> Solution:
    """Solve a program that is already built. Its variables and constraints keep their values.

    Parameters
    ----------
    program : Program
        The result of `primal` or `dual`.
    solver, time_limit
        As for `solve_primal`, which also describes the result and the errors.
    """
    return _solve_to_gap(lambda _: program, program.space, solver, True, time_limit)


def run(program: Program, solver: str = "OSQP", *, time_limit: float | None = None) -> Attempt:
    """Solve to a tolerance of 1e-9, and leave the raw values in the program, unchecked and unrepaired.

    The tolerance is tightened in stages, because OSQP often polishes a loose answer into an exact one.

    Parameters
    ----------
    program : Program
        The result of `primal` or `dual`.
    solver, time_limit
        As for `solve_primal`.

    Returns
    -------
    Attempt
        The solver's `status` and its total number of `steps`.
    """
    solver = backend.validate_solver_name(solver)
    deadline = Deadline(validate_time_limit(time_limit, allow_zero=True))
    steps = 0
    min_residual = math.inf
    best_cvxpy_solution = None
    status = "user_limit"
    for attempt in backend.iter_attempts(program, solver, deadline, is_rough=False):
        steps += attempt.steps
        if attempt.residual <= min_residual:
            min_residual = attempt.residual
            best_cvxpy_solution = program.problem.solution
        if attempt.status != "optimal":
            if status != "optimal":  # keep the status of an earlier attempt that met SOLVER_TOL
                status = attempt.status
            break
        if min(attempt.tol, attempt.residual) > SOLVER_TOL:
            status = "user_limit"
            continue
        status = "optimal"
        if not _TARGET_RESIDUAL < attempt.residual < math.inf:
            break
    if best_cvxpy_solution is not None:
        program.problem.unpack(best_cvxpy_solution)
    return Attempt(status, steps, SOLVER_TOL, min_residual)


@dataclass
class _SolveState:
    """The best answer so far with its relative gap, the total step count, and the solver's last attempt.

    `w` is the primal's own, if the gap is measured there.
    """

    answer: ProgramAnswer
    w: FloatArray | None = None
    gap: float = math.inf
    cvxpy_solution: Any = None
    step_count: int = 0
    last_attempt: Attempt | None = None


def _solve_to_gap(
    build_program: Callable[[FeatureSpace], Program],
    space: FeatureSpace,
    solver: str,
    strict: bool,
    time_limit: float | None,
) -> Solution:
    deadline = Deadline(validate_time_limit(time_limit, allow_zero=True))
    solver = backend.validate_solver_name(solver)
    with np.errstate(all="ignore"):
        state = _SolveState(
            accuracy.make_feasible(space.problem, ProgramAnswer(np.zeros(space.problem.n), 0.0))
        )
        try:
            program = build_program(space)
            _run_attempts(state, program, solver, strict, deadline)
        except SolverError:
            if strict and state.gap > _MAX_ACCEPTED_GAP:
                raise
        if strict and state.gap > _MAX_ACCEPTED_GAP:
            raise SolverError(_describe_failure(solver, state, deadline))
        if state.cvxpy_solution is not None:
            program.problem.unpack(state.cvxpy_solution)  # the best attempt need not be the last
        return _build_solution(space, state, strict)


def _run_attempts(
    state: _SolveState, program: Program, solver: str, strict: bool, deadline: Deadline
) -> None:
    """Tighten the tolerance until the gap is small enough, and record the best answer in `state`."""
    space = program.space
    for attempt in backend.iter_attempts(program, solver, deadline, is_rough=not strict):
        state.last_attempt = attempt
        state.step_count += attempt.steps
        if attempt.found_no_optimum:
            return
        answer = accuracy.make_feasible(space.problem, program.read_answer())
        if not np.isfinite(np.hstack(answer)).all():
            return
        gap = accuracy.estimate_relative_gap(space, answer)
        w = None
        if gap > _MAX_CONVERGED_GAP and space.is_input_space and not program.is_dual:
            own_w = np.asarray(program.variables["w"].value)
            own_answer = answer._replace(b=float(program.read_answer().b))
            own_gap = accuracy.estimate_relative_gap(space, own_answer, own_w)
            if own_gap <= _MAX_CONVERGED_GAP:
                answer, w, gap = own_answer, own_w, own_gap
        if gap <= state.gap:
            state.answer = answer
            state.w = w
            state.gap = gap
            state.cvxpy_solution = program.problem.solution
        can_improve = strict and attempt.status == "optimal"
        if state.gap <= _TARGET_GAP or (state.gap <= _MAX_ACCEPTED_GAP and not can_improve):
            return


def _build_solution(space: FeatureSpace, state: _SolveState, strict: bool) -> Solution:
    answer = state.answer
    coef = np.zeros(space.original_problem.n)
    coef[space.rows] = answer.coef
    bias = answer.b
    if state.cvxpy_solution is not None:  # otherwise there may be no feature space
        bias = space.restore_bias(answer.coef, answer.b)
    divisor = 1.0
    if accuracy.has_no_margin(space, answer):
        bias = 0.0  # optimal at w = 0, where a relative gap says nothing about the solver's b
    elif get_formulation(space.problem).is_divided_by_rho and answer.rho > 0:
        divisor = answer.rho
    solution = Solution(
        coef=coef / divisor,
        bias=bias / divisor,
        converged=state.gap <= _MAX_CONVERGED_GAP,
        iterations=state.step_count,
    )
    if state.w is None:
        return solution
    if strict:
        return solution.replace(w=state.w / divisor, coef=None)
    return solution.replace(w=state.w / divisor)


def _describe_failure(solver: str, state: _SolveState, deadline: Deadline) -> str:
    attempt = state.last_attempt
    assert attempt is not None  # without an attempt, `iter_attempts` has raised
    if attempt.found_no_optimum:
        return (
            f"{solver} found the program {attempt.status}; "
            "svmqp.solve can prove whether the problem is infeasible"
        )
    if deadline.is_expired:
        termination = f"exceeded time_limit={deadline.time_limit:g} s"
    else:
        termination = f'ended with the status "{attempt.status}"'
    if math.isfinite(state.gap):
        accuracy_description = f"a relative gap of {state.gap:.2g}"
    else:
        accuracy_description = "no feasible answer"
    return (
        f"{solver} {termination} and reached {accuracy_description} (limit: {_MAX_ACCEPTED_GAP:g}); "
        'svmqp.solve refines such an answer to a proof, or try solver="CLARABEL" or scaled features'
    )
