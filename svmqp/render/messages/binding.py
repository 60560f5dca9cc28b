"""The sentences about reading a model and binding it to its training data."""

from svmqp.base.inputs import format_value
from svmqp.core.results.binding import (
    ExportNote,
    FailureHint,
    KernelMismatch,
    ModelFileSummary,
    ShiftedSupportIndices,
    ToolLimitation,
)
from svmqp.render.messages.findings import format_message
from svmqp.render.numbers import format_count, format_number, format_upper_bound

_UNTESTED_SENTENCE = "Whether that caused this failure was not tested."
_SCHEME_PHRASES = {
    "ovr": "one-vs-rest, as LinearSVC stores them",
    "ovo": "one-vs-one, as SVC stores them",
}
_HINT_MESSAGES: dict[FailureHint | ToolLimitation, str] = {
    FailureHint.IGNORED_CLASS_WEIGHTS: (
        "scikit-learn's NuSVC accepts class_weight and ignores it. Pass the weights to fit as "
        "sample_weight, or give class_weight=None here to verify against the unweighted problem."
    ),
    FailureHint.NO_SAMPLE_WEIGHTS: (
        "The model was verified without sample weights; if it was fitted with some, give sample_weight."
    ),
    FailureHint.NO_CLASS_WEIGHTS: (
        "The file holds no class weights; if the model was trained with some, give class_weight "
        "(--class-weight)."
    ),
    FailureHint.NO_STORED_ROWS: (
        "The model stores no training rows, so check that X is the data it was trained on."
    ),
    FailureHint.EXTRA_ROWS: (
        "None of the worst rows is a support vector: check that X holds only the training rows."
    ),
    FailureHint.DIFFERENT_ROW_COUNT: (
        "The required sum of the multipliers grows with the number of rows: check that X holds exactly "
        "the training rows."
    ),
    ToolLimitation.LIBLINEAR_UNREGULARIZED_BIAS: (
        "The file does not record -R; if the model was trained with -R, give bias (--bias) as 'free'."
    ),
    ToolLimitation.SVMLIGHT_ZERO_THRESHOLD: (
        "The file records neither -b 0 nor -z p. If the model was trained with -b 0, give bias (--bias) as "
        "'none'. svmqp cannot verify a ranking model (-z p)."
    ),
    ToolLimitation.OPENCV_NU_SVR_BOUND: (
        "OpenCV's nu-SVR bounds its coefficients by 1 instead of C, so it is correct only for C = 1. "
        f"{_UNTESTED_SENTENCE}"
    ),
    ToolLimitation.OPENCV_ONE_CLASS_FRACTION: (
        "OpenCV's one-class SVM can be wrong when the fractional part of ν·n is ½ or more. "
        f"{_UNTESTED_SENTENCE}"
    ),
}


def format_hint(hint: FailureHint | ToolLimitation) -> str:
    """Return the advice that belongs to `hint`."""
    return _HINT_MESSAGES[hint]


@format_message.register
def _format_kernel_mismatch(result: KernelMismatch) -> str:
    return (
        f"The model predicts with the kernel {result.model_kernel}, "
        f"but the problem has {result.problem_kernel}."
    )


@format_message.register
def _format_shifted_support_indices(result: ShiftedSupportIndices) -> str:
    return (
        "support_ indexes only the rows of positive weight, so X[support_] gives the wrong rows. "
        "The indices were mapped to the rows of X before the model was verified."
    )


@format_message.register
def _format_export_note(result: ExportNote) -> str:
    sentences = []
    if result.inferred_scheme is not None:
        sentences.append(
            f"The 3 rows of w were read as {_SCHEME_PHRASES[result.inferred_scheme]}: under the other "
            "scheme, one has a larger loss than f = 0. To state the scheme, give the key multi_class."
        )
    if result.scales_features:
        sentences.append("The features were scaled as the model records.")
    if result.scales_targets:
        sentences.append(
            "The targets were scaled as the model records; epsilon and f are in the scaled units."
        )
    if result.unknown_keys:
        sentences.append(f"These keys were not used: {format_value(list(result.unknown_keys))}.")
    return " ".join(sentences)


@format_message.register
def _format_model_file_summary(result: ModelFileSummary) -> str:
    sentences = [f"Read as a model of {result.tool}."]
    if result.support_vector_count is not None:
        vectors = format_count(result.support_vector_count, "support vector")
        precision = ""
        if result.match_error:
            precision = f", with a relative error of up to {format_upper_bound(result.match_error, 1)}"
        sentences.append(f"Matched {vectors} to rows of the data{precision}.")
    if result.default_tol is not None:
        tol = format_number(result.default_tol, 6)
        sentences.append(f"The file holds no tolerance, so the default of {tol} applies (tol, --tol).")
    return " ".join(sentences)
