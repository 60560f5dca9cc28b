"""`RowSet`: the rows on which a model is called, and the choice of a sample of training rows."""

import dataclasses
from typing import Any, Protocol

import numpy as np

from svmqp.base import inputs
from svmqp.core.training_data import TrainingData
from svmqp.kernels.distances import compute_squared_norms

# If predicting every training row takes more kernel evaluations than this, a sample of rows is checked.
_MAX_KERNEL_EVALUATIONS = 2_000_000
_SAMPLE_ROW_COUNT = 200
_ZERO_WEIGHT_SAMPLE_COUNT = 8


class HasRows(Protocol):
    @property
    def X(self) -> Any: ...

    @property
    def X_test(self) -> Any: ...


@dataclasses.dataclass(frozen=True, eq=False)
class RowSet:
    """Some of the training rows, or the test rows. It is hashed by identity, as the key of cached outputs."""

    indices: np.ndarray
    is_test: bool = False

    def __len__(self) -> int:
        return len(self.indices)

    def get_matrix(self, data: HasRows) -> Any:
        """Return the matrix of `data` that `indices` refer to."""
        return data.X_test if self.is_test else data.X


def select_rows(X: Any, rows: np.ndarray) -> Any:
    """Return the rows of a list, an array, a sparse matrix or a DataFrame, in the same kind of container."""
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    if inputs.is_sparse(X):
        return X.tocsr()[rows]
    return getattr(X, "iloc", X)[rows]


def select_raw_rows(data: HasRows, row_set: RowSet) -> Any:
    """Return the rows of `row_set` from data in the user's own types."""
    return data.X_test if row_set.is_test else select_rows(data.X, row_set.indices)


def select_rows_to_check(training: TrainingData, support_rows: np.ndarray, mandatory_rows: Any) -> np.ndarray:
    """Return all training rows if that is cheap, or else an even sample and some error-prone rows."""
    if training.n <= _SAMPLE_ROW_COUNT or training.n * len(support_rows) <= _MAX_KERNEL_EVALUATIONS:
        return np.arange(training.n)
    squared_norms = compute_squared_norms(training.X)
    _, first_row_of_each_class = np.unique(training.class_indices, return_index=True)
    samples = [
        np.array([*mandatory_rows, squared_norms.argmin(), squared_norms.argmax()], dtype=int),
        first_row_of_each_class,
        sample_evenly(np.flatnonzero(training.weights == 0), _ZERO_WEIGHT_SAMPLE_COUNT),
        sample_evenly(support_rows, _SAMPLE_ROW_COUNT // 2),
        sample_evenly(np.arange(training.n), _SAMPLE_ROW_COUNT // 2),
    ]
    return np.unique(np.concatenate(samples))


def sample_each_class(class_indices: np.ndarray, max_class_size: int) -> np.ndarray:
    """Return the indices of evenly spaced rows of each class, in ascending order."""
    class_rows = [np.flatnonzero(class_indices == index) for index in np.unique(class_indices)]
    return np.sort(np.concatenate([sample_evenly(rows, max_class_size) for rows in class_rows]))


def sample_evenly(rows: np.ndarray, sample_size: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(sample_size, len(rows))).astype(int)]
