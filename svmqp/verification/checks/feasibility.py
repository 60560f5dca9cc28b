"""The checks that an answer, exactly as it was given, satisfies the constraints of its problem."""

from dataclasses import replace

import numpy as np

from svmqp.core import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    BalanceCheck,
    BoxCheck,
    NuBudgetCheck,
    ZeroBiasCheck,
    ZeroCoefficientsFailure,
)
from svmqp.verification import thresholds
from svmqp.verification.measurement import AnswerMeasurement
from svmqp.verification.multipliers import Multipliers
from svmqp.verification.worst_rows import find_worst_rows


def check_feasibility(
    measurement: AnswerMeasurement, *, may_be_unconverged: bool, has_zero_margin: bool
) -> list[CheckResult]:
    """Check each constraint that applies to the problem and to the fields of the answer."""
    problem = measurement.problem
    multipliers = measurement.multipliers
    formulation = multipliers.formulation
    checks: list[CheckResult] = []
    if problem.bias == "none":
        checks.append(_check_zero_bias(measurement.solution.bias))
    if measurement.solution.coef is None:
        return checks

    cause = _classify_infeasibility(measurement, may_be_unconverged)
    if formulation.is_divided_by_rho and not multipliers.abs_coef_sum and not has_zero_margin:
        checks.append(ZeroCoefficientsFailure(cause=cause))
    checks.append(_check_box(multipliers, cause))
    if problem.bias == "free":
        checks.append(_check_balance(multipliers, cause))
    if formulation.has_variable_epsilon:
        checks.append(_check_nu_budget(multipliers, cause))
    return checks


def _classify_infeasibility(measurement: AnswerMeasurement, may_be_unconverged: bool) -> Cause:
    """Return the cause to report for a violated constraint.

    A general QP solver is infeasible until it converges. Any other solver is feasible after every step.
    """
    multipliers = measurement.multipliers
    if measurement.is_interior_point and not multipliers.is_feasible:
        tolerance = measurement.feasibility_tolerance
        absolute_tolerance = max(tolerance.absolute, thresholds.INTERIOR_POINT_TOL)
        if Multipliers(
            multipliers.problem, multipliers.coef, replace(tolerance, absolute=absolute_tolerance)
        ).is_feasible:
            return Cause.TOLERANCE
    if may_be_unconverged and measurement.tolerance.promise.feasibility:
        return Cause.UNCONVERGED
    return Cause.WRONG


def _classify_excess(excess: float, multipliers: Multipliers, cause: Cause) -> tuple[Status, Cause | None]:
    """Return the status and cause for a constraint whose violation exceeds its tolerance by `excess`."""
    if excess <= 0:
        return Status.PASS, None
    if excess <= multipliers.tolerated_violation:
        return Status.SKIPPED, None
    return Status.FAIL, cause


def _check_zero_bias(bias: float) -> ZeroBiasCheck:
    if bias:
        return ZeroBiasCheck(status=Status.FAIL, cause=Cause.WRONG, figure=abs(bias), limit=0.0, bias=bias)
    return ZeroBiasCheck(status=Status.PASS, figure=0.0, limit=0.0, bias=bias)


def _check_box(multipliers: Multipliers, failure_cause: Cause) -> BoxCheck:
    violations = multipliers.box_violations
    rows = find_worst_rows(violations, multipliers.allowed_box_violations)
    if not rows:
        row = int(violations.argmax())
        return BoxCheck(
            status=Status.PASS, figure=violations[row], limit=multipliers.allowed_box_violations[row]
        )
    row = rows[0]
    coef = float(multipliers.coef[row])
    status, cause = _classify_excess(multipliers.box_excess, multipliers, failure_cause)
    return BoxCheck(
        status=status,
        cause=cause,
        rows=rows,
        figure=violations[row],
        limit=multipliers.allowed_box_violations[row],
        coef=coef,
        bound=float(np.clip(coef, multipliers.lower_bounds[row], multipliers.upper_bounds[row])),
    )


def _check_balance(multipliers: Multipliers, failure_cause: Cause) -> BalanceCheck:
    error = abs(multipliers.imbalance)
    status, cause = _classify_excess(error - multipliers.allowed_sum_error, multipliers, failure_cause)
    return BalanceCheck(
        status=status,
        cause=cause,
        figure=error,
        limit=multipliers.allowed_sum_error,
        coef_sum=float(multipliers.coef.sum()),
        expected_sum=multipliers.expected_sum,
    )


def _check_nu_budget(multipliers: Multipliers, failure_cause: Cause) -> NuBudgetCheck:
    excess = multipliers.budget_excess
    status, cause = _classify_excess(excess - multipliers.allowed_sum_error, multipliers, failure_cause)
    return NuBudgetCheck(
        status=status,
        cause=cause,
        figure=max(excess, 0.0),
        limit=multipliers.allowed_sum_error,
        abs_coef_sum=multipliers.abs_coef_sum,
        budget=multipliers.nu_budget,
    )
