"""The results of `compare` and `crosscheck`: how solutions differ, and the columns of their tables."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from svmqp.core.report import Cause, Status
from svmqp.core.results.base import CheckResult


@dataclass(frozen=True)
class ObjectiveBracket:
    """Proved bounds on the optimal objective of the problem that all the compared solutions share."""

    lower: float | None
    upper: float | None
    optimum_status: str | None

    def to_figures(self) -> dict[str, Any]:
        return {"lower": self.lower, "upper": self.upper, "optimum_status": self.optimum_status}


@dataclass(frozen=True, kw_only=True)
class ModelDifference(CheckResult):
    """How two models of a comparison differ. Each subclass is one explanation.

    Attributes
    ----------
    names : tuple of str
        The names of the two models.
    value_difference : float or None
        The largest difference of their decision values on the training rows, if those can be compared.
    label_difference_count : int or None
        The number of training rows at which some decision function differs in sign. None in regression.
    is_same_problem : bool
        Whether both models must solve the same problems.
    """

    id: str = "difference"
    status: Status = Status.PASS
    names: tuple[str, str]
    value_difference: float | None = None
    label_difference_count: int | None = None
    is_same_problem: bool = False

    def to_figures(self) -> dict[str, Any]:
        return {
            "pair": list(self.names),
            "values": self.value_difference,
            "labels": self.label_difference_count,
            "same_problem": self.is_same_problem,
        }


@dataclass(frozen=True, kw_only=True)
class DifferentSubproblems(ModelDifference):
    """The models split the classes into different binary problems."""


@dataclass(frozen=True, kw_only=True)
class DifferentTrainingRows(ModelDifference):
    """The models were fitted to different numbers of rows."""


@dataclass(frozen=True, kw_only=True)
class DifferentProblems(ModelDifference):
    """The models' problems differ. `different_parameters` maps each name to its two values."""

    different_parameters: dict[str, tuple[Any, Any]]
    has_different_weights: bool
    has_different_features: bool


@dataclass(frozen=True, kw_only=True)
class UnprovedDifference(ModelDifference):
    """The models solve the same problem, and those in `unproved_names` did not pass."""

    is_same_problem: bool = True
    unproved_names: tuple[str, ...]


class ValueAgreement(Enum):
    """How the decision values of two models that both pass are related."""

    EQUAL = auto()  # up to rounding
    WITHIN_TOLERANCE = auto()
    SHIFTED_BY_BIAS = auto()


@dataclass(frozen=True, kw_only=True)
class HarmlessDifference(ModelDifference):
    """Both models pass on the same problem. `coef_difference` is None unless the multipliers differ much."""

    is_same_problem: bool = True
    agreement: ValueAgreement
    bias_difference: float
    coef_difference: float | None


class NonUniqueVariable(Enum):
    """A part of the optimum that need not be unique, unlike w. Each value is a stored id."""

    BIAS = "biases"
    MULTIPLIERS = "multipliers"


@dataclass(frozen=True)
class NonUniqueDifference:
    """Two passing solutions of a crosscheck whose `variable` differs by `magnitude`."""

    names: tuple[str, str]
    variable: NonUniqueVariable
    magnitude: float

    def to_figures(self) -> dict[str, Any]:
        return {"pair": list(self.names), "in": self.variable.value, "size": self.magnitude}


@dataclass(frozen=True)
class SolverStatus:
    """What the solver of one crosscheck method reported.

    `solver` is the name of cvxpy's solver, and `status` is cvxpy's status or None after an error. For SMO,
    `solver` is None and `status` is "converged", "not converged" or "infeasible".
    """

    solver: str | None
    status: str | None


@dataclass(frozen=True, kw_only=True)
class MissingAnswer(CheckResult):
    """A method gave no answer, and did not claim that there is none. `error_message` is the exception's."""

    id: str = "optimality"
    solver_status: SolverStatus
    error_message: str


@dataclass(frozen=True, kw_only=True)
class InfeasibilityCheck(CheckResult):
    """A method gave no optimum. It passes if the problem is proved infeasible, and fails if proved not."""

    id: str = "optimality"


@dataclass(frozen=True, kw_only=True)
class ObjectiveGapCheck(CheckResult):
    """The relative gap between the optimum and a method's objective.

    The id is "objective" for the recomputed objective, and "own-objective" for the one that the program
    reports.
    """

    is_reported_objective: bool
    relative_gap: float
    limit: float

    def to_figures(self) -> dict[str, Any]:
        return {"measure": "relative gap", "figure": self.relative_gap, "limit": self.limit}


@dataclass(frozen=True, kw_only=True)
class PrimalWeightVectorCheck(CheckResult):
    """The largest difference between the decision values from the primal's w and from its multipliers."""

    id: str = "w"
    difference: float
    limit: float

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "difference of the decision values",
            "figure": self.difference,
            "limit": self.limit,
        }


@dataclass(frozen=True, kw_only=True)
class ZeroMarginCheck(CheckResult):
    """The largest |f| of a method's answer, where the optimum is proved to have no margin, and so f = 0."""

    id: str = "optimality"
    max_value: float
    limit: float

    def to_figures(self) -> dict[str, Any]:
        return {"measure": "largest decision value", "figure": self.max_value, "limit": self.limit}


@dataclass(frozen=True, kw_only=True)
class MethodLimit(CheckResult):
    """A limit that prevents a verdict on a method. Each subclass is one limit."""

    id: str = "optimality"
    status: Status = Status.UNDECIDED


@dataclass(frozen=True, kw_only=True)
class TimeLimitReached(MethodLimit):
    """The method did not pass, and used all of `time_limit`, its share of the crosscheck's seconds."""

    time_limit: float


@dataclass(frozen=True, kw_only=True)
class RoundingLimitReached(MethodLimit):
    """The multipliers are feasible and reach the dual optimum, but no float64 multipliers reproduce f.

    Attributes
    ----------
    value_error, limit : float
        The error of f from the optimum's own multipliers in float64, and the methods' tolerance for f.
    dual_gap : float
        A bound on the relative distance of the method's dual objective from the optimum.
    """

    value_error: float
    limit: float
    dual_gap: float

    def to_figures(self) -> dict[str, Any]:
        return {
            "measure": "error of f from the optimum's rounded multipliers",
            "figure": self.value_error,
            "limit": self.limit,
        }


@dataclass(frozen=True, kw_only=True)
class ColumnMetrics:
    """The figures of one solution in the table of a crosscheck. An unknown value is None.

    Attributes
    ----------
    objective, relative_gap : float
        Its primal objective, and a bound on that objective's relative distance from the optimum.
    kkt_violation, balance_violation, box_violation : float
        Its largest violation of the KKT conditions, of the equality constraint, and of the box constraints.
    bias, weight_norm : float
        b and ‖w‖.
    support_vector_count, iteration_count : int
    max_value_difference : float
        The largest difference between its decision values and those of any other solution.
    """

    objective: float | None
    relative_gap: float | None
    kkt_violation: float | None = None
    balance_violation: float | None
    box_violation: float | None
    bias: float | None = None
    weight_norm: float | None
    support_vector_count: int | None = None
    iteration_count: int | None
    max_value_difference: float | None

    def to_figures(self) -> dict[str, Any]:
        return {
            "objective": self.objective,
            "violation": self.kkt_violation,
            "bias": self.bias,
            "support_vectors": self.support_vector_count,
            "gap": self.relative_gap,
            "steps": self.iteration_count,
            "balance": self.balance_violation,
            "box": self.box_violation,
            "norm": self.weight_norm,
            "distance": self.max_value_difference,
        }


@dataclass(frozen=True)
class CrosscheckOutcome:
    """One column of the table. `solver_status` is None for a user's answer."""

    name: str
    status: Status
    cause: Cause | None
    metrics: ColumnMetrics | None
    solver_status: SolverStatus | None
    method_limit: MethodLimit | None = None

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"name": self.name, "status": self.status, "cause": self.cause}
        if self.metrics is not None:
            figures |= self.metrics.to_figures()
        return figures


@dataclass(frozen=True)
class DualityGap:
    """The objectives that the primal and the dual program report."""

    primal_objective: float
    dual_objective: float

    def to_figures(self) -> dict[str, float]:
        return {
            "primal": self.primal_objective,
            "dual": self.dual_objective,
            "gap": self.primal_objective - self.dual_objective,
        }
