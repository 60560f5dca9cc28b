"""The sentences of `svmqp.core.results.model_outputs`."""

from typing import Any

from svmqp.base.inputs import format_value
from svmqp.core import Status
from svmqp.core.results.model_outputs import (
    ClassScoreCheck,
    ClassScoreMismatch,
    DistantOutputs,
    OrderCheck,
    PredictionTimeout,
    ProbabilityContradictions,
    ReversedOutput,
    TargetCheck,
    TargetMismatch,
)
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.numbers import format_distinct, format_number, format_upper_bound

_PREDICTION_DIGITS = 6
_REVERSAL_SUBJECTS = {
    ReversedOutput.CALIBRATOR: "A calibrator reverses",
    ReversedOutput.PROBABILITIES: "The model's probabilities reverse",
    ReversedOutput.PREDICTIONS: "The model's predictions reverse",
    ReversedOutput.VALUES: "The model's final decision values reverse",
}


@format_message.register
def _format_prediction_timeout(result: PredictionTimeout) -> str:
    return "time_limit expired before the model had predicted all rows."


@format_message.register
def _format_distant_outputs(result: DistantOutputs) -> str:
    if result.status == Status.UNDECIDED:
        return (
            "The model's outputs differ from those of its coefficients, and are not proved near an optimum's."
        )
    if result.relative_error > result.within:
        return (
            f"After rounding, the model's decision values are up to "
            f"{format_upper_bound(100 * result.relative_error)}% from the optimum's "
            f"(limit: {format_number(100 * result.within)}%)."
        )
    return "After rounding, too many of the model's predictions differ from the optimum's."


@format_text_figures.register
def _format_distant_outputs_advice(result: DistantOutputs) -> dict[str, Any]:
    if result.status == Status.UNDECIDED:
        return {}
    return {"advice": "Standardise the features before training, or predict in float64."}


@format_message.register
def _format_order_check(result: OrderCheck) -> str:
    if result.reversed_output is None:
        return "No step after the SVM was found to reverse the order of its decision values."
    svm_name = result.svm_name or "the SVM"
    sentence = f"{_REVERSAL_SUBJECTS[result.reversed_output]} the order of {svm_name}"
    if result.label is not None:
        sentence += (
            f": the class {format_value(result.label)} becomes less likely as its decision value rises"
        )
    if result.status == Status.FAIL:
        return f"{sentence}. No fit to this data explains that."
    if result.is_timed_out:
        return f"{sentence}. time_limit expired before cross-validation showed whether a fit can do that."
    return f"{sentence}. That may be a fault or a fit to noise: held-out rows do not confirm the SVM's order."


@format_message.register
def _format_probability_contradictions(result: ProbabilityContradictions) -> str:
    counts = [f"{result.training.count:,} of {result.training.row_count:,} training rows"]
    if result.test is not None:
        counts.append(f"{result.test.count:,} of {result.test.row_count:,} test rows")
    return f"The most probable class is not the predicted label at {' and '.join(counts)}."


@format_message.register
def _format_target_check(result: TargetCheck) -> str:
    return "The model's predictions are the inverse target transformation of the SVM's values."


@format_message.register
def _format_target_mismatch(result: TargetMismatch) -> str:
    prediction = format_distinct(result.prediction, result.expected_prediction, _PREDICTION_DIGITS)
    expected = format_distinct(result.expected_prediction, result.prediction, _PREDICTION_DIGITS)
    row_name = "test row" if result.is_test else "row"
    return (
        "The model's predictions are not the inverse target transformation of the SVM's values: "
        f"{row_name} {result.rows[0]} gets {prediction}, and should get {expected}."
    )


@format_message.register
def _format_class_score_check(result: ClassScoreCheck) -> str:
    return "The model's class scores follow from the decision values of its binary SVMs."


@format_message.register
def _format_class_score_mismatch(result: ClassScoreMismatch) -> str:
    score = format_distinct(result.score, result.expected_score, _PREDICTION_DIGITS)
    expected = format_distinct(result.expected_score, result.score, _PREDICTION_DIGITS)
    row_name = "test row" if result.is_test else "row"
    return (
        "The model's class scores do not follow from the decision values of its binary SVMs: "
        f"{row_name} {result.rows[0]} gets {score} for the class {format_value(result.label)}, "
        f"and should get {expected}."
    )
