"""The measurements and proofs from which the checks of one answer are decided."""

import math
from dataclasses import dataclass, field

from svmqp.base.inputs import Matrix
from svmqp.core import Solution
from svmqp.core.results.verification import UndecidedReason
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification import thresholds
from svmqp.verification.measurement import AnswerMeasurement, measure_answer, relax_feasibility
from svmqp.verification.proximity.comparison import OptimumComparison, enclose_answer
from svmqp.verification.proximity.refinement import get_tie_tolerance, refine_until_decided
from svmqp.verification.reference_solver import ReferenceSolver
from svmqp.verification.stopping import StoppingCheck, get_stopping_rule


@dataclass(frozen=True, kw_only=True)
class VerificationEvidence:
    """Everything that was computed about one answer.

    Attributes
    ----------
    optimal_objective_bounds : tuple of float
        Proved bounds on the optimal objective, from the reference solve and from the answer.
    measurement : AnswerMeasurement or None
        None for an answer that is not finite, or that consists of decision values.
    comparison : OptimumComparison or None
        None for an answer that is not finite, and where there is no optimum to compare with.
    """

    solution: Solution
    tolerance: SolverTolerance
    reference: ReferenceSolver
    optimal_objective_bounds: tuple[float, float]
    X_test: Matrix | None = None
    measurement: AnswerMeasurement | None = None
    comparison: OptimumComparison | None = None
    stopping_check: StoppingCheck = field(default_factory=StoppingCheck)

    @property
    def has_zero_margin(self) -> bool:
        return self.reference.stop_reason == UndecidedReason.ZERO_MARGIN


def collect_evidence(
    solution: Solution,
    tolerance: SolverTolerance,
    reference: ReferenceSolver,
    *,
    X_test: Matrix | None,
    within: float,
    resolve_changed_labels: bool,
) -> VerificationEvidence:
    """Measure a finite answer, compare it with the optimum, and evaluate its stopping rule."""
    measurement = None
    if solution.has_function:
        measurement = measure_answer(reference.problem, solution, tolerance)

    enclosed_answer = enclose_answer(solution, measurement, X_test)
    tie_tolerance = get_tie_tolerance(tolerance)
    comparison = refine_until_decided(
        enclosed_answer, reference, within, tie_tolerance, resolve_changed_labels=resolve_changed_labels
    )

    is_far = comparison is not None and comparison.is_near is False
    if measurement is not None and not (is_far or measurement.multipliers.is_feasible):
        measurement = relax_feasibility(measurement)

    lower, upper = reference.bound_optimal_objective()
    if measurement is not None:
        lower = max(lower, measurement.assessment.dual)
        upper = min(upper, measurement.assessment.upper)
    stopping_check = get_stopping_rule(tolerance).check_solution(
        measurement,
        reference.usable_optimum,
        (lower, upper),
        _bound_value_error(comparison),
        is_far=is_far,
        deadline=reference.deadline,
    )
    return VerificationEvidence(
        solution=solution,
        tolerance=tolerance,
        reference=reference,
        optimal_objective_bounds=(lower, upper),
        X_test=X_test,
        measurement=measurement,
        comparison=comparison,
        stopping_check=stopping_check,
    )


def collect_problem_evidence(
    solution: Solution, tolerance: SolverTolerance, reference: ReferenceSolver
) -> VerificationEvidence:
    """Solve the problem for an answer that is not finite, so that its report still shows the optimum."""
    if reference.mercer.valid and reference.optimum is None:
        reference.refine_to_gap(thresholds.TIGHT_REFERENCE_GAP)
    return VerificationEvidence(
        solution=solution,
        tolerance=tolerance,
        reference=reference,
        optimal_objective_bounds=reference.bound_optimal_objective(),
    )


def _bound_value_error(comparison: OptimumComparison | None) -> float:
    """Return the largest |f − f*| on the training rows, or infinity if w may have a null-space error."""
    if comparison is None or not comparison.satisfies_null_space_limit:
        return math.inf
    return float(comparison.absolute_errors[comparison.training_rows].max())
