"""C-SVC and nu-SVC as scikit-learn estimators, one-vs-one for more than two classes."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.multiclass import ClassPair, VoteCounter, ZeroVote, compute_class_scores, list_class_pairs
from svmqp.estimators.base_classifier import BaseClassifier
from svmqp.estimators.kernel_svm import BaseKernelSVM
from svmqp.estimators.type_aliases import (
    ClassWeight,
    Features,
    Gamma,
    KernelArgument,
    Method,
    SampleWeight,
    Seed,
)


class BaseOneVsOneClassifier(BaseClassifier, BaseKernelSVM):
    """A classifier with one decision function for each pair of classes, combined by a vote."""

    decision_function_shape: Literal["ovr", "ovo"]
    break_ties: bool
    probability: bool | Literal["deprecated"]

    def fit(self, X: Features, y: ArrayLike, sample_weight: SampleWeight = None) -> Self:
        """Solve each pair of classes to a proved optimum. An unproved fit gives a ConvergenceWarning.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, or their Gram matrix if the kernel is precomputed.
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
        self._validate_output_parameters()
        rows, labels, weights = self._prepare_training_data(X, y, sample_weight)
        self._fit_split(self._split_classes(rows, labels, weights, "ovo", balance_by_weight=False))
        return self

    def _validate_output_parameters(self) -> None:
        if self.decision_function_shape not in ("ovr", "ovo"):
            shape = inputs.format_value(self.decision_function_shape)
            raise InputError(f"decision_function_shape must be 'ovr' or 'ovo', not {shape}")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.probability not in (False, "deprecated"):
            raise InputError(
                "probability=True is not supported, because calibration is not part of the SVM problem; "
                "wrap this estimator in sklearn.calibration.CalibratedClassifierCV(estimator, ensemble=False)"
            )

    def _validate_libsvm_export(self) -> None:
        super()._validate_libsvm_export()
        # A vote can tie only among three classes, and a class of weight 0 has no support vectors.
        if self.break_ties and np.count_nonzero(self.n_support_) > 2:
            raise InputError(
                "LIBSVM gives a tied vote to the first class, so its predictions would differ from those "
                "with break_ties=True; use to_sklearn(), or call set_params(break_ties=False) first"
            )

    def _compute_scores(self, values: FloatArray) -> FloatArray:
        return self._count_votes(values, break_ties=self.break_ties)

    def _bound_scores(self, low: FloatArray, high: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self._bound_votes(low, high, break_ties=self.break_ties)

    def _convert_to_decision_values(self, values: FloatArray) -> FloatArray:
        if self.decision_function_shape == "ovo":
            return values
        return self._count_votes(values, break_ties=True)

    def _bound_decision_values(self, low: FloatArray, high: FloatArray) -> tuple[FloatArray, FloatArray]:
        if self.decision_function_shape == "ovo":
            return low, high
        return self._bound_votes(low, high, break_ties=True)

    def _count_votes(self, values: FloatArray, *, break_ties: bool) -> FloatArray:
        return compute_class_scores(
            self._list_pairs(),
            len(self.classes_),
            values,
            zero_vote=_get_zero_vote(break_ties),
            break_ties=break_ties,
        )

    def _bound_votes(
        self, low: FloatArray, high: FloatArray, *, break_ties: bool
    ) -> tuple[FloatArray, FloatArray]:
        counter = VoteCounter(
            len(low), len(self.classes_), zero_vote=_get_zero_vote(break_ties), round_outward=True
        )
        for (positive, negative), pair_low, pair_high in zip(self._list_pairs(), low.T, high.T, strict=True):
            counter.add_bounds(positive, negative, pair_low, pair_high)
        return counter.compute_score_bounds(break_ties=break_ties)

    def _list_pairs(self) -> list[ClassPair]:
        """Return the positive and the negative class of each decision function."""
        return list_class_pairs(len(self.classes_), "ovo", first_is_positive=True)


class SVC(BaseOneVsOneClassifier):
    """C-support vector classification, fitted to a proved optimum. It replaces `sklearn.svm.SVC`.

    Parameters
    ----------
    C : float, default=1.0
        The penalty for each unit of loss; inf gives the hard margin.
    kernel : {"rbf", "linear", "poly", "sigmoid", "laplacian", "precomputed"}, Kernel or callable
        A name, an object from `svmqp.kernels`, or a function of two matrices that returns their Gram matrix.
        The default is "rbf".
    gamma : {"scale", "auto"} or float, default="scale"
        The kernel coefficient. Unlike in scikit-learn, "scale" takes `sample_weight` into account.
    degree : int, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=0.0
        The constant term of the polynomial and sigmoid kernels.
    class_weight : dict or "balanced", optional
        A factor on the sample weights of each class. A class of weight 0 is never predicted.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` has a column for each class or for each pair of classes.
    break_ties : bool, default=False
        Whether a tied vote goes to the class with the larger decision values, or to the first class.
    probability : bool, default=False
        Must be false; use `sklearn.calibration.CalibratedClassifierCV`.
    gap : float, default=1e-9
        The relative width of the proved bounds on the optimal objective.
    method : {"auto", "smo", "primal", "dual"}, default="auto"
        The solver, as in `svmqp.solve`.
    time_limit : float, optional
        The maximum number of seconds for each binary subproblem.
    max_iter : int, default=-1
        The maximum number of SMO steps; -1 means no limit.
    warm_start : bool, default=False
        Whether to start each row from its multiplier in the previous fit.
    tol, shrinking, cache_size, verbose, random_state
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
        The slack of each training row; with more than two classes, in the layout of `dual_coef_`.
    kernel_ : Kernel
        The kernel, with gamma as a number.
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, coef_, intercept_, n_iter_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["c-svc"]

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelArgument = "rbf",
        gamma: Gamma = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: ClassWeight = None,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        probability: bool | Literal["deprecated"] = False,
        gap: float = 1e-9,
        method: Method = "auto",
        time_limit: float | None = None,
        max_iter: int = -1,
        warm_start: bool = False,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.probability = probability
        self.gap = gap
        self.method = method
        self.time_limit = time_limit
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.random_state = random_state


class NuSVC(BaseOneVsOneClassifier):
    """Nu-support vector classification, fitted to a proved optimum. It replaces `sklearn.svm.NuSVC`.

    Parameters
    ----------
    nu : float, default=0.5
        In (0, 1]: an upper bound on the fraction of margin errors, and a lower bound on the
        fraction of support vectors.
    kernel : {"rbf", "linear", "poly", "sigmoid", "laplacian", "precomputed"}, Kernel or callable
        A name, an object from `svmqp.kernels`, or a function of two matrices that returns their Gram matrix.
        The default is "rbf".
    gamma : {"scale", "auto"} or float, default="scale"
        The kernel coefficient. Unlike in scikit-learn, "scale" takes `sample_weight` into account.
    degree : int, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=0.0
        The constant term of the polynomial and sigmoid kernels.
    class_weight : dict or "balanced", optional
        A factor on the sample weights of each class. A class of weight 0 is never predicted.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` has a column for each class or for each pair of classes.
    break_ties : bool, default=False
        Whether a tied vote goes to the class with the larger decision values, or to the first class.
    probability : bool, default=False
        Must be false; use `sklearn.calibration.CalibratedClassifierCV`.
    gap : float, default=1e-9
        The relative width of the proved bounds on the optimal objective.
    method : {"auto", "smo", "primal", "dual"}, default="auto"
        The solver, as in `svmqp.solve`.
    time_limit : float, optional
        The maximum number of seconds for each binary subproblem.
    max_iter : int, default=-1
        The maximum number of SMO steps; -1 means no limit.
    warm_start : bool, default=False
        Whether to start each row from its multiplier in the previous fit.
    tol, shrinking, cache_size, verbose, random_state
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
        The slack of each training row; with more than two classes, in the layout of `dual_coef_`.
    kernel_ : Kernel
        The kernel, with gamma as a number.
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, coef_, intercept_, n_iter_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["nu-svc"]

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelArgument = "rbf",
        gamma: Gamma = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: ClassWeight = None,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        probability: bool | Literal["deprecated"] = False,
        gap: float = 1e-9,
        method: Method = "auto",
        time_limit: float | None = None,
        max_iter: int = -1,
        warm_start: bool = False,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.probability = probability
        self.gap = gap
        self.method = method
        self.time_limit = time_limit
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.random_state = random_state

    def _explain_infeasibility(self, problem: Problem) -> str:
        smaller_class_weight = min(problem.weights[problem.y == sign].sum() for sign in (-1, 1))
        max_nu = 2 * smaller_class_weight / problem.weights.sum()
        return (
            f"nu = {problem.nu!r} exceeds twice the smaller class's fraction of the total weight, "
            f"{max_nu:.6g}; lower nu"
        )


def _get_zero_vote(break_ties: bool) -> ZeroVote:
    """Return the rule at f = 0: scikit-learn's own where it breaks ties, and otherwise LIBSVM's."""
    return ZeroVote.POSITIVE if break_ties else ZeroVote.NEGATIVE
