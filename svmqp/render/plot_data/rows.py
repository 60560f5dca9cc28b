"""The chart of each row's multiplier against its margin, and the rows that contribute most to the gap."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution, formulations
from svmqp.reference.assessment import Assessment
from svmqp.render.plot_data.pictures import compute_picture
from svmqp.render.plot_data.subsampling import subsample_points

_MAX_POINT_COUNT = 2000
_MAX_GAP_ROW_COUNT = 10
# A ratio gap / objective, or row term / gap, below this value is attributed to rounding.
_GAP_ROUNDING_FRACTION = 1e-12

type ChartPoint = tuple[float, float]


@np.errstate(all="ignore")
def compute_plot_data(
    problem: Problem,
    solutions: Mapping[str, Solution],
    assessment: Assessment,
    violations: FloatArray | None = None,
    violation_limit: float = 0.0,
) -> dict[str, Any]:
    """Return the plot data of the first solution, to which `assessment` and `violations` refer.

    The other solutions get only a panel of the picture. A row is marked as a violator if its KKT violation is
    above `violation_limit` or infinite.
    """
    solution = next(iter(solutions.values()))
    f = assessment.f_lower / 2 + assessment.f_upper / 2
    if violations is None:
        violations = np.zeros(problem.n)
    is_violator = (violations > violation_limit) | np.isinf(violations)
    plot_data = {
        "rows": _compute_multiplier_chart(problem, solution, assessment, f, violations, is_violator),
        "gap_rows": _list_gap_rows(problem, solution, assessment, f),
        "picture": compute_picture(problem, solutions, is_violator),
    }
    return {key: value for key, value in plot_data.items() if value is not None}


def _compute_multiplier_chart(
    problem: Problem,
    solution: Solution,
    assessment: Assessment,
    f: FloatArray,
    violations: FloatArray,
    is_violator: np.ndarray,
) -> dict[str, Any] | None:
    margins = problem.y - f if problem.is_regression else problem.y * f
    multipliers = np.zeros(problem.n)
    y_label = ""
    if solution.coef is not None:
        multipliers, y_label = _normalize_multipliers(problem, solution.coef, assessment.scale)
    points = np.column_stack([margins, multipliers])
    drawable_rows = np.flatnonzero((problem.weights > 0) & np.isfinite(points).all(axis=1))
    if not len(drawable_rows):
        return None
    priorities = np.where(is_violator, violations, 0.0)
    rows = drawable_rows[subsample_points(points[drawable_rows], priorities[drawable_rows], _MAX_POINT_COUNT)]

    breakpoints, x_label = _get_margin_axis(problem, assessment)
    chart: dict[str, Any] = {
        "x_label": x_label,
        "y_label": y_label,
        "total": len(drawable_rows),
        "thinned": len(rows) < len(drawable_rows),
        "row": rows.tolist(),
        "margin": margins[rows].tolist(),
        "multiplier": None,
        "violation": violations[rows].tolist(),
        "violator": is_violator[rows].tolist(),
        "knees": breakpoints,
        "ideal": None,
    }
    if solution.coef is not None:
        chart["multiplier"] = multipliers[rows].tolist()
        chart["ideal"] = _compute_kkt_curve(problem, points[rows], breakpoints)
    return chart


def _get_margin_axis(problem: Problem, assessment: Assessment) -> tuple[list[float], str]:
    """Return the positions on the horizontal axis at which the loss starts, and the label of that axis."""
    if problem.is_classification:
        return [1.0], "margin y·f"
    if not problem.is_regression:
        return [0.0], "decision value f"
    epsilon = problem.epsilon
    if formulations.get_formulation(problem).has_variable_epsilon:
        epsilon = assessment.level  # the best ε of nu-SVR
    return [-epsilon, epsilon], "residual y − f"


def _normalize_multipliers(problem: Problem, coef: FloatArray, rho: float) -> tuple[FloatArray, str]:
    """Return the multipliers, divided by C · weight if C is finite, and the label of their axis."""
    multipliers = coef if problem.is_regression else problem.y * coef
    if problem.is_hard:
        return multipliers, "multiplier"
    label = {"linear": "multiplier / its bound", "squared": "multiplier / (C · weight)"}[problem.loss]
    return multipliers * rho / (problem.C * problem.weights), label


def _compute_kkt_curve(
    problem: Problem, points: FloatArray, breakpoints: list[float]
) -> dict[str, list[float]]:
    """Return the vertices of the polyline on which the KKT conditions put every row of an optimum."""
    left = min(points[:, 0].min(), breakpoints[0])
    right = max(points[:, 0].max(), breakpoints[-1])

    def trace_branch(start: float, end: float, sign: float) -> list[ChartPoint]:
        """Return the vertices from the breakpoint `start` outward, for multipliers of the given sign."""
        if problem.is_hard:
            return [(start, 0.0), (start, sign * np.abs(points[:, 1]).max())]
        return {
            "linear": [(start, 0.0), (start, sign), (end, sign)],
            "squared": [(start, 0.0), (end, sign * 2 * abs(end - start))],
        }[problem.loss]

    if problem.is_regression:
        vertices = trace_branch(breakpoints[0], left, -1.0)[::-1] + trace_branch(breakpoints[1], right, 1.0)
    else:
        vertices = [*trace_branch(breakpoints[0], left, 1.0)[::-1], (right, 0.0)]
    return {"x": [float(x) for x, _ in vertices], "y": [float(y) for _, y in vertices]}


def _list_gap_rows(
    problem: Problem, solution: Solution, assessment: Assessment, f: FloatArray
) -> list[dict[str, Any]]:
    """List the rows with the largest terms of the duality gap, largest first."""
    terms = np.abs(assessment.gap_terms)
    gap = float(terms.sum())
    if solution.coef is None or not _GAP_ROUNDING_FRACTION * abs(assessment.objective[1]) < gap < np.inf:
        return []
    rows = np.argsort(-terms, kind="stable")[:_MAX_GAP_ROW_COUNT]
    rows = rows[terms[rows] > _GAP_ROUNDING_FRACTION * gap]
    return [
        {
            "row": row,
            "share": float(terms[row]) / gap,
            "gap": float(terms[row]),
            "label": label,
            "value": float(f[row]),
            "coef": float(solution.coef[row]),
        }
        for row, label in zip(rows.tolist(), problem.labels[rows].tolist(), strict=True)
    ]
