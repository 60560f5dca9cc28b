"""What the adapters of LIBSVM, LIBLINEAR and OpenCV share: options, rows and the reading of a model."""

import importlib
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import kernels
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.core.promise import Promise
from svmqp.harness.adapters.model_evaluator import ModelEvaluator
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import SolverResult
from svmqp.models.bound_model import BoundModel

TOOL_FEATURES = ("integer-labels", "class-weights", "points", "multiclass")
_PARAMETER_FLAGS = {"C": "-c", "epsilon": "-p", "nu": "-n"}


def import_binding(module_name: str, distribution: str) -> Any:
    """Import a tool's Python binding. Raise InputError, naming `distribution`, if it is not installed."""
    try:
        return importlib.import_module(module_name)
    except ImportError:
        package_name = module_name.partition(".")[0]
        raise InputError(f"{package_name} is not installed; pip install {distribution}") from None


def get_class_weights(problem: Problem, fit_options: FitOptions) -> dict[Any, float] | None:
    """Return the problem's weights by class, or None if all are 1.

    The tools have no weights for rows, and class weights only in C-SVC.
    """
    if problem.formulation != "c-svc" or (problem.weights == 1).all():
        return None
    labels = fit_options.get_labels(problem)
    return {label: float(problem.weights[labels == label].max()) for label in np.unique(labels).tolist()}


def build_common_flags(problem: Problem, fit_options: FitOptions, tol: float) -> dict[str, float]:
    """Return the values of the command-line flags that LIBSVM and LIBLINEAR have in common."""
    flags = {"-e": tol}
    for name, value in problem.parameters.items():
        flags[_PARAMETER_FLAGS[name]] = value
    for label, weight in (get_class_weights(problem, fit_options) or {}).items():
        flags[f"-w{label}"] = weight
    return flags


def format_flags(flags: Mapping[str, float]) -> list[str]:
    return [argument for flag, value in flags.items() for argument in (flag, repr(value))]


def convert_to_libsvm_rows(X: Matrix, problem: Problem) -> list[dict[int, float]]:
    """Return each row as a mapping from feature index, counted from 1, to value.

    With a precomputed kernel, index 0 holds the row's serial number.
    """
    if isinstance(problem.kernel, kernels.Precomputed):
        return [dict(enumerate([serial, *row])) for serial, row in enumerate(X.tolist(), start=1)]
    csr = sparse.csr_array(X)
    indices = (csr.indices + 1).tolist()
    values = csr.data.tolist()
    return [
        dict(zip(indices[start:stop], values[start:stop], strict=True))
        for start, stop in itertools.pairwise(csr.indptr)
    ]


def wrap_joint_predictor(
    problem: Problem, fit_options: FitOptions, predict: Callable[[Matrix], tuple[FloatArray, FloatArray]]
) -> ModelEvaluator:
    """Return the model whose `predict` returns the decision values and the labels together."""
    if problem.is_regression:
        return ModelEvaluator(problem, fit_options, predict_values=lambda X: predict(X)[0])
    return ModelEvaluator(
        problem, fit_options, predict_values=lambda X: predict(X)[0], predict_labels=lambda X: predict(X)[1]
    )


def bind_tool_model(evaluator: ModelEvaluator, model: Any, tol: float | None = None) -> BoundModel:
    """Read a tool's model object or model file as an answer to the problem of `evaluator`."""
    class_weights = get_class_weights(evaluator.problem, evaluator.fit_options)
    return evaluator.bind_coefficients(model, tol=tol, class_weight=class_weights)


def build_logged_result(
    evaluator: ModelEvaluator, model: BoundModel, promise: Promise, reached_cap_name: str | None
) -> SolverResult:
    """Return the result of a tool whose log shows whether it reached its fixed iteration cap.

    `reached_cap_name` is None if the cap was not reached. No cap can then explain a wrong answer, so
    the cap that the model's reader had to assume is removed from `promise`.
    """
    if reached_cap_name is None:
        return evaluator.build_bound_result(
            model, promise.replace(cap="", cap_is_fixed=False), converged=None
        )
    return evaluator.build_bound_result(
        model, promise.replace(cap=reached_cap_name, cap_is_fixed=True), converged=False
    )
