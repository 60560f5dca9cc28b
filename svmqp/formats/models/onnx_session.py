"""Calls of onnxruntime that stop at a deadline, print nothing, and raise only svmqp's errors."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.formats.models.onnx_feeds import Batch
from svmqp.formats.models.onnx_loading import ModelProto, import_onnx_package

_FATAL_SEVERITY = 4
# A call may take this long even after the deadline, so that a small graph is still evaluated.
_MIN_CALL_SECONDS = 0.25
_POLL_SECONDS = 0.05
_MAX_MESSAGE_LENGTH = 400
# The status code, and the location in onnxruntime's source with the signature of the C++ function.
_MESSAGE_NOISE_PATTERN = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(?:cc|h):\d+ (?:[^()]*::[^()]*\(.*?\) )?"
)


class GraphTimeoutError(TimeoutError):
    """onnxruntime was stopped, because the deadline expired while it loaded or ran a graph."""


def create_session(model: ModelProto, deadline: Deadline) -> Any:
    """Return an InferenceSession for a model that `parse_model_proto` accepted."""
    onnxruntime = import_onnx_package("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_SEVERITY
    options.intra_op_num_threads = 1
    # Constant folding would run nodes here, where they cannot be terminated.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return _call_with_deadline(
        "load",
        lambda: onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,
            read_config_from_model=False,
        ),
        lambda: options.set_load_cancellation_flag(True),
        deadline,
    )


def run_session[T](
    session: Any,
    output_names: Sequence[str],
    batches: Iterable[Batch],
    convert_output: Callable[[Any, Batch], T],
    deadline: Deadline,
) -> list[list[T]]:
    """Return, for each batch, the result of `convert_output` on each of the outputs with these names."""
    options = import_onnx_package("onnxruntime").RunOptions()
    options.log_severity_level = _FATAL_SEVERITY

    def run_batches() -> list[list[T]]:
        return [
            [convert_output(output, batch) for output in session.run(output_names, batch.tensors, options)]
            for batch in batches
        ]

    return _call_with_deadline("run", run_batches, lambda: setattr(options, "terminate", True), deadline)


def _call_with_deadline[T](
    action: str, call: Callable[[], T], cancel: Callable[[], None], deadline: Deadline
) -> T:
    """Run `call` in a thread, so that this one can react to the deadline and to Ctrl-C."""
    future: Future[T] = Future()

    def store_result() -> None:
        try:
            future.set_result(call())
        except Exception as error:  # onnxruntime's exceptions have no common base class
            future.set_exception(error)

    threading.Thread(target=store_result, daemon=True).start()
    try:
        wait([future], _MIN_CALL_SECONDS)
        while not future.done():
            if deadline.is_expired:
                raise GraphTimeoutError(f"onnxruntime did not {action} the graph within time_limit")
            wait([future], _POLL_SECONDS)
    finally:
        if not future.done():
            # The runtime stops after its current node.
            cancel()
            wait([future], _MIN_CALL_SECONDS)
    error = future.exception()
    if error is not None and not isinstance(error, InputError):
        message = " ".join(_MESSAGE_NOISE_PATTERN.sub("", str(error)[: 10 * _MAX_MESSAGE_LENGTH]).split())
        raise InputError(f"onnxruntime cannot {action} the graph: {message[:_MAX_MESSAGE_LENGTH]!r}")
    return future.result()
