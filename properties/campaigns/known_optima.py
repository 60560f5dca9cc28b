"""Write tests/reference/optima.jsonl: small problems with optima proved to a relative gap of 1e-30.

    python -m properties.campaigns.known_optima [OUTPUT_PATH]

The stand-alone checker confirms the certificate of each optimum.
"""

import argparse
import json
from itertools import count, islice
from pathlib import Path

import numpy as np

import svmqp
from svmqp import Problem, kernels, standalone_check
from tests.support import hostile_problems

DEFAULT_OUTPUT_PATH = Path(__file__).parents[2] / "tests/reference/optima.jsonl"
ORDINARY_CASE_COUNT = 21
HOSTILE_CASE_COUNT = 79
KERNEL_NAMES = ("linear", "rbf", "poly")


def make_ordinary_problem(seed):
    """Return a well-scaled problem of 24 rows. Successive seeds cycle through formulations and kernels."""
    rng = np.random.default_rng(seed)
    formulation = hostile_problems.FORMULATIONS[seed % len(hostile_problems.FORMULATIONS)]
    kernel = kernels.make_kernel(KERNEL_NAMES[seed % len(KERNEL_NAMES)], gamma=0.5, coef0=1.0, degree=3)
    X = rng.normal(size=(24, 3)).round(2)
    y = (X[:, 0] + X[:, 1] ** 2 + rng.normal(size=24) / 2).round(2)
    if not formulation.endswith("svr"):
        y = y > np.median(y)
    return Problem(formulation, X, y, kernel=kernel)


def make_small_hostile_problem(seed):
    return hostile_problems.make_hostile_problem(1000 + seed, sizes=(2, 3, 5, 7, 12))


def generate_confirmed_records(id_prefix, make_problem):
    """Yield a record for each seed whose certificate the stand-alone checker accepts."""
    for seed in count():
        problem = make_problem(seed)
        optimum = svmqp.solve(problem, gap=1e-30)
        try:
            standalone_check.check(optimum.certificate())
        except standalone_check.NotProved:  # for example, it does not implement the kernel
            continue
        record = {"id": f"{id_prefix}-{seed}", "status": optimum.status}
        if optimum.status != "infeasible":
            record |= {"lower": optimum.lower, "upper": optimum.upper}
        record["problem"] = problem.to_dict()
        yield record


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output_path", nargs="?", type=Path, default=DEFAULT_OUTPUT_PATH)
    output_path = parser.parse_args().output_path
    records = [
        *islice(generate_confirmed_records("ordinary", make_ordinary_problem), ORDINARY_CASE_COUNT),
        *islice(generate_confirmed_records("hostile", make_small_hostile_problem), HOSTILE_CASE_COUNT),
    ]
    output_path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


if __name__ == "__main__":
    main()
