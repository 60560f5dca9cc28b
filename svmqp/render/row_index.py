"""Add a DataFrame's index labels to the rows that a report's findings and details give by position."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from svmqp.core import Finding, Report, Status
from svmqp.core.results.deployed import DEPLOYED_ID
from svmqp.core.results.model_outputs import PROBABILITIES_ID
from svmqp.render.escaping import truncate_text
from svmqp.render.numbers import MISSING_VALUE

_MAX_NAMED_ROWS = 5  # in a message
_MAX_LABEL_LENGTH = 80
_WHOLE_MODEL_IDS = (DEPLOYED_ID, PROBABILITIES_ID)
_SVM_DETAIL_KEYS = ("rows", "gap_rows", "changed")


@dataclass(frozen=True)
class RowLabels:
    """The label of each training row and of each test row, as a list or a pandas Index; None if unknown."""

    training: Any
    test: Any

    def get_labels(self, row_set: str | None, rows: Sequence[int]) -> list[Any] | None:
        """Return the labels of `rows` as JSON values, or None if their set has no labels."""
        labels = self.test if row_set == "test" else self.training
        if labels is None:
            return None
        return [_convert_label(labels[row]) for row in rows]


def add_row_labels(report: Report, svm_labels: RowLabels, user_labels: RowLabels) -> Report:
    """Return `report` with the labels in its own findings and details. Its parts are unchanged.

    `svm_labels` are those of the rows that the SVM was fitted on. `user_labels` are those of the user's data,
    on which the whole model is called.
    """
    summary = report.summary
    findings = []
    for finding in report.findings:
        labelled_finding = _label_finding(
            finding, user_labels if finding.id in _WHOLE_MODEL_IDS else svm_labels
        )
        findings.append(labelled_finding)
        if finding.rows:
            summary = summary.replace(finding.message, labelled_finding.message)
    details_factory = partial(_label_details, report.details_factory, svm_labels, user_labels)
    return replace(report, summary=summary, findings=tuple(findings), details_factory=details_factory)


def format_index_label(label: Any) -> str:
    """Return a label as a table cell. A number keeps all its digits."""
    if isinstance(label, list):
        return ", ".join(map(format_index_label, label))
    return MISSING_VALUE if label is None else str(label)


def _label_finding(finding: Finding, labels: RowLabels) -> Finding:
    row_set = finding.figures.get("set")
    index = labels.get_labels(row_set, finding.rows)
    if not index:
        return finding
    noun = "test row" if row_set == "test" else "row"
    phrases = [
        f"{noun} {row} is {truncate_text(repr(label), _MAX_LABEL_LENGTH)}"
        for row, label in zip(finding.rows[:_MAX_NAMED_ROWS], index, strict=False)
        if label is not None
    ]
    message = finding.message
    if phrases and finding.status != Status.PASS:
        message = f"{message} In the index, {', '.join(phrases)}."
    return replace(finding, message=message, index=tuple(index))


def _label_details(
    details_factory: Callable[[], Mapping[str, Any]], svm_labels: RowLabels, user_labels: RowLabels
) -> dict[str, Any]:
    return {
        key: _label_entries(value, svm_labels if key in _SVM_DETAIL_KEYS else user_labels)
        for key, value in details_factory().items()
    }


def _label_entries(node: Any, labels: RowLabels) -> Any:
    """Return a list of rows, or a mapping of columns, with an "index" beside each "row"."""
    if isinstance(node, list):
        return [_label_entries(entry, labels) for entry in node]
    if not isinstance(node, Mapping) or node.get("row") is None:
        return node
    is_column = isinstance(node["row"], list)
    index = labels.get_labels(node.get("set"), node["row"] if is_column else [node["row"]])
    if index is None:
        return node
    return {**node, "index": index if is_column else index[0]}


def _convert_label(label: Any) -> Any:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, tuple):  # of a MultiIndex
        return list(map(_convert_label, label))
    if label is None or isinstance(label, str | int | float):
        return label
    return str(label)
