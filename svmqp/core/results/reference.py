"""Typed parts of the result of `svmqp.solve`: the stages that ran, why it stopped, and infeasibility."""

from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

# From this relative gap on, refinement only adds digits to a QP solver's answer.
_MAX_SUFFICIENT_QP_GAP = 1e-4


class Stage(Enum):
    """One step of a solve. Each value is the label that `Optimum.stages` and reports hold."""

    SMO = "smo"
    PRIMAL = "primal"
    DUAL = "dual"
    START = "start"
    INFEASIBILITY_WITNESS = "exact witness"
    CONSTANT_FIT = "constant fit"
    WEIGHT_REFINEMENT = "refinement in w"
    EXACT_WEIGHT_REFINEMENT = "refinement in w with exact residuals"
    INTERIOR_POINT = "interior point in w"
    EXACT_SOLVE = "exact solve"
    CROSSOVER = "crossover"
    DOUBLE_DOUBLE_CROSSOVER = "crossover in double-double"
    MULTIPRECISION_CROSSOVER = "crossover at {bits} bits"
    FLOAT64_PROOF = "proof"
    DOUBLE_DOUBLE_PROOF = "proof in double-double"
    PAIRED_PROOF = "proof in two floats"
    MULTIPRECISION_PROOF = "proof at {bits} bits"
    EXACT_PROOF = "exact proof"

    @property
    def is_proof(self) -> bool:
        """Whether this stage bounds a candidate that an earlier stage produced."""
        return self in _PROOF_STAGES


_PROOF_STAGES = (
    Stage.FLOAT64_PROOF,
    Stage.DOUBLE_DOUBLE_PROOF,
    Stage.PAIRED_PROOF,
    Stage.MULTIPRECISION_PROOF,
    Stage.EXACT_PROOF,
)


class StageRecord(NamedTuple):
    """A stage that ran. `bits` is the precision of a multiprecision stage, and None for any other."""

    stage: Stage
    bits: int | None = None

    @property
    def label(self) -> str:
        return self.stage.value.format(bits=self.bits)


class StopReason(Enum):
    """Why a solve ended with the status "unproved"."""

    TIME_LIMIT = auto()
    TIME_LIMIT_TOO_SHORT = auto()  # the next stage cannot be interrupted, and would exceed the limit
    MAX_ITER = auto()
    PRECISION_LIMIT = auto()  # the gap is still open at the highest precision
    PROBLEM_TOO_LARGE = auto()  # for the ball arithmetic that the gap needs
    UNKNOWN_DEFINITENESS = auto()
    NO_STATIONARY_POINT = auto()  # of an indefinite kernel
    INDEFINITE_BY_ROUNDING = auto()  # a stored Gram matrix, by enough to keep the gap open
    FLOAT64_RANGE = auto()  # the optimal objective overflows or underflows
    IRRATIONAL_INFEASIBILITY = auto()  # numerically infeasible, with no rational witness
    IRRATIONAL_ZERO = auto()  # the optimum is numerically 0, with no rational witness


@dataclass(frozen=True)
class QpSummary:
    """The accuracy of the QP solver's answer before refinement, for method="primal" or "dual".

    Attributes
    ----------
    name : str
        "primal" or "dual".
    gap : float
        The relative duality gap that is proved from the QP solver's answer alone.
    value_error : float
        The largest difference between its decision values and the final ones, in the objective's units.
    finished_by : str
        The label of the stage that produced the final answer.
    is_final : bool
        Whether the QP solver's answer is the final answer.
    """

    name: str
    gap: float
    value_error: float
    finished_by: str
    is_final: bool

    @property
    def did_the_work(self) -> bool:
        """False if `gap` is above 1e-4 and another stage closed it."""
        return self.gap <= _MAX_SUFFICIENT_QP_GAP or self.is_final

    def to_dict(self) -> dict[str, str | float]:
        return {
            "name": self.name,
            "gap": self.gap,
            "value_error": self.value_error,
            "finished_by": self.finished_by,
        }


class InfeasibilityCause(Enum):
    NU_TOO_LARGE = auto()
    TUBE_TOO_NARROW = auto()
    NOT_SEPARABLE = auto()
    NOT_SEPARABLE_WITHOUT_BIAS = auto()


@dataclass(frozen=True)
class Infeasibility:
    """The evidence that a problem has no solution.

    Attributes
    ----------
    cause : InfeasibilityCause
        The constraint that cannot be met.
    ray : tuple of Fraction, or None
        For C = ∞, one weight for each row, with Σ ray·φ(x) = 0. The positive weights sum to 1 and the
        negative ones to −1; without a free bias only the larger of the two sums need have size 1.
    point : tuple of Fraction, or None
        A point in the convex hulls of both classes, if the kernel is linear and the bias is not "none".
    max_nu : float or None
        The largest feasible ν, rounded down, if ν is too large.
    min_epsilon : float or None
        A lower bound on the ε that `rows` need, if the tube is too narrow.
    """

    cause: InfeasibilityCause
    ray: tuple[Fraction, ...] | None = None
    point: tuple[Fraction, ...] | None = None
    max_nu: float | None = None
    min_epsilon: float | None = None

    @property
    def rows(self) -> list[int]:
        """The rows whose constraints conflict: those with a nonzero weight in `ray`."""
        return [row for row, weight in enumerate(self.ray or ()) if weight]
