"""The sentences of `svmqp.core.results.onnx`."""

from svmqp.core.results.onnx import GraphTimeout
from svmqp.render.messages.findings import format_message
from svmqp.render.numbers import format_exact


@format_message.register
def format_graph_timeout(result: GraphTimeout) -> str:
    return (
        f"Undecided: onnxruntime did not finish running the graph within time_limit="
        f"{format_exact(result.time_limit)} s, so nothing was verified. Increase time_limit."
    )
