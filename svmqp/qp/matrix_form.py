"""A program as the matrices that a solver receives, and the way back to its named variables."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray
from svmqp.qp.lazy_cvxpy import cp

type SparseMatrix = Any  # a scipy.sparse array in CSC format

_OSQP_SOLVED_STATUS = 1


@dataclass(frozen=True)
class MatrixForm:
    """minimise ½ xᵀP x + q·x  subject to  A x = rhs in the first `equality_count` rows, and <= in the rest.

    Its multipliers y satisfy P x + q + Aᵀy = 0 at an optimum.
    """

    P: SparseMatrix
    q: FloatArray
    A: SparseMatrix
    rhs: FloatArray
    equality_count: int

    def __post_init__(self) -> None:
        if not all(np.isfinite(values).all() for values in (self.P.data, self.q, self.A.data, self.rhs)):
            raise SolverError("the program's numbers overflow float64")

    @property
    def lower(self) -> FloatArray:
        """The lower bounds of A x."""
        lower = self.rhs.copy()
        lower[self.equality_count :] = -np.inf
        return lower

    def compute_residual(self, x: FloatArray, y: FloatArray) -> float:
        """Return the largest violation of stationarity, feasibility or complementary slackness."""
        row_values = self.A @ x
        row_violations = row_values - np.clip(row_values + y, self.lower, self.rhs)
        gradient = self.P @ x + self.q + self.A.T @ y
        return float(np.abs(np.concatenate([row_violations, gradient])).max())


class MatrixResult(NamedTuple):
    """The result of one solver run on a `MatrixForm`.

    Attributes
    ----------
    status : str
        cvxpy's name for the solver's status.
    point : tuple of ndarray, or None
        x and y, unless the solver claims that there is no optimum.
    steps : int
        The number of iterations.
    residual : float
        The largest primal or dual residual; infinite if the solver does not report it.
    """

    status: str
    point: tuple[FloatArray, FloatArray] | None
    steps: int
    residual: float


class CompiledProblem:
    """A cvxpy problem and its `form`. cvxpy's input format for OSQP serves as the form for every solver."""

    def __init__(self, problem: cp.Problem) -> None:
        from scipy import sparse

        try:
            data, self._chain, self._inverse_data = problem.get_problem_data("OSQP", solver_opts={})
        except ValueError as error:
            raise SolverError(f"the program's numbers overflow float64 ({error})") from None
        self._problem = problem
        self.form = MatrixForm(
            P=sparse.csc_array(data["P"]),
            q=data["q"],
            A=sparse.csc_array(sparse.vstack([data["A"], data["F"]])),
            rhs=np.concatenate([data["b"], data["G"]]),
            equality_count=len(data["b"]),
        )

    def store_point(self, status: str, x: FloatArray, y: FloatArray) -> None:
        """Set the values of the problem's variables from x, and those of its multipliers from y."""
        # cvxpy recomputes the objective from the variables, and the statistics are not stored.
        info = SimpleNamespace(status_val=_OSQP_SOLVED_STATUS, obj_val=np.nan, iter=0, run_time=0.0)
        solution = self._chain.invert(SimpleNamespace(x=x, y=y, info=info), self._inverse_data)
        solution.status = status
        self._problem.unpack(solution)

    def clear_values(self, status: str) -> None:
        """Remove the values of a problem that the solver reports as infeasible or unbounded."""
        from cvxpy.reductions.solution import failure_solution

        self._problem.unpack(failure_solution(status))
