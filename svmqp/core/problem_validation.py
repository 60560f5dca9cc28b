"""Validation of the arguments of `Problem`."""

import math
from typing import Any

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.formulations import BIASES, LOSSES, Formulation
from svmqp.core.labels import encode_binary_labels

# Relative to the largest entry. It is far above float32 rounding, and far below the asymmetry of a matrix
# that is not a Gram matrix.
_MAX_ASYMMETRY = 1e-5
# The value of a parameter in a formulation that does not have it.
_NEUTRAL_PARAMETERS = {"C": 1.0, "epsilon": 0.0, "nu": 0.0}


def validate_targets(
    formulation: Formulation, y: Any, row_count: int
) -> tuple[FloatArray, tuple[Any, Any] | None]:
    """Return `Problem.y` and `Problem.classes`."""
    if formulation.task == "one-class":
        return inputs.to_float_array("y", np.ones(row_count)), None
    if y is None:
        raise InputError(f"{formulation.name} needs y, one value for each row of X")
    if formulation.task == "regression":
        return inputs.validate_vector("y", y, length=row_count), None
    return encode_binary_labels(y, row_count)


def validate_row_weights(weights: Any, y: FloatArray, classes: tuple[Any, Any] | None) -> FloatArray:
    """Return the weights, by default ones. Each class needs a row of positive weight."""
    if weights is None:
        return inputs.to_float_array("weights", np.ones(len(y)))
    weights = inputs.validate_weights("weights", weights, len(y))
    if classes is not None:
        for sign, label in zip((-1, 1), classes, strict=True):
            if not weights[y == sign].any():
                raise InputError(
                    f"weights are zero for every row of class {label!r}, which leaves only one class"
                )
    return weights


def validate_parameters(formulation: Formulation, **arguments: Any) -> dict[str, float]:
    """Return C, epsilon and nu. An argument that is None takes its default."""
    parameters = {**_NEUTRAL_PARAMETERS, **formulation.parameters}
    for name, value in arguments.items():
        if value is not None:
            parameters[name] = _validate_parameter(formulation, name, value)
    if parameters["nu"] > 1:
        raise InputError(f"nu is a fraction of the rows and must be at most 1, not {parameters['nu']!r}")
    return parameters


def _validate_parameter(formulation: Formulation, name: str, value: Any) -> float:
    if name not in formulation.parameters:
        raise InputError(
            f"{formulation.name} has no {name}; its parameters are {' and '.join(formulation.parameters)}"
        )
    if name == "C" and str(value).lower() in ("inf", "infinity"):
        if not formulation.has_variants:
            raise InputError(f"C must be finite for {formulation.name}; for a hard tube use epsilon-svr")
        return math.inf
    if name == "epsilon":
        return inputs.validate_number(name, value, minimum=0)
    return inputs.validate_number(name, value, greater_than=0)


def validate_variant(formulation: Formulation, loss: Any, bias: Any, bias_scale: Any) -> dict[str, Any]:
    """Return loss, bias and bias_scale. bias_scale is 1 unless the bias is penalised."""
    loss = inputs.validate_choice("loss", loss, LOSSES)
    if str(bias).lower() == "penalized":
        bias = "penalised"
    bias = inputs.validate_choice("bias", bias, BIASES)
    bias_scale = inputs.validate_number("bias_scale", bias_scale, greater_than=0)
    if not formulation.has_variants and (loss, bias) != ("linear", "free"):
        raise InputError(
            f"{formulation.name} has only the linear loss and a free bias; use c-svc or epsilon-svr"
        )
    if bias != "penalised":
        bias_scale = 1.0
    return {"loss": loss, "bias": bias, "bias_scale": bias_scale}


def enforce_gram_limit(row_count: int) -> None:
    limits.enforce_limit("rows of a stored Gram matrix", row_count, limits.MAX_STORED_GRAM_ROWS)


def symmetrize_gram(name: str, gram: Matrix) -> FloatArray:
    """Return the mean of a Gram matrix and its transpose, which may differ only by rounding."""
    if gram.shape[0] != gram.shape[1]:
        raise InputError(f"{name} must be a square Gram matrix for this kernel, but has shape {gram.shape}")
    enforce_gram_limit(gram.shape[0])
    gram = inputs.to_dense(gram)
    if not np.array_equal(gram, gram.T):
        half_gram = gram / 2
        asymmetry = np.abs(half_gram - half_gram.T)
        if asymmetry.max() > _MAX_ASYMMETRY * np.abs(half_gram).max():
            row, column = divmod(int(asymmetry.argmax()), len(gram))
            raise InputError(
                f"{name} must be a symmetric Gram matrix, but row {row}, column {column} holds "
                f"{gram[row, column]} and row {column}, column {row} holds {gram[column, row]}"
            )
        gram = half_gram + half_gram.T
    gram.flags.writeable = False
    return gram
