"""An exported model: the attributes of a fitted SVM, as a dict, JSON or npz."""

import dataclasses
from collections.abc import Sequence
from typing import Any, override

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Scaler
from svmqp.core.multiclass import list_class_pairs
from svmqp.core.problem_options import ProblemOptions
from svmqp.formats.models.export_features import FeatureEncoder

KERNEL_PARAMETERS = ("gamma", "coef0", "degree")


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ExportedModel(DecisionModel):
    """A model that a user wrote out, and that may omit its kernel, its classes and its task.

    Attributes
    ----------
    recorded_options : ProblemOptions
        What the export records about its problem and solver.
    scheme : str or None
        "ovo" or "ovr", if the export says which of them its rows of w are.
    is_dual : bool or None
        scikit-learn's parameter `dual`, if it is recorded and is not "auto".
    encoder : FeatureEncoder
        Converts raw rows to the input of the decision functions.
    target_scaler : Scaler or None
        The transformation of the regression targets before training.
    target_name, tool_name : str
        The target's column and the tool that fitted the model, if they are recorded.
    unknown_keys : tuple of str
        The keys that were not used.
    """

    recorded_options: ProblemOptions
    scheme: str | None = None
    is_dual: bool | None = None
    encoder: FeatureEncoder
    target_scaler: Scaler | None = None
    target_name: str = ""
    tool_name: str = ""
    unknown_keys: tuple[str, ...] = ()

    @override
    def decision_function(self, X: Any) -> FloatArray:
        if "kernel" not in self.parameters:
            raise InputError("the model does not record its kernel and every parameter of it; add them")
        return super().decision_function(self.encoder.transform("X", X))

    @override
    def predict_from_values(self, values: FloatArray) -> np.ndarray:
        if self.task is None or (self.task == "classification" and not self.has_class_pairs):
            raise InputError("the model cannot predict without classes and multi_class, or formulation")
        predictions = super().predict_from_values(values)
        if self.target_scaler is None:
            return predictions
        return predictions / self.target_scaler.scale + self.target_scaler.offset

    @property
    def has_class_pairs(self) -> bool:
        """Whether the labels are known, and each function has its classes."""
        return bool(self.labels) and self.functions[0].positive is not None

    def resolve_formulation(self, options: ProblemOptions, has_targets: bool) -> str:
        """Return the formulation that the options and the export's own parameters imply together."""
        recorded = self.recorded_options
        if options.nu is None and options.epsilon is None:
            # `vars(estimator)` has epsilon=0 for every formulation but epsilon-SVR, where it may also be 0.
            options = options.replace(nu=recorded.nu, epsilon=None if recorded.nu else recorded.epsilon)
        if options.C is None:
            options = options.replace(C=recorded.C)
        if options.nu is not None and options.C is None and self._has_one_class_signs():
            has_targets = False
        return options.resolve_formulation(recorded.formulation, self.task, has_targets)

    def _has_one_class_signs(self) -> bool:
        """Return whether the multipliers are all positive. Those of nu-SVC sum to 0."""
        coef = self.functions[0].coef
        return coef is not None and bool((coef >= 0).all())

    def resolve_kernel(self, options: ProblemOptions) -> kernels.Kernel:
        """Return the kernel with which the model predicts: as recorded, with the rest from `options`."""
        if self.stored_vectors is None:
            return kernels.Linear()
        recorded = self.recorded_options
        kernel = options.kernel
        if recorded.kernel is not None and get_kernel_name(recorded.kernel) != get_kernel_name(kernel):
            kernel = recorded.kernel
        if kernel is None:
            return options.merge_kernel(None)
        kernel_class = kernels.KERNEL_CLASSES.get(get_kernel_name(kernel) or "")
        parameters = {
            name: getattr(options if getattr(recorded, name) is None else recorded, name)
            for name in KERNEL_PARAMETERS
            if kernel_class is not None and name in kernel_class.parameters
        }
        return ProblemOptions(kernel=kernel, **parameters).merge_kernel(None)

    def assign_classes(self, labels: tuple[Any, ...], scheme: str | None) -> ExportedModel:
        """Return the model with these labels, and with scikit-learn's order and signs of the functions."""
        functions = self.functions
        if functions[0].positive is None:
            pairs = list_class_pairs(len(labels), scheme or "ovo", first_is_positive=True)
            if len(labels) == 2:
                pairs = list_class_pairs(2, "ovo")
            if len(pairs) == len(functions):
                functions = [
                    function.replace(positive=positive, negative=negative)
                    for function, (positive, negative) in zip(functions, pairs, strict=True)
                ]
        _validate_class_pairs(functions, labels)
        return self.replace(labels=labels, functions=functions)

    def list_possible_schemes(self, class_count: int) -> list[str | None]:
        """Return the schemes that have as many functions as the model. None means that there is no choice."""
        if self.scheme or class_count <= 2 or self.functions[0].positive is not None:
            return [self.scheme]
        if len(self.functions) != class_count:
            return ["ovo"]
        return ["ovr", "ovo"] if class_count == 3 else ["ovr"]


def get_kernel_name(kernel: Any) -> str | None:
    if kernel is None:
        return None
    if isinstance(kernel, str):
        return inputs.validate_choice("kernel", kernel, kernels.KERNEL_CLASSES)
    return kernels.as_kernel(kernel).name


def _validate_class_pairs(functions: Sequence[DecisionFunction], labels: tuple[Any, ...]) -> None:
    """Raise InputError unless there is one function for each pair of classes, or one for each class."""
    class_count = len(labels)
    actual = [frozenset((function.positive, function.negative)) for function in functions]
    for scheme in ("ovo", "ovr") if class_count > 2 else ("ovo",):
        expected = {frozenset(pair) for pair in list_class_pairs(class_count, scheme)}
        has_positives = all(function.positive is not None for function in functions)
        if has_positives and len(actual) == len(expected) and set(actual) == expected:
            return
    raise InputError(
        f"the model has {len(functions)} decision functions, which are neither one for each pair of the "
        f"{class_count} classes nor one for each class; for regression give epsilon (--epsilon), or "
        "formulation (--formulation)"
    )
