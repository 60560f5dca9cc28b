"""Results of the checks that concern the problem itself."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult


@dataclass(frozen=True, kw_only=True)
class InfeasibleProblemFailure(CheckResult):
    """The problem is proved to have no solution, so no answer is correct. `reason` is `Optimum.reason`."""

    id: str = "feasible"
    status: Status = Status.FAIL
    reason: str


class Stationarity(Enum):
    """What is shown about an answer without convexity. The last three imply that it is feasible."""

    NOT_EVALUATED = auto()
    INFEASIBLE = auto()
    STATIONARY = auto()
    NOT_STATIONARY = auto()
    UNDECIDED = auto()


@dataclass(frozen=True, kw_only=True)
class MercerCheck(CheckResult):
    """Whether the Gram matrix is positive semidefinite.

    Attributes
    ----------
    is_semidefinite : bool or None
        None if neither result could be proved.
    shift : float
        An amount that makes the matrix semidefinite if it is added to the diagonal.
    is_conditional : bool
        Whether the matrix is semidefinite only on Σβ = 0, which is enough with a free bias.
    stationarity : Stationarity
        What was shown about the answer instead, unless `is_semidefinite`.
    allowed_violation : float
        The largest KKT violation that counts as stationary.
    """

    id: str = "mercer"
    is_semidefinite: bool | None
    shift: float = 0.0
    is_conditional: bool = False
    stationarity: Stationarity = Stationarity.NOT_EVALUATED
    allowed_violation: float = 0.0

    def to_figures(self) -> dict[str, Any]:
        if not self.is_semidefinite:
            return {}
        return {"shift": self.shift}


class Degeneracy(Enum):
    """The reason why an optimum has w = 0."""

    ZERO_MARGIN = auto()
    TUBE_COVERS_TARGETS = auto()
    CONSTANT_TARGETS = auto()


@dataclass(frozen=True, kw_only=True)
class DegeneracyNote(CheckResult):
    """The optimum has w = 0. This does not affect the status of the verification."""

    id: str = "degenerate"
    status: Status = Status.SKIPPED
    degeneracy: Degeneracy


@dataclass(frozen=True, kw_only=True)
class SingleClassNote(CheckResult):
    """The answer is right, and the optimum predicts `label` for every training row."""

    id: str = "degenerate"
    status: Status = Status.SKIPPED
    label: Any

    def to_figures(self) -> dict[str, Any]:
        return {"label": self.label}
