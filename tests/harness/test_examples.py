"""The programs in docs/examples."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import svmqp

pytestmark = pytest.mark.slow

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "docs" / "examples"
INTERPRETERS = {".py": sys.executable, ".js": "node", ".R": "Rscript"}
# For each example that needs a package, the statement that loads it.
IMPORT_STATEMENTS = {
    "solver.R": "library(jsonlite)",
    "kernlab.R": "library(kernlab)",
    "e1071.R": "library(e1071)",
    "ml-svm.js": "require('ml-svm')",
}


def build_command(file_name):
    """Return the command that runs an example. Skip the test if its interpreter or its package is missing."""
    path = EXAMPLE_DIRECTORY / file_name
    interpreter = INTERPRETERS[path.suffix]
    if not shutil.which(interpreter):
        pytest.skip(f"{interpreter} is not installed")
    if file_name in IMPORT_STATEMENTS:
        statement = IMPORT_STATEMENTS[file_name]
        completed = subprocess.run([interpreter, "-e", statement], cwd=EXAMPLE_DIRECTORY, capture_output=True)
        if completed.returncode != 0:
            pytest.skip(f"{statement} fails; install that package (for node, set NODE_PATH)")
    return svmqp.Command([interpreter, path])


@pytest.mark.parametrize("file_name", ["solver.py", "solver.js", "solver.R"])
def test_example_solver_passes_suite(file_name):
    report = svmqp.verify_solver(build_command(file_name), examples=25)

    assert report.status == "pass", report.summary


@pytest.mark.parametrize("file_name", ["ml-svm.js", "cvxpy_osqp.py", "kernlab.R", "e1071.R"])
@pytest.mark.parametrize("kernel", ["linear", svmqp.kernels.RBF(0.3)])
def test_example_wrapper_solves_unmodified_problem(file_name, kernel):
    problem = svmqp.Problem.svc([[0, 1], [2, 2]], [-1, 1], C=10, kernel=kernel)

    report = svmqp.suite.replay(problem, build_command(file_name), strict=True)

    assert report.status == "pass", report.summary
