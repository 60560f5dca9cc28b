"""Run a solver without output, in changed variables, at successively tighter tolerances."""

import contextlib
import io
import threading
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.qp.change_of_variables import change_variables
from svmqp.qp.cvxpy_session import CvxpySession
from svmqp.qp.lazy_cvxpy import cp
from svmqp.qp.matrix_form import CompiledProblem, MatrixResult
from svmqp.qp.osqp_session import OsqpSession
from svmqp.qp.program import Program
from svmqp.qp.units import UnitEstimator

_MAX_UNIT_CORRECTIONS = 5
_OSQP_COMMON_OPTIONS = {
    "polishing": True,
    "polish_refine_iter": 10,
    # With OSQP's default of 50 the step size oscillates, and a problem with a large C never converges.
    "adaptive_rho_interval": 1000,
    # With OSQP's default of 1e-4, badly scaled problems that have an optimum are reported as infeasible.
    "eps_prim_inf": 1e-9,
    "eps_dual_inf": 1e-9,
}
# Costs are in matrix entries read. They set OSQP's iteration limit without reference to the clock.
_LARGE_ITERATION_COST = 100_000
_ATTEMPT_COST = 2e9
_COST_BEFORE_RESTARTS = 2e7

_output_lock = threading.Lock()  # stdout and the warning filters are process-wide


class Attempt(NamedTuple):
    """What a solver reports about one run.

    Attributes
    ----------
    status : str
        cvxpy's status, such as "optimal" or "user_limit".
    steps : int
        The number of iterations.
    tol : float
        The tolerance that was requested.
    residual : float
        The largest primal or dual residual in the changed variables; infinite if the solver reports none.
    """

    status: str
    steps: int
    tol: float
    residual: float

    @property
    def found_no_optimum(self) -> bool:
        """Whether the solver claims that the program is infeasible or unbounded."""
        return self.status in cp.settings.INF_OR_UNB


def validate_solver_name(solver: Any) -> str:
    """Return the cvxpy name of an installed solver, which may be given in any letter case."""
    name = solver.upper() if isinstance(solver, str) else None
    # Listing the installed solvers imports all of them, so the default solver skips it.
    if name != "OSQP" and name not in cp.installed_solvers():
        raise InputError(
            f"solver must be one of {', '.join(cp.installed_solvers())}; got {format_value(solver)}"
        )
    return str(name)


def iter_attempts(program: Program, solver: str, deadline: Deadline, *, is_rough: bool) -> Iterator[Attempt]:
    """Solve at each tolerance in turn, until `deadline`. Each attempt leaves its values in `program`.

    With `is_rough`, OSQP makes one short attempt, which is enough for a starting point.
    """
    with _suppress_output():
        runner = _ProgramRunner(program, solver, deadline)
    for options in _get_solver_options(program, solver, is_rough):
        with _suppress_output():
            result = runner.solve(options)
        tol = options.get("eps_abs", options.get("tol_feas", 0.0))
        yield Attempt(result.status, result.steps, tol, result.residual)
        if deadline.is_expired:
            return


class _ProgramRunner:
    """Solves a program in changed variables, and stores each result in the program's own variables."""

    def __init__(self, program: Program, solver: str, deadline: Deadline) -> None:
        self._program = program
        self._solver = solver
        self._deadline = deadline
        self._compiled = CompiledProblem(program.problem)
        self._unit_estimator = UnitEstimator(program.space)
        self._units = self._unit_estimator.estimate_units()
        self._correction_count = 0
        self._start_session()

    def solve(self, options: dict[str, Any]) -> MatrixResult:
        """Solve with the solver's `options`, and again as long as the answer shows that a unit is wrong."""
        step_count = 0
        while True:
            result = self._session.solve(options)
            step_count += result.steps
            if result.point is None:
                self._compiled.clear_values(result.status)
                break
            self._compiled.store_point(result.status, *self._change.restore_point(*result.point))
            units = self._unit_estimator.correct_units(self._units, self._program.read_answer())
            can_continue = self._correction_count < _MAX_UNIT_CORRECTIONS and not self._deadline.is_expired
            if units == self._units or not can_continue:
                break
            self._units = units
            self._correction_count += 1
            self._start_session()
        return result._replace(steps=step_count)

    def _start_session(self) -> None:
        self._change = change_variables(self._program, self._compiled.form, self._units)
        self._session: OsqpSession | CvxpySession
        if self._solver == "OSQP":
            self._session = OsqpSession(self._change.form, self._deadline)
        else:
            self._session = CvxpySession(self._change.form, self._solver, self._deadline)


def _get_solver_options(program: Program, solver: str, is_rough: bool) -> list[dict[str, Any]]:
    """Return the options of each attempt."""
    if solver == "OSQP":
        return [_OSQP_COMMON_OPTIONS | options for options in _get_osqp_options(program, is_rough)]
    if solver == "CLARABEL":
        return [{"tol_gap_abs": tol**2, "tol_gap_rel": tol, "tol_feas": tol} for tol in (1e-10, 1e-13)]
    if solver == "SCS":
        return [{"eps_abs": tol, "eps_rel": tol} for tol in (1e-6, 1e-9, 1e-12)]
    return [{}]


def _get_osqp_options(program: Program, is_rough: bool) -> list[dict[str, Any]]:
    row_count, rank = program.space.Phi.shape
    iteration_cost = row_count * (min(row_count, rank) + 20)
    restart_after = min(max(int(_COST_BEFORE_RESTARTS / iteration_cost), 1000), 3000)
    if not is_rough:
        max_iter = min(max(int(_ATTEMPT_COST / iteration_cost), 2000), 50_000)
        return [
            {"eps_abs": tol, "eps_rel": tol, "max_iter": max_iter, "restart_after": restart_after}
            for tol in (1e-5, 1e-7, 1e-9, 1e-12)
        ]
    if iteration_cost <= _LARGE_ITERATION_COST:
        return [{"eps_abs": 1e-6, "eps_rel": 1e-6, "max_iter": 4000, "restart_after": restart_after}]
    options = {
        "eps_abs": 1e-3,
        "eps_rel": 1e-3,
        "max_iter": 500,
        "adaptive_rho_interval": 50,
        "polishing": False,  # it would need a second factorization, and the first takes most of the time
    }
    if set(program.variables) == {"alpha"}:
        options |= {"rho": _estimate_step_size(program), "adaptive_rho_interval": 250, "scaling": 0}
    return [options]


def _estimate_step_size(program: Program) -> float:
    """Return an empirical estimate of OSQP's best ρ for a dual in α alone. Each change of ρ refactorizes."""
    problem = program.space.problem
    scale = problem.C * problem.weights.mean() * problem.compute_gram_diagonal().mean()
    return float(min(max(scale, 0.1), 1e4) ** 0.5)


@contextlib.contextmanager
def _suppress_output() -> Iterator[None]:
    """OSQP prints errors even with verbose=False, and cvxpy warns of inaccuracy, which we measure."""
    with (
        _output_lock,
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        yield
