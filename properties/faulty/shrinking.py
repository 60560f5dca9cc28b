"""Measure how far Hypothesis's shrinker reduces each faulty solver's failure, using only `strategies`.

python -m properties.faulty.shrinking [NAME ...]
"""

import itertools
import random
import sys
from contextlib import suppress

from hypothesis import HealthCheck, find, settings
from hypothesis.errors import NoSuchExample

import svmqp
from svmqp.compat.hypothesis import disable_storage
from svmqp.suite import strategies
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation import responses
from svmqp.suite.execution import search
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.in_process_client import InProcessClient

# These keep state between calls, or would hang or terminate this process.
EXCLUDED_SOLVERS = (
    "KernelCacheKeyedByRows",
    "WrongOnTheHundredthCall",
    "CyclesOnZeroCurvature",
    "CrashesOnZeroRow",
)
TARGET_ROW_COUNT = 4
MAX_CALLS = 500
MAX_STEPS = 2500  # a solve that reaches this cap does not count as a failure
SETTINGS = settings(max_examples=300, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def measure_failing_row_counts(name):
    """Return the size of each failing problem, until `TARGET_ROW_COUNT` or `MAX_CALLS` is reached."""
    smo = FAULTY_SOLVERS[name]()
    smo.max_steps = min(smo.max_steps, MAX_STEPS)
    smo.step_count = 0
    client = InProcessClient(svmqp.solver(**smo.capabilities)(smo.solve))
    call_counter = itertools.count()
    row_counts = []

    def is_failing(problem):
        if next(call_counter) > MAX_CALLS or is_target_reached(row_counts):
            raise search.StopSearch
        results = responses.check_response(SolverCall(problem), client.solve(problem)).results
        if smo.step_count >= MAX_STEPS or not any(result.is_fault for result in results):
            return False
        row_counts.append(problem.n)
        return True

    capabilities = client.capabilities
    problems = strategies.problems(
        capabilities.formulations, kernels=capabilities.kernels, features=capabilities.features
    )
    with disable_storage(), suppress(NoSuchExample, search.StopSearch):
        find(problems, is_failing, settings=SETTINGS, random=random.Random(0))
    return row_counts


def is_target_reached(row_counts):
    return any(row_count <= TARGET_ROW_COUNT for row_count in row_counts)


def main():
    names = sys.argv[1:] or [name for name in FAULTY_SOLVERS if name not in EXCLUDED_SOLVERS]
    shrunk_count = 0
    for name in names:
        row_counts = measure_failing_row_counts(name)
        shrunk_count += is_target_reached(row_counts)
        if row_counts:
            print(f"{name} from {row_counts[0]} rows to {min(row_counts)}", flush=True)
        else:
            print(f"{name} not found", flush=True)
    print(f"{shrunk_count} of {len(names)} solvers were shrunk to {TARGET_ROW_COUNT} rows or fewer")


if __name__ == "__main__":
    main()
