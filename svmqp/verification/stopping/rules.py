"""One class for each value of `Promise.stopping`."""

import math
from dataclasses import replace
from typing import ClassVar, override

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Cause, Problem, Solution
from svmqp.core.results.verification import Measure
from svmqp.core.tolerance import SolverTolerance
from svmqp.reference.optimum import Optimum
from svmqp.verification import thresholds, units
from svmqp.verification.measurement import AnswerMeasurement, relax_feasibility
from svmqp.verification.predictions import compute_expected_values
from svmqp.verification.stopping.allowance import compute_rounding_allowance, compute_summation_rounding
from svmqp.verification.stopping.context import StoppingCheck, WeightVectorContext, compute_boundary_distances
from svmqp.verification.stopping.gradient_norm import check_gradient_norm
from svmqp.verification.stopping.kkt_conditions import check_kkt_conditions
from svmqp.verification.stopping.multiplier_search import has_multipliers
from svmqp.verification.stopping.objective_excess import (
    ExcessBound,
    bound_duality_gap,
    check_objective_excess,
    check_promised_excess,
    compute_epoch_amplification,
    compute_row_amplifications,
)
from svmqp.verification.stopping.sensitivity import OptimumSensitivity
from svmqp.verification.worst_rows import find_worst_rows

# scikit-learn and LIBLINEAR 2.30 test only the spread of the projected gradients. With so few rows, they
# can all be about equal by chance, and the solver then stops at any violation.
_MAX_ROWS_FOR_CHANCE_STOP = 10


class StoppingRule:
    """The accuracy that a solver's `tol` guarantees.

    An answer with multipliers is checked by its KKT conditions under every rule. A subclass defines what its
    rule allows for an answer with only w (`_check_weight_vector`), and for the decision values
    (`_bound_value_change`).
    """

    promises_accuracy: ClassVar[bool] = True
    # Whether the solver works with kernel values, and computes w as Σ coef x at the end.
    is_kernel_solver: ClassVar[bool] = False

    def __init__(self, tolerance: SolverTolerance) -> None:
        self.tolerance = tolerance

    @property
    def declared_gap(self) -> float:
        """The relative duality gap at which the solver stops, or 0 if it uses another criterion."""
        return 0.0

    def check_solution(
        self,
        measurement: AnswerMeasurement | None,
        optimum: Optimum | None,
        optimal_objective_bounds: tuple[float, float],
        value_error: float,
        *,
        is_far: bool,
        deadline: Deadline,
    ) -> StoppingCheck:
        """Evaluate the rule at an answer.

        Parameters
        ----------
        measurement : AnswerMeasurement or None
            None for an answer that consists of decision values, to which no rule can be applied.
        optimum : Optimum or None
            The reference optimum, if it has a solution.
        optimal_objective_bounds : tuple of float
            Proved bounds on the optimal objective.
        value_error : float
            An upper bound on the distance of the answer's f from an optimum's.
        is_far : bool
            Whether the answer is proved not to be near an optimum. The cause of its failure then depends on
            the rule, so the multipliers of an answer with only w are searched for until `deadline`.
        """
        if measurement is None:
            return StoppingCheck()
        rounding_allowance = compute_rounding_allowance(measurement, optimum)
        if measurement.solution.coef is not None:
            return self._check_multipliers(measurement, rounding_allowance, value_error, is_far)

        summation_rounding = 0.0
        if self.is_kernel_solver:
            summation_rounding = compute_summation_rounding(measurement, optimum)
        context = WeightVectorContext(
            measurement=measurement,
            optimum=optimum,
            optimal_objective_bounds=optimal_objective_bounds,
            value_error=value_error,
            rounding_allowance=rounding_allowance + summation_rounding,
            summation_rounding=summation_rounding,
            deadline=deadline,
        )
        return self._check_without_multipliers(context, is_far)

    @np.errstate(all="ignore")
    def compute_error_band(self, optimum: Optimum, X: Matrix | None = None) -> tuple[FloatArray, FloatArray]:
        """Return lower and upper bounds on the decision values of any solver that satisfies the rule.

        The bounds are for the rows of `X`, by default the training rows, and are infinite where unknown.
        """
        problem = optimum.problem
        lacks_kernel_diagonal = X is not None and problem.stored_gram is not None
        if optimum.solution is None or optimum.status != "optimal" or lacks_kernel_diagonal:
            unbounded = np.full(problem.n if X is None else X.shape[0], math.inf)
            return -unbounded, unbounded

        solution = Solution(coef=optimum.coef, bias=optimum.solution.bias)
        rounding_only_tolerance = self.tolerance.replace(tol=0.0)
        training_values = compute_expected_values(problem, solution, None, rounding_only_tolerance)
        values = training_values
        if X is not None:
            values = compute_expected_values(problem, solution, X, rounding_only_tolerance)
        sensitivity = OptimumSensitivity(optimum, X, values.f)

        rounding_allowance = float(training_values.slack[sensitivity.has_weight].max()) * sensitivity.rho
        norms = sensitivity.feature_norms
        infeasibility_effect = float((1 + np.abs(sensitivity.coef)) @ norms * norms.max())
        rounding_allowance += self.tolerance.promise.feasibility * infeasibility_effect

        max_value_change = self._bound_value_change(sensitivity, rounding_allowance)
        error_radius = (
            np.where(max_value_change >= 0, max_value_change, math.inf) + values.slack
        )  # NaN means unknown
        lower, upper = optimum.enclose(X)
        return lower - error_radius, upper + error_radius

    def _check_multipliers(
        self, measurement: AnswerMeasurement, rounding_allowance: float, value_error: float, is_far: bool
    ) -> StoppingCheck:
        """Check the KKT conditions of an answer with coef."""
        if is_far:
            return check_kkt_conditions(measurement, rounding_allowance, self.declared_gap)
        unit = units.compute_target_unit(measurement.problem)
        if measurement.uses_w and rounding_allowance > unit:
            # This allowance would accept any multipliers, although w shows that f was known accurately.
            rounding_allowance = min(rounding_allowance, value_error + thresholds.DEFAULT_WITHIN * unit)
        check = check_kkt_conditions(measurement, rounding_allowance, self.declared_gap)
        if check.is_violated and measurement.is_interior_point:
            # A general QP solver misses a bound from the feasible side as often as from the other.
            return check_kkt_conditions(relax_feasibility(measurement), rounding_allowance, self.declared_gap)
        return check

    def _check_without_multipliers(self, context: WeightVectorContext, is_far: bool) -> StoppingCheck:
        """Check an answer with only w by its objective, and if it `is_far` by a search for multipliers."""
        measurement = context.measurement
        rounding_allowance = context.rounding_allowance
        negligible_error = thresholds.NEGLIGIBLE_TOL_FRACTION * measurement.value_tol
        is_error_negligible = context.value_error <= negligible_error < math.inf
        if is_error_negligible and not is_far:
            return StoppingCheck(rounding_allowance=rounding_allowance)
        if measurement.problem.is_hard:
            constraint_check = _check_hard_constraints(measurement, rounding_allowance)
            if constraint_check.is_violated:
                return constraint_check

        declared_excess = self.tolerance.promise.excess
        if declared_excess is not None:
            return check_promised_excess(context, declared_excess)
        check = self._check_weight_vector(context)
        if check.is_evaluated or self.declared_gap or not is_far:
            return check
        if is_error_negligible:
            # An objective near 0 can exceed its limit by rounding alone, so only the search decides.
            check = StoppingCheck(numerical_limit=Cause.TOLERANCE, rounding_allowance=rounding_allowance)
        if check.numerical_limit is None:
            return check
        return self._search_multipliers(context, check)

    def _check_weight_vector(self, context: WeightVectorContext) -> StoppingCheck:
        """Check an answer with only w, on the assumption that `tol` bounds each KKT violation.

        A subclass falls back on this for the problems to which its own criterion does not apply.
        """
        measurement = context.measurement
        optimum = context.optimum
        violation = measurement.value_tol
        if not measurement.rho and optimum is not None and optimum.rho > 0:  # this w implies no ρ
            violation = self.tolerance.tol / optimum.rho
        # A primal solver may define tol more loosely, so a near answer is allowed a larger excess.
        inconclusive_excess_limit = self.tolerance.tol * context.total_penalty
        bound = ExcessBound(bound_duality_gap(context, violation), violation, inconclusive_excess_limit)
        return check_objective_excess(context, bound)

    def _search_multipliers(self, context: WeightVectorContext, check: StoppingCheck) -> StoppingCheck:
        """Confirm or refute `check`, which found only that the objective is one that the rule allows."""
        sufficient_violation, necessary_violations = self._bound_row_violations(context)
        if has_multipliers(context, sufficient_violation):
            return replace(check, is_evaluated=True, numerical_limit=Cause.TOLERANCE)
        if context.summation_rounding >= units.compute_target_unit(context.measurement.problem):
            return check  # the solver's multipliers, and so its rounding, may far exceed the optimum's
        if has_multipliers(context, necessary_violations + context.rounding_allowance) is False:
            return replace(check, is_evaluated=True, has_no_multipliers=True, numerical_limit=None)
        if has_multipliers(context, sufficient_violation + context.rounding_allowance):
            return replace(check, is_evaluated=True, numerical_limit=Cause.PRECISION)
        return check

    def _bound_row_violations(self, context: WeightVectorContext) -> tuple[float, FloatArray | float]:
        """Return a limit on each KKT violation that implies the rule, and limits that the rule implies."""
        return context.measurement.value_tol, context.measurement.value_tol

    def _bound_value_change(
        self, sensitivity: OptimumSensitivity, rounding_allowance: float
    ) -> FloatArray | float:
        """Return a bound on |f − f*| under this rule, given the rounding error of a residual."""
        return math.inf


class KktRule(StoppingRule):
    """`tol` bounds the KKT violation of each row, as in LIBSVM."""

    is_kernel_solver = True

    @override
    def _bound_value_change(self, sensitivity: OptimumSensitivity, rounding_allowance: float) -> FloatArray:
        return _bound_value_change_from_tol(sensitivity, self.tolerance.tol, rounding_allowance)


class ProjectedGradientRule(StoppingRule):
    """`tol` bounds each KKT violation as measured during the last pass, as in LIBLINEAR -s 1 and -s 3."""

    @override
    def _check_weight_vector(self, context: WeightVectorContext) -> StoppingCheck:
        if context.measurement.problem.is_hard:
            return super()._check_weight_vector(context)
        tol = self.tolerance.tol
        excess = min(
            bound_duality_gap(context, compute_epoch_amplification(context.measurement) * tol),
            thresholds.LIBLINEAR_PASS_TOL_FACTOR * tol * context.total_penalty,
        )
        return check_objective_excess(context, ExcessBound(excess))

    @override
    def _bound_row_violations(self, context: WeightVectorContext) -> tuple[float, FloatArray | float]:
        tol = self.tolerance.tol
        if np.count_nonzero(context.measurement.problem.weights) <= _MAX_ROWS_FOR_CHANCE_STOP:
            return tol, math.inf
        return tol, tol * compute_row_amplifications(context.measurement)

    @override
    def _bound_value_change(self, sensitivity: OptimumSensitivity, rounding_allowance: float) -> FloatArray:
        final_tol = thresholds.LIBLINEAR_PASS_TOL_FACTOR * self.tolerance.tol
        return _bound_value_change_from_tol(sensitivity, final_tol, rounding_allowance)


class GradientRule(StoppingRule):
    """`tol` bounds the norm of the primal gradient relative to its initial value (LIBLINEAR -s 2, -s 11)."""

    @override
    def _check_weight_vector(self, context: WeightVectorContext) -> StoppingCheck:
        problem = context.measurement.problem
        if problem.loss != "squared" or problem.is_hard:  # the objective is not differentiable
            return super()._check_weight_vector(context)
        return check_gradient_norm(context)

    @override
    def _bound_value_change(
        self, sensitivity: OptimumSensitivity, rounding_allowance: float
    ) -> FloatArray | float:
        problem = sensitivity.problem
        if problem.bias == "free":  # the objective is not strongly convex in the bias
            return math.inf
        max_initial_norm = 2 * float((sensitivity.penalties * np.abs(problem.y)) @ sensitivity.feature_norms)
        return (
            sensitivity.bound_change_from_distance(self.tolerance.tol * max_initial_norm, 0.0)
            + rounding_allowance
        )


class ViolationSumRule(StoppingRule):
    """`tol` bounds the sum of the violations relative to the first pass, as in LIBLINEAR -s 12 and -s 13."""

    @override
    def _check_weight_vector(self, context: WeightVectorContext) -> StoppingCheck:
        problem = context.measurement.problem
        if problem.is_hard:
            return super()._check_weight_vector(context)
        violation_sum = self._bound_violation_sum(context.measurement)
        loss_slope = {"linear": 1.0, "squared": max(violation_sum, 1.0)}[problem.loss]
        excess = float(problem.C * problem.weights.max() * violation_sum * loss_slope)
        return check_objective_excess(context, ExcessBound(excess))

    @override
    def _bound_row_violations(self, context: WeightVectorContext) -> tuple[float, float]:
        measurement = context.measurement
        problem = measurement.problem
        signed_distances = compute_boundary_distances(measurement)[problem.weights > 0]
        # The first pass measures each row's loss before it has fitted that row. Its sum depends on the order
        # of the rows, so the smaller of the losses at w = 0 and at the answer stands for it.
        first_pass_sum = min(
            _compute_initial_violations(problem).sum(), np.maximum(signed_distances, 0.0).sum()
        )
        allowed_sum = self.tolerance.tol * float(first_pass_sum)
        sufficient_violation = allowed_sum / len(signed_distances)
        if problem.loss == "linear":
            # A row's violation is 0 or its distance from the boundary, so only the nearest rows count.
            distances = np.sort(np.abs(signed_distances))
            first_excluded = distances[np.cumsum(distances) > allowed_sum].min(initial=math.inf)
            sufficient_violation = distances[distances < first_excluded].max(initial=sufficient_violation)
        return sufficient_violation, self._bound_violation_sum(measurement)

    def _bound_violation_sum(self, measurement: AnswerMeasurement) -> float:
        """Return the largest sum of the violations that the solver may leave."""
        # The steps of the first pass can spread the residual of one large target over all rows, so its sum
        # is bounded by √n times the 2-norm of the initial violations, and not by their 1-norm.
        initial_violations = _compute_initial_violations(measurement.problem)
        first_pass_sum = math.sqrt(len(initial_violations)) * float(np.linalg.norm(initial_violations))
        return compute_epoch_amplification(measurement) * self.tolerance.tol * first_pass_sum


class GapRule(StoppingRule):
    """`tol` bounds the duality gap relative to 1 + |objective|, as in general QP solvers."""

    @property
    @override
    def declared_gap(self) -> float:
        return self.tolerance.tol

    @override
    def _check_weight_vector(self, context: WeightVectorContext) -> StoppingCheck:
        infeasibility_cost = self.tolerance.promise.feasibility * context.total_penalty
        excess = self.tolerance.tol * (1 + context.objective_scale) + infeasibility_cost
        return check_promised_excess(context, excess)

    @override
    def _bound_value_change(self, sensitivity: OptimumSensitivity, rounding_allowance: float) -> FloatArray:
        rounding_gap = rounding_allowance * float(np.abs(sensitivity.coef).sum())
        gap = self.tolerance.tol * (1 + abs(sensitivity.optimum.upper)) + rounding_gap
        # Moving a free row off its boundary costs at least its coefficient's distance from a bound, per unit.
        min_cost = 0.0
        if sensitivity.is_free.any() and sensitivity.problem.loss == "linear":
            min_cost = sensitivity.bound_distances[sensitivity.is_free].min()
        return sensitivity.bound_change_from_distance(math.sqrt(2 * gap), np.divide(gap, min_cost))


class NoStoppingRule(StoppingRule):
    """The solver promises no accuracy, as with SGD. Only the proximity to an optimum is verified."""

    promises_accuracy = False

    @override
    def check_solution(
        self,
        measurement: AnswerMeasurement | None,
        optimum: Optimum | None,
        optimal_objective_bounds: tuple[float, float],
        value_error: float,
        *,
        is_far: bool,
        deadline: Deadline,
    ) -> StoppingCheck:
        rounding_allowance = 0.0
        if measurement is not None:
            rounding_allowance = compute_rounding_allowance(measurement, optimum)
        return StoppingCheck(numerical_limit=Cause.TOLERANCE, rounding_allowance=rounding_allowance)


_RULE_CLASSES: dict[str, type[StoppingRule]] = {
    "kkt": KktRule,
    "projected-gradient": ProjectedGradientRule,
    "gradient": GradientRule,
    "violation-sum": ViolationSumRule,
    "gap": GapRule,
    "none": NoStoppingRule,
}


def get_stopping_rule(tolerance: SolverTolerance) -> StoppingRule:
    """Return the rule that `tolerance.promise.stopping` names."""
    return _RULE_CLASSES[tolerance.promise.stopping](tolerance)


def _check_hard_constraints(measurement: AnswerMeasurement, rounding_allowance: float) -> StoppingCheck:
    """Check the margin or tube constraints of a w for C = inf, where the objective omits them."""
    violation, _ = measurement.max_violation_bounds
    limit = measurement.value_tol + rounding_allowance
    return StoppingCheck(
        is_violated=violation > limit,
        is_evaluated=True,
        rounding_allowance=rounding_allowance,
        measure=Measure.HARD_CONSTRAINT_VIOLATION,
        figure=violation,
        limit=limit,
        rows=find_worst_rows(measurement.violations.lower, limit),
    )


def _compute_initial_violations(problem: Problem) -> FloatArray:
    """Return the KKT violation at w = 0 of each row of positive weight."""
    return np.maximum(np.abs(problem.y[problem.weights > 0]) - problem.epsilon, 0.0)


def _bound_value_change_from_tol(
    sensitivity: OptimumSensitivity, tol: float, rounding_allowance: float
) -> FloatArray:
    # A nu-SVC solver may test its violations before or after it divides by ρ.
    return sensitivity.bound_change_from_violation(tol * max(sensitivity.rho, 1.0) + rounding_allowance)
