"""Stages that run crossover, an active-set method on the multipliers, at increasing precision."""

import math

import numpy as np

from svmqp import kernels
from svmqp.base import limits
from svmqp.core.results.reference import Stage, StopReason
from svmqp.proof import DOUBLE_DOUBLE_SUMS, FLOAT64, mercer
from svmqp.proof.arithmetic import DOUBLE_DOUBLE_COEFFICIENTS, use_precision
from svmqp.proof.bounds import ObjectiveBounds
from svmqp.proof.interval import FLOAT64_ROUNDOFF, round_down
from svmqp.proof.status import is_within_gap
from svmqp.reference.crossover.active_set import ActiveSetSolver
from svmqp.reference.crossover.fields import (
    DoubleDoubleField,
    Float64Field,
    MultiprecisionField,
    round_to_floats,
)
from svmqp.reference.crossover.standard_form import GramMatrix, StandardForm
from svmqp.reference.gram_matrices import FloatGram, PreciseGram
from svmqp.reference.refinement import exact_solve
from svmqp.reference.refinement.cost_limits import MAX_FREE_VARIABLES_MULTIPRECISION, find_exceeded_limit
from svmqp.reference.refinement.state import RefinementState

MAX_FREE_VARIABLES_FLOAT64 = 6_000  # an LU factorization of this size takes seconds
_DOUBLE_DOUBLE_KERNELS = (kernels.Linear, kernels.RBF, kernels.Polynomial)  # these have compiled loops
_MIN_DOUBLE_DOUBLE_ROWS = 101  # with fewer rows, ball arithmetic is fast enough
_MAX_DOUBLE_DOUBLE_ROUNDS = 10  # if more are needed, the float64 Newton steps are too inaccurate
_MIN_MULTIPRECISION_BITS = 256
_PRECISION_GROWTH_FACTOR = 3


def run_float64_crossover(state: RefinementState) -> None:
    """Run crossover in float64, again with double-double residuals, and then with tightened constraints."""
    problem = state.problem
    attempts = [(FLOAT64, False), (DOUBLE_DOUBLE_SUMS, False)]
    if not problem.nu and (problem.epsilon or not problem.is_regression):
        attempts.append((DOUBLE_DOUBLE_SUMS, True))
    for residual_bits, tightens_constraints in attempts:
        state.begin_stage(Stage.CROSSOVER)
        tightening = _estimate_constraint_error(state) if tightens_constraints else 0.0
        form = StandardForm(problem, Float64Field(), tightening)
        solver = _create_solver(state, form, FloatGram(problem, residual_bits))
        solver.run(state.deadline, MAX_FREE_VARIABLES_FLOAT64)
        if solver.ray is not None:
            state.active_set_point = solver.point
            exact_solve.prove_approximate_ray(state, solver.ray)
            return
        candidate = form.build_candidate(solver.point)
        if not np.isfinite(np.append(candidate.coef, [candidate.bias, candidate.rho_or_epsilon])).all():
            return
        state.active_set_point = solver.point
        state.prove_float_candidate(candidate)
        if exact_solve.is_optimum_numerically_zero(state):
            _solve_exactly_if_needed(state)
        if state.should_stop():
            return


def can_use_double_double(state: RefinementState) -> bool:
    """Return whether double-double crossover has a start, and is faster than ball arithmetic."""
    problem = state.problem
    if state.active_set_point is None or not state.best_bounds.upper < math.inf:
        return False
    has_compiled_kernel = type(problem.kernel) in _DOUBLE_DOUBLE_KERNELS or problem.stored_gram is not None
    return has_compiled_kernel and problem.n >= _MIN_DOUBLE_DOUBLE_ROWS


def run_double_double_crossover(state: RefinementState) -> None:
    """Run crossover with two floats for each multiplier."""
    problem = state.problem
    state.begin_stage(Stage.DOUBLE_DOUBLE_CROSSOVER)
    with use_precision(DOUBLE_DOUBLE_SUMS):
        form = StandardForm(problem, DoubleDoubleField())
        solver = _create_solver(state, form, FloatGram(problem, DOUBLE_DOUBLE_COEFFICIENTS))
        solver.run(state.deadline, MAX_FREE_VARIABLES_FLOAT64, max_rounds=_MAX_DOUBLE_DOUBLE_ROUNDS)
        state.active_set_point = solver.point
        candidate = form.build_candidate(solver.point)
    state.prove_candidate(candidate, DOUBLE_DOUBLE_COEFFICIENTS)


def run_multiprecision_crossover(state: RefinementState) -> None:
    """Run crossover at increasing precision, and an exact solve where no finite precision suffices."""
    problem = state.problem
    bits = _choose_initial_bits(state.gap)
    # The likely cause, reported only if the precisions are exhausted without any other stop reason.
    fallback_reason = None
    while bits <= limits.MAX_PRECISION_BITS // 2 and not state.should_stop():
        if state.active_set_point is not None:
            state.stop_reason = find_exceeded_limit(state, state.active_set_point, bits)
            if state.stop_reason is not None:
                return
        state.begin_stage(Stage.MULTIPRECISION_CROSSOVER, bits)
        with use_precision(bits):
            form = StandardForm(problem, MultiprecisionField(bits))
            solver = _create_solver(state, form, PreciseGram(problem, bits))
            solver.run(state.deadline, MAX_FREE_VARIABLES_MULTIPRECISION)
            state.active_set_point = solver.point
            candidate = form.build_candidate(solver.point)
        if solver.ray is not None:
            fallback_reason = StopReason.IRRATIONAL_INFEASIBILITY
            exact_solve.prove_approximate_ray(state, solver.ray)
        elif not state.should_stop():
            bounds = state.prove_candidate(candidate, bits)
            _solve_exactly_if_needed(state)
            is_zero = exact_solve.is_optimum_numerically_zero(state)
            fallback_reason = StopReason.IRRATIONAL_ZERO if is_zero else None
            state.stop_reason = _find_permanent_stop_reason(bounds, state.gap) or state.stop_reason
        bits *= _PRECISION_GROWTH_FACTOR
    state.stop_reason = state.stop_reason or fallback_reason


def _choose_initial_bits(gap: float) -> int:
    """Return 128 bits of precision for each 48 bits that `gap` requires, and at least the minimum."""
    if gap == 0:
        return _MIN_MULTIPRECISION_BITS
    return max(_MIN_MULTIPRECISION_BITS, 128 * math.ceil(-math.log2(gap) / 48))


def _find_permanent_stop_reason(bounds: ObjectiveBounds, gap: float) -> StopReason | None:
    """Return why no higher precision can improve on the multiprecision `bounds`, or None if one can."""
    is_gap_closed = is_within_gap(bounds.lower, bounds.upper, gap)
    if is_gap_closed and not 1e-290 < abs(round_down(bounds.upper)) < 1e308:
        return StopReason.FLOAT64_RANGE
    if bounds.mercer.shift:
        return StopReason.INDEFINITE_BY_ROUNDING
    return None


def _solve_exactly_if_needed(state: RefinementState) -> None:
    if not state.should_stop() and exact_solve.should_solve_exactly(state):
        exact_solve.solve_exactly(state)


def _create_solver(state: RefinementState, form: StandardForm, gram: GramMatrix) -> ActiveSetSolver:
    """Start from the last active-set point, else from the best candidate, else from 0."""
    squared_norms = np.abs(state.problem.compute_gram_diagonal()) + mercer(state.problem).entry_excess
    feature_norms = np.sqrt(np.nan_to_num(squared_norms))
    if state.active_set_point is not None:
        return ActiveSetSolver(form, gram, form.convert_point(state.active_set_point), feature_norms)
    coef = state.round_best_coef()
    multipliers = state.round_best_multipliers()
    # A higher precision is without a point only if float64 crossover overflowed from the best candidate.
    has_overflowed = not isinstance(form.field, Float64Field)
    has_diverged = state.best_bounds.upper == math.inf and not state.smo_tol
    if has_overflowed or has_diverged:
        coef = np.zeros(len(coef))
        multipliers = np.zeros(len(multipliers))
    return ActiveSetSolver.from_coef(form, gram, coef, multipliers, feature_norms)


def _estimate_constraint_error(state: RefinementState) -> float:
    """Return a small multiple of the error with which float64 coefficients put a row on its boundary."""
    problem = state.problem
    bounds = state.best_bounds
    magnitudes = bounds.unscaled_products.magnitude
    max_magnitude = 0.0 if magnitudes is None else np.max(magnitudes)
    bias_magnitude = abs(round_to_floats(bounds.candidate.bias))
    error = 8 * FLOAT64_ROUNDOFF * float(max_magnitude + np.abs(problem.y).max() + bias_magnitude)
    if not math.isfinite(error):
        return 0.0
    return min(error, problem.epsilon or 1.0)
