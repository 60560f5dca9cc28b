"""Cases of `verify_solver`, `replay`, `assert_optimal` and the test vectors."""

from functools import partial

import numpy as np
from sklearn import svm

import svmqp
from properties.campaigns.snapshots.capture import read_members
from properties.campaigns.snapshots.data import make_problem, solve_reference
from properties.campaigns.snapshots.verify_cases import MISTAKES


def solve_by_libsvm(problem):
    """Return scikit-learn's fit of a C-SVC with the RBF kernel, as (coef, bias)."""
    model = svm.SVC(C=problem.C, gamma=problem.kernel.gamma, max_iter=10**6).fit(problem.X, problem.y)
    coef = np.zeros(problem.n)
    coef[model.support_] = model.dual_coef_[0]
    return coef, model.intercept_[0]


def solve_by_smo(problem):
    return svmqp.smo.solve(problem, max_iter=10**5)


def solve_without_bias(problem):
    return solve_by_smo(problem).replace(bias=0.0)


def solve_without_weights(problem):
    return solve_by_smo(problem.replace(weights=None))


def solve_to_scaled_values(problem):
    return {"values": 0.8 * solve_by_smo(problem).decision_function(problem)}


def solve_unreliably(problem):
    if problem.d > 2:
        raise NotImplementedError("more than two features")
    if problem.n > 5:
        raise IndexError("more than five rows")
    return solve_by_smo(problem).replace(objective=-1.0)


def run_suite(function, declaration, **options):
    """Test `function`, an estimator if `declaration` is None. The long timeout suits a busy machine."""
    solver = (
        function if declaration is None else svmqp.solver(**declaration)(lambda problem: function(problem))
    )
    return svmqp.verify_solver(
        solver, **{"seed": 0, "examples": 25, "max_rows": 20, "timeout": 200, **options}
    )


def replay_failure():
    report = svmqp.verify_solver(solve_without_bias, seed=1, fail_fast=True, max_rows=20, timeout=200)
    return [report, svmqp.suite.replay(report.details["failures"][0]["case"], solve_without_bias)]


def rerun_known_failure():
    """Save a known failure, then test a solver that no longer has it."""
    options = {"known": {"optimal": "no bias"}, "save": "cases", "examples": 8}
    return [run_suite(function, {}, **options) for function in (solve_without_bias, solve_by_smo)]


def describe_vectors():
    return [read_members(case, "id low high") for case in svmqp.suite.vector_cases()]


def assert_modified_optimal(modify, **options):
    problem = make_problem("c-svc")
    svmqp.assert_optimal(problem, modify(solve_reference(problem)), **options)


def generate_suite_cases():
    formulations = ["c-svc", "epsilon-svr", "nu-svc", "nu-svr", "one-class"]
    features = ["weights", "sparse", "squared", "bias-none", "bias-penalised"]
    everything = {"formulations": formulations, "features": features}
    weighted = {"kernels": ["rbf"], "features": ["weights"]}
    yield "right", partial(run_suite, solve_by_smo, everything, examples=120)
    yield "libsvm", partial(run_suite, solve_by_libsvm, {"kernels": ["rbf"]}, strict=True, examples=40)
    yield "weights", partial(run_suite, solve_without_weights, weighted, known={"optimal:weights": "ignored"})
    yield (
        "values",
        partial(run_suite, solve_to_scaled_values, {"formulations": ["epsilon-svr"]}, fail_fast=True),
    )
    yield "unreliable", partial(run_suite, solve_unreliably, {"kernels": ["linear"]}, known={"w": "stale"})
    yield "estimator", partial(run_suite, svm.SVC(max_iter=10**6), None, examples=80)
    yield "replay", replay_failure
    yield "stale-known-failure", rerun_known_failure
    yield "vectors", describe_vectors
    yield "assert-right", partial(assert_modified_optimal, lambda solution: solution)
    yield "assert-wrong", partial(assert_modified_optimal, MISTAKES["negated"], strict=False)
    for name, value in {"examples": 0, "properties": ["fast"], "known": {"fast": "x"}, "timeout": -1}.items():
        yield f"bad-{name}", partial(run_suite, solve_by_smo, {}, **{name: value})
    yield "bad-declaration", partial(run_suite, solve_by_smo, {"kernels": ["cubic"]})
