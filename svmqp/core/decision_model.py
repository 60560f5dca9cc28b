"""`DecisionModel`: a trained SVM, in one representation for every file format and estimator."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, Self

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.multiclass import predict_class_indices
from svmqp.core.results.binding import ToolLimitation
from svmqp.core.tolerance import SolverTolerance


class Tool(StrEnum):
    """Where a model came from. The value of a file format is its name in reports."""

    LIBSVM = "LIBSVM"
    LIBLINEAR = "LIBLINEAR"
    SVMLIGHT = "SVMlight"
    OPENCV = "OpenCV"
    ONNX = "ONNX"
    ESTIMATOR = "estimator"
    COEFFICIENTS = "coefficients"
    EXPORT = "an unnamed tool"

    @property
    def is_model_format(self) -> bool:
        """Whether this is the file format of a training tool."""
        return self not in (Tool.ESTIMATOR, Tool.COEFFICIENTS)

    @property
    def records_training_options(self) -> bool:
        """Whether a model holds the tolerance and the class weights that it was trained with."""
        return self in (Tool.OPENCV, Tool.ESTIMATOR)


@dataclasses.dataclass(frozen=True, eq=False)
class Scaler:
    """The transformation (x − offset) · scale, with one offset and one scale for each column."""

    offset: FloatArray
    scale: FloatArray

    def transform(self, X: Matrix) -> Matrix:
        """Return the scaled X, which stays sparse if every offset is 0."""
        if inputs.is_sparse(X) and not self.offset.any():
            return inputs.validate_matrix("the scaled X", X.multiply(self.scale))
        return inputs.validate_matrix("the scaled X", (inputs.to_dense(X) - self.offset) * self.scale)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class DecisionFunction:
    """f(x) = Σ coef[k] K(vectors[vector_indices[k]], x) + bias, or f(x) = w·x + bias.

    Attributes
    ----------
    positive, negative : int or None
        f > 0 means the class with the index `positive`. `negative` is None in one-vs-rest. Both are None
        in regression and one-class.
    converged : bool or None
        False if the solver may have stopped at its iteration limit, and None if that is unknown.
    precise_function : callable or None
        Evaluates f at the rows of a matrix, for a model that predicts in a higher precision than float64.
    """

    bias: float
    vector_indices: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, dtype=int))
    coef: FloatArray | None = None
    w: FloatArray | None = None
    positive: int | None = None
    negative: int | None = None
    converged: bool | None = None
    precise_function: Callable[[Matrix], FloatArray] | None = None

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class DecisionModel:
    """The decision functions of a trained SVM, with what its source records about their training.

    Attributes
    ----------
    tool : Tool
        The file format, or the kind of object, that it was read from.
    task : str or None
        "classification", "regression" or "one-class"; None if the source does not record it.
    parameters : mapping
        The keyword arguments of `Problem` that the source records.
    omitted_parameters : tuple of str
        The arguments besides C, epsilon and nu that the source omits and the caller must give.
    functions : sequence of DecisionFunction
        One function, or one for each pair of classes, or one for each class.
    labels : tuple
        The class labels in the source's order, which `positive` and `negative` index.
    stored_vectors : matrix or None
        The support vectors that the functions share; None if every function is stored as w. With a
        precomputed kernel it has one column: the serial number of a training row, counted from 1.
    class_sizes : sequence of int
        If the vectors are grouped by class as in LIBSVM's format, the number in each class.
    vector_rows : ndarray or None
        The index of each vector in the training data, if the source records it.
    vector_line_numbers : sequence of int
        The line of each vector in a text file.
    vector_roundoff : float
        The relative error of the stored vectors.
    vector_absolute_error : float or ndarray
        Their largest difference from their rows of X, in all columns or in each, besides that error.
    first_index : int or None
        The index base of sparse text: column j of X is column `j + first_index` of `stored_vectors`.
    feature_count, row_count : int or None
        The size of the training data, if the source records it.
    sigmoids : ndarray or None
        Platt's (A, B) for each function, if the model has probabilities as in LIBSVM.
    class_weights : ndarray or None
        The weight of each of `labels`, if the source records them.
    balances_by_sample_weight : bool
        Whether the tool computes class_weight="balanced" from the sample weights, not from the row counts.
    ignores_class_weights : bool
        Whether the tool accepts class weights and trains without them.
    tolerance : SolverTolerance
        The tool's default or recorded tolerance, and the rounding of the stored numbers.
    tool_limitation : ToolLimitation or None
        A known fault, or an unrecorded option, of the tool. It may explain a failure.
    """

    tool: Tool
    task: str | None
    parameters: Mapping[str, Any]
    omitted_parameters: tuple[str, ...] = ()
    functions: Sequence[DecisionFunction]
    labels: tuple[Any, ...] = ()
    stored_vectors: Matrix | None = None
    class_sizes: Sequence[int] = ()
    vector_rows: np.ndarray | None = None
    vector_line_numbers: Sequence[int] = ()
    vector_roundoff: float = 0.0
    vector_absolute_error: FloatArray | float = 0.0
    first_index: int | None = None
    feature_count: int | None = None
    row_count: int | None = None
    sigmoids: FloatArray | None = None
    class_weights: FloatArray | None = None
    balances_by_sample_weight: bool = False
    ignores_class_weights: bool = False
    tolerance: SolverTolerance = dataclasses.field(default_factory=SolverTolerance)
    tool_limitation: ToolLimitation | None = None

    @property
    def biases(self) -> FloatArray:
        """The bias of each function."""
        return np.array([function.bias for function in self.functions])

    @property
    def is_precomputed(self) -> bool:
        return isinstance(self.parameters.get("kernel"), kernels.Precomputed)

    @property
    def support_vectors(self) -> Matrix:
        """`stored_vectors`, with the columns numbered as in X."""
        vectors: Matrix = self.stored_vectors
        if self.first_index:
            return vectors[:, self.first_index :]
        return vectors

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def decision_function(self, X: Any) -> FloatArray:
        """Evaluate every decision function, from the stored numbers alone.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (rows, features)
            The rows as the model's tool takes them. With a precomputed kernel, their kernel values at the
            training rows.

        Returns
        -------
        ndarray of shape (rows, functions)
            The decision values, in the tool's own order and with its signs.
        """
        return self.compute_values(self.preprocess_features(inputs.validate_matrix("X", X)))

    def predict(self, X: Any) -> np.ndarray:
        """Predict as the model's tool does. A tied vote goes to the earliest of `labels`, as in LIBSVM.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (rows, features)
            As in `decision_function`.

        Returns
        -------
        ndarray of shape (rows,)
            The class labels, the regression targets, or for one-class +1 inside and −1 outside.
        """
        return self.predict_from_values(self.decision_function(X))

    def predict_from_values(self, values: FloatArray) -> np.ndarray:
        """Return `predict` for the rows whose decision values are `values`."""
        if self.labels:
            pairs = [(function.positive, function.negative) for function in self.functions]
            return np.array(self.labels)[predict_class_indices(pairs, len(self.labels), values)]
        if self.task == "one-class":
            return np.where(values[:, 0] > 0, 1, -1)
        return values[:, 0]

    def preprocess_features(self, X: Matrix) -> Matrix:
        """Return a validated X as the decision functions take it: padded to `feature_count`."""
        if self.feature_count is not None:
            if X.shape[1] > self.feature_count:
                raise InputError(f"X has {X.shape[1]} features, but the model has {self.feature_count}")
            X = pad_columns(X, self.feature_count)
        return X

    def compute_values(self, X: Matrix) -> FloatArray:
        """Return `decision_function` for rows that `preprocess_features` has already been applied to."""
        if self.stored_vectors is None:
            w = np.array([function.w for function in self.functions])
            shared_count = min(X.shape[1], w.shape[1])
            return X[:, :shared_count] @ w[:, :shared_count].T + self.biases
        vectors = self.support_vectors
        if self.is_precomputed:
            X = X[:, vectors[:, 0].astype(int) - 1]
        else:
            X, vectors = pad_to_common_width(X, vectors)
        coef = np.zeros((vectors.shape[0], len(self.functions)))
        for column, function in zip(coef.T, self.functions, strict=True):
            np.add.at(column, function.vector_indices, np.asarray(function.coef))
        return kernels.evaluate_expansion(self.parameters["kernel"], X, vectors, coef) + self.biases


def renumber_classes(
    functions: Sequence[DecisionFunction], new_indices: Sequence[int]
) -> list[DecisionFunction]:
    """Return the functions with each class index k replaced by `new_indices[k]`."""
    index_map: dict[int | None, int | None] = {None: None}
    index_map.update(enumerate(new_indices))
    return [
        function.replace(positive=index_map[function.positive], negative=index_map[function.negative])
        for function in functions
    ]


def stores_w_as_vectors(kernel: kernels.Kernel, functions: Sequence[DecisionFunction]) -> bool:
    """Return whether each function is linear and has a single vector, with the coefficient ±1.

    That vector is then ±w, and no training row. OpenCV stores every linear model in this form, and svmqp
    stores those that float64 multipliers cannot express.
    """
    if not isinstance(kernel, kernels.Linear):
        return False
    coefs = (np.asarray(function.coef) for function in functions)
    return all(np.abs(coef[coef != 0]).tolist() == [1] for coef in coefs)


def convert_to_w(functions: Sequence[DecisionFunction], vectors: Matrix) -> list[DecisionFunction]:
    """Return linear functions with w = Σ coef[k] vectors[vector_indices[k]] in place of their coef."""
    return [
        function.replace(w=vectors[function.vector_indices].T @ function.coef, coef=None)
        for function in functions
    ]


def pad_columns(X: Matrix, column_count: int) -> Matrix:
    """Return X with trailing zero columns added, which sparse text formats cannot represent."""
    if X.shape[1] == column_count:
        return X
    if inputs.is_sparse(X):
        return type(X)((X.data, X.indices, X.indptr), shape=(X.shape[0], column_count))
    return np.pad(X, ((0, 0), (0, column_count - X.shape[1])))


def pad_to_common_width(first: Matrix, second: Matrix) -> tuple[Matrix, Matrix]:
    """Return both matrices, with zero columns added to the narrower one."""
    column_count = max(first.shape[1], second.shape[1])
    return pad_columns(first, column_count), pad_columns(second, column_count)
