"""A call of a solver, with its response and the results of the checks."""

from dataclasses import dataclass, field

from svmqp.core.results.suite.call import PropertyResult
from svmqp.core.results.verification import VerificationMetrics
from svmqp.harness import SolverResult
from svmqp.suite.cases import SolverCall


@dataclass(frozen=True, eq=False)
class CheckedCall:
    """One call of a solver, with its response and the results of the checks.

    Attributes
    ----------
    response : SolverResult
        The solver's answer, or the reason why there is none.
    results : list of PropertyResult
        At most one result for each property.
    metrics : VerificationMetrics or None
        The measurements of the answer, if it is a solution of a binary problem.
    earlier_call_count : int
        The number of calls that the solver had received since it last started.
    """

    call: SolverCall
    response: SolverResult
    results: list[PropertyResult] = field(default_factory=list)
    metrics: VerificationMetrics | None = None
    earlier_call_count: int = 0

    @property
    def is_near(self) -> bool:
        """Whether the answer's decision values are proved to be near an optimum's."""
        return self.metrics is not None and bool(self.metrics.is_near)

    @property
    def relative_gap(self) -> float | None:
        """A proved bound on the relative excess of the answer's objective over the optimum."""
        if self.metrics is None:
            return None
        return self.metrics.relative_excess
