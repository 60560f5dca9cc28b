"""The reference solve, refined on demand. A failed solve makes the verification undecided, never failed."""

import math

from svmqp import proof
from svmqp.base.deadline import Deadline
from svmqp.base.errors import LimitError, SolverError
from svmqp.base.inputs import Matrix
from svmqp.core import Problem, Solution
from svmqp.core.results.reference import StopReason
from svmqp.core.results.verification import UndecidedReason
from svmqp.proof.interval import Interval
from svmqp.reference import driver
from svmqp.reference.optimum import Optimum

# With time_limit=None, `solve` limits its own refinement. An unlimited verification passes this time_limit.
_MAX_SOLVE_SECONDS = 1e9


class ReferenceSolver:
    """Solves one problem to successively smaller gaps.

    If rounding has left a stored Gram matrix indefinite, the enclosures hold for every KKT point of the dual.

    Attributes
    ----------
    problem : Problem
        The problem that is verified.
    optimum : Optimum or None
        The tightest solve so far.
    stop_reason : UndecidedReason or None
        Why no tighter solve is possible. `stop_detail` holds the explanation from `solve`, if there is one.
    """

    def __init__(self, problem: Problem, deadline: Deadline, optimum: Optimum | None = None) -> None:
        self.problem = problem
        self.deadline = deadline
        self.mercer = proof.mercer(problem)
        self.optimum = optimum
        self.stop_reason: UndecidedReason | None = None
        self.stop_detail = ""

    @property
    def status(self) -> str:
        if self.optimum is None:
            return "unproved"
        return str(self.optimum.status)

    @property
    def usable_optimum(self) -> Optimum | None:
        """`optimum` if it has a solution, and otherwise None."""
        if self.optimum is None or self.optimum.solution is None:
            return None
        return self.optimum

    def refine_to_gap(self, gap: float, start: Solution | None = None) -> bool:
        """Solve to the relative `gap`, and return whether a solve ran to completion.

        The first solve starts from `start`, and each later one from the previous optimum.
        """
        # A shift limits the bounds on the objective, but a smaller gap can still narrow the enclosures.
        has_stopped = self.stop_reason not in (None, UndecidedReason.LARGE_GRAM_SHIFT)
        if has_stopped or self.status in ("infeasible", "degenerate") or not gap > 0:
            return False
        remaining_seconds = self.deadline.remaining_seconds
        if remaining_seconds <= 0:
            self.stop_refinement(UndecidedReason.TIME_LIMIT)
            return False
        try:
            refined_optimum = driver.solve(
                self.problem,
                gap=gap,
                start=start if self.optimum is None else self.optimum,
                time_limit=min(remaining_seconds, _MAX_SOLVE_SECONDS),
            )
        except (SolverError, LimitError) as error:
            self.stop_refinement(UndecidedReason.REFERENCE_SOLVE_STOPPED, str(error))
            return False
        if refined_optimum.status != "unproved":
            self.optimum = refined_optimum
            return True
        if refined_optimum.stop_reason == StopReason.INDEFINITE_BY_ROUNDING:
            self.stop_refinement(UndecidedReason.LARGE_GRAM_SHIFT)
            self.optimum = refined_optimum
            return True
        self.stop_refinement(UndecidedReason.REFERENCE_SOLVE_STOPPED, refined_optimum.reason)
        if self.optimum is None or compute_relative_gap(refined_optimum) <= compute_relative_gap(
            self.optimum
        ):
            self.optimum = refined_optimum
        return True

    def stop_refinement(self, reason: UndecidedReason, detail: str = "") -> None:
        self.stop_reason = reason
        self.stop_detail = detail

    def enclose_products(self, X: Matrix | None = None) -> Interval:
        """Enclose w·φ(x) of every optimum on the rows of `X`, or on the training rows.

        There is no bias, and for nu-SVC no division by ρ. With a free bias, the products of an optimum may
        differ from these by one constant, which is common to all rows. `usable_optimum` must not be None.
        """
        return self._require_optimum().enclose_anchored_products(X)

    def enclose_values(self, X: Matrix | None = None) -> Interval:
        """Enclose f(x) of every optimum on the rows of `X`, or on the training rows.

        `usable_optimum` must not be None.
        """
        return Interval(*self._require_optimum().enclose(X))

    def _require_optimum(self) -> Optimum:
        if self.optimum is None:
            raise SolverError("the reference solve has not run; call refine_to_gap first")
        return self.optimum

    def bound_optimal_objective(self) -> tuple[float, float]:
        """Return proved lower and upper bounds on the optimal objective of `problem`."""
        if self.optimum is None or self.optimum.solution is None:
            return -math.inf, math.inf
        return self.optimum.lower, self.optimum.upper


def compute_relative_gap(optimum: Optimum) -> float:
    """Return the width of the optimum's exact bracket, relative to its end of larger magnitude.

    If only a shift of the Gram matrix keeps the bracket open, return the gap that was reached without it.
    """
    if optimum.stop_reason == StopReason.INDEFINITE_BY_ROUNDING:
        return optimum.gap
    lower, upper = optimum.bracket
    if not -math.inf < lower <= upper < math.inf:
        return math.inf
    if lower == upper:
        return 0.0
    return float((upper - lower) / max(-lower, upper))
