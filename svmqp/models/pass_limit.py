"""Whether LIBLINEAR's limit on passes can explain a failure. No model file records if it was reached."""

import warnings

import numpy as np
from scipy import sparse

from svmqp.base import inputs
from svmqp.core import Problem
from svmqp.core.tolerance import SolverTolerance

# The limit of LIBLINEAR's dual solvers. Versions without the fallback to Newton's method allow 1,000 passes.
_MAX_PASS_COUNT = 300
_DUAL_STOPPING_RULES = ("projected-gradient", "violation-sum")


def converges_within_pass_limit(problem: Problem, tolerance: SolverTolerance) -> bool:
    """Return whether `tolerance` is that of a LIBLINEAR dual solver that stops on `problem` before its limit.

    This runs the same algorithm, from scikit-learn.
    """
    from sklearn import svm
    from sklearn.exceptions import ConvergenceWarning

    promise = tolerance.promise
    if not (promise.cap_is_fixed and promise.stopping in _DUAL_STOPPING_RULES and tolerance.tol):
        return False
    if problem.nu or problem.is_hard or problem.bias == "free":  # scikit-learn has no such solver
        return False
    # A multiplier needs about C ‖x‖² passes to reach C. Where that exceeds the limit, the number of passes
    # depends so much on the order of the rows that one run is no evidence.
    if not np.mean(problem.C * problem.weights * problem.compute_gram_diagonal()) < _MAX_PASS_COUNT:
        return False
    X = problem.X
    if inputs.is_sparse(X):  # scikit-learn's LIBLINEAR requires 32-bit indices
        X = sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)
    estimator_class = svm.LinearSVC
    loss = "hinge"
    if problem.is_regression:
        estimator_class = svm.LinearSVR
        loss = "epsilon_insensitive"
    if problem.loss == "squared":
        loss = f"squared_{loss}"
    estimator = estimator_class(
        **problem.parameters,
        loss=loss,
        dual=True,
        tol=tolerance.tol,
        fit_intercept=problem.bias == "penalised",
        intercept_scaling=problem.bias_scale,
        max_iter=_MAX_PASS_COUNT,
        random_state=0,
    )
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(X, problem.y, sample_weight=problem.weights)
    except ValueError:  # scikit-learn rejects features above 1e30, on which LIBLINEAR does not terminate
        return False
    return bool(estimator.n_iter_ < _MAX_PASS_COUNT)
