"""Find the rows at which a multiclass model's predicted class differs from the optimum's.

The optimum of the whole model consists of the nearest optimum of each subproblem.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import Matrix, format_value
from svmqp.core.multiclass import VoteCounter
from svmqp.core.results.base import CheckResult
from svmqp.core.results.model_metrics import ChangedClassLabel
from svmqp.core.results.models import ExcessiveClassChanges, UndecidedClassLabels
from svmqp.core.results.verification import ScoreComparison, SingleClassNote
from svmqp.core.tolerance import SolverTolerance
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.verification import VerificationResult, thresholds
from svmqp.verification.predictions import ExpectedClasses, ExpectedValues, check_predictions
from svmqp.verification.proximity.label_condition import SMALLEST_NORMAL_FLOAT, find_excessive_changes
from svmqp.verification.scores import compute_score

# Labels are computed from the coefficients in float64, so that a tool's coarser rounding hides no change.
_FLOAT64_ONLY = SolverTolerance(tol=0.0, precision="float64")


class ClassLabelComparison:
    """The votes of a model and of its optima, on the training rows or on the test rows.

    Call `add_subproblem` for every subproblem before any other method.
    """

    def __init__(self, model: BoundModel, *, is_test: bool) -> None:
        self._training = model.training
        self._is_test = is_test
        self._true_classes = None
        if is_test:
            X_test: Matrix = model.training.X_test
            self._is_counted = np.ones(X_test.shape[0], dtype=bool)
            self._true_classes = self._encode_test_labels()
        else:
            self._is_counted = model.training.weights > 0

        def create_counter() -> VoteCounter:
            return VoteCounter(len(self._is_counted), len(model.classes), model.tie_order)

        self._model_votes = create_counter()
        # Bounds that allow for the rounding errors of the model's decision values.
        self._model_vote_bounds = create_counter()
        # Bounds that hold for every optimum.
        self._optimum_vote_bounds = create_counter()
        self._nearest_optimum_vote_bounds = create_counter()
        self._nearest_optimum_votes = create_counter()
        # At the other rows, bounds that allow several classes mean that the optimum has a tie.
        self._has_wide_bounds = np.zeros(len(self._is_counted), dtype=bool)
        self._are_optima_bounded = True
        # The rows at which the model outputs a class that its coefficients do not elect, and those classes.
        self._deviating_rows = np.zeros(0, dtype=int)
        self._deviating_classes = np.zeros(0, dtype=int)

    def _encode_test_labels(self) -> np.ndarray | None:
        if self._training.y_test is None:
            return None
        class_indices = self._training.encode_labels(self._training.y_test)
        if class_indices.max() < 0:
            raise InputError(f"y_test holds none of the labels {format_value(list(self._training.classes))}")
        return class_indices

    @np.errstate(all="ignore")
    def add_subproblem(self, subproblem: SubproblemSolution, result: VerificationResult) -> ExpectedValues:
        """Count the votes of one decision function and of its optima, and return the function's values."""
        model_X = subproblem.X_test if self._is_test else subproblem.X
        X = subproblem.select_columns(model_X)
        expected = subproblem.replace(tolerance=_FLOAT64_ONLY).compute_decision_values(model_X)
        values = np.nan_to_num(expected.f)
        all_optima_values, nearest_values = result.enclose_optimal_values(X)
        low, high = nearest_values.to_floats()
        pair = (subproblem.positive, subproblem.negative)
        self._model_votes.add_values(*pair, values)
        self._model_vote_bounds.add_bounds(*pair, values - expected.slack, values + expected.slack)
        self._optimum_vote_bounds.add_bounds(*pair, *all_optima_values.to_floats())
        self._nearest_optimum_vote_bounds.add_bounds(*pair, low, high)
        self._nearest_optimum_votes.add_values(*pair, values.clip(low, high))
        magnitudes = np.fmax(abs(nearest_values).lo, 0.0)
        max_width = thresholds.BOUNDARY_WIDTH * np.maximum(magnitudes, min(magnitudes.max(), 1.0))
        self._has_wide_bounds |= high - low > np.maximum(max_width, SMALLEST_NORMAL_FLOAT)
        self._are_optima_bounded &= bool((np.isfinite(low) | np.isfinite(high)).all())
        return expected

    def use_model_classes(self, class_indices: np.ndarray) -> None:
        """From now on, compare the classes that the model outputs, and not the vote of its coefficients."""
        most_voted_classes = ExpectedClasses(self._model_votes.find_possible_winners(break_ties=False))
        self._deviating_rows = check_predictions(most_voted_classes, class_indices).mismatched_rows
        self._deviating_classes = class_indices[self._deviating_rows]

    def _find_model_classes(self) -> np.ndarray:
        class_indices = self._model_votes.find_winners()
        class_indices[self._deviating_rows] = self._deviating_classes
        return class_indices

    @property
    def row_count(self) -> int:
        """The number of rows that are compared. A training row of weight 0 is not."""
        return int(self._is_counted.sum())

    @cached_property
    def _possible_optimum_classes(self) -> np.ndarray:
        return self._nearest_optimum_vote_bounds.find_possible_winners()

    @property
    def _changed_rows(self) -> np.ndarray:
        return self._find_rows_without(self._possible_optimum_classes)

    def find_rows_changed_for_all_optima(self) -> np.ndarray:
        """Return the rows whose label is proved to differ from that of every optimum."""
        return self._find_rows_without(self._optimum_vote_bounds.find_possible_winners())

    def _find_rows_without(self, possible_classes: np.ndarray) -> np.ndarray:
        """Return the rows at which the model predicts none of `possible_classes`."""
        model_classes = self._model_vote_bounds.find_possible_winners()
        model_classes[self._deviating_rows] = self._deviating_classes[:, None] == np.arange(
            model_classes.shape[1]
        )
        is_shared = model_classes & possible_classes
        return np.flatnonzero(~is_shared.any(axis=1) & self._is_counted)

    def count_changed_labels(self) -> int | None:
        """Return the number of changed labels, or None if it is 0 only for lack of bounds on the optima."""
        changed_count = len(self._changed_rows)
        if not changed_count and not self._are_optima_bounded:
            return None
        return changed_count

    def count_undecided_labels(self) -> int:
        """Return the number of unchanged rows whose bounds are too wide to give the optimum's class."""
        is_undecided = self._possible_optimum_classes.sum(axis=1) > 1
        is_undecided &= self._has_wide_bounds & self._is_counted
        return int(np.delete(is_undecided, self._changed_rows).sum())

    def compare_scores(self) -> ScoreComparison | None:
        """Return the accuracy of the model and of the nearest optimum, if y_test and bounds are known."""
        if self._true_classes is None or not self._are_optima_bounded:
            return None
        metric, model_score = compute_score(False, self._find_model_classes(), self._true_classes)
        _, optimum_score = compute_score(
            False, self._nearest_optimum_votes.find_winners(), self._true_classes
        )
        return ScoreComparison(metric=metric, answer_score=model_score, optimum_score=optimum_score)

    def list_changed_labels(self) -> list[ChangedClassLabel]:
        """Return the first rows whose label changes, as many as a report lists."""
        model_classes = self._find_model_classes()
        optimum_classes = self._nearest_optimum_votes.find_winners()
        return [
            ChangedClassLabel(
                is_test=self._is_test,
                row=row,
                label=self._training.get_class_name(model_classes[row]) if model_classes[row] >= 0 else None,
                optimum_label=self._training.get_class_name(optimum_classes[row]),
            )
            for row in self._changed_rows[: thresholds.LISTED_ROW_COUNT].tolist()
        ]

    def check_predicted_classes(self) -> SingleClassNote | None:
        """Return a note if the optimum is proved to predict one class for every row."""
        (class_indices,) = self._possible_optimum_classes[self._is_counted].any(axis=0).nonzero()
        if len(class_indices) > 1:
            return None
        return SingleClassNote(label=self._training.get_class_name(class_indices[0]))


def create_label_comparisons(model: BoundModel) -> list[ClassLabelComparison]:
    """Return the comparison of the training rows, and then that of the test rows if there are any."""
    comparisons = [ClassLabelComparison(model, is_test=False)]
    if model.training.X_test is not None:
        comparisons.append(ClassLabelComparison(model, is_test=True))
    return comparisons


def list_changed_labels(comparisons: Sequence[ClassLabelComparison]) -> list[ChangedClassLabel]:
    return [label for comparison in comparisons for label in comparison.list_changed_labels()]


def check_class_labels(comparisons: Sequence[ClassLabelComparison]) -> CheckResult | None:
    """Check the vote of a model whose subproblems all pass, on the training rows and then on any test rows.

    Return None if there is nothing to report.
    """
    row_counts = [comparison.row_count for comparison in comparisons]
    changed_rows = [comparison.find_rows_changed_for_all_optima() for comparison in comparisons]
    excess = find_excessive_changes([len(rows) for rows in changed_rows], row_counts)
    if excess is not None:
        changed_count, row_count = excess
        return ExcessiveClassChanges(
            rows=tuple(changed_rows[0][: thresholds.WORST_ROW_COUNT].tolist()),
            changed_count=changed_count,
            row_count=row_count,
            max_fraction=float(thresholds.FAILING_CHANGED_LABEL_FRACTION),
        )
    possible_counts = [
        (comparison.count_changed_labels() or 0) + comparison.count_undecided_labels()
        for comparison in comparisons
    ]
    excess = find_excessive_changes(possible_counts, row_counts)
    if excess is not None:
        undecided_count, row_count = excess
        return UndecidedClassLabels(undecided_count=undecided_count, row_count=row_count)
    return comparisons[0].check_predicted_classes()
