"""The sentences of `svmqp.core.results.deployed`."""

from typing import Any

from svmqp.base.inputs import format_value
from svmqp.core import Status
from svmqp.core.results.deployed import (
    DeployedCheck,
    DeployedCrash,
    DeployedTimeout,
    DeployedViolation,
    DifferingRow,
    LabelEncoding,
    MissingModelOutputs,
    PortDiagnosis,
    PortFault,
    UnusableDeployedOutputs,
    ValueKind,
)
from svmqp.render.escaping import truncate_text
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.numbers import format_count, format_distinct, format_fraction, format_number

_MAX_ERROR_LENGTH = 200
_MAX_NAMED_ROWS = 8
_VALUE_DIGITS = 4
_VALUE_NOUNS = {
    ValueKind.PREDICTIONS: "predictions",
    ValueKind.DECISION_VALUES: "decision values",
    ValueKind.PAIRWISE_VALUES: "pairwise decision values",
    ValueKind.CLASS_SCORES: "class scores",
    ValueKind.PROBABILITIES: "probabilities",
}
_LABEL_NOUNS = {
    LabelEncoding.LABELS: "labels",
    LabelEncoding.INDICES: "labels (read as class indices from 0)",
    LabelEncoding.ONE_BASED_INDICES: "labels (read as class indices from 1)",
    LabelEncoding.SIGNS: "labels (read as −1 and +1 for the two classes)",
}
# For each fault: its name, the variant of the model that has it, and the advice.
_FAULT_TEXTS = {
    PortFault.SWAPPED_LABELS: (
        "swapped labels",
        "The labels are swapped: the model with {label_changes}",
        "Check the port's order of the classes, and which class a positive decision value means.",
    ),
    PortFault.NEGATED_VALUES: (
        "a swapped sign",
        "The sign is swapped: the model with −f in place of f",
        "Negate the port's values. A pairwise value is positive for the first class of its pair.",
    ),
    PortFault.NEGATED_COEFFICIENTS: (
        "coefficients with a swapped sign",
        "The sign of the coefficients is swapped: the model with −w·φ(x) + b",
        "Negate the port's coefficients.",
    ),
    PortFault.SUBTRACTED_BIAS: (
        "a subtracted bias",
        "The bias is subtracted instead of added: the model with w·φ(x) − b",
        "Reverse the sign of the bias in the port. LIBSVM's rho is −b, and scikit-learn's intercept_ is b.",
    ),
    PortFault.MISSING_BIAS: (
        "a missing bias",
        "The bias is missing: the model with b = 0",
        "Add the bias (intercept) in the port.",
    ),
    PortFault.MISSING_FEATURE_SCALING: (
        "missing feature scaling",
        "The feature scaling is missing: the model applied to unscaled rows",
        "Apply the same scaling in the port, with the statistics of the training data.",
    ),
    PortFault.MISSING_TARGET_SCALING: (
        "missing target scaling",
        "The inverse scaling of the targets is missing: the model without it",
        "Convert the port's predictions back to the units of y.",
    ),
    PortFault.FLOAT32: (
        "float32 rounding",
        "The port rounds to float32: the model with float32 numbers",
        "Deploy in float64, or standardise the features in float64 and train again.",
    ),
}


@format_message.register
def _format_deployed_check(result: DeployedCheck) -> str:
    outputs = f"The deployed {_describe_outputs(result)}"
    if result.status == Status.FAIL:
        sentences = [f"{outputs} differ from the model's at {_describe_differing_counts(result)}."]
    else:
        row_sets = [format_count(count, f"{name} row") for name, count in result.row_counts.items()]
        verb = "agree with" if result.status == Status.PASS else "round to"
        sentences = [f"{outputs} {verb} the model's on {' and '.join(row_sets)}."]
        if result.changed_count:
            sentences.append(
                f"Within the limit, the label differs at {format_count(result.changed_count, 'row')}."
            )
    if result.violation is not None:
        sentences.append(_describe_violation(result))
    if result.tie_count:
        sentences.append(
            f"At {format_count(result.tie_count, 'row')} they choose another of the tied classes."
        )
    if result.differing_rows:
        sentences += [_describe_row(result.differing_rows[0]), _list_other_rows(result)]
    if result.omits_test_rows:
        sentences.append("They do not cover X_test.")
    return " ".join(filter(None, sentences))


def _describe_outputs(result: DeployedCheck) -> str:
    nouns = []
    if result.label_encoding is not None:
        nouns.append(_LABEL_NOUNS[result.label_encoding])
    if result.value_kind is not None:
        nouns.append(_VALUE_NOUNS[result.value_kind])
    return " and ".join(nouns)


def _describe_differing_counts(result: DeployedCheck) -> str:
    return " and ".join(
        f"{count:,} of {format_count(result.row_counts[name], f'{name} row')}"
        for name, count in result.differing_counts.items()
    )


def _describe_violation(result: DeployedCheck) -> str:
    figure = result.figure
    match result.violation:
        case DeployedViolation.INVALID_OUTPUT:
            count = format_count(result.invalid_count, "row")
            return f"The output is NaN, infinite or no label of the model at {count}."
        case DeployedViolation.LABEL_COUNT:
            return f"Labels that differ: {format_number(figure)} (limit: {format_number(result.limit)})."
        case DeployedViolation.DISTANT_LABEL:
            return f"Rows with another label that are not near the boundary: {format_number(figure)}."
        case DeployedViolation.RMS_ERROR:
            return (
                f"The root mean square difference is {format_number(figure)} "
                f"(limit: {format_number(result.limit)})."
            )
    error = (
        f"a relative difference of {format_fraction(figure)} (limit: within={format_number(result.limit)})"
    )
    if result.violation is DeployedViolation.TOO_FEW_DIGITS:
        return f"But they are printed with too few digits to rule out {error}; print more digits."
    return f"The values reach {error}."


def _describe_row(row: DifferingRow) -> str:
    name = f"{row.row_set.capitalize()} row {row.row}"
    if row.value is not None and row.deployed_value is not None:
        deployed_value = format_distinct(row.deployed_value, row.value, _VALUE_DIGITS)
        value = format_distinct(row.value, row.deployed_value, _VALUE_DIGITS)
        if row.label == row.deployed_label or row.deployed_label is None:
            return f"{name} gets {deployed_value}, and the model gives {value}."
        return (
            f"{name} gets {format_value(row.deployed_label)} with the value {deployed_value}, and the model "
            f"gives {format_value(row.label)} with {value}."
        )
    return f"{name} gets {format_value(row.deployed_label)}, and the model gives {format_value(row.label)}."


def _list_other_rows(result: DeployedCheck) -> str:
    row_set = result.differing_rows[0].row_set
    names = [str(row) for row in result.rows[1:_MAX_NAMED_ROWS]]
    if not names:
        return ""
    remaining_count = result.differing_counts[row_set] - len(names) - 1
    remainder = f" and {remaining_count:,} more" if remaining_count else ""
    return f"Other {row_set} rows: {', '.join(names)}{remainder}."


@format_message.register
def _format_deployed_crash(result: DeployedCrash) -> str:
    error_message = truncate_text(result.error_message, _MAX_ERROR_LENGTH)
    return f"The deployed function raised {result.error_type}: {error_message}"


@format_text_figures.register
def _format_crash_advice(result: DeployedCrash) -> dict[str, Any]:
    return {"advice": "The function must accept all rows in the type of X, or one row as an array."}


@format_message.register
def _format_unusable_outputs(result: UnusableDeployedOutputs) -> str:
    return f"The deployed output {result.error_message}."


@format_message.register
def _format_deployed_timeout(result: DeployedTimeout) -> str:
    return "The deployed outputs were not compared within time_limit. Increase time_limit."


@format_message.register
def _format_missing_model_outputs(result: MissingModelOutputs) -> str:
    error_message = truncate_text(result.error_message, _MAX_ERROR_LENGTH)
    return f"The deployed outputs were not compared: the model raised {result.error_type}: {error_message}"


@format_message.register
def _format_port_diagnosis(result: PortDiagnosis) -> str:
    label_changes = ", ".join(
        f"{format_value(new)} for {format_value(old)}" for old, new in result.label_pairs
    )
    variant = _FAULT_TEXTS[result.fault][1].format(label_changes=label_changes)
    if result.is_statistical:
        return f"{variant} has differences of the same size. They vary with the order of operations."
    sentences = [f"{variant} reproduces the deployed outputs."]
    if result.alternatives:
        names = ", ".join(_FAULT_TEXTS[fault][0] for fault in result.alternatives)
        sentences.append(f"These outputs are explained equally well by: {names}.")
    if result.is_constant:
        sentences.append(
            "They are one label at every row, which other faults also give; compare decision values."
        )
    return " ".join(sentences)


@format_text_figures.register
def _format_port_advice(result: PortDiagnosis) -> dict[str, Any]:
    return {"advice": _FAULT_TEXTS[result.fault][2]}


def format_deployed_summary(check_message: str, check_status: Status, model_status: Status) -> str:
    """Return the summary of a model whose deployed outputs have a worse status than the model itself."""
    if model_status != Status.PASS:
        return f"The model cannot be proved right or wrong, and its deployment fails. {check_message}"
    if check_status == Status.FAIL:
        return f"The model is near an optimum, but its deployment fails. {check_message}"
    return f"The model is near an optimum, but its deployment is undecided. {check_message}"
