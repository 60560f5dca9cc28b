"""Measure how accurate the QP solver's answer was before refinement."""

import math

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Solution
from svmqp.core.results.reference import QpSummary, Stage, StageRecord
from svmqp.proof.bounds import ObjectiveBounds
from svmqp.proof.interval import round_down, round_up
from svmqp.reference.assessment import compute_bounds
from svmqp.reference.refinement.state import RefinementState


def summarize_qp_answer(
    qp_stage: Stage, solution: Solution, qp_bounds: ObjectiveBounds, state: RefinementState
) -> QpSummary:
    """Compare the `solution` of `qp_stage` with the final candidate of `state`.

    `qp_bounds` are those of its multipliers. If it has its own w, they supply only the dual objective.
    """
    assert state.best_stage is not None
    primal_bounds = qp_bounds
    if solution.w is not None:
        primal_bounds = compute_bounds(state.problem, solution.replace(coef=None))
    value_differences = abs(_compute_values(primal_bounds) - _compute_values(state.best_bounds))
    return QpSummary(
        name=StageRecord(qp_stage).label,
        gap=_compute_gap(primal_bounds, qp_bounds),
        value_error=float(np.fmin(value_differences.max(), math.inf)),  # NaN becomes infinity
        finished_by=state.best_stage.label,
        is_final=state.best_stage.stage is qp_stage,
    )


def _compute_gap(primal_bounds: ObjectiveBounds, dual_bounds: ObjectiveBounds) -> float:
    objective_lower, objective_upper = primal_bounds.objective.get_endpoints()
    lower = round_down(min(objective_lower, dual_bounds.dual))
    upper = round_up(max(objective_upper, primal_bounds.upper))
    if not upper - lower < math.inf:
        return math.inf
    return (upper - lower) / (max(abs(lower), abs(upper)) or 1.0)


def _compute_values(bounds: ObjectiveBounds) -> FloatArray:
    return (bounds.products.values + bounds.bias).get_midpoint()
