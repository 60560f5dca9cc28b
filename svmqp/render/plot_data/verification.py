"""The `details` of a verification report: plot data, and the rows whose predictions change."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp.core import Problem
from svmqp.render.plot_data.rows import compute_plot_data
from svmqp.verification import scores, thresholds
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.proximity.comparison import OptimumComparison


@np.errstate(all="ignore")
def compute_verification_details(
    evidence: VerificationEvidence, row_numbers: np.ndarray | None
) -> dict[str, Any]:
    """Return the details. `row_numbers` maps the problem's row indices to the user's, or is None."""
    details = {}
    if evidence.measurement is not None:
        details = _compute_answer_plot_data(evidence, evidence.measurement)
    comparison = evidence.comparison
    if comparison is not None:
        problem = evidence.reference.problem
        details["changed"] = _list_changed_rows(problem, comparison, comparison.training_rows, "training")
        if comparison.test_rows is not None:
            details["changed"] += _list_changed_rows(problem, comparison, comparison.test_rows, "test")
    if row_numbers is None:
        return details
    return _renumber_training_rows(details, row_numbers)


def _compute_answer_plot_data(
    evidence: VerificationEvidence, measurement: AnswerMeasurement
) -> dict[str, Any]:
    violations = None
    if measurement.solution.coef is not None:
        multipliers = measurement.multipliers
        is_infeasible = (
            multipliers.box_violations > multipliers.allowed_box_violations + multipliers.tolerated_violation
        )
        violations = np.where(is_infeasible, np.inf, measurement.violations.lower)
    violation_limit = math.inf
    if evidence.stopping_check.is_violated:
        violation_limit = evidence.stopping_check.limit
    solutions = {"the answer": measurement.solution}
    optimum = evidence.reference.optimum
    if optimum is not None and optimum.solution is not None:
        solutions["the optimum"] = optimum.solution
    return compute_plot_data(
        measurement.problem, solutions, measurement.assessment, violations, violation_limit
    )


def _list_changed_rows(
    problem: Problem, comparison: OptimumComparison, row_set: slice, set_name: str
) -> list[dict[str, Any]]:
    """List the rows whose label changes, largest error first.

    In regression, list the rows whose relative error exceeds `within`.
    """
    label_changes = comparison.label_changes
    if label_changes is not None:
        is_listed = label_changes.is_changed
        optimum_lower, optimum_upper = label_changes.optimal_values.to_floats()
    else:
        is_listed = (comparison.relative_errors > comparison.within) & (comparison.is_near is False)
        optimum_lower, optimum_upper = comparison.nearest_values.to_floats()
    rows = np.flatnonzero(is_listed[row_set]) + row_set.start
    rows = rows[np.argsort(-comparison.relative_errors[rows], kind="stable")[: thresholds.LISTED_ROW_COUNT]]

    f = comparison.f.get_midpoint()
    labels = optimum_labels = [None] * len(rows)
    if label_changes is not None:
        labels = scores.predict_from_values(problem, f[rows]).tolist()
        optimum_labels = scores.predict_from_values(problem, optimum_upper[rows]).tolist()
    return [
        {
            "set": set_name,
            "row": int(row - row_set.start),
            "value": float(f[row]),
            "optimum_low": float(optimum_lower[row]),
            "optimum_high": float(optimum_upper[row]),
            "label": label,
            "optimum_label": optimum_label,
        }
        for row, label, optimum_label in zip(rows, labels, optimum_labels, strict=True)
    ]


def _renumber_training_rows(node: Any, row_numbers: np.ndarray) -> Any:
    """Return a copy of the nested `node` in which each "row" of the training set has the user's index."""
    if isinstance(node, list) and node and isinstance(node[0], Mapping):
        return [_renumber_training_rows(item, row_numbers) for item in node]
    if not isinstance(node, Mapping) or node.get("set") == "test":
        return node
    renumbered = {key: _renumber_training_rows(item, row_numbers) for key, item in node.items()}
    if np.size(node.get("row", ())):
        renumbered["row"] = row_numbers[node["row"]].tolist()
    return renumbered
