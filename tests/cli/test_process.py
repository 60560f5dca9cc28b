"""The command in a separate process: its imports, streams and signals."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SLOW_IMPORTS = {"cvxpy", "osqp", "sklearn", "hypothesis", "matplotlib"}
SOLVER_PACKAGES = {
    "svmqp.smo",
    "svmqp.qp",
    "svmqp.reference",
    "svmqp.verification",
    "svmqp.models",
    "svmqp.harness",
}
LIST_MODULES_SCRIPT = """
import sys
from svmqp import cli

exit_code = cli.main()
print(*sys.modules)
sys.exit(exit_code)
"""
INTERRUPTED_IMPORT_SCRIPT = """
import sys

class InterruptingFinder:
    def find_spec(name, *arguments):
        if name == "typer":
            raise KeyboardInterrupt

sys.meta_path.insert(0, InterruptingFinder)
from svmqp.cli import main
sys.exit(main())
"""
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
requires_posix_pipes = pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error on Windows")


def list_imported_modules(command_line):
    argv = [sys.executable, "-c", LIST_MODULES_SCRIPT, *command_line.split()]
    completed = subprocess.run(argv, capture_output=True, check=True)
    return set(completed.stdout.decode().splitlines()[-1].split())


def run_with_closed_stdout(command_line):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as stdout:
        argv = [sys.executable, "-m", "svmqp", *command_line.split()]
        return subprocess.run(argv, stdout=stdout, stderr=subprocess.PIPE, check=False)


def test_help_imports_no_numerical_library():
    assert not list_imported_modules("--help") & {*SLOW_IMPORTS, "numpy", "numba"}


@pytest.mark.slow
def test_check_imports_no_solver(run_svmqp):
    run_svmqp("solve data.txt --certificate proof.json")

    modules = list_imported_modules("check proof.json")

    assert "svmqp.proof" in modules
    assert not modules & (SLOW_IMPORTS | SOLVER_PACKAGES)


@pytest.mark.slow
def test_verify_imports_no_slow_library():
    assert not list_imported_modules("verify problem.json correct.json") & SLOW_IMPORTS


def test_ascii_locale_escapes_other_characters(run_svmqp):
    run_svmqp("solve data.txt --report run.json")

    completed = subprocess.run(
        [sys.executable, "-m", "svmqp", "report", "run.json"],
        env=os.environ | ASCII_LOCALE,
        capture_output=True,
        check=False,
    )

    assert completed.returncode == 0
    assert completed.stderr == b""
    assert r"RBF kernel, \u03b3 = 0.333" in completed.stdout.decode("ascii")


@requires_posix_pipes
def test_closed_stdout_keeps_exit_code_and_report():
    completed = run_with_closed_stdout("verify problem.json correct.json --report run.json")

    assert completed.returncode == 0
    assert b"Error" not in completed.stderr
    assert json.loads(Path("run.json").read_text())["status"] == "pass"


@requires_posix_pipes
def test_closed_stdout_help_exits_0():
    completed = run_with_closed_stdout("--help")

    assert completed.returncode == 0
    assert b"Error" not in completed.stderr


def test_interrupt_during_import_exits_130():
    completed = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_IMPORT_SCRIPT], capture_output=True, check=False
    )

    assert completed.returncode == 130
    assert completed.stderr == b""
