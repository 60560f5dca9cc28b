"""The optimality check, which combines the stopping rule with the proximity to an optimum.

stopping rule   near         result
violated        any          fail
satisfied       yes          pass
satisfied       no           fail
satisfied       undecided    undecided
"""

from svmqp.core import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    DecisionValueFailure,
    LabelChangeFailure,
    Measure,
    NullSpaceFailure,
    OptimalityPassed,
    OptimalityUndecided,
    OptimalityWithoutReference,
    ProximityFailure,
    RootMeanSquareFailure,
    StoppingRuleFailure,
    UndecidedReason,
)
from svmqp.verification import thresholds
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.proximity.comparison import OptimumComparison
from svmqp.verification.proximity.label_condition import LabelCondition, find_excessive_changes
from svmqp.verification.stopping import get_stopping_rule
from svmqp.verification.worst_rows import find_worst_rows


def check_optimality(evidence: VerificationEvidence, failure_cause: Cause) -> CheckResult:
    """Check a finite and feasible answer. A failure gets `failure_cause`."""
    comparison = evidence.comparison
    if evidence.has_zero_margin and evidence.solution.coef is None:
        # An optimal objective of 0 gives no scale against which to measure that of a w.
        return _build_undecided_result(evidence)
    if evidence.stopping_check.is_violated:
        return _build_stopping_rule_failure(evidence, failure_cause)
    if not evidence.reference.mercer.valid:
        status = Status.SKIPPED if evidence.measurement is None else Status.PASS
        return OptimalityWithoutReference(status=status)
    if comparison is None or comparison.is_near is None:
        return _build_undecided_result(evidence)
    if comparison.is_near:
        return OptimalityPassed(figure=comparison.relative_errors.max(), limit=comparison.within)
    is_accuracy_promised = get_stopping_rule(evidence.tolerance).promises_accuracy
    return _build_proximity_failure(comparison, failure_cause, is_accuracy_promised)


def _build_stopping_rule_failure(evidence: VerificationEvidence, cause: Cause) -> StoppingRuleFailure:
    stopping_check = evidence.stopping_check
    comparison = evidence.comparison
    measurement = evidence.measurement
    # A rule can be violated only by an answer with coef or w, and only by a measured quantity.
    assert measurement is not None
    assert stopping_check.measure is not None

    has_null_space_component = comparison is not None and comparison.exceeds_null_space_limit
    rows = stopping_check.rows
    # If the null-space component is the only proved error, the failure names no training row.
    if (
        not rows
        and comparison is not None
        and (comparison.exceeds_value_limit or not has_null_space_component)
    ):
        rows = find_worst_rows(comparison.relative_errors[comparison.training_rows])
    exceeds_row_violations = bool(stopping_check.figure > measurement.violations.lower.max())
    return StoppingRuleFailure(
        cause=cause,
        rows=rows,
        measure=stopping_check.measure,
        figure=stopping_check.figure,
        limit=stopping_check.limit,
        is_bias_violation=stopping_check.measure == Measure.KKT_VIOLATION and exceeds_row_violations,
        has_null_space_component=has_null_space_component,
    )


def _build_undecided_result(evidence: VerificationEvidence) -> OptimalityUndecided:
    reference = evidence.reference
    if reference.stop_reason is None:
        return OptimalityUndecided(reason=UndecidedReason.WIDE_ENCLOSURE)
    return OptimalityUndecided(reason=reference.stop_reason, detail=reference.stop_detail)


def _build_proximity_failure(
    comparison: OptimumComparison, cause: Cause, is_accuracy_promised: bool
) -> ProximityFailure:
    within = comparison.within
    rows = find_worst_rows(comparison.relative_errors[comparison.training_rows], within)
    if comparison.exceeds_value_limit:
        return DecisionValueFailure(
            cause=cause,
            rows=rows,
            figure=max(comparison.error_lower_bound, within),
            limit=within,
            is_accuracy_promised=is_accuracy_promised,
        )
    if comparison.exceeds_null_space_limit:
        return NullSpaceFailure(
            cause=cause,
            rows=rows,
            figure=comparison.null_space_norm_bounds[0],
            limit=within,
            is_accuracy_promised=is_accuracy_promised,
        )

    condition = comparison.prediction_condition
    if isinstance(condition, LabelCondition):
        return _build_label_change_failure(comparison, condition, cause, is_accuracy_promised)
    _, residual_scale = condition.enclose_scale(comparison.nearest_values)
    ratio = condition.compute_ratio_lower_bound([], comparison.nearest_values)
    return RootMeanSquareFailure(
        cause=cause,
        rows=find_worst_rows(comparison.absolute_errors[comparison.training_rows]),
        figure=ratio * within * residual_scale,
        limit=within * residual_scale,
        is_accuracy_promised=is_accuracy_promised,
        within=within,
    )


def _build_label_change_failure(
    comparison: OptimumComparison, condition: LabelCondition, cause: Cause, is_accuracy_promised: bool
) -> LabelChangeFailure:
    nearest_box = comparison.optimal_set.enclose_nearest_offsets(comparison.nearest_offsets)
    counts = condition.count_fewest_changes(nearest_box)
    changed_count, row_count = find_excessive_changes(counts, condition.row_counts) or (
        sum(counts),
        sum(condition.row_counts),
    )
    is_changed = condition.find_changed_rows(comparison.nearest_values)
    return LabelChangeFailure(
        cause=cause,
        rows=find_worst_rows((comparison.absolute_errors * is_changed)[comparison.training_rows]),
        figure=changed_count / row_count,
        limit=float(thresholds.FAILING_CHANGED_LABEL_FRACTION),
        is_accuracy_promised=is_accuracy_promised,
        changed_count=changed_count,
        row_count=row_count,
        satisfied_within=comparison.within if comparison.satisfies_value_limit else None,
    )
