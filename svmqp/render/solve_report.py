"""The Report of a solve."""

from functools import partial
from typing import Any

import numpy as np

import svmqp.render.messages.solve  # noqa: F401 (registers the sentence of SolveCheck)
from svmqp.core import Report
from svmqp.reference.assessment import assess_solution
from svmqp.reference.optimum import Optimum
from svmqp.render.messages.findings import build_finding
from svmqp.render.messages.reference import format_qp_note
from svmqp.render.plot_data import compute_picture, compute_plot_data
from svmqp.render.provenance import collect_provenance
from svmqp.verification.checks.solve import check_solve

_PANEL_NAME = "the optimum"


def build_solve_report(optimum: Optimum) -> Report:
    """Return a report that passes if the solve proved optimality, infeasibility or degeneracy."""
    check = check_solve(optimum)
    finding = build_finding(check)
    figures = check.metrics.to_figures()
    if optimum.route is not None:
        figures["route"]["note"] = format_qp_note(optimum.route)
    return Report(
        "solve",
        check.status,
        finding.message,
        (finding,),
        problem=optimum.problem.to_summary_dict(),
        figures=figures,
        provenance=collect_provenance(optimum.problem),
        details_factory=partial(_compute_details, optimum),
    )


def _compute_details(optimum: Optimum) -> dict[str, Any]:
    problem = optimum.problem
    solution = optimum.solution
    if solution is None or not np.isfinite(np.append(optimum.coef, solution.bias)).all():
        return {}
    solutions = {_PANEL_NAME: solution.replace(coef=optimum.coef)}
    details = compute_plot_data(problem, solutions, assess_solution(problem, solution))
    if solution.coef is None:  # the multipliers cancel too strongly to evaluate f, so the picture uses w
        details["picture"] = compute_picture(problem, {_PANEL_NAME: solution})
    if optimum.status == "optimal":
        details["gap_rows"] = []
    return details
