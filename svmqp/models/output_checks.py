"""Check a model's own decision values and labels against the decision functions that were verified."""

from functools import cached_property

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Status
from svmqp.core.multiclass import PairLike, find_possible_winners
from svmqp.core.promise import Promise
from svmqp.core.results.base import CheckResult
from svmqp.core.results.models import (
    DecisionValueCheck,
    DecisionValueMismatch,
    LabelDifference,
    ModelLabelCheck,
    RowCoverage,
)
from svmqp.core.results.verification import VerificationMetrics
from svmqp.models.bound_model import SubproblemSolution, ValueSource
from svmqp.models.model_outputs import ModelOutputs, predict_classes
from svmqp.models.row_sets import RowSet, select_raw_rows
from svmqp.verification.predictions import (
    ExpectedClasses,
    ExpectedValues,
    check_predictions,
    compute_negligible_error,
)
from svmqp.verification.thresholds import WORST_ROW_COUNT

_DEFAULT_PROMISE = Promise()
# The multiple of the rounding bound above which a difference is a fault. A runtime may evaluate f in another
# form than the bound assumes. Stored vectors were matched to the training rows, so they differ by rounding.
_SLACK_FACTORS = {ValueSource.ESTIMATOR: 1.0, ValueSource.RUNTIME: 100.0, ValueSource.STORED_VECTORS: np.inf}
# The relative error with which a runtime may derive its labels from its decision values.
_RUNTIME_LABEL_ROUNDOFF = 1e-6


class OutputChecker:
    """Collects each subproblem's decision values, and compares the model's outputs with them."""

    def __init__(self, outputs: ModelOutputs) -> None:
        self.outputs = outputs
        self._model = outputs.model
        training_rows, *test_rows = outputs.checked_row_sets
        self._coverage = RowCoverage(len(training_rows), self._model.training.n, sum(map(len, test_rows)))
        # One entry for each subproblem.
        self.class_pairs: list[PairLike] = []
        self._expected_columns: dict[RowSet, list[ExpectedValues]] = {
            row_set: [] for row_set in outputs.checked_row_sets
        }
        self._limit_columns: dict[RowSet, list[FloatArray]] = {
            row_set: [] for row_set in outputs.checked_row_sets
        }

    def add_subproblem(
        self,
        subproblem: SubproblemSolution,
        metrics: VerificationMetrics,
        float64_values: tuple[ExpectedValues, ...] = (),
    ) -> None:
        """Record the values that a subproblem's coefficients give.

        `float64_values`, if already known, are its values on all training rows and on any test rows, with
        the slack of float64.
        """
        has_outputs = self._model.predict_values is not None or self._model.predict_labels is not None
        if not (has_outputs and subproblem.solution.has_function):
            return
        tolerance = subproblem.tolerance
        has_float64_slack = tolerance.precision != "float32" and tolerance.promise == _DEFAULT_PROMISE
        # tol is added below, so that both branches give the same slack.
        without_tol = subproblem.replace(tolerance=tolerance.replace(tol=0.0))
        self.class_pairs.append((subproblem.positive, subproblem.negative))
        negligible_error = compute_negligible_error(subproblem.problem, tolerance.tol)
        for set_index, row_set in enumerate(self.outputs.checked_row_sets):
            if float64_values and has_float64_slack:
                expected = float64_values[set_index][row_set.indices]
            else:
                expected = without_tol.compute_decision_values(select_raw_rows(subproblem, row_set))
            if not (row_set.is_test or subproblem.problem.is_regression):
                # With a tiny C, all decision values are far below the margin, and their signs still count.
                negligible_error *= np.fmin(np.abs(expected.f).max(), 1.0)
            slack = expected.slack + negligible_error
            self._expected_columns[row_set].append(ExpectedValues(expected.f, slack))
            self._limit_columns[row_set].append(
                _compute_value_limits(expected.f, metrics, subproblem.problem.is_regression)
            )

    def measure_value_deviations(self) -> list[float]:
        """Return the largest |model's value − f| of the last subproblem added, on each checked row set.

        The list is empty if the model has no values to compare.
        """
        deviations = []
        for row_set, expected_columns in self._expected_columns.items():
            model_values = self.outputs.get_values(row_set) if expected_columns else None
            if model_values is None:
                return []
            column = model_values[:, len(expected_columns) - 1]
            deviations.append(float(check_predictions(expected_columns[-1], column).errors.max()))
        return deviations

    @cached_property
    def has_deviating_labels(self) -> bool:
        """Whether some label is not the one that the coefficients give. Read it after the last subproblem."""
        return any(
            self._compare_labels(row_set, ExpectedValues(expected.f, np.zeros_like(expected.f)))
            for row_set, expected in self._stack_expected_values().items()
        )

    @np.errstate(all="ignore")
    def run_checks(self) -> list[CheckResult]:
        """Return a result for each kind of output that the model has."""
        expected_by_row_set = self._stack_expected_values()
        if not expected_by_row_set:
            return []
        results = [self._check_values(expected_by_row_set), self._check_labels(expected_by_row_set)]
        return [result for result in results if result is not None]

    def _stack_expected_values(self) -> dict[RowSet, ExpectedValues]:
        """Return the values of all subproblems on each row set; nothing if a training row's is not finite."""
        if not self.class_pairs:
            return {}
        expected_by_row_set = {
            row_set: ExpectedValues(
                np.column_stack([column.f for column in columns]),
                np.column_stack([column.slack for column in columns]),
            )
            for row_set, columns in self._expected_columns.items()
        }
        if not np.isfinite(expected_by_row_set[self.outputs.checked_row_sets[0]].f).all():
            return {}
        return expected_by_row_set

    def _check_values(self, expected_by_row_set: dict[RowSet, ExpectedValues]) -> DecisionValueCheck | None:
        values_by_row_set = {row_set: self.outputs.get_values(row_set) for row_set in expected_by_row_set}
        results: list[DecisionValueCheck] = []
        differences = []
        for row_set, model_values in values_by_row_set.items():
            if model_values is None:
                continue
            expected = expected_by_row_set[row_set]
            differences.append(float(expected.compute_errors(model_values).max()))
            if mismatch := self._find_value_mismatch(row_set, model_values, expected):
                results.append(mismatch)
        if results or len(differences) < len(values_by_row_set):
            return min(results, key=lambda result: result.rank, default=None)
        return DecisionValueCheck(
            difference=max(differences), coverage=self._coverage, is_file=self._has_stored_values
        )

    @property
    def _has_stored_values(self) -> bool:
        return self._model.value_source is ValueSource.STORED_VECTORS

    def _find_value_mismatch(
        self, row_set: RowSet, model_values: FloatArray, expected: ExpectedValues
    ) -> DecisionValueMismatch | None:
        """Fail with Cause.WRONG beyond the rounding error, or else with Cause.PRECISION beyond `within`."""
        comparison = check_predictions(expected, model_values)
        cause = Cause.WRONG
        limits = expected.slack * _SLACK_FACTORS[self._model.value_source]
        if self._model.value_source is ValueSource.RUNTIME and len(comparison.find_rows_above(limits)):
            # The runtime's SVM differs from f by rounding alone, which includes that of its preprocessing.
            svm_values = self.outputs.get_runtime_svm_values(row_set)
            limits = limits + (np.inf if svm_values is None else expected.compute_errors(svm_values))
        if not len(comparison.find_rows_above(limits)):
            cause = Cause.PRECISION
            limits = np.column_stack(self._limit_columns[row_set])
        # An infinite error must exceed even an infinite limit.
        finite_limits = np.minimum(limits, np.finfo(float).max)
        worst_indices = comparison.find_rows_above(finite_limits)[:WORST_ROW_COUNT]
        if not len(worst_indices):
            return None
        index = worst_indices[0]
        column = (comparison.errors[index] - finite_limits[index]).argmax()
        return DecisionValueMismatch(
            cause=cause,
            rows=tuple(row_set.indices[worst_indices].tolist()),
            is_test=row_set.is_test,
            difference=float(comparison.errors[index, column]),
            limit=float(limits[index, column]),
            model_value=float(model_values[index, column]),
            expected_value=float(expected.f[index, column]),
            coverage=self._coverage,
            is_file=self._has_stored_values,
        )

    def _check_labels(self, expected_by_row_set: dict[RowSet, ExpectedValues]) -> ModelLabelCheck | None:
        """Fail at a label that rounding cannot explain. Labels that rounding changes are only reported."""
        labelled_sets = {
            row_set: expected
            for row_set, expected in expected_by_row_set.items()
            if self.outputs.get_labels(row_set) is not None
        }
        for row_set, expected in labelled_sets.items():
            slack = self._compute_label_slack(row_set, expected)
            if difference := self._compare_labels(row_set, ExpectedValues(expected.f, slack)):
                return self._build_label_check(labelled_sets, difference, Cause.WRONG)
        if not labelled_sets:
            return None
        for row_set, expected in reversed(labelled_sets.items()):
            exact_values = ExpectedValues(expected.f, np.zeros_like(expected.f))
            if difference := self._compare_labels(row_set, exact_values):
                return self._build_label_check(labelled_sets, difference)
        return self._build_label_check(labelled_sets)

    def _build_label_check(
        self,
        labelled_sets: dict[RowSet, ExpectedValues],
        difference: LabelDifference | None = None,
        cause: Cause | None = None,
    ) -> ModelLabelCheck:
        test_count = sum(len(row_set) for row_set in labelled_sets if row_set.is_test)
        return ModelLabelCheck(
            status=Status.PASS if cause is None else Status.FAIL,
            cause=cause,
            rows=difference.rows if difference else (),
            scheme=self._model.scheme,
            coverage=RowCoverage(self._coverage.checked_count, self._coverage.total_count, test_count),
            difference=difference,
        )

    def _compute_label_slack(self, row_set: RowSet, expected: ExpectedValues) -> FloatArray:
        """Return the error of f with which the model may have computed its labels."""
        model_values = self.outputs.get_values(row_set)
        if self._model.value_source is ValueSource.ESTIMATOR or model_values is None:
            return expected.slack
        errors = expected.compute_errors(model_values)
        if self._has_stored_values:
            # The labels come from another program, whose rounding adds to that of the file's vectors.
            return errors + expected.slack
        return errors + _RUNTIME_LABEL_ROUNDOFF * abs(model_values)

    @np.errstate(all="ignore")
    def _compare_labels(self, row_set: RowSet, expected: ExpectedValues) -> LabelDifference | None:
        """Return the rows whose class cannot follow from any f within the slack of `expected`."""
        class_indices = self.outputs.get_class_indices(row_set, self.class_pairs)
        if class_indices is None:
            return None
        encoder = self.outputs.class_encoder
        is_possible = find_possible_winners(
            self.class_pairs, len(encoder.classes), expected.f, expected.slack
        )
        is_possible[~np.isfinite(expected.f).all(axis=1)] = True
        mismatched_indices = check_predictions(ExpectedClasses(is_possible), class_indices).mismatched_rows
        if not len(mismatched_indices):
            return None
        listed_indices = mismatched_indices[:WORST_ROW_COUNT]
        labels = self.outputs.get_labels(row_set)
        if labels is None:
            labels = np.array(encoder.classes)[class_indices]
        expected_class = predict_classes(self._model, self.class_pairs, expected.f[listed_indices])[0]
        return LabelDifference(
            is_test=row_set.is_test,
            count=len(mismatched_indices),
            rows=tuple(row_set.indices[listed_indices].tolist()),
            model_labels=tuple(np.ravel(labels)[listed_indices].tolist()),
            expected_label=encoder.classes[expected_class],
        )


def _compute_value_limits(f: FloatArray, metrics: VerificationMetrics, is_regression: bool) -> FloatArray:
    """Return the error that `within` allows at each of the decision values `f`."""
    if not metrics.unit or metrics.within is None:
        # Without a unit of the decision values, as at zero margin, a relative error is undefined.
        return np.full(len(f), np.inf)
    if is_regression:
        return np.full(len(f), metrics.within * metrics.unit)
    return metrics.within * np.fmax(abs(f), metrics.unit)
