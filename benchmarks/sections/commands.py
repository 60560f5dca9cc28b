"""The time and the peak memory of the command line, and the time to write a large HTML report."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import svm
from sklearn.datasets import dump_svmlight_file, make_moons

import svmqp
from benchmarks import datasets
from benchmarks.pages import REPOSITORY_ROOT
from benchmarks.tables import SectionTables, format_duration, format_table
from benchmarks.timing import time_command

_ROW_COUNT = 270
_FEATURE_COUNT = 13
_GAMMA = 1 / _FEATURE_COUNT


class CommandBenchmark(NamedTuple):
    """A call of `svmqp`. With an empty `numba_cache_directory`, its time includes compilation."""

    label: str
    arguments: list[str]
    repeat_count: int = 1
    expected_exit_codes: tuple[int, ...] = (0,)
    numba_cache_directory: Path | None = None


def measure_commands() -> SectionTables:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        rows = [_measure_row(benchmark) for benchmark in _build_benchmarks(directory)]
        report_seconds = _time_html_report(directory / "report.html")
    rows.append(["HTML report, 45,000 rows", format_duration(report_seconds), ""])
    return SectionTables(format_table(["", "time", "peak memory"], rows))


def _build_benchmarks(directory: Path) -> list[CommandBenchmark]:
    """Return the commands to time, and write their input files to `directory`."""
    data_path = directory / "data.txt"
    answer_path = directory / "answer.json"
    _write_inputs(data_path, answer_path)
    problem_options = ["-C", "1", "--kernel", "rbf", "--gamma", repr(_GAMMA)]
    return [
        CommandBenchmark("`svmqp --help`", ["--help"], repeat_count=3),
        CommandBenchmark(
            "`svmqp solve`, 270 rows, first run",
            ["solve", str(data_path)],
            numba_cache_directory=directory / "numba-cache",
        ),
        CommandBenchmark(
            "`svmqp verify`, 270 rows",
            ["verify", str(data_path), str(answer_path), *problem_options],
            repeat_count=3,
        ),
        # scikit-learn has real faults, so the exit code may be 1. Shrinking them is part of the time.
        CommandBenchmark(
            "`svmqp test sklearn.svm:SVC`", ["test", "sklearn.svm:SVC"], expected_exit_codes=(0, 1)
        ),
    ]


def _write_inputs(data_path: Path, answer_path: Path) -> None:
    """Write a small data set, and the coefficients of scikit-learn's fit to it."""
    X, y = datasets.generate_data(_ROW_COUNT, _FEATURE_COUNT)
    dump_svmlight_file(X, y, str(data_path), zero_based=False)
    model = svm.SVC(gamma=_GAMMA).fit(X, y)
    coef = np.zeros(len(y))
    coef[model.support_] = model.dual_coef_[0]
    answer_path.write_text(json.dumps({"coef": coef.tolist(), "bias": model.intercept_[0]}))


def _measure_row(benchmark: CommandBenchmark) -> list[str]:
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY_ROOT)}
    if benchmark.numba_cache_directory is not None:
        environment["NUMBA_CACHE_DIR"] = str(benchmark.numba_cache_directory)
    argv = [sys.executable, "-m", "svmqp", *benchmark.arguments]
    repeats = [time_command(argv, environment) for _ in range(benchmark.repeat_count)]
    fastest = min(repeats, key=lambda command: command.seconds)
    time_cell = format_duration(fastest.seconds)
    if fastest.exit_code not in benchmark.expected_exit_codes:
        time_cell += f", exit code {fastest.exit_code}"
    return [benchmark.label, time_cell, f"{fastest.peak_megabytes:.0f} MB"]


def _time_html_report(path: Path) -> float:
    """Return the time to write the largest kind of page.

    With two features the page draws decision boundaries, and a failure adds violators to every plot.
    """
    X, y = make_moons(45_000, noise=0.25, random_state=0)
    problem = svmqp.Problem.svc(X, y, C=1, kernel=svmqp.kernels.RBF(1.0))
    report = svmqp.verify(problem, svmqp.smo.solve(problem.replace(C=0.1)))
    # There is no repeat, so that computing the plot data and importing matplotlib are included.
    start_time = time.perf_counter()
    report.write(path)
    return time.perf_counter() - start_time
