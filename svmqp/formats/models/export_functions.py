"""The decision functions of an exported model, from scikit-learn's arrays or from a list of functions."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.core import libsvm_layout
from svmqp.core.decision_model import DecisionFunction
from svmqp.formats.models.export_fields import map_export_fields


class ExportedFunctions(NamedTuple):
    """The functions and the support vectors that they share. Rows of w do not have their classes yet."""

    functions: list[DecisionFunction]
    vectors: Matrix | None


def parse_functions(fields: Mapping[str, Any], labels: tuple[Any, ...]) -> ExportedFunctions:
    if "functions" in fields:
        return _parse_function_list(fields["functions"], labels)
    return _parse_arrays(fields)


def _parse_arrays(fields: Mapping[str, Any]) -> ExportedFunctions:
    if "dual_coef" in fields and "support_vectors" in fields:
        return _parse_kernel_arrays(fields)
    if "w" not in fields:
        raise InputError(
            "needs support_vectors with dual_coef (y·alpha, or alpha_hat − alpha for SVR), or else coef_"
        )
    w = _parse_table("coef_", fields["w"])
    biases = _parse_biases(fields, len(w))
    return ExportedFunctions(
        [DecisionFunction(w=row, bias=float(bias)) for row, bias in zip(w, biases, strict=True)], None
    )


def _parse_kernel_arrays(fields: Mapping[str, Any]) -> ExportedFunctions:
    dual_coef = _parse_table("dual_coef", fields["dual_coef"])
    vectors = _parse_vectors(fields["support_vectors"], dual_coef.shape[1])
    vector_count = vectors.shape[0]
    if dual_coef.shape[1] != vector_count:
        if len(dual_coef) != vector_count:
            raise InputError(
                f"dual_coef has shape {dual_coef.shape}, but there are {vector_count} support_vectors; "
                "give one column for each vector"
            )
        dual_coef = dual_coef.T  # R and MATLAB have a row for each vector
    class_count = len(dual_coef) + 1
    biases = _parse_biases(fields, libsvm_layout.count_class_pairs(class_count))
    if class_count == 2:
        functions = [libsvm_layout.build_single_function(dual_coef[0], biases[0])]
    else:
        vector_classes = _parse_vector_classes(fields, class_count, vector_count)
        functions = libsvm_layout.unpack_pair_functions(dual_coef, vector_classes, biases)
    if "w" not in fields:
        return ExportedFunctions(functions, vectors)
    w = _parse_table("coef_", fields["w"])
    if len(w) != len(functions):
        raise InputError(f"coef_ has {len(w)} rows, but dual_coef has {len(functions)} decision functions")
    return ExportedFunctions(
        [function.replace(w=row) for function, row in zip(functions, w, strict=True)], vectors
    )


def _parse_table(name: str, value: Any) -> FloatArray:
    """Return a matrix, in which a flat list is one row. NaN is accepted, for the verification to report."""
    table = np.atleast_2d(inputs.to_float_array(name, inputs.to_dense(value)))
    if table.ndim != 2 or not len(table):
        raise InputError(f"{name} has shape {table.shape}; it must be a list of numbers, or of such lists")
    return table


def _parse_vectors(value: Any, coef_count: int) -> Matrix:
    """Return the support vectors. A flat list holds `coef_count` of them, one after another."""
    if not inputs.is_sparse(value):
        value = inputs.to_float_array("support_vectors", value)
        if not value.size:
            return np.zeros((0, 1))
        if value.ndim == 1 and coef_count and value.size % coef_count == 0:
            value = value.reshape(coef_count, -1)
    return inputs.validate_matrix("support_vectors", value)


def _parse_biases(fields: Mapping[str, Any], function_count: int) -> FloatArray:
    if "intercept" not in fields:
        raise InputError(
            "gives no intercept; add it, with 0 if the model has none. LIBSVM's rho is −intercept"
        )
    biases = inputs.to_float_array("intercept", fields["intercept"]).reshape(-1)
    if biases.tolist() == [0]:  # scikit-learn's intercept_ with fit_intercept=False
        return np.zeros(function_count)
    if len(biases) != function_count:
        raise InputError(
            f"intercept has {len(biases)} entries, but the coefficients define {function_count} decision "
            "functions; give one for each"
        )
    return biases


def _parse_vector_classes(fields: Mapping[str, Any], class_count: int, vector_count: int) -> np.ndarray:
    if "n_support" not in fields:
        raise InputError(
            f"dual_coef has {class_count - 1} rows, as for {class_count} classes, so n_support is needed: "
            "the number of support vectors of each class"
        )
    sizes = inputs.validate_vector("n_support", fields["n_support"])
    if len(sizes) != class_count or sizes.sum() != vector_count or (sizes < 0).any() or (sizes % 1).any():
        raise InputError(
            f"n_support is {format_value(fields['n_support'])}; it must hold {class_count} counts that add "
            f"up to the {vector_count} support vectors"
        )
    return libsvm_layout.expand_class_sizes(sizes.astype(int))


def _parse_function_list(entries: Any, labels: tuple[Any, ...]) -> ExportedFunctions:
    """Return functions that each have their own arrays, and name their `positive` and `negative` class."""
    if not isinstance(entries, list) or not entries or not all(isinstance(item, Mapping) for item in entries):
        raise InputError(f"functions must be a list of objects, not {format_value(entries)}")
    functions = []
    vector_indices: dict[tuple[Any, ...], int] = {}
    for index, entry in enumerate(entries):
        try:
            function, vectors = _parse_function_entry(entry, labels)
        except InputError as error:
            raise InputError(f"functions[{index}]: {error}") from None
        if vectors is not None:
            function = function.replace(vector_indices=_register_vectors(vectors, vector_indices))
        functions.append(function)
    if len({function.coef is None for function in functions}) > 1:
        raise InputError("either all functions or none must have support_vectors")
    if len({np.shape(np.asarray(function.w)) for function in functions}) > 1:
        raise InputError("the functions differ in the length of w")
    if functions[0].coef is None:
        return ExportedFunctions(functions, None)
    return ExportedFunctions(functions, _parse_vectors([key[1:] for key in vector_indices], 0))


def _parse_function_entry(entry: Mapping[str, Any], labels: tuple[Any, ...]) -> tuple[DecisionFunction, Any]:
    fields = map_export_fields(entry).values
    functions, vectors = _parse_arrays(fields)
    if len(functions) != 1:
        raise InputError(f"holds {len(functions)} decision functions; give each its own entry")
    class_indices = {}
    for side in fields.keys() & {"positive", "negative"}:
        if fields[side] not in labels:
            raise InputError(f"{side} is {format_value(fields[side])}, which is not in classes")
        class_indices[side] = labels.index(fields[side])
    return functions[0].replace(**class_indices), vectors


def _register_vectors(vectors: Matrix, vector_indices: dict[tuple[Any, ...], int]) -> np.ndarray:
    """Return the shared index of each vector, and add new vectors to `vector_indices`.

    Equal vectors of one function are different training rows, so a key starts with the vector's occurrence.
    """
    occurrences: Counter[tuple[float, ...]] = Counter()
    indices = []
    for vector in map(tuple, inputs.to_dense(vectors).tolist()):
        indices.append(vector_indices.setdefault((occurrences[vector], *vector), len(vector_indices)))
        occurrences[vector] += 1
    return np.array(indices, dtype=int)
