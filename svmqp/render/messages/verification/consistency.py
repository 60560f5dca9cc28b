"""The sentences of the checks on an answer's optional fields."""

from svmqp.core import Cause, Status
from svmqp.core.results.verification import (
    MultiplierCondition,
    ReportedConvergenceCheck,
    ReportedMultipliersCheck,
    ReportedMultipliersFailure,
    ReportedObjectiveCheck,
    ReportedValuesCheck,
    ReportedWeightVectorCheck,
)
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.messages.verification.phrases import format_distinct_pair, format_worst_rows, join_sentences
from svmqp.render.numbers import format_number

_MULTIPLIER_CONDITION_PHRASES = {
    MultiplierCondition.MATCHES_CLASSIFICATION_COEF: "coef must be y · alpha",
    MultiplierCondition.MATCHES_REGRESSION_COEF: "coef must be alpha_hat − alpha",
    MultiplierCondition.NO_ALPHA_HAT: "only regression has alpha_hat",
    MultiplierCondition.LOWER_BOUND: "alpha and alpha_hat cannot be negative",
    MultiplierCondition.UPPER_BOUND: "alpha and alpha_hat are at most C times the weight",
    MultiplierCondition.COMPLEMENTARITY: "alpha · alpha_hat must be 0 when ε > 0",
    MultiplierCondition.NU_BUDGET: "alpha and alpha_hat sum to at most C ν S",
}


@format_message.register
def _format_weight_vector_check(check: ReportedWeightVectorCheck) -> str:
    if check.status == Status.PASS:
        return "w equals Σ coef x."
    difference = format_number(check.figure)
    return f"The answer is inconsistent: w and Σ coef x give decision values up to {difference} apart."


@format_text_figures.register
def _format_weight_vector_advice(check: ReportedWeightVectorCheck) -> dict[str, str]:
    if check.status == Status.PASS:
        return {}
    return {"advice": "Compute w from the final coefficients, with their signs."}


@format_message.register
def _format_values_check(check: ReportedValuesCheck) -> str:
    mismatch = check.mismatch
    if mismatch is None:
        return "The reported decision values agree with the coefficients."
    if mismatch.test_row is None:
        location = f"row {check.rows[0]}"
    else:
        location = f"test row {mismatch.test_row}"
    reported, computed = format_distinct_pair(mismatch.reported_value, mismatch.computed_value)
    return join_sentences(
        f"The answer is inconsistent: the solver predicts {reported} for {location}, "
        f"but its coefficients give {computed}.",
        format_worst_rows(check.rows),
    )


@format_text_figures.register
def _format_values_advice(check: ReportedValuesCheck) -> dict[str, str]:
    if check.mismatch is None:
        return {}
    if check.cause == Cause.PRECISION:
        return {"advice": "Rounding explains the difference: standardise the features or lower C."}
    if check.mismatch.is_negated:
        return {"advice": "Every value has the opposite sign: f > 0 must mean the larger label."}
    return {
        "advice": "Check the kernel's formula, the row indices of the coefficients, and the sign of the bias."
    }


@format_message.register
def _format_multipliers_check(check: ReportedMultipliersCheck) -> str:
    if check.status == Status.PASS:
        return "The multipliers agree with coef and satisfy their bounds."
    return "The multipliers were not checked, because coef is missing and they do not determine it."


@format_message.register
def _format_multipliers_failure(check: ReportedMultipliersFailure) -> str:
    condition = _MULTIPLIER_CONDITION_PHRASES[check.condition]
    error = format_number(check.figure)
    return join_sentences(
        f"The multipliers of row {check.rows[0]} violate a condition by {error}: {condition}.",
        format_worst_rows(check.rows),
    )


@format_text_figures.register
def _format_multiplier_condition(check: ReportedMultipliersFailure) -> dict[str, str]:
    return {"law": _MULTIPLIER_CONDITION_PHRASES[check.condition]}


@format_message.register
def _format_objective_check(check: ReportedObjectiveCheck) -> str:
    if check.status == Status.PASS:
        return "The reported objective agrees with the answer."
    reported, computed = format_distinct_pair(check.reported_objective, check.computed_objective)
    return (
        f"The answer is inconsistent: it reports the objective {reported}, but its objective is {computed}."
    )


@format_text_figures.register
def _format_objective_advice(check: ReportedObjectiveCheck) -> dict[str, str]:
    if check.status == Status.PASS:
        return {}
    if check.is_negated:
        return {"advice": "Only the sign differs: LIBSVM and its ports print the negated dual."}
    return {"advice": "Report the primal objective: ½‖w‖² plus C times the sum of the losses."}


@format_message.register
def _format_convergence_check(check: ReportedConvergenceCheck) -> str:
    if not check.reported_converged:
        return "The solver reports that it did not converge."
    if check.status == Status.FAIL:
        return "The solver reports that it converged, but it did not."
    if check.status == Status.PASS:
        return "The solver reports that it converged, and it did."
    return "The solver reports that it converged, by its own stopping rule."
