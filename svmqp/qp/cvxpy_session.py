"""Run any cvxpy solver of quadratic programs on a program's matrices."""

import math
from typing import Any

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError, SolverError
from svmqp.qp.lazy_cvxpy import cp
from svmqp.qp.matrix_form import MatrixForm, MatrixResult
from svmqp.qp.osqp_session import MIN_TIME_LIMIT

_TIME_LIMIT_OPTIONS = {"CLARABEL": "time_limit", "SCS": "time_limit_secs", "HIGHS": "time_limit"}
_SCS_SIGINT_STATUS = -5


class CvxpySession:
    """Successive runs of the cvxpy solver `solver` on one program, with warm starts where it has them."""

    def __init__(self, form: MatrixForm, solver: str, deadline: Deadline) -> None:
        self._solver = solver
        self._deadline = deadline
        self._x = cp.Variable(len(form.q))
        count = form.equality_count
        self._constraints = [form.A[count:] @ self._x <= form.rhs[count:]]
        if count:
            self._constraints.insert(0, form.A[:count] @ self._x == form.rhs[:count])
        objective = cp.quad_form(self._x, form.P, assume_PSD=True) / 2 + form.q @ self._x
        self._problem = cp.Problem(cp.Minimize(objective), self._constraints)
        try:
            self._data, self._chain, self._inverse_data = self._problem.get_problem_data(
                solver, solver_opts={}
            )
        except cp.SolverError:
            raise InputError(
                f"solver {solver} cannot solve quadratic programs; use OSQP or CLARABEL"
            ) from None

    def solve(self, options: dict[str, Any]) -> MatrixResult:
        """Run with the solver's own `options`."""
        problem = self._problem
        options = dict(options)
        if self._solver in _TIME_LIMIT_OPTIONS and math.isfinite(self._deadline.time_limit):
            options[_TIME_LIMIT_OPTIONS[self._solver]] = max(self._deadline.remaining_seconds, MIN_TIME_LIMIT)
        is_warm_start = problem.status is not None
        try:
            result = self._chain.solve_via_data(problem, self._data, is_warm_start, solver_opts=options)
            if self._solver == "SCS" and result["info"]["status_val"] == _SCS_SIGINT_STATUS:
                raise KeyboardInterrupt  # SCS catches the signal
            problem.unpack_results(result, self._chain, self._inverse_data)
        except cp.SolverError, ValueError:
            raise SolverError(f"{self._solver} failed with a numerical error on this problem") from None

        point = None
        if self._x.value is not None:
            multipliers = np.hstack([constraint.dual_value for constraint in self._constraints])
            point = (np.asarray(self._x.value), multipliers)
        return MatrixResult(problem.status, point, problem.solver_stats.num_iters or 0, math.inf)
