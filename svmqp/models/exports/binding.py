"""`bind_export`: fill in what an exported model omits, and bind it to its training data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.results.binding import ExportNote
from svmqp.core.tolerance import SolverTolerance
from svmqp.core.training_data import TrainingData
from svmqp.formats.models.export import ExportedModel
from svmqp.formats.models.export_features import FeatureEncoder, normalize_level
from svmqp.models.binding import bind_model
from svmqp.models.bound_model import BoundModel
from svmqp.models.exports.scheme import select_scheme
from svmqp.models.raw_data import RawData
from svmqp.models.readers.linear_svm import is_dual_by_default, select_liblinear_stopping_rule
from svmqp.models.scaling import scale_targets

_PROBLEM_PARAMETERS = ("C", "epsilon", "nu", "loss", "bias", "bias_scale")
# The defaults of scikit-learn's estimators.
_KERNEL_SOLVER_TOL = 1e-3
_LINEAR_SOLVER_TOL = 1e-4
_LINEAR_SOLVER_CAP = "scikit-learn's max_iter, 1,000 by default"


def apply_recorded_preprocessing(model: ExportedModel, data: RawData) -> RawData:
    """Return the data as the SVM received it: with the model's columns, encoded and scaled."""
    data = data.replace(X=model.encoder.transform("X", data.X))
    if data.X_test is not None:
        data = data.replace(X_test=model.encoder.transform("X_test", data.X_test))
    if model.target_scaler is None:
        return data
    return scale_targets(data, model.target_scaler)


def bind_export(model: ExportedModel, data: RawData, options: ProblemOptions, name: str) -> BoundModel:
    """Return the bound model, for `data` from `apply_recorded_preprocessing`."""
    formulation = model.resolve_formulation(options, has_targets=data.y is not None)
    task = FORMULATIONS[formulation].task
    training = data.to_training_data(task)
    options = options.with_numeric_gamma(training.X)
    model = model.replace(task=task, recorded_options=model.recorded_options.with_numeric_gamma(training.X))
    inferred_scheme = None
    if task == "classification":
        labels = tuple(_find_label(label, training) for label in model.labels) or training.classes
        options = _apply_recorded_class_weight(model, labels, training, options)
        schemes = model.list_possible_schemes(len(labels))
        if len(schemes) > 1:
            candidates = {str(scheme): model.assign_classes(labels, scheme) for scheme in schemes}
            class_weights = training.compute_class_weights(options.class_weight)
            inferred_scheme = select_scheme(candidates, training, class_weights)
        model = model.assign_classes(labels, inferred_scheme or schemes[0])
    model = _complete_problem(model, formulation, training, options)
    bound_model = bind_model(
        model.replace(encoder=FeatureEncoder(), target_scaler=None), training, options, name
    )
    note = ExportNote(
        inferred_scheme=inferred_scheme,
        scales_features=model.encoder.scaler is not None,
        scales_targets=model.target_scaler is not None,
        unknown_keys=model.unknown_keys,
    )
    notes = () if note == ExportNote() else (note,)
    return bound_model.replace(binding_checks=(*bound_model.binding_checks, *notes))


def _find_label(label: Any, training: TrainingData) -> Any:
    """Return the class of y that a label of the export means, or else that label."""
    if training.find_class_index(label) is not None:
        return label
    level = normalize_level(label)
    return next((other for other in training.classes if normalize_level(other) == level), label)


def _apply_recorded_class_weight(
    model: ExportedModel, labels: tuple[Any, ...], training: TrainingData, options: ProblemOptions
) -> ProblemOptions:
    class_weight = model.recorded_options.class_weight
    if options.class_weight is not None or class_weight is None:
        return options
    if isinstance(class_weight, list | tuple | np.ndarray):  # scikit-learn's class_weight_
        weights = inputs.validate_vector("class_weight", class_weight, length=len(labels))
        class_weight = dict(zip(labels, weights.tolist(), strict=True))
    elif isinstance(class_weight, Mapping):
        class_weight = {_find_label(label, training): weight for label, weight in class_weight.items()}
    return options.replace(class_weight=class_weight)


def _complete_problem(
    model: ExportedModel, formulation: str, training: TrainingData, options: ProblemOptions
) -> ExportedModel:
    """Return the model with its kernel, its recorded parameters and the tolerance of its likely solver."""
    recorded = model.recorded_options
    parameters = {"formulation": formulation, "kernel": model.resolve_kernel(options)}
    parameters |= {
        name: value for name in _PROBLEM_PARAMETERS if (value := getattr(recorded, name)) is not None
    }
    merged_parameters = options.merge_parameters(formulation, parameters)
    is_liblinear = model.stored_vectors is None and (
        merged_parameters.get("loss") == "squared" or merged_parameters.get("bias", "free") != "free"
    )
    tolerance = _select_default_tolerance(model, merged_parameters, training, is_liblinear)
    return model.replace(
        parameters=parameters,
        omitted_parameters=("loss", "bias") if _is_liblinear_possible(model, formulation) else (),
        balances_by_sample_weight=is_liblinear,
        tolerance=SolverTolerance(
            tolerance.tol if recorded.tol is None else recorded.tol,
            recorded.precision or tolerance.precision,
            tolerance.promise.replace(coef_step=recorded.coef_step or 0.0),
        ),
    )


def _is_liblinear_possible(model: ExportedModel, formulation: str) -> bool:
    """Return whether LinearSVC or LinearSVR may have fitted the model. Their defaults are not `Problem`'s."""
    if model.stored_vectors is not None or "nu" in FORMULATIONS[formulation].parameters:
        return False
    if len(model.functions) > 1:
        return model.functions[0].negative is None
    return model.recorded_options.kernel is None


def _select_default_tolerance(
    model: ExportedModel, parameters: Mapping[str, Any], training: TrainingData, is_liblinear: bool
) -> SolverTolerance:
    promise = model.tolerance.promise
    if not is_liblinear:
        # A writer that rounds the coefficients also rounds gamma.
        promise = promise.replace(kernel_roundoff=promise.coef_roundoff)
        return SolverTolerance(_KERNEL_SOLVER_TOL, "float32-kernel", promise)
    is_dual = model.is_dual
    if is_dual is None:
        is_dual = is_dual_by_default(parameters.get("loss", "linear"), training)
    promise = promise.replace(stopping=select_liblinear_stopping_rule(is_dual, bool(training.classes)))
    if is_dual:
        promise = promise.replace(cap=_LINEAR_SOLVER_CAP)
    return SolverTolerance(_LINEAR_SOLVER_TOL, "float64", promise)
