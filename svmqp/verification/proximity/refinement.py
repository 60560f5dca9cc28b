"""The loop that tightens the reference solve until the comparison with the answer is decided."""

import math

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import Matrix
from svmqp.core.results.verification import UndecidedReason
from svmqp.core.tolerance import SolverTolerance
from svmqp.reference.optimum import Optimum
from svmqp.verification import nu_limits, thresholds, units
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.proximity.comparison import EnclosedAnswer, OptimumComparison, compare_with_optimum
from svmqp.verification.proximity.optimal_set import OptimalSet, compute_offset_ranges, concatenate_intervals
from svmqp.verification.reference_solver import ReferenceSolver, compute_relative_gap

_MAX_GAP_RATIO = 0.01  # each solve multiplies the relative gap, which starts at 1, by at most this


def refine_until_decided(
    answer: EnclosedAnswer,
    reference: ReferenceSolver,
    within: float,
    tie_tolerance: float,
    *,
    resolve_changed_labels: bool,
) -> OptimumComparison | None:
    """Compare `answer` with successively tighter solves, and return the last comparison.

    Refinement ends when `is_near` is decided, or when no progress is possible. With
    `resolve_changed_labels`, refinement continues until the changed labels are known too. Return None if
    there is no optimum to compare with, or if it has zero margin and so defines no classifier.
    """
    if not reference.mercer.valid:
        return None
    if reference.optimum is None:
        _run_first_solve(answer, reference, within)

    previous_width = None
    while (optimum := reference.usable_optimum) is not None:
        if nu_limits.has_zero_margin(optimum):
            reference.stop_refinement(UndecidedReason.ZERO_MARGIN)
            return None
        optimal_set = enclose_optimal_set(reference, answer.X_test, tie_tolerance)
        comparison = compare_with_optimum(answer, optimal_set, optimum, within, tie_tolerance)
        target_width = _choose_target_width(comparison, resolve_changed_labels)
        if comparison.enclosure_width <= target_width:
            return comparison
        # Below some gap the enclosure is as narrow as float64 can represent, and no longer halves.
        total_width = float(np.ptp(optimal_set.g.to_floats(), axis=0)[comparison.is_counted].sum())
        if previous_width is not None and not total_width < previous_width / 2:
            return comparison
        previous_width = total_width

        gap = _choose_next_gap(reference, optimum, comparison, target_width)
        if gap is None or not reference.refine_to_gap(gap):
            return comparison
    return None


def refine_for_labels(reference: ReferenceSolver, comparison: OptimumComparison) -> None:
    """Tighten the solve behind `comparison` once, so that few labels at other rows are undecided."""
    optimum = reference.usable_optimum
    if optimum is None or comparison.enclosure_width <= thresholds.BOUNDARY_WIDTH:
        return
    # Unscaled features can leave wide enclosures at a tight gap, but only the linear kernel refines cheaply.
    is_tight = compute_relative_gap(optimum) <= thresholds.TIGHT_REFERENCE_GAP
    if is_tight and reference.problem.kernel != kernels.Linear():
        return
    gap = _choose_next_gap(reference, optimum, comparison, thresholds.BOUNDARY_WIDTH)
    if gap is not None:
        reference.refine_to_gap(gap)


def get_tie_tolerance(tolerance: SolverTolerance) -> float:
    """Return the relative error of two sums of the solver's weights, within which two biases are as good."""
    return 2 * tolerance.promise.parameter_roundoff


def _run_first_solve(answer: EnclosedAnswer, reference: ReferenceSolver, within: float) -> None:
    # A small problem gets a cold start, so that its optimum is independent of the answer.
    start = None
    if answer.solution.has_function and reference.problem.n > thresholds.MAX_COLD_START_ROWS:
        start = answer.solution
    reference.refine_to_gap(_choose_first_gap(answer.measurement, within), start)


def _choose_first_gap(measurement: AnswerMeasurement | None, within: float) -> float:
    """Return the relative gap that should give the initial enclosure width.

    ‖w − w*‖² is at most twice the absolute gap. w·φ(x) and the bias each change by at most ‖w − w*‖ ‖φ(x)‖.
    """
    if measurement is None or measurement.problem.n <= thresholds.MAX_SMALL_PROBLEM_ROWS:
        return thresholds.TIGHT_REFERENCE_GAP
    problem = measurement.problem
    median_magnitude = float(np.median(units.compute_value_magnitudes(problem, measurement.f)))
    unit = max(units.compute_target_unit(problem), median_magnitude) * measurement.rho
    value_error = thresholds.WIDTH_FRACTION * within * unit / 4
    gap = np.square(value_error) / measurement.max_kernel_value / abs(measurement.objective_bounds[1])
    return float(np.clip(np.nan_to_num(gap), thresholds.TIGHT_REFERENCE_GAP, _MAX_GAP_RATIO))


def _choose_target_width(comparison: OptimumComparison, resolve_changed_labels: bool) -> float:
    """Return the enclosure width that is needed next, relative to the unit. 0 means as narrow as possible."""
    initial_width = thresholds.WIDTH_FRACTION * comparison.within
    label_width = min(thresholds.BOUNDARY_WIDTH, initial_width)
    if comparison.is_near is None:
        return next(
            (width for width in (initial_width, label_width) if width < comparison.enclosure_width), 0
        )
    if not resolve_changed_labels:
        return math.inf
    # On a large problem that passes, an exact count of the training labels does not justify another solve.
    is_large = len(comparison.is_counted) > thresholds.MAX_SMALL_PROBLEM_ROWS
    if comparison.is_near and comparison.test_rows is None and is_large:
        return initial_width
    if comparison.label_changes is not None and comparison.label_changes.is_undecided.any():
        return label_width
    return initial_width


def _choose_next_gap(
    reference: ReferenceSolver, optimum: Optimum, comparison: OptimumComparison, target_width: float
) -> float | None:
    """Return the relative gap that should give `target_width`, or None if that solve is too expensive."""
    problem = reference.problem
    gap = min(compute_relative_gap(optimum), _MAX_GAP_RATIO)
    # Ball arithmetic is the last resort for an undecided status, and tighter figures do not justify it. The
    # exceptions are the linear kernel, which does not need it, and small problems, where the cost is low.
    is_cheap = problem.n <= thresholds.MAX_COLD_START_ROWS or problem.kernel == kernels.Linear()
    min_gap = thresholds.MIN_GAP_WITHOUT_BALL_ARITHMETIC
    is_float64_exhausted = gap <= 4 * min_gap
    if is_cheap or (is_float64_exhausted and comparison.is_near is None):
        min_gap = 0.0
    elif is_float64_exhausted:
        return None
    gap_ratio = gap
    if target_width and comparison.enclosure_width < math.inf:
        # The width is proportional to the square root of the gap. Aim for half the target.
        gap_ratio = (target_width / comparison.enclosure_width) ** 2 / 4
    return max(gap * min(gap_ratio, _MAX_GAP_RATIO), min_gap)


def enclose_optimal_set(reference: ReferenceSolver, X: Matrix | None, tie_tolerance: float) -> OptimalSet:
    """Enclose the decision values of all optima on the training rows, followed by the rows of `X`."""
    problem = reference.problem
    if problem.bias == "free":
        enclose_rows = reference.enclose_products
        values_without_offsets = enclose_rows()
        offset_ranges = compute_offset_ranges(problem, values_without_offsets, tie_tolerance)
    else:
        enclose_rows = reference.enclose_values
        values_without_offsets = enclose_rows()
        offset_ranges = []
    if X is not None:
        values_without_offsets = concatenate_intervals(values_without_offsets, enclose_rows(X))
    return OptimalSet(values_without_offsets, offset_ranges)
