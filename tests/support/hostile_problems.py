"""Seeded small problems of every formulation and kernel, most of them numerically hard.

Stored test data depends on the order of the random draws.
"""

import numpy as np
from scipy import sparse

from svmqp import InputError, Problem, kernels

FEATURE_KINDS = (
    "normal",
    "integers",
    "duplicates",
    "low-rank",
    "offset",
    "tiny",
    "huge",
    "mixed",
    "near-duplicates",
    "thin",
)
# C-SVC and epsilon-SVR are drawn twice as often, since they have variants.
FORMULATIONS = ("c-svc", "c-svc", "epsilon-svr", "epsilon-svr", "nu-svc", "nu-svr", "one-class")


def make_features(rng, kind, row_count, feature_count):
    """Return a random matrix of one of the FEATURE_KINDS."""
    shape = (row_count, feature_count)
    X = rng.normal(size=shape)
    match kind:
        case "integers":
            return rng.integers(-2, 3, size=shape).astype(float)
        case "duplicates":
            return X[rng.integers(max(2, row_count // 2), size=row_count)]
        case "low-rank":
            return X[:, :1] * rng.normal(size=feature_count)
        case "offset":
            return X + 10.0 ** rng.integers(1, 7)
        case "tiny":
            return X * 10.0 ** -rng.integers(2, 9)
        case "huge":
            return X * 10.0 ** rng.integers(2, 7)
        case "mixed":
            return X * 10.0 ** rng.integers(-4, 5, size=feature_count)
        case "near-duplicates":
            return X[rng.integers(max(2, row_count // 2), size=row_count)] + 1e-9 * rng.normal(size=shape)
        case "thin":
            X[:, 0] = np.sign(X[:, 0]) * 10.0 ** -rng.integers(1, 13)
    return X


def make_hostile_problem(seed, sizes=(2, 3, 4, 5, 7, 10, 20, 40)):
    """Return the problem for `seed`, whose number of rows is one of `sizes`."""
    rng = np.random.default_rng(seed)
    while True:
        try:
            return _draw_problem(rng, int(rng.choice(sizes)), int(rng.choice([1, 2, 3, 5, 10])))
        except InputError:  # fewer than two classes have positive weight
            continue


def generate_well_scaled_problems(count):
    """Yield (problem, rng): the formulations and weights of hostile problems, with data of unit scale."""
    for seed in range(count):
        problem = make_hostile_problem(seed, sizes=(4, 7, 12))
        rng = np.random.default_rng(seed)
        kernel = kernels.Linear() if seed % 2 else kernels.RBF(0.7)
        changes = {"X": rng.normal(size=(problem.n, 2)), "kernel": kernel}
        if "C" in problem.parameters:
            changes["C"] = 10 ** rng.uniform(-1, 1)
        if problem.is_regression:
            changes["y"] = rng.normal(size=problem.n)
        yield problem.replace(**changes), rng


def _draw_problem(rng, row_count, feature_count):
    X = make_features(rng, rng.choice(FEATURE_KINDS), row_count, feature_count)
    formulation = str(rng.choice(FORMULATIONS))
    kernel = _draw_kernel(rng, feature_count)
    y = _draw_targets(rng, row_count) if formulation.endswith("svr") else _draw_labels(rng, X)
    parameters = _draw_parameters(rng, formulation)
    if rng.random() < 0.3:
        probabilities = [0.15, 0.35, 0.2, 0.2, 0.05, 0.05]
        parameters["weights"] = rng.choice([0, 1, 0.1, 3, 1e3, 1e-4], size=row_count, p=probabilities)
    if rng.random() < 0.15:
        X = sparse.csr_array(X)
    return Problem(formulation, X, y, kernel=kernel, **parameters)


def _draw_log_uniform(rng, extreme_probability, extreme_exponents, moderate_exponents):
    exponents = extreme_exponents if rng.random() < extreme_probability else moderate_exponents
    return float(10 ** rng.uniform(*exponents))


def _draw_kernel(rng, feature_count):
    gamma = _draw_log_uniform(rng, 0.3, (-5, 4), (-1, 0.5))
    coef0 = float(rng.choice([0, 1, 0.3]))
    polynomial = kernels.Polynomial(gamma=gamma, coef0=coef0, degree=rng.integers(1, 6))
    common_kernels = [kernels.Linear(), kernels.RBF(gamma), polynomial]
    rare_kernels = [
        kernels.Laplacian(gamma),
        kernels.Laplacian(gamma, norm=2),
        kernels.BSpline(int(rng.choice([1, 3]))),
        kernels.Fourier(2),
        kernels.Linear() + 2 * kernels.RBF(gamma),
        polynomial * kernels.RBF(gamma),
        kernels.TensorProduct([kernels.Linear(), kernels.RBF(gamma)], [[0], [feature_count - 1]]),
    ]
    choices = common_kernels if rng.random() < 0.8 else rare_kernels
    return choices[rng.integers(len(choices))]


def _draw_targets(rng, row_count):
    y = rng.normal(size=row_count) * 10.0 ** rng.choice([0, 0, 0, -4, 4]) + rng.choice([0, 0, 0, 1e4])
    if rng.random() < 0.2:
        return np.round(y)
    return y


def _draw_labels(rng, X):
    if rng.random() < 0.4:  # separable by the first feature
        return np.where(X[:, 0] > np.median(X[:, 0]), 1, -1)
    return np.where(rng.random(len(X)) < 0.5, 1, -1)


def _draw_parameters(rng, formulation):
    parameters = {}
    if formulation not in ("nu-svc", "one-class"):
        parameters["C"] = _draw_log_uniform(rng, 0.4, (-6, 10), (-1, 2))
    if formulation in ("c-svc", "epsilon-svr"):
        if rng.random() < 0.2:
            parameters["C"] = np.inf
        parameters["loss"] = str(rng.choice(["linear", "linear", "squared"]))
        parameters["bias"] = str(rng.choice(["free", "free", "none", "penalised"]))
        parameters["bias_scale"] = float(rng.choice([1, 0.1, 100]))
    else:
        parameters["nu"] = float(rng.choice([1e-3, 0.1, 0.25, 0.5, 0.5, 0.8, 1]))
    if formulation == "epsilon-svr":
        parameters["epsilon"] = float(rng.choice([0, 1e-3, 0.1, 0.5, 2]))
    return parameters
