"""The sentences of `svmqp.core.results.models`, and the summaries of `verify_model`."""

from typing import Any

from svmqp.base.inputs import format_value
from svmqp.core import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.models import (
    DecisionValueCheck,
    DecisionValueMismatch,
    ExcessiveClassChanges,
    ForeignSupportVectors,
    ModelLabelCheck,
    PredictionCrash,
    RowCoverage,
    SkippedClassPairs,
    UndecidedClassLabels,
    UnusedSVM,
    UnweightedSVMs,
)
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.numbers import format_count, format_distinct, format_number

_MAX_ERROR_LENGTH = 200
_VALUE_DIGITS = 6
_DECISION_RULES = {
    "ovo": "the one-vs-one votes",
    "ovr": "the largest decision value",
    "single": "the sign of f",
}
# What the failure of each check means for the model, by the id of the check.
_FAULT_PHRASES = {
    "decision-values": "its decision values do not follow from its coefficients",
    "labels": "its labels do not follow from its decision values",
    "kernel": "it predicts with another kernel",
    "classes": "it has support vectors of another class",
    "outputs": "rounding moves its outputs too far from the optimum's",
    "class-scores": "its class scores do not follow from its decision values",
    "targets": "its predictions do not follow from the SVM's values",
    "order": "a later step reverses the order of the decision values",
    "probabilities": "it cannot compute its probabilities",
    "optimality": "too many of its labels differ from the optimum's",
}


def format_model_result(result: CheckResult, coefficient_status: Status) -> str:
    """Return the summary of a model that has a check with a worse status than that of its coefficients."""
    if result.status == Status.UNDECIDED:
        return f"The model cannot be proved right or wrong. {format_message(result)}"
    if coefficient_status == Status.PASS:
        return f"The model's coefficients are near an optimum's, but {_FAULT_PHRASES[result.id]}."
    return f"The model is wrong: {_FAULT_PHRASES[result.id]}."


def format_ensemble_impact(sentence: str) -> str:
    """Qualify a sentence about changed predictions, whose numbers are those of an ensemble's worst member."""
    return f"For its worst SVM, {sentence[0].lower()}{sentence[1:]}"


def format_wrapper_note(wrapper_name: str) -> str:
    step_name = f"the {wrapper_name}" if wrapper_name else "a later step"
    return f"The optimum is compared with the SVM's own outputs, before {step_name} acts on them."


def _format_coverage(coverage: RowCoverage) -> str:
    if not coverage.test_count:
        return _format_row_set(coverage, is_test=False)
    return f"{_format_row_set(coverage, is_test=False)} and {_format_row_set(coverage, is_test=True)}"


def _format_row_set(coverage: RowCoverage, *, is_test: bool) -> str:
    if is_test:
        return f"all {coverage.test_count:,} test rows"
    if coverage.checked_count == coverage.total_count:
        return f"all {coverage.total_count:,} rows"
    return f"a sample of {coverage.checked_count:,} of the {coverage.total_count:,} rows"


def _format_row(row: int, *, is_test: bool) -> str:
    return f"test row {row}" if is_test else f"row {row}"


def _format_value_source(result: DecisionValueCheck) -> str:
    if result.is_file:
        return "The decision values of the stored vectors"
    return "The model's own decision values"


@format_message.register
def _format_prediction_crash(result: PredictionCrash) -> str:
    error_message = result.error_message[:_MAX_ERROR_LENGTH]
    rows_name = "the test rows" if result.is_test else "its training rows"
    return f"The model cannot predict {rows_name}: {result.error_type}: {error_message}"


@format_message.register
def _format_decision_value_check(result: DecisionValueCheck) -> str:
    coverage_text = _format_coverage(result.coverage)
    return f"{_format_value_source(result)} agree with the verified coefficients on {coverage_text}."


@format_message.register
def _format_decision_value_mismatch(result: DecisionValueMismatch) -> str:
    model_value = format_distinct(result.model_value, result.expected_value, _VALUE_DIGITS)
    expected_value = format_distinct(result.expected_value, result.model_value, _VALUE_DIGITS)
    message = (
        f"{_format_value_source(result)} differ from those of the verified coefficients (checked on "
        f"{_format_coverage(result.coverage)}): {_format_row(result.rows[0], is_test=result.is_test)} has "
        f"{model_value}, and the coefficients give {expected_value}."
    )
    if result.cause == Cause.PRECISION:
        return f"{message} The difference is due to rounding; standardise the features before training."
    return message


@format_message.register
def _format_model_label_check(result: ModelLabelCheck) -> str:
    decision_rule = _DECISION_RULES[result.scheme]
    difference = result.difference
    if difference is None:
        return f"The model's labels follow {decision_rule} on {_format_coverage(result.coverage)}."
    rows_text = f"{difference.count:,} of {_format_row_set(result.coverage, is_test=difference.is_test)}"
    example = (
        f"{_format_row(difference.rows[0], is_test=difference.is_test)} gets "
        f"{format_value(difference.model_labels[0])}, "
        f"and should get {format_value(difference.expected_label)}"
    )
    if result.status == Status.PASS:
        return (
            f"The model's labels follow {decision_rule}, except that rounding changes {rows_text}: {example}."
        )
    return f"The model's labels differ from {decision_rule} at {rows_text}: {example}."


@format_message.register
def _format_foreign_support_vectors(result: ForeignSupportVectors) -> str:
    return (
        f"Row {result.rows[0]} is a support vector of {result.subproblem_name}, but its label in y is "
        "neither class. Either the model was not trained on this y, or it assigns its support vectors to the "
        "wrong classes."
    )


@format_message.register
def _format_excessive_class_changes(result: ExcessiveClassChanges) -> str:
    return (
        f"Each problem's decision values are near its optimum's, but {result.changed_count:,} of "
        f"{result.row_count:,} labels ({format_number(100 * result.changed_fraction)}%) differ "
        f"from the optimum's (limit: {format_number(100 * result.max_fraction)}%), because those rows are "
        "close to a tie."
    )


@format_message.register
def _format_undecided_class_labels(result: UndecidedClassLabels) -> str:
    return (
        f"Each problem's decision values are near its optimum's, but {result.undecided_count:,} of "
        f"{result.row_count:,} labels are so close to a tie that they are not proved equal to the optimum's."
    )


@format_text_figures.register
def _format_class_change_advice(result: ExcessiveClassChanges) -> dict[str, Any]:
    return {"advice": "Refit with a smaller tol."}


@format_message.register
def _format_skipped_class_pairs(result: SkippedClassPairs) -> str:
    return (
        f"Not verified: {format_count(result.skipped_pair_count, 'pair')} with a class of weight 0. "
        "Such a pair defines no problem, and that class must never be predicted."
    )


@format_message.register
def _format_unweighted_svms(result: UnweightedSVMs) -> str:
    return "In the fit, sample_weight reached only other steps, so each SVM was verified without weights."


@format_message.register
def _format_unused_svm(result: UnusedSVM) -> str:
    return f"{result.path} takes no part in predict, so it was not verified. Use svmqp.watch() to include it."
