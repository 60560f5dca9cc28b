"""Decide whether an answer with only w has multipliers whose KKT violations are within given limits.

The answer fixes f, so a limit on a row's violation confines its coefficient to an interval. The question is
then a linear program: is there a coef in that box with Σ coef x = w, and with the Σ coef that the bias needs?
The program's solution, or its dual solution as a certificate that there is none, is checked in float64.
"""

import numpy as np
from scipy import sparse

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.stopping.context import WeightVectorContext

# Each solve gains about seven digits, and the equations must hold to ten.
_MAX_SOLVE_COUNT = 3
# A linear program with more nonzero entries takes too long, and is not solved.
_MAX_PROGRAM_ENTRIES = 500_000


def has_multipliers(context: WeightVectorContext, max_violations: FloatArray | float) -> bool | None:
    """Return whether w has feasible multipliers that violate no row's condition by more than its limit.

    Return None if that is not decided, as for nu-SVC and nu-SVR, whose conditions have an unknown ρ or ε.
    """
    measurement = context.measurement
    formulation = measurement.multipliers.formulation
    if formulation.is_divided_by_rho or formulation.has_variable_epsilon:
        return None
    lower, upper = _bound_coefficients(measurement, max_violations)
    if np.isposinf(lower).any() or np.isneginf(upper).any():  # a constraint of C = inf is violated
        return False
    equations = _MultiplierEquations(measurement, lower, upper)
    optimum = context.optimum
    if optimum is not None:
        # The direction away from the optimum is usually a certificate if w solves another problem.
        solution = measurement.solution
        direction = np.append(np.asarray(solution.w) - optimum.w, solution.bias - optimum.bias)
        if equations.is_refuted_by(direction[: len(equations.scales)] * equations.scales):
            return False
    return equations.solve(context.deadline)


def _bound_coefficients(
    measurement: AnswerMeasurement, max_violations: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return the least and the largest coefficient of each row. A coefficient increases with target − f."""
    problem = measurement.problem
    multipliers = measurement.multipliers
    epsilon = problem.epsilon
    targets = multipliers.formulation.get_targets(problem)
    min_residuals = targets - measurement.assessment.f_upper - max_violations
    max_residuals = targets - measurement.assessment.f_lower + max_violations
    if problem.loss == "squared" and not problem.is_hard:
        lower = 2 * multipliers.penalties * (min_residuals - np.clip(min_residuals, -epsilon, epsilon))
        upper = 2 * multipliers.penalties * (max_residuals - np.clip(max_residuals, -epsilon, epsilon))
    else:
        lower = np.select([min_residuals > epsilon, min_residuals > -epsilon], [np.inf, 0.0], -np.inf)
        upper = np.select([max_residuals < -epsilon, max_residuals < epsilon], [-np.inf, 0.0], np.inf)
    box = (multipliers.lower_bounds, multipliers.upper_bounds)
    return np.clip(lower, *box), np.clip(upper, *box)


class _MultiplierEquations:
    """`matrix` @ coef = `targets` for `lower` <= coef <= `upper`.

    There is an equation for each feature, and one for Σ coef unless bias="none". Each is divided by its entry
    of `scales`, so that its largest entry is 1, and may miss by `roundoff` · (Σ|coef| + `min_magnitudes`).
    """

    def __init__(self, measurement: AnswerMeasurement, lower: FloatArray, upper: FloatArray) -> None:
        problem = measurement.problem
        solution = measurement.solution
        has_weight = problem.weights > 0
        self.lower = lower[has_weight]
        self.upper = upper[has_weight]
        matrix = sparse.csr_array(problem.X)[np.flatnonzero(has_weight)].T
        targets = np.asarray(solution.w)
        if problem.bias != "none":
            coef_sum = measurement.multipliers.expected_sum
            if problem.bias == "penalised":
                coef_sum = solution.bias / np.square(problem.bias_scale)
            matrix = sparse.vstack([matrix, np.ones((1, matrix.shape[1]))])
            targets = np.append(targets, coef_sum)
        max_entries = abs(sparse.csr_array(matrix)).max(axis=1).toarray()
        self.scales = np.where(max_entries > 0, max_entries, 1.0)
        self.matrix = sparse.csc_array(sparse.diags_array(1 / self.scales) @ matrix)
        self.targets = targets / self.scales

        tolerance = measurement.feasibility_tolerance
        promise = measurement.tolerance.promise
        self.roundoff = (
            tolerance.sum_relative + promise.feature_roundoff + promise.bias_roundoff + promise.feasibility
        )
        self.min_magnitudes = np.abs(self.targets) + tolerance.min_coef_scale
        if promise.coef_step:
            # The errors of w and b are absolute, so they are expressed as magnitudes.
            target_errors = np.full(len(targets), promise.max_quantisation_error)
            target_errors[problem.d :] *= (problem.bias == "penalised") / np.square(problem.bias_scale)
            self.min_magnitudes += target_errors / (self.scales * self.roundoff)

    def is_refuted_by(self, direction: FloatArray) -> bool:
        """Return whether direction · (matrix @ coef) is below direction · targets throughout the box."""
        slopes = self.matrix.T @ direction
        slope_error = self.roundoff * np.abs(direction).sum()
        max_terms = np.maximum(
            *(bounds * (slopes + slope_error * np.sign(bounds)) for bounds in (self.lower, self.upper))
        )
        target_error = self.roundoff * np.abs(direction) @ self.min_magnitudes
        return bool(max_terms.sum() + target_error < direction @ self.targets)

    def solve(self, deadline: Deadline) -> bool | None:
        """Return whether the equations have a solution, or None if that is not decided."""
        from scipy.optimize import linprog

        is_variable = self.lower < self.upper
        variable_count = int(is_variable.sum())
        # The other columns are each equation's allowed error, its excess and its deficit.
        identity = sparse.eye_array(len(self.targets))
        columns = sparse.hstack([self.matrix[:, is_variable], identity, identity, -identity])
        costs = np.repeat([0.0, 1.0], [variable_count + len(self.targets), 2 * len(self.targets)])
        violation_bounds = np.tile([0.0, np.inf], (2 * len(self.targets), 1))

        coef = np.clip(0.0, self.lower, self.upper)
        for _ in range(_MAX_SOLVE_COUNT):
            residuals, allowed_errors = self._compute_residuals(coef)
            residual_scale = np.abs(residuals).max()
            if (np.abs(residuals) <= allowed_errors).all():
                return True
            if not np.isfinite(residual_scale) or columns.nnz > _MAX_PROGRAM_ENTRIES or deadline.is_expired:
                return None
            step_bounds = np.column_stack([self.lower - coef, self.upper - coef])[is_variable]
            error_bounds = np.column_stack([-allowed_errors, allowed_errors]) / 2
            result = linprog(
                costs,
                A_eq=columns,
                b_eq=residuals / residual_scale,
                bounds=np.vstack([step_bounds, error_bounds, violation_bounds]) / residual_scale,
                options={"time_limit": deadline.remaining_seconds},
            )
            if not result.success:
                return None
            if self.is_refuted_by(result.eqlin.marginals):
                return False
            coef[is_variable] += residual_scale * result.x[:variable_count]
            coef = np.clip(coef, self.lower, self.upper)
        residuals, allowed_errors = self._compute_residuals(coef)
        return bool((np.abs(residuals) <= allowed_errors).all()) or None

    def _compute_residuals(self, coef: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the residual of each equation, and the residual that rounding allows."""
        return self.targets - self.matrix @ coef, self.roundoff * (np.abs(coef).sum() + self.min_magnitudes)
