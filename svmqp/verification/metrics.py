"""The reduction of a verification's evidence to its metrics."""

import math
from dataclasses import replace

import numpy as np

from svmqp.core import Problem
from svmqp.core.results.verification import (
    AnswerMetrics,
    Measure,
    RowSetMetrics,
    ScoreComparison,
    VerificationMetrics,
)
from svmqp.verification import scores, thresholds
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.proximity.comparison import OptimumComparison
from svmqp.verification.proximity.label_condition import compute_failing_label_count


def compute_metrics(evidence: VerificationEvidence, y_test: np.ndarray | None) -> VerificationMetrics:
    metrics = _compute_objective_metrics(evidence)
    comparison = evidence.comparison
    if comparison is None:
        return metrics
    problem = evidence.reference.problem
    return replace(
        metrics,
        is_near=comparison.is_near,
        within=comparison.within,
        unit=comparison.unit,
        training=_compute_row_set_metrics(comparison, comparison.training_rows, set_index=0),
        test=_compute_test_metrics(comparison),
        scores=_compare_scores(problem, comparison, y_test),
    )


def _compute_objective_metrics(evidence: VerificationEvidence) -> VerificationMetrics:
    """Return the metrics that do not depend on the comparison of decision values."""
    answer = None
    if evidence.measurement is not None:
        answer = _compute_answer_metrics(evidence.measurement, evidence.stopping_check.rounding_allowance)
    lower, upper = evidence.optimal_objective_bounds
    status = evidence.reference.status
    if status == "infeasible" or not math.isfinite(upper - lower):
        return VerificationMetrics(tolerance=evidence.tolerance, optimum_status=status, answer=answer)

    if status != "degenerate":
        is_tight = upper - lower <= thresholds.TIGHT_REFERENCE_GAP * max(abs(lower), abs(upper))
        status = "optimal" if is_tight else "bracketed"
    excess = _bound_excess(evidence)
    relative_excess = None
    if excess is not None and lower * upper > 0:
        relative_excess = excess / min(abs(lower), abs(upper))
    return VerificationMetrics(
        tolerance=evidence.tolerance,
        optimum_status=status,
        lower=lower,
        upper=upper,
        excess=excess,
        relative_excess=relative_excess,
        answer=answer,
    )


def _bound_excess(evidence: VerificationEvidence) -> float | None:
    """Return an upper bound on the answer's objective minus the optimal objective, if that is meaningful."""
    measurement = evidence.measurement
    if measurement is None:
        return None
    min_optimal_objective, _ = evidence.optimal_objective_bounds
    _, max_answer_objective = measurement.objective_bounds
    # For C = inf the objective omits the constraints, so it does not measure an answer that violates them.
    has_constraint_violation = evidence.stopping_check.measure == Measure.HARD_CONSTRAINT_VIOLATION
    if measurement.problem.is_hard and (
        max_answer_objective < min_optimal_objective or has_constraint_violation
    ):
        return None
    return max(max_answer_objective - min_optimal_objective, 0.0)


def _compute_answer_metrics(measurement: AnswerMeasurement, rounding_allowance: float) -> AnswerMetrics:
    lower, upper = measurement.objective_bounds
    objective = lower / 2 + upper / 2 if math.isfinite(lower) else upper
    violation = None
    support_vector_count = None
    at_bound_count = None
    if measurement.solution.coef is not None:
        _, violation = measurement.max_violation_bounds
        support_vector_count = measurement.multipliers.support_vector_count
        at_bound_count = int(measurement.multipliers.is_at_bound.sum())
    return AnswerMetrics(
        objective=objective,
        bias=measurement.solution.bias,
        violation=violation,
        rounding_allowance=rounding_allowance,
        allowed_violation=measurement.value_tol + rounding_allowance,
        support_vector_count=support_vector_count,
        at_bound_count=at_bound_count,
    )


def _compute_row_set_metrics(comparison: OptimumComparison, rows: slice, set_index: int) -> RowSetMetrics:
    changed_count = None
    if comparison.label_changes is not None:
        changed_count = comparison.label_changes.counts[set_index]
    return RowSetMetrics(
        row_count=int(comparison.is_counted[rows].sum()),
        value_error=float(comparison.absolute_errors[rows].max()),
        relative_error=float(comparison.relative_errors[rows].max()),
        changed_count=changed_count,
    )


def _compute_test_metrics(comparison: OptimumComparison) -> RowSetMetrics | None:
    rows = comparison.test_rows
    if rows is None:
        return None
    metrics = _compute_row_set_metrics(comparison, rows, set_index=1)
    if comparison.label_changes is None:
        return metrics
    return replace(metrics, undecided_label_count=int(comparison.label_changes.is_undecided[rows].sum()))


def _compare_scores(
    problem: Problem, comparison: OptimumComparison, y_test: np.ndarray | None
) -> ScoreComparison | None:
    """Return None without `y_test`, and where the optimum's predictions are too uncertain to be scored."""
    if y_test is None or not comparison.enclosure_width <= comparison.within:
        return None
    f = comparison.f.get_midpoint()
    optimal_f = comparison.nearest_values.get_midpoint()
    changes = comparison.label_changes
    if changes is not None:
        undecided_count = changes.is_undecided[comparison.test_rows].sum()
        if undecided_count >= compute_failing_label_count(len(y_test)):
            return None
        # The optimum is scored with the answer's label wherever they are not proved to differ.
        optimal_f = np.where(changes.is_changed, changes.optimal_values.get_midpoint(), f)
    answer_predictions = scores.predict_from_values(problem, f[comparison.test_rows])
    optimum_predictions = scores.predict_from_values(problem, optimal_f[comparison.test_rows])
    metric, answer_score = scores.compute_score(problem.is_regression, answer_predictions, y_test)
    _, optimum_score = scores.compute_score(problem.is_regression, optimum_predictions, y_test)
    return ScoreComparison(metric=metric, answer_score=answer_score, optimum_score=optimum_score)
