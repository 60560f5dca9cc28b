"""The time and the peak memory of large RBF fits."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import datasets, large_fit_script
from benchmarks.pages import REPOSITORY_ROOT
from benchmarks.tables import SectionTables, format_duration, format_table
from benchmarks.timing import time_call, time_command
from svmqp.base.inputs import FloatArray
from svmqp.kernels import RBF, evaluate_expansion

# The time of a kernel pass is extrapolated from at most this many support vectors.
_MAX_SAMPLED_VECTORS = 4000


class LargeFitResult(NamedTuple):
    seconds: float
    support_count: int
    status: str
    peak_megabytes: float


def measure_large_fits(baseline: Path | None) -> SectionTables:
    """Return the table. `baseline` is a checkout of another version, whose peak memory is shown too."""
    memory_heading = "peak memory"
    if baseline is not None:
        memory_heading += " (last release)"
    rows = [[label, *_measure_cells(X, y, baseline)] for label, X, y in _iter_datasets()]
    return SectionTables(format_table(["RBF, C=1", "`solve`", "passes", memory_heading], rows))


def _iter_datasets() -> Iterator[tuple[str, FloatArray, np.ndarray]]:
    magic = datasets.load_dataset("magic", max_rows=None)
    yield "magic, 19,020 × 10", magic.X, magic.y
    mnist = datasets.load_dataset("mnist5k/raw")
    yield "mnist5k, 5,000 × 779", mnist.X, mnist.y
    yield "generated, 200,000 × 20", *datasets.generate_data(200_000, 20)


def _measure_cells(X: FloatArray, y: np.ndarray, baseline: Path | None) -> list[str]:
    gamma = datasets.compute_scale_gamma(X)
    fit = _solve_in_subprocess(REPOSITORY_ROOT, X, y, gamma)
    time_cell = format_duration(fit.seconds)
    if fit.status != "optimal":
        time_cell += f", {fit.status}"
    pass_count = fit.seconds / _estimate_pass_seconds(X, gamma, fit.support_count)
    memory_cell = f"{fit.peak_megabytes:.0f} MB"
    if baseline is not None:
        memory_cell += f" ({_solve_in_subprocess(baseline, X, y, gamma).peak_megabytes:.0f})"
    return [time_cell, f"{pass_count:.1f}", memory_cell]


def _estimate_pass_seconds(X: FloatArray, gamma: float, support_count: int) -> float:
    """Return the time to evaluate the kernel of every row of `X` with `support_count` vectors."""
    sample = X[: min(support_count, _MAX_SAMPLED_VECTORS)]
    timing = time_call(partial(evaluate_expansion, RBF(gamma), X, sample, np.ones(len(sample))))
    return timing.seconds * support_count / len(sample)


def _solve_in_subprocess(checkout: Path, X: FloatArray, y: np.ndarray, gamma: float) -> LargeFitResult:
    """Solve with the svmqp in `checkout`."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        environment = {**os.environ, "PYTHONPATH": str(checkout)}
        if checkout != REPOSITORY_ROOT:
            # No cache file may be written into the baseline's checkout.
            environment |= {"NUMBA_CACHE_DIR": temporary_directory, "PYTHONDONTWRITEBYTECODE": "1"}
        data_path = Path(temporary_directory, "data.npz")
        argv = [sys.executable, large_fit_script.__file__, str(data_path), repr(gamma)]
        # The first process fills numba's cache, so that the compiler's memory does not count in the second.
        for row_count in (large_fit_script.WARM_UP_ROW_COUNT, len(y)):
            np.savez(data_path, X=X[:row_count], y=y[:row_count])
            command = time_command(argv, environment)
            if command.exit_code != 0:
                raise RuntimeError(f"the fit exited with code {command.exit_code}:\n{command.output}")
    result = json.loads(command.output.splitlines()[-1])
    return LargeFitResult(
        result["seconds"], result["support_count"], result["status"], command.peak_megabytes
    )
