"""The seeded problems and data sets that the cases share."""

import math
from functools import cache

import numpy as np
from sklearn.base import clone

import svmqp
from svmqp import Problem, Solution, kernels

RBF = kernels.RBF(0.5)
LINEAR = kernels.Linear()
CUBIC = kernels.Polynomial(gamma=0.3, coef0=1, degree=3)
SIGMOID = kernels.Sigmoid(1, -1)
OTHER_KERNELS = {
    "poly": CUBIC,
    "negative-coef0": kernels.Polynomial(gamma=0.3, coef0=-1, degree=2),
    "sigmoid": SIGMOID,
    "laplacian": kernels.Laplacian(0.5),
    "laplacian-2": kernels.Laplacian(0.5, norm=2),
    "fourier": kernels.Fourier(2),
    "bspline": kernels.BSpline(3),
    "sum": LINEAR + 2 * RBF,
    "product": CUBIC * RBF,
    "tensor": kernels.TensorProduct([LINEAR, RBF], [[0], [1]]),
}
PROBLEM_KINDS = {
    "c-svc": {"formulation": "c-svc", "C": 2.0},
    "epsilon-svr": {"formulation": "epsilon-svr", "C": 2.0, "epsilon": 0.2},
    "nu-svc": {"formulation": "nu-svc", "nu": 0.55},
    "nu-svr": {"formulation": "nu-svr", "C": 2.0, "nu": 0.4},
    "one-class": {"formulation": "one-class", "nu": 0.35},
    "squared-hinge": {"formulation": "c-svc", "C": 2.0, "loss": "squared"},
    "squared-tube": {"formulation": "epsilon-svr", "C": 2.0, "epsilon": 0.2, "loss": "squared"},
    "no-bias": {"formulation": "c-svc", "C": 2.0, "bias": "none"},
    "penalised": {"formulation": "epsilon-svr", "C": 2.0, "bias": "penalised", "bias_scale": 0.5},
    "hard-margin": {"formulation": "c-svc", "C": "inf"},
    "hard-tube": {"formulation": "epsilon-svr", "C": "inf", "epsilon": 0.6},
}
XOR = ([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1])
SPECIAL_PROBLEMS = {
    "infeasible-margin": lambda: Problem.svc(*XOR, C=math.inf),
    "infeasible-tube": lambda: Problem.svr([[0], [0], [1], [2]], [0, 3, 1, 1], C=math.inf, epsilon=0.1),
    "infeasible-nu": lambda: Problem("nu-svc", [[0], [1], [2], [3]], [1, -1, -1, -1], nu=0.9),
    "largest-nu": lambda: Problem("nu-svc", [[0], [1], [2], [3]], [1, -1, -1, -1], nu=0.5 + 1e-16),
    "zero-margin": lambda: Problem("nu-svc", *XOR, nu=0.5),
    "zero-w": lambda: Problem.svc(*XOR, C=1),
    "zero-one-class": lambda: Problem("one-class", [[-1], [1], [2], [-2]], None, nu=0.5),
    "wide-tube": lambda: Problem.svr([[0], [1], [2], [3]], [0, 1, 0, 1], epsilon=5),
    "bias-interval": lambda: Problem.svc([[0], [1], [2], [3]], [-1, -1, 1, 1], C=0.01),
}


@cache
def make_problem(kind, kernel=RBF, is_weighted=False, row_count=24, feature_count=2):
    rng = np.random.default_rng(3)
    parameters = PROBLEM_KINDS[kind]
    X = rng.normal(size=(row_count, feature_count)) + 1.5
    noise_scale = {"hard-margin": 0.0, "hard-tube": 0.5}.get(kind, 1.0)
    y = X[:, 0] - 0.5 * X[:, -1] - 0.6 + rng.uniform(-1, 1, row_count) * noise_scale
    y = y + 2 if parameters["formulation"].endswith("svr") else np.sign(y)
    weights = rng.choice([0, 0.5, 1, 1.5], row_count) if is_weighted else None
    return Problem(X=X, y=y, kernel=kernel, weights=weights, **parameters)


@cache
def solve_reference(problem):
    """Return the optimum of `problem` as coefficients and a bias, with no other claim."""
    solution = svmqp.solve(problem).solution
    return Solution(coef=solution.coef, bias=solution.bias)


def to_precomputed(problem):
    return problem.replace(X=problem.gram(), kernel=kernels.Precomputed())


def solve_for_w(problem):
    solution = solve_reference(problem)
    return Solution(w=problem.X.T @ solution.coef, bias=solution.bias)


def make_test_rows(problem):
    """Return the keywords `X_test` and `y_test` for `problem`."""
    X_test = np.random.default_rng(4).normal(size=(12, problem.d)) + 1.5
    trend = X_test[:, 0] - 0.5 * X_test[:, -1] - 0.6
    return {"X_test": X_test, "y_test": trend + 2 if problem.is_regression else np.sign(trend)}


def make_dataset():
    """Return 60 rows of 4 features, and their targets for each task."""
    rng = np.random.default_rng(5)
    X = rng.normal(size=(60, 4)) * (rng.random((60, 4)) > 0.15)
    noisy = X + 0.6 * rng.normal(size=X.shape)
    three_classes = np.digitize(noisy[:, 0], [-0.5, 0.5])
    return X, {
        "binary": np.where(noisy[:, 0] + noisy[:, 1] > 0.3, 3, 7),
        "multiclass": np.array([5, 2, 9, 4])[(noisy[:, 0] > 0) + 2 * (noisy[:, 2] > 0)],
        "named": np.array(["pear", "fig", "lime"])[three_classes],
        "regression": np.sin(X[:, 0]) + 0.5 * noisy[:, 1] + 2,
        "one-class": None,
    }


ROWS, TARGETS = make_dataset()
TEST_ROWS = ROWS[:20] + np.random.default_rng(6).normal(size=(20, 4)) / 3
SAMPLE_WEIGHTS = np.resize([1, 2, 0.5, 1, 0], len(ROWS))


def get_test_options(task):
    if TARGETS[task] is None:
        return {"X_test": TEST_ROWS}
    return {"X_test": TEST_ROWS, "y_test": TARGETS[task][: len(TEST_ROWS)]}


def fit_estimator(estimator, task, X=ROWS, **fit_options):
    return clone(estimator).fit(X, TARGETS[task], **fit_options)
