"""The result of an ONNX graph that did not finish."""

from dataclasses import dataclass

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult


@dataclass(frozen=True, kw_only=True)
class GraphTimeout(CheckResult):
    """onnxruntime was stopped after `time_limit` seconds, before the SVM could be bound to its data."""

    id: str = "onnx-runtime"
    status: Status = Status.UNDECIDED
    time_limit: float
