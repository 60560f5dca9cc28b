"""LIBLINEAR's problems as scikit-learn estimators: the bias is penalised, and classes are one-vs-rest."""

import copy
import itertools
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.compat.sklearn import get_sparse_coef_mixin
from svmqp.core.decision_model import DecisionModel
from svmqp.core.decision_rule import shift_exported_bias
from svmqp.core.formulations import FORMULATIONS, Loss
from svmqp.core.libsvm_layout import build_kernel_model, build_linear_model
from svmqp.core.multiclass import MulticlassSplit, split_multiclass
from svmqp.core.training_data import TrainingData
from svmqp.estimators.base import BaseSVM, count_iterations, validate_sample_weight
from svmqp.estimators.base_classifier import BaseClassifier
from svmqp.estimators.type_aliases import ClassWeight, Features, Method, SampleWeight, Seed

SparseCoefMixin: Any = get_sparse_coef_mixin()


class BaseLinearSVM(SparseCoefMixin, BaseSVM):
    """An SVM that stores w. One iteration is one solver step for each row, like a pass of LIBLINEAR."""

    # The loss of `Problem` for each value of the parameter `loss`.
    _problem_losses: ClassVar[Mapping[str, Loss]]

    loss: str
    fit_intercept: bool
    intercept_scaling: float

    def _get_problem_parameters(self) -> dict[str, Any]:
        if not isinstance(self.loss, str) or self.loss not in self._problem_losses:
            choices = " or ".join(map(repr, self._problem_losses))
            raise InputError(f"loss must be {choices}, not {inputs.format_value(self.loss)}")
        parameters = super()._get_problem_parameters()
        parameters |= {"kernel": kernels.Linear(), "loss": self._problem_losses[self.loss]}
        if not self.fit_intercept:
            return {**parameters, "bias": "none"}
        bias_scale = inputs.validate_number("intercept_scaling", self.intercept_scaling, greater_than=0)
        return {**parameters, "bias": "penalised", "bias_scale": bias_scale}

    def _fit_split(self, split: MulticlassSplit) -> None:
        """Solve the subproblems, and set the fitted attributes."""
        row_count = split.training.n
        model = self._solve_subproblems(split, steps_per_iteration=row_count, keep_w=True)
        w = model.build_weight_matrix()
        self.coef_: Matrix = w if self._formulation.task == "classification" else w[0]
        self.slacks_: FloatArray = model.build_slacks()
        self.n_iter_: int = count_iterations(model, row_count).max().item()
        biases = model.build_biases()
        # Without an intercept scikit-learn stores the number 0, but a class of weight 0 needs its bias −inf.
        self.intercept_: FloatArray | float = biases if self.fit_intercept or biases.any() else 0.0

    def _evaluate_functions(self, X: Features) -> FloatArray:
        rows = self._prepare_prediction_rows(X)
        return inputs.to_dense(rows @ self.coef_.T).reshape(rows.shape[0], -1) + self.intercept_

    def _build_libsvm_model(self) -> DecisionModel:
        w = np.atleast_2d(inputs.to_dense(self.coef_))
        biases = np.broadcast_to(self.intercept_, len(w))
        labels = self._get_labels()
        if len(w) == 1:
            return build_linear_model(self._formulation.name, w, biases, labels)
        return _convert_to_one_vs_one(self._formulation.name, w, biases, labels)

    def _get_sklearn_name(self) -> str:
        return str(self._formulation.sklearn_linear_name)

    def _build_sklearn_attributes(self) -> dict[str, Any]:
        return {"coef_": self.coef_.copy(), "intercept_": copy.copy(self.intercept_)}


class LinearSVC(BaseClassifier, BaseLinearSVM):
    """A linear one-vs-rest classifier, fitted to a proved optimum. It replaces `sklearn.svm.LinearSVC`.

    Parameters
    ----------
    penalty : {"l2"}, default="l2"
        The norm of the regularisation. "l1" is not supported.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        The loss of each row.
    C : float, default=1.0
        The penalty for each unit of loss; inf gives the hard margin.
    multi_class : {"ovr"}, default="ovr"
        The multiclass scheme. "crammer_singer" is not supported.
    fit_intercept : bool, default=True
        Whether the model has a bias. As in LIBLINEAR, it is penalised like a weight.
    intercept_scaling : float, default=1.0
        The value of the constant feature that represents the bias. A larger value penalises it less.
    class_weight : dict or "balanced", optional
        A factor on the sample weights of each class. A class of weight 0 is never predicted.
    gap : float, default=1e-9
        The relative width of the proved bounds on the optimal objective.
    method : {"auto", "smo", "primal", "dual"}, default="auto"
        The solver, as in `svmqp.solve`.
    time_limit : float, optional
        The maximum number of seconds for each binary subproblem.
    max_iter : int, default=-1
        The maximum number of passes, of one solver step for each row; -1 means no limit.
    warm_start : bool, default=False
        Whether to start each row from its multiplier in the previous fit.
    dual, tol, verbose, random_state
        Accepted for compatibility with scikit-learn. The fit ends when the proof meets `gap`.

    Attributes
    ----------
    status_ : str
        The worst status of any subproblem. Any other than "optimal" gives a ConvergenceWarning.
    lower_, upper_ : float or ndarray
        Proved bounds on the optimal objective; with more than two classes, in the order of `intercept_`.
    optimum_ : Optimum
        The proved optimum. It is absent with more than two classes, and after unpickling.
    slacks_ : ndarray
        The slack of each training row; with more than two classes, one row of slacks for each class.
    classes_, class_weight_, coef_, intercept_, n_iter_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["c-svc"]
    _problem_losses: ClassVar[Mapping[str, Loss]] = {"hinge": "linear", "squared_hinge": "squared"}

    def __init__(
        self,
        penalty: Literal["l2"] = "l2",
        loss: Literal["hinge", "squared_hinge"] = "squared_hinge",
        *,
        C: float = 1.0,
        multi_class: Literal["ovr"] = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = None,
        gap: float = 1e-9,
        method: Method = "auto",
        time_limit: float | None = None,
        max_iter: int = -1,
        warm_start: bool = False,
        dual: bool | Literal["auto"] = "auto",
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.gap = gap
        self.method = method
        self.time_limit = time_limit
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.dual = dual
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Features, y: ArrayLike, sample_weight: SampleWeight = None) -> Self:
        """Solve each class against the rest. An unproved fit gives a ConvergenceWarning.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : float or array-like of shape (n_samples,), optional
            A factor on the loss of each row. A weight of 2 is equivalent to a repeated row.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter is invalid or the problem is infeasible.
        """
        self._reset_fit()
        _require_supported_value("penalty", self.penalty, "l2")
        _require_supported_value("multi_class", self.multi_class, "ovr")
        rows, labels = self._validate_features_and_targets(X, y)
        weights = validate_sample_weight(sample_weight, rows.shape[0])
        self._fit_split(self._split_classes(rows, labels, weights, "ovr", balance_by_weight=True))
        return self


class LinearSVR(RegressorMixin, BaseLinearSVM):
    """Linear support vector regression, fitted to a proved optimum. It replaces `sklearn.svm.LinearSVR`.

    Parameters
    ----------
    epsilon : float, default=0.0
        The half-width of the tube within which an error has no loss.
    C : float, default=1.0
        The penalty for each unit of loss; inf gives the hard tube.
    loss : {"epsilon_insensitive", "squared_epsilon_insensitive"}, default="epsilon_insensitive"
        The loss of each row.
    fit_intercept : bool, default=True
        Whether the model has a bias. As in LIBLINEAR, it is penalised like a weight.
    intercept_scaling : float, default=1.0
        The value of the constant feature that represents the bias. A larger value penalises it less.
    gap : float, default=1e-9
        The relative width of the proved bounds on the optimal objective.
    method : {"auto", "smo", "primal", "dual"}, default="auto"
        The solver, as in `svmqp.solve`.
    time_limit : float, optional
        The maximum number of seconds.
    max_iter : int, default=-1
        The maximum number of passes, of one solver step for each row; -1 means no limit.
    warm_start : bool, default=False
        Whether to start each row from its multiplier in the previous fit.
    dual, tol, verbose, random_state
        Accepted for compatibility with scikit-learn. The fit ends when the proof meets `gap`.

    Attributes
    ----------
    status_ : str
        The status of the optimum. Any other than "optimal" gives a ConvergenceWarning.
    lower_, upper_ : float
        Proved bounds on the optimal objective.
    optimum_ : Optimum
        The proved optimum. It is absent after unpickling.
    slacks_ : ndarray
        The slack of each training row.
    coef_, intercept_, n_iter_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["epsilon-svr"]
    _problem_losses: ClassVar[Mapping[str, Loss]] = {
        "epsilon_insensitive": "linear",
        "squared_epsilon_insensitive": "squared",
    }

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        C: float = 1.0,
        loss: Literal["epsilon_insensitive", "squared_epsilon_insensitive"] = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        gap: float = 1e-9,
        method: Method = "auto",
        time_limit: float | None = None,
        max_iter: int = -1,
        warm_start: bool = False,
        dual: bool | Literal["auto"] = "auto",
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.epsilon = epsilon
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.gap = gap
        self.method = method
        self.time_limit = time_limit
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.dual = dual
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Features, y: ArrayLike, sample_weight: SampleWeight = None) -> Self:
        """Solve to a proved optimum. An unproved fit gives a ConvergenceWarning.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : float or array-like of shape (n_samples,), optional
            A factor on the loss of each row. A weight of 2 is equivalent to a repeated row.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter is invalid or the problem is infeasible.
        """
        self._reset_fit()
        rows, targets = self._validate_features_and_targets(X, y)
        weights = validate_sample_weight(sample_weight, rows.shape[0])
        training = TrainingData.from_targets(rows, targets, weights)
        self._fit_split(split_multiclass(training, self._get_problem_parameters()))
        return self

    def predict(self, X: Features) -> FloatArray:
        """Predict the target of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        return self._evaluate_functions(X)[:, 0]


def _require_supported_value(name: str, value: object, supported_value: str) -> None:
    if value != supported_value:
        raise InputError(
            f"svmqp solves only {name}={supported_value!r}; "
            f"for {inputs.format_value(value)} use sklearn.svm.LinearSVC"
        )


def _convert_to_one_vs_one(
    formulation: str, w: FloatArray, biases: FloatArray, labels: list[Any]
) -> DecisionModel:
    """Return a one-vs-one model that predicts the same labels as the one-vs-rest functions `w` and `biases`.

    The function of the pair (i, j) is fᵢ − fⱼ, so the class with the largest f wins all of its pairs.
    """
    # A class of weight 0 has the bias −inf, and is left out.
    class_indices = np.flatnonzero(biases > -np.inf)
    class_count = len(class_indices)
    # Each w is the single support vector of its class, with +1 against later classes and −1 against earlier.
    dual_coef = np.where(np.tri(class_count - 1, class_count), 1.0, -1.0)
    pair_biases = np.array(
        [first - second for first, second in itertools.combinations(biases[class_indices], 2)]
    )
    if class_count == 2:  # with two classes, f > 0 means the second class
        dual_coef = -dual_coef
        pair_biases = -pair_biases
    else:  # in a tie, as at a zero row without an intercept, the earlier class must win
        pair_biases = shift_exported_bias(pair_biases)
    return build_kernel_model(
        formulation,
        kernels.Linear(),
        w[class_indices],
        dual_coef,
        pair_biases,
        [labels[index] for index in class_indices],
        [1] * class_count,
    )
