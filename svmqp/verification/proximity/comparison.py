"""The comparison of an answer with the optima of one reference solve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, Solution, formulations
from svmqp.proof.interval import Interval
from svmqp.reference.optimum import Optimum
from svmqp.verification import units
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.proximity.label_changes import LabelChanges, find_label_changes
from svmqp.verification.proximity.label_condition import LabelCondition
from svmqp.verification.proximity.nearest_optimum import (
    CandidateOptimum,
    OptimumSearch,
    search_nearest_optimum,
)
from svmqp.verification.proximity.null_space import bound_null_space_norm
from svmqp.verification.proximity.optimal_set import OptimalSet, compute_offset_ranges, concatenate_intervals
from svmqp.verification.proximity.rms_condition import RootMeanSquareCondition
from svmqp.verification.proximity.value_condition import ValueCondition

# An error equal to `within` to this relative accuracy fails, unless it is proved to be at most `within`.
_WITHIN_RELATIVE_RESOLUTION = 1e-4


@dataclass(frozen=True)
class EnclosedAnswer:
    """An answer with its decision values `f` on the training rows, followed by the rows of `X_test`.

    `measurement` is None for an answer that consists of decision values.
    """

    solution: Solution
    f: Interval
    X_test: Matrix | None
    measurement: AnswerMeasurement | None


@dataclass(frozen=True, kw_only=True)
class OptimumComparison:
    """The errors of an answer. Each array has an entry for each training row, and then for each test row.

    Attributes
    ----------
    f : Interval
        The answer's decision values.
    prediction_condition : LabelCondition or RootMeanSquareCondition
        The condition that an optimum must satisfy in addition to `value_condition`.
    search : OptimumSearch
        The result of the search for one optimum that satisfies both conditions.
    error_lower_bound : float
        A lower bound on the largest relative error of a row against any optimum.
    is_counted : array of bool
        False for the training rows of weight 0.
    null_space_norm_bounds : tuple of float
        Bounds on the relative norm of the component of w that is orthogonal to the training data.
    """

    within: float
    unit: float
    f: Interval
    optimal_set: OptimalSet
    value_condition: ValueCondition
    prediction_condition: LabelCondition | RootMeanSquareCondition
    search: OptimumSearch
    error_lower_bound: float
    is_counted: np.ndarray
    training_rows: slice
    test_rows: slice | None
    null_space_norm_bounds: tuple[float, float]

    @property
    def is_near(self) -> bool | None:
        """Whether the answer is near an optimum; None if the enclosures are too wide to decide.

        This is the rule that docs/verdict.md states.
        """
        if self.exceeds_value_limit or self.exceeds_null_space_limit or self.search.is_refuted:
            return False
        if self.search.nearest.satisfies_conditions and self.satisfies_null_space_limit:
            return True
        return None

    @property
    def satisfies_value_limit(self) -> bool:
        return bool(self.relative_errors.max() <= self.within)

    @property
    def exceeds_value_limit(self) -> bool:
        reaches_limit = self.error_lower_bound > self.within * (1 - _WITHIN_RELATIVE_RESOLUTION)
        return reaches_limit and not self.satisfies_value_limit

    @property
    def satisfies_null_space_limit(self) -> bool:
        return self.null_space_norm_bounds[1] <= self.within

    @property
    def exceeds_null_space_limit(self) -> bool:
        return self.null_space_norm_bounds[0] > self.within

    @property
    def nearest_values(self) -> Interval:
        """An enclosure of the decision values of the nearest optimum."""
        return self.search.nearest.values

    @property
    def nearest_offsets(self) -> list[float]:
        """The offsets that select the nearest optimum from an `OptimalSet`."""
        return self.search.nearest.offsets

    @cached_property
    def relative_errors(self) -> FloatArray:
        """An upper bound on each row's relative error against the nearest optimum."""
        return self.value_condition.compute_relative_errors(self.nearest_values)

    @cached_property
    def absolute_errors(self) -> FloatArray:
        """An upper bound on each row's |f − f*| for the nearest optimum."""
        _, upper_bounds = abs(self.f - self.nearest_values).to_floats()
        return np.where(self.is_counted, upper_bounds, 0.0)

    @cached_property
    def enclosure_width(self) -> float:
        """The contribution of the width of `nearest_values` to the relative errors."""
        return self.value_condition.compute_enclosure_width(self.nearest_values)

    @cached_property
    def label_changes(self) -> LabelChanges | None:
        """The labels that differ from an optimum's. None in regression."""
        if not isinstance(self.prediction_condition, LabelCondition):
            return None
        return find_label_changes(self.prediction_condition, self.optimal_set, self.search.nearest)


def enclose_answer(
    solution: Solution, measurement: AnswerMeasurement | None, X_test: Matrix | None
) -> EnclosedAnswer:
    if measurement is None:
        intervals = [Interval.from_value(solution.values)]
        if solution.test_values is not None:
            intervals.append(Interval.from_value(solution.test_values))
    else:
        intervals = [Interval(measurement.assessment.f_lower, measurement.assessment.f_upper)]
        if X_test is not None:
            intervals.append(measurement.enclose_values(X_test))
    return EnclosedAnswer(solution, concatenate_intervals(*intervals), X_test, measurement)


def compare_with_optimum(
    answer: EnclosedAnswer, optimal_set: OptimalSet, optimum: Optimum, within: float, tie_tolerance: float
) -> OptimumComparison:
    """Find the member of `optimal_set` that is nearest to `answer`, and bound the errors."""
    problem = optimum.problem
    f = answer.f
    row_count = len(f.lo)
    is_counted = np.concatenate([problem.weights > 0, np.ones(row_count - problem.n, bool)])
    row_sets = [np.flatnonzero(problem.weights)]
    test_rows = None
    if row_count > problem.n:
        test_rows = slice(problem.n, row_count)
        row_sets.append(np.arange(problem.n, row_count))

    fitted_offsets = optimal_set.fit_offsets(f.get_midpoint(), row_sets[0])
    fitted_values = optimal_set.enclose_nearest_optimum(fitted_offsets)
    min_unit, max_unit = units.enclose_unit(optimum, fitted_values[row_sets[0]])
    origin = units.compute_value_origin(problem)
    value_condition = ValueCondition(f, is_counted, (min_unit, max_unit), origin, within)
    prediction_condition: LabelCondition | RootMeanSquareCondition
    if problem.is_regression:
        prediction_condition = RootMeanSquareCondition(problem, f, row_sets, within)
    else:
        prediction_condition = LabelCondition(problem, f, optimal_set, row_sets, min_unit)

    # The value condition is first searched alone, so that a failure can be attributed to it.
    fitted = CandidateOptimum(fitted_offsets, fitted_values, []).add_condition(value_condition)
    search = search_nearest_optimum(optimal_set, [value_condition], fitted, max_unit)
    error_lower_bound = max(
        search.ratio_lower_bound * within, _bound_error_from_margin_edges(problem, f, search, tie_tolerance)
    )
    if not search.is_refuted:
        initial = search.nearest.add_condition(prediction_condition)
        conditions = [value_condition, prediction_condition]
        search = search_nearest_optimum(optimal_set, conditions, initial, max_unit)
    null_space_norm_bounds = (0.0, 0.0)  # Σ coef x is in the span of the training rows
    if answer.solution.w is not None and answer.measurement is not None and answer.measurement.uses_w:
        value_scale = min_unit
        if problem.is_classification:  # with a tiny C, a change far below the margin decides the labels
            magnitudes = np.fmax(abs(search.nearest.values[row_sets[0]]).lo, 0.0)
            value_scale = min(units.compute_typical_magnitude(magnitudes) or min_unit, min_unit)
        null_space_norm_bounds = bound_null_space_norm(answer.solution.w, optimum, value_scale, within)
    return OptimumComparison(
        within=within,
        unit=min_unit,
        f=f,
        optimal_set=optimal_set,
        value_condition=value_condition,
        prediction_condition=prediction_condition,
        search=search,
        error_lower_bound=error_lower_bound,
        is_counted=is_counted,
        training_rows=slice(0, problem.n),
        test_rows=test_rows,
        null_space_norm_bounds=null_space_norm_bounds,
    )


def _bound_error_from_margin_edges(
    problem: Problem, f: Interval, search: OptimumSearch, tie_tolerance: float
) -> float:
    """Return a lower bound on the relative error of a nu-SVC answer that needs no optimum; otherwise 0.

    This bound decides the cases in which ρ is too small to enclose f* / ρ. In each class, the ν/2 quantile
    of the margins y·f is 1 for every optimum, and must be close to 1 for a near answer.
    """
    if search.nearest.satisfies_conditions or not formulations.get_formulation(problem).is_divided_by_rho:
        return 0.0
    distances = []
    for edge in compute_offset_ranges(problem, f[: problem.n], tie_tolerance):
        lower, upper = (edge.hull - 1.0).to_floats()
        distances.append(max(float(lower), -float(upper)))
    return min(max(distances), 1.0)
