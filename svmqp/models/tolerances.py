"""The accuracy to which a model is held, given the caller's options and what the data shows about its fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.inputs import Matrix
from svmqp.core.decision_model import DecisionModel, Tool
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.models.alignment import Alignment
from svmqp.models.readers.linear_svm import is_dual_by_default, select_liblinear_stopping_rule

# LIBSVM stops after 10⁷ iterations. Each moves a multiplier by about 1 / K(x, x), so a fit takes at most a
# few times Σ |coef| K(x, x) iterations. If that sum exceeds this threshold, it may have reached the limit.
_LIBSVM_ITERATION_THRESHOLD = 1e6


def resolve_tolerance(
    alignment: Alignment, parameters: Mapping[str, Any], options: ProblemOptions
) -> SolverTolerance:
    """Return the tolerance of every subproblem. `parameters` are the keyword arguments of `Problem`."""
    model_tolerance = alignment.model.tolerance
    tol = options.tol
    if tol is None:
        tol = inputs.validate_number("the model's tol", model_tolerance.tol, minimum=0)
    precision = options.precision or model_tolerance.precision
    promise = _resolve_promise(alignment, parameters)
    if options.coef_step is not None:
        promise = promise.replace(coef_step=options.coef_step)
    return SolverTolerance(tol, precision, promise)


def _resolve_promise(alignment: Alignment, parameters: Mapping[str, Any]) -> Promise:
    model = alignment.model
    promise = model.tolerance.promise
    feature_roundoff = _compute_feature_roundoff(alignment)
    if feature_roundoff > promise.feature_roundoff:
        promise = promise.replace(feature_roundoff=feature_roundoff)
    if model.tool is Tool.LIBSVM and alignment.matches is not None:
        if (
            _estimate_libsvm_iterations(model, parameters["kernel"], alignment.training.X)
            > _LIBSVM_ITERATION_THRESHOLD
        ):
            return promise.replace(cap="LIBSVM's 10,000,000 iterations", cap_is_fixed=True)
    elif model.tool is Tool.ONNX and "loss" in model.omitted_parameters:
        # A linear ONNX model. Its solver is taken to be scikit-learn's default for the given loss.
        is_dual = is_dual_by_default(parameters.get("loss", "linear"), alignment.training)
        stopping_rule = select_liblinear_stopping_rule(is_dual, bool(model.labels))
        return promise.replace(stopping=stopping_rule)
    return promise


def _compute_feature_roundoff(alignment: Alignment) -> float:
    """Return the relative difference between the training data and the rows that the solver received."""
    roundoffs = [alignment.training.feature_roundoff]
    if alignment.matches is not None:
        roundoffs.append(alignment.matches.match_error)
    return max(roundoffs)


@np.errstate(all="ignore")  # the coefficients may be infinite, which the verification reports
def _estimate_libsvm_iterations(model: DecisionModel, kernel: kernels.Kernel, X: Matrix) -> float:
    """Return the largest Σ |coef| of any function, times the largest K(x, x)."""
    coef_sum = max(np.abs(np.asarray(function.coef)).sum() for function in model.functions)
    diagonal = X.diagonal() if isinstance(kernel, kernels.Precomputed) else kernel.compute_diagonal(X)
    return coef_sum * np.abs(diagonal).max()
