"""Epsilon-SVR and nu-SVR as scikit-learn estimators."""

from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from svmqp.base.inputs import FloatArray
from svmqp.core.formulations import FORMULATIONS
from svmqp.estimators.kernel_svm import BaseKernelSVM
from svmqp.estimators.type_aliases import Features, Gamma, KernelArgument, Method, SampleWeight


class BaseKernelRegressor(RegressorMixin, BaseKernelSVM):
    """A kernel SVM whose single decision function is the prediction."""

    def fit(self, X: Features, y: ArrayLike, sample_weight: SampleWeight = None) -> Self:
        """Solve to a proved optimum. An unproved fit gives a ConvergenceWarning.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, or their Gram matrix if the kernel is precomputed.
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
        self._fit_without_classes(X, y, sample_weight)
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


class SVR(BaseKernelRegressor):
    """Epsilon-support vector regression, fitted to a proved optimum. It replaces `sklearn.svm.SVR`.

    Parameters
    ----------
    C : float, default=1.0
        The penalty for each unit of loss; inf gives the hard tube.
    epsilon : float, default=0.1
        The half-width of the tube within which an error has no loss.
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
    support_, support_vectors_, n_support_, dual_coef_, coef_, intercept_, n_iter_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["epsilon-svr"]

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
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
        self.C = C
        self.epsilon = epsilon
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


class NuSVR(BaseKernelRegressor):
    """Nu-support vector regression, fitted to a proved optimum. It replaces `sklearn.svm.NuSVR`.

    Parameters
    ----------
    nu : float, default=0.5
        In (0, 1]: an upper bound on the fraction of rows outside the tube, and a lower bound on the
        fraction of support vectors.
    C : float, default=1.0
        The penalty for each unit of loss.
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
    support_, support_vectors_, n_support_, dual_coef_, coef_, intercept_, n_iter_
        As in scikit-learn.
    """

    _formulation = FORMULATIONS["nu-svr"]

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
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
        self.C = C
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
