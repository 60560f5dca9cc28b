"""One fixed problem of each kind, for the laws and the crosscheck."""

import numpy as np

from svmqp import Problem, kernels

# Each kind is (formulation, whether C is infinite). Losses and bias modes vary within a kind.
PROBLEM_KINDS = {
    "c-svc": ("c-svc", False),
    "hard-margin": ("c-svc", True),
    "epsilon-svr": ("epsilon-svr", False),
    "hard-tube": ("epsilon-svr", True),
    "nu-svc": ("nu-svc", False),
    "nu-svr": ("nu-svr", False),
    "one-class": ("one-class", False),
}
_PARAMETERS = {
    "c-svc": {"C": 2},
    "epsilon-svr": {"C": 1, "epsilon": 0.25},
    "nu-svc": {"nu": 0.45},
    "nu-svr": {"nu": 0.45},
    "one-class": {"nu": 0.45},
}


def make_example_problem(kind, **changes):
    """Return a problem of 20 rows, with rows in every role that `kind` allows."""
    formulation, is_hard = PROBLEM_KINDS[kind]
    rng = np.random.default_rng(3)
    X = rng.normal(size=(20, 2))
    noise_scale = 0.05 if is_hard else 0.6
    y = X[:, 0] + np.sin(2 * X[:, 1]) + noise_scale * rng.normal(size=20) + 0.3
    if not formulation.endswith("svr"):
        y = np.sign(y)
    options = {"kernel": kernels.RBF(0.5), **_PARAMETERS[formulation]}
    if is_hard:
        options["C"] = "inf"
    return Problem(formulation, X, y, **(options | changes))
