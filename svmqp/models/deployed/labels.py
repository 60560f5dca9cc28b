"""The classes of a model, and the ways in which a port may name them."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from svmqp.core.results.deployed import LabelEncoding
from svmqp.core.training_data import UNKNOWN_CLASS, TrainingData, normalize_label
from svmqp.formats.cells import normalize_class_name
from svmqp.formats.models.predictions import OutputColumn
from svmqp.models.bound_model import BoundModel

_ONE_CLASS_LABELS = (-1, 1)


@dataclasses.dataclass(frozen=True, eq=False)
class DecodedLabels:
    """A column of labels, with the class index of each. A label of no class has UNKNOWN_CLASS."""

    entries: list[Any]
    class_indices: np.ndarray
    encoding: LabelEncoding

    @property
    def known_count(self) -> int:
        return int((self.class_indices != UNKNOWN_CLASS).sum())


@dataclasses.dataclass(frozen=True)
class ClassTable:
    """The labels that the whole model predicts, and the user's name for each. Empty in regression."""

    labels: tuple[Any, ...]
    names: tuple[Any, ...]

    @classmethod
    def from_model(cls, model: BoundModel) -> Self:
        if model.training.y is None:
            return cls(_ONE_CLASS_LABELS, _ONE_CLASS_LABELS)
        if not model.classes:
            return cls((), ())
        assert model.raw_data is not None
        # The SVMs inside a wrapper may have been fitted on encoded labels.
        y = np.ravel(model.raw_data.y)
        labels = TrainingData.from_labels(np.empty((len(y), 0)), y, np.ones(len(y))).classes
        user_labels = model.raw_data.user_label_by_model_label
        return cls(labels, tuple(user_labels.get(label, label) for label in labels))

    def __len__(self) -> int:
        return len(self.labels)

    def encode_labels(self, labels: Sequence[Any]) -> np.ndarray:
        """Return the class index of each of the model's own labels."""
        return _look_up_classes(self.labels, labels)

    def decode_column(self, column: OutputColumn) -> DecodedLabels:
        """Read `column` in the first encoding that names a class at the most rows.

        The model's predictions play no part in the choice, so that it cannot hide swapped labels.
        """
        class_count = len(self)
        encodings = [(LabelEncoding.LABELS, self.labels), (LabelEncoding.LABELS, self.names)]
        encodings.append((LabelEncoding.INDICES, tuple(range(class_count))))
        if class_count == 2:
            encodings.append((LabelEncoding.SIGNS, (-1, 1)))
        if all(isinstance(normalize_label(label), str) for label in self.labels):
            # Numeric labels that are off by one are a fault.
            encodings.append((LabelEncoding.ONE_BASED_INDICES, tuple(range(1, class_count + 1))))
        candidates = [
            DecodedLabels(column.entries, _match_column(class_names, column), encoding)
            for encoding, class_names in encodings
        ]
        return max(candidates, key=lambda candidate: candidate.known_count)


def _match_column(class_names: Sequence[Any], column: OutputColumn) -> np.ndarray:
    """Match each entry as it is written, or else by its number, which covers TRUE and 1,0."""
    by_entry = _look_up_classes(class_names, column.entries)
    by_number = _look_up_classes(class_names, np.nan_to_num(column.numbers, nan=np.inf).tolist())
    return np.where(by_entry == UNKNOWN_CLASS, by_number, by_entry)


def _look_up_classes(class_names: Sequence[Any], labels: Sequence[Any]) -> np.ndarray:
    exact_indices = {name: index for index, name in enumerate(class_names)}
    normalized_names = [_normalize_spelling(name) for name in class_names]

    def find_class(label: Any) -> int:
        if label in exact_indices:
            return exact_indices[label]
        normalized = _normalize_spelling(label)
        if normalized_names.count(normalized) != 1:
            return UNKNOWN_CLASS
        return normalized_names.index(normalized)

    index_by_label = {label: find_class(label) for label in set(labels)}
    return np.array([index_by_label[label] for label in labels], dtype=int)


def _normalize_spelling(label: Any) -> float | str:
    normalized = normalize_label(label.decode(errors="replace") if isinstance(label, bytes) else label)
    if isinstance(normalized, str):
        return normalize_class_name(normalized)
    return normalized
