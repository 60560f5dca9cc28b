"""The state that the stages of refinement share. Only this module assigns a status."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.base.progress import report_progress
from svmqp.core import Problem, Solution, formulations
from svmqp.core.results.reference import Stage, StageRecord, StopReason
from svmqp.proof import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64
from svmqp.proof.arithmetic import DOUBLE_DOUBLE_COEFFICIENTS
from svmqp.proof.bounds import Bound, Candidate, ObjectiveBounds
from svmqp.proof.interval import round_down
from svmqp.proof.semidefinite import is_shift_minimal
from svmqp.proof.status import determine_status, is_infeasibility_ray, is_within_gap
from svmqp.reference.assessment import compute_bounds
from svmqp.reference.crossover.fields import round_to_floats
from svmqp.reference.crossover.standard_form import ActiveSetPoint

_MIN_ROWS_TO_REPORT_STAGES = 5_001  # with fewer rows, only multiprecision stages are slow enough to report
_MIN_ROWS_TO_WIDEN_MARGIN = 101
_PROOF_STAGE_BY_BITS = {
    FLOAT64: Stage.FLOAT64_PROOF,
    DOUBLE_DOUBLE_SUMS: Stage.DOUBLE_DOUBLE_PROOF,
    DOUBLE_DOUBLE_COEFFICIENTS: Stage.PAIRED_PROOF,
    EXACT: Stage.EXACT_PROOF,
}


@dataclass
class RefinementState:
    """The best result of a solve so far. Use it under `np.errstate(all="ignore")`.

    Attributes
    ----------
    gap : float
        The relative gap to prove.
    stage_records : list of StageRecord
        The stages that have started, in order.
    best_bounds : ObjectiveBounds
        The bounds that prove `status`, or the tightest bounds while it is "unproved".
    best_stage : StageRecord or None
        The stage that produced the candidate of `best_bounds`. None until the first proof.
    stop_reason : StopReason or None
        Set when no further stage can help.
    ray : array of rationals, or None
        The witness that proves the status "infeasible".
    active_set_point : ActiveSetPoint or None
        The result of the last active-set method.
    smo_tol : float
        The tolerance to which SMO last converged: 0 if it failed to converge, infinite if it has not run.
    """

    problem: Problem
    gap: float
    deadline: Deadline
    stage_records: list[StageRecord]
    smo_tol: float = math.inf
    best_bounds: ObjectiveBounds = field(init=False)
    best_stage: StageRecord | None = None
    status: str = "unproved"
    stop_reason: StopReason | None = None
    ray: Any = None
    active_set_point: ActiveSetPoint | None = None

    def should_stop(self) -> bool:
        """Return whether a status is proved or refinement cannot continue. Records an expired deadline."""
        if self.status != "unproved":
            return True
        if self.stop_reason is None and self.deadline.is_expired:
            self.stop_reason = StopReason.TIME_LIMIT
        return self.stop_reason is not None

    def begin_stage(self, stage: Stage, bits: int | None = None) -> None:
        record = StageRecord(stage, bits)
        self.stage_records.append(record)
        if self.problem.n >= _MIN_ROWS_TO_REPORT_STAGES or bits is not None:
            report_progress(record.label)

    def round_best_coef(self) -> FloatArray:
        """Return the best candidate's coefficients in the objective's units, with 0 for any overflow."""
        candidate = self.best_bounds.candidate
        return np.nan_to_num(round_to_floats(candidate.coef) * float(candidate.scale), posinf=0, neginf=0)

    def round_best_multipliers(self) -> FloatArray:
        """As `round_best_coef`, for the equality multipliers: one for each group of the standard form."""
        candidate = self.best_bounds.candidate
        bias = round_to_floats(candidate.bias) * float(candidate.scale)
        rho_or_epsilon = round_to_floats(candidate.rho_or_epsilon) * float(candidate.scale)
        formulation = formulations.get_formulation(self.problem)
        if formulation.has_variable_epsilon:
            multipliers = np.array([bias + rho_or_epsilon, bias - rho_or_epsilon])
        elif formulation.is_divided_by_rho:
            multipliers = np.array([bias - rho_or_epsilon, bias + rho_or_epsilon])
        else:
            multipliers = np.full(int(self.problem.bias == "free"), bias)
        return np.nan_to_num(multipliers, posinf=0, neginf=0)

    def prove_solution(self, solution: Solution) -> None:
        """Bound the answer of SMO or of a QP solver. One without finite coefficients counts as β = 0."""
        problem = self.problem
        if solution.coef is None or not np.isfinite(np.append(solution.coef, solution.bias)).all():
            solution = Solution(coef=np.zeros(problem.n))
        bounds = compute_bounds(problem, _widen_margin(problem, solution, self.gap))
        self.prove_float_candidate(bounds.candidate, bounds)

    def prove_float_candidate(self, candidate: Candidate, bounds: ObjectiveBounds | None = None) -> None:
        """Prove in float64, and again in double-double if the kernel's rounding error keeps the gap open.

        `bounds` are the float64 bounds of `candidate`, if the caller already has them.
        """
        self.begin_stage(Stage.FLOAT64_PROOF)
        bounds = bounds or ObjectiveBounds(self.problem, candidate)
        self.update_best_bounds(bounds)
        if not self.should_stop() and _is_limited_by_kernel_error(bounds, self.gap):
            self.prove_candidate(candidate, DOUBLE_DOUBLE_SUMS)

    def prove_candidate(self, candidate: Candidate, bits: int) -> ObjectiveBounds:
        """Compute and return the bounds of `candidate` at `bits`, and keep them if they are the best."""
        if bits in _PROOF_STAGE_BY_BITS:
            self.begin_stage(_PROOF_STAGE_BY_BITS[bits])
        else:
            self.begin_stage(Stage.MULTIPRECISION_PROOF, bits)
        bounds = ObjectiveBounds(self.problem, candidate, bits)
        self.update_best_bounds(bounds)
        return bounds

    def prove_infeasibility(self, ray: Any) -> None:
        """Set the status "infeasible" if the rational `ray` is a valid witness."""
        if is_infeasibility_ray(self.problem, ray):
            self.begin_stage(Stage.INFEASIBILITY_WITNESS)
            self.status = "infeasible"
            self.ray = ray

    def update_best_bounds(self, bounds: ObjectiveBounds) -> None:
        """Keep `bounds` if they are the first, prove a status, or are tighter than the best so far."""
        status = determine_status(bounds, self.gap)
        if status in ("optimal", "degenerate") and not _is_candidate_optimal(bounds, self.gap):
            status = "unproved"
        if (
            self.best_stage is None
            or status != "unproved"
            or _compute_tightness_key(bounds) < _compute_tightness_key(self.best_bounds)
        ):
            self.status = status
            self.best_bounds = bounds
            self.best_stage = next(
                record for record in reversed(self.stage_records) if not record.stage.is_proof
            )
        if self.status == "unproved" and self.stop_reason is None and _is_limited_by_shift(bounds, self.gap):
            self.best_bounds = bounds
            self.stop_reason = StopReason.INDEFINITE_BY_ROUNDING


def compute_candidate_bracket(bounds: ObjectiveBounds) -> tuple[Bound, Bound]:
    """Return the bracket, widened to contain the candidate's primal and dual objectives."""
    objective_lower, objective_upper = bounds.objective.get_endpoints()
    return min(objective_lower, bounds.dual), max(objective_upper, bounds.upper)


def compute_margin_factor(gap: float) -> float:
    """Return the factor, just above 1, by which to scale a classifier before its proof.

    After rounding, a row exactly on the margin may appear to be just inside it, and the upper bound
    multiplies that slack by C. Scaling by 1 + δ avoids this, and adds about 2δ to the relative gap.
    """
    return 1 + 0.3 * min(gap, 1e-9)


def _widen_margin(problem: Problem, solution: Solution, gap: float) -> Solution:
    """Return `solution` scaled by `compute_margin_factor`, if it is a C-SVC that then stays in its box."""
    has_box = problem.loss == "linear" and not problem.is_hard and not problem.nu
    if problem.n < _MIN_ROWS_TO_WIDEN_MARGIN or not problem.is_classification or not has_box:
        return solution
    factor = compute_margin_factor(gap)
    coef = np.asarray(solution.coef) * factor
    if np.all(np.abs(coef) <= problem.C * problem.weights):
        return Solution(coef=coef, bias=solution.bias * factor)
    return solution


def _is_limited_by_kernel_error(bounds: ObjectiveBounds, gap: float) -> bool:
    """Return whether a tighter enclosure of the kernel values might close the gap for this candidate."""
    has_exact_kernel = isinstance(bounds.problem.kernel, kernels.Linear | kernels.Precomputed)
    if has_exact_kernel and not bounds.mercer.shift:
        return False
    gap_lower, gap_upper = (np.maximum(terms, 0).sum() for terms in bounds.gap_terms.to_floats())
    is_candidate_inaccurate = gap_lower > max(gap * abs(round_down(bounds.dual)), gap_upper / 4)
    return not is_candidate_inaccurate


def _is_limited_by_shift(bounds: ObjectiveBounds, gap: float) -> bool:
    """Return whether the candidate is stationary within `gap`, and the Mercer shift alone exceeds `gap`."""
    if not bounds.mercer.shift:
        return False
    objective_lower, objective_upper = bounds.objective.get_endpoints()
    if not is_within_gap(min(objective_lower, bounds.dual), max(objective_upper, bounds.dual), gap):
        return False
    if is_within_gap(min(objective_upper, bounds.upper), bounds.upper, gap):
        return False
    return is_shift_minimal(bounds.problem, bounds.mercer.shift)


def _is_candidate_optimal(bounds: ObjectiveBounds, gap: float) -> bool:
    """Return whether the candidate itself is optimal: the bounds may be those of a repaired or scaled one."""
    repair_l1_norm = abs(bounds.repair).sum().to_floats()[1]
    coef_l1_norm = abs(bounds.coef).sum().to_floats()[1]
    is_repair_negligible = bool(repair_l1_norm <= max(gap, 1e-9) * coef_l1_norm + 1e-300)
    return is_repair_negligible and is_within_gap(*compute_candidate_bracket(bounds), 2 * gap)


def _compute_tightness_key(bounds: ObjectiveBounds) -> tuple[Bound, Bound]:
    """Return a sort key: the narrower bracket comes first, and on a tie the larger dual objective."""
    lower, upper = compute_candidate_bracket(bounds)
    if -math.inf < lower and upper < math.inf:
        return Fraction(upper) - Fraction(lower), -bounds.dual
    return math.inf, -bounds.dual
