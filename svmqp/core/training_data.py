"""Validated training data, with the class of each row."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value

UNKNOWN_CLASS = -1  # the class index of a label that does not occur in the training data


class NotTrainingDataError(InputError):
    """The data contradicts what a model stores about its training data."""

    def __init__(self, evidence: str) -> None:
        super().__init__(f"this is not the data that the model was trained on: {evidence}")

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickling as this class would prefix the message a second time.
        return InputError, self.args


@dataclasses.dataclass(frozen=True, eq=False)
class TrainingData:
    """The rows that a model is trained on, and optionally test rows. `from_arrays` validates them.

    Attributes
    ----------
    X : matrix
        The features, or the Gram matrix of a precomputed kernel.
    y : ndarray or None
        The labels or the regression targets; None for one-class.
    weights : ndarray
        The sample weight of each row, without class weights.
    classes : tuple
        The distinct labels in ascending order; empty outside classification.
    class_indices : ndarray
        The index in `classes` of each row's label; all 0 outside classification.
    X_test, y_test : optional
        The test rows and their labels or targets.
    user_label_by_model_label : mapping
        The user's label for each element of `classes`, where the labels were mapped to a model's.
    serial_numbers : ndarray, optional
        The number by which a LIBSVM model refers to each row of a precomputed kernel.
    feature_roundoff : float
        The relative error of X, if the model was trained on a rounded copy such as svm-scale's output.
    """

    X: Matrix
    y: np.ndarray | None
    weights: FloatArray
    classes: tuple[Any, ...]
    class_indices: np.ndarray
    X_test: Matrix | None = None
    y_test: np.ndarray | None = None
    user_label_by_model_label: Mapping[Any, Any] = dataclasses.field(default_factory=dict)
    serial_numbers: np.ndarray | None = None
    feature_roundoff: float = 0.0

    @classmethod
    def from_arrays(cls, task: str, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Validate the data for `task`: "classification", "regression" or "one-class", which ignores `y`."""
        X = inputs.validate_matrix("X", X)
        row_count = X.shape[0]
        weights = _validate_sample_weight(sample_weight, row_count)
        if task == "one-class":
            return cls.from_targets(X, None, weights)
        if y is None:
            raise InputError(f"a {task} model needs y, one value for each row of X")
        if task == "regression":
            return cls.from_targets(X, inputs.validate_vector("y", y, length=row_count), weights)
        return cls.from_labels(X, validate_labels("y", y, row_count), weights)

    @classmethod
    def from_targets(cls, X: Matrix, y: np.ndarray | None, weights: FloatArray) -> Self:
        """Return regression or one-class data from arrays that are already validated."""
        return cls(X, y, weights, classes=(), class_indices=np.zeros(len(weights), dtype=int))

    @classmethod
    def from_labels(cls, X: Matrix, y: np.ndarray, weights: FloatArray) -> Self:
        """Return classification data from arrays that are already validated."""
        try:
            distinct_labels, class_indices = np.unique(y, return_inverse=True)
        except TypeError:
            raise InputError(
                "y mixes labels that cannot be ordered, or has missing labels; use all numbers or all strings"
            ) from None
        classes = tuple(_convert_integral_label(label) for label in distinct_labels.tolist())
        return cls(X, y, weights, classes, class_indices)

    @property
    def n(self) -> int:
        """The number of training rows."""
        return int(self.X.shape[0])

    @cached_property
    def class_rows(self) -> list[np.ndarray]:
        """The indices of the rows of each class, in ascending order."""
        return [np.flatnonzero(self.class_indices == index) for index in range(len(self.classes))]

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def with_test_data(self, X_test: Any, y_test: Any) -> Self:
        """Return a copy with the validated test data, or this object if `X_test` is None."""
        if X_test is None:
            return self
        X_test = inputs.validate_matrix("X_test", X_test)
        if X_test.shape[1] != self.X.shape[1]:
            raise InputError(f"X_test has {X_test.shape[1]} columns, but X has {self.X.shape[1]}")
        if y_test is not None:
            y_test = validate_labels("y_test", y_test, X_test.shape[0])
        return self.replace(X_test=X_test, y_test=y_test)

    def map_features(self, transform: Callable[[Matrix], Matrix]) -> Self:
        """Return a copy with `transform` applied to X and to X_test."""
        if self.X_test is None:
            return self.replace(X=transform(self.X))
        return self.replace(X=transform(self.X), X_test=transform(self.X_test))

    def get_class_name(self, class_index: int) -> Any:
        """Return the label by which the user knows a class."""
        label = self.classes[class_index]
        return self.user_label_by_model_label.get(label, label)

    def format_subproblem_name(self, positive: int, negative: int | None) -> str:
        """Return "0 vs 1" for a pair of classes, in ascending order, or "2 vs the rest"."""
        if negative is None:
            return f"{self.get_class_name(positive)!r} vs the rest"
        first, second = sorted((positive, negative))
        return f"{self.get_class_name(first)!r} vs {self.get_class_name(second)!r}"

    def find_class_index(self, label: Any) -> int | None:
        """Return the index of the class `label`, or None if there is no such class or it is ambiguous.

        Files and command lines write one label in several forms, so 1, 1.0, "1" and "+1" all match.
        """
        if label in self.classes:
            return self.classes.index(label)
        normalized = normalize_label(label)
        matches = [index for index, other in enumerate(self.classes) if normalize_label(other) == normalized]
        if len(matches) != 1:
            return None
        return matches[0]

    def encode_labels(self, labels: np.ndarray) -> np.ndarray:
        """Return the class index of each label, and UNKNOWN_CLASS for a label that is no class."""
        label_list = labels.tolist()
        index_by_label = {}
        for label in set(label_list):
            class_index = self.find_class_index(label)
            if class_index is not None:
                index_by_label[label] = class_index
        return np.array([index_by_label.get(label, UNKNOWN_CLASS) for label in label_list])

    def match_model_labels(self, labels: Sequence[Any]) -> list[int]:
        """Return the class index of each of a model's `labels`, which must be exactly the classes of y."""
        candidates = [self.find_class_index(label) for label in labels]
        class_indices = [index for index in candidates if index is not None]
        if len(class_indices) != len(labels) or sorted(class_indices) != list(range(len(self.classes))):
            raise NotTrainingDataError(
                f"the model has the classes {format_value(list(labels))} and y has "
                f"{format_value(list(self.classes))}; "
                "give the labels that the tool was given, or map them with labels (--label)"
            )
        return class_indices

    def compute_class_weights(self, class_weight: Any, use_sample_weights: bool = False) -> FloatArray | None:
        """Return the weight of each class, or None if `class_weight` is None.

        `class_weight` maps labels to weights, or is "balanced". That makes each weight inversely
        proportional to the class's row count or, with `use_sample_weights`, to its total sample weight.
        """
        if class_weight is None:
            return None
        if not self.classes:
            if isinstance(class_weight, Mapping) and not class_weight:
                return None
            raise InputError("class_weight (--class-weight) is only for classification; leave it out")
        if isinstance(class_weight, str) and class_weight == "balanced":
            return self._compute_balanced_weights(use_sample_weights)
        if not isinstance(class_weight, Mapping):
            raise InputError(
                f"class_weight must map labels to weights or be 'balanced', not {format_value(class_weight)}"
            )
        weights = np.ones(len(self.classes))
        for label, weight in class_weight.items():
            class_index = self.find_class_index(label)
            if class_index is None:
                raise InputError(
                    f"class_weight (--class-weight) names the class {format_value(label)}, "
                    f"but y has {format_value(list(self.classes))}"
                )
            name = f"the weight of class {format_value(label)}"
            weights[class_index] = inputs.validate_number(name, weight, minimum=0)
        return weights

    def _compute_balanced_weights(self, use_sample_weights: bool) -> FloatArray:
        totals = np.bincount(self.class_indices, self.weights if use_sample_weights else None)
        # A class whose rows all have weight 0 gets the class weight 0.
        return totals.sum() / (len(totals) * np.where(totals > 0, totals, np.inf))


def normalize_label(label: Any) -> float | str:
    """Return one value for all the forms in which files write a label, such as 1, 1.0, "1" and "+1"."""
    try:
        return float(label)
    except TypeError, ValueError, OverflowError:
        return str(label)


def validate_labels(name: str, labels: Any, row_count: int) -> np.ndarray:
    """Return `labels` as a one-dimensional array of length `row_count`. Floats must be finite."""
    array = np.asarray(labels)
    if array.shape not in ((row_count,), (row_count, 1)):
        raise InputError(
            f"{name} has shape {array.shape}, but there are {row_count} rows; give one value for each"
        )
    if array.dtype.kind == "f":
        inputs.validate_vector(name, array)
    return array.reshape(-1)


def _validate_sample_weight(sample_weight: Any, row_count: int) -> FloatArray:
    if sample_weight is None:
        return np.ones(row_count)
    if np.isscalar(sample_weight):
        sample_weight = [sample_weight] * row_count
    return inputs.validate_weights("sample_weight", sample_weight, row_count)


def _convert_integral_label(label: Any) -> Any:
    """Return 2 for 2.0, because data files give every numeric label as a float."""
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label
