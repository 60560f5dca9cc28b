"""Small, well-conditioned problems of every kind, their optima, and accessors for verification reports."""

from functools import cache

import numpy as np

import svmqp
from svmqp import Problem, Solution, kernels
from svmqp.core.promise import Promise

LINEAR = kernels.Linear()
RBF = kernels.RBF(0.5)
INDEFINITE_KERNEL = kernels.Sigmoid(gamma=0.5, coef0=-1)
# With this promise, only the proximity to an optimum determines the status.
NO_STOPPING_RULE = Promise(stopping="none")

# The optimum has coef = (−2, 2), bias = −1 and objective 2.
TWO_POINTS = Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
# The optimum has coef = (0, −0.5, 0.5, 0), and f(x) = x − 2.
FOUR_POINTS = Problem.svc([[0], [1], [3], [4]], [-1, -1, 1, 1], C=10)

PROBLEM_SETTINGS = {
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
# The kinds with C = inf get less noise than the default of 1, so that they are feasible.
_NOISE_SCALES = {"hard-margin": 0.0, "hard-tube": 0.5}


@cache
def make_problem(kind, kernel=RBF, weighted=False, n=24, d=2):
    """Return a problem with `n` rows and `d` features. `kind` is a key of PROBLEM_SETTINGS."""
    settings = PROBLEM_SETTINGS[kind]
    rng = np.random.default_rng(3)
    X = rng.normal(size=(n, d)) + 1.5
    signal = X[:, 0] - 0.5 * X[:, -1] - 0.6 + rng.uniform(-1, 1, n) * _NOISE_SCALES.get(kind, 1)
    y = signal + 2 if settings["formulation"].endswith("svr") else np.sign(signal)
    weights = None
    if weighted:
        weights = rng.choice([0, 0.5, 1, 1.5], n)
    return Problem(X=X, y=y, kernel=kernel, weights=weights, **settings)


@cache
def solve_reference(problem):
    """Return the optimal coef and bias, with no other field."""
    solution = svmqp.solve(problem).solution
    return Solution(coef=solution.coef, bias=solution.bias)


def solve_reference_weights(problem):
    """Return the optimal w and bias of a problem with the linear kernel."""
    solution = solve_reference(problem)
    return Solution(w=problem.X.T @ solution.coef, bias=solution.bias)


def get_failures(report):
    """Return the cause of each failed check, by its id."""
    return {
        finding.id: finding.cause
        for finding in report.findings
        if finding.status == "fail" and not finding.id.startswith("diagnosis-")
    }


def get_diagnoses(report):
    """Return each diagnosis, by its id without the prefix, most likely first."""
    return {
        finding.id.removeprefix("diagnosis-"): finding
        for finding in report.findings
        if finding.id.startswith("diagnosis-")
    }


def get_finding_ids(report):
    return {finding.id for finding in report.findings}
