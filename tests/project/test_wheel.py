"""The built wheel, which .ci/run installs and names in SVMQP_WHEEL, used from outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.manual import REPOSITORY_ROOT

SOLVER_MODULE = """
import svmqp

def solve(problem):
    return svmqp.smo.solve(problem)

@svmqp.parametrize_with_checks([solve], examples=10)
def test_solver(solver, check):
    check(solver)
"""

pytestmark = pytest.mark.skipif("SVMQP_WHEEL" not in os.environ, reason="SVMQP_WHEEL names no built wheel")


def run_python(*argv, cwd):
    """Run Python with `argv`, assert that it succeeds, and return its stdout."""
    completed = subprocess.run([sys.executable, *argv], cwd=cwd, capture_output=True, encoding="utf-8")
    assert completed.returncode == 0, completed.stdout + completed.stderr
    return completed.stdout


def list_wheel_files():
    with zipfile.ZipFile(os.environ["SVMQP_WHEEL"]) as wheel:
        return {name for name in wheel.namelist() if ".dist-info/" not in name}


def test_wheel_contains_exactly_the_package_files():
    paths = [path for path in (REPOSITORY_ROOT / "svmqp").rglob("*") if path.is_file()]
    source_paths = [path.relative_to(REPOSITORY_ROOT) for path in paths if "__pycache__" not in path.parts]

    assert list_wheel_files() == {path.as_posix() for path in source_paths}


def test_wheel_contains_type_marker_and_stub():
    assert list_wheel_files() >= {"svmqp/py.typed", "svmqp/__init__.pyi"}


def test_import_outside_checkout_loads_installed_package(tmp_path):
    package_path = run_python("-c", "import svmqp; print(svmqp.__file__)", cwd=tmp_path).strip()

    assert not Path(package_path).is_relative_to(REPOSITORY_ROOT)


def test_installed_verify_passes_solution_of_installed_solve(tmp_path):
    (tmp_path / "data.txt").write_text("1 1:3 2:3\n1 1:4 2:3\n-1 1:1 2:1\n")
    options = ("-C", "10", "--kernel", "linear")
    run_python("-m", "svmqp", "solve", "data.txt", *options, "--solution", "best.json", cwd=tmp_path)
    argv = ("verify", "data.txt", "best.json", *options, "--report", "verdict.html")

    stdout = run_python("-m", "svmqp", *argv, cwd=tmp_path)

    assert stdout.startswith("PASS")


def test_installed_test_command_passes_correct_solver(tmp_path):
    (tmp_path / "test_mine.py").write_text(SOLVER_MODULE)

    stdout = run_python("-m", "svmqp", "test", "test_mine:solve", "--examples", "10", cwd=tmp_path)

    assert stdout.startswith("PASS")


def test_installed_pytest_plugin_writes_report(tmp_path):
    (tmp_path / "test_mine.py").write_text(SOLVER_MODULE)

    run_python("-m", "pytest", "--svmqp-report", "run.md", cwd=tmp_path)

    assert "PASS" in (tmp_path / "run.md").read_text(encoding="utf-8")
