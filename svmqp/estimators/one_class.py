"""The one-class SVM as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from svmqp.base.inputs import FloatArray
from svmqp.core.decision_rule import classify_bounds, is_positive, round_boundary_values, shift_exported_bias
from svmqp.core.formulations import FORMULATIONS
from svmqp.estimators.kernel_svm import BaseKernelSVM
from svmqp.estimators.type_aliases import Features, Gamma, KernelArgument, Method, SampleWeight


class OneClassSVM(OutlierMixin, BaseKernelSVM):
    """The one-class SVM, fitted to a proved optimum. It replaces `sklearn.svm.OneClassSVM`.

    Parameters
    ----------
    nu : float, default=0.5
        In (0, 1]: an upper bound on the fraction of outliers, and a lower bound on the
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
    gap : float, default=1e-9
        The relative width of the proved bounds on the optimal objective.
    method : {"auto", "smo", "primal", "dual"}, default="auto"
        The solver, as in `svmqp.solve`.
    time_limit : float, optional
        The maximum number of seconds.
    max_iter : int, default=-1
        The maximum number of SMO steps; -1 means no limit.
    warm_start : bool, default=False
        Whether to start each row from its multiplier in the previous fit.
    tol, shrinking, cache_size, verbose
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
    kernel_ : Kernel
        The kernel, with gamma as a number.
    support_, support_vectors_, n_support_, dual_coef_, coef_, intercept_, n_iter_, offset_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["one-class"]

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelArgument = "rbf",
        gamma: Gamma = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        gap: float = 1e-9,
        method: Method = "auto",
        time_limit: float | None = None,
        max_iter: int = -1,
        warm_start: bool = False,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: int = 0,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.gap = gap
        self.method = method
        self.time_limit = time_limit
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose

    def fit(self, X: Features, y: object = None, sample_weight: SampleWeight = None) -> Self:
        """Solve to a proved optimum. An unproved fit gives a ConvergenceWarning.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, or their Gram matrix if the kernel is precomputed.
        y : object
            Ignored.
        sample_weight : float or array-like of shape (n_samples,), optional
            A factor on the loss of each row. A weight of 2 is equivalent to a repeated row.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter is invalid.
        """
        model = self._fit_without_classes(X, None, sample_weight)
        self.offset_: FloatArray = -self.intercept_
        self._boundary_width = model.functions[0].boundary_width
        return self

    def decision_function(self, X: Features) -> FloatArray:
        """Evaluate w·φ(x) − ρ, which is negative for an outlier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        ndarray of shape (n_samples,)
            The decision values, with 0 where the sign would reflect only the error of the fit.
        """
        return round_boundary_values(self._evaluate_functions(X)[:, 0], self._boundary_width)

    def score_samples(self, X: Features) -> FloatArray:
        """Evaluate w·φ(x), the decision function without its offset.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        ndarray of shape (n_samples,)
            The scores, which are lower for outliers.
        """
        return self.decision_function(X) + self.offset_

    def predict(self, X: Features) -> np.ndarray:
        """Predict whether each row is an inlier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        ndarray of shape (n_samples,)
            +1 inside or on the boundary, and −1 outside.
        """
        return np.where(is_positive(self.decision_function(X), "one-class"), 1, -1)

    def proved_labels(self, X: Features) -> np.ma.MaskedArray:
        """Return the label that every optimum gives each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        masked array of shape (n_samples,)
            +1 or −1, masked where the bounds of `enclose` allow both.
        """
        low, high = self.enclose(X)
        is_inlier, is_undecided = classify_bounds(low, high, "one-class")
        return np.ma.masked_array(np.where(is_inlier, 1, -1), mask=is_undecided)

    def _get_export_biases(self) -> FloatArray:
        return shift_exported_bias(self.intercept_, self._boundary_width)

    def _build_sklearn_attributes(self) -> dict[str, Any]:
        return {**super()._build_sklearn_attributes(), "offset_": self.offset_ - self._boundary_width}
