"""An unfitted estimator under test: its parameters, the capabilities that they imply, and its copies."""

import copy
from typing import Any

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.signatures import get_signature
from svmqp.compat.sklearn import is_libsvm_subclass
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS, Formulation
from svmqp.harness.adapters.base import get_installed_versions
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.pickling import dump_pickle
from svmqp.kernels import LIBSVM_KERNELS
from svmqp.models.readers.estimator_types import get_estimator_type

# For each task, scikit-learn's name of each loss.
_LOSS_NAMES = {
    "classification": {"linear": "hinge", "squared": "squared_hinge"},
    "regression": {"linear": "epsilon_insensitive", "squared": "squared_epsilon_insensitive"},
}
# An estimator with these parameters is treated as a wrapper of LIBLINEAR.
_LIBLINEAR_PARAMETERS = {"loss", "fit_intercept", "intercept_scaling"}
# The default of 1,000 passes stops coordinate descent early even on small problems, which is not a fault.
_LIBLINEAR_MAX_ITER = 100_000
# With any other value of these parameters, the estimator solves none of svmqp's formulations.
_REQUIRED_PARAMETER_VALUES = {"penalty": "l2", "multi_class": "ovr"}
_GENERIC_KERNELS = ("linear", "poly", "rbf")
_DEFAULT_TOL = 1e-3
_PICKLE_METHODS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")


class EstimatorTemplate:
    """The estimator that is copied for each problem.

    The problem sets C, ε, ν, the kernel and the weights; every other parameter keeps its configured value. A
    `kernel`, `loss` or `fit_intercept` that is not the default restricts the test to that value.

    Attributes
    ----------
    is_known_type : bool
        Whether the estimator's class, or a base class, has the name of one of scikit-learn's SVMs.
    """

    def __init__(self, estimator: Any) -> None:
        self._estimator = _get_unfitted_instance(estimator)
        self._defaults = _get_default_parameters(self._estimator)
        self._parameters = {name: getattr(self._estimator, name) for name in self._defaults}
        self._is_liblinear = self._parameters.keys() >= _LIBLINEAR_PARAMETERS
        self._package_name = type(self._estimator).__module__.partition(".")[0]
        self.is_known_type = get_estimator_type(self._estimator) is not None
        self._formulation = self._infer_formulation()
        self._validate_parameters()

    def create_estimator(
        self, problem: Problem, class_weight: dict[Any, float] | None, seed: int | None
    ) -> Any:
        """Return a new estimator whose parameters state `problem`."""
        parameters = self._build_problem_parameters(problem, class_weight, seed)
        if not hasattr(self._estimator, "set_params"):
            return type(self._estimator)(**copy.deepcopy(self._parameters) | parameters)
        # By scikit-learn's convention, parameters are ordinary attributes that only `fit` reads.
        estimator = copy.deepcopy(self._estimator)
        for name, value in parameters.items():
            setattr(estimator, name, value)
        return estimator

    def infer_capabilities(self) -> SolverCapabilities:
        module_names = [self._package_name]
        if self._has_base_class("BaseEstimator"):
            module_names.append("sklearn")
        return SolverCapabilities(
            formulations=[self._formulation.name],
            kernels=self._infer_kernels(),
            features=self._infer_features(),
            losses=self._infer_losses(),
            biases=self._infer_biases(),
            tol=self._parameters.get("tol") or _DEFAULT_TOL,
            precision="float32-kernel" if is_libsvm_subclass(self._estimator) else "float64",
            versions=get_installed_versions(*module_names),
        )

    def _build_problem_parameters(
        self, problem: Problem, class_weight: dict[Any, float] | None, seed: int | None
    ) -> dict[str, Any]:
        if seed is None:
            # A fixed seed makes a failing case repeatable.
            seed = self._parameters.get("random_state") or 0
        kernel_parameters = problem.kernel.to_dict()
        kernel_name = kernel_parameters.pop("name")
        parameters = {
            **problem.parameters,
            "kernel": kernel_name,
            **kernel_parameters,
            "class_weight": class_weight,
            "random_state": seed,
        }
        if self._is_liblinear:
            if not self._is_non_default("max_iter"):
                parameters["max_iter"] = _LIBLINEAR_MAX_ITER
            parameters["loss"] = _LOSS_NAMES[self._formulation.task][problem.loss]
            parameters["fit_intercept"] = problem.bias != "none"
            parameters["intercept_scaling"] = problem.bias_scale
        return {name: value for name, value in parameters.items() if name in self._parameters}

    def _infer_formulation(self) -> Formulation:
        """Return the formulation of a known class, or else the one whose parameters the estimator has."""
        if self.is_known_type:
            estimator_type = get_estimator_type(self._estimator)
            return next(
                formulation
                for formulation in FORMULATIONS.values()
                if estimator_type in (formulation.sklearn_name, formulation.sklearn_linear_name)
            )
        relevant_names = {"C", "nu"} if "nu" in self._parameters else {"C", "epsilon"}
        parameter_names = self._parameters.keys() & relevant_names
        candidates = [
            formulation
            for formulation in FORMULATIONS.values()
            if formulation.parameters.keys() == parameter_names
        ]
        # scikit-learn's other classes with a parameter C, such as LogisticRegression, are not SVMs.
        if not candidates or self._package_name == "sklearn":
            raise InputError(
                f"{type(self._estimator).__name__} is not an SVM with a parameter C or nu; pass the SVM "
                "itself, such as a pipeline's last step, or a function that takes a Problem and returns "
                "the fitted model"
            )
        # nu-SVC and one-class have the same parameters. Only one-class is fitted without y.
        y_parameter = get_signature(self._estimator.fit).parameters.get("y")
        is_unsupervised = y_parameter is None or y_parameter.default is None
        for formulation in candidates:
            if (formulation.task == "one-class") == is_unsupervised:
                return formulation
        return candidates[0]

    def _validate_parameters(self) -> None:
        for name, required_value in _REQUIRED_PARAMETER_VALUES.items():
            value = self._parameters.get(name, required_value)
            if value != required_value:
                raise InputError(
                    f"svmqp cannot test a {type(self._estimator).__name__} with {name}={value!r}; "
                    f"it supports only {name}={required_value!r}"
                )

    def _infer_kernels(self) -> list[str]:
        if "kernel" not in self._parameters:
            return ["linear"]
        if self._is_non_default("kernel"):
            kernel = self._parameters["kernel"]
            return [inputs.validate_choice("the kernel of an estimator under test", kernel, LIBSVM_KERNELS)]
        names = LIBSVM_KERNELS if self.is_known_type else _GENERIC_KERNELS
        return [name for name in names if self._parameters.keys() >= set(LIBSVM_KERNELS[name].parameters)]

    def _infer_features(self) -> list[str]:
        parameters = self._parameters
        is_supported = {
            "weights": "sample_weight" in get_signature(self._estimator.fit).parameters,
            "hard-margin": self._package_name == "svmqp" and "nu" not in parameters,
            "sparse": self._supports_sparse_input(),
            "points": True,
            "seed": "random_state" in parameters,
            "refit": True,
            "warm-start": "warm_start" in parameters,
            "pickle": self._supports_pickling(),
        }
        if self._formulation.task == "classification":
            has_multiclass_scheme = "decision_function_shape" in parameters or self._is_liblinear
            is_supported["labels"] = self.is_known_type or self._has_base_class("BaseEstimator")
            is_supported["class-weights"] = "class_weight" in parameters
            is_supported["multiclass"] = self.is_known_type and has_multiclass_scheme
        return [feature for feature in is_supported if is_supported[feature]]

    def _infer_losses(self) -> list[str]:
        if not self._is_liblinear:
            return ["linear"]
        loss_names = _LOSS_NAMES[self._formulation.task]
        if self._parameters.get("dual") is False:
            return ["squared"]  # LIBLINEAR's primal solvers have no other loss
        if self._is_non_default("loss"):
            return [loss for loss, name in loss_names.items() if name == self._parameters["loss"]]
        return list(loss_names)

    def _infer_biases(self) -> list[str]:
        if not self._is_liblinear:
            return ["free"]
        if self._parameters["fit_intercept"]:
            return ["none", "penalised"]
        return ["none"]

    def _supports_sparse_input(self) -> bool:
        estimator = self._estimator
        if is_libsvm_subclass(estimator) or self._has_base_class("LinearSVC", "LinearSVR"):
            return True
        return hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().input_tags.sparse

    def _supports_pickling(self) -> bool:
        """Return whether the class implements pickling, as scikit-learn's contract requires.

        A class that does not may hold a native pointer once it is fitted.
        """
        classes = type(self._estimator).__mro__[:-1]  # without `object`
        if not any(method in vars(base) for base in classes for method in _PICKLE_METHODS):
            return False
        try:
            dump_pickle(self._estimator)
        except Exception:
            return False
        return True

    def _is_non_default(self, name: str) -> bool:
        """Return whether the parameter `name` exists and differs from its default."""
        return name in self._parameters and self._parameters[name] != self._defaults[name]

    def _has_base_class(self, *class_names: str) -> bool:
        return any(base.__name__ in class_names for base in type(self._estimator).__mro__)


def _get_unfitted_instance(estimator: Any) -> Any:
    if isinstance(estimator, type):
        try:
            return estimator()
        except TypeError as error:
            raise InputError(
                f"{estimator.__name__} needs arguments ({error}); pass an instance of it"
            ) from None
    is_fitted = any(name.endswith("_") for name in vars(estimator))
    if is_fitted and hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    return estimator


def _get_default_parameters(estimator: Any) -> dict[str, Any]:
    """Return the constructor's defaults, including those of a base class to which it passes **kwargs."""
    defaults: dict[str, Any] = {}
    for base in type(estimator).__mro__[:-1]:
        parameters = get_signature(base).parameters.values()
        for parameter in parameters:
            if hasattr(estimator, parameter.name):
                defaults.setdefault(parameter.name, parameter.default)
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
            break
    return defaults
