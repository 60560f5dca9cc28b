"""The problem that `solve` and `crosscheck` define on a dataset.

Options override the defaults, which come from DATA if it is a problem document, and otherwise from LIBSVM.
"""

from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.cli.console import print_message
from svmqp.cli.datasets import DEFAULT_FORMULATION
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.multiclass import MulticlassSplit, split_multiclass
from svmqp.core.problem_options import ProblemOptions, get_problem_parameters
from svmqp.core.training_data import TrainingData
from svmqp.formats import Dataset

# With more classes than this, a class of a single row suggests that the targets are continuous.
_MAX_TYPICAL_CLASS_COUNT = 20


def build_problem(dataset: Dataset, options: ProblemOptions) -> Problem:
    """Return the single problem on `dataset`. Raise InputError if it has more than two classes."""
    parameters = _resolve_parameters(dataset, options)
    training = _build_training_data(dataset, parameters["formulation"])
    if len(training.classes) > 2:
        raise InputError(
            f"{dataset.source} has {len(training.classes):,} classes, but this command takes one problem; "
            "give the rows of two classes, or for regression --formulation epsilon-svr"
        )
    (subproblem,) = _split_training_data(training, parameters, options)
    return subproblem.problem


def split_dataset(dataset: Dataset, options: ProblemOptions) -> MulticlassSplit:
    """Return the subproblems on `dataset`: one, or with more than two classes one for each pair."""
    parameters = _resolve_parameters(dataset, options)
    training = _build_training_data(dataset, parameters["formulation"])
    _reject_regression_targets(training, has_explicit_formulation=options.formulation is not None)
    return _split_training_data(training, parameters, options)


def _split_training_data(
    training: TrainingData, parameters: dict[str, Any], options: ProblemOptions
) -> MulticlassSplit:
    return split_multiclass(training, parameters, "ovo", training.compute_class_weights(options.class_weight))


def _resolve_parameters(dataset: Dataset, options: ProblemOptions) -> dict[str, Any]:
    """Return the arguments of `Problem` except the data, and warn of kernel options that have no effect."""
    if dataset.problem is not None:
        defaults = get_problem_parameters(dataset.problem)
    elif dataset.precomputed:
        defaults = {"formulation": DEFAULT_FORMULATION, "kernel": kernels.Precomputed()}
    else:
        defaults = {"formulation": DEFAULT_FORMULATION, "kernel": kernels.RBF(dataset.default_gamma)}
    kernel_name = defaults["kernel"].name
    if options.kernel is not None:
        kernel_name = inputs.validate_choice("--kernel", options.kernel, kernels.KERNEL_CLASSES)
    unused_options = options.find_unused_kernel_options(kernel_name)
    for name in unused_options:
        print_message(f"--{name} has no effect on the {kernel_name} kernel")
    options = options.replace(**dict.fromkeys(unused_options)).with_numeric_gamma(dataset.X)
    formulation = options.formulation or defaults["formulation"]
    return options.merge_parameters(formulation, defaults, dataset.default_gamma)


def _build_training_data(dataset: Dataset, formulation: str) -> TrainingData:
    """Return `dataset` without copying X, which each `Problem` validates."""
    row_count = dataset.X.shape[0]
    if dataset.weights is None:
        weights = np.ones(row_count)
    else:
        weights = inputs.validate_weights("weights", dataset.weights, row_count)
    if FORMULATIONS[formulation].task == "classification" and dataset.y is not None:
        return TrainingData.from_labels(dataset.X, dataset.y, weights)
    return TrainingData.from_targets(dataset.X, dataset.y, weights)


def _reject_regression_targets(training: TrainingData, *, has_explicit_formulation: bool) -> None:
    """Raise InputError if the class labels look like regression targets."""
    class_count = len(training.classes)
    if class_count <= 2:
        return
    if any(isinstance(label, float) for label in training.classes):
        alternative = "write the classes as integers or strings"
    elif (
        not has_explicit_formulation
        and class_count > _MAX_TYPICAL_CLASS_COUNT
        and np.bincount(training.class_indices).min() == 1
    ):
        alternative = "--formulation c-svc if they are classes"
    else:
        return
    raise InputError(
        f"the target takes {class_count:,} values, as in regression; "
        f"give --formulation epsilon-svr, or {alternative}"
    )
