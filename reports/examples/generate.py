"""Write one example report of each kind, through the `svmqp` command."""

import contextlib
import shlex
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.svm import SVC

from reports import browser
from svmqp import cli, formats
from svmqp.base.file_output import write_atomic
from svmqp.base.inputs import FloatArray

DIRECTORY = Path(__file__).parent
_SCREENSHOT_PATH = DIRECTORY.parents[1] / "docs" / "report.png"
_PROBLEM_OPTIONS = "--kernel rbf --gamma 1 -C 30 --precision float32-kernel"
# The arguments of `svmqp` for each example.
COMMANDS = {
    "passing-model": f"verify moons.csv trained-with-c-30.json {_PROBLEM_OPTIONS} --test moons-test.csv",
    "failing-model": f"verify moons.csv trained-with-c-1.json {_PROBLEM_OPTIONS} --test moons-test.csv",
    "comparison": f"compare moons.csv trained-with-c-30.json trained-with-c-1.json {_PROBLEM_OPTIONS}",
    "failing-solver": "test mean_bias:solve --seed 0 --save cases",
}
# These formats are rendered from each example's JSON report.
_RENDERED_EXTENSIONS = ("html", "md", "xml")
_PASS_OR_FAIL_EXIT_CODES = (0, 1)


def write_examples() -> None:
    _write_inputs()
    for saved_case in DIRECTORY.glob("cases/*.json"):
        saved_case.unlink()
    # Each report records its command, whose paths must be relative to this directory.
    with contextlib.chdir(DIRECTORY):
        for name, command in COMMANDS.items():
            _write_example(name, command)
    html = (DIRECTORY / "failing-model.html").read_text("utf-8")
    browser.write_screenshot(html, _SCREENSHOT_PATH, width=940, height=1100)


def _write_example(name: str, command: str) -> None:
    json_name = f"{name}.json"
    exit_code = cli.main([*shlex.split(command), "--report", json_name])
    if exit_code not in _PASS_OR_FAIL_EXIT_CODES:
        raise SystemExit(f"svmqp {command} exited with code {exit_code}; expected 0 (pass) or 1 (fail)")
    cli.main(["report", json_name, *(f"{name}.{extension}" for extension in _RENDERED_EXTENSIONS)])


def _write_inputs() -> None:
    """Write the data, and the coefficients of two fits. Only C=30 matches the problem in the commands."""
    _write_moons("moons-test.csv", row_count=500, seed=2)
    X, y = _write_moons("moons.csv", row_count=120, seed=1)
    for C in (1, 30):
        model = SVC(C=C, gamma=1).fit(X, y)
        coef = np.zeros(len(y))
        coef[model.support_] = model.dual_coef_[0]
        answer = {"coef": coef, "bias": model.intercept_[0]}
        formats.write_json(DIRECTORY / f"trained-with-c-{C}.json", answer)


def _write_moons(file_name: str, row_count: int, seed: int) -> tuple[FloatArray, np.ndarray]:
    """Write a CSV file of two interleaved half circles, and return its features and labels."""
    X, y = datasets.make_moons(row_count, noise=0.22, random_state=seed)
    X = X.round(3)
    lines = [f"{x0},{x1},{label}" for (x0, x1), label in zip(X, y, strict=True)]
    write_atomic(DIRECTORY / file_name, "\n".join(["x0,x1,label", *lines]) + "\n")
    return X, y
