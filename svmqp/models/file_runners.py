"""The outputs of a model file: simulated from its numbers, or computed by a runtime."""

import math
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray
from svmqp.core.multiclass import PairLike
from svmqp.core.probabilities import compute_class_probabilities
from svmqp.core.results.coverage import NotChecked
from svmqp.models.alignment import Alignment
from svmqp.models.bound_model import BoundModel
from svmqp.models.class_score_checks import measure_score_errors
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import RowSet, select_raw_rows, select_rows
from svmqp.models.runner import ModelRunner


def build_file_runner(alignment: Alignment) -> ModelRunner:
    """Return the runner that evaluates the numbers of a model file as its tool does."""
    model = alignment.model
    training = alignment.training

    def compute_values(rows: Any) -> FloatArray:
        X = inputs.validate_matrix("X", rows)
        if not model.is_precomputed:
            return model.decision_function(X)
        if X.shape[1] != training.n and training.serial_numbers is not None:
            X = X[:, training.serial_numbers]  # each row starts with its serial number
        return model.compute_values(inputs.to_dense(X))

    def compute_probabilities(rows: Any) -> FloatArray:
        assert model.sigmoids is not None
        pairs = [(function.positive, function.negative) for function in model.functions]
        return compute_class_probabilities(pairs, len(model.labels), compute_values(rows), model.sigmoids)

    return ModelRunner(
        predict=lambda rows: model.predict_from_values(compute_values(rows)),
        compute_values=compute_values,
        compute_probabilities=None if model.sigmoids is None else compute_probabilities,
        classes=model.labels,
    )


def attach_runtime(model: BoundModel, runner: ModelRunner, data: RawData) -> BoundModel:
    """Return `model` with the outputs that `runner` computes from the rows of `data` as its own."""

    def predict_values(row_set: RowSet) -> FloatArray:
        return _compute_part_values(model, runner, select_raw_rows(data, row_set))

    def predict_labels(row_set: RowSet) -> np.ndarray:
        return runner.predict(select_raw_rows(data, row_set))

    has_labels = not (model.is_regression or runner.following_steps)
    model = model.replace(
        runner=runner, predict_values=predict_values, predict_labels=predict_labels if has_labels else None
    )
    return _attach_class_scores(model, runner, data) if has_labels else model


def _attach_class_scores(model: BoundModel, runner: ModelRunner, data: RawData) -> BoundModel:
    """Have the final scores checked, or listed as not checked, unless they have a column for each part."""
    compute_scores = runner.compute_values
    if compute_scores is None:
        return model
    column_count = np.size(compute_scores(select_rows(data.X, np.zeros(1, dtype=int))))
    if column_count == len(model.parts):
        return model
    class_count = len(model.classes)
    has_all_pairs = model.scheme == "ovo" and len(model.parts) == math.comb(class_count, 2)
    if not has_all_pairs or column_count != class_count:
        return model.replace(unconfirmed_steps=(NotChecked.POSTPROCESSING,))

    def predict_class_scores(row_set: RowSet) -> FloatArray:
        return _sort_class_columns(model, compute_scores(select_raw_rows(data, row_set)))

    return model.replace(predict_class_scores=predict_class_scores)


def _sort_class_columns(model: BoundModel, scores: FloatArray) -> FloatArray:
    """Reorder columns from the file's order of the classes, which is `tie_order`, to the training data's."""
    return scores[:, np.argsort(model.tie_order)]


def _compute_part_values(model: BoundModel, runner: ModelRunner, rows: Any) -> FloatArray:
    """Return the last of the runtime's outputs that must be the decision values of the subproblems."""
    assert runner.compute_svm_values is not None
    if model.is_regression and not runner.following_steps:
        return np.reshape(runner.predict(rows), (-1, 1)).astype(float)
    svm_values = model.select_part_values(runner.compute_svm_values(rows))
    if runner.following_steps or runner.compute_values is None:
        return svm_values
    final_values = np.reshape(runner.compute_values(rows), (len(svm_values), -1)).astype(float)
    if final_values.shape != svm_values.shape or _are_vote_scores(model, svm_values, final_values):
        return svm_values
    if len(model.classes) == 2:
        # A positive score means the second of the file's labels, and `tie_order` has their class indices.
        return final_values if model.tie_order[1] == 1 else -final_values
    return model.select_part_values(final_values)


def _are_vote_scores(model: BoundModel, pair_values: FloatArray, scores: FloatArray) -> bool:
    """Return whether `scores` are those of decision_function_shape="ovr", which round to the vote counts."""
    if model.scheme != "ovo" or scores.shape[1] != len(model.classes):
        return False
    pairs: list[PairLike] = [(part.positive, part.negative) for part in model.parts]
    _, errors = measure_score_errors(pairs, pair_values, _sort_class_columns(model, scores))
    return not errors.any()
