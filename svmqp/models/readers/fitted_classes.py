"""The classes for which a multiclass estimator has decision functions."""

from collections.abc import Sequence

from svmqp.core.training_data import TrainingData


def find_fitted_class_indices(
    training: TrainingData, training_class_indices: Sequence[int], has_all_functions: bool
) -> list[int]:
    """Return the indices in `classes_` of the classes that took part in the fit.

    scikit-learn drops a class whose sample weights are all 0, but keeps it in `classes_`. The estimator then
    has fewer functions than `classes_` implies.
    `training_class_indices` holds the index in `training.classes` of each entry of `classes_`.
    """
    if len(training_class_indices) <= 2 or has_all_functions:
        return list(range(len(training_class_indices)))
    return [
        class_index
        for class_index, training_class_index in enumerate(training_class_indices)
        if training.weights[training.class_rows[training_class_index]].any()
    ]
