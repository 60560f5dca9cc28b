"""The real solvers of the calibration.

Each takes `(problem, tol)` and returns a `SolverFit`. It raises ValueError if it cannot solve the problem.
"""

from functools import partial
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from sklearn import svm

from svmqp import Problem, Solution, SolverError, kernels, qp, smo
from svmqp.core.promise import Promise
from tests.support.libsvm_fit import MAX_ITERATIONS, fit_libsvm_solution


class SolverFit(NamedTuple):
    """The arguments of `verify` for one fit. `problem` is the nearest problem that the solver supports."""

    problem: Problem
    solution: Solution
    precision: str = "float64"
    promise: Promise | None = None


def fit_libsvm(problem, tol):
    return SolverFit(problem, fit_libsvm_solution(problem, tol), "float32-kernel")


def fit_intelex(problem, tol):
    if problem.formulation == "one-class":
        raise ValueError("scikit-learn-intelex has no one-class SVM")
    return SolverFit(problem, fit_libsvm_solution(problem, tol, "sklearnex.svm", np.float32), "float32")


def fit_opencv(problem, tol):
    import cv2

    problem = _convert_to_opencv_problem(problem)
    X = problem.X.astype(np.float32)
    y = problem.y.astype(np.float32 if problem.is_regression else np.int32)
    if len(np.unique(X, axis=0)) < len(X):
        raise ValueError("OpenCV's support vectors cannot be matched to duplicate rows")
    model = _create_opencv_model(problem, tol)
    try:
        model.train(X, cv2.ml.ROW_SAMPLE, y)
        rho, alpha, vector_indices = model.getDecisionFunction(0)
    except cv2.error as error:
        raise ValueError(error) from None
    support_vectors = model.getSupportVectors()[vector_indices.ravel()]
    rows = [int(np.argmax((vector == X).all(axis=1))) for vector in support_vectors]
    # OpenCV's decision value is positive for the smaller label.
    sign = -1 if problem.is_classification else 1
    coef = np.zeros(problem.n)
    coef[rows] = sign * alpha.ravel()
    return SolverFit(
        problem, Solution(coef=coef, bias=-sign * rho), "float32", Promise(cap="its iteration cap")
    )


def _convert_to_opencv_problem(problem):
    changes = {"weights": None, "X": problem.X.astype(np.float32)}
    if problem.formulation == "nu-svr":
        changes["C"] = 1.0
    if isinstance(problem.kernel, kernels.Linear):  # a linear model would keep only w
        changes["kernel"] = kernels.Polynomial(degree=1)
    return problem.replace(**changes)


def _create_opencv_model(problem, tol):
    import cv2

    svm_types = {
        "c-svc": cv2.ml.SVM_C_SVC,
        "nu-svc": cv2.ml.SVM_NU_SVC,
        "one-class": cv2.ml.SVM_ONE_CLASS,
        "epsilon-svr": cv2.ml.SVM_EPS_SVR,
        "nu-svr": cv2.ml.SVM_NU_SVR,
    }
    model = cv2.ml.SVM_create()
    model.setType(svm_types[problem.formulation])
    model.setKernel(cv2.ml.SVM_RBF if isinstance(problem.kernel, kernels.RBF) else cv2.ml.SVM_POLY)
    model.setGamma(problem.kernel.gamma)
    model.setCoef0(getattr(problem.kernel, "coef0", 0))
    model.setDegree(getattr(problem.kernel, "degree", 1))
    model.setC(problem.C)
    model.setNu(problem.nu)
    model.setP(problem.epsilon)
    model.setTermCriteria((cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, MAX_ITERATIONS, tol))
    return model


def fit_liblinear(problem, tol):
    """Fit the linear version of `problem`, with a loss, a bias mode and a solver that depend on its shape."""
    if problem.nu:
        raise ValueError("LinearSVC and LinearSVR have no ν")
    rng = np.random.default_rng(problem.n)
    loss = str(rng.choice(["linear", "squared"]))
    bias = str(rng.choice(["none", "penalised"]))
    problem = problem.replace(kernel="linear", loss=loss, bias=bias)
    is_dual = loss == "linear" or problem.d % 2 == 1  # only the squared loss has a primal solver
    if problem.is_regression:
        estimator_class = svm.LinearSVR
        loss_name = "epsilon_insensitive"
        stopping_rule = "violation-sum"
    else:
        estimator_class = svm.LinearSVC
        loss_name = "hinge"
        stopping_rule = "projected-gradient"
    if loss == "squared":
        loss_name = f"squared_{loss_name}"
    if not is_dual:
        stopping_rule = "gradient"
    model = estimator_class(
        **problem.parameters,
        loss=loss_name,
        dual=is_dual,
        tol=tol,
        fit_intercept=bias != "none",
        random_state=0,
    )
    model.fit(problem.X, problem.y, sample_weight=problem.weights)
    is_converged = bool(model.n_iter_ < model.max_iter)
    solution = Solution(w=model.coef_, bias=np.ravel(model.intercept_)[0], converged=is_converged)
    return SolverFit(problem, solution, promise=Promise(stopping=stopping_rule))


def fit_cvxpy_dual(problem, tol, solver_name, promise=None):
    """Solve a dual that is independent of `svmqp.qp`, at the solver's default accuracy instead of `tol`."""
    program, coef, constraints = _build_dual(problem)
    try:
        program.solve(solver=solver_name)
    except cp.SolverError as error:
        raise ValueError(error) from None
    if coef.value is None:
        raise ValueError(f"{solver_name} ended with the status {program.status}")
    rho = 1.0
    if problem.formulation == "nu-svc" and constraints["total"].dual_value < 0:
        rho = -float(constraints["total"].dual_value)
    solution = Solution(
        coef=coef.value / rho,
        bias=constraints["balance"].dual_value / rho,
        converged=program.status == "optimal",
    )
    return SolverFit(problem, solution, promise=promise)


def _build_dual(problem):
    """Return the dual program, the expression of its coefficients, and its constraints by name."""
    cost = problem.C * problem.weights
    nu_sum = problem.nu * problem.weights.sum()
    if problem.is_regression:
        alpha_hat = cp.Variable(problem.n)
        alpha = cp.Variable(problem.n)
        multipliers = {"alpha_hat": alpha_hat, "alpha": alpha}
        coef = alpha_hat - alpha
        alpha_sum = cp.sum(alpha_hat + alpha)
    else:
        alpha = cp.Variable(problem.n)
        multipliers = {"alpha": alpha}
        coef = cp.multiply(problem.y, alpha)
        alpha_sum = cp.sum(alpha)

    expected_coef_sum = nu_sum if problem.formulation == "one-class" else 0
    constraints = {"balance": cp.sum(coef) == expected_coef_sum}
    for name, variable in multipliers.items():
        constraints[f"lower_{name}"] = variable >= 0
        constraints[f"upper_{name}"] = variable <= cost
    if problem.formulation in ("nu-svc", "nu-svr"):
        constraints["total"] = alpha_sum == problem.C * nu_sum

    linear_term = 0
    if problem.formulation not in ("nu-svc", "one-class"):
        linear_term = problem.y @ coef - problem.epsilon * alpha_sum
    objective = cp.Minimize(cp.quad_form(coef, cp.psd_wrap(problem.gram())) / 2 - linear_term)
    return cp.Problem(objective, list(constraints.values())), coef, constraints


def fit_svmqp_smo(problem, tol):
    try:
        return SolverFit(problem, smo.solve(problem, tol, max_iter=MAX_ITERATIONS))
    except SolverError as error:
        raise ValueError(error) from None


def fit_svmqp_dual(problem, tol):
    try:
        return SolverFit(problem, qp.solve_dual(problem))
    except SolverError as error:
        raise ValueError(error) from None


SOLVERS = {
    "libsvm": fit_libsvm,
    "intelex": fit_intelex,
    "opencv": fit_opencv,
    "liblinear": fit_liblinear,
    "clarabel": partial(fit_cvxpy_dual, solver_name="CLARABEL"),
    "scs": partial(fit_cvxpy_dual, solver_name="SCS", promise=Promise(feasibility=1e-4)),
    "osqp": partial(fit_cvxpy_dual, solver_name="OSQP", promise=Promise(feasibility=1e-5)),
    "smo": fit_svmqp_smo,
    "dual": fit_svmqp_dual,
}
