"""`parametrize_with_checks` and the options of the pytest plugin."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest

import svmqp

HEAVY_MODULES = {"numpy", "scipy", "numba", "cvxpy", "hypothesis", "sklearn"}
USER_TESTS = """
import svmqp

def solve_correctly(problem):
    return svmqp.smo.solve(problem)

def solve_with_wrong_bias(problem):
    answer = solve_correctly(problem)
    return answer.replace(bias=answer.bias + 0.1)

@svmqp.parametrize_with_checks([solve_correctly, solve_with_wrong_bias], properties=["optimal", "wider-tube"])
def test_new(solver, check):
    check(solver)

KNOWN = {"optimal": "the bias is off"}

@svmqp.parametrize_with_checks(solve_with_wrong_bias, properties="optimal", known=KNOWN)
def test_known(solver, check):
    check(solver)

def test_one_answer():
    problem = svmqp.Problem.svc([[0], [1]], [0, 1])
    svmqp.assert_optimal(problem, solve_correctly(problem))
"""


class PytestRun(NamedTuple):
    stdout: str
    record: dict


@pytest.fixture(scope="module")
def xdist_run(tmp_path_factory):
    pytest.importorskip("xdist")
    directory = tmp_path_factory.mktemp("xdist")
    (directory / "test_user.py").write_text(USER_TESTS)
    options = ["-n2", "-rA", "--svmqp-examples=8", "--svmqp-seed=2", "--svmqp-report=run.json"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=directory,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
        check=False,
    )
    return PytestRun(process.stdout, json.loads((directory / "run.json").read_text(encoding="utf-8")))


def get_checks(decorator):
    """Return the `check` argument of each test that `decorator` makes, by its name."""
    _, parameters = decorator.args
    return {parameter.values[1].name: parameter.values[1] for parameter in parameters}


def test_parametrize_with_checks_unknown_option_raises_at_decoration():
    with pytest.raises(svmqp.InputError, match="exmaples"):
        svmqp.parametrize_with_checks([print], exmaples=3)


def test_parametrize_with_checks_undecided_run_fails_run_check():
    checks = get_checks(svmqp.parametrize_with_checks("svmqp.smo:solve", properties="planted", max_rows=2))

    with pytest.raises(pytest.fail.Exception, match="UNDECIDED"):
        checks["run"]("svmqp.smo:solve")


def test_plugin_import_loads_no_heavy_module():
    script = "import sys, svmqp.pytest_plugin; print(*sys.modules)"

    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert HEAVY_MODULES & set(process.stdout.split()) == set()


@pytest.mark.slow
def test_plugin_under_xdist_runs_one_test_per_property(xdist_run):
    assert "1 failed, 5 passed, 3 skipped, 1 xfailed" in xdist_run.stdout


@pytest.mark.slow
def test_plugin_under_xdist_prints_snippet_and_known_reason(xdist_run):
    assert "svmqp.suite.replay(case" in xdist_run.stdout
    assert "the bias is off" in xdist_run.stdout


@pytest.mark.slow
def test_plugin_under_xdist_reports_each_run_once(xdist_run):
    statuses = sorted(part["status"] for part in xdist_run.record["parts"])

    assert xdist_run.record["status"] == "fail"
    assert statuses == ["fail", "pass", "pass", "pass"]


@pytest.mark.slow
def test_plugin_seed_option_overrides_decorator(xdist_run):
    assert {part["provenance"].get("seed") for part in xdist_run.record["parts"]} == {2, None}
