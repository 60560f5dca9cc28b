import json
from typing import NamedTuple

import numpy as np
import pytest

from svmqp import Problem, cli, kernels, smo
from svmqp.base import settings


class CommandResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


@pytest.fixture
def run_svmqp(capsys, monkeypatch):
    """A function that runs the command in this process. It splits only its first argument at spaces."""
    monkeypatch.setattr(settings, "_overrides", {})
    monkeypatch.setenv("COLUMNS", "110")

    def run_command(command_line, *arguments):
        exit_code = cli.main([*command_line.split(), *map(str, arguments)])
        return CommandResult(exit_code, *capsys.readouterr())

    return run_command


@pytest.fixture
def run_svmqp_json(run_svmqp):
    """A function that runs the command with --json, and returns the parsed record."""

    def run_command(command_line):
        result = run_svmqp(command_line, "--json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    return run_command


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """A directory with one problem at C = 10, as data.txt, data.csv and problem.json.

    It also has that problem's solution, correct.json, and the solution for C = 1, incorrect.json.
    """
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    X = generator.normal(size=(30, 3)).round(2)
    y = np.where(X[:, 0] + generator.normal(size=30) > 0, 1, -1)
    rows = list(zip(X.tolist(), y.tolist(), strict=True))
    libsvm_lines = [f"{label} 1:{a} 2:{b} 3:{c}\n" for (a, b, c), label in rows]
    csv_lines = [f"{label},{a},{b},{c},2\n" for (a, b, c), label in rows]
    (tmp_path / "data.txt").write_text("".join(libsvm_lines))
    (tmp_path / "data.csv").write_text("".join(["kind,a,b,c,w\n", *csv_lines]))
    problem = Problem.svc(X, y, C=10, kernel=kernels.RBF(1 / 3))
    (tmp_path / "problem.json").write_text(json.dumps(problem.to_dict()))
    for name, C in (("correct.json", 10), ("incorrect.json", 1)):
        solution = smo.solve(problem.replace(C=C))
        (tmp_path / name).write_text(json.dumps({"coef": solution.coef.tolist(), "bias": solution.bias}))
    return tmp_path
