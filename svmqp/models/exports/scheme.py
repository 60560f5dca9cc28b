"""Decide whether three rows of w are the one-vs-rest or the one-vs-one functions of three classes.

The decision does not test for optimality. It uses a necessary condition: f = 0 has a loss of 1 at every row
and no penalty, so an optimum has a mean hinge loss of at most 1 (at most ν for nu-SVC), for every C, loss
and kind of bias. A scheme under which a function exceeds that cannot be the scheme of a correct model.
"""

from collections.abc import Mapping

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core.decision_model import renumber_classes
from svmqp.core.multiclass import build_subproblem
from svmqp.core.training_data import TrainingData
from svmqp.formats.models.export import ExportedModel
from svmqp.kernels import Linear

# The margin above 1 allows for a solver's tolerance.
_MAX_MEAN_LOSS = 1.05


def select_scheme(
    models: Mapping[str, ExportedModel], training: TrainingData, class_weights: FloatArray | None
) -> str:
    """Return the only scheme whose model can be correct, or if there is none, the one with the least loss.

    `models` holds the same functions under each scheme. Raise InputError if several can be correct.
    """
    losses = {
        scheme: _compute_mean_losses(model, training, class_weights) for scheme, model in models.items()
    }
    possible_schemes = [scheme for scheme in models if losses[scheme].max() <= _MAX_MEAN_LOSS]
    if len(possible_schemes) > 1:
        raise InputError(
            "with 3 classes, the 3 rows of coef_ may be one-vs-rest (LinearSVC) or one-vs-one (SVC), and the "
            'data allows both; give {"coef_": ..., "intercept_": ..., "multi_class": "ovr"}, or "ovo"'
        )
    return min(possible_schemes or models, key=lambda scheme: losses[scheme].sum())


@np.errstate(all="ignore")
def _compute_mean_losses(
    model: ExportedModel, training: TrainingData, class_weights: FloatArray | None
) -> FloatArray:
    """Return each function's mean hinge loss, with the weights of its binary problem."""
    values = model.compute_values(training.X)
    functions = renumber_classes(model.functions, training.match_model_labels(model.labels))
    parameters = {"formulation": "c-svc", "kernel": Linear()}
    losses = []
    for function, f in zip(functions, values.T, strict=True):
        subproblem = build_subproblem(
            training, parameters, function.positive, function.negative, class_weights
        )
        problem = subproblem.problem
        row_losses = np.maximum(1 - problem.y * f[subproblem.rows], 0)
        losses.append(np.average(row_losses, weights=problem.weights))
    return np.array(losses)
