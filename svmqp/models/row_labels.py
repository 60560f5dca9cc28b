"""Find the DataFrame's index label of each row that a model's report refers to.

The report of an SVM numbers the rows that this SVM was fitted on. Inside a wrapper those may be a fold or a
resample of the user's rows.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from svmqp.base import inputs, limits
from svmqp.core import Report
from svmqp.models.bound_model import BoundModel
from svmqp.models.wrappers.discovery import NestedSVM, find_svms
from svmqp.models.wrappers.equality import are_arrays_close
from svmqp.models.wrappers.tracing import trace_svm_inputs
from svmqp.render.aggregation import select_worst_report
from svmqp.render.row_index import RowLabels, add_row_labels

_UNKNOWN_ROW = -1


def label_report_rows(report: Report, model: BoundModel) -> Report:
    """Return `report` with the index label of each row, unless the index only counts the rows from 0."""
    assert model.user_data is not None
    user_labels = RowLabels(
        _drop_default_index(model.user_data.row_labels), _drop_default_index(model.user_data.test_row_labels)
    )
    if user_labels.training is None and user_labels.test is None:
        return report
    svm_labels = [replace(user_labels, training=labels) for labels in _find_svm_labels(model, user_labels)]
    if not model.members:
        parts = tuple(_label_svm_report(part, svm_labels[0]) for part in report.parts)
        return replace(add_row_labels(report, svm_labels[0], user_labels), parts=parts)
    # An ensemble's report repeats the findings of its worst member.
    worst_labels = svm_labels[report.parts.index(select_worst_report(report.parts))]
    parts = tuple(map(_label_svm_report, report.parts, svm_labels, strict=True))
    return replace(add_row_labels(report, worst_labels, user_labels), parts=parts)


def _label_svm_report(report: Report, labels: RowLabels) -> Report:
    parts = tuple(_label_svm_report(part, labels) for part in report.parts)
    return replace(add_row_labels(report, labels, labels), parts=parts)


def _drop_default_index(index: Any) -> Any:
    if index is None or (index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))):
        return None
    return index


def _find_svm_labels(model: BoundModel, user_labels: RowLabels) -> list[Any]:
    """Return the labels of the training rows of each member, or of `model` if it has no members."""
    assert model.source is not None
    assert model.raw_data is not None
    members = model.members or (model,)
    index = user_labels.training
    if index is None or model.source.decision_model is not None:
        return [index] * len(members)
    svms = list(find_svms(model.source.model))
    if all(map(_receives_all_rows, svms)):
        return [index] * len(members)
    svm_inputs = trace_svm_inputs(model.source.model, model.raw_data.X, svms)
    used_inputs = [svm_inputs[nested_svm.path] for nested_svm in svms if nested_svm.path in svm_inputs]
    if model.members and len(used_inputs) != len(members):
        return [None] * len(members)
    return [_select_labels(member, rows, index) for member, rows in zip(members, used_inputs, strict=False)]


def _receives_all_rows(nested_svm: NestedSVM) -> bool:
    """Return whether only scikit-learn's own pipelines and searches, which never resample, wrap the SVM."""
    return all(
        type(ancestor).__module__ == "sklearn.pipeline" or "best_estimator_" in vars(ancestor)
        for ancestor in nested_svm.ancestors
    )


def _select_labels(member: BoundModel, traced_rows: Any, index: Any) -> Any:
    """Return the label of each training row of `member`; None for one that equals no row or several rows.

    `traced_rows` are all the user's rows, as they reach the SVM.
    """
    training_rows = member.training.X
    all_rows = traced_rows if inputs.is_sparse(training_rows) else member.transform_input(traced_rows)
    if are_arrays_close(training_rows, all_rows):
        return index
    if all_rows.shape[0] * all_rows.shape[1] > limits.MAX_DENSE_ENTRIES:
        return None
    rows_by_key: dict[bytes, int] = {}
    for row, key in enumerate(_list_row_keys(all_rows)):
        rows_by_key[key] = _UNKNOWN_ROW if key in rows_by_key else row
    labels = [*index.tolist(), None]
    return [labels[rows_by_key.get(key, _UNKNOWN_ROW)] for key in _list_row_keys(training_rows)]


@np.errstate(over="ignore")
def _list_row_keys(X: Any) -> list[bytes]:
    # A step's `fit_transform` and `transform` may differ in the last digits of float64.
    return [row.tobytes() for row in inputs.to_dense(X).astype(np.float32)]
