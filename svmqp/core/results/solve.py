"""The result and the metrics of a solve, from which its report is built."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.results.base import CheckResult
from svmqp.core.results.reference import QpSummary


@dataclass(frozen=True, kw_only=True)
class BracketMetrics:
    """The accuracy of a solve whose bounds on the optimal objective are finite.

    Attributes
    ----------
    distance : float
        An upper bound on ‖w − w*‖.
    bias_interval : tuple of float
        An interval that contains every optimal bias.
    decimal_bounds : tuple of str or None
        The bounds as decimal numbers, if the requested gap needs more digits than a float has.
    exact_objective : str or None
        The optimal objective as a fraction, if it was requested and found.
    """

    relative_gap: float
    distance: float
    bias_interval: tuple[float, float]
    decimal_bounds: tuple[str, str] | None
    exact_objective: str | None

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "relative_gap": self.relative_gap,
            "distance": self.distance,
            "bias_interval": list(self.bias_interval),
        }
        if self.decimal_bounds is not None:
            figures["lower_digits"], figures["upper_digits"] = self.decimal_bounds
        if self.exact_objective is not None:
            figures["exact"] = self.exact_objective
        return figures


@dataclass(frozen=True, kw_only=True)
class SolutionMetrics:
    """The properties of the solution that a solve found. A field is None where it does not apply."""

    bias: float
    support_vector_count: int
    at_bound_count: int
    bracket: BracketMetrics | None
    rho: float | None
    epsilon: float | None
    margin: float | None
    training_error_count: int | None

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "bias": self.bias,
            "support_vectors": self.support_vector_count,
            "at_bound": self.at_bound_count,
        }
        if self.bracket is not None:
            figures |= self.bracket.to_figures()
        optional_figures = {
            "rho": self.rho,
            "epsilon": self.epsilon,
            "margin": self.margin,
            "training_errors": self.training_error_count,
        }
        return figures | {key: value for key, value in optional_figures.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class SolveMetrics:
    """The outcome of a solve. The fields are copied from its `Optimum`.

    `solution` is None if the solve found none, as for an infeasible problem.
    """

    optimum_status: str
    method: str
    stages: tuple[str, ...]
    reason: str
    requested_gap: float
    lower: float
    upper: float
    qp_summary: QpSummary | None
    solution: SolutionMetrics | None

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "optimum_status": self.optimum_status,
            "method": self.method,
            "stages": list(self.stages),
            "reason": self.reason,
        }
        if self.qp_summary is not None:
            figures["route"] = self.qp_summary.to_dict()
        if self.solution is None:
            return figures | {"lower": None, "upper": None}
        return figures | {"lower": self.lower, "upper": self.upper} | self.solution.to_figures()


@dataclass(frozen=True, kw_only=True)
class SolveCheck(CheckResult):
    """Whether a solve proved its result. A proof of infeasibility or of degeneracy is a pass too."""

    id: str = "optimum"
    metrics: SolveMetrics

    def to_figures(self) -> dict[str, Any]:
        solution = self.metrics.solution
        if solution is None or solution.bracket is None:
            return {}
        return {
            "measure": "relative gap",
            "figure": solution.bracket.relative_gap,
            "limit": self.metrics.requested_gap,
        }
