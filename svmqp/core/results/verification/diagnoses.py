"""Likely causes of a failure. Each is a change under which the answer was verified to pass.

The figures of a diagnosis hold what is needed to repeat that verification. They are a stored format.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult
from svmqp.kernels import Kernel


@dataclass(frozen=True, kw_only=True)
class DiagnosisResult(CheckResult):
    """The base class of diagnoses. `cause` is copied from the failure that the diagnosis explains."""

    status: Status = Status.FAIL

    @property
    def kind(self) -> Hashable:
        """What the diagnoses of one fault on different problems share: everything but the fitted numbers."""
        return self.id


class SignCorrection(StrEnum):
    NEGATE_FUNCTION = "negate-function"
    NEGATE_BIAS = "negate-bias"
    NEGATE_VECTOR = "negate-vector"
    MULTIPLY_BY_LABELS = "multiply-by-labels"


@dataclass(frozen=True, kw_only=True)
class SignDiagnosis(DiagnosisResult):
    """The answer uses another sign convention. `vector_name` is "coef", "w" or "values".

    `bias` is the answer's. For decision values it is inferred, where `correction` needs it.
    """

    id: str = "diagnosis-sign"
    correction: SignCorrection
    vector_name: str
    is_classification: bool
    bias: float

    @property
    def kind(self) -> Hashable:
        return self.id, self.correction

    def to_figures(self) -> dict[str, Any]:
        return {"correction": self.correction.value, "bias": self.bias}


@dataclass(frozen=True, kw_only=True)
class ScaleDiagnosis(DiagnosisResult):
    """The answer is optimal when multiplied by `scale`.

    For nu-SVC the factor divides by the margin ρ. For one-class it makes Σ coef = ν S.
    """

    id: str = "diagnosis-scale"
    scale: float
    vector_name: str
    formulation: str

    def to_figures(self) -> dict[str, Any]:
        return {"scale": self.scale}


@dataclass(frozen=True, kw_only=True)
class BiasDiagnosis(DiagnosisResult):
    """Only `bias` is wrong. The optimal biases for the answer's w are those in `bias_interval`.

    `printed_interval` is that interval rounded for the message, and `corrected_bias` is one of its finite
    ends. The bias of decision values is inferred, and rounded in the same way.
    """

    id: str = "diagnosis-bias"
    bias: float
    bias_interval: tuple[float, float]
    printed_interval: tuple[float, float]
    corrected_bias: float
    is_bias_inferred: bool

    def to_figures(self) -> dict[str, Any]:
        lower, upper = self.bias_interval
        return {
            "bias_interval": [lower, upper],
            "bias": self.bias,
            "first": lower,
            "last": upper,
            "corrected_bias": self.corrected_bias,
        }


class RowIndexing(StrEnum):
    """How a solver numbered the rows."""

    POSITIVE_WEIGHT_ONLY = "positive-weight-only"
    ONE_TOO_HIGH = "one-too-high"
    ONE_TOO_LOW = "one-too-low"
    ASCENDING_LABELS = "ascending-labels"
    DESCENDING_LABELS = "descending-labels"


@dataclass(frozen=True, kw_only=True)
class RowIndexingDiagnosis(DiagnosisResult):
    """The entries of `vector_name`, "coef" or "values", are optimal but are assigned to other rows."""

    id: str = "diagnosis-shifted-rows"
    indexing: RowIndexing
    vector_name: str

    @property
    def kind(self) -> Hashable:
        return self.id, self.indexing

    def to_figures(self) -> dict[str, Any]:
        return {"indexing": self.indexing.value}


class Weighting(StrEnum):
    """The sample weights that a solver used."""

    UNWEIGHTED = "unweighted"
    BINARY = "binary"
    BALANCED = "balanced"


@dataclass(frozen=True, kw_only=True)
class WeightingDiagnosis(DiagnosisResult):
    """The answer is optimal for other sample weights."""

    id: str = "diagnosis-weights"
    weighting: Weighting

    @property
    def kind(self) -> Hashable:
        return self.id, self.weighting

    def to_figures(self) -> dict[str, Any]:
        return {"weighting": self.weighting.value}


@dataclass(frozen=True, kw_only=True)
class ParameterDiagnosis(DiagnosisResult):
    """The answer is optimal for another value of `parameter`: "C", "epsilon", "nu", "gamma" or "coef0".

    `within` is set if the answer passes only with that larger value, because of the solver's loose tol.
    """

    parameter: str
    fitted_value: float
    declared_value: float
    within: float | None = None

    def to_figures(self) -> dict[str, Any]:
        figures = {self.parameter: self.fitted_value, "given": self.declared_value}
        if self.within is not None:
            figures["within"] = self.within
        return figures


@dataclass(frozen=True, kw_only=True)
class VariantDiagnosis(DiagnosisResult):
    """The answer is optimal for another loss or bias mode. `changes` holds arguments of `Problem`.

    Attributes
    ----------
    discarded_bias : float
        The answer's bias, if it was replaced by 0 for bias="none"; otherwise 0.
    lacks_equality : bool
        Whether a free bias becomes none, which removes the equality constraint from the dual.
    """

    changes: Mapping[str, Any]
    discarded_bias: float
    lacks_equality: bool

    @property
    def kind(self) -> Hashable:
        return self.id, self.changes.get("loss"), self.changes.get("bias")

    def to_figures(self) -> dict[str, Any]:
        return dict(self.changes)


@dataclass(frozen=True, kw_only=True)
class KernelDiagnosis(DiagnosisResult):
    """The answer is optimal for another kernel."""

    id: str = "diagnosis-kernel"
    kernel: Kernel

    @property
    def kind(self) -> Hashable:
        return self.id, self.kernel.name

    def to_figures(self) -> dict[str, Any]:
        return {"kernel": self.kernel.to_dict()}


class FeatureScalingMethod(StrEnum):
    STANDARDISED = "standardised"
    SAMPLE_STANDARDISED = "sample-standardised"
    UNIT_VARIANCE = "unit-variance"
    MAX_ABS = "max-abs"
    ZERO_TO_ONE = "zero-to-one"
    MINUS_ONE_TO_ONE = "minus-one-to-one"


@dataclass(frozen=True, kw_only=True)
class FeatureScalingDiagnosis(DiagnosisResult):
    """The answer is optimal for scaled features. If `is_converted`, its w and bias are in raw units."""

    id: str = "diagnosis-scaled-features"
    method: FeatureScalingMethod
    is_converted: bool

    @property
    def kind(self) -> Hashable:
        return self.id, self.method, self.is_converted

    def to_figures(self) -> dict[str, Any]:
        return {"scaling": self.method.value, "converted": self.is_converted}


@dataclass(frozen=True, kw_only=True)
class Float32KernelDiagnosis(DiagnosisResult):
    """The answer is optimal for the Gram matrix rounded to float32, or else passes with `precision`."""

    id: str = "diagnosis-float32-kernel"
    precision: str | None = None

    def to_figures(self) -> dict[str, Any]:
        return {} if self.precision is None else {"precision": self.precision}


@dataclass(frozen=True, kw_only=True)
class RoundedDigitsDiagnosis(DiagnosisResult):
    """The answer passes if its numbers are taken to be rounded to `digit_count` significant digits."""

    id: str = "diagnosis-digits"
    digit_count: int

    def to_figures(self) -> dict[str, Any]:
        return {"digits": self.digit_count}


@dataclass(frozen=True, kw_only=True)
class EarlyStopDiagnosis(DiagnosisResult):
    """The answer passes at `achieved_tol`, which is above `declared_tol`."""

    id: str = "diagnosis-early-stop"
    achieved_tol: float
    declared_tol: float

    def to_figures(self) -> dict[str, Any]:
        return {"tol": self.achieved_tol, "given": self.declared_tol}
