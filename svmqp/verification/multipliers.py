"""Feasibility and the optimality (KKT) conditions of one vector of coefficients.

Let r = target − f. A coefficient below its upper bound requires r <= ε, or r <= −ε if it is negative. A
coefficient above its lower bound requires r >= −ε, or r >= ε if it is positive. The violation of a row is the
amount by which r misses these conditions. S denotes the sum of the sample weights.
"""

import sys
from dataclasses import dataclass
from typing import assert_never

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, formulations
from svmqp.core.promise import FLOAT64_ROUNDOFF


@dataclass(frozen=True, kw_only=True)
class FeasibilityTolerance:
    """The accuracy that is required of a solver's coefficients.

    Attributes
    ----------
    box_relative : float
        The allowed violation of a bound, relative to that bound.
    sum_relative : float
        The allowed error of a sum, relative to Σ|coef|.
    step_roundoff : float
        The allowed error of any coefficient, relative to max |coef|. One solver step can update both. A sum
        is allowed this error once for each term.
    absolute : float
        The feasibility tolerance of a general QP solver.
    min_coef_scale : float
        The |coef| below which a row cannot affect f. It is the least scale for the relative tolerances.
    negligible_change : float
        A total change of the coefficients that moves f by only a small fraction of tol.
    tol : float
        The solver's tolerance, as a fraction of max |coef|.
    quantisation_error : float
        The absolute error of each coefficient that a fixed-point format allows.
    is_relaxed : bool
        Whether each constraint may be violated by `tol` · max |coef|. Only a near answer is allowed this.
    """

    box_relative: float
    sum_relative: float
    step_roundoff: float
    absolute: float
    min_coef_scale: float
    negligible_change: float
    tol: float
    quantisation_error: float = 0.0
    is_relaxed: bool = False


@dataclass(frozen=True)
class KktViolations:
    """Bounds on the KKT violation of each row, and the ε for which they were computed."""

    lower: FloatArray
    upper: FloatArray
    epsilon: float


class Multipliers:
    """A vector of coefficients with its bounds and tolerances.

    All quantities are in the units of the answer. A nu-SVC answer is divided by ρ, so its box is weight / ρ.

    Attributes
    ----------
    abs_coef_sum : float
        Σ|coef|.
    nu_budget : float
        C ν S, or 0 for a formulation without ν.
    rho : float
        The ρ that `abs_coef_sum` implies for nu-SVC, and otherwise 1.
    penalties : array
        C · weight / ρ for each row.
    squared_loss_offset : array
        The signed slack that each coefficient implies under the squared loss, and otherwise 0.
    lower_bounds, upper_bounds : array
        The box of each coefficient.
    box_violations : array
        The distance of each coefficient from its box.
    allowed_box_violations : array
        The box violation that rounding allows for each row.
    allowed_sum_error : float
        The error of Σ coef or Σ|coef| that rounding allows.
    negligible_violation : float
        A total violation beyond these allowances that is too small to matter.
    tolerated_violation : float
        The violation of each constraint, beyond these allowances, that is no failure.
    snapped_coef : array
        `coef`, with each entry that is within these tolerances of 0 or of a bound moved onto it.
    """

    def __init__(self, problem: Problem, coef: FloatArray, tolerance: FeasibilityTolerance) -> None:
        self.problem = problem
        self.formulation = formulations.get_formulation(problem)
        self.coef = coef
        self.abs_coef_sum = float(np.abs(coef).sum())
        self.nu_budget = 0.0
        if problem.nu:
            self.nu_budget = problem.nu * problem.C * float(problem.weights.sum())
        self.rho = 1.0
        if self.formulation.is_divided_by_rho and self.abs_coef_sum:
            self.rho = min(max(self.nu_budget / self.abs_coef_sum, sys.float_info.min), sys.float_info.max)
        self.penalties = np.where(problem.weights > 0, problem.weights * (problem.C / self.rho), 0.0)

        match problem.loss:
            case "linear":
                abs_coef_bounds = self.penalties
                self.squared_loss_offset = np.zeros(problem.n)
            case "squared":  # a multiplier has no upper bound, and equals 2 C ξ
                abs_coef_bounds = np.where(self.penalties > 0, np.inf, 0.0)
                self.squared_loss_offset = np.where(self.penalties > 0, coef / (2 * self.penalties), 0.0)
            case _:
                assert_never(problem.loss)
        self.upper_bounds = np.where(problem.is_regression | (problem.y > 0), abs_coef_bounds, 0.0)
        self.lower_bounds = np.where(problem.is_regression | (problem.y < 0), -abs_coef_bounds, 0.0)
        self.box_violations = np.maximum(np.maximum(coef - self.upper_bounds, self.lower_bounds - coef), 0.0)

        nearest_bounds = np.where(
            coef > self.upper_bounds / 2,
            self.upper_bounds,
            np.where(coef < self.lower_bounds / 2, self.lower_bounds, 0.0),
        )
        # The tolerance near 0 scales with max |coef|, not with C: a huge C would snap every coefficient to 0.
        coef_scale = max(float(np.abs(coef).max()), tolerance.min_coef_scale)
        self.allowed_box_violations, self.allowed_sum_error = self._compute_allowed_errors(
            tolerance, coef_scale, abs_coef_bounds, is_near_zero=nearest_bounds == 0
        )
        self.negligible_violation = min(tolerance.negligible_change, tolerance.tol * coef_scale)
        self.tolerated_violation = self.negligible_violation
        distances = np.fmax(np.abs(coef - nearest_bounds) - self.allowed_box_violations, 0.0)
        max_snap_distance = _find_largest_within_budget(distances, self.negligible_violation)
        self._is_relaxed = tolerance.is_relaxed
        self._quantisation_error = tolerance.quantisation_error
        if tolerance.is_relaxed:
            self.tolerated_violation = tolerance.tol * coef_scale
            max_snap_distance = self.tolerated_violation
        self.snapped_coef = np.where(distances <= max_snap_distance, nearest_bounds, coef)

    @property
    def expected_sum(self) -> float:
        """The value of Σ coef that a free bias requires."""
        if self.formulation.task == "one-class":
            return self.nu_budget
        return 0.0

    @property
    def imbalance(self) -> float:
        """Σ coef minus its expected value; 0 unless the bias is free."""
        if self.problem.bias != "free":
            return 0.0
        return float(self.coef.sum()) - self.expected_sum

    @property
    def budget_excess(self) -> float:
        """Σ|coef| − C ν S for nu-SVR, and otherwise 0."""
        if not self.formulation.has_variable_epsilon:
            return 0.0
        return self.abs_coef_sum - self.nu_budget

    @property
    def box_excess(self) -> float:
        """The box violation beyond the allowed violation: the total, or the largest if relaxed."""
        excesses = np.maximum(self.box_violations - self.allowed_box_violations, 0.0)
        if self._is_relaxed:
            return float(excesses.max())
        return float(excesses.sum())

    @property
    def is_feasible(self) -> bool:
        """Whether every constraint holds, up to rounding and `tolerated_violation`."""
        if self.formulation.is_divided_by_rho and not self.abs_coef_sum > 0:
            return False
        sum_excess = max(abs(self.imbalance), self.budget_excess) - self.allowed_sum_error
        return self.box_excess <= self.tolerated_violation and sum_excess <= self.tolerated_violation

    @property
    def is_at_bound(self) -> np.ndarray:
        """Whether each row is a support vector whose coefficient is at its bound."""
        coef = self.snapped_coef
        return (coef != 0) & ((coef == self.upper_bounds) | (coef == self.lower_bounds))

    @property
    def support_vector_count(self) -> int:
        return int(np.count_nonzero(self.snapped_coef))

    def compute_violations(
        self, f_lower: FloatArray, f_upper: FloatArray, margin: float = 1.0
    ) -> KktViolations:
        """Enclose each row's KKT violation, given bounds on f. The targets are multiplied by `margin`."""
        scaled_targets = self.formulation.get_targets(self.problem) * margin
        targets = scaled_targets - self.squared_loss_offset
        lower_residuals = targets - f_upper
        upper_residuals = targets - f_lower
        # In a box that is narrower than the quantisation error, a coefficient may have been at either end.
        can_increase = self.snapped_coef + self._quantisation_error < self.upper_bounds
        can_decrease = self.snapped_coef - self._quantisation_error > self.lower_bounds
        # The conditions are r <= upper_signs · ε where can_increase, r >= lower_signs · ε where can_decrease.
        upper_signs = np.where(self.snapped_coef < 0, -1.0, 1.0)
        lower_signs = np.where(self.snapped_coef > 0, 1.0, -1.0)

        epsilon = self.problem.epsilon
        budget_violation = 0.0
        if self.formulation.has_variable_epsilon:
            residuals = lower_residuals / 2 + upper_residuals / 2
            epsilon, budget_violation = self._fit_epsilon(
                np.concatenate([residuals[can_increase], -residuals[can_decrease]]),
                np.concatenate([upper_signs[can_increase], -lower_signs[can_decrease]]) > 0,
            )

        def measure_violations(
            upper_limit_residuals: FloatArray, lower_limit_residuals: FloatArray
        ) -> FloatArray:
            excess = np.where(can_increase, upper_limit_residuals - upper_signs * epsilon, 0.0)
            deficit = np.where(can_decrease, lower_signs * epsilon - lower_limit_residuals, 0.0)
            return np.maximum(np.maximum(excess, deficit), 0.0)

        # The bounds are widened by the rounding errors of this computation.
        operand_magnitudes = np.abs(scaled_targets) + np.abs(targets) + epsilon
        rounding_errors = 2 * FLOAT64_ROUNDOFF * operand_magnitudes * (can_increase | can_decrease)
        lower = measure_violations(lower_residuals, upper_residuals) * (1 - 4 * FLOAT64_ROUNDOFF)
        upper = measure_violations(upper_residuals, lower_residuals) * (1 + 4 * FLOAT64_ROUNDOFF)
        lower = np.fmax(lower - rounding_errors, 0.0)
        upper = np.fmin(upper + rounding_errors, np.inf)

        if budget_violation:
            # ε > 0 although Σ|coef| < C ν S. Attribute the violation to the free row of largest residual.
            row = int(np.argmax(np.where(can_increase & can_decrease, np.abs(lower_residuals), 0.0)))
            max_width = float((upper_residuals - lower_residuals).max())
            lower[row] = max(lower[row], budget_violation - max_width)
            upper[row] = max(upper[row], budget_violation)
        return KktViolations(lower, upper, epsilon)

    def compute_bias_violation(self, bias: float) -> float:
        """Return the violation of b = bias_scale² Σ coef, the optimality condition of a penalised bias."""
        if self.problem.bias != "penalised":
            return 0.0
        return abs(bias - float(self.coef.sum()) * np.square(self.problem.bias_scale))

    def _compute_allowed_errors(
        self,
        tolerance: FeasibilityTolerance,
        coef_scale: float,
        abs_coef_bounds: FloatArray,
        is_near_zero: np.ndarray,
    ) -> tuple[FloatArray, float]:
        """Return `allowed_box_violations` and `allowed_sum_error`, given the bound on each |coef|."""
        # nu-SVR solvers start with both multipliers of a row at C. They cancel in coef, but cause rounding.
        initial_sum = 0.0
        if self.formulation.has_variable_epsilon:
            initial_sum = self.nu_budget
        absolute_allowance = tolerance.absolute * (1 / self.rho + max(coef_scale, self.nu_budget / self.rho))
        max_step = max(coef_scale, min(initial_sum, float(self.penalties.max())))
        min_allowance = tolerance.step_roundoff * max_step + absolute_allowance + tolerance.quantisation_error
        quantised_sum_error = tolerance.quantisation_error * self.problem.n

        bound_tolerance = tolerance.box_relative
        if self.formulation.is_divided_by_rho:  # the bounds depend on ρ, which is computed from a sum
            bound_tolerance += tolerance.sum_relative + self.problem.n * tolerance.step_roundoff
            bound_tolerance += quantised_sum_error / (self.abs_coef_sum or 1.0)
        allowance_at_bound = np.where(np.isfinite(abs_coef_bounds), bound_tolerance * abs_coef_bounds, 0.0)
        allowance_at_zero = tolerance.box_relative * np.minimum(self.penalties, coef_scale)
        allowed_box_violations = min_allowance + np.where(is_near_zero, allowance_at_zero, allowance_at_bound)

        allowed_sum_error = tolerance.sum_relative * max(self.abs_coef_sum, coef_scale, initial_sum)
        allowed_sum_error += tolerance.step_roundoff * max_step * self.problem.n + absolute_allowance
        allowed_sum_error += tolerance.absolute * (1 / self.rho + coef_scale) * self.problem.n
        return allowed_box_violations, allowed_sum_error + quantised_sum_error

    def _fit_epsilon(self, residuals: FloatArray, is_lower_limit: np.ndarray) -> tuple[float, float]:
        """Return the ε >= 0 with the least KKT violation, and its violation of ε (C ν S − Σ|coef|) = 0.

        Each entry of `residuals` requires ε >= residual where `is_lower_limit`, and else ε <= −residual.
        """
        is_finite = np.isfinite(residuals)
        has_unused_budget = self.budget_excess < -self.allowed_sum_error - self.tolerated_violation
        max_epsilon_from_budget = 0.0 if has_unused_budget else np.inf
        min_epsilon = float(residuals[is_lower_limit & is_finite].max(initial=-np.inf))
        max_epsilon = float((-residuals[~is_lower_limit & is_finite]).min(initial=max_epsilon_from_budget))
        if np.isfinite(max_epsilon):
            epsilon = max((min_epsilon + max_epsilon) / 2, 0.0)
        else:
            epsilon = max(min_epsilon, 0.0)
        if has_unused_budget:
            return epsilon, epsilon
        return epsilon, 0.0


def _find_largest_within_budget(amounts: FloatArray, budget: float) -> float:
    """Return the largest t in `amounts` for which the amounts <= t sum to at most `budget`; or else 0."""
    sorted_amounts = np.sort(amounts[amounts <= budget])
    is_within_budget = np.cumsum(sorted_amounts) <= budget
    first_excluded = sorted_amounts[~is_within_budget].min(initial=np.inf)
    return float(sorted_amounts[sorted_amounts < first_excluded].max(initial=0.0))
