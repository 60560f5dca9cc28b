"""The results of binding a model to its training data, and the hints that may explain a failure."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from svmqp.core.report import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.kernels import Kernel


class FailureHint(Enum):
    """A way in which the verified problem may differ from the one that the model was trained on.

    Only IGNORED_CLASS_WEIGHTS can be tested. Each value is the released id in the figure "hints".
    """

    IGNORED_CLASS_WEIGHTS = "ignored_class_weights"
    NO_SAMPLE_WEIGHTS = "no_sample_weights"
    NO_CLASS_WEIGHTS = "no_class_weights"
    NO_STORED_ROWS = "no_rows"
    EXTRA_ROWS = "unseen_rows"
    DIFFERENT_ROW_COUNT = "other_count"


class ToolLimitation(Enum):
    """A known fault of the tool that wrote a model file, or an option that the file does not record."""

    LIBLINEAR_UNREGULARIZED_BIAS = auto()
    SVMLIGHT_ZERO_THRESHOLD = auto()
    OPENCV_NU_SVR_BOUND = auto()
    OPENCV_ONE_CLASS_FRACTION = auto()


@dataclass(frozen=True, kw_only=True)
class KernelMismatch(CheckResult):
    """The model predicts with `model_kernel`, but the caller's options specify `problem_kernel`."""

    id: str = "kernel"
    status: Status = Status.FAIL
    cause: Cause | None = Cause.WRONG
    model_kernel: Kernel
    problem_kernel: Kernel


@dataclass(frozen=True, kw_only=True)
class ShiftedSupportIndices(CheckResult):
    """An estimator's `support_` indexes only the rows of positive weight.

    `rows` are the first support vectors whose row in X differs from their entry of `support_`.
    """

    id: str = "support-indices"
    status: Status = Status.PASS


@dataclass(frozen=True, kw_only=True)
class ExportNote(CheckResult):
    """How an exported model was read.

    Attributes
    ----------
    inferred_scheme : str or None
        "ovr" or "ovo", if the training data decided which of them three rows of w are.
    scales_features, scales_targets : bool
        Whether the scaling that the export records was applied to X, and to y.
    unknown_keys : tuple of str
        The keys that were not used.
    """

    id: str = "export"
    status: Status = Status.PASS
    inferred_scheme: str | None = None
    scales_features: bool = False
    scales_targets: bool = False
    unknown_keys: tuple[str, ...] = ()

    def to_figures(self) -> dict[str, Any]:
        if self.inferred_scheme is None:
            return {}
        return {"multi_class": self.inferred_scheme}


@dataclass(frozen=True, kw_only=True)
class ModelFileSummary(CheckResult):
    """What was read from a model file, and what was assumed.

    Attributes
    ----------
    tool : str
        The tool whose format the file has.
    support_vector_count : int or None
        The number of vectors that were matched to rows; None if the file stores only w.
    match_error : float
        The largest relative distance from a vector to its row, or 0 if the file's rounding explains all.
    default_tol : float or None
        The tool's default tolerance, if it applies because neither the file nor the caller gave one.
    """

    id: str = "model-file"
    status: Status = Status.PASS
    tool: str
    support_vector_count: int | None = None
    match_error: float = 0.0
    default_tol: float | None = None

    def to_figures(self) -> dict[str, Any]:
        if self.support_vector_count is None:
            return {"tool": self.tool}
        return {"tool": self.tool, "support_vectors": self.support_vector_count}
