"""Run OSQP on a program's matrices, with restarts where its iteration converges slowly.

OSQP gives every inequality the same step size. If only a few of many rows determine w, as with the linear
kernel and a large C or large features, it then needs millions of iterations. Multiplying a constraint by a
positive number leaves the program unchanged but changes its step size, so each restart increases the weight
of the active constraints and decreases that of the others. Every iteration is still OSQP's.
"""

import math
from typing import Any

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray
from svmqp.qp.matrix_form import MatrixForm, MatrixResult

MIN_TIME_LIMIT = 1e-9  # to the solvers, 0 means no limit

_CVXPY_STATUSES = {
    1: "optimal",
    2: "optimal_inaccurate",
    3: "infeasible",
    4: "infeasible_inaccurate",
    5: "unbounded",
    6: "unbounded_inaccurate",
    7: "user_limit",
    8: "user_limit",
}
_STATUSES_WITH_POINT = ("optimal", "optimal_inaccurate", "user_limit")
_UNFINISHED_STATUS_CODES = (2, 4, 6, 7)  # the iteration limit was reached
_SIGINT_STATUS_CODE = 10

_MAX_RESTARTS = 60
_WEIGHT_FACTOR = 3.0  # by which each restart changes the step size of a constraint
_WEIGHT_RANGE = (1e-7, 1e5)
_EQUALITY_WEIGHT = 100.0
_RESTART_OPTIONS = {
    "max_iter": 50,
    "check_termination": 0,  # OSQP's residuals would include the weights
    "scaling": 0,  # it would undo the weights
    "rho": 1.0,
    "adaptive_rho": 0,
    "sigma": 1e-8,
    # Only the main run may report that there is no optimum.
    "eps_prim_inf": 1e-300,
    "eps_dual_inf": 1e-300,
}
_TARGET_RESIDUAL = 1e-13
_MIN_RESTART_TOL = 1e-9  # the rounding errors of a weighted run may prevent a smaller residual


class OsqpSession:
    """Successive runs of OSQP on one program. Each continues from the last, with the same factorization."""

    def __init__(self, form: MatrixForm, deadline: Deadline) -> None:
        self._form = form
        self._deadline = deadline
        self._solver: Any = None
        self._step_count = 0
        self._have_restarts_failed = False

    def solve(self, options: dict[str, Any]) -> MatrixResult:
        """Run with OSQP's `options`. The extra option "restart_after" is a number of iterations."""
        options = dict(options)
        restart_after = options.pop("restart_after", None)
        self._step_count = 0
        if restart_after is None or self._have_restarts_failed:
            return self._build_result(self._continue_run(options))
        result = self._continue_run(options | {"max_iter": restart_after})
        if result.info.status_val in _UNFINISHED_STATUS_CODES:
            self._restart_with_weights(result.x, result.y, max(options["eps_abs"], _MIN_RESTART_TOL))
            result = self._continue_run(options | {"max_iter": options["max_iter"] - restart_after})
        return self._build_result(result)

    def _continue_run(self, options: dict[str, Any]) -> Any:
        if math.isfinite(self._deadline.time_limit):
            options = options | {"time_limit": max(self._deadline.remaining_seconds, MIN_TIME_LIMIT)}
        if self._solver is None:
            self._solver = _create_solver(self._form, np.ones(len(self._form.rhs)), options)
        else:
            self._solver.update_settings(**options)
            # Only an update resets the status. Otherwise a run that reaches max_iter keeps the last "solved".
            self._solver.update(q=self._form.q)
        return self._run_solver(self._solver)

    def _run_solver(self, solver: Any) -> Any:
        result = solver.solve(raise_error=False)
        if result.info.status_val == _SIGINT_STATUS_CODE:  # OSQP catches the signal
            raise KeyboardInterrupt
        self._step_count += result.info.iter
        return result

    def _restart_with_weights(self, x: FloatArray, y: FloatArray, tol: float) -> None:
        """Improve (x, y) by short runs with weighted constraints, and let the main solver continue there.

        Below `tol`, the runs continue for as long as each halves the residual.
        """
        form = self._form
        min_residual = form.compute_residual(x, y)
        best_point = None
        weights = np.ones(len(y))
        for _ in range(_MAX_RESTARTS):
            if self._deadline.is_expired:
                break
            is_active = y > weights * np.maximum(form.rhs - form.A @ x, 0)
            weights = np.clip(
                weights * np.where(is_active, _WEIGHT_FACTOR, 1 / _WEIGHT_FACTOR), *_WEIGHT_RANGE
            )
            weights[: form.equality_count] = _EQUALITY_WEIGHT
            try:
                x, y = self._run_weighted(np.sqrt(weights), x, y)
            except SolverError:
                break
            residual = form.compute_residual(x, y)
            has_stalled = min_residual <= tol and residual > min_residual / 2
            if residual < min_residual:
                min_residual = residual
                best_point = (x, y)
            if has_stalled or residual <= _TARGET_RESIDUAL:
                break
        self._have_restarts_failed = not min_residual <= tol
        if best_point is not None:
            self._solver.warm_start(*best_point)

    def _run_weighted(
        self, row_factors: FloatArray, x: FloatArray, y: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        solver = _create_solver(self._form, row_factors, _RESTART_OPTIONS)
        solver.warm_start(x, y / row_factors)
        result = self._run_solver(solver)
        if _get_status(result) not in _STATUSES_WITH_POINT:
            raise SolverError("a restart of OSQP returned no point")
        return result.x, result.y * row_factors

    def _build_result(self, result: Any) -> MatrixResult:
        status = _get_status(result)
        if status not in _STATUSES_WITH_POINT:
            return MatrixResult(status, None, self._step_count, math.inf)
        residual = max(result.info.prim_res, result.info.dual_res)
        return MatrixResult(status, (result.x, result.y), self._step_count, residual)


def _create_solver(form: MatrixForm, row_factors: FloatArray, options: dict[str, Any]) -> Any:
    """Return an OSQP solver for `form`, with each constraint multiplied by its factor."""
    import osqp
    from scipy import sparse

    A = sparse.csc_matrix(form.A, copy=True)
    A.data *= row_factors[A.indices]
    bounds = (row_factors * form.lower, row_factors * form.rhs)
    solver = osqp.OSQP()
    try:
        solver.setup(sparse.csc_matrix(form.P), form.q, A, *bounds, verbose=False, **options)
    except osqp.OSQPException:
        raise SolverError("OSQP failed with a numerical error on this problem") from None
    return solver


def _get_status(result: Any) -> str:
    if result.info.status_val not in _CVXPY_STATUSES:
        raise SolverError("OSQP failed with a numerical error on this problem")
    return _CVXPY_STATUSES[result.info.status_val]
