"""Run sections of the benchmark, and print and publish their tables."""

import re
import time
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from scipy import sparse

import svmqp
from benchmarks import datasets, pages
from benchmarks.sections import commands, degenerate, estimators, kernels, large, linear, verdicts
from benchmarks.tables import SectionTables

_EVERY_ROW = re.compile("")


def run_sections(names: Iterable[str], row_pattern: re.Pattern[str] | None, baseline: Path | None) -> None:
    """Measure each section. With a `row_pattern` the tables are incomplete, so they are not published."""
    start_time = time.monotonic()
    load_compiled_code()
    for name in names:
        tables = measure_section(name, row_pattern or _EVERY_ROW, baseline)
        print(f"{tables.summary}\n{name} done after {time.monotonic() - start_time:.0f} s\n", flush=True)
        if row_pattern is None:
            pages.publish_section(name, tables)


def measure_section(name: str, row_pattern: re.Pattern[str], baseline: Path | None) -> SectionTables:
    match name:
        case "kernels":
            return kernels.measure_kernel_fits(row_pattern)
        case "linear":
            return linear.measure_linear_fits(row_pattern)
        case "estimators":
            return estimators.measure_estimators(row_pattern)
        case "degenerate":
            return degenerate.measure_degenerate_problems()
        case "verdicts":
            return verdicts.measure_verification()
        case "large":
            return large.measure_large_fits(baseline)
        case "commands":
            return commands.measure_commands()
    raise ValueError(f"unknown section {name}")


def load_compiled_code() -> None:
    """Run each code path once, so that no measurement includes imports or numba's compilation."""
    narrow_X, _ = datasets.generate_data(2000, 3)
    wide_X, _ = datasets.generate_data(2000, 100)
    low_density_X, y = datasets.generate_data(2000, 300, density=0.05)
    matrices = (narrow_X, wide_X, low_density_X, sparse.csr_array(low_density_X))
    for X, kernel in product(matrices, ("rbf", "poly", "linear")):
        model = svmqp.SVC(C=100, kernel=kernel).fit(X, y)
        svmqp.verify(model.optimum_.problem, model.optimum_.solution)
        model.predict(X)
        multiclass_model = svmqp.SVC(kernel=kernel).fit(X[:90], [0, 1, 2] * 30)
        multiclass_model.predict(X)
