"""Crosscheck the reference cases and samples of each real data set.

    SVMQP_SHARED=DIRECTORY python -m properties.campaigns.crosscheck [ordinary] [hostile] [real] [raw]

"ordinary" and "real" are also timed against the three solves. "raw" is every real set on unscaled features,
with the linear and the RBF kernel; the options choose its problems. The exit code is 1 if a method passes
with an objective that contradicts a reference case, or fails on a raw problem.
"""

import argparse
import contextlib
import json
import os
import sys
import time
from collections import Counter
from functools import partial
from itertools import chain, islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets, preprocessing

import svmqp
from svmqp import Problem, SolverError, formats, kernels, qp, smo
from svmqp.base.inputs import to_dense

GROUP_NAMES = ("ordinary", "hostile", "real", "raw")
TIMED_GROUP_NAMES = ("ordinary", "real")
SAMPLE_ROW_COUNT = 300
ORDINARY_CASE_COUNT = 60  # the remaining reference cases are hostile
MAX_RELATIVE_ERROR = 1e-4
RAW_ROW_COUNTS = (300, 1000)
KERNEL_NAMES = ("linear", "rbf")
FAULTS = "FAULTS"


class CrosscheckInput(NamedTuple):
    """A named problem. `reference` is its record in the reference cases, if it has one."""

    name: str
    problem: Problem
    reference: dict | None = None


def load_reference_inputs(shared_directory, line_slice):
    lines = (shared_directory / "cases/optima.jsonl").read_text(encoding="utf-8").splitlines()
    for record in map(json.loads, lines[line_slice]):
        yield CrosscheckInput(record["id"], Problem.from_dict(record["problem"]), record)


def load_training_sets(shared_directory):
    """Yield the name, X and y of each benchmark set."""
    for path in sorted((shared_directory / "data/bench").glob("*.libsvm.xz")):
        is_test_set = ".t." in path.name
        if not is_test_set:
            dataset = formats.read_data(path)
            yield path.name.removesuffix(".libsvm.xz"), dataset.X, np.asarray(dataset.y)


def load_small_sets(shared_directory):
    """Yield the name, X and y of the real sets that have fewer than 1,000 rows."""
    dataset = formats.read_data(shared_directory / "data/small/heart_scale")
    yield "heart_scale", dataset.X, np.asarray(dataset.y)
    yield "breast_cancer", *datasets.load_breast_cancer(return_X_y=True)
    yield "diabetes", *datasets.load_diabetes(return_X_y=True, scaled=False)


def sample_rows(X, y, row_count, seed):
    rows = np.random.default_rng(seed).permutation(len(y))[:row_count]
    return X[rows], y[rows]


def make_kernel(name, X):
    """Return the linear kernel, or the RBF kernel with scikit-learn's gamma="scale"."""
    if name == "linear":
        return kernels.Linear()
    return kernels.RBF(1 / (X.shape[1] * to_dense(X).var()))


def make_problem(X, y, kernel, C=1.0, nu=None):
    """Return a classification if `y` has two values, and otherwise a regression."""
    if len(set(y)) == 2:
        if nu is None:
            return Problem.svc(X, y, C=C, kernel=kernel)
        return Problem.nu_svc(X, y, nu=nu, kernel=kernel)
    if nu is None:
        return Problem.svr(X, y, C=C, kernel=kernel)
    return Problem.nu_svr(X, y, C=C, nu=nu, kernel=kernel)


def load_real_inputs(shared_directory):
    """Yield four problems for each training set: raw and standardised, with each kernel."""
    for set_name, all_X, all_y in load_training_sets(shared_directory):
        X, y = sample_rows(all_X, all_y, SAMPLE_ROW_COUNT, seed=0)
        X = to_dense(X)
        X = X[:, X.any(axis=0)]
        for scaling, features in (("raw", X), ("standardised", preprocessing.scale(X))):
            for kernel_name in KERNEL_NAMES:
                problem = make_problem(features, y, make_kernel(kernel_name, features))
                yield CrosscheckInput(f"{set_name} {scaling} {kernel_name}", problem)


def load_raw_inputs(shared_directory, arguments):
    """Yield a problem for each real set, row count and kernel, with X as the file stores it."""
    for set_name, all_X, all_y in chain(
        load_training_sets(shared_directory), load_small_sets(shared_directory)
    ):
        row_counts = sorted({min(row_count, len(all_y)) for row_count in arguments.rows})
        for row_count, kernel_name in product(row_counts, arguments.kernels):
            X, y = sample_rows(all_X, all_y, row_count, arguments.seed)
            problem = make_problem(X, y, make_kernel(kernel_name, X), arguments.C, arguments.nu)
            yield CrosscheckInput(f"{set_name} {row_count} {kernel_name}", problem)


def is_false_pass(column, reference):
    """Return whether `column`, an entry of the figure "routes", passes but contradicts `reference`."""
    if reference is None or column["status"] != "pass":
        return False
    if reference["status"] != "optimal":
        return column.get("objective") is not None
    return abs(column["objective"] - reference["upper"]) > MAX_RELATIVE_ERROR * abs(reference["upper"])


def solve_without_verification(problem, solver):
    qp_solves = [partial(solve, solver=solver) for solve in (qp.solve_primal, qp.solve_dual)]
    for solve in (*qp_solves, partial(smo.solve, tol=1e-9)):
        with contextlib.suppress(SolverError):
            solve(problem)


def time_call(function, problem):
    """Return the result of `function(problem)` and its CPU time in seconds."""
    start_time = time.process_time()
    result = function(problem)
    return result, time.process_time() - start_time


def run_group(group_name, inputs, solver):
    """Print the outcomes of one group, and return its number of faults."""
    counts = Counter()
    time_ratios = []
    durations = []
    for name, problem, reference in inputs:
        report, seconds = time_call(partial(svmqp.crosscheck, solver=solver), problem)
        durations.append((seconds, name))
        counts[f"problems: {report.status}"] += 1
        for column in report.figures["routes"]:
            counts[f"{column['name']} {column['cause'] or column['status']}"] += 1
            counts[FAULTS] += is_false_pass(column, reference)
            counts[FAULTS] += group_name == "raw" and column["status"] == "fail"
        if not report and group_name != "hostile":  # there, failures are expected
            print(f"{name}: {report.summary}", flush=True)
        if group_name in TIMED_GROUP_NAMES:
            _, solve_seconds = time_call(partial(solve_without_verification, solver=solver), problem)
            time_ratios.append(seconds / solve_seconds)
    print(group_name, dict(sorted(counts.items())))
    max_seconds, slowest_name = max(durations)
    total_seconds = sum(seconds for seconds, _ in durations)
    print(f"CPU time: {total_seconds:.0f} s in total, and at most {max_seconds:.1f} s ({slowest_name})")
    if time_ratios:
        median_ratio = np.median(time_ratios)
        print(f"CPU time relative to the three solves: median {median_ratio:.2f}, max {max(time_ratios):.2f}")
    return counts[FAULTS]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", choices=GROUP_NAMES, help="default: all")
    parser.add_argument("--limit", type=int, help="the largest number of problems in each group")
    parser.add_argument("--solver", default="OSQP", help="the cvxpy solver")
    parser.add_argument("--rows", type=int, nargs="+", default=RAW_ROW_COUNTS, help="raw: the sample sizes")
    parser.add_argument("--kernels", nargs="+", choices=KERNEL_NAMES, default=KERNEL_NAMES, help="raw")
    parser.add_argument("--seed", type=int, default=0, help="raw: the seed of the samples")
    parser.add_argument("-C", type=float, default=1.0, help="raw: the cost")
    parser.add_argument("--nu", type=float, help="raw: solve nu-SVC and nu-SVR with this ν")
    arguments = parser.parse_args()
    shared_directory = Path(os.environ["SVMQP_SHARED"])
    groups = {
        "ordinary": load_reference_inputs(shared_directory, slice(ORDINARY_CASE_COUNT)),
        "hostile": load_reference_inputs(shared_directory, slice(ORDINARY_CASE_COUNT, None)),
        "real": load_real_inputs(shared_directory),
        "raw": load_raw_inputs(shared_directory, arguments),
    }
    # Import and compile everything before any timing.
    for warm_up_input in load_reference_inputs(shared_directory, slice(0, ORDINARY_CASE_COUNT, 10)):
        svmqp.crosscheck(warm_up_input.problem)
    fault_count = 0
    for group_name in arguments.groups or GROUP_NAMES:
        fault_count += run_group(group_name, islice(groups[group_name], arguments.limit), arguments.solver)
    if fault_count:
        sys.exit(1)


if __name__ == "__main__":
    main()
