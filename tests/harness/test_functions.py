"""Solvers that are Python functions: their return values, their transfer to the worker, and their names."""

import ctypes
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy import sparse

from svmqp import InputError, Problem, Solution
from svmqp.harness import ResultKind, start_solver
from tests.support.in_process_client import solve_in_process

PROBLEM = Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
OPTIMAL_COEF = [-2, 2]
OPTIMAL_BIAS = -1


def solve_correctly(problem):
    return OPTIMAL_COEF, OPTIMAL_BIAS


def solve_in_worker(solver):
    with start_solver(solver) as client:
        return client.solve(PROBLEM)


@pytest.mark.parametrize(
    "returned",
    [
        Solution(coef=[-2, 2], bias=-1),
        {"coef": np.array([-2, 2], dtype=np.float32), "bias": np.float64(-1), "converged": np.True_},
        {"w": 2, "bias": [-1]},
        (np.array([[-2.0, 2.0]]), np.array([-1.0])),
        ([np.float64(-2), 2], -1),
        (sparse.csr_array([[-2.0, 2.0]]), -1),
    ],
)
def test_valid_return_value_is_parsed(returned):
    result = solve_in_process(lambda problem: returned, PROBLEM)

    assert result.solution.decision_function(PROBLEM).tolist() == [-1, 1]


def test_returned_pair_is_coef_and_bias_even_if_square():
    problem = Problem.svc([[3, 0], [0, 1]], [1, -1], C=10)

    solution = solve_in_process(lambda problem: ([0.2, -0.2], -0.8), problem).solution

    assert solution.coef.tolist() == [0.2, -0.2]
    assert solution.w is None


@pytest.mark.parametrize(
    ("returned", "expected_message"),
    [
        (None, "return a Solution"),
        ({"coef": [1, 2, 3], "bias": 0}, "3 entries"),
        ({"coef": [1, 2]}, "lacks the key bias"),
        ({"coef": [1, 2], "b": 0}, "lacks the key bias"),
        ({"alpha": [1, 2], "bias": 0}, "needs the key coef"),
        ({"coef": ["1", "2"], "bias": 0}, "must hold numbers"),
        ({"coef": [True, False], "bias": 0}, "must hold numbers"),
        ({"coef": [10**400, 0], "bias": 0}, "coef"),
        ({"coef": [1, 2], "bias": [1, 2]}, "one number"),
        ({"coef": [1, 2], "bias": 0, "converged": "yes"}, "true or false"),
    ],
)
def test_invalid_return_value_is_malformed(returned, expected_message):
    result = solve_in_process(lambda problem: returned, PROBLEM)

    assert result.kind == ResultKind.MALFORMED
    assert expected_message in result.message


def test_tol_in_answer_is_reported_and_ignored():
    result = solve_in_process(lambda problem: {"coef": [0, 0], "bias": 0, "tol": 9}, PROBLEM)

    assert result.tolerance.tol == 1e-3
    assert "tol" in result.conventions[0]


def test_function_receives_signs_and_dense_rows_by_default():
    received_problems = []

    solve_in_process(received_problems.append, Problem.svc(sparse.csr_array([[0.0], [1.0]]), ["no", "yes"]))

    (problem,) = received_problems
    assert problem.labels.tolist() == [-1, 1]
    assert isinstance(problem.X, np.ndarray)


def test_solve_with_undeclared_feature_raises():
    with pytest.raises(InputError, match="does not declare weights"):
        solve_in_process(solve_correctly, PROBLEM.replace(weights=[1, 2]))


def test_traceback_omits_harness_frames():
    result = solve_in_process(lambda problem: 1 / 0, PROBLEM)

    assert result.stderr.count('  File "') == 1
    assert __file__ in result.stderr


def test_closure_in_test_module_runs_in_worker():
    captured_bias = 0.25

    with start_solver(lambda problem: ([os.getpid(), 0], captured_bias)) as client:
        solution = client.solve(PROBLEM).solution

    assert solution.bias == captured_bias
    assert solution.coef[0] != os.getpid()
    assert client.arguments is None


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_unpicklable_function_runs_in_fork():
    lock = threading.Lock()
    libc = ctypes.CDLL(None)

    def solve_or_abort(problem):
        with lock:
            if problem.C != PROBLEM.C:
                libc.abort()
            return solve_correctly(problem)

    with start_solver(solve_or_abort) as client:
        assert client.solve(PROBLEM.replace(C=1)).kind == ResultKind.CRASH
        assert client.solve(PROBLEM).kind == ResultKind.ANSWER


UNGUARDED_SCRIPT = """
import library, svmqp
from svmqp.harness import start_solver

with open("runs", "a") as file:
    file.write("x")
library.BIAS = 7

def solve(problem):
    return library.solve(problem)

with start_solver(solve) as client:
    print(client.solve(svmqp.Problem.svc([[0], [1]], [0, 1])).solution.bias)
"""


def test_unguarded_script_runs_once_and_keeps_module_settings(tmp_path):
    (tmp_path / "library.py").write_text("BIAS = 0\ndef solve(problem): return [0, 0], BIAS\n")
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)

    completed = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)

    assert completed.stdout.strip() == "7.0", completed.stderr
    assert (tmp_path / "runs").read_text() == "x"


SOLVER_MODULE = """
print("loading")

def make_solver(bias):
    return lambda problem: ([0, 0], bias)

class Namespace:
    solve = make_solver(-1)
"""


@pytest.mark.parametrize("spec", ["local_solver:Namespace.solve", "local_solver.py:make_solver(bias=-1)"])
def test_spec_is_loaded_from_current_directory_in_worker(spec, tmp_path, monkeypatch):
    (tmp_path / "local_solver.py").write_text(SOLVER_MODULE)
    monkeypatch.chdir(tmp_path)

    assert solve_in_worker(spec).solution.bias == -1
    assert "local_solver" not in sys.modules


def test_function_arguments_load_same_function():
    with start_solver(solve_correctly) as client:
        (spec,) = client.arguments

    assert spec.endswith("test_functions.py:solve_correctly")
    assert solve_in_worker(spec).solution.bias == OPTIMAL_BIAS


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ("def other(problem): pass", "has no 'solve'; it has other"),
        ("\n1 / 0", r"ZeroDivisionError.*faulty\.py, line 2"),
        ("import os; os._exit(3)", "exited with status 3"),
        ("def solve(X, y): pass", "one argument"),
        ("solve = 3", "neither a function nor an estimator"),
        ("from svmqp.harness import start_solver; start_solver('faulty:solve')", "__main__"),
    ],
)
def test_start_solver_with_unloadable_module_raises(source, expected_message, tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(source)
    monkeypatch.chdir(tmp_path)

    with pytest.raises(InputError, match=expected_message):
        start_solver("faulty:solve")


@pytest.mark.parametrize(
    ("solver", "expected_message"),
    [
        ("node solver.js", "--command"),
        (3, "function of a Problem"),
        ("absent_module:f", "No module"),
        ([], "empty"),
    ],
)
def test_start_solver_with_non_solver_raises(solver, expected_message):
    with pytest.raises(InputError, match=expected_message):
        start_solver(solver)
