"""Apply the rule of `verify` to the values and labels that a model outputs, in place of its coefficients'."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Solution, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.model_metrics import ModelMetrics
from svmqp.core.results.model_outputs import DistantOutputs
from svmqp.core.results.verification import RowSetMetrics, VerificationMetrics
from svmqp.models.bound_model import SubproblemSolution
from svmqp.models.model_outputs import ModelOutputs
from svmqp.models.output_checks import OutputChecker
from svmqp.models.row_sets import RowSet, select_raw_rows
from svmqp.verification import VerificationResult, verify_solution

# A deviation below this fraction of the limit is added to the error bounds, with no second verification.
_SMALL_DEVIATION_FRACTION = 1e-5
# A deviation below this fraction of the unit is the noise of any evaluation in float64.
_FLOAT64_NOISE = 1e-13
# The size, relative to the unit, of a decision value that stands for a label.
_LABEL_VALUE_SIZE = 1e-200


class OutputVerifier:
    """Measures how near one subproblem's outputs are to its optimum.

    `subproblem` must be the last one that was added to `checker`, and `result` its verification.
    """

    def __init__(
        self,
        checker: OutputChecker,
        subproblem: SubproblemSolution,
        result: VerificationResult,
        deadline: Deadline,
        y_test: np.ndarray | None = None,
    ) -> None:
        self._checker = checker
        self._outputs: ModelOutputs = checker.outputs
        self._subproblem = subproblem
        self._result = result
        self._deadline = deadline
        self._y_test = y_test

    def measure_outputs(self) -> VerificationMetrics:
        """Return the metrics of the coefficients, with the errors and label counts of the outputs."""
        metrics = self._result.metrics
        # After a resampling step, the subproblem's rows are not rows of the model's data.
        has_own_rows = self._subproblem.rows[-1] < self._outputs.model.training.n
        if metrics.training is None or not has_own_rows:
            return metrics
        metrics = self._measure_values(metrics)
        is_binary = self._outputs.model.scheme == "single" and not self._subproblem.problem.is_regression
        if is_binary and self._checker.has_deviating_labels:
            return self._measure_labels(metrics)
        return metrics

    def _measure_values(self, metrics: VerificationMetrics) -> VerificationMetrics:
        deviations = self._checker.measure_value_deviations()
        unit = metrics.unit
        assert unit is not None
        assert metrics.within is not None
        if max(deviations, default=0.0) <= _FLOAT64_NOISE * unit:
            return metrics
        if max(deviations) <= _SMALL_DEVIATION_FRACTION * metrics.within * unit:
            training = _add_deviation(metrics.training, deviations[0], unit)
            test = _add_deviation(metrics.test, deviations[-1], unit)
            max_error = max(row_set.relative_error for row_set in (training, test) if row_set is not None)
            if max_error <= metrics.within or not metrics.is_near:
                return replace(metrics, training=training, test=test)
        output_metrics = self._verify_values(
            [self._get_values(row_set) for row_set in self._outputs.complete_row_sets]
        )
        if output_metrics.training is None:
            return replace(metrics, is_near=combine_verdicts(metrics.is_near, None))
        return replace(
            metrics,
            is_near=combine_verdicts(metrics.is_near, output_metrics.is_near),
            training=output_metrics.training,
            test=output_metrics.test,
            scores=output_metrics.scores,
        )

    def _measure_labels(self, metrics: VerificationMetrics) -> VerificationMetrics:
        """Count the changed labels of decision values that have the signs of the model's labels."""
        label_metrics = self._verify_values(
            [self._get_label_values(row_set) for row_set in self._outputs.complete_row_sets]
        )
        return replace(
            metrics,
            is_near=combine_verdicts(metrics.is_near, label_metrics.is_near),
            training=_copy_label_counts(label_metrics.training, metrics.training),
            test=_copy_label_counts(label_metrics.test, metrics.test),
            scores=label_metrics.scores,
        )

    def _get_values(self, row_set: RowSet) -> FloatArray:
        model_values = self._outputs.get_values(row_set)
        if model_values is None:
            return self._subproblem.compute_decision_values(select_raw_rows(self._subproblem, row_set)).f
        return model_values[:, len(self._checker.class_pairs) - 1]

    def _get_label_values(self, row_set: RowSet) -> FloatArray:
        """Return the model's values, each moved just across 0 if its label has the other sign."""
        values = self._get_values(row_set)
        class_indices = self._outputs.get_class_indices(row_set, self._checker.class_pairs)
        if class_indices is None:
            return values
        # A label of neither class differs from the optimum's, as the opposite sign does.
        is_positive = np.where(class_indices < 0, values <= 0, class_indices == 1)
        label_values = np.where(is_positive, _LABEL_VALUE_SIZE, -_LABEL_VALUE_SIZE)
        return np.where(is_positive == (values > 0), values, label_values)

    def _verify_values(self, values: list[FloatArray]) -> VerificationMetrics:
        subproblem = self._subproblem
        training_values, *test_values = values
        X_test = subproblem.select_columns(subproblem.X_test) if test_values else None
        assert self._result.metrics.within is not None
        result = verify_solution(
            subproblem.problem,
            Solution(values=training_values[subproblem.rows], test_values=next(iter(test_values), None)),
            subproblem.tolerance,
            X_test=X_test,
            y_test=self._y_test,
            within=self._result.metrics.within,
            deadline=self._deadline,
            optimum=self._result.optimum,
            diagnose=False,
        )
        return result.metrics


def check_output_proximity(
    are_coefficients_near: bool | None, output_metrics: ModelMetrics, output_checks: Sequence[CheckResult]
) -> list[CheckResult]:
    """Return a result if only rounding keeps the outputs from being near, which `output_checks` tell."""
    is_explained = any(
        check.status == Status.FAIL and not check.is_numerical_limit for check in output_checks
    )
    if not are_coefficients_near or output_metrics.is_near or is_explained:
        return []
    row_sets = [row_set for row_set in (output_metrics.training, output_metrics.test) if row_set is not None]
    assert output_metrics.within is not None
    is_failure = output_metrics.is_near is False
    result = DistantOutputs(
        status=Status.FAIL if is_failure else Status.UNDECIDED,
        cause=Cause.PRECISION if is_failure else None,
        relative_error=max(row_set.relative_error or 0.0 for row_set in row_sets),
        within=output_metrics.within,
    )
    return [result]


def _add_deviation(metrics: RowSetMetrics | None, deviation: float, unit: float) -> RowSetMetrics | None:
    if metrics is None:
        return None
    return replace(
        metrics,
        value_error=metrics.value_error + deviation,
        relative_error=metrics.relative_error + deviation / unit,
    )


def _copy_label_counts(source: RowSetMetrics | None, target: RowSetMetrics | None) -> RowSetMetrics | None:
    if target is None:
        return None
    if source is None:
        return replace(target, changed_count=None, undecided_label_count=None)
    return replace(
        target, changed_count=source.changed_count, undecided_label_count=source.undecided_label_count
    )


def combine_verdicts(are_coefficients_near: bool | None, are_outputs_near: bool | None) -> bool | None:
    """Return whether a model is near an optimum, which both its coefficients and its outputs must be."""
    if are_outputs_near is False:
        return False
    return are_coefficients_near and are_outputs_near
