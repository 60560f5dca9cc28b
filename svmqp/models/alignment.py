"""The alignment of a model with its training data: equal classes and columns, and a row for each vector."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.decision_model import (
    DecisionModel,
    Tool,
    convert_to_w,
    pad_columns,
    pad_to_common_width,
    stores_w_as_vectors,
)
from svmqp.core.training_data import NotTrainingDataError, TrainingData
from svmqp.formats.coefficients import StoredAnswer
from svmqp.formats.models.onnx import OnnxModel
from svmqp.models.matching import VectorMatches, match_vectors
from svmqp.models.row_sets import RowSet, select_raw_rows

# If at most one vector in this many matches no row, X is probably the right data set with a few rows changed.
_MIN_VECTORS_PER_MISMATCH = 10


@dataclasses.dataclass(frozen=True, eq=False)
class Alignment:
    """A model and its training data, after either was changed to agree with the other.

    Attributes
    ----------
    class_index_by_model_label : sequence of int
        The index in `training.classes` of each of `model.labels`.
    matches : VectorMatches or None
        The rows of `model.stored_vectors`; None if the model has no vectors.
    """

    model: DecisionModel
    training: TrainingData
    class_index_by_model_label: Sequence[int]
    matches: VectorMatches | None = None

    @property
    def support_rows(self) -> np.ndarray:
        """The training rows that may be support vectors."""
        if self.matches is not None:
            return self.matches.rows
        if isinstance(self.model, StoredAnswer) and self.model.solution.coef is not None:
            return np.flatnonzero(self.model.solution.coef)
        return np.zeros(0, dtype=int)

    def compute_stored_values(self, row_set: RowSet) -> FloatArray:
        """Return the decision values that the stored vectors give at these rows."""
        return self.model.compute_values(select_raw_rows(self.training, row_set))


def align_model(model: DecisionModel, training: TrainingData) -> Alignment:
    """Return the alignment. Raise NotTrainingDataError if the model cannot have been trained on the data.

    `training.X_test` may differ in width from `training.X`, as files of sparse text do.
    """
    if model.row_count not in (None, training.n):
        raise NotTrainingDataError(f"it had {model.row_count} rows, and X has {training.n}")
    if isinstance(model, StoredAnswer):
        model.validate_training_data(training.X, training.weights)
    if model.task is None and training.classes:
        model = _assign_binary_labels(model, training)
    if model.labels and model.tool in (Tool.LIBSVM, Tool.LIBLINEAR):
        training = _truncate_labels(training)
    class_indices = training.match_model_labels(model.labels) if model.labels else []

    if isinstance(model, StoredAnswer):
        _validate_test_width(training)
        return Alignment(model, training, class_indices)
    if model.vector_rows is not None:
        _validate_test_width(training)
        return Alignment(model, training, class_indices, VectorMatches.from_rows(model.vector_rows))
    if model.is_precomputed:
        return _align_serial_numbers(model, _extract_gram_matrix(training), class_indices)
    training = _pad_sparse_test_data(training).map_features(partial(_preprocess_features, model))
    if model.stored_vectors is not None and stores_w_as_vectors(model.parameters["kernel"], model.functions):
        model = _convert_vectors_to_w(model, training.X.shape[1])
    if model.stored_vectors is None:
        return _align_w(model, training, class_indices)
    return _align_vectors(model, training, class_indices)


def _assign_binary_labels(model: DecisionModel, training: TrainingData) -> DecisionModel:
    """Make f > 0 mean the larger label, for SVMlight's files and coefficients, which record no labels."""
    class_count = len(training.classes)
    if class_count == 2:
        function = model.functions[0].replace(positive=1, negative=0)
        return model.replace(labels=training.classes, functions=[function])
    if isinstance(model, StoredAnswer):
        raise InputError(
            f"y holds {class_count} classes, but one set of coefficients separates two; "
            "for regression give epsilon (--epsilon), or formulation (--formulation)"
        )
    raise InputError(
        f"y holds {class_count} values, and the file does not record its task. For regression "
        "give epsilon (--epsilon); svmqp cannot verify a ranking or a transductive model"
    )


def _truncate_labels(training: TrainingData) -> TrainingData:
    """Truncate the labels to integers as LIBSVM and LIBLINEAR do, so that 1.2 and 1.7 are one class."""
    if training.y is None or training.y.dtype.kind != "f":
        return training
    distinct_labels, class_indices = np.unique(np.trunc(training.y), return_inverse=True)
    classes = tuple(int(label) for label in distinct_labels.tolist())
    return training.replace(y=np.array(classes)[class_indices], classes=classes, class_indices=class_indices)


def _validate_test_width(training: TrainingData) -> None:
    if training.X_test is not None and training.X_test.shape[1] != training.X.shape[1]:
        raise InputError(f"X_test has {training.X_test.shape[1]} columns, but X has {training.X.shape[1]}")


def _pad_sparse_test_data(training: TrainingData) -> TrainingData:
    """Give X and a sparse X_test the same width, because sparse text omits trailing zero columns."""
    if inputs.is_sparse(training.X_test):
        X, X_test = pad_to_common_width(training.X, training.X_test)
        return training.replace(X=X, X_test=X_test)
    _validate_test_width(training)
    return training


def _preprocess_features(model: DecisionModel, X: Matrix) -> Matrix:
    if model.feature_count is not None and X.shape[1] > model.feature_count:
        raise NotTrainingDataError(f"it had {model.feature_count} features, and X has {X.shape[1]}")
    return model.preprocess_features(X)


def _convert_vectors_to_w(model: DecisionModel, feature_count: int) -> DecisionModel:
    vectors = model.support_vectors
    vectors = pad_columns(vectors, max(feature_count, vectors.shape[1]))
    promise = model.tolerance.promise
    # The vectors become w, so their rounding error now applies to w.
    promise = promise.replace(coef_roundoff=max(promise.coef_roundoff, model.vector_roundoff))
    return model.replace(
        functions=convert_to_w(model.functions, vectors),
        stored_vectors=None,
        tolerance=model.tolerance.replace(promise=promise),
    )


def _align_w(model: DecisionModel, training: TrainingData, class_indices: Sequence[int]) -> Alignment:
    """Give w and X the same width. The extra entries of the wider one must be 0."""
    X = training.X
    all_w = [inputs.to_float_array("w", function.w) for function in model.functions]
    model_width = len(all_w[0])
    data_width = X.shape[1]
    if model_width == data_width:
        return Alignment(model, training, class_indices)
    if data_width > model_width and abs(X[:, model_width:]).sum():
        raise NotTrainingDataError(f"it had {model_width} features, and X uses {data_width}")
    if any(np.nan_to_num(w[data_width:]).any() for w in all_w):
        raise NotTrainingDataError(f"it uses {model_width} features, and X has {data_width}")
    width = max(model_width, data_width)
    functions = [
        function.replace(w=np.pad(w, (0, width - model_width)))
        for function, w in zip(model.functions, all_w, strict=True)
    ]
    training = training.map_features(partial(pad_columns, column_count=width))
    return Alignment(model.replace(functions=functions), training, class_indices)


def _align_vectors(model: DecisionModel, training: TrainingData, class_indices: Sequence[int]) -> Alignment:
    """Find the training row of each vector."""
    first_indices = [model.first_index]
    if model.tool is Tool.LIBSVM and model.first_index == 1:
        # A file that never uses index 0 may still count from 0.
        first_indices.append(0)
    failed_matches = []
    for first_index in first_indices:
        candidate = model.replace(first_index=first_index)
        vectors, X = pad_to_common_width(candidate.support_vectors, training.X)
        matches = match_vectors(vectors, X, model.vector_roundoff, model.vector_absolute_error)
        if not len(matches.unmatched_indices):
            return Alignment(candidate, training, class_indices, matches)
        failed_matches.append(matches)
    best_matches = min(failed_matches, key=lambda matches: len(matches.unmatched_indices))
    raise NotTrainingDataError(_describe_unmatched_vectors(model, best_matches))


def _describe_unmatched_vectors(model: DecisionModel, matches: VectorMatches) -> str:
    unmatched_count = len(matches.unmatched_indices)
    if unmatched_count == matches.vector_count:
        summary = f"none of its {matches.vector_count} support vectors matches a row of the data"
    else:
        summary = f"{unmatched_count} of its {matches.vector_count} support vectors match no row of the data"
    vector_index = matches.unmatched_indices[0]
    if model.tool is Tool.ESTIMATOR:
        return f"{summary} (the first is support_vectors_[{vector_index}]); give the X that was passed to fit"
    location = (
        f"on line {model.vector_line_numbers[vector_index]}"
        if model.vector_line_numbers
        else f"number {vector_index}"
    )
    if isinstance(model, OnnxModel) and model.graph.has_preprocessing:
        advice = (
            "either X is not the graph's raw training input, or its nodes before the SVM do not compute "
            "the preprocessing that was used in training"
        )
    elif unmatched_count * _MIN_VECTORS_PER_MISMATCH <= matches.vector_count:
        advice = "rows are missing or changed, or else the model file was edited or truncated"
    else:
        advice = "give the rows that the tool was given; if they were scaled, give scale (--scale) too"
    return f"{summary} (the first is {location}); {advice}"


def _extract_gram_matrix(training: TrainingData) -> TrainingData:
    """Return the data with a square X.

    X may also be in LIBSVM's form, in which each row has its serial number and then its kernel values.
    """
    X = inputs.to_dense(training.X)
    X_test = training.X_test
    serial_numbers = training.serial_numbers
    if X.shape[1] != training.n and _are_serial_numbers(X[:, 0], X.shape[1]):
        serial_numbers = X[:, 0].astype(int)
        if X_test is not None and X_test.shape[1] == X.shape[1]:
            X_test = inputs.validate_matrix("X_test", X_test[:, serial_numbers])
        X = X[:, serial_numbers]
    if X.shape[1] != training.n:
        raise NotTrainingDataError(f"its kernel is precomputed, but X has shape {X.shape} and is not square")
    training = training.replace(X=X, X_test=X_test, serial_numbers=serial_numbers)
    _validate_test_width(training)
    return training


def _are_serial_numbers(column: FloatArray, column_count: int) -> bool:
    return bool(((column >= 1) & (column % 1 == 0) & (column < column_count)).all())


def _align_serial_numbers(
    model: DecisionModel, training: TrainingData, class_indices: Sequence[int]
) -> Alignment:
    """Find the rows of a precomputed kernel that have the serial number of each vector."""
    row_serials = training.serial_numbers
    if row_serials is None:
        row_serials = np.arange(1, training.n + 1)
    vector_serials = model.support_vectors[:, 0]
    # Serial numbers are exact. The rows that share a serial number form one group of the matches.
    sorted_rows = np.argsort(row_serials, kind="stable")
    distinct_serials, starts = np.unique(row_serials[sorted_rows], return_index=True)
    groups = np.searchsorted(distinct_serials, vector_serials).clip(max=len(distinct_serials) - 1)
    unmatched = np.flatnonzero(distinct_serials[groups] != vector_serials)
    if len(unmatched):
        raise NotTrainingDataError(
            f"line {model.vector_line_numbers[unmatched[0]]} names the row with serial number "
            f"{vector_serials[unmatched[0]]:.0f}, and X has no such row"
        )
    matches = VectorMatches(groups, np.append(starts, training.n), sorted_rows, unmatched)
    # The columns of X are in the order of its rows, so the vectors are renumbered to that order.
    model = model.replace(stored_vectors=matches.nearest_rows[:, None] + 1.0)
    return Alignment(model, training, class_indices, matches)
