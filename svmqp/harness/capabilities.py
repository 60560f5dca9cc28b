"""The problems that a solver declares it can solve, and its accuracy: the first line of the protocol."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Self

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.core.formulations import BIASES, FORMULATIONS, LOSSES
from svmqp.core.promise import PRECISIONS, Promise, roundoff
from svmqp.core.tolerance import SolverTolerance
from svmqp.harness.fit_options import DEFAULT_FIT_OPTIONS, LIFE_CYCLES, FitOptions
from svmqp.kernels.registry import SERIALIZABLE_KERNELS
from svmqp.render.messages.harness import format_undeclared_capability

PROTOCOL_VERSION = 1
# The features that a function or a program can declare.
FEATURES = (
    "weights",
    "hard-margin",
    "squared",
    "bias-none",
    "bias-penalised",
    "sparse",
    "points",
    "multiclass",
)
# These features need access to an estimator or a tool, so only svmqp's adapters declare them.
ADAPTER_FEATURES = ("labels", "integer-labels", "class-weights", "seed", *LIFE_CYCLES)
SCHEMES = ("ovo", "ovr")
# The attribute in which the `solver` decorator stores a function's capabilities.
CAPABILITIES_ATTRIBUTE = "svmqp_capabilities"

# The keys of the protocol's first line besides "protocol", which are also the keywords of `solver`.
_CAPABILITY_KEYS = (
    "formulations",
    "kernels",
    "features",
    "losses",
    "biases",
    "excludes",
    "tol",
    "precision",
    "stopping",
    "feasibility",
    "bias_scale",
    "digits",
    "scheme",
    "name",
    "versions",
)
_ALL_FEATURES = (*FEATURES, *ADAPTER_FEATURES)
_NAME_ALIASES = {"polynomial": "poly", "penalized": "penalised", "bias-penalized": "bias-penalised"}
_MIN_DIGITS = 3
_MAX_DIGITS = 100


def _has_negative_coef0(problem: Problem) -> bool:
    return any(getattr(kernel, "coef0", 0) < 0 for kernel in problem.kernel.iter_components())


def _has_zero_degree(problem: Problem) -> bool:
    return any(getattr(kernel, "degree", 1) == 0 for kernel in problem.kernel.iter_components())


# The extreme parameter values that a solver can exclude, each with the test of whether a problem has it.
_EXCLUSIONS: dict[str, Callable[[Problem], bool]] = {
    "zero-epsilon": lambda problem: problem.parameters.get("epsilon") == 0,
    "nu-one": lambda problem: problem.nu == 1,
    "negative-coef0": _has_negative_coef0,
    "zero-degree": _has_zero_degree,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class SolverCapabilities:
    """What a solver declares. It is sent only the problems covered. `solver` documents the fields.

    The constructor validates the fields and puts each list of names in a fixed order. It also completes
    `features`, `losses` and `biases` from one another: the feature "squared" adds the squared loss, and the
    reverse.
    """

    formulations: Collection[str] = ("c-svc",)
    kernels: Collection[str] = ("linear", "poly", "rbf")
    features: Collection[str] = ()
    losses: Collection[str] = ()
    biases: Collection[str] = ()
    excludes: Collection[str] = ()
    tol: float = 1e-3
    precision: str = "float64"
    stopping: str = "kkt"
    feasibility: float = 0.0
    bias_scale: float | None = None
    digits: int | None = None
    scheme: str = "ovo"
    name: str = ""
    versions: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        fields = self._validate_variants() | self._validate_problem_types()
        fields |= self._validate_accuracy() | self._validate_name_and_versions()
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_dict(cls, document: Any) -> Self:
        """Parse the first line of the protocol."""
        if isinstance(document, Mapping) and document.get("protocol", PROTOCOL_VERSION) != PROTOCOL_VERSION:
            raise InputError(
                f"protocol is {inputs.format_value(document['protocol'])}, "
                f"but this svmqp supports version {PROTOCOL_VERSION}"
            )
        inputs.validate_keys("the declaration", document, ("protocol", *_CAPABILITY_KEYS), ["protocol"])
        return cls(**{key: value for key, value in document.items() if key != "protocol"})

    def to_dict(self) -> dict[str, Any]:
        """Return the first line of the protocol, which a report also stores."""
        return {
            "protocol": PROTOCOL_VERSION,
            "formulations": list(self.formulations),
            "kernels": list(self.kernels),
            "features": list(self.features),
            "losses": list(self.losses),
            "biases": list(self.biases),
            "excludes": list(self.excludes),
            "tol": self.tol,
            "precision": self.precision,
            "stopping": self.stopping,
            "feasibility": self.feasibility,
            "bias_scale": self.bias_scale,
            "digits": self.digits,
            "scheme": self.scheme,
            "name": self.name,
            "versions": dict(self.versions),
        }

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def tolerance(self) -> SolverTolerance:
        """The accuracy against which the solver's answers are verified."""
        output_roundoff = 0.0 if self.digits is None else roundoff(self.digits)
        promise = Promise(
            stopping=self.stopping,
            feasibility=self.feasibility,
            coef_roundoff=output_roundoff,
            bias_roundoff=output_roundoff,
        )
        return SolverTolerance(self.tol, self.precision, promise)

    def reject_adapter_features(self) -> None:
        """Raise InputError for a feature that a function or a program cannot declare."""
        for feature in self.features:
            inputs.validate_choice("each of a function's or program's features", feature, FEATURES)

    def supports(self, problem: Problem, fit_options: FitOptions = DEFAULT_FIT_OPTIONS) -> bool:
        return self.get_unsupported_reason(problem, fit_options) is None

    def get_unsupported_reason(
        self, problem: Problem, fit_options: FitOptions = DEFAULT_FIT_OPTIONS
    ) -> str | None:
        """Return why `problem` must not be sent to the solver with `fit_options`, or None if it can be."""
        for capability in self._iter_missing_capabilities(problem, fit_options):
            return format_undeclared_capability(capability)
        return None

    def _iter_missing_capabilities(self, problem: Problem, fit_options: FitOptions) -> Iterator[str]:
        if problem.formulation not in self.formulations:
            yield problem.formulation
        for kernel in problem.kernel.iter_components():
            if kernel.name not in self.kernels:
                yield f"the {kernel.name} kernel"
        if FORMULATIONS[problem.formulation].has_variants:
            if problem.loss not in self.losses:
                yield f"the {problem.loss} loss"
            if problem.bias not in self.biases:
                yield f"the bias mode {problem.bias}"
        if problem.bias == "penalised" and self.bias_scale not in (None, problem.bias_scale):
            yield f"a bias scale of {problem.bias_scale:g}"
        for exclusion in self.excludes:
            if _EXCLUSIONS[exclusion](problem):
                yield exclusion
        for feature in self._iter_required_features(problem, fit_options):
            if feature not in self.features:
                yield feature

    def _iter_required_features(self, problem: Problem, fit_options: FitOptions) -> Iterator[str]:
        if problem.is_hard:
            yield "hard-margin"
        row_weights = problem.weights
        if "class-weights" in self.features and problem.formulation == "c-svc":
            # Weights that are constant within each class can be passed as class weights.
            row_weights = fit_options.split_weights(problem).row_weights
        if (row_weights != 1).any():
            yield "weights"
        yield from fit_options.iter_required_features()

    def _validate_variants(self) -> dict[str, Any]:
        features = _validate_names("features", self.features, _ALL_FEATURES)
        losses = _validate_names("losses", self.losses, LOSSES) or ("linear",)
        biases = _validate_names("biases", self.biases, BIASES) or ("free",)
        implied_features = {*features, *losses, *(f"bias-{bias}" for bias in biases)}
        bias_scale = self.bias_scale
        if bias_scale is not None:
            bias_scale = inputs.validate_number("bias_scale", bias_scale, greater_than=0)
        return {
            "features": tuple(feature for feature in _ALL_FEATURES if feature in implied_features),
            "losses": tuple(loss for loss in LOSSES if loss in implied_features),
            "biases": tuple(bias for bias in BIASES if f"bias-{bias}" in implied_features),
            "bias_scale": bias_scale,
        }

    def _validate_problem_types(self) -> dict[str, Any]:
        fields = {
            "formulations": _validate_names("formulations", self.formulations, FORMULATIONS),
            "kernels": _validate_names("kernels", self.kernels, SERIALIZABLE_KERNELS),
            "excludes": _validate_names("excludes", self.excludes, _EXCLUSIONS),
            "scheme": inputs.validate_choice("scheme", self.scheme, SCHEMES),
        }
        for name in ("formulations", "kernels"):
            if not fields[name]:
                raise InputError(f"{name} is empty, which leaves nothing to test; list at least one")
        return fields

    def _validate_accuracy(self) -> dict[str, Any]:
        digits = self.digits
        if digits is not None:
            digits = inputs.validate_integer("digits", digits, minimum=_MIN_DIGITS, maximum=_MAX_DIGITS)
        promise = Promise(stopping=self.stopping, feasibility=self.feasibility)
        return {
            "tol": inputs.validate_number("tol", self.tol, greater_than=0),
            "precision": inputs.validate_choice("precision", self.precision, PRECISIONS),
            "stopping": promise.stopping,
            "feasibility": promise.feasibility,
            "digits": digits,
        }

    def _validate_name_and_versions(self) -> dict[str, Any]:
        if not isinstance(self.name, str):
            raise InputError(f"name must be a string, not {inputs.format_value(self.name)}")
        if not isinstance(self.versions, Mapping):
            raise InputError(
                'versions must be a mapping such as {"mysolver": "1.2"}, '
                f"not {inputs.format_value(self.versions)}"
            )
        return {"versions": {str(package): str(version) for package, version in self.versions.items()}}


def solver(function: Callable[..., Any] | None = None, /, **capabilities: Any) -> Any:
    """Declare which problems a solver function solves, and how accurately.

    The keywords are the keys of the protocol's first line. The solver is sent only the problems that they
    cover.

    Parameters
    ----------
    function : callable, optional
        A function from a `Problem` to an answer. It is not modified. Omit it to get a decorator.
    formulations : list of str, default ["c-svc"]
        Any of "c-svc", "epsilon-svr", "nu-svc", "nu-svr" and "one-class".
    kernels : list of str, default ["linear", "poly", "rbf"]
        The names of the kernels.
    features : list of str, default []
        Any of "weights", "hard-margin", "squared", "bias-none", "bias-penalised", "sparse", "points" and
        "multiclass".
    losses : list of str, default ["linear"]
        "linear" or "squared". Give this for a solver that lacks the linear loss.
    biases : list of str, default ["free"]
        "free", "none" or "penalised". Give this for a solver that lacks a free bias.
    bias_scale : float, optional
        The only scale that the solver supports for a penalised bias. By default it supports any.
    scheme : {"ovo", "ovr"}, default "ovo"
        Whether a multiclass fit is one-vs-one or one-vs-rest.
    excludes : list of str, default []
        Values not to send: "zero-epsilon", "nu-one", "negative-coef0" or "zero-degree".
    tol : float, default 1e-3
        The tolerance of the solver's stopping rule.
    stopping : str, default "kkt"
        The quantity that `tol` bounds, as in `svmqp.core.promise.Promise`.
    precision : {"float64", "float32-kernel", "float32"}, default "float64"
        The solver's arithmetic.
    digits : int, optional
        The number of significant digits in its answers. By default they are not rounded.
    feasibility : float, default 0
        How far the solver can violate a constraint, as in `Promise`.
    name : str, optional
        The solver's name in reports.
    versions : mapping of str to str, optional
        The versions of the solver's packages, for reports.

    Returns
    -------
    callable
        A wrapper of `function` that carries the declaration, or a decorator that returns one.

    Examples
    --------
    >>> @svmqp.solver(formulations=["c-svc", "epsilon-svr"], features=["weights"], tol=1e-6)
    ... def solve(problem): ...
    """
    inputs.validate_keys("svmqp.solver", capabilities, _CAPABILITY_KEYS)
    declared_capabilities = SolverCapabilities(**capabilities)
    declared_capabilities.reject_adapter_features()

    def decorate_function(function: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(function) or hasattr(function, "fit"):
            raise InputError(
                "svmqp.solver decorates a function from Problem to Solution, not "
                f"{inputs.format_value(function)}; pass its options by keyword. For an estimator, decorate "
                "a function that fits and returns it"
            )

        @functools.wraps(function, updated=())
        def call_solver(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        setattr(call_solver, CAPABILITIES_ATTRIBUTE, declared_capabilities)
        return call_solver

    if function is None:
        return decorate_function
    return decorate_function(function)


def _validate_names(key: str, value: Any, choices: Collection[str]) -> tuple[str, ...]:
    """Return the names in `value` without duplicates, in the order of `choices`."""
    # R's jsonlite writes a list of one string as that string.
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, Collection):
        raise InputError(f"{key} must be a list of names, not {inputs.format_value(value)}")
    selected_names = {
        inputs.validate_choice(f"each of {key}", _NAME_ALIASES.get(str(name), name), choices)
        for name in names
    }
    return tuple(name for name in choices if name in selected_names)
