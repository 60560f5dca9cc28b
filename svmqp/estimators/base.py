"""The base class of the estimators: the fit, the proved bounds and the exports."""

import copy
import dataclasses
import math
import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import svm
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, InconsistentVersionWarning
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import svmqp
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.core.decision_model import DecisionModel
from svmqp.core.formulations import Formulation
from svmqp.core.multiclass import BinarySubproblem, MulticlassSplit
from svmqp.estimators.type_aliases import Features, Method, SampleWeight
from svmqp.formats.files import FilePath
from svmqp.formats.libsvm_model import write_libsvm_model
from svmqp.reference.fitted_model import FittedModel, SparseMultipliers
from svmqp.reference.fitting import SMO_METHODS, FitSettings, enclose_decision_values, fit_model
from svmqp.reference.optimum import Optimum

_NO_ITERATION_LIMIT = -1
_MAX_STEPS = 2**62  # SMO counts its steps in an int64
# These grow with the training data, so they are not pickled.
_TRAINING_DATA_ATTRIBUTES = ("optimum_", "_split", "_multipliers")
_PICKLED_VERSION_KEY = "_svmqp_version"
# The version to report for a pickle that lacks `_PICKLED_VERSION_KEY`.
_UNRECORDED_VERSION = "0.2.0 or earlier"
# `to_sklearn` copies these where they exist.
_SHARED_FITTED_ATTRIBUTES = ("n_features_in_", "feature_names_in_", "classes_", "class_weight_", "n_iter_")
# Our values of these are invalid in scikit-learn, or have another meaning there.
_UNSHARED_PARAMETERS = ("max_iter", "probability")


class BaseSVM(AutoRequestMixin, BaseEstimator):
    """An SVM that is fitted to a proved optimum.

    The base classes only declare the parameters that they read. Each public class has a constructor that
    lists all of its own, because type checkers accept any keyword for a dataclass with an untyped base.
    """

    _formulation: ClassVar[Formulation]

    gap: float
    method: Method
    time_limit: float | None
    warm_start: bool
    max_iter: int

    def enclose(self, X: Features) -> tuple[FloatArray, FloatArray]:
        """Return proved bounds on every optimum's `decision_function(X)`, or `predict(X)` in regression.

        This needs the training data, so it is unavailable after unpickling.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        low, high : ndarray of shape (n_samples,)
            The bounds, which are infinite where nothing is proved.
        """
        low, high = self._enclose_functions(X)
        return low[:, 0], high[:, 0]

    def write_libsvm(self, path: FilePath) -> dict[Any, int]:
        """Write the model in LIBSVM's format, for svm-predict.

        Parameters
        ----------
        path : str or path-like
            The file to write.

        Returns
        -------
        dict
            The number that represents each class in the file: its label, or its index in `classes_` if the
            labels are not all integers.

        Raises
        ------
        InputError
            If svm-predict would predict differently, as with `break_ties=True` and more than two classes.
        """
        check_is_fitted(self)
        self._validate_libsvm_export()
        return write_libsvm_model(path, self._build_libsvm_model())

    def to_sklearn(self) -> BaseEstimator:
        """Return scikit-learn's estimator of the same name, fitted with this optimum.

        Returns
        -------
        estimator
            A fitted estimator that can be pickled, loaded and converted without svmqp.
        """
        check_is_fitted(self)
        sklearn_estimator = getattr(svm, self._get_sklearn_name())()
        parameters = self.get_params()
        shared_names = (sklearn_estimator.get_params().keys() & parameters.keys()) - set(_UNSHARED_PARAMETERS)
        sklearn_estimator.set_params(**{name: parameters[name] for name in shared_names})
        attributes = {name: getattr(self, name) for name in _SHARED_FITTED_ATTRIBUTES if hasattr(self, name)}
        for name, value in (attributes | self._build_sklearn_attributes()).items():
            setattr(sklearn_estimator, name, value)
        return sklearn_estimator

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        # A fit sets `intercept_` last, so an estimator whose fit raised is not fitted.
        return hasattr(self, "intercept_")

    def __copy__(self) -> Self:
        """Return a copy that, unlike a pickle, keeps the training data that `enclose` needs."""
        estimator_copy = type(self).__new__(type(self))
        estimator_copy.__dict__.update(vars(self))
        return estimator_copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        estimator_copy = memo[id(self)] = copy.copy(self)
        estimator_copy.__dict__.update(copy.deepcopy(vars(self), memo))
        return estimator_copy

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state = {name: value for name, value in state.items() if name not in _TRAINING_DATA_ATTRIBUTES}
        state[_PICKLED_VERSION_KEY] = svmqp.__version__
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Warn if another version of svmqp pickled the estimator, because private attributes may differ."""
        pickled_version = state.pop(_PICKLED_VERSION_KEY, _UNRECORDED_VERSION)
        if pickled_version != svmqp.__version__:
            warning = InconsistentVersionWarning(
                estimator_name=type(self).__name__,
                current_sklearn_version=f"svmqp {svmqp.__version__}",
                original_sklearn_version=f"svmqp {pickled_version}",
            )
            warnings.warn(warning, stacklevel=2)
        super().__setstate__(state)

    def _get_problem_parameters(self) -> dict[str, Any]:
        """Return the arguments of `Problem`, except X, y and weights."""
        parameters = {name: getattr(self, name) for name in self._formulation.parameters}
        for name, value in parameters.items():
            if value is None:  # `Problem` would substitute its default
                raise InputError(f"{name} must be a number, not None")
        return {"formulation": self._formulation.name, **parameters}

    def _reset_fit(self) -> None:
        """Discard the previous fit, except the multipliers that a warm start needs."""
        self._delete_attributes("intercept_", "optimum_", "_split")

    def _delete_attributes(self, *names: str) -> None:
        for name in names:
            self.__dict__.pop(name, None)

    def _validate_features(self, X: Features, *, reset: bool) -> Matrix:
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)

    def _validate_features_and_targets(self, X: Features, y: Any) -> tuple[Matrix, np.ndarray]:
        return validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)

    def _prepare_prediction_rows(self, X: Features) -> Matrix:
        check_is_fitted(self)
        return self._validate_features(X, reset=False)

    def _solve_subproblems(
        self, split: MulticlassSplit, *, steps_per_iteration: int = 1, keep_w: bool = False
    ) -> FittedModel:
        """Fit the model, and set the attributes that describe its proof."""
        max_steps = self._compute_max_steps(steps_per_iteration)
        settings = FitSettings(
            method=self.method, gap=self.gap, time_limit=self.time_limit, max_iter=max_steps, keep_w=keep_w
        )

        def check_optimum(subproblem: BinarySubproblem, optimum: Optimum) -> None:
            problem_name = f"class {subproblem.name}" if split.is_multiclass else "the problem"
            self._check_optimum(optimum, problem_name, max_steps)

        model = fit_model(split, settings, check_optimum, self._get_warm_starts(split))
        self._store_proof(model)
        return model

    def _compute_max_steps(self, steps_per_iteration: int) -> int | None:
        max_iter = inputs.validate_integer(
            "max_iter", self.max_iter, minimum=_NO_ITERATION_LIMIT, maximum=2**63
        )
        if max_iter == _NO_ITERATION_LIMIT:
            return None
        if self.method not in SMO_METHODS:
            raise InputError(f"max_iter counts SMO steps; with method={self.method!r} use time_limit")
        return min(max_iter * steps_per_iteration, _MAX_STEPS)

    def _get_warm_starts(self, split: MulticlassSplit) -> list[SparseMultipliers] | None:
        if self.warm_start and len(getattr(self, "_multipliers", ())) == len(split.pairs):
            return self._multipliers
        return None

    def _check_optimum(self, optimum: Optimum, problem_name: str, max_steps: int | None) -> None:
        """Raise InputError if the problem has no solution, and warn if the solution is not proved optimal."""
        if optimum.status == "infeasible":
            raise InputError(f"{problem_name} is infeasible: {self._explain_infeasibility(optimum.problem)}")
        if optimum.solution is None:
            raise InputError(f"no solution of {problem_name} was found: {optimum.reason}")
        reached_max_steps = max_steps is not None and (optimum.iterations or 0) >= max_steps
        if optimum.status == "unproved" and reached_max_steps:
            self._warn_convergence(
                f"{problem_name} is unproved because max_iter={self.max_iter} was reached; "
                "increase max_iter, or set it to -1"
            )
        elif optimum.status != "optimal":
            self._warn_convergence(f"{problem_name} is {optimum.status}, not optimal: {optimum.reason}")

    def _warn_convergence(self, message: str) -> None:
        warnings.warn(f"{type(self).__name__}: {message}", ConvergenceWarning, stacklevel=2)

    def _explain_infeasibility(self, problem: Problem) -> str:
        if problem.is_regression:
            return (
                "no function of this kernel is within epsilon of every target; "
                "raise epsilon or use a finite C"
            )
        return "this kernel cannot separate the classes, as C=inf requires; use a finite C or another kernel"

    def _store_proof(self, model: FittedModel) -> None:
        self.status_: str = model.status
        self._multipliers: list[SparseMultipliers] = [
            function.get_multipliers() for function in model.functions
        ]
        if model.optimum is not None:
            self.optimum_: Optimum = model.optimum
            self.lower_: float | FloatArray = model.functions[0].lower
            self.upper_: float | FloatArray = model.functions[0].upper
            return
        self.lower_ = np.array([function.lower for function in model.functions])
        self.upper_ = np.array([function.upper for function in model.functions])
        # X is copied, because the caller may modify it before `enclose` repeats the proof.
        training = model.split.training.map_features(lambda X: inputs.validate_matrix("X", X))
        self._split: MulticlassSplit = dataclasses.replace(model.split, training=training)

    def _enclose_functions(self, X: Features) -> tuple[FloatArray, FloatArray]:
        """Return proved bounds on the decision functions at the rows of X, with a column for each."""
        rows = self._prepare_prediction_rows(X)
        if not hasattr(self, "_multipliers"):
            raise InputError("a proof needs the training data, which pickling leaves out; call fit again")
        if hasattr(self, "optimum_"):
            low, high = self.optimum_.enclose(rows)
            return np.column_stack([low]), np.column_stack([high])
        return enclose_decision_values(
            self._split, self._multipliers, rows, gap=self.gap, time_limit=self.time_limit
        )

    def _evaluate_functions(self, X: Features) -> FloatArray:
        """Return the decision functions at the rows of X, with a column for each."""
        raise NotImplementedError

    def _validate_libsvm_export(self) -> None:
        """Raise InputError for a parameter that changes the predictions, and that LIBSVM's format lacks."""

    def _build_libsvm_model(self) -> DecisionModel:
        raise NotImplementedError

    def _get_sklearn_name(self) -> str:
        raise NotImplementedError

    def _build_sklearn_attributes(self) -> dict[str, Any]:
        """Return the fitted attributes that scikit-learn's estimator needs in order to predict."""
        raise NotImplementedError

    def _get_labels(self) -> list[Any]:
        """Return the class labels; an empty list for regression and one-class."""
        if hasattr(self, "classes_"):
            return self.classes_.tolist()
        return []


def validate_sample_weight(sample_weight: SampleWeight, row_count: int) -> FloatArray:
    """Return the weight of each row. As in scikit-learn, a single number applies to all rows."""
    if sample_weight is None:
        return np.ones(row_count)
    if np.isscalar(sample_weight):
        return np.full(row_count, inputs.validate_number("sample_weight", sample_weight, greater_than=0))
    return inputs.validate_weights("sample_weight", sample_weight, row_count)


def count_iterations(model: FittedModel, steps_per_iteration: int = 1) -> np.ndarray:
    """Return the iteration count of each function. By scikit-learn's convention a solve takes at least 1."""
    counts = []
    for pair, function in zip(model.split.pairs, model.functions, strict=True):
        if model.split.has_both_classes(pair):
            counts.append(max(math.ceil(function.iterations / steps_per_iteration), 1))
        else:
            counts.append(0)
    return np.array(counts)
