"""The text about a solve. Each function returns a clause with no final full stop, for use in a sentence."""

import math
from typing import TYPE_CHECKING, assert_never

from svmqp.core import Problem
from svmqp.core.results.reference import Infeasibility, InfeasibilityCause, QpSummary, StopReason
from svmqp.render.numbers import format_exact, format_upper_bound

if TYPE_CHECKING:
    from svmqp.reference.optimum import Optimum

_MAX_LISTED_ROWS = 8
_STOP_REASON_MESSAGES = {
    StopReason.TIME_LIMIT: "the solve reached its time limit{time_limit}; increase time_limit",
    StopReason.TIME_LIMIT_TOO_SHORT: (
        "the next stage of the solve would exceed its time limit{time_limit}; increase time_limit"
    ),
    StopReason.MAX_ITER: "SMO reached its iteration limit{max_iter}; increase max_iter",
    StopReason.PRECISION_LIMIT: "the requested gap was not reached at the highest precision",
    StopReason.PROBLEM_TOO_LARGE: (
        "float64 cannot reach the requested gap, and the problem is too large for ball arithmetic"
    ),
    StopReason.UNKNOWN_DEFINITENESS: (
        "the Gram matrix could be proved neither positive semidefinite nor indefinite"
    ),
    StopReason.NO_STATIONARY_POINT: "the kernel is indefinite, and no stationary point was reached",
    StopReason.INDEFINITE_BY_ROUNDING: (
        "the stored Gram matrix is indefinite by rounding, and the effect is not negligible at this C"
    ),
    StopReason.FLOAT64_RANGE: (
        "the optimal objective is outside the range of float64; `bracket` holds its bounds as fractions"
    ),
    StopReason.IRRATIONAL_INFEASIBILITY: (
        "the problem appears to be infeasible, but no witness in rational numbers was found"
    ),
    StopReason.IRRATIONAL_ZERO: "the optimum appears to be 0, but no witness in rational numbers was found",
}


def format_optimum_reason(optimum: Optimum) -> str:
    """Return why the status of `optimum` is not "optimal", or an empty string if it is."""
    if optimum.witness is not None:
        return format_infeasibility(optimum.problem, optimum.witness)
    if optimum.stop_reason is not None:
        return format_stop_reason(optimum.stop_reason, max_iter=optimum.max_iter)
    if optimum.status == "degenerate":
        return "the optimal margin is zero, because the classes' reduced convex hulls intersect; increase nu"
    if optimum.status == "stationary":
        return "the kernel is indefinite on this data, so only a stationary point can be proved"
    return ""


def format_stop_reason(
    reason: StopReason, *, time_limit: float | None = None, max_iter: int | None = None
) -> str:
    """Return why a solve is unproved, with the value of the limit that stopped it if that is passed."""
    time_limit_text = ""
    if time_limit is not None:
        time_limit_text = f" (time_limit={format_exact(time_limit)} s)"
    max_iter_text = ""
    if max_iter is not None:
        max_iter_text = f" (max_iter={max_iter})"
    return _STOP_REASON_MESSAGES[reason].format(time_limit=time_limit_text, max_iter=max_iter_text)


def format_infeasibility(problem: Problem, witness: Infeasibility) -> str:
    """Return why `problem` has no solution, and which parameter to change."""
    row_list = _format_row_list(witness.rows)
    match witness.cause:
        case InfeasibilityCause.NU_TOO_LARGE:
            return (
                f"ν = {format_exact(problem.nu)} is too large: "
                f"the smaller class allows at most {format_exact(witness.max_nu)}"
            )
        case InfeasibilityCause.TUBE_TOO_NARROW:
            return (
                f"the tube is too narrow: rows {row_list} need ε of at least "
                f"{format_exact(witness.min_epsilon)}, or a finite C"
            )
        case InfeasibilityCause.NOT_SEPARABLE_WITHOUT_BIAS:
            return f"no hyperplane through the origin separates rows {row_list}; use a finite C"
        case InfeasibilityCause.NOT_SEPARABLE:
            return (
                "the classes are not separable: "
                f"their convex hulls intersect on rows {row_list}; use a finite C"
            )
    assert_never(witness.cause)


def format_qp_note(summary: QpSummary) -> str:
    """Return how accurate the QP solver's answer was before refinement, and which stage improved it."""
    accuracy = "proves no finite bounds"
    if summary.gap < math.inf:
        accuracy = f"has a relative gap of {format_upper_bound(summary.gap)}"
    note = f"the {summary.name} QP's own answer {accuracy}"
    if summary.is_final:
        return note
    if summary.did_the_work:
        return f"{note}; {summary.finished_by} refined it"
    return f"{note}; {summary.finished_by} did the work instead"


def _format_row_list(rows: list[int]) -> str:
    text = ", ".join(map(str, rows[:_MAX_LISTED_ROWS]))
    if len(rows) > _MAX_LISTED_ROWS:
        return f"{text} and {len(rows) - _MAX_LISTED_ROWS} more"
    return text
