"""`parse_export`: from the keys of a dict, JSON or npz to an `ExportedModel`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value
from svmqp.core.decision_model import DecisionFunction, Tool
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.digits import infer_storage_promise
from svmqp.formats.models.export import KERNEL_PARAMETERS, ExportedModel, get_kernel_name
from svmqp.formats.models.export_features import parse_encoder, parse_scaler
from svmqp.formats.models.export_fields import map_export_fields
from svmqp.formats.models.export_functions import parse_functions

_KERNEL_ALIASES = {"radial": "rbf", "gaussian": "rbf", "polynomial": "poly"}
_LOSSES = {
    **dict.fromkeys(("linear", "hinge", "epsilon-insensitive"), "linear"),
    **dict.fromkeys(("squared", "squared-hinge", "squared-epsilon-insensitive"), "squared"),
}


def parse_export(document: Mapping[Any, Any]) -> ExportedModel:
    """Return the model in a mapping for which `is_export` is true."""
    fields, unknown_keys = map_export_fields(document)
    labels = _parse_labels(fields)
    functions, vectors = parse_functions(fields, labels)
    if inputs.to_float_array("fit_status", fields.get("fit_status", 0)).any():
        functions = [function.replace(converged=False) for function in functions]
    options = _parse_options(fields, labels)
    model = ExportedModel(
        tool=Tool.EXPORT,
        task=_infer_task(options, functions, labels),
        parameters={},
        functions=functions,
        labels=labels,
        stored_vectors=vectors,
        tolerance=SolverTolerance(promise=infer_storage_promise(_collect_numbers(functions))),
        recorded_options=options,
        scheme=_parse_scheme(fields),
        is_dual=fields["dual"] if isinstance(fields.get("dual"), bool) else None,
        encoder=parse_encoder(fields),
        target_scaler=parse_scaler(fields, "y"),
        target_name=str(fields.get("target", "")),
        tool_name=str(fields.get("tool", "")),
        unknown_keys=unknown_keys,
    )
    if model.target_scaler is not None and model.task != "regression":
        raise InputError('y_center and y_scale need the formulation "epsilon-svr" or "nu-svr"')
    with suppress(InputError):  # the options of `verify_model` may complete the kernel
        model = model.replace(parameters={"kernel": model.resolve_kernel(ProblemOptions())})
    schemes = model.list_possible_schemes(len(labels))
    if labels and len(schemes) == 1:
        return model.assign_classes(labels, schemes[0])
    return model


def _parse_labels(fields: Mapping[str, Any]) -> tuple[Any, ...]:
    if "classes" not in fields:
        return ()
    labels = np.asarray(fields["classes"], dtype=object).ravel().tolist()
    is_scalar = all(isinstance(label, str | int | float | np.generic) for label in labels)
    if not is_scalar or len(labels) < 2 or len(set(labels)) != len(labels):
        raise InputError(f"classes must list two or more distinct labels, not {format_value(labels)}")
    return tuple(labels)


def _parse_scheme(fields: Mapping[str, Any]) -> str | None:
    if "multi_class" not in fields:
        return None
    return inputs.validate_choice("multi_class", fields["multi_class"], ("ovr", "ovo"))


def _parse_options(fields: Mapping[str, Any], labels: tuple[Any, ...]) -> ProblemOptions:
    inputs.validate_choice("penalty", fields.get("penalty", "l2"), ("l2",))
    options = {
        name: fields[name]
        for name in ("formulation", *KERNEL_PARAMETERS, "tol", "precision", "coef_step")
        if name in fields
    }
    # `vars(estimator)` has 0 for the parameters that the estimator's formulation lacks.
    for name in ("C", "nu"):
        if name in fields and inputs.to_float_array(name, fields[name]).any():
            options[name] = fields[name]
    if "epsilon" in fields and not labels:
        options["epsilon"] = fields["epsilon"]
    if "kernel" in fields:
        options["kernel"] = _parse_kernel(fields["kernel"])
    if "loss" in fields:
        options["loss"] = _LOSSES[inputs.validate_choice("loss", fields["loss"], _LOSSES)]
    if fields.get("fit_intercept") is False:
        options["bias"] = "none"
    elif "intercept_scaling" in fields:
        options |= {"bias": "penalised", "bias_scale": fields["intercept_scaling"]}
    if "class_weight" in fields:
        options["class_weight"] = fields["class_weight"]
    return ProblemOptions(**options)


def _parse_kernel(kernel: Any) -> Any:
    if isinstance(kernel, str):
        kernel = _KERNEL_ALIASES.get(kernel.casefold(), kernel)
    if get_kernel_name(kernel) == "precomputed":
        raise InputError(
            "a model of a precomputed kernel has no support_vectors; give only coef, with one entry for each "
            "training row, and bias"
        )
    return kernel


def _infer_task(
    options: ProblemOptions, functions: list[DecisionFunction], labels: tuple[Any, ...]
) -> str | None:
    is_classifier = bool(labels) or len(functions) > 1
    if options.formulation is None:
        return "classification" if is_classifier else None
    task = FORMULATIONS[options.formulation].task
    if is_classifier and task != "classification":
        raise InputError(f"formulation is {options.formulation}, but it has classes or several functions")
    return task


def _collect_numbers(functions: list[DecisionFunction]) -> FloatArray:
    fields = [field for function in functions for field in (function.coef, function.w, function.bias)]
    return np.hstack([field for field in fields if field is not None])
