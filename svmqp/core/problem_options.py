"""The caller's options for a problem, and their merging with what a model or a problem document records."""

import dataclasses
import enum
from collections.abc import Mapping
from typing import Any, Self

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.gamma import resolve_gamma
from svmqp.core.problem import Problem
from svmqp.core.promise import PRECISIONS

_KERNEL_OPTIONS = ("gamma", "coef0", "degree")
_FORMULATION_PARAMETERS = ("C", "epsilon", "nu")
_VARIANT_OPTIONS = ("loss", "bias", "bias_scale")
_OPTION_NAMES = (
    "formulation",
    *_FORMULATION_PARAMETERS,
    "kernel",
    *_KERNEL_OPTIONS,
    *_VARIANT_OPTIONS,
    "class_weight",
    "tol",
    "precision",
    "coef_step",
)
# The defaults that stay meaningful when the caller chooses another formulation.
_FORMULATION_INDEPENDENT_OPTIONS = ("kernel", "class_weight")


class NotGiven(enum.Enum):
    """The type of the default of an argument for which None is a meaningful value."""

    NOT_GIVEN = enum.auto()

    def __repr__(self) -> str:
        return "<not given>"


NOT_GIVEN = NotGiven.NOT_GIVEN


def convert_class_weight(class_weight: Any) -> Any:
    """Return a user's `class_weight` as the field of `ProblemOptions`, in which None means "not given"."""
    if class_weight is NOT_GIVEN:
        return None
    if class_weight is None:
        return {}
    return class_weight


@dataclasses.dataclass(frozen=True, kw_only=True)
class ProblemOptions:
    """The keyword arguments of `verify_model` that describe the problem and its solver.

    None means that the caller did not give the option, so "no class weights" is an empty `class_weight`.
    `formulation`, `tol` and `precision` are validated here, and the others by the kernel or the `Problem`
    that they become part of.
    """

    formulation: str | None = None
    C: float | str | None = None
    epsilon: float | None = None
    nu: float | None = None
    kernel: Any = None
    gamma: float | str | None = None
    coef0: float | None = None
    degree: int | None = None
    loss: str | None = None
    bias: str | None = None
    bias_scale: float | None = None
    class_weight: Any = None
    tol: float | None = None
    precision: str | None = None
    coef_step: float | None = None

    def __post_init__(self) -> None:
        if self.formulation is not None:
            formulation = inputs.validate_choice("formulation", self.formulation, FORMULATIONS)
            object.__setattr__(self, "formulation", formulation)
        if self.precision is not None:
            precision = inputs.validate_choice("precision", self.precision, PRECISIONS)
            object.__setattr__(self, "precision", precision)
        if self.tol is not None:
            object.__setattr__(self, "tol", inputs.validate_number("tol", self.tol, minimum=0))

    @classmethod
    def from_mapping(cls, options: Mapping[str, Any]) -> Self:
        """Return the options in a user's keyword arguments. Raise InputError for a key that is no option."""
        inputs.validate_keys("the list of options", options, _OPTION_NAMES)
        class_weight = convert_class_weight(options.get("class_weight", NOT_GIVEN))
        return cls(**{**options, "class_weight": class_weight})

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """Fill None options from `defaults`; if the formulations differ, only kernel and class_weight."""
        if self.formulation not in (None, defaults.get("formulation")):
            defaults = {name: defaults[name] for name in _FORMULATION_INDEPENDENT_OPTIONS if name in defaults}
        changes = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.replace(**changes)

    def with_numeric_gamma(self, X: Matrix, weights: FloatArray | None = None) -> Self:
        """Replace gamma="scale" or "auto" by its value on the training rows, as in `resolve_gamma`."""
        if not isinstance(self.gamma, str):
            return self
        return self.replace(gamma=resolve_gamma(self.gamma, X, weights))

    def with_problem_defaults(self, problem: Problem) -> Self:
        return self.with_defaults(get_problem_parameters(problem))

    def resolve_formulation(self, model_formulation: str | None, task: str | None, has_targets: bool) -> str:
        """Return the name of the formulation: the option, else the model's, else the one the options imply.

        `model_formulation` and `task` are None if the model does not record them.
        """
        if self.formulation is not None:
            if task not in (None, FORMULATIONS[self.formulation].task):
                raise InputError(f"formulation is {self.formulation}, but this is a {task} model")
            return self.formulation
        if model_formulation is not None:
            return model_formulation
        task = task or self._infer_task(has_targets)
        candidates = [formulation for formulation in FORMULATIONS.values() if formulation.task == task]
        for formulation in candidates:
            if ("nu" in formulation.parameters) == (self.nu is not None):
                return formulation.name
        return candidates[0].name

    def merge_parameters(
        self, formulation: str, base_parameters: Mapping[str, Any], default_gamma: float | None = None
    ) -> dict[str, Any]:
        """Return the keyword arguments of `Problem`: the given options, or else `base_parameters`.

        A parameter of `base_parameters` that `formulation` does not have is dropped.
        `default_gamma` is as in `merge_kernel`.
        """
        unused_names = set(_FORMULATION_PARAMETERS) - set(FORMULATIONS[formulation].parameters)
        parameters = {name: value for name, value in base_parameters.items() if name not in unused_names}
        parameters |= self._get_given_options(*_FORMULATION_PARAMETERS, *_VARIANT_OPTIONS)
        parameters["formulation"] = formulation
        parameters["kernel"] = self.merge_kernel(base_parameters.get("kernel"), default_gamma)
        return parameters

    def merge_kernel(
        self, base_kernel: kernels.Kernel | None, default_gamma: float | None = None
    ) -> kernels.Kernel:
        """Return the option `kernel`, or else `base_kernel`, with the options gamma, coef0 and degree set.

        If `kernel` is the name of another kernel than `base_kernel`, the options must give all of its
        parameters. With `default_gamma` they need not: coef0 and degree then have their usual defaults.
        """
        kernel = base_kernel if self.kernel is None else self.kernel
        if kernel is None:
            raise InputError(
                "coefficients do not record their kernel; give kernel (--kernel), "
                "with gamma, coef0 and degree if the kernel has them"
            )
        if isinstance(kernel, str):
            name = inputs.validate_choice("kernel", kernel, kernels.KERNEL_CLASSES)
            if base_kernel is None or base_kernel.name != name:
                return self._build_named_kernel(name, default_gamma)
            kernel = base_kernel
        kernel = kernels.as_kernel(kernel)
        kernel_options = self._get_given_options(*_KERNEL_OPTIONS)
        if not kernel_options:
            return kernel
        return kernels.from_dict(kernel.to_dict() | kernel_options)

    def find_unused_kernel_options(self, kernel_name: str) -> list[str]:
        """Return those of gamma, coef0 and degree that were given and that the kernel does not have."""
        parameter_names = kernels.KERNEL_CLASSES[kernel_name].parameters
        return [name for name in self._get_given_options(*_KERNEL_OPTIONS) if name not in parameter_names]

    def _build_named_kernel(self, name: str, default_gamma: float | None) -> kernels.Kernel:
        parameter_names = kernels.KERNEL_CLASSES[name].parameters
        parameters = self._get_given_options(*_KERNEL_OPTIONS)
        if default_gamma is None:
            missing_options = [format_option(key) for key in parameter_names if key not in parameters]
            if missing_options:
                raise InputError(f"the {name} kernel needs {' and '.join(missing_options)}")
        elif "gamma" in parameter_names:
            parameters.setdefault("gamma", default_gamma)
        return kernels.from_dict({"name": name, **parameters})

    def _infer_task(self, has_targets: bool) -> str:
        if not has_targets:
            return "one-class"
        # Only epsilon-SVR has epsilon, and only nu-SVR has both C and nu.
        if self.epsilon is not None or (self.C is not None and self.nu is not None):
            return "regression"
        return "classification"

    def _get_given_options(self, *names: str) -> dict[str, Any]:
        """Return the options in `names` that are not None."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


def get_problem_parameters(problem: Problem) -> dict[str, Any]:
    """Return the keyword arguments that define `problem`, except for its data."""
    parameters = {
        "formulation": problem.formulation,
        "kernel": problem.kernel,
        "loss": problem.loss,
        "bias": problem.bias,
        **problem.parameters,
    }
    if problem.bias == "penalised":
        parameters["bias_scale"] = problem.bias_scale
    return parameters


def format_option(name: str) -> str:
    """Return an option's name in Python and on the command line, such as "bias_scale (--bias-scale)"."""
    if name == "C":
        return "C (-C)"
    return f"{name} (--{name.replace('_', '-')})"
