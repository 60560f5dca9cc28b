"""The public API is lazy at run time, typed for static checkers, and usable from other processes."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import svmqp

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PARALLEL_SCRIPT = """
import joblib
import svmqp

def predict_last_row(C):
    X = [[0.0], [1.0], [2.0], [3.0]]
    return int(svmqp.SVC(C=C).fit(X, [0, 0, 1, 1]).predict(X)[-1])

print(joblib.Parallel(2)(joblib.delayed(predict_last_row)(C) for C in (1, 10)))
"""
TYPED_SCRIPT = """import svmqp
problem = svmqp.Problem.svc([[0], [1]], [0, 1], C=10, loss="squared")
report: svmqp.Report = svmqp.verify(problem, svmqp.Solution(coef=[-2, 2], bias=-1))
lower: float = svmqp.solve(problem).lower
svmqp.SVC(C=10, kernel="linear")
svmqp.suite.replay
svmqp.verify_modle  # error
svmqp.SVC(c=10)  # error
svmqp.verify(problem, None, witin=0.1)  # error
svmqp.kernels.RBF(sigma=1)  # error
svmqp.suite.replai  # error
"""


def run_python(*arguments):
    result = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("name", svmqp.__all__)
def test_public_name_resolves_and_is_listed(name):
    assert getattr(svmqp, name).__name__.rpartition(".")[2] == name
    assert name in dir(svmqp)


@pytest.mark.parametrize("module", ["svmqp", "svmqp.suite", "svmqp.pytest_plugin"])
def test_import_loads_no_heavy_library(module):
    loaded_modules = run_python("-c", f"import sys, {module}; print(*sys.modules)").split()

    assert not {"numpy", "scipy", "sklearn", "numba", "cvxpy", "hypothesis"} & set(loaded_modules)


@pytest.mark.slow
def test_script_function_using_svmqp_runs_in_joblib_workers():
    assert run_python("-c", PARALLEL_SCRIPT).strip() == "[1, 1]"


@pytest.mark.slow
def test_mypy_flags_exactly_misspelled_names(tmp_path):
    pytest.importorskip("mypy")
    script = tmp_path / "user_script.py"
    script.write_text(TYPED_SCRIPT)
    expected_lines = {
        str(number) for number, line in enumerate(TYPED_SCRIPT.splitlines(), 1) if line.endswith("# error")
    }

    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout

    assert {line.split(":")[1] for line in output.splitlines() if ": error:" in line} == expected_lines


@pytest.mark.parametrize("dependency", PROJECT["dependencies"])
def test_installed_dependency_satisfies_lower_bound(dependency):
    requirement = Requirement(dependency)

    assert metadata.version(requirement.name) in requirement.specifier


def test_python_version_file_matches_interpreter():
    assert (ROOT / ".python-version").read_text().strip() == "{}.{}".format(*sys.version_info)


def test_no_text_tells_users_to_install_svmqp_by_name():
    """The name svmqp on PyPI does not belong to this project."""
    paths = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("svmqp/**/*.py")]

    assert [path.name for path in paths if "svmqp[" in path.read_text("utf-8")] == []
