"""The Report of a verification."""

from dataclasses import replace
from functools import partial

import numpy as np

from svmqp.core import Report
from svmqp.core.results.base import CheckResult
from svmqp.render.messages.coverage import append_not_checked
from svmqp.render.messages.findings import build_finding
from svmqp.render.messages.verification.summary import format_summary
from svmqp.render.plot_data.verification import compute_verification_details
from svmqp.render.provenance import collect_provenance, hash_coefficients
from svmqp.verification import VerificationResult


def build_verification_report(result: VerificationResult, *, row_numbers: np.ndarray | None = None) -> Report:
    """Convert `result` to a Report. The plot data is computed when `details` is first read.

    If the problem holds only some of the user's training rows, `row_numbers` gives the user's index of each.
    """
    checks = result.checks
    if row_numbers is not None:
        checks = tuple(_renumber_rows(check, row_numbers) for check in checks)
    return Report(
        "model",
        result.status,
        append_not_checked(format_summary(checks, result.metrics), result.not_checked),
        tuple(map(build_finding, checks)),
        problem=result.problem.to_summary_dict(),
        figures=result.metrics.to_figures(),
        provenance={
            **collect_provenance(result.problem),
            "coefficients_hash": hash_coefficients(result.solution),
        },
        details_factory=partial(compute_verification_details, result.evidence, row_numbers),
        not_checked=tuple(map(str, result.not_checked)),
    )


def _renumber_rows(check: CheckResult, row_numbers: np.ndarray) -> CheckResult:
    if not check.rows:
        return check
    return replace(check, rows=tuple(row_numbers[list(check.rows)].tolist()))
