"""`ReferenceBuilder`: compute the outputs with which deployed outputs are compared."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.multiclass import (
    PairLike,
    VoteCounter,
    ZeroVote,
    compute_class_scores,
    find_possible_winners,
    predict_class_indices,
)
from svmqp.core.results.deployed import ValueKind
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.models.deployed.compared_rows import ComparedRows
from svmqp.models.deployed.forms import ReferenceOutputs, ValueForm
from svmqp.models.deployed.labels import ClassTable
from svmqp.models.deployed.limits import ValueLimits, compute_target_map
from svmqp.models.runner import ModelRunner

type PartEvaluator = Callable[[SubproblemSolution, ComparedRows], FloatArray]

_BINARY_PAIR = (1, 0)


@dataclasses.dataclass(frozen=True, eq=False)
class ReferenceBuilder:
    """Computes the outputs of `model`, and of its variants, at `row_sets`.

    Without `needs_values`, the outputs that only a comparison of values needs are not computed.
    """

    model: BoundModel
    classes: ClassTable
    row_sets: Sequence[ComparedRows]
    limits: ValueLimits
    needs_values: bool

    def build_model_outputs(self) -> ReferenceOutputs:
        """Return the outputs of the model itself. Raises whatever the model's code raises."""
        runner = self.model.runner
        if runner is None:
            return self.build_from_svm_values(self.evaluate_parts(_evaluate_part))
        own_outputs = self.build_from_runner(runner, [row_set.model_rows for row_set in self.row_sets])
        if not self._has_parts_for_rows or runner.following_steps:
            return own_outputs
        svm_values = self.evaluate_parts(_evaluate_part)
        derived_outputs = self.build_from_svm_values(svm_values)
        if not _is_consistent(own_outputs, derived_outputs):
            return own_outputs
        # Prefer the derived forms: only the parts tell which classes each column belongs to.
        own_forms = [
            form
            for form in own_outputs.forms
            if form.values.shape[1] == 1 or not _is_listed(form, derived_outputs.forms)
        ]
        return dataclasses.replace(
            derived_outputs,
            class_indices=own_outputs.class_indices,
            forms=[*own_forms, *derived_outputs.forms],
        )

    def build_from_runner(self, runner: ModelRunner, rows: Sequence[Any]) -> ReferenceOutputs:
        """Return the outputs of `runner` at `rows`, which has an element for each row set."""

        def call_runner(function: Callable[[Any], np.ndarray]) -> np.ndarray:
            outputs = np.concatenate([function(X) for X in rows])
            return outputs.reshape(len(outputs), -1)

        predictions = call_runner(runner.predict)
        if not self.classes:
            return ReferenceOutputs(forms=[self._build_prediction_form(predictions.astype(float))])
        class_indices = self.classes.encode_labels(predictions[:, 0].tolist())
        forms = []
        if self.needs_values and runner.compute_values is not None:
            forms += self._list_own_value_forms(call_runner(runner.compute_values).astype(float))
        is_reachable = None
        if (self.needs_values or runner.following_steps) and runner.compute_probabilities is not None:
            column_order = np.argsort(self.classes.encode_labels(runner.classes))
            probabilities = call_runner(runner.compute_probabilities).astype(float)[:, column_order]
            forms += self._list_probability_forms(probabilities)
            if (probabilities.argmax(axis=1) == class_indices).all():
                is_reachable = probabilities >= probabilities.max(axis=1)[:, None] - 2 * self.limits.within
        return ReferenceOutputs(forms=forms, class_indices=class_indices, is_reachable=is_reachable)

    def build_from_svm_values(self, f: FloatArray) -> ReferenceOutputs:
        """Return the outputs of a model whose parts have the decision values `f`, one column for each."""
        if not self.classes:
            return ReferenceOutputs(forms=[self._build_prediction_form(f)], svm_values=f)
        class_count = len(self.classes)
        limits = self.limits.compute_limits(f)
        if self.model.scheme == "ovo":
            forms = self._list_pairwise_forms(f, limits)
        elif self.model.scheme == "ovr":
            order = np.argsort([positive or 0 for positive, _ in self._pairs])
            # LIBLINEAR's columns follow the order of the classes in its data file.
            forms = [self._build_score_form(f[:, order]), self._build_score_form(f, pairs=self._pairs)]
        else:
            forms = self._list_binary_forms(f)
        return ReferenceOutputs(
            forms=forms,
            class_indices=self._predict_classes(f),
            is_tied=self._find_tied_classes(f),
            is_reachable=find_possible_winners(self._pairs, class_count, f, limits),
            svm_values=f,
        )

    def evaluate_parts(self, evaluate: PartEvaluator) -> FloatArray:
        """Return `evaluate(part, row_set)` for all rows, with one column for each part."""
        columns = [
            np.concatenate([evaluate(part, row_set) for row_set in self.row_sets])
            for part in self.model.parts
        ]
        return np.column_stack(columns)

    @cached_property
    def _pairs(self) -> list[PairLike]:
        if self.model.scheme == "single":
            part = self.model.parts[0]
            return [_BINARY_PAIR if part.positive is None else (part.positive, part.negative or 0)]
        return [(part.positive, part.negative) for part in self.model.parts]

    @property
    def _has_parts_for_rows(self) -> bool:
        """Whether the parts vote on the classes, and hold each compared row. A pipeline may resample rows."""
        if self.model.members or len(self.model.classes) not in (0, len(self.classes)):
            return False
        part = self.model.parts[0]
        svm_rows = [get_svm_rows(part, row_set) for row_set in self.row_sets]
        return all(
            X is not None and X.shape[0] == row_set.row_count
            for X, row_set in zip(svm_rows, self.row_sets, strict=True)
        )

    def _predict_classes(self, f: FloatArray) -> np.ndarray:
        if self.model.scheme == "ovo" and not len(self.model.tie_order):
            return compute_class_scores(self._pairs, len(self.classes), f).argmax(axis=1)
        tie_order = self.model.tie_order if self.model.scheme == "ovo" else ()
        return predict_class_indices(self._pairs, len(self.classes), f, tie_order)

    def _find_tied_classes(self, f: FloatArray) -> np.ndarray:
        """A tied vote is no tie for a model that decides it by the decision values."""
        counter = VoteCounter(len(f), len(self.classes))
        for (positive, negative), column in zip(self._pairs, f.T, strict=True):
            counter.add_bounds(positive, negative, column - self.limits.zero, column + self.limits.zero)
        return counter.find_possible_winners(break_ties=not len(self.model.tie_order))

    def _build_prediction_form(self, predictions: FloatArray) -> ValueForm:
        scale, offset = compute_target_map(self.model)
        predictions = predictions * scale + offset
        return ValueForm.from_limits(
            ValueKind.PREDICTIONS, predictions, self.limits.compute_limits(predictions)
        )

    def _build_score_form(self, scores: FloatArray, **fields: Any) -> ValueForm:
        fields = {"pairs": _list_class_columns(scores.shape[1])} | fields
        return ValueForm.from_limits(
            ValueKind.CLASS_SCORES, scores, self.limits.compute_limits(scores), **fields
        )

    def _build_function_form(self, kind: ValueKind, f: FloatArray, pairs: Sequence[PairLike]) -> ValueForm:
        return ValueForm.from_limits(kind, f, self.limits.compute_limits(f), pairs=pairs)

    def _list_binary_forms(self, f: FloatArray) -> list[ValueForm]:
        positive, negative = self._tool_pairs[0]
        if self._pairs[0] != _BINARY_PAIR:
            f = -f
        tool_values = f if positive == 1 else -f
        return [
            self._build_function_form(ValueKind.DECISION_VALUES, tool_values, [(positive, negative)]),
            self._build_score_form(np.hstack([-f, f])),
            # onnxruntime's SVMClassifier puts the positive class's score first.
            self._build_score_form(np.hstack([f, -f]), pairs=[(1, None), (0, None)], needs_labels=True),
        ]

    def _list_pairwise_forms(self, f: FloatArray, limits: FloatArray) -> list[ValueForm]:
        """Return LIBSVM's value for each pair, and scikit-learn's score for each class."""
        class_count = len(self.classes)
        signs = [
            1 if pair == tool_pair else -1
            for pair, tool_pair in zip(self._pairs, self._tool_pairs, strict=True)
        ]
        # A score jumps by one vote where a pair's value changes its sign.
        counter = VoteCounter(len(f), class_count)
        for (positive, negative), column, limit in zip(self._pairs, f.T, limits.T, strict=True):
            counter.add_bounds(positive, negative, column - limit, column + limit)
        lower, upper = counter.compute_score_bounds()
        scores = compute_class_scores(self._pairs, class_count, f, zero_vote=ZeroVote.NEGATIVE)
        pairs = _list_class_columns(class_count)
        return [
            self._build_function_form(ValueKind.PAIRWISE_VALUES, f * signs, self._tool_pairs),
            ValueForm(kind=ValueKind.CLASS_SCORES, values=scores, lower=lower, upper=upper, pairs=pairs),
        ]

    @cached_property
    def _tool_pairs(self) -> list[PairLike]:
        """The classes of each part, with the sign that the model's own tool gives its values."""
        if self.model.scheme != "single":
            order = list(self.model.tie_order) or list(range(len(self.classes)))
            return [
                (first, second) if order.index(first or 0) < order.index(second or 0) else (second, first)
                for first, second in self._pairs
            ]
        runner = self.model.runner
        if not self.model.is_file or runner is None or runner.compute_values is None:
            return [_BINARY_PAIR]
        # LIBSVM's positive class is the one that comes first in its data file.
        rows = self.row_sets[0].model_rows
        values = np.reshape(runner.compute_values(rows), (self.row_sets[0].row_count, -1))
        is_second_class = self.classes.encode_labels(np.ravel(runner.predict(rows)).tolist()) == 1
        is_reversed = values.shape[1] == 1 and ((values[:, 0] > 0) != is_second_class).mean() > 0.5
        return [(0, 1) if is_reversed else _BINARY_PAIR]

    def _list_own_value_forms(self, values: FloatArray) -> list[ValueForm]:
        """Return the forms of `decision_function`, whose columns a wrapper or a tool defines."""
        if values.shape[1] == 1:
            pairs = self._tool_pairs if self.model.scheme == "single" else [_BINARY_PAIR]
            return [self._build_function_form(ValueKind.DECISION_VALUES, values, pairs)]
        if values.shape[1] == len(self.classes):
            return [self._build_score_form(values)]
        return [self._build_function_form(ValueKind.PAIRWISE_VALUES, values, [])]

    def _list_probability_forms(self, probabilities: FloatArray) -> list[ValueForm]:
        layouts = [(probabilities, _list_class_columns(len(self.classes)))]
        if len(self.classes) == 2:
            layouts.append((probabilities[:, 1:], [_BINARY_PAIR]))
        return [
            ValueForm.from_limits(
                ValueKind.PROBABILITIES, values, self.limits.within, pairs=pairs, threshold=0.5
            )
            for values, pairs in layouts
        ]


def get_svm_rows(part: SubproblemSolution, row_set: ComparedRows) -> Matrix:
    """Return the rows of `row_set` as they reach `part`."""
    return part.X_test if row_set.is_test else part.X


def _evaluate_part(part: SubproblemSolution, row_set: ComparedRows) -> FloatArray:
    return part.compute_decision_values(get_svm_rows(part, row_set)).f


def _list_class_columns(class_count: int) -> list[PairLike]:
    return [(index, None) for index in range(class_count)]


def _is_listed(form: ValueForm, forms: Sequence[ValueForm]) -> bool:
    return any(form.values.shape == other.values.shape and other.contains(form.values) for other in forms)


def _is_consistent(model_outputs: ReferenceOutputs, derived: ReferenceOutputs) -> bool:
    """Return whether the model's own labels or predictions are those that its parts give."""
    if derived.is_reachable is not None and model_outputs.class_indices is not None:
        return bool(
            derived.is_reachable[
                np.arange(len(model_outputs.class_indices)), model_outputs.class_indices
            ].all()
        )
    own_values = model_outputs.forms[0].values
    form = derived.forms[0]
    return own_values.shape == form.values.shape and form.contains(own_values)
