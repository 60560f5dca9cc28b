"""The sentences of the optimality check, and its advice."""

from svmqp.core import Cause
from svmqp.core.results.verification import (
    DecisionValueFailure,
    LabelChangeFailure,
    Measure,
    NullSpaceFailure,
    OptimalityFailure,
    OptimalityPassed,
    OptimalitySkipped,
    OptimalityUndecided,
    OptimalityWithoutReference,
    ProximityFailure,
    RefitAdvice,
    Remedy,
    RootMeanSquareFailure,
    StoppingRuleFailure,
    UndecidedReason,
)
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.messages.verification.phrases import (
    SMALL_MARGIN_EXPLANATION,
    format_distinct_pair,
    format_worst_rows,
    join_sentences,
)
from svmqp.render.numbers import format_exact, format_number

_UNDECIDED_REASON_PHRASES = {
    UndecidedReason.TIME_LIMIT: "the time limit has expired; increase time_limit",
    UndecidedReason.LARGE_GRAM_SHIFT: "rounding has made the Gram matrix indefinite, by too much for this C",
    UndecidedReason.ZERO_MARGIN: (
        "the optimum has w = 0 and no margin, so it defines no classifier; increase ν"
    ),
    UndecidedReason.WIDE_ENCLOSURE: "the proved bounds on the error are too wide",
}
_REMEDY_PHRASES = {
    Remedy.LOWER_C: "lower C",
    Remedy.TRAIN_LONGER: "train for longer",
    Remedy.RAISE_ITERATION_LIMIT: "raise the iteration limit",
    Remedy.USE_PRIMAL_CLASSIFIER: "train with -s 2, which solves the same problem",
    Remedy.USE_PRIMAL_REGRESSOR: "train with -s 11, which solves the same problem",
}
_SVMQP_SOLVERS_PHRASE = "svmqp's estimators or `svmqp solve`, which prove their optimum"


@format_message.register
def _format_passed(check: OptimalityPassed) -> str:
    return "The decision values are proved near an optimum's, and no stopping rule is violated."


@format_message.register
def _format_skipped(check: OptimalitySkipped) -> str:
    return "The multipliers are infeasible, so they cannot be optimal."


@format_message.register
def _format_without_reference(check: OptimalityWithoutReference) -> str:
    return "No check that is possible without an optimum has failed."


@format_message.register
def _format_undecided(check: OptimalityUndecided) -> str:
    return f"The distance from an optimum is undecided: {_describe_undecided_reason(check)}."


@format_text_figures.register
def _format_undecided_figures(check: OptimalityUndecided) -> dict[str, str]:
    return {"reason": _describe_undecided_reason(check)}


@format_message.register
def _format_stopping_rule_failure(check: StoppingRuleFailure) -> str:
    if check.is_bias_violation:
        error = format_number(check.figure)
        sentences = [f"A penalised bias must equal bias_scale² Σ coef, but differs from it by {error}."]
    else:
        sentences = [_describe_stopping_rule_violation(check), format_worst_rows(check.rows)]
    if check.has_null_space_component:
        sentences.append("w has a component orthogonal to the training data.")
    if check.has_small_margin:
        sentences.append(SMALL_MARGIN_EXPLANATION)
    return join_sentences(*sentences)


@format_message.register
def _format_decision_value_failure(check: DecisionValueFailure) -> str:
    error, within = format_distinct_pair(check.figure, check.limit)
    description = f"The decision values have a relative error of {error} (limit: within={within})."
    return _format_proximity_failure(check, description)


@format_message.register
def _format_root_mean_square_failure(check: RootMeanSquareFailure) -> str:
    error, limit = format_distinct_pair(check.figure, check.limit)
    description = (
        f"The decision values differ from the optimum's by {error} in root mean square (limit: {limit}, "
        f"which is within={format_exact(check.within)} times the scale of the optimum's residuals)."
    )
    return _format_proximity_failure(check, description)


@format_message.register
def _format_null_space_failure(check: NullSpaceFailure) -> str:
    norm, within = format_distinct_pair(check.figure, check.limit)
    description = (
        f"The component of w orthogonal to the training data has relative norm {norm} "
        f"(limit: within={within})."
    )
    return _format_proximity_failure(check, description)


@format_message.register
def _format_label_change_failure(check: LabelChangeFailure) -> str:
    description = (
        f"the predicted label differs from the optimum's for {check.changed_count:,} of {check.row_count:,} "
        f"rows ({check.figure:.1%}; limit: {check.limit:.0%})."
    )
    if check.satisfied_within is None:
        return _format_proximity_failure(check, _capitalize_sentence(description))
    within = format_exact(check.satisfied_within)
    return _format_proximity_failure(check, f"The decision values satisfy within={within}, but {description}")


@format_text_figures.register
def _format_failure_advice(check: OptimalityFailure) -> dict[str, str]:
    if check.advice is None:
        return {}
    return {"advice": _format_advice(check.advice)}


def _describe_undecided_reason(check: OptimalityUndecided) -> str:
    if check.reason == UndecidedReason.REFERENCE_SOLVE_STOPPED:
        return check.detail
    return _UNDECIDED_REASON_PHRASES[check.reason]


def _describe_stopping_rule_violation(check: StoppingRuleFailure) -> str:
    figure, limit = format_distinct_pair(check.figure, check.limit)
    match check.measure:
        case Measure.KKT_VIOLATION:
            violation = f"Row {check.rows[0]} violates its optimality (KKT) condition by {figure}"
        case Measure.HARD_CONSTRAINT_VIOLATION:
            violation = f"C = inf allows no slack, but row {check.rows[0]} needs a slack of {figure}"
        case Measure.OBJECTIVE_EXCESS:
            violation = f"The objective is {figure} above the optimum"
        case Measure.GRADIENT_NORM:
            violation = f"The gradient of the objective has norm {figure}"
        case _:
            raise ValueError(f"measure={check.measure!r} is not measured by any stopping rule")
    return f"{violation} (limit from tol and rounding: {limit})."


def _format_proximity_failure(check: ProximityFailure, description: str) -> str:
    return join_sentences(description, _explain_cause(check), format_worst_rows(check.rows))


def _explain_cause(check: ProximityFailure) -> str:
    if check.has_small_margin:
        return SMALL_MARGIN_EXPLANATION
    if check.has_no_multipliers:
        return "No multipliers that give this w satisfy the solver's stopping rule."
    if check.cause not in (Cause.TOLERANCE, Cause.PRECISION):
        return ""
    if not check.is_accuracy_promised:
        return "This solver promises no accuracy."
    if not check.is_rule_evaluated:
        return "The objective is within what tol and rounding allow; the stopping rule itself is undecided."
    if check.cause == Cause.PRECISION:
        return "Rounding to the solver's precision explains that."
    return "The solver's stopping rule holds here, so its tol is too loose for this problem."


def _format_advice(advice: RefitAdvice) -> str:
    if advice.remedy == Remedy.CHECK_INPUTS:
        return "Check that the data, parameters and tol are those of the fit."
    if advice.remedy == Remedy.AVOID_FLOAT32_OVERFLOW:
        return "The kernel values overflow float32, and the solver did not report it. Scale the features."
    if advice.remedy == Remedy.LOWER_COEF_STEP:
        return "Verify the unquantised model; if it passes, quantise it with a smaller coef_step."

    steps = []
    if advice.should_standardise:
        steps.append("standardise the features")
    if advice.remedy == Remedy.LOWER_TOL:
        steps.append(f"refit with tol = {format_number(advice.advised_tol, 6)} or less")
    elif advice.remedy is not None:
        steps.append(_REMEDY_PHRASES[advice.remedy])

    sentences = []
    if advice.iteration_cap:
        sentences.append(f"The solver may have stopped at {advice.iteration_cap}.")
    if steps:
        sentences.append(_capitalize_sentence(f"{' and '.join(steps)}."))
        sentences.append(f"If that is not enough, fit with {_SVMQP_SOLVERS_PHRASE}.")
    else:
        sentences.append(f"Fit with {_SVMQP_SOLVERS_PHRASE}.")
    return join_sentences(*sentences)


def _capitalize_sentence(sentence: str) -> str:
    """Unlike `str.capitalize`, preserve the case of the other letters, such as C."""
    return sentence[0].upper() + sentence[1:]
