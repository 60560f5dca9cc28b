"""`RawData`: the data arguments of `verify_model`, before they are validated as `TrainingData`."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.training_data import TrainingData, normalize_label, validate_labels


@dataclasses.dataclass(frozen=True, eq=False)
class RawData:
    """Training and test data in the user's own types.

    A pipeline or a callable kernel takes DataFrames or texts, which become numbers only on their way to the
    SVM. `user_label_by_model_label` and `serial_numbers` are as in `TrainingData`. `row_labels` and
    `test_row_labels` are the index of a DataFrame.
    """

    X: Any
    y: Any = None
    weights: Any = None
    X_test: Any = None
    y_test: Any = None
    user_label_by_model_label: Mapping[Any, Any] = dataclasses.field(default_factory=dict)
    serial_numbers: np.ndarray | None = None
    row_labels: Any = None
    test_row_labels: Any = None

    @property
    def has_single_target(self) -> bool:
        return self.y is not None and np.shape(self.y)[1:] in ((), (1,))

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def to_training_data(self, task: str) -> TrainingData:
        """Validate numeric data. The width of X_test is left for `bind_model`, which may have to pad it."""
        training = TrainingData.from_arrays(task, self.X, self.y, self.weights)
        training = training.replace(
            user_label_by_model_label=self.user_label_by_model_label, serial_numbers=self.serial_numbers
        )
        if self.X_test is None:
            return training
        X_test = inputs.validate_matrix("X_test", self.X_test)
        if self.y_test is None:
            return training.replace(X_test=X_test)
        return training.replace(X_test=X_test, y_test=validate_labels("y_test", self.y_test, X_test.shape[0]))

    def map_labels(self, labels: Any, options: ProblemOptions) -> tuple[Self, ProblemOptions]:
        """Return the data and the option `class_weight` with the model's labels in place of the user's.

        `labels` maps each class of y to the model's label for it.
        """
        if not isinstance(labels, Mapping) or self.y is None:
            raise InputError(
                f"labels must map each class of y to the model's label, not {format_value(labels)}"
            )
        model_labels = {
            normalize_label(label): _parse_model_label(model_label) for label, model_label in labels.items()
        }

        def get_model_label(label: Any) -> Any:
            if normalize_label(label) not in model_labels:
                raise InputError(f"labels (--label) has no entry for the class {format_value(label)}")
            return model_labels[normalize_label(label)]

        y = [get_model_label(label) for label in np.ravel(self.y).tolist()]
        y_test = None
        if self.y_test is not None:
            # A test row may have a class that does not occur in training.
            y_test = [model_labels.get(normalize_label(label)) for label in np.ravel(self.y_test).tolist()]
        if isinstance(options.class_weight, Mapping):
            class_weight = {get_model_label(label): weight for label, weight in options.class_weight.items()}
            options = options.replace(class_weight=class_weight)
        user_label_by_model_label = {get_model_label(label): label for label in labels}
        return self.replace(y=y, y_test=y_test, user_label_by_model_label=user_label_by_model_label), options


def _parse_model_label(label: Any) -> Any:
    """Return a number for a string such as "-1", which is how the command line gives every label."""
    if isinstance(label, str):
        return normalize_label(label)
    return label
