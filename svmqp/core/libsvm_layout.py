"""The conversion between decision functions and the coefficient table of LIBSVM, scikit-learn and ONNX.

With k classes the table `dual_coef` has k − 1 rows, and one column for each support vector. For the pair of
classes i < j, the coefficients of class i's vectors are in row j − 1, those of class j's vectors are in row
i, and f > 0 means class i. Without classes it has one row.

scikit-learn negates the function of a model with two classes, so that f > 0 means the second class.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool
from svmqp.core.formulations import FORMULATIONS


def count_class_pairs(class_count: int) -> int:
    return class_count * (class_count - 1) // 2


def expand_class_sizes(class_sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return the class index of each vector, for vectors that are grouped by class."""
    return np.repeat(np.arange(len(class_sizes)), class_sizes)


def build_single_function(coef: FloatArray, bias: float) -> DecisionFunction:
    """Return the function that has one coefficient for each of the model's vectors."""
    return DecisionFunction(bias=float(bias), vector_indices=np.arange(len(coef)), coef=coef)


def unpack_pair_functions(
    dual_coef: FloatArray, vector_classes: np.ndarray, biases: FloatArray
) -> list[DecisionFunction]:
    """Return the function of each pair of classes, with LIBSVM's signs and in its order."""
    class_count = len(dual_coef) + 1
    class_vectors = [np.flatnonzero(vector_classes == index) for index in range(class_count)]
    functions = []
    for (i, j), bias in zip(combinations(range(class_count), 2), biases, strict=True):
        function = DecisionFunction(
            bias=float(bias),
            vector_indices=np.concatenate([class_vectors[i], class_vectors[j]]),
            coef=np.concatenate([dual_coef[j - 1, class_vectors[i]], dual_coef[i, class_vectors[j]]]),
            positive=i,
            negative=j,
        )
        functions.append(function)
    return functions


def unpack_sklearn_functions(
    dual_coef: FloatArray, vector_classes: np.ndarray, biases: FloatArray, class_count: int
) -> list[DecisionFunction]:
    """Return the functions of a table that has scikit-learn's signs. `class_count` is 0 without classes."""
    if class_count > 2:
        return unpack_pair_functions(dual_coef, vector_classes, biases)
    function = build_single_function(dual_coef[0], biases[0])
    if class_count == 2:
        return [function.replace(positive=1, negative=0)]
    return [function]


def build_kernel_model(
    formulation: str,
    kernel: kernels.Kernel,
    vectors: Matrix,
    dual_coef: FloatArray,
    biases: FloatArray,
    labels: Sequence[Any] = (),
    class_sizes: Sequence[int] = (),
) -> DecisionModel:
    """Return the model that scikit-learn's attributes describe.

    `vectors` are grouped by class, with `class_sizes` in each. With a precomputed kernel they are the serial
    numbers of training rows.
    """
    if isinstance(kernel, kernels.Precomputed):
        vectors = np.reshape(vectors, (-1, 1))
    vector_classes = expand_class_sizes(class_sizes) if labels else np.zeros(0, dtype=int)
    return DecisionModel(
        tool=Tool.ESTIMATOR,
        task=FORMULATIONS[formulation].task,
        parameters={"formulation": formulation, "kernel": kernel},
        functions=unpack_sklearn_functions(dual_coef, vector_classes, biases, len(labels)),
        labels=tuple(labels),
        stored_vectors=vectors,
        class_sizes=list(class_sizes),
    )


def build_linear_model(
    formulation: str, w: Matrix, biases: FloatArray, labels: Sequence[Any] = ()
) -> DecisionModel:
    """Return the linear model whose vectors are the rows of `w`, one for each function.

    Each has the coefficient 1, so a prediction has no large terms that cancel. The w of the pair i < j is
    listed as a vector of class i.
    """
    pairs = list(combinations(range(max(len(labels), 2)), 2))
    dual_coef = np.zeros((max(len(labels) - 1, 1), len(pairs)))
    dual_coef[[j - 1 for _, j in pairs], range(len(pairs))] = 1
    class_sizes = list(reversed(range(len(labels))))
    return build_kernel_model(formulation, kernels.Linear(), w, dual_coef, biases, labels, class_sizes)


def pack_dual_coef(model: DecisionModel) -> FloatArray:
    """Return the coefficient table of a model that has `vectors` and `class_sizes`, with its own signs."""
    if len(model.labels) <= 2:
        (function,) = model.functions
        dual_coef = np.zeros((1, model.support_vectors.shape[0]))
        dual_coef[0, function.vector_indices] = function.coef
        return dual_coef
    pair_columns = [function.vector_indices for function in model.functions]
    pair_coefs = [function.coef for function in model.functions]
    return pack_pair_values(
        pair_coefs, pair_columns, expand_class_sizes(model.class_sizes), len(model.labels)
    )


def pack_pair_values(
    pair_values: Sequence[Any],
    pair_columns: Sequence[np.ndarray],
    column_classes: np.ndarray,
    class_count: int,
) -> FloatArray:
    """Return a table in the layout of `dual_coef`, from the values that each pair of classes has.

    Parameters
    ----------
    pair_values, pair_columns : sequence of ndarray
        For each pair in LIBSVM's order, its values and the table column of each.
    column_classes : ndarray
        The class index of each table column.
    class_count : int
        The number of classes.
    """
    table = np.zeros((class_count - 1, len(column_classes)))
    pairs = combinations(range(class_count), 2)
    for (i, j), values, columns in zip(pairs, pair_values, pair_columns, strict=True):
        table[np.where(column_classes[columns] == i, j - 1, i), columns] = values
    return table


def unpack_coef_matrix(dual_coef: FloatArray, class_sizes: np.ndarray) -> Matrix:
    """Return a one-vs-one table as a sparse matrix with a row for each vector and a column for each pair."""
    from scipy import sparse

    class_count = len(class_sizes)
    # The pair to which each row of the table belongs, for the vectors of each class.
    pair_by_class = np.zeros((class_count - 1, class_count), dtype=int)
    for pair_index, (i, j) in enumerate(combinations(range(class_count), 2)):
        pair_by_class[j - 1, i] = pair_index
        pair_by_class[i, j] = pair_index
    pair_by_vector = np.repeat(pair_by_class, class_sizes, axis=1)
    table_rows, vector_indices = dual_coef.nonzero()
    coordinates = (vector_indices, pair_by_vector[table_rows, vector_indices])
    shape = (dual_coef.shape[1], count_class_pairs(class_count))
    return sparse.csr_array((dual_coef[table_rows, vector_indices], coordinates), shape=shape)
