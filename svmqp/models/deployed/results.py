"""Convert a comparison of deployed outputs to its check, with the rows that differ."""

from typing import Any

import numpy as np

from svmqp.core import Cause, Status
from svmqp.core.results.deployed import DeployedCheck, DeployedViolation, DifferingRow
from svmqp.core.training_data import UNKNOWN_CLASS
from svmqp.models.deployed.comparison import OutputComparison, split_by_row_set
from svmqp.models.deployed.forms import ReferenceOutputs
from svmqp.models.deployed.outputs import DeployedOutputs
from svmqp.models.deployed.reference import ReferenceBuilder

_MAX_LISTED_ROWS = 1_000  # of each row set


@np.errstate(all="ignore")
def build_deployed_check(
    comparison: OutputComparison,
    deployed: DeployedOutputs,
    reference: ReferenceOutputs,
    builder: ReferenceBuilder,
) -> DeployedCheck:
    """Return the check. It lists the test rows before the training rows."""
    is_different = _find_differing_rows(comparison, deployed, builder)
    severities = _compute_severities(comparison, reference)
    row_indices = split_by_row_set(np.arange(len(is_different)), builder)
    differing_rows: list[DifferingRow] = []
    differing_counts = {}
    for row_set, indices in reversed(list(zip(builder.row_sets, row_indices, strict=True))):
        differing_indices = indices[is_different[indices]]
        differing_counts[row_set.name] = len(differing_indices)
        worst_first = differing_indices[np.argsort(-severities[differing_indices], kind="stable")]
        differing_rows += [
            DifferingRow(
                row_set=row_set.name,
                row=int(index - indices[0]),
                is_tie=bool(comparison.is_tie[index]),
                **_describe_labels(index, comparison, deployed, builder),
                **_describe_values(index, comparison, deployed, reference),
            )
            for index in worst_first[:_MAX_LISTED_ROWS]
        ]

    violation, figure, limit = comparison.violation or (None, None, None)
    status = _get_status(comparison)
    value_error = None
    if comparison.form is not None and deployed.values is not None:
        value_error = float(np.max(np.abs(deployed.values - comparison.form.values)))
    assert builder.model.user_data is not None
    return DeployedCheck(
        status=status,
        cause=Cause.WRONG if status == Status.FAIL else None,
        rows=tuple(row.row for row in differing_rows if row.row_set == differing_rows[0].row_set),
        row_counts={row_set.name: row_set.row_count for row_set in builder.row_sets},
        differing_counts=differing_counts,
        omits_test_rows=builder.model.user_data.X_test is not None and not builder.row_sets[-1].is_test,
        label_encoding=deployed.labels.encoding if deployed.labels else None,
        value_kind=comparison.form.kind if comparison.form else None,
        violation=violation,
        changed_count=comparison.changed_count,
        tie_count=int(comparison.is_tie.sum()),
        invalid_count=int(comparison.is_invalid.sum()),
        figure=figure,
        limit=limit,
        value_error=value_error,
        differing_rows=tuple(differing_rows),
    )


def _get_status(comparison: OutputComparison) -> Status:
    if comparison.violation is None:
        return Status.PASS
    if comparison.violation.condition is DeployedViolation.TOO_FEW_DIGITS:
        return Status.UNDECIDED
    return Status.FAIL


def _find_differing_rows(
    comparison: OutputComparison, deployed: DeployedOutputs, builder: ReferenceBuilder
) -> np.ndarray:
    is_different = comparison.is_changed | comparison.is_tie | comparison.is_invalid
    is_different |= comparison.row_error_ratios > 1
    if comparison.violation and comparison.violation.condition is DeployedViolation.RMS_ERROR:
        assert comparison.form is not None and deployed.values is not None
        is_different |= (np.abs(deployed.values - comparison.form.values) > builder.limits.rms_limit).any(
            axis=1
        )
    return np.asarray(is_different)


def _compute_severities(comparison: OutputComparison, reference: ReferenceOutputs) -> np.ndarray:
    """Rank the rows by the error of their values, or else by their distance from a boundary."""
    severities = comparison.row_error_ratios
    if comparison.form is None and reference.svm_values is not None:
        severities = np.abs(reference.svm_values).min(axis=1)
    return np.select([comparison.is_invalid, comparison.is_tie], [np.inf, -1.0], default=severities)


def _describe_labels(
    index: int, comparison: OutputComparison, deployed: DeployedOutputs, builder: ReferenceBuilder
) -> dict[str, Any]:
    if comparison.model_classes is None or comparison.deployed_classes is None:
        return {}
    names = builder.classes.names
    model_class = comparison.model_classes[index]
    deployed_class = comparison.deployed_classes[index]
    label = None if model_class == UNKNOWN_CLASS else names[model_class]
    if deployed.labels is not None and deployed_class == UNKNOWN_CLASS:
        return {"label": label, "deployed_label": str(deployed.labels.entries[index])}
    if comparison.is_invalid[index] and deployed.labels is None:
        return {"label": label}
    return {"label": label, "deployed_label": names[deployed_class]}


def _describe_values(
    index: int, comparison: OutputComparison, deployed: DeployedOutputs, reference: ReferenceOutputs
) -> dict[str, Any]:
    if comparison.form is not None and deployed.values is not None:
        is_finite = np.isfinite(deployed.values[index])
        column = np.where(is_finite, comparison.error_ratios[index], np.inf).argmax()
        return {
            "value": float(comparison.form.values[index, column]),
            "deployed_value": float(deployed.values[index, column]),
        }
    if reference.svm_values is not None and reference.svm_values.shape[1] == 1:
        return {"value": float(reference.svm_values[index, 0])}
    return {}
