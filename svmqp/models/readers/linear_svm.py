"""The fitted attributes of LinearSVC, LinearSVR and the SGD estimators, and the problems that they solve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.core.training_data import TrainingData
from svmqp.models.readers.estimator_types import ESTIMATOR_FORMULATIONS, SGD_FORMULATIONS, SVM_LOSSES
from svmqp.models.readers.fitted_classes import find_fitted_class_indices


def read_linear_svm(
    estimator: Any, estimator_type: str, labels: tuple[Any, ...], training: TrainingData
) -> DecisionModel:
    """Return the estimator's problem and functions. The arguments are as in `read_estimator`."""
    formulation = ESTIMATOR_FORMULATIONS[estimator_type]
    training_class_indices = training.match_model_labels(labels) if labels else []
    unsupported_option = _describe_unsupported_option(estimator, estimator_type)
    if unsupported_option is not None:
        raise InputError(f"svmqp cannot verify a {type(estimator).__name__} with {unsupported_option}")
    parameters = _read_parameters(estimator, estimator_type, training)
    value_scale = compute_value_scale(estimator, estimator_type, training)
    stopping_rule = _read_stopping_rule(estimator, estimator_type, training)
    return DecisionModel(
        tool=Tool.ESTIMATOR,
        task=formulation.task,
        parameters={"formulation": formulation.name, "kernel": kernels.Linear(), **parameters},
        functions=_read_functions(estimator, training, training_class_indices, value_scale),
        labels=labels,
        tolerance=SolverTolerance(promise=Promise(stopping=stopping_rule)),
    )


def compute_value_scale(estimator: Any, estimator_type: str, training: TrainingData) -> float:
    """Return the factor that turns the estimator's f into the f of the equivalent `Problem`."""
    if estimator_type == "SGDOneClassSVM":
        # SGD minimises ν (½‖w‖² − ρ) + Σ s ξ / n, the one-class problem with w and ρ divided by ν n.
        return estimator.nu * training.n
    return 1.0


def select_liblinear_stopping_rule(is_dual: bool, is_classifier: bool) -> str:
    """Return what `tol` bounds in the LIBLINEAR solver that scikit-learn runs."""
    if not is_dual:
        return "gradient"
    if is_classifier:
        return "projected-gradient"
    return "violation-sum"


def is_dual_by_default(loss: str, training: TrainingData) -> bool:
    """Return whether scikit-learn's dual="auto" selects a dual solver. `loss` is as in `Problem`."""
    return loss != "squared" or training.n < training.X.shape[1]


def _describe_unsupported_option(estimator: Any, estimator_type: str) -> str | None:
    """Return the first option with which the estimator solves none of the formulations."""
    if getattr(estimator, "multi_class", "ovr") != "ovr":
        return "the Crammer-Singer loss; it supports multi_class='ovr'"
    if getattr(estimator, "penalty", "l2") != "l2" or getattr(estimator, "alpha", 1) == 0:
        return "the L1 penalty or no penalty; it supports penalty='l2'"
    if estimator.loss not in SVM_LOSSES:
        return f"the loss {estimator.loss!r}; it supports {', '.join(SVM_LOSSES)}"
    if getattr(estimator, "early_stopping", False):
        return "early_stopping, which excludes rows from training without recording which"
    if getattr(estimator, "learning_rate", "") in ("pa1", "pa2"):
        return "a passive-aggressive learning_rate"
    if estimator_type == "SGDOneClassSVM" and not estimator.fit_intercept:
        return "fit_intercept=False, which fixes ρ"
    return None


def _read_parameters(estimator: Any, estimator_type: str, training: TrainingData) -> dict[str, Any]:
    """Return the arguments of `Problem` other than the formulation and the kernel."""
    if estimator_type == "SGDOneClassSVM":
        return {"nu": compute_value_scale(estimator, estimator_type, training) / training.weights.sum()}
    parameters: dict[str, Any] = {"loss": SVM_LOSSES[estimator.loss]}
    if not training.classes:
        parameters["epsilon"] = estimator.epsilon
    if estimator_type in SGD_FORMULATIONS:
        # SGD minimises α ½‖w‖² plus the mean loss.
        parameters["C"] = 1 / (estimator.alpha * training.n)
    else:
        parameters["C"] = estimator.C
    if not estimator.fit_intercept:
        return parameters | {"bias": "none"}
    if estimator_type in SGD_FORMULATIONS:
        return parameters | {"bias": "free"}
    return parameters | {"bias": "penalised", "bias_scale": estimator.intercept_scaling}


def _read_stopping_rule(estimator: Any, estimator_type: str, training: TrainingData) -> str:
    if estimator_type in SGD_FORMULATIONS:
        return "none"
    is_dual = getattr(estimator, "dual", "auto")
    if is_dual == "auto":
        is_dual = is_dual_by_default(SVM_LOSSES[estimator.loss], training)
    return select_liblinear_stopping_rule(bool(is_dual), bool(training.classes))


def _read_functions(
    estimator: Any, training: TrainingData, training_class_indices: Sequence[int], value_scale: float
) -> list[DecisionFunction]:
    w = value_scale * np.atleast_2d(inputs.to_float_array("coef_", inputs.to_dense(estimator.coef_)))
    intercept = -estimator.offset_ if hasattr(estimator, "offset_") else estimator.intercept_
    biases = value_scale * inputs.to_float_array("intercept_", intercept).reshape(-1)
    fitted_class_indices = find_fitted_class_indices(
        training, training_class_indices, len(w) >= len(training_class_indices)
    )
    function_count = len(fitted_class_indices) if len(fitted_class_indices) > 2 else 1
    if len(w) != function_count or len(biases) not in (1, function_count):
        raise InputError(
            f"coef_ has {len(w)} rows and intercept_ has {len(biases)} entries, which does not match "
            f"{len(training_class_indices)} classes; if the estimator was fitted with sample_weight, "
            "give it too"
        )
    # Without an intercept, `intercept_` is a single 0.
    biases = np.broadcast_to(biases, function_count)
    if function_count > 1:
        return [
            DecisionFunction(w=w[row], bias=biases[row], positive=class_index)
            for row, class_index in enumerate(fitted_class_indices)
        ]
    if len(fitted_class_indices) == 2:
        negative, positive = fitted_class_indices
        return [DecisionFunction(w=w[0], bias=biases[0], positive=positive, negative=negative)]
    return [DecisionFunction(w=w[0], bias=biases[0])]
