"""The sentences that explain the result of one property on one call of a solver."""

from functools import singledispatch

import svmqp.render.messages.verification  # noqa: F401 (registers the checks that the reasons quote)
from svmqp.core.results.suite import reasons
from svmqp.core.results.suite.call import PropertyResult
from svmqp.core.results.suite.reasons import FailureReason, PredictionInput, SkipCode, SkipReason
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.verification.summary import format_summary
from svmqp.render.numbers import format_count, format_exact, format_number

_PREDICTION_DIGITS = 9
_SKIP_TEXTS = {
    SkipCode.INDEFINITE_KERNEL: (
        "the kernel is indefinite, so only feasibility and stationarity can be checked"
    ),
    SkipCode.INDEFINITE_KERNEL_REFUSED: "the kernel is indefinite, which a solver may refuse",
    SkipCode.ZERO_WEIGHT_CLASS_REFUSED: "a class has weight 0, which a solver may refuse",
    SkipCode.ZERO_MARGIN: "the optimum has w = 0 and no margin, so it defines no classifier",
    SkipCode.PROOF_INCONCLUSIVE: "the proof could not decide whether the error is within the limit",
    SkipCode.FEASIBILITY_INCONCLUSIVE: "the problem lies on the boundary of feasibility",
    SkipCode.NO_LABEL_PROVED: "no label is proved on this problem",
    SkipCode.OUT_OF_MEMORY: "the solver needs too much memory for a problem this large",
    SkipCode.SHORTENED_TIMEOUT: "no answer came within a timeout that was shortened after earlier hangs",
    SkipCode.SOLVER_TOO_SLOW: "the solver is too slow for a problem this large; increase timeout",
    SkipCode.ROW_LIMIT_EXCEEDED: "the problem has more rows than max_rows",
    SkipCode.NO_DERIVED_PROBLEM: "no such problem could be derived",
    SkipCode.FIRST_ANSWER_UNPROVED: "the first answer was not proved correct",
    SkipCode.ANSWER_UNDECIDED: "the answer was proved neither correct nor wrong",
    SkipCode.NOT_APPLICABLE: "nothing that the solver declares or returns allows this check",
    SkipCode.NOT_REACHED: "the run ended before it reached a case for this",
}
_LIFE_CYCLE_STEPS = {
    "refit": "a second fit of the same object",
    "warm-start": "a warm start",
    "pickle": "pickling",
}
_ROW_NOUNS = {
    PredictionInput.TRAINING_ROWS: "row",
    PredictionInput.NEW_POINTS: "new point",
    PredictionInput.SINGLE_ROW: "a batch that holds only row",
}


@format_message.register
def format_property_result(result: PropertyResult) -> str:
    if result.skip_reason is not None:
        return format_skip_reason(result.skip_reason)
    if result.failure_reason is None:
        return ""
    message = format_failure_reason(result.failure_reason)
    if result.subproblem_name is not None:
        message = f"In {result.subproblem_name}: {message}"
    if result.life_cycle is not None:
        message = f"After {_LIFE_CYCLE_STEPS[result.life_cycle]}: {message}"
    return message


def format_skip_reason(reason: SkipReason) -> str:
    """Return a clause that can follow "Not checked: ", in lower case and without a full stop."""
    match reason:
        case reasons.CaseGenerationFailure():
            return f"no such problem could be generated: {reason.error}"
        case reasons.UnsupportedCase():
            return reason.unsupported_reason
        case reasons.SkippedVerification():
            sentence = format_message(reason.check)
            return sentence[0].lower() + sentence[1:].rstrip(".")
    return _SKIP_TEXTS[reason]


@singledispatch
def format_failure_reason(reason: FailureReason) -> str:
    raise NotImplementedError(f"no message is registered for {type(reason).__name__}")


@format_failure_reason.register
def _format_failed_verification(reason: reasons.FailedVerification) -> str:
    return format_message(reason.check)


@format_failure_reason.register
def _format_inaccurate_values(reason: reasons.InaccurateValues) -> str:
    return format_summary(reason.checks, reason.metrics)


@format_failure_reason.register
def _format_inconsistent_model(reason: reasons.InconsistentModel) -> str:
    return reason.adapter_message


@format_failure_reason.register
def _format_infeasible_problem(reason: reasons.InfeasibleProblemAnswered) -> str:
    if reason.has_only_labels:
        return "The problem is proved to have no solution, but the solver returned labels."
    return "The problem is proved to have no solution, but the solver returned one."


@format_failure_reason.register
def _format_missing_answer(reason: reasons.NoAnswerReturned) -> str:
    text = reason.client_message.rstrip(".")
    if reason.is_refusal:
        return f"The solver refused a problem that it declared: {text}."
    return f"{text[:1].upper()}{text[1:]}."


@format_failure_reason.register
def _format_easy_problem(reason: reasons.EasyProblemUnconverged) -> str:
    underlying_message = format_failure_reason(reason.underlying_reason)
    return f"The solver gave up on a problem that textbook SMO solves in a few steps. {underlying_message}"


@format_failure_reason.register
def _format_small_margin(reason: reasons.MarginBelowAccuracy) -> str:
    underlying_message = format_failure_reason(reason.underlying_reason)
    return f"{underlying_message} The optimum's margin ρ is below the solver's accuracy."


@format_failure_reason.register
def _format_outside_band(reason: reasons.OutsideErrorBand) -> str:
    underlying_message = format_failure_reason(reason.underlying_reason)
    return f"{underlying_message} The error is larger than tol={format_number(reason.tol, 6)} can explain."


@format_failure_reason.register
def _format_within_band(reason: reasons.WithinErrorBand) -> str:
    underlying_message = format_failure_reason(reason.underlying_reason)
    return (
        f"{underlying_message} A solver that keeps its promise may have an error this large on this problem."
    )


@format_failure_reason.register
def _format_prediction_mismatch(reason: reasons.PredictionMismatch) -> str:
    output = "label" if reason.is_label else "value"
    return (
        f"The solver predicts the {output} {format_number(reason.predicted, _PREDICTION_DIGITS)} for "
        f"{_ROW_NOUNS[reason.prediction_input]} {format_number(reason.row)}, where its own model has the "
        f"decision value {format_number(reason.decision_value, _PREDICTION_DIGITS)}."
    )


@format_failure_reason.register
def _format_label_mismatch(reason: reasons.LabelMismatch) -> str:
    reference = "the optimum" if reason.is_compared_with_optimum else "its own decision functions"
    return (
        f"The solver disagrees with {reference} on {format_count(reason.mismatch_count, 'label')}: "
        f"{_ROW_NOUNS[reason.prediction_input]} {format_number(reason.row)} gets "
        f"{format_exact(reason.predicted)}, and should get {reason.expected}."
    )
