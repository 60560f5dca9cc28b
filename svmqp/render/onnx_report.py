"""The report of a verification that ended while an ONNX graph ran."""

from svmqp.core import Report
from svmqp.core.results.onnx import GraphTimeout
from svmqp.render.aggregation import aggregate_reports
from svmqp.render.messages.findings import build_finding
from svmqp.render.messages.onnx import format_graph_timeout


def build_graph_timeout_report(kind: str, time_limit: float) -> Report:
    """Return an undecided report of this `kind`, which has no figures."""
    result = GraphTimeout(time_limit=time_limit)
    return aggregate_reports(kind, [], summary=format_graph_timeout(result), findings=[build_finding(result)])
