"""Random problems of LIBSVM's five formulations, each with a tolerance at which to solve it."""

import numpy as np

from svmqp import InputError, Problem, kernels
from svmqp.core.formulations import FORMULATIONS
from tests.support import hostile_problems

DEFAULT_ROW_COUNTS = (2, 3, 4, 5, 7, 10, 20, 40, 80, 200)
_WELL_SCALED_FEATURE_KINDS = hostile_problems.FEATURE_KINDS[:4]


def generate_problem_and_tol(seed, is_well_scaled=False, row_counts=DEFAULT_ROW_COUNTS):
    """Return a problem and a tolerance. Unless `is_well_scaled`, most problems have extreme scales."""
    rng = np.random.default_rng(seed)
    while True:
        X = _generate_features(rng, is_well_scaled, row_counts)
        candidate_kernels = _generate_kernels(rng, is_well_scaled)
        formulation = str(rng.choice(list(FORMULATIONS)))
        kernel = candidate_kernels[rng.integers(len(candidate_kernels))]
        y = _generate_targets(rng, is_well_scaled, X, formulation)
        parameters = _generate_parameters(rng, is_well_scaled, formulation)
        if rng.random() < 0.3:
            weight_choices = [1, 0.5, 3] if is_well_scaled else [0, 1, 1, 0.1, 3, 1e3, 1e-4]
            parameters["weights"] = rng.choice(weight_choices, size=len(X))
        try:
            problem = Problem(formulation, X, y, kernel=kernel, **parameters)
        except InputError:  # for example, y has only one class
            continue
        return problem, float(rng.choice([1e-3, 1e-3, 1e-2, 1e-5, 1e-9]))


def _generate_features(rng, is_well_scaled, row_counts):
    row_count = int(rng.choice(row_counts))
    feature_count = int(rng.choice([1, 2, 3, 5, 10]))
    kinds = _WELL_SCALED_FEATURE_KINDS if is_well_scaled else hostile_problems.FEATURE_KINDS
    return hostile_problems.make_features(rng, rng.choice(kinds), row_count, feature_count)


def _generate_kernels(rng, is_well_scaled):
    if is_well_scaled or rng.random() < 0.7:
        gamma = float(10 ** rng.uniform(-1.5, 0))
    else:
        gamma = float(10 ** rng.uniform(-5, 4))
    max_degree = 3 if is_well_scaled else 5
    degree = rng.integers(1, max_degree + 1)
    coef0 = float(rng.choice([0, 1, 0.3]))
    return [kernels.Linear(), kernels.RBF(gamma), kernels.Polynomial(gamma=gamma, coef0=coef0, degree=degree)]


def _generate_targets(rng, is_well_scaled, X, formulation):
    """Return a noisy copy of the first feature, or its signs."""
    signal = X[:, 0] - X[:, 0].mean()
    noise = rng.normal(size=len(X)) * rng.choice([0, 0.3, 3])
    y = signal / (signal.std() or 1) + noise
    if not formulation.endswith("svr"):
        return np.where(y > 0, 1, -1)
    if is_well_scaled:
        return y
    scale = 10.0 ** rng.choice([0, 0, 0, -4, 4])
    offset = rng.choice([0, 0, 0, 1e4])
    return y * scale + offset


def _generate_parameters(rng, is_well_scaled, formulation):
    if not is_well_scaled and rng.random() < 0.4:
        log_c = rng.uniform(-6, 8)
    else:
        log_c = rng.uniform(-1, 2)
    nu_choices = [0.1, 0.25, 0.5, 0.8] if is_well_scaled else [1e-3, 0.1, 0.25, 0.5, 0.8, 1]
    values = {
        "C": float(10**log_c),
        "epsilon": float(rng.choice([0, 1e-3, 0.1, 0.5, 2])),
        "nu": float(rng.choice(nu_choices)),
    }
    return {name: values[name] for name in FORMULATIONS[formulation].parameters}
