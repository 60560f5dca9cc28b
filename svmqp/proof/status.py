"""The conditions under which each status is proved. `solve` and `check` both use them."""

import math
from fractions import Fraction

import numpy as np

from svmqp.core import Problem
from svmqp.proof import formulas, products
from svmqp.proof.arithmetic import EXACT
from svmqp.proof.bounds import Bound, ObjectiveBounds
from svmqp.proof.dual_form import DualForm
from svmqp.proof.interval import RationalInterval, round_down, round_up

_MIN_GAP_OF_ROUNDED_BOUNDS = 1e-15  # the smallest relative gap that float64 bounds can express


def is_within_gap(lower: Bound, upper: Bound, gap: float) -> bool:
    """Return whether upper − lower <= gap · max(|lower|, |upper|), in exact arithmetic."""
    if not -math.inf < lower <= upper < math.inf:
        return False
    lower = Fraction(lower)
    upper = Fraction(upper)
    return upper - lower <= Fraction(gap) * max(abs(lower), abs(upper))


def determine_status(bounds: ObjectiveBounds, gap: float) -> str:
    """Return "optimal", "degenerate", "stationary" or "unproved"."""
    if bounds.mercer.valid is False:
        return "stationary" if _is_stationary(bounds, gap) else "unproved"
    lower = bounds.lower
    upper = bounds.upper
    if gap >= _MIN_GAP_OF_ROUNDED_BOUNDS:  # users see the rounded bounds, so those must meet the gap as well
        lower = round_down(lower)
        upper = round_up(upper)
    if not is_within_gap(lower, upper, gap):
        return "unproved"
    if bounds.problem.formulation == "nu-svc" and lower >= 0:
        return "degenerate"
    return "optimal"


def is_infeasibility_ray(problem: Problem, ray: np.ndarray) -> bool:
    """Return whether the dual is unbounded along `ray`, so that no w and b satisfy the hard constraints.

    Any feasible f has Σ ray·f >= t·ray − ε‖ray‖₁ > 0. But Σ ray·f is 0 if K·ray = 0 and Σ ray = 0.
    """
    form = DualForm(problem, RationalInterval)
    direction = RationalInterval.from_value(ray)
    wrong_signs = ((direction.lo > 0) & ~form.may_be_positive) | ((direction.lo < 0) & ~form.may_be_negative)
    is_balanced = problem.bias == "none" or direction.sum().lo == 0
    if not problem.is_hard or np.any(wrong_signs) or not is_balanced:
        return False
    if not form.sum_separable_terms(direction, form.targets, problem.epsilon).lo > 0:
        return False
    # If K is semidefinite then rayᵀK·ray = 0 suffices, which needs only the rows where `ray` is not 0.
    rows = np.flatnonzero(direction.lo != 0) if formulas.is_psd_by_formula(problem) else np.arange(problem.n)
    return bool(np.all(abs(products.enclose_precise_values(problem, direction.lo, EXACT, rows)).hi == 0))


def _is_stationary(bounds: ObjectiveBounds, gap: float) -> bool:
    """Return whether the candidate is feasible and has no first-order ascent, both within relative `gap`."""
    if bounds.problem.is_hard or (bounds.problem.bias == "none" and bounds.candidate.bias != 0):
        return False
    lower, upper = bounds.objective.get_endpoints()
    is_feasible = (abs(bounds.repair).sum() - abs(bounds.coef).sum() * gap).hi <= 0
    return bool(is_feasible) and is_within_gap(min(lower, bounds.dual), max(upper, bounds.dual), gap)
