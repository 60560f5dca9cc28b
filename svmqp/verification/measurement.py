"""The properties of an answer that can be measured without solving its problem."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, Solution, formulations
from svmqp.core.promise import FLOAT64_ROUNDOFF
from svmqp.core.tolerance import SolverTolerance
from svmqp.proof import DOUBLE_DOUBLE_SUMS, FLOAT64, products
from svmqp.proof.interval import Interval
from svmqp.reference.assessment import Assessment, assess_solution
from svmqp.verification import thresholds, units
from svmqp.verification.multipliers import FeasibilityTolerance, KktViolations, Multipliers
from svmqp.verification.rounding import bound_residual_rounding
from svmqp.verification.weight_agreement import compare_weight_vector


@dataclass(frozen=True, kw_only=True)
class AnswerMeasurement:
    """An answer that has coef or w, with enclosures of its decision values, objective and KKT violations.

    An answer with only w gets multipliers of 0. Their violations are the distances by which the rows lie
    inside the margin or outside the tube.

    Attributes
    ----------
    precision_bits : int
        The precision in which `assessment` was computed.
    uses_w : bool
        Whether f is w·x + b, and not the kernel expansion of coef. An answer with both predicts with w,
        unless the two contradict each other.
    is_interior_point : bool
        Whether the coefficients are near their bounds but not on them, as from a general QP solver.
    max_kernel_value : float
        The largest K(x, x) of a row of positive weight, including the constant of a penalised bias.
    rho : float
        The margin by which a nu-SVC answer was divided, and otherwise 1.
    rho_sign : float
        −1 if the solver's ρ was negative, and otherwise 1. Near zero margin, that ρ is numerical noise.
    objective_bounds : tuple of float
        Bounds on the answer's primal objective.
    """

    problem: Problem
    solution: Solution
    tolerance: SolverTolerance
    assessment: Assessment
    precision_bits: int
    uses_w: bool
    feasibility_tolerance: FeasibilityTolerance
    multipliers: Multipliers
    violations: KktViolations
    is_interior_point: bool
    max_kernel_value: float
    rho: float
    rho_sign: float
    objective_bounds: tuple[float, float]

    @property
    def f(self) -> FloatArray:
        """The midpoints of the enclosed decision values on the training rows."""
        return self.assessment.f_lower / 2 + self.assessment.f_upper / 2

    @property
    def max_violation_bounds(self) -> tuple[float, float]:
        """Bounds on the largest KKT violation of a row or of a penalised bias."""
        bias_violation = 0.0
        if self.solution.coef is not None:
            bias_violation = self.multipliers.compute_bias_violation(self.solution.bias)
        return (
            max(float(self.violations.lower.max()), bias_violation),
            max(float(self.violations.upper.max()), bias_violation),
        )

    @property
    def value_tol(self) -> float:
        """`tol` in the units of the decision values. nu-SVC solvers stop before they divide by ρ."""
        if not self.rho:
            return math.inf
        return self.tolerance.tol / self.rho

    @property
    def relative_gap_tol(self) -> float:
        """The relative duality gap that is equivalent to `tol`."""
        tol = self.tolerance.tol
        return min(max(tol * tol, thresholds.INTERIOR_POINT_TOL), thresholds.DEFAULT_WITHIN**2)

    @property
    def allowed_gap(self) -> float:
        """The absolute duality gap that `tol` allows."""
        return thresholds.INTERIOR_POINT_TOL + self.relative_gap_tol * abs(self.objective_bounds[1])

    @property
    def allowed_w_error(self) -> float:
        """The difference between the f of w and the f of coef that tol allows, without rounding."""
        if not self.is_interior_point:
            return self.value_tol
        # An interior-point solver computes w and coef separately. Its gap includes ½‖w − Σ coef x‖².
        return self.value_tol + math.sqrt(2 * self.allowed_gap * (self.max_kernel_value or 1.0)) / self.rho

    def enclose_values(self, X: Matrix) -> Interval:
        """Enclose the answer's decision values on the rows of `X`."""
        if self.uses_w:
            values = products.enclose_linear_values(self.solution.w, X, self.precision_bits)[0]
        else:
            coef = np.asarray(self.solution.coef)
            values = products.enclose_expansion(self.problem, coef, X, self.precision_bits)[0]
        return Interval(*(values + self.solution.bias).to_floats())


def measure_answer(problem: Problem, solution: Solution, tolerance: SolverTolerance) -> AnswerMeasurement:
    """Measure a finite answer that has coef or w. Call this under `np.errstate(all="ignore")`."""
    assessment, precision_bits = _assess_with_sufficient_precision(problem, solution)
    measurement = _measure_function(
        problem, solution, tolerance, assessment, precision_bits, uses_w=solution.coef is None
    )
    if measurement.uses_w or solution.w is None:
        return measurement

    agreement = compare_weight_vector(problem, solution, tolerance, measurement.max_kernel_value)
    rounding_error = bound_residual_rounding(problem, solution, assessment.magnitude, tolerance)
    if not agreement.error <= measurement.allowed_w_error + rounding_error + agreement.storage_error:
        return measurement
    w_assessment, precision_bits = _assess_with_sufficient_precision(problem, solution.replace(coef=None))
    # The dual objective and the solver's rounding errors still depend on coef.
    assessment = replace(
        assessment,
        f_lower=w_assessment.f_lower,
        f_upper=w_assessment.f_upper,
        norm_squared=w_assessment.norm_squared,
        objective=w_assessment.objective,
        upper=min(assessment.upper, w_assessment.upper),
        level=w_assessment.level,
    )
    return _measure_function(problem, solution, tolerance, assessment, precision_bits, uses_w=True)


def relax_feasibility(measurement: AnswerMeasurement) -> AnswerMeasurement:
    """Return `measurement` with each constraint checked to tol · max |coef|, if that makes it feasible.

    A general QP solver misses its bounds on either side, so a multiplier within that distance of a bound then
    counts as on it. Do not call this for an answer that is proved not to be near an optimum.
    """
    multipliers = measurement.multipliers
    if measurement.solution.coef is None:
        return measurement
    tolerance = replace(measurement.feasibility_tolerance, is_relaxed=True)
    if measurement.is_interior_point:
        tolerance = replace(tolerance, tol=max(tolerance.tol, thresholds.INTERIOR_POINT_TOL))
    multipliers = Multipliers(measurement.problem, multipliers.coef, tolerance)
    if not multipliers.is_feasible:
        return measurement
    violations = _compute_violations(multipliers, measurement.assessment, measurement.rho_sign, has_coef=True)
    return replace(
        measurement, feasibility_tolerance=tolerance, multipliers=multipliers, violations=violations
    )


def _measure_function(
    problem: Problem,
    solution: Solution,
    tolerance: SolverTolerance,
    assessment: Assessment,
    precision_bits: int,
    *,
    uses_w: bool,
) -> AnswerMeasurement:
    """Measure the answer's multipliers against the decision values in `assessment`."""
    max_kernel_value = np.abs(problem.compute_gram_diagonal()[problem.weights > 0]).max()
    if problem.bias == "penalised":
        max_kernel_value += np.square(problem.bias_scale)

    has_coef = solution.coef is not None
    coef = np.zeros(problem.n) if solution.coef is None else solution.coef
    is_divided_by_rho = formulations.get_formulation(problem).is_divided_by_rho
    rho_sign = 1.0
    if is_divided_by_rho and coef @ problem.y < 0:
        rho_sign = -1.0

    feasibility_tolerance = _compute_feasibility_tolerance(problem, tolerance, max_kernel_value)
    multipliers = Multipliers(problem, rho_sign * coef, feasibility_tolerance)
    rho = multipliers.rho
    objective_bounds = assessment.objective
    if is_divided_by_rho:
        rho, objective_bounds = _enclose_nu_svc_objective(problem, assessment, rho if has_coef else None)
    return AnswerMeasurement(
        problem=problem,
        solution=solution,
        tolerance=tolerance,
        assessment=assessment,
        precision_bits=precision_bits,
        uses_w=uses_w,
        feasibility_tolerance=feasibility_tolerance,
        multipliers=multipliers,
        violations=_compute_violations(multipliers, assessment, rho_sign, has_coef=has_coef),
        is_interior_point=has_coef and _is_interior_point(problem, coef),
        max_kernel_value=max_kernel_value,
        rho=rho,
        rho_sign=rho_sign,
        objective_bounds=objective_bounds,
    )


def _compute_violations(
    multipliers: Multipliers, assessment: Assessment, rho_sign: float, *, has_coef: bool
) -> KktViolations:
    f_lower, f_upper = np.sort([rho_sign * assessment.f_lower, rho_sign * assessment.f_upper], axis=0)
    violations = multipliers.compute_violations(f_lower, f_upper, rho_sign)
    if multipliers.formulation.is_divided_by_rho and has_coef:
        # A solver that finds ρ = 0 cannot divide by it. Its rows then have a target margin of 0.
        zero_margin_violations = multipliers.compute_violations(f_lower, f_upper, 0.0)
        if zero_margin_violations.upper.max() < violations.upper.max():
            return zero_margin_violations
    return violations


def _assess_with_sufficient_precision(problem: Problem, solution: Solution) -> tuple[Assessment, int]:
    """Assess the answer in float64, or in double-double if float64 encloses a decision value too widely."""
    assessment = assess_solution(problem, solution, FLOAT64)
    unit = units.compute_target_unit(problem)
    has_weight = problem.weights > 0
    max_relative_width = thresholds.WIDTH_FRACTION * thresholds.BOUNDARY_WIDTH
    value_magnitudes = units.compute_value_magnitudes(problem, assessment.f_lower)[has_weight]
    if formulations.get_formulation(problem).task == "one-class":
        unit = max(float(np.median(value_magnitudes)), max_relative_width * abs(solution.bias)) or 1.0
    # No precision removes the width that comes from storing the bounds as float64.
    storage_widths = 8 * FLOAT64_ROUNDOFF * np.abs(assessment.f_lower[has_weight])
    widths = (assessment.f_upper - assessment.f_lower)[has_weight] - storage_widths
    if np.all(widths <= max_relative_width * np.maximum(value_magnitudes, unit)):
        return assessment, FLOAT64
    return assess_solution(problem, solution, DOUBLE_DOUBLE_SUMS), DOUBLE_DOUBLE_SUMS


def _compute_feasibility_tolerance(
    problem: Problem, tolerance: SolverTolerance, max_kernel_value: float
) -> FeasibilityTolerance:
    promise = tolerance.promise
    output_roundoff = tolerance.output_roundoff
    declared_roundoff = promise.coef_roundoff + 2 * promise.parameter_roundoff
    kernel_scale = max_kernel_value or 1.0
    min_coef_scale = 0.0
    if not formulations.get_formulation(problem).has_rho:
        # A correct answer can be rounding noise around 0, which has no scale for a relative tolerance.
        max_penalty = problem.C * float(problem.weights.max())
        min_coef_scale = min(max_penalty, units.compute_target_unit(problem) / kernel_scale)
    step_roundoff = thresholds.ROUNDOFFS_PER_VALUE * output_roundoff
    return FeasibilityTolerance(
        box_relative=step_roundoff + declared_roundoff,
        sum_relative=step_roundoff + thresholds.SUM_RELATIVE_TOLERANCE + declared_roundoff,
        step_roundoff=step_roundoff,
        absolute=promise.feasibility,
        min_coef_scale=min_coef_scale,
        negligible_change=thresholds.NEGLIGIBLE_TOL_FRACTION * tolerance.tol / kernel_scale,
        tol=tolerance.tol,
        quantisation_error=promise.max_quantisation_error,
    )


def _is_interior_point(problem: Problem, coef: FloatArray) -> bool:
    """Return whether at least as many multipliers are very near a bound as are exactly on one."""
    has_weight = problem.weights > 0
    abs_coef = np.abs(coef[has_weight])
    max_abs_coef = abs_coef.max()
    bound_distances = np.minimum(abs_coef, np.abs(problem.weights[has_weight] * problem.C - abs_coef))
    step_roundoff = thresholds.ROUNDOFFS_PER_VALUE * FLOAT64_ROUNDOFF
    is_near_bound = (bound_distances > step_roundoff * max_abs_coef) & (
        bound_distances < thresholds.INTERIOR_POINT_RELATIVE_GAP * max_abs_coef
    )
    # Equal distances count once: rows that all miss a bound by the same amount were solved for another bound.
    near_bound_count = len(np.unique(bound_distances[is_near_bound]))
    return int(np.count_nonzero(bound_distances == 0)) <= near_bound_count


def _enclose_nu_svc_objective(
    problem: Problem, assessment: Assessment, rho: float | None
) -> tuple[float, tuple[float, float]]:
    """Return ρ and bounds on the objective ρ²‖w‖²/2 − ρ (ν S − Σ s ξ) of an answer that was divided by ρ.

    If `rho` is None, the value that minimises the objective is used.
    """
    has_weight = problem.weights > 0
    margin_bounds = np.sort(
        [(problem.y * assessment.f_lower)[has_weight], (problem.y * assessment.f_upper)[has_weight]], axis=0
    )
    max_loss, min_loss = (np.maximum(1 - margin_bounds, 0) @ problem.weights[has_weight]).tolist()
    nu_budget = problem.nu * float(problem.weights.sum())
    rounding_error = (problem.n + 8) * FLOAT64_ROUNDOFF * (nu_budget + max_loss)
    # The linear term of the objective is ν S − Σ s ξ, where s is the weight of a row.
    min_linear_term = nu_budget - max_loss - rounding_error
    max_linear_term = nu_budget - min_loss + rounding_error
    min_squared_norm, max_squared_norm = assessment.norm_squared
    if rho is None:
        rho = 0.0
        if max_squared_norm and 0 < min_linear_term / max_squared_norm < math.inf:
            rho = min_linear_term / max_squared_norm
    lower = rho * (rho * min_squared_norm * (0.5 - 8 * FLOAT64_ROUNDOFF) - max_linear_term)
    upper = rho * (rho * max_squared_norm * (0.5 + 8 * FLOAT64_ROUNDOFF) - min_linear_term)
    if not lower <= upper:  # NaN after an overflow
        return rho, (-math.inf, math.inf)
    return rho, (lower, upper)
