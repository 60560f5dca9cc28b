"""Apply the verdict's rule to deployed outputs, with the model's outputs in place of the optimum's."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core.multiclass import find_possible_winners
from svmqp.core.results.deployed import DeployedViolation
from svmqp.core.training_data import UNKNOWN_CLASS
from svmqp.models.deployed.forms import ReferenceOutputs, ValueForm
from svmqp.models.deployed.outputs import DeployedOutputs
from svmqp.models.deployed.reference import ReferenceBuilder
from svmqp.verification.proximity.label_condition import compute_failing_label_count, find_excessive_changes


class Violation(NamedTuple):
    """A broken condition, with what it measures and its limit."""

    condition: DeployedViolation
    figure: float
    limit: float


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class OutputComparison:
    """The differences of deployed outputs from reference outputs. Each array has an entry for each row.

    Attributes
    ----------
    form : ValueForm or None
        The form of the reference values that is nearest to the deployed ones.
    error_ratios : ndarray
        For each row and column, the difference of the value, less its print error, divided by its limit.
    model_classes, deployed_classes : ndarray or None
        The labels, or those that the values imply. None in regression.
    is_changed, is_tie : ndarray
        Whether the label differs, and whether it differs only by the choice among tied classes.
    is_distant : ndarray
        Whether the label differs although no value that `within` allows would change it.
    is_invalid : ndarray
        Whether a value is not finite, or the label is no class.
    """

    form: ValueForm | None
    error_ratios: FloatArray
    model_classes: np.ndarray | None
    deployed_classes: np.ndarray | None
    is_changed: np.ndarray
    is_tie: np.ndarray
    is_distant: np.ndarray
    is_invalid: np.ndarray
    violation: Violation | None = None

    @property
    def row_error_ratios(self) -> FloatArray:
        return np.asarray(self.error_ratios.max(axis=1, initial=0.0))

    @property
    def changed_count(self) -> int:
        return int(self.is_changed.sum())


class _LabelDifferences(NamedTuple):
    model_classes: np.ndarray | None
    deployed_classes: np.ndarray | None
    is_changed: np.ndarray
    is_tie: np.ndarray


def list_matching_forms(deployed: DeployedOutputs, reference: ReferenceOutputs) -> list[ValueForm]:
    """Return the forms of `reference` that the deployed values may have."""
    if deployed.values is None:
        return []
    return [
        form
        for form in reference.forms
        if form.values.shape == deployed.values.shape
        and (deployed.labels is not None or not form.needs_labels)
    ]


@np.errstate(all="ignore")
def compare_outputs(
    deployed: DeployedOutputs, reference: ReferenceOutputs, builder: ReferenceBuilder
) -> OutputComparison:
    """Compare every row. Raise InputError if `reference` has no values of the deployed shape."""
    row_count = sum(row_set.row_count for row_set in builder.row_sets)
    is_invalid = np.zeros(row_count, dtype=bool)
    error_ratios = np.zeros((row_count, 0))
    form = None
    if deployed.values is not None:
        assert deployed.print_errors is not None
        form = _select_form(deployed, reference)
        error_ratios = _compute_error_ratios(deployed.values, form, deployed.print_errors)
        is_invalid |= ~np.isfinite(deployed.values).all(axis=1) & np.isfinite(form.values).all(axis=1)

    is_distant = np.zeros(row_count, dtype=bool)
    if deployed.labels is not None:
        class_indices = deployed.labels.class_indices
        is_invalid |= class_indices == UNKNOWN_CLASS
        labels = _compare_labels(class_indices, reference)
        if reference.is_reachable is not None:
            is_distant = labels.is_changed & ~reference.is_reachable[np.arange(row_count), class_indices]
    else:
        assert form is not None
        labels = _compare_implied_labels(deployed, form, builder)
    comparison = OutputComparison(
        form=form, error_ratios=error_ratios, is_distant=is_distant, is_invalid=is_invalid, **labels._asdict()
    )
    return dataclasses.replace(comparison, violation=_find_violation(comparison, deployed, builder))


def split_by_row_set(array: np.ndarray, builder: ReferenceBuilder) -> Sequence[np.ndarray]:
    return np.split(array, np.cumsum([row_set.row_count for row_set in builder.row_sets[:-1]], dtype=int))


def _select_form(deployed: DeployedOutputs, reference: ReferenceOutputs) -> ValueForm:
    values = deployed.values
    assert values is not None
    forms = list_matching_forms(deployed, reference)
    if not forms:
        widths = sorted({form.values.shape[1] for form in reference.forms})
        raise InputError(
            f"has {values.shape[1]} numbers in each row, but the model's values have "
            f"{' or '.join(map(str, widths)) or 'none'}; give only its labels or its values"
        )

    def compute_distances(form: ValueForm) -> tuple[float, float]:
        # Values with the opposite sign still have this form, and fail in it.
        distance, negated_distance = (
            float(np.nan_to_num(np.abs(values - form_values), posinf=0.0).mean())
            for form_values in (form.values, form.negate().values)
        )
        return min(distance, negated_distance), distance

    return min(forms, key=compute_distances)


def _compute_error_ratios(
    values: FloatArray, form: ValueForm, print_errors: FloatArray | float
) -> FloatArray:
    differences = values - form.values
    errors = np.fmax(np.abs(differences) - print_errors, 0.0)
    limits = np.where(differences > 0, form.upper - form.values, form.values - form.lower)
    return np.where(errors > 0, errors / np.fmax(limits, 0.0), 0.0)


def _compare_labels(class_indices: np.ndarray, reference: ReferenceOutputs) -> _LabelDifferences:
    is_different = class_indices != reference.class_indices
    is_tie = np.zeros(len(class_indices), dtype=bool)
    if reference.is_tied is not None:
        is_tie = is_different & reference.is_tied[np.arange(len(class_indices)), class_indices]
        is_tie &= class_indices != UNKNOWN_CLASS
    return _LabelDifferences(reference.class_indices, class_indices, is_different & ~is_tie, is_tie)


def _compare_implied_labels(
    deployed: DeployedOutputs, form: ValueForm, builder: ReferenceBuilder
) -> _LabelDifferences:
    """Compare the classes that win by the deployed values with those that win by the model's."""
    is_tie = np.zeros(len(form.values), dtype=bool)
    if not form.pairs:
        return _LabelDifferences(None, None, is_tie, is_tie)
    assert deployed.values is not None and deployed.print_errors is not None
    class_count = len(builder.classes)
    zero = np.full(form.values.shape, builder.limits.zero)
    model_winners = find_possible_winners(form.pairs, class_count, form.values - form.threshold, zero)
    deployed_values = np.nan_to_num(deployed.values) - form.threshold
    deployed_winners = find_possible_winners(form.pairs, class_count, deployed_values, deployed.print_errors)
    is_common = model_winners & deployed_winners
    is_changed = ~is_common.any(axis=1)
    return _LabelDifferences(
        np.where(is_changed, model_winners.argmax(axis=1), is_common.argmax(axis=1)),
        np.where(is_changed, deployed_winners.argmax(axis=1), is_common.argmax(axis=1)),
        is_changed,
        is_tie,
    )


def _find_violation(
    comparison: OutputComparison, deployed: DeployedOutputs, builder: ReferenceBuilder
) -> Violation | None:
    within = builder.limits.within
    if comparison.is_invalid.any():
        return Violation(DeployedViolation.INVALID_OUTPUT, int(comparison.is_invalid.sum()), 0)
    changed_counts = [int(part.sum()) for part in split_by_row_set(comparison.is_changed, builder)]
    if excess := find_excessive_changes(changed_counts, [row_set.row_count for row_set in builder.row_sets]):
        return Violation(DeployedViolation.LABEL_COUNT, excess[0], compute_failing_label_count(excess[1]) - 1)
    if comparison.is_distant.any():
        return Violation(DeployedViolation.DISTANT_LABEL, int(comparison.is_distant.sum()), 0)
    if comparison.form is None:
        return None
    assert deployed.values is not None and deployed.print_errors is not None
    max_ratio = float(comparison.error_ratios.max())
    if max_ratio > 1:
        return Violation(DeployedViolation.VALUE_ERROR, max_ratio * within, within)
    if violation := _find_rms_violation(deployed.values, deployed.print_errors, comparison.form, builder):
        return violation
    max_printed_ratio = float(_compute_error_ratios(deployed.values, comparison.form, 0.0).max())
    if max_printed_ratio > 1:
        return Violation(DeployedViolation.TOO_FEW_DIGITS, max_printed_ratio * within, within)
    return None


def _find_rms_violation(
    values: FloatArray, print_errors: FloatArray, form: ValueForm, builder: ReferenceBuilder
) -> Violation | None:
    rms_limit = builder.limits.rms_limit
    if rms_limit is None:
        return None
    errors = np.fmax(np.abs(values - form.values) - print_errors, 0.0)
    for set_errors in split_by_row_set(errors, builder):
        rms_errors = np.sqrt(np.mean(np.square(set_errors), axis=0))
        column = int(np.argmax(rms_errors - rms_limit))
        if rms_errors[column] > rms_limit[column]:
            return Violation(DeployedViolation.RMS_ERROR, float(rms_errors[column]), float(rms_limit[column]))
    return None
