"""Time `solve` on generated problems of up to 3,000 rows, and list those that are slow or unproved.

    python -m properties.campaigns.solve_time 2000 [FIRST_SEED]

The problems resemble those of a user who scales nothing: scikit-learn's kernels and default γ, C from 0.01 to
10,000, and features of any scale, offset and redundancy. The exit code is 1 if a solve is slow or unproved.
"""

import argparse
import sys
import time
from collections import Counter

import numpy as np

import svmqp
from svmqp import InputError, Problem, kernels

SLOW_SECONDS = 10.0


def generate_features(rng, row_count, feature_count):
    """Return the name of a random distribution, and a feature matrix drawn from it."""
    X = rng.normal(size=(row_count, feature_count))
    distributions = {
        "standard": lambda: X,
        "integers": lambda: rng.integers(3, size=X.shape).astype(float),
        "copies": lambda: X[rng.integers(row_count // 5, size=row_count)],
        "collinear": lambda: X[:, :1] + 0.01 * X,
        "offset": lambda: X + 10.0 ** rng.integers(1, 4),
        "small": lambda: X * 1e-3,
        "large": lambda: X * 1e3,
        "mixed": lambda: X * 10.0 ** rng.integers(-2, 5, size=feature_count),
        "skewed": lambda: np.exp(2 * X),
    }
    distribution_name = str(rng.choice(list(distributions)))
    return distribution_name, distributions[distribution_name]()


def generate_targets(rng, X, formulation):
    """Return a noisy linear function of `X`: at a random scale, or as labels with a random class ratio."""
    standardised = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    signal = standardised @ rng.normal(size=X.shape[1])
    noise = rng.choice([0, 0.3, 1, 100]) * rng.normal(size=len(X))
    y = signal / signal.std() + noise
    if formulation.endswith("svr"):
        return y / y.std() * rng.choice([1, 1, 0.01, 1e4])
    return y > np.quantile(y, rng.choice([0.5, 0.5, 0.9, 0.995]))


def generate_parameters(rng, X, formulation):
    """Return the keyword arguments of `Problem`. A repeated choice is more likely."""
    kernel_name = str(rng.choice(["linear", "rbf", "rbf", "poly"]))
    gamma = rng.choice([1, 1, 1, 0.01, 10]) / (X.shape[1] * X.var())
    coef0 = float(rng.integers(2))
    parameters = {"kernel": kernels.make_kernel(kernel_name, gamma=gamma, coef0=coef0, degree=3)}
    if formulation not in ("nu-svc", "one-class"):
        parameters["C"] = rng.choice([0.01, 1, 1, 100, 1e4])
    if formulation in ("c-svc", "epsilon-svr"):
        parameters["loss"] = str(rng.choice(["linear", "linear", "linear", "squared"]))
        parameters["bias"] = str(rng.choice(["free", "free", "free", "none", "penalised"]))
    else:
        parameters["nu"] = rng.choice([0.01, 0.1, 0.5, 0.5])
    return parameters


def generate_problem(seed):
    """Return a problem, and the name of the distribution of its features."""
    rng = np.random.default_rng([seed, 2])
    while True:
        row_count = int(rng.choice([100, 300, 1000, 3000]))
        feature_count = int(rng.choice([1, 2, 5, 10, 30]))
        distribution_name, X = generate_features(rng, row_count, feature_count)
        formulation = str(rng.choice(["c-svc", "c-svc", "epsilon-svr", "nu-svc", "nu-svr", "one-class"]))
        parameters = generate_parameters(rng, X, formulation)
        y = generate_targets(rng, X, formulation)
        try:
            return Problem(formulation, X, y, **parameters), distribution_name
        except InputError:  # y has only one class
            continue


def run_campaign(seeds):
    """Solve the problem of each seed. Return the counts of the statuses and of the long CPU times."""
    counts = Counter()
    for seed in seeds:
        problem, distribution_name = generate_problem(seed)
        start_time = time.process_time()
        optimum = svmqp.solve(problem, time_limit=2 * SLOW_SECONDS)
        seconds = time.process_time() - start_time
        counts[str(optimum.status)] += 1
        if seconds > 1:
            counts["over 1 s"] += 1
        if seconds > SLOW_SECONDS:
            counts["slow"] += 1
        if seconds > SLOW_SECONDS / 4 or optimum.status == "unproved":
            print(
                f"{seed}: {seconds:.1f} s",
                distribution_name,
                problem,
                optimum.stages,
                optimum.reason,
                flush=True,
            )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problem_count", type=int)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    counts = run_campaign(range(arguments.first_seed, arguments.first_seed + arguments.problem_count))
    print(dict(counts))
    if counts["slow"] or counts["unproved"]:
        sys.exit(1)


if __name__ == "__main__":
    main()
