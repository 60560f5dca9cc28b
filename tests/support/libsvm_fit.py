"""Solve a `Problem` with scikit-learn's LIBSVM estimators."""

from importlib import import_module

import numpy as np

from svmqp import Solution

MAX_ITERATIONS = 100_000
_CLASS_NAMES = {
    "c-svc": "SVC",
    "epsilon-svr": "SVR",
    "nu-svc": "NuSVC",
    "nu-svr": "NuSVR",
    "one-class": "OneClassSVM",
}


def fit_libsvm_solution(problem, tol, module_name="sklearn.svm", dtype=np.float64):
    """Fit the estimator of `module_name` to `problem` in `dtype`. Raise ValueError if it cannot be fitted."""
    if problem.formulation == "one-class" and problem.nu == 1 and (problem.weights % 1).any():
        raise ValueError("scikit-learn writes past the end of an array for nu=1 with fractional weights")
    kernel_parameters = problem.kernel.to_dict()
    kernel_name = kernel_parameters.pop("name")
    estimator_class = getattr(import_module(module_name), _CLASS_NAMES[problem.formulation])
    model = estimator_class(
        kernel=kernel_name, **kernel_parameters, **problem.parameters, tol=tol, max_iter=MAX_ITERATIONS
    )
    rows = np.flatnonzero(problem.weights)  # support_ may count only the rows of positive weight
    model.fit(
        problem.X[rows].astype(dtype), problem.y[rows].astype(dtype), sample_weight=problem.weights[rows]
    )
    coef = np.zeros(problem.n)
    coef[rows[model.support_]] = model.dual_coef_.ravel()
    return Solution(coef=coef, bias=model.intercept_[0], converged=not model.fit_status_)
