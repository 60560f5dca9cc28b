"""The outputs that the model would give with each known fault of a port."""

import copy
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray
from svmqp.core.results.deployed import PortFault
from svmqp.models.bound_model import SubproblemSolution
from svmqp.models.deployed import float32
from svmqp.models.deployed.compared_rows import ComparedRows
from svmqp.models.deployed.forms import ReferenceOutputs
from svmqp.models.deployed.limits import compute_target_map
from svmqp.models.deployed.reference import ReferenceBuilder, get_svm_rows
from svmqp.models.readers.estimator_types import is_svm
from svmqp.models.wrappers.estimator_runner import build_estimator_runner

# A variant is built only when it is tested. Building it raises an exception if the fault cannot occur.
type Variant = tuple[PortFault, Callable[[], ReferenceOutputs]]

# With each fault a port computes sign · (f + bias_factor · b).
_SIGN_AND_BIAS_FACTORS = {
    PortFault.SUBTRACTED_BIAS: (1, -2),
    PortFault.MISSING_BIAS: (1, -1),
    PortFault.NEGATED_VALUES: (-1, 0),
    PortFault.NEGATED_COEFFICIENTS: (-1, -2),
}
_SCALER_NAMES = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "Normalizer")


def iterate_variants(builder: ReferenceBuilder, reference: ReferenceOutputs) -> Iterator[Variant]:
    """Yield the variants of the model, whose own outputs are `reference`. A fault may have several."""
    model = builder.model
    f = reference.svm_values
    estimator = model.runner.estimator if model.runner is not None else None
    if f is not None:
        biases = np.array([part.solution.bias for part in model.parts])
        for fault, (sign, bias_factor) in _SIGN_AND_BIAS_FACTORS.items():
            yield fault, partial(builder.build_from_svm_values, sign * (f + bias_factor * biases))
        yield PortFault.MISSING_FEATURE_SCALING, partial(_evaluate_variant, builder, _evaluate_on_user_rows)
        if not builder.classes and compute_target_map(model) != (1.0, 0.0):
            scale, offset = compute_target_map(model)
            yield (
                PortFault.MISSING_TARGET_SCALING,
                partial(builder.build_from_svm_values, (f - offset) / scale),
            )
    if estimator is not None and not is_svm(estimator):
        yield from _iterate_wrapper_variants(builder, estimator, changes_svms=f is None)
    if model.runner is not None:
        yield PortFault.FLOAT32, partial(_run_on_float32_rows, builder)
    if f is not None:
        yield PortFault.FLOAT32, partial(_evaluate_variant, builder, _evaluate_with_float32_storage)
        yield PortFault.FLOAT32, partial(_evaluate_variant, builder, _evaluate_in_float32)


def relabel_outputs(reference: ReferenceOutputs, new_indices: np.ndarray) -> ReferenceOutputs:
    """Return `reference` with each class k renamed `new_indices[k]`, and with the same values."""
    assert reference.class_indices is not None
    old_indices = np.argsort(new_indices)
    variant = dataclasses.replace(reference, class_indices=new_indices[reference.class_indices])
    if reference.is_tied is not None:
        variant = dataclasses.replace(variant, is_tied=reference.is_tied[:, old_indices])
    if reference.is_reachable is not None:
        variant = dataclasses.replace(variant, is_reachable=reference.is_reachable[:, old_indices])
    return variant


def _iterate_wrapper_variants(
    builder: ReferenceBuilder, wrapper: Any, changes_svms: bool
) -> Iterator[Variant]:
    """Yield changed copies of a pipeline or another wrapper, which carries each fault to its own outputs."""
    rows = [row_set.model_rows for row_set in builder.row_sets]
    run = partial(_run_changed_copy, builder, wrapper, rows)
    yield PortFault.FLOAT32, partial(_run_with_float32_scalers, builder, wrapper)
    yield PortFault.MISSING_FEATURE_SCALING, partial(run, _disable_feature_scaler)
    if not builder.classes:
        yield PortFault.MISSING_TARGET_SCALING, partial(run, _disable_target_transformer)
    if changes_svms:
        for fault, (sign, bias_factor) in _SIGN_AND_BIAS_FACTORS.items():
            yield fault, partial(run, partial(_change_svm_values, sign, bias_factor))


def _run_changed_copy(
    builder: ReferenceBuilder, wrapper: Any, rows: Sequence[Any], change: Callable[[Any], None]
) -> ReferenceOutputs:
    """Return the outputs of a copy of `wrapper`, after `change` was applied to every object in it."""
    copies_by_id: dict[int, Any] = {}
    changed_wrapper = copy.deepcopy(wrapper, copies_by_id)
    for nested_object in copies_by_id.values():
        change(nested_object)
    return builder.build_from_runner(build_estimator_runner(changed_wrapper, rows[0]), rows)


def _disable_feature_scaler(step: Any) -> None:
    if type(step).__name__ in _SCALER_NAMES:
        step.transform = lambda X: X


def _disable_target_transformer(step: Any) -> None:
    if type(step).__name__ == "TransformedTargetRegressor":
        step.transformer_.inverse_transform = lambda y: y


def _change_svm_values(sign: int, bias_factor: int, svm: Any) -> None:
    if not (is_svm(svm) and hasattr(svm, "intercept_")):
        return
    method_name = "decision_function" if hasattr(svm, "decision_function") else "predict"
    method = getattr(svm, method_name)
    setattr(svm, method_name, lambda X: sign * (method(X) + bias_factor * svm.intercept_))


def _evaluate_variant(
    builder: ReferenceBuilder, evaluate: Callable[[SubproblemSolution, ComparedRows], FloatArray]
) -> ReferenceOutputs:
    return builder.build_from_svm_values(builder.evaluate_parts(evaluate))


def _evaluate_on_user_rows(part: SubproblemSolution, row_set: ComparedRows) -> FloatArray:
    return part.compute_decision_values(inputs.validate_matrix("X", row_set.user_rows)).f


def _evaluate_with_float32_storage(part: SubproblemSolution, row_set: ComparedRows) -> FloatArray:
    return float32.evaluate_rounded_function(part, get_svm_rows(part, row_set), np.float64)


def _evaluate_in_float32(part: SubproblemSolution, row_set: ComparedRows) -> FloatArray:
    return float32.evaluate_rounded_function(part, get_svm_rows(part, row_set), np.float32)


def _run_on_float32_rows(builder: ReferenceBuilder) -> ReferenceOutputs:
    assert builder.model.runner is not None
    rows = [float32.round_rows(row_set.model_rows) for row_set in builder.row_sets]
    return builder.build_from_runner(builder.model.runner, rows)


def _run_with_float32_scalers(builder: ReferenceBuilder, wrapper: Any) -> ReferenceOutputs:
    rows = [float32.round_rows(row_set.model_rows) for row_set in builder.row_sets]
    return _run_changed_copy(builder, wrapper, rows, _round_scaler)


def _round_scaler(step: Any) -> None:
    if type(step).__name__ not in _SCALER_NAMES:
        return
    for value in vars(step).values():
        if isinstance(value, np.ndarray) and value.dtype == np.float64:
            value[...] = value.astype(np.float32)
