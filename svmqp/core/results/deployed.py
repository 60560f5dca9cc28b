"""The comparison of a deployed model's outputs with those of the model that was verified."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from svmqp.core.report import Cause, Status
from svmqp.core.results.base import CheckResult

DEPLOYED_ID = "deployed"


class LabelEncoding(StrEnum):
    """How deployed outputs name the classes."""

    LABELS = "labels"
    INDICES = "class-indices"
    SIGNS = "signs"
    ONE_BASED_INDICES = "one-based-class-indices"


class ValueKind(StrEnum):
    """What the numbers among deployed outputs are."""

    PREDICTIONS = "predictions"
    DECISION_VALUES = "decision-values"
    PAIRWISE_VALUES = "pairwise-values"
    CLASS_SCORES = "class-scores"
    PROBABILITIES = "probabilities"


class DeployedViolation(StrEnum):
    """The condition that deployed outputs break."""

    INVALID_OUTPUT = "invalid-output"
    VALUE_ERROR = "value-error"
    RMS_ERROR = "rms-error"
    LABEL_COUNT = "label-count"
    DISTANT_LABEL = "distant-label"
    TOO_FEW_DIGITS = "too-few-digits"


@dataclass(frozen=True, kw_only=True)
class DifferingRow:
    """A row at which a deployed output differs. The values are those of the column that differs most."""

    row_set: str
    row: int
    label: Any = None
    deployed_label: Any = None
    value: float | None = None
    deployed_value: float | None = None
    is_tie: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "set": self.row_set,
            "row": self.row,
            "label": self.label,
            "deployed_label": self.deployed_label,
            "value": self.value,
            "deployed_value": self.deployed_value,
            "tie": self.is_tie,
        }


@dataclass(frozen=True, kw_only=True)
class DeployedCheck(CheckResult):
    """Deployed outputs were compared with the model's. `rows` are in the row set of `differing_rows[0]`.

    Attributes
    ----------
    row_counts, differing_counts : dict
        The number of rows compared, and of those that differ, in "training" and in "test".
    omits_test_rows : bool
        Whether X_test was given, and the outputs are only those for X.
    label_encoding, value_kind
        How the outputs were read; None if they have no labels, or no values.
    changed_count, tie_count, invalid_count : int
        The rows with another label; with another of the tied classes; and with NaN or an unknown label.
    figure, limit : float or None
        What `violation` measures, and its limit.
    value_error : float or None
        The largest absolute difference of a value.
    differing_rows : tuple of DifferingRow
        The first rows that differ, worst first.
    """

    id: str = DEPLOYED_ID
    row_counts: dict[str, int]
    differing_counts: dict[str, int]
    omits_test_rows: bool
    label_encoding: LabelEncoding | None
    value_kind: ValueKind | None
    violation: DeployedViolation | None
    changed_count: int
    tie_count: int
    invalid_count: int
    figure: float | None
    limit: float | None
    value_error: float | None
    differing_rows: tuple[DifferingRow, ...]

    def to_figures(self) -> dict[str, Any]:
        return {
            "figure": self.figure,
            "limit": self.limit,
            "violation": self.violation,
            "compared": sum(self.row_counts.values()),
            "differing": sum(self.differing_counts.values()),
            "changed": self.changed_count,
            "ties": self.tie_count,
            "invalid": self.invalid_count,
            "value_error": self.value_error,
            "training_rows": self.row_counts.get("training"),
            "training_differing": self.differing_counts.get("training"),
            "test_rows": self.row_counts.get("test"),
            "test_differing": self.differing_counts.get("test"),
            "set": self.differing_rows[0].row_set if self.differing_rows else None,
            "labels_read_as": self.label_encoding,
            "values_read_as": self.value_kind,
        }


@dataclass(frozen=True, kw_only=True)
class DeployedCrash(CheckResult):
    """The deployed function or graph raised an exception."""

    id: str = DEPLOYED_ID
    status: Status = Status.FAIL
    cause: Cause | None = Cause.CRASH
    error_type: str
    error_message: str


@dataclass(frozen=True, kw_only=True)
class UnusableDeployedOutputs(CheckResult):
    """The deployed function or graph returned something that is no output of this model."""

    id: str = DEPLOYED_ID
    status: Status = Status.FAIL
    cause: Cause | None = Cause.WRONG
    error_message: str


@dataclass(frozen=True, kw_only=True)
class DeployedTimeout(CheckResult):
    """`time_limit` expired before the outputs were computed."""

    id: str = DEPLOYED_ID
    status: Status = Status.UNDECIDED


@dataclass(frozen=True, kw_only=True)
class MissingModelOutputs(CheckResult):
    """The verified model raised an exception, so the deployed outputs have nothing to be compared with."""

    id: str = DEPLOYED_ID
    status: Status = Status.UNDECIDED
    error_type: str
    error_message: str


class PortFault(StrEnum):
    """A known mistake in porting a model."""

    SWAPPED_LABELS = "swapped-labels"
    NEGATED_VALUES = "negated-values"
    NEGATED_COEFFICIENTS = "negated-coefficients"
    SUBTRACTED_BIAS = "subtracted-bias"
    MISSING_BIAS = "missing-bias"
    MISSING_FEATURE_SCALING = "missing-feature-scaling"
    MISSING_TARGET_SCALING = "missing-target-scaling"
    FLOAT32 = "float32"

    @property
    def finding_id(self) -> str:
        return _FINDING_IDS[self]


_FINDING_IDS = {
    PortFault.SWAPPED_LABELS: "diagnosis-sign",
    PortFault.NEGATED_VALUES: "diagnosis-sign",
    PortFault.NEGATED_COEFFICIENTS: "diagnosis-sign",
    PortFault.SUBTRACTED_BIAS: "diagnosis-bias",
    PortFault.MISSING_BIAS: "diagnosis-bias",
    PortFault.MISSING_FEATURE_SCALING: "diagnosis-scaled-features",
    PortFault.MISSING_TARGET_SCALING: "diagnosis-scaled-targets",
    PortFault.FLOAT32: "diagnosis-float32",
}


@dataclass(frozen=True, kw_only=True)
class PortDiagnosis(CheckResult):
    """The model with `fault` reproduces the deployed outputs.

    Attributes
    ----------
    alternatives : tuple of PortFault
        The other faults that reproduce them equally well.
    label_pairs : tuple
        For swapped labels, each label of the model with the deployed label that replaces it.
    is_statistical : bool
        Whether only the size of the differences was reproduced. Rounding depends on the order of operations.
    is_constant : bool
        Whether the deployed outputs are one label at every row, which is weak evidence for any fault.
    """

    status: Status = Status.FAIL
    fault: PortFault
    alternatives: tuple[PortFault, ...] = ()
    label_pairs: tuple[tuple[Any, Any], ...] = ()
    is_statistical: bool = False
    is_constant: bool = False

    def to_figures(self) -> dict[str, Any]:
        return {"explains": DEPLOYED_ID, "fault": self.fault, "alternatives": list(self.alternatives)}
