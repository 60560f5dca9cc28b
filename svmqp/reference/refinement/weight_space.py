"""The stage that refines w directly, for a kernel with few explicit features."""

import numpy as np

from svmqp import kernels
from svmqp.core.results.reference import Stage
from svmqp.proof import EXACT
from svmqp.proof.feature_map import MonomialFeatureMap
from svmqp.proof.interval import FLOAT64_ROUNDOFF, to_rationals
from svmqp.reference.crossover.exact import compute_zero_weight_point
from svmqp.reference.crossover.fields import Float64Field, RationalField
from svmqp.reference.crossover.interior_point import solve_interior_point
from svmqp.reference.crossover.standard_form import ActiveSetPoint, StandardForm
from svmqp.reference.crossover.weight_form import WeightForm
from svmqp.reference.crossover.weight_solver import ResidualTolerances, WeightSolver
from svmqp.reference.explicit_features import count_explicit_features, has_exact_features
from svmqp.reference.refinement.state import RefinementState

_MIN_GAP_OF_FLOAT64_CANDIDATE = 1e-15  # no float64 candidate proves a smaller relative gap
_FLOAT64_TOLERANCES = ResidualTolerances(gradient=8 * FLOAT64_ROUNDOFF, stationarity=8 * FLOAT64_ROUNDOFF)
_FLOAT64_INTERIOR_GAP = 1e-14
_BASE_STEPS = 12  # active-set steps from a start whose active set is correct
_BASE_RESTART_STEPS = 20  # active-set steps from the interior-point method's result


def has_few_features(state: RefinementState) -> bool:
    return count_explicit_features(state.problem) is not None


def refine_weights(state: RefinementState) -> None:
    """Solve for w in float64, and then with exact residuals if the gap is still open."""
    problem = state.problem
    form = StandardForm(problem, Float64Field())
    weight_form = WeightForm(form, MonomialFeatureMap(problem.kernel, problem.X))
    if not np.isfinite(weight_form.B.sum() + weight_form.penalties.sum()):
        return
    solver = _run_with_restart(state, _create_solver(state, weight_form), _FLOAT64_TOLERANCES)
    if solver is None:
        return
    if state.gap > _MIN_GAP_OF_FLOAT64_CANDIDATE:
        w = solver.v[: weight_form.feature_count] if isinstance(problem.kernel, kernels.Linear) else None
        state.prove_float_candidate(form.build_candidate(solver.point, w))
    if not state.should_stop() and has_exact_features(problem):
        _refine_with_exact_residuals(state, solver)


def _create_solver(state: RefinementState, weight_form: WeightForm) -> WeightSolver:
    """Return a float64 solver that starts from the best candidate."""
    form = weight_form.form
    coef = state.round_best_coef()
    multipliers = state.round_best_multipliers()
    x = form.split_coef(coef)
    is_free = x > 0
    if form.upper_bounds is not None:
        is_free &= x < form.upper_bounds * (1 - 1e-12)
    w = state.best_bounds.candidate.w
    if w is None:
        w = (x @ weight_form.B / weight_form.penalties)[: weight_form.feature_count]
    v = np.append(w, coef.sum() * form.kernel_offset if form.kernel_offset else multipliers)
    return WeightSolver(weight_form, form, ActiveSetPoint(x, is_free, multipliers), v)


def _refine_with_exact_residuals(state: RefinementState, float_solver: WeightSolver) -> None:
    exact_form = StandardForm(state.problem, RationalField())
    gap = max(state.gap, 1e-100)
    start = WeightSolver(float_solver.weight_form, exact_form, float_solver.point, float_solver.v)
    solver = _run_with_restart(state, start, ResidualTolerances(gap * 1e-14, gap * 1e-24))
    if solver is None:
        return
    # A penalised bias has a multiplier in the weight form only.
    multipliers = solver.point.multipliers[: len(exact_form.group_masks)]
    state.active_set_point = ActiveSetPoint(solver.point.x, solver.point.is_free, multipliers)
    exact_form.restore_equalities(state.active_set_point, np.zeros(len(exact_form.rows)))
    state.prove_candidate(exact_form.build_candidate(state.active_set_point), EXACT)


def _run_with_restart(
    state: RefinementState, solver: WeightSolver, tolerances: ResidualTolerances
) -> WeightSolver | None:
    """Run `solver` for a few steps, and if it does not converge, restart it from an interior-point method.

    Returns the solver whose point is to be proved, or None if there is no usable point.
    """
    state.begin_stage(Stage.EXACT_WEIGHT_REFINEMENT if solver.is_exact else Stage.WEIGHT_REFINEMENT)
    initial_v = solver.v
    unknown_count = len(initial_v)
    free_count = solver.point.is_free.sum()
    extra_steps = min(30 + unknown_count, 3_000 // unknown_count)  # for changes of the active set
    max_steps = _BASE_STEPS
    has_spurious_free_variables = False
    if not solver.is_exact:
        max_steps += min(8 * len(solver.form.rows) // (free_count + unknown_count), extra_steps)
        # With the linear loss, a nondegenerate optimum has at most one free variable for each unknown.
        has_spurious_free_variables = solver.form.loss_curvatures is None and free_count > 2 * unknown_count
    if not has_spurious_free_variables and solver.run(max_steps, state.deadline, tolerances):
        return solver

    restarted = _restart_from_interior_point(state, solver, initial_v, tolerances)
    if restarted is None or state.should_stop():
        return None
    if restarted.run(_BASE_RESTART_STEPS + extra_steps, state.deadline, tolerances):
        return restarted
    # An unconverged point still gives bounds, unless it has to satisfy hard constraints.
    if state.should_stop() or state.problem.is_hard:
        return None
    return restarted


def _restart_from_interior_point(
    state: RefinementState, solver: WeightSolver, initial_v: np.ndarray, tolerances: ResidualTolerances
) -> WeightSolver | None:
    """Return a solver like `solver` at the interior-point method's result, or None if that overflowed."""
    weight_form = solver.weight_form
    state.begin_stage(Stage.INTERIOR_POINT)
    if solver.is_exact:
        # Rows that are tied in float64 differ in their exact residuals, so solve for the change in v.
        shifted_form = weight_form.shift_origin(solver.form, initial_v)
        point, v = solve_interior_point(shifted_form, state.deadline, max(tolerances.gradient * 1e6, 1e-30))
    else:
        point, v = solve_interior_point(weight_form, state.deadline, _FLOAT64_INTERIOR_GAP)
    if state.should_stop() or not np.isfinite(point.x.sum() + v.sum()):
        return None
    if solver.is_exact:
        v = initial_v + to_rationals(v)
    elif state.best_bounds.form.is_homogeneous and point.is_free.sum() > len(v):
        # More free variables than unknowns, in a dual without a linear term, suggest that w is 0.
        _prove_zero_weights(state, weight_form, point)
    if len(solver.form.group_masks) < 2:
        # With ε = 0 both variables of a row may be positive, so keep only their difference.
        point.x = weight_form.form.split_coef(weight_form.form.compute_coef(point.x))
        point.is_free &= point.x > 0
    return WeightSolver(weight_form, solver.form, point, v)


def _prove_zero_weights(state: RefinementState, weight_form: WeightForm, point: ActiveSetPoint) -> None:
    if not has_exact_features(state.problem):
        return
    state.begin_stage(Stage.EXACT_SOLVE)
    exact_form = StandardForm(state.problem, RationalField())
    zero_point = compute_zero_weight_point(weight_form, exact_form, point)
    state.prove_candidate(exact_form.build_candidate(zero_point), EXACT)
