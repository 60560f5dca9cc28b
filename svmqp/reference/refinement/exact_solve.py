"""The stage that solves the active set's equations over the rationals."""

import math
from typing import Any

import numpy as np

from svmqp.core.results.reference import Stage
from svmqp.proof import EXACT, formulas
from svmqp.proof.interval import round_down
from svmqp.reference.crossover.exact import compute_exact_point, compute_exact_ray
from svmqp.reference.crossover.fields import RationalField
from svmqp.reference.crossover.standard_form import StandardForm
from svmqp.reference.gram_matrices import build_exact_gram
from svmqp.reference.refinement.cost_limits import find_exceeded_limit
from svmqp.reference.refinement.state import RefinementState

_MAX_RAY_SUPPORT = 360  # nonzero entries
_ZERO_OBJECTIVE_RATIO = 1e-11  # relative to (Σ |β_i| ‖φ(x_i)‖)², which is ‖w‖² without cancellation


def should_solve_exactly(state: RefinementState) -> bool:
    """Return whether an exact solve is both necessary and affordable.

    No rounded candidate proves a gap of 0, an optimum of 0, or a hard tube that has no interior.
    """
    if state.active_set_point is None:
        return False
    is_zero = is_optimum_numerically_zero(state)
    needs_exact_bounds = state.gap == 0 or state.best_bounds.upper == math.inf
    if not (is_zero or (needs_exact_bounds and formulas.is_rational(state.problem))):
        return False
    return find_exceeded_limit(state, state.active_set_point, EXACT, is_singular=is_zero) is None


def solve_exactly(state: RefinementState) -> None:
    """Prove the exact stationary point that has the active set of `state.active_set_point`."""
    problem = state.problem
    assert state.active_set_point is not None
    state.begin_stage(Stage.EXACT_SOLVE)
    form = StandardForm(problem, RationalField())
    gram = build_exact_gram(problem)
    candidate = form.build_candidate(compute_exact_point(form, gram, state.active_set_point))
    # An irrational kernel has exact bounds only if the coefficients of equal rows cancel.
    if formulas.is_rational(problem) or np.all(gram.multiply(candidate.coef) == 0):
        state.prove_candidate(candidate, EXACT)


def prove_approximate_ray(state: RefinementState, approximate_ray: Any) -> None:
    """Try to prove infeasibility, from a direction along which the dual appears to be unbounded."""
    if np.count_nonzero(approximate_ray != 0) <= _MAX_RAY_SUPPORT:
        form = StandardForm(state.problem, RationalField())
        state.prove_infeasibility(compute_exact_ray(form, build_exact_gram(state.problem), approximate_ray))


def is_optimum_numerically_zero(state: RefinementState) -> bool:
    """Return whether the best bounds are consistent with w = 0, up to cancellation error."""
    bounds = state.best_bounds
    if not bounds.form.is_homogeneous or bounds.upper < 0:
        return False
    magnitude = abs(state.round_best_coef()) @ np.sqrt(np.abs(state.problem.compute_gram_diagonal()))
    lower = round_down(bounds.lower)
    return bool(math.isfinite(lower) and abs(lower) <= _ZERO_OBJECTIVE_RATIO * magnitude * magnitude)
