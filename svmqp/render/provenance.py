"""The versions and the hashes that identify what a report is about, and reproduce it."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import flint
import numpy as np

import svmqp
from svmqp.base.hashing import compute_hash
from svmqp.core import Problem, Report, Solution
from svmqp.core.results.evidence import InputFile, ModelEvidence

# These describe one model, so the report on several does not repeat them.
_MODEL_KEYS = ("coefficients_hash", "pipeline", "written_by", "warnings")


def collect_provenance(problem: Problem | None = None) -> dict[str, Any]:
    """Return the value of `Report.provenance`."""
    provenance: dict[str, Any] = {"versions": dict(_read_versions())}
    if problem is not None:
        provenance["data_hash"] = problem.data_hash
    return provenance


def hash_coefficients(solution: Solution) -> str:
    return compute_hash(solution.coef, solution.w, solution.bias, solution.values)


def combine_coefficient_hashes(parts: Sequence[Report]) -> str:
    """Return the hash of a model's coefficients, from those of its subproblems or members."""
    return compute_hash([part.provenance.get("coefficients_hash") for part in parts])


def merge_provenance(parts: Sequence[Report]) -> dict[str, Any]:
    """Return the provenance of a report on several models of one data set."""
    provenance = {key: value for key, value in parts[0].provenance.items() if key not in _MODEL_KEYS}
    versions = {name: version for part in parts for name, version in part.provenance["versions"].items()}
    warnings = [f"{part.subject}: {text}" for part in parts for text in part.provenance.get("warnings", ())]
    return provenance | _drop_empty_entries(versions=versions, warnings=warnings)


def add_model_evidence(report: Report, evidence: ModelEvidence) -> Report:
    return _add_entries(
        report,
        versions={**report.provenance["versions"], **evidence.library_versions},
        training_data_hash=evidence.training_data_hash,
        test_data_hash=evidence.test_data_hash,
        pipeline=[step.to_dict() for step in evidence.steps],
        written_by=dict(evidence.writer_versions),
        warnings=list(evidence.warnings),
    )


def add_test_data_hash(report: Report, X_test: Any, y_test: Any) -> Report:
    if X_test is None:
        return report
    return _add_entries(report, test_data_hash=compute_hash(X_test, y_test))


def add_input_files(report: Report, input_files: Sequence[InputFile]) -> Report:
    return _add_entries(report, files=[input_file.to_dict() for input_file in input_files])


def _add_entries(report: Report, **entries: Any) -> Report:
    return replace(report, provenance={**report.provenance, **_drop_empty_entries(**entries)})


def _drop_empty_entries(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


@cache
def _read_versions() -> dict[str, str]:
    """Return the version of each package on which a proof depends."""
    from importlib.metadata import version  # slow to import, but faster than importing numba

    return {
        "svmqp": svmqp.__version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "numba": version("numba"),
        "python-flint": flint.__version__,
    }
