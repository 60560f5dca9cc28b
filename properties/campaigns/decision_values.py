"""Measure which faults the decision values alone reveal, on the faulty and the correct solvers.

python -m properties.campaigns.decision_values vectors    with the test vectors
python -m properties.campaigns.decision_values runs       with default suite runs that see only the values
"""

import argparse
from functools import partial

import numpy as np
from scipy.sparse import csr_array

import svmqp
from properties.faulty.correct_solvers import CORRECT_SOLVERS, SVMQP_SOLVERS
from svmqp.harness import FitOptions, ResultKind, start_solver
from svmqp.harness.capabilities import FEATURES
from svmqp.harness.loading import create_adapter
from svmqp.harness.results import RefusalError
from svmqp.suite.vectors import vector_cases
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.realistic_faults import REALISTIC_FAULTS

# These return correct decision values. They misreport another quantity, or answer an infeasible problem.
FAULTS_WITH_CORRECT_VALUES = (
    "SignedAlpha",
    "ObjectiveWithoutTheLoss",
    "WInReverseOrder",
    "SwapsAlphaAndAlphaHat",
    "AcceptsAnInfeasibleNu",
    "HardMarginAsALargeC",
)
# The features for which the decision values of the training rows are a complete answer.
VALUES_ONLY_FEATURES = tuple(name for name in FEATURES if name not in ("points", "multiclass"))
LIBSVM_SPECS = (
    "libsvm",
    *(f"sklearn.svm:{name}" for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")),
)
TIMEOUT_SECONDS = 20


def get_values_only_capabilities(solver):
    """Return the capabilities of `solver` that its values-only version has, as keywords of `svmqp.solver`."""
    capabilities = create_adapter(solver).capabilities.to_dict()
    del capabilities["protocol"]
    capabilities["features"] = [name for name in capabilities["features"] if name in VALUES_ONLY_FEATURES]
    if solver in LIBSVM_SPECS:
        # LIBSVM has real faults at ν = 1, and with weights of 0 in a Gram matrix. They are not false alarms.
        capabilities["kernels"] = [name for name in capabilities["kernels"] if name != "precomputed"]
        capabilities["excludes"] = ["nu-one"]
    return capabilities


def make_values_only_solver(solver):
    """Return a solver function that reports only the decision values of `solver` on its training rows."""
    adapter = None

    def solve_problem(problem):
        nonlocal adapter
        if adapter is None:  # create it in the worker process, to which this function is sent
            adapter = create_adapter(solver)
        try:
            result = adapter.solve(problem, FitOptions())
        except RefusalError as error:
            return {"refused": str(error)}
        solution = result.solution
        if solution is None:
            return {"refused": result.message}
        values = solution.values
        if values is None:
            values = solution.decision_function(problem)
        return {"values": values, "converged": solution.converged}

    return svmqp.solver(solve_problem, **get_values_only_capabilities(solver))


def compute_point_values(solution, problem, points):
    """Return f on `points`, plus any offset of the reported values from the recomputed ones."""
    values = solution.decision_function(problem, points)
    if solution.values is not None:
        values += (solution.values - solution.decision_function(problem))[0]
    return values


def is_failing_vector(client, case):
    """Return whether the solver supports `case` and gives no answer, or a value outside the case's bounds."""
    features = client.capabilities.features
    problem = case.problem
    options = FitOptions(points=case.points if "points" in features else None)
    if not client.capabilities.supports(problem, options):
        return False
    # Send about half of the cases as sparse matrices.
    if "sparse" in features and problem.stored_gram is None and problem.n % 2 == 1:
        problem = problem.replace(X=csr_array(problem.X))
    result = client.solve(problem, options)
    if result.kind != ResultKind.ANSWER:
        return True
    if "points" in features:
        values = result.predictions.point_values
    else:
        values = compute_point_values(result.solution, problem, case.points)
    return not np.all((case.low <= values) & (values <= case.high))


def find_failing_vector(solver, cases):
    """Return the id of the first of `cases` that `solver` fails, or None."""
    with start_solver(solver, timeout=TIMEOUT_SECONDS) as client:
        return next((case.id for case in cases if is_failing_vector(client, case)), None)


def find_suite_failure(solver, seed, **suite_options):
    """Return the summary of a suite run on the values-only version of `solver` if it fails, or else None."""
    report = svmqp.verify_solver(make_values_only_solver(solver), seed, fail_fast=True, **suite_options)
    if report.status == "fail":
        return report.summary
    return None


def list_solver_groups():
    """Return the title of each group, with the factories of its solvers by name."""
    faulty = {
        name: solver_class.make_solver
        for name, solver_class in FAULTY_SOLVERS.items()
        if name not in FAULTS_WITH_CORRECT_VALUES
    }
    # The classes are estimators whose faults are in labels or in refits, and not in the values of one fit.
    realistic = {name: factory for name, factory in REALISTIC_FAULTS.items() if not isinstance(factory, type)}
    correct = CORRECT_SOLVERS | SVMQP_SOLVERS | {spec: partial(str, spec) for spec in LIBSVM_SPECS}
    return {
        "faulty solvers fail": faulty,
        "solvers whose fault needs many rows or rare kernel values fail": realistic,
        "correct solvers fail": correct,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=("vectors", "runs"))
    parser.add_argument("names", nargs="*", help="test only these solvers")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the runs")
    parser.add_argument("--max-rows", type=int, help="the largest problem of the runs")
    arguments = parser.parse_args()
    if arguments.mode == "vectors":
        find_failure = partial(find_failing_vector, cases=vector_cases())
    else:
        find_failure = partial(find_suite_failure, seed=arguments.seed)
        if arguments.max_rows:
            find_failure = partial(find_failure, max_rows=arguments.max_rows)

    for title, factories in list_solver_groups().items():
        names = [name for name in factories if not arguments.names or name in arguments.names]
        failure_count = 0
        for name in names:
            failure = find_failure(factories[name]())
            if failure is not None:
                failure_count += 1
            print(f"{name}: {failure or 'passes'}", flush=True)
        print(f"{failure_count} of {len(names)} {title}")


if __name__ == "__main__":
    main()
