"""Obtain the deployed outputs: read a file or an array, or run a function or an ONNX graph."""

import copy
import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.core.libsvm_layout import count_class_pairs
from svmqp.core.results.base import CheckResult
from svmqp.core.results.deployed import DeployedCrash, DeployedTimeout, UnusableDeployedOutputs
from svmqp.formats.files import decode_text, describe_path, prefix_errors_with_path, read_bytes
from svmqp.formats.models.onnx_runner import GraphOutputs, OnnxRunner, is_onnx_object
from svmqp.formats.models.predictions import OutputColumn, parse_predictions
from svmqp.models.deployed.compared_rows import ComparedRows
from svmqp.models.deployed.labels import ClassTable
from svmqp.models.deployed.outputs import (
    DeployedOutputs,
    assemble_outputs,
    concatenate_columns,
    convert_to_columns,
    interpret_columns,
)
from svmqp.models.wrappers.tracing import count_rows

_ONNX_SIGNATURE = b"\x08"  # the protobuf tag of a model's first field


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class DeployedRun:
    """The deployed outputs for `row_sets`, in that order.

    Attributes
    ----------
    name : str
        The name of the source in error messages.
    is_stored : bool
        Whether the outputs were given, and not computed. Unusable ones are then an input error.
    other_row_set : ComparedRows or None
        Other rows to which stored outputs may belong, because they have the same count.
    """

    outputs: DeployedOutputs
    row_sets: Sequence[ComparedRows]
    name: str = "deployed"
    is_stored: bool = False
    other_row_set: ComparedRows | None = None


class _RunFailure(Exception):
    """The deployed code gave no outputs. `result` is the finding."""

    def __init__(self, result: CheckResult) -> None:
        super().__init__(result)
        self.result = result


def run_deployed(
    deployed: Any, classes: ClassTable, row_sets: Sequence[ComparedRows], deadline: Deadline
) -> DeployedRun | CheckResult:
    """Return the outputs of the argument `deployed`, or the finding that it gave none."""
    try:
        if isinstance(deployed, str | os.PathLike):
            with prefix_errors_with_path(deployed):
                return _run_file(deployed, classes, row_sets, deadline)
        if isinstance(deployed, bytes) or is_onnx_object(deployed):
            return _run_graph(deployed, classes, row_sets, deadline)
        if isinstance(deployed, type):
            raise InputError(f"deployed is the class {deployed.__name__}; give an instance, or a function")
        if callable(function := getattr(deployed, "predict", deployed)):
            return _run_function(function, classes, row_sets, deadline)
    except _RunFailure as failure:
        return failure.result
    except TimeoutError:
        return DeployedTimeout()
    with prefix_errors_with_name("deployed"):
        columns = convert_to_columns(deployed, _list_row_counts(row_sets))
        return _assign_stored_outputs(columns, classes, row_sets, "deployed")


@contextmanager
def prefix_errors_with_name(name: str) -> Iterator[None]:
    """Start the message of an InputError about outputs with the name of their source."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _run_file(
    path: Any, classes: ClassTable, row_sets: Sequence[ComparedRows], deadline: Deadline
) -> DeployedRun:
    content = read_bytes(path)
    if content.startswith(_ONNX_SIGNATURE) or os.fspath(path).lower().endswith(".onnx"):
        return _run_graph(content, classes, row_sets, deadline)
    labels = (*classes.labels, *classes.names)
    columns = parse_predictions(decode_text(content), labels, _list_row_counts(row_sets))
    return _assign_stored_outputs(columns, classes, row_sets, describe_path(path))


def _list_row_counts(row_sets: Sequence[ComparedRows]) -> list[int]:
    row_counts = [row_set.row_count for row_set in row_sets]
    return [*row_counts, sum(row_counts)]


def _assign_stored_outputs(
    columns: Sequence[OutputColumn], classes: ClassTable, row_sets: Sequence[ComparedRows], name: str
) -> DeployedRun:
    """Assign the outputs to X_test, or else to X, or else to both, by their number."""
    output_count = len(columns[0].entries)
    build_run = partial(DeployedRun, name=name, is_stored=True)
    matches = [row_set for row_set in reversed(row_sets) if row_set.row_count == output_count]
    if any(len(column.entries) != output_count for column in columns):
        raise InputError("has arrays of different lengths")
    if matches:
        other_row_set = matches[1] if len(matches) > 1 else None
        outputs = interpret_columns(columns, classes)
        return build_run(outputs=outputs, row_sets=matches[:1], other_row_set=other_row_set)
    if output_count == sum(row_set.row_count for row_set in row_sets):
        return build_run(outputs=interpret_columns(columns, classes), row_sets=row_sets)

    expected = f"X has {row_sets[0].row_count:,} rows"
    if len(row_sets) > 1:
        expected += f" and X_test has {row_sets[1].row_count:,}"
    advice = "give one output for each row, in their order"
    if output_count - 1 in _list_row_counts(row_sets):
        advice += ", and if the first line is a header, make it a word such as `prediction`"
    elif len(row_sets) == 1:
        advice += ", or give the rows that they belong to as X_test (--test)"
    raise InputError(f"has outputs for {output_count:,} rows, but {expected}; {advice}")


def _run_graph(
    source: Any, classes: ClassTable, row_sets: Sequence[ComparedRows], deadline: Deadline
) -> DeployedRun:
    runner = OnnxRunner(source, deadline)
    graph_outputs = [runner.run(row_set.user_rows) for row_set in row_sets]
    with _report_unusable_outputs():
        columns = concatenate_columns([_list_graph_columns(outputs) for outputs in graph_outputs])
        if graph_outputs[0].labels is None or not classes:
            return DeployedRun(outputs=interpret_columns(columns, classes), row_sets=row_sets)
    outputs = assemble_outputs(classes.decode_column(columns[0]), columns[1:], classes)
    return DeployedRun(outputs=outputs, row_sets=row_sets)


def _list_graph_columns(outputs: GraphOutputs) -> list[OutputColumn]:
    """Return the graph's labels, and then its probabilities or else its values."""
    columns = [] if outputs.labels is None else convert_to_columns(outputs.labels, ())
    scores = outputs.values if outputs.probabilities is None else outputs.probabilities
    if scores is None:
        return columns
    names = outputs.classes or [""] * scores.shape[1]
    named_scores = zip(names, convert_to_columns(scores, ()), strict=True)
    return columns + [dataclasses.replace(column, name=str(name)) for name, column in named_scores]


def _run_function(
    function: Callable[[Any], Any], classes: ClassTable, row_sets: Sequence[ComparedRows], deadline: Deadline
) -> DeployedRun:
    """Call `function` on all rows at once or, if that gives no output for each row, on one row at a time."""
    training_rows = row_sets[0].user_rows
    call_on_each_row = partial(_call_on_each_row, function, deadline)
    call: Callable[[Any], list[OutputColumn]] = partial(_call_on_batch, function)
    # Given a square matrix, a function of one row may return as many numbers as there are rows.
    is_square = getattr(training_rows, "shape", ())[1:] == (row_sets[0].row_count,)
    if is_square and _takes_single_row(function, training_rows, classes):
        call = call_on_each_row
    try:
        first_columns = call(training_rows)
    except _RunFailure:
        if call is call_on_each_row or not _takes_single_row(function, training_rows, classes):
            raise
        call = call_on_each_row
        first_columns = call(training_rows)
    column_sets = [first_columns, *(call(row_set.user_rows) for row_set in row_sets[1:])]
    with _report_unusable_outputs():
        outputs = interpret_columns(concatenate_columns(column_sets), classes)
    return DeployedRun(outputs=outputs, row_sets=row_sets)


def _call_on_batch(function: Callable[[Any], Any], rows: Any) -> list[OutputColumn]:
    with _report_crash():
        # The function may change its argument.
        outputs = function(copy.deepcopy(rows))
    return _convert_function_outputs(outputs, count_rows(rows))


def _call_on_each_row(function: Callable[[Any], Any], deadline: Deadline, rows: Any) -> list[OutputColumn]:
    outputs = []
    for row in _iterate_rows(rows):
        if deadline.is_expired:
            raise TimeoutError
        with _report_crash():
            outputs.append(function(row))
    return _convert_function_outputs(outputs, count_rows(rows))


def _takes_single_row(function: Callable[[Any], Any], rows: Any, classes: ClassTable) -> bool:
    """Return whether `function` gives the outputs for one row, as m2cgen's `score` does."""
    try:
        outputs = function(next(_iterate_rows(rows)))
        output_count = np.size(outputs)
    except Exception:  # the user's code may raise anything
        return False
    max_output_count = 1 + max(len(classes), count_class_pairs(len(classes)))
    return outputs is not None and 0 < output_count <= max_output_count


def _iterate_rows(rows: Any) -> Iterator[Any]:
    """Yield a copy of each row: an array of its features, or the text that is the row."""
    if inputs.is_sparse(rows):
        sparse_rows = rows.tocsr()
        return (sparse_rows[[index]].toarray()[0] for index in range(count_rows(rows)))
    return map(copy.deepcopy, rows if isinstance(rows, list | tuple) else np.asarray(rows))


def _convert_function_outputs(outputs: Any, row_count: int) -> list[OutputColumn]:
    with _report_unusable_outputs():
        columns = convert_to_columns(outputs, [row_count])
        for column in columns:
            if len(column.entries) != row_count:
                raise InputError(
                    f"has the shape ({len(column.entries):,}, {len(columns):,}) for {row_count:,} rows; "
                    "return one label or one row of values for each"
                )
    return columns


@contextmanager
def _report_crash() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the user's code may raise anything
        raise _RunFailure(DeployedCrash(error_type=type(error).__name__, error_message=str(error))) from None


@contextmanager
def _report_unusable_outputs() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _RunFailure(UnusableDeployedOutputs(error_message=str(error))) from None
