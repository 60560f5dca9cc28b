"""The code that the studies in routes/ and parameters/ share.

A study stores its measurements in figures.json, and builds its page from that document alone.
"""

from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets

from svmqp.base.file_output import write_atomic
from svmqp.base.inputs import FloatArray
from svmqp.core.report import to_json_value
from svmqp.render import records
from svmqp.render.blocks import Code, Fact, Facts, Section

# The figures of one problem, and the content of figures.json.
type Measurement = dict[str, Any]
type FiguresDocument = dict[str, Any]

# Generated data is rounded, so that its hash does not depend on the platform's floating-point functions.
DATA_DECIMALS = 3
_FIGURES_VERSION = 1
_RECORDED_PACKAGES = ("svmqp", "numpy", "scipy", "numba", "cvxpy", "osqp", "scikit-learn")


def generate_moons() -> tuple[FloatArray, np.ndarray]:
    """Return 80 rows of two interleaved half circles, and their classes."""
    X, y = datasets.make_moons(80, noise=0.2, random_state=0)
    return X.round(DATA_DECIMALS), y


def sample_noisy_sine(X: FloatArray) -> FloatArray:
    """Return sin(x) plus normal noise, for the single column x of `X`."""
    noise = np.random.RandomState(0).normal(0, 0.2, len(X))
    return (np.sin(X[:, 0]) + noise).round(DATA_DECIMALS)


def write_figures(directory: Path, measurements: list[Measurement]) -> FiguresDocument:
    """Write `measurements` and the package versions to figures.json, and return that document."""
    versions = {name: metadata.version(name) for name in _RECORDED_PACKAGES}
    figures = to_json_value({"version": _FIGURES_VERSION, "versions": versions, "measured": measurements})
    write_atomic(directory / "figures.json", records.format_json(figures) + "\n")
    return figures


def build_provenance_section(study_name: str, figures: FiguresDocument) -> Section:
    versions = ", ".join(f"{name} {version}" for name, version in figures["versions"].items())
    command = Code(f"uv run python -m reports.generate {study_name}", "console")
    facts = Facts([Fact("versions", versions), Fact("figures and data hashes", "figures.json")])
    return Section("To regenerate this report", [command, facts])
