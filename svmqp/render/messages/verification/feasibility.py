"""The sentences of the finiteness and constraint checks."""

from svmqp.core import Cause, Status
from svmqp.core.results.verification import (
    BalanceCheck,
    BoxCheck,
    ConstraintCheck,
    FiniteCheck,
    NuBudgetCheck,
    ZeroBiasCheck,
    ZeroCoefficientsFailure,
)
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.messages.verification.phrases import (
    SMALL_MARGIN_EXPLANATION,
    format_distinct_pair,
    format_worst_rows,
    join_sentences,
)
from svmqp.render.numbers import format_number


@format_message.register
def _format_finite_check(check: FiniteCheck) -> str:
    if check.status == Status.PASS:
        return "Every number in the answer is finite."
    location = check.field_name
    if check.rows:
        location = f"{check.field_name}[{check.rows[0]}]"
    message = f"The answer is not finite: {location} holds {check.non_finite_value}."
    if check.has_small_margin:
        return join_sentences(message, SMALL_MARGIN_EXPLANATION)
    return message


@format_text_figures.register
def _format_finite_advice(check: FiniteCheck) -> dict[str, str]:
    if check.status == Status.PASS:
        return {}
    if check.has_small_margin:
        return {"advice": "Increase ν."}
    return {"advice": "Scale the features if the kernel overflows. A solver should report an error instead."}


@format_message.register
def _format_zero_bias_check(check: ZeroBiasCheck) -> str:
    return f"The problem has no bias, and the answer's bias is {format_number(check.bias, 6)}."


@format_message.register
def _format_zero_coefficients_failure(check: ZeroCoefficientsFailure) -> str:
    return "Every coefficient is 0, but Σ|coef| must be ν S / ρ, where S is the total weight."


@format_message.register
def _format_box_check(check: BoxCheck) -> str:
    if check.coef is None or check.bound is None:
        return "Every multiplier is within its bounds."
    coef, bound = format_distinct_pair(check.coef, check.bound)
    side = "upper" if check.coef > check.bound else "lower"
    return _format_violation(check, f"coef[{check.rows[0]}] = {coef}, but its {side} bound is {bound}")


@format_text_figures.register
def _format_box_advice(check: BoxCheck) -> dict[str, str]:
    return _choose_advice(check, "Check that the parameters, weights and labels are those of the fit.")


@format_message.register
def _format_balance_check(check: BalanceCheck) -> str:
    if check.status == Status.PASS:
        return f"The coefficients sum to {format_number(check.expected_sum, 9)}."
    coef_sum, expected_sum = format_distinct_pair(check.coef_sum, check.expected_sum)
    return _format_violation(check, f"its coefficients sum to {coef_sum}, not {expected_sum}")


@format_text_figures.register
def _format_balance_advice(check: BalanceCheck) -> dict[str, str]:
    if check.expected_sum:
        advice = "Check ν and the weights, and that the coefficients are not normalised to sum to 1."
    else:
        advice = "Keep every multiplier, however small, and check that the solver fits a free bias."
    return _choose_advice(check, advice)


@format_message.register
def _format_nu_budget_check(check: NuBudgetCheck) -> str:
    if check.status == Status.PASS:
        return f"Σ|coef| is at most C ν S = {format_number(check.budget, 6)}, where S is the total weight."
    abs_coef_sum, budget = format_distinct_pair(check.abs_coef_sum, check.budget)
    return _format_violation(
        check, f"Σ|coef| = {abs_coef_sum} exceeds C ν S = {budget}, where S is the total weight"
    )


@format_text_figures.register
def _format_nu_budget_advice(check: NuBudgetCheck) -> dict[str, str]:
    return _choose_advice(check, "Check that C and ν are those of the fit.")


def _format_violation(check: ConstraintCheck, description: str) -> str:
    message = join_sentences(
        f"The answer violates a constraint: {description}.", format_worst_rows(check.rows)
    )
    if check.status == Status.SKIPPED:
        return f"{message} The violation is negligible."
    return message


def _choose_advice(check: ConstraintCheck, default_advice: str) -> dict[str, str]:
    if check.status == Status.PASS:
        return {}
    if check.cause == Cause.TOLERANCE:
        return {"advice": "A violation this small is normal for a QP solver: pass Promise(feasibility=1e-8)."}
    return {"advice": default_advice}
