"""The files that `svmqp solve` writes besides its reports."""

from pathlib import Path
from typing import Any

from svmqp import kernels
from svmqp.base.file_output import remove_file
from svmqp.cli.console import print_message
from svmqp.cli.options import RunOptionGroup
from svmqp.cli.output import log_written_file
from svmqp.core.decision_model import DecisionModel
from svmqp.core.decision_rule import shift_exported_bias
from svmqp.core.libsvm_layout import build_kernel_model, build_linear_model
from svmqp.formats import Dataset, write_json
from svmqp.formats.coefficients import write_answer
from svmqp.formats.libsvm_model import write_libsvm_model
from svmqp.reference.fitted_model import FittedModel
from svmqp.reference.optimum import Optimum

_NO_SOLUTION_REASON = "there is no solution"


def write_certificate_file(path: Path, optimum: Optimum, run_group: RunOptionGroup) -> None:
    write_json(path, optimum.certificate())
    log_written_file(path, run_group)


def write_solution_file(
    path: Path, optimum: Optimum, dataset: Dataset, class_weight: Any, run_group: RunOptionGroup
) -> None:
    """Write the solution with its problem, in which `class_weight` stays separate from the sample weights."""
    if optimum.solution is None:
        _skip_file(path, _NO_SOLUTION_REASON)
        return
    write_answer(path, optimum.solution, optimum.problem.replace(weights=dataset.weights), class_weight)
    log_written_file(path, run_group)


def write_model_file(path: Path, model: FittedModel, dataset: Dataset, run_group: RunOptionGroup) -> None:
    """Write `model` in LIBSVM's format, and print its class numbers if they are not the labels."""
    if model.export_refusal is not None:
        _skip_file(path, model.export_refusal)
        return
    number_by_label = write_libsvm_model(path, _build_decision_model(model, dataset), dataset.first_index)
    log_written_file(path, run_group)
    if model.export_warning is not None:
        print_message(f"in {path}, {model.export_warning}")
    if any(label != number for label, number in number_by_label.items()):
        numbering = ", ".join(f"{number} is {label!r}" for label, number in number_by_label.items())
        print_message(f"LIBSVM's labels are integers, so in {path} {numbering}")


def _build_decision_model(model: FittedModel, dataset: Dataset) -> DecisionModel:
    formulation = model.split.parameters["formulation"]
    kernel = model.split.parameters["kernel"]
    labels = model.split.training.classes
    biases = model.build_biases()
    if formulation == "one-class":
        biases = shift_exported_bias(biases, model.functions[0].boundary_width)
    if model.requires_w:
        return build_linear_model(formulation, model.build_weight_matrix(), biases, labels)
    support = model.find_support_vectors()
    if not isinstance(kernel, kernels.Precomputed):
        vectors = dataset.X[support.rows]
    elif dataset.serial_numbers is None:
        vectors = support.rows + 1
    else:
        vectors = dataset.serial_numbers[support.rows]
    class_sizes = support.class_sizes.tolist()
    return build_kernel_model(formulation, kernel, vectors, support.dual_coef, biases, labels, class_sizes)


def _skip_file(path: Path, reason: str) -> None:
    """Remove the file of an earlier run, which would be mistaken for this run's result, and say why."""
    if remove_file(path):
        print_message(f"did not write {path}, and removed the earlier file: {reason}")
    else:
        print_message(f"did not write {path}: {reason}")
