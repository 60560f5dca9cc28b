"""Find the known faults of a port with which the model reproduces the deployed outputs."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.core import Cause
from svmqp.core.results.deployed import DeployedViolation, PortDiagnosis, PortFault
from svmqp.models.deployed.comparison import OutputComparison, compare_outputs, list_matching_forms
from svmqp.models.deployed.forms import ReferenceOutputs
from svmqp.models.deployed.outputs import DeployedOutputs
from svmqp.models.deployed.reference import ReferenceBuilder
from svmqp.models.deployed.variants import iterate_variants, relabel_outputs
from svmqp.verification import thresholds

# A fault must reduce the number of differing labels, and the largest error of a value, by these factors.
_MIN_LABEL_REDUCTION = 10
_MIN_VALUE_REDUCTION = 100
# Two evaluations in float32 differ in their order of operations. Their errors agree within this factor.
_FLOAT32_SIZE_FACTOR = 4
# Faults whose remaining errors are below this fraction of the limit explain the outputs equally well.
_NEGLIGIBLE_ERROR_RATIO = 1e-3


@dataclasses.dataclass(frozen=True)
class _Explanation:
    """A fault that reproduces the outputs, with the differences that remain under it."""

    fault: PortFault
    changed_count: int
    error_ratio: float
    label_pairs: tuple[tuple[Any, Any], ...] = ()


@dataclasses.dataclass(frozen=True, eq=False)
class PortDiagnoser:
    """Tests each known fault against `deployed`, which failed `comparison` with `reference`."""

    deployed: DeployedOutputs
    reference: ReferenceOutputs
    comparison: OutputComparison
    builder: ReferenceBuilder

    @np.errstate(all="ignore")
    def diagnose(self, deadline: Deadline) -> list[PortDiagnosis]:
        """Return a diagnosis for each fault that explains the outputs best, or none."""
        if self.comparison.is_invalid.any():
            return []
        explanations = list(self._explain_by_relabelling())
        has_float32_size = False
        for fault, variant in self._build_variants(deadline):
            explanations += self._test_variant(fault, variant)
            has_float32_size |= fault is PortFault.FLOAT32 and self._has_similar_errors(variant)
        if explanations:
            return self._build_diagnoses(_select_best(explanations))
        if has_float32_size and not deadline.is_expired:
            fault = PortFault.FLOAT32
            return [
                PortDiagnosis(id=fault.finding_id, cause=Cause.PRECISION, fault=fault, is_statistical=True)
            ]
        return []

    def _build_variants(self, deadline: Deadline) -> Iterator[tuple[PortFault, ReferenceOutputs]]:
        for fault, build_variant in iterate_variants(self.builder, self.reference):
            if deadline.is_expired:
                return
            try:
                variant = build_variant()
            except Exception:  # a model may reject changed rows in any way, and then cannot have this fault
                continue
            if self.deployed.values is None or list_matching_forms(self.deployed, variant):
                yield fault, variant

    def _test_variant(self, fault: PortFault, variant: ReferenceOutputs) -> list[_Explanation]:
        """Return an explanation if `variant` passes the comparison, and removes most of the differences."""
        residual = compare_outputs(self.deployed, variant, self.builder)
        if residual.violation and residual.violation.condition is not DeployedViolation.TOO_FEW_DIGITS:
            return []
        error_ratio = float(residual.row_error_ratios.max())
        # Values that are right beside wrong labels have no error to reduce.
        original_ratio = float(self.comparison.row_error_ratios.max())
        is_reduced = error_ratio * _MIN_VALUE_REDUCTION <= original_ratio or (
            original_ratio <= 1 and self.comparison.changed_count > 0
        )
        if not is_reduced or residual.changed_count * _MIN_LABEL_REDUCTION > self.comparison.changed_count:
            return []
        return [_Explanation(fault, residual.changed_count, error_ratio)]

    def _explain_by_relabelling(self) -> Iterator[_Explanation]:
        """Test the permutation of the classes that maps the model's labels to the deployed ones."""
        if self.reference.class_indices is None:
            return
        class_count = len(self.builder.classes)
        new_indices = self._fit_permutation(class_count)
        if new_indices is None:
            return
        names = self.builder.classes.names
        label_pairs = tuple((names[old], names[new]) for old, new in enumerate(new_indices) if old != new)
        variants = [relabel_outputs(self.reference, new_indices)]
        if class_count == 2:
            variants.append(
                dataclasses.replace(variants[0], forms=[form.negate() for form in variants[0].forms])
            )
        for variant in variants:
            for explanation in self._test_variant(PortFault.SWAPPED_LABELS, variant):
                yield dataclasses.replace(explanation, label_pairs=label_pairs)

    def _fit_permutation(self, class_count: int) -> np.ndarray | None:
        if class_count == 2:
            return np.array([1, 0])
        # A few rows always fit some permutation.
        if (
            self.deployed.labels is None
            or self.comparison.changed_count < thresholds.FAILING_CHANGED_LABEL_COUNT
        ):
            return None
        from scipy.optimize import linear_sum_assignment

        # The identity decides for a class that neither side predicts.
        confusion = np.eye(class_count) / (2 * class_count)
        np.add.at(
            confusion, (np.asarray(self.reference.class_indices), self.deployed.labels.class_indices), 1
        )
        return np.asarray(linear_sum_assignment(confusion, maximize=True)[1])

    def _has_similar_errors(self, variant: ReferenceOutputs) -> bool:
        """Return whether the deployed outputs differ from the model's as much as `variant` does."""
        if self.deployed.values is None:
            return self._has_similar_label_changes(variant)
        form = self.comparison.form
        assert form is not None and self.deployed.print_errors is not None
        values = self.deployed.values
        is_float32 = np.abs(values.astype(np.float32) - values) <= self.deployed.print_errors * 1.01
        errors = values - form.values
        return bool(is_float32.all()) and any(
            _have_similar_size(errors, variant_form.values - form.values)
            for variant_form in list_matching_forms(self.deployed, variant)
        )

    def _has_similar_label_changes(self, variant: ReferenceOutputs) -> bool:
        """Return whether about as many labels change, and at rows about as near to a boundary."""
        f = self.reference.svm_values
        is_simulated_change = variant.class_indices != self.reference.class_indices
        if f is None or not np.any(is_simulated_change):
            return False
        distances = np.abs(f).min(axis=1)
        is_changed = self.comparison.is_changed
        count_ratio = is_changed.sum() / np.sum(is_simulated_change)
        max_distance = _FLOAT32_SIZE_FACTOR * distances[is_simulated_change].max()
        if variant.svm_values is not None:
            max_distance = 2 * np.abs(variant.svm_values - f).max()
        return bool(count_ratio <= _FLOAT32_SIZE_FACTOR and distances[is_changed].max() <= max_distance)

    def _build_diagnoses(self, explanations: list[_Explanation]) -> list[PortDiagnosis]:
        labels = self.deployed.labels
        is_constant = labels is not None and self.deployed.values is None and not np.ptp(labels.class_indices)
        faults = [explanation.fault for explanation in explanations]
        return [
            PortDiagnosis(
                id=explanation.fault.finding_id,
                cause=Cause.PRECISION if faults == [PortFault.FLOAT32] else Cause.WRONG,
                fault=explanation.fault,
                alternatives=tuple(fault for fault in faults if fault is not explanation.fault),
                label_pairs=explanation.label_pairs,
                is_constant=is_constant,
            )
            for explanation in explanations
        ]


def _select_best(explanations: list[_Explanation]) -> list[_Explanation]:
    """Return one explanation for each fault that leaves the least difference."""
    min_count = min(explanation.changed_count for explanation in explanations)
    explanations = [explanation for explanation in explanations if explanation.changed_count == min_count]
    min_ratio = min(explanation.error_ratio for explanation in explanations)
    max_ratio = max(thresholds.MIN_REDUCTION_FACTOR * min_ratio, _NEGLIGIBLE_ERROR_RATIO)
    best = {
        explanation.fault: explanation for explanation in explanations if explanation.error_ratio <= max_ratio
    }
    swap = best.get(PortFault.SWAPPED_LABELS)
    if swap is not None and len(swap.label_pairs) == 2:
        # With two classes these are one fault.
        best.pop(PortFault.NEGATED_VALUES, None)
    return list(best.values())


def _have_similar_size(errors: FloatArray, simulated_errors: FloatArray) -> bool:
    """Compare the largest errors, and their spread, which a wrong constant does not have."""
    ratios = np.array(
        [np.abs(errors).max() / np.abs(simulated_errors).max(), errors.std() / simulated_errors.std()]
    )
    return bool(((ratios >= 1 / _FLOAT32_SIZE_FACTOR) & (ratios <= _FLOAT32_SIZE_FACTOR)).all())
