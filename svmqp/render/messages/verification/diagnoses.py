"""The sentences of the likely causes of a failure."""

from svmqp.core.results.verification import (
    BiasDiagnosis,
    EarlyStopDiagnosis,
    FeatureScalingDiagnosis,
    FeatureScalingMethod,
    Float32KernelDiagnosis,
    KernelDiagnosis,
    ParameterDiagnosis,
    RoundedDigitsDiagnosis,
    RowIndexing,
    RowIndexingDiagnosis,
    ScaleDiagnosis,
    SignCorrection,
    SignDiagnosis,
    VariantDiagnosis,
    Weighting,
    WeightingDiagnosis,
)
from svmqp.render.messages.findings import format_message
from svmqp.render.numbers import format_distinct, format_exact, format_number

_PARAMETER_SYMBOLS = {"C": "C", "epsilon": "ε", "nu": "ν", "gamma": "γ", "coef0": "coef0"}
_PARAMETER_DIGITS = 12
_FUNCTION_PHRASES = {"coef": "coef and the bias", "w": "w and the bias", "values": "the decision values"}
_SCALE_EFFECT_PHRASES = {
    "nu-svc": ", which divides them by the margin ρ",
    "one-class": ", so that Σ coef is ν times the total weight",
}
_ROW_INDEXING_PHRASES = {
    RowIndexing.POSITIVE_WEIGHT_ONLY: "count only the rows of positive weight",
    RowIndexing.ONE_TOO_HIGH: "are one too high, as if counted from 1",
    RowIndexing.ONE_TOO_LOW: "are one too low",
    RowIndexing.ASCENDING_LABELS: "count the rows sorted by class",
    RowIndexing.DESCENDING_LABELS: "count the rows sorted by class, the larger label first",
}
_WEIGHTING_PHRASES = {
    Weighting.UNWEIGHTED: "without the weights, as if they were ignored",
    Weighting.BINARY: "with every positive weight replaced by 1",
    Weighting.BALANCED: "with balanced class weights",
}
_FEATURE_SCALING_PHRASES = {
    FeatureScalingMethod.STANDARDISED: "standardised",
    FeatureScalingMethod.SAMPLE_STANDARDISED: "standardised with the sample standard deviation",
    FeatureScalingMethod.UNIT_VARIANCE: "divided by their standard deviation",
    FeatureScalingMethod.MAX_ABS: "divided by their largest magnitude",
    FeatureScalingMethod.ZERO_TO_ONE: "scaled to [0, 1]",
    FeatureScalingMethod.MINUS_ONE_TO_ONE: "scaled to [−1, 1]",
}


@format_message.register
def _format_sign_diagnosis(diagnosis: SignDiagnosis) -> str:
    match diagnosis.correction:
        case SignCorrection.NEGATE_FUNCTION:
            correction = f"with the signs of {_FUNCTION_PHRASES[diagnosis.vector_name]} flipped"
            if diagnosis.is_classification:
                correction += ": f > 0 must mean the larger label"
        case SignCorrection.NEGATE_BIAS:
            correction = "with the sign of the bias flipped: f adds the bias, whereas LIBSVM subtracts rho"
        case SignCorrection.NEGATE_VECTOR if diagnosis.vector_name == "values":
            correction = "with the sign of w flipped"
        case SignCorrection.NEGATE_VECTOR:
            correction = f"with the sign of {diagnosis.vector_name} flipped"
        case SignCorrection.MULTIPLY_BY_LABELS if diagnosis.vector_name == "values":
            correction = "once the values are multiplied by the labels: they must be f, not y·f"
        case SignCorrection.MULTIPLY_BY_LABELS:
            correction = "once coef is multiplied by the labels: coef is y·α, not α"
    return f"The answer is optimal {correction}."


@format_message.register
def _format_scale_diagnosis(diagnosis: ScaleDiagnosis) -> str:
    subject = _FUNCTION_PHRASES[diagnosis.vector_name]
    effect = _SCALE_EFFECT_PHRASES.get(diagnosis.formulation, "")
    return f"The answer is optimal with {subject} multiplied by {format_exact(diagnosis.scale)}{effect}."


@format_message.register
def _format_bias_diagnosis(diagnosis: BiasDiagnosis) -> str:
    lower, upper = diagnosis.printed_interval
    expected = format_exact(lower)
    if lower != upper:
        expected = f"in [{expected}, {format_exact(upper)}]"
    bias = format_exact(diagnosis.bias)
    if not diagnosis.is_bias_inferred:
        bias = format_distinct(diagnosis.bias, diagnosis.corrected_bias)
    return f"Only the bias is wrong: it is {bias} and should be {expected}."


@format_message.register
def _format_row_indexing_diagnosis(diagnosis: RowIndexingDiagnosis) -> str:
    subject = "decision values" if diagnosis.vector_name == "values" else "coefficients"
    indexing = _ROW_INDEXING_PHRASES[diagnosis.indexing]
    return f"The {subject} are optimal but are assigned to the wrong rows: their indices {indexing}."


@format_message.register
def _format_weighting_diagnosis(diagnosis: WeightingDiagnosis) -> str:
    return f"The answer is optimal {_WEIGHTING_PHRASES[diagnosis.weighting]}."


@format_message.register
def _format_parameter_diagnosis(diagnosis: ParameterDiagnosis) -> str:
    fitted = format_exact(diagnosis.fitted_value)
    declared = format_number(diagnosis.declared_value, _PARAMETER_DIGITS)
    change = f"{_PARAMETER_SYMBOLS[diagnosis.parameter]} = {fitted}, not {declared}"
    if diagnosis.within is None:
        return f"The answer is optimal for {change}."
    return (
        f"The solver's stopping rule holds for {change}. With that value the answer passes at "
        f"within={format_exact(diagnosis.within)}, because its tol is loose."
    )


@format_message.register
def _format_variant_diagnosis(diagnosis: VariantDiagnosis) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in diagnosis.changes.items())
    sentence = f"The answer is optimal with {arguments}"
    if diagnosis.discarded_bias:
        sentence += f", and with 0 for its bias of {format_number(diagnosis.discarded_bias)}"
    if diagnosis.lacks_equality:
        sentence += ": the equality Σ coef = 0 is missing from its dual"
    return f"{sentence}."


@format_message.register
def _format_kernel_diagnosis(diagnosis: KernelDiagnosis) -> str:
    return f"The answer is optimal for another kernel: {diagnosis.kernel!r}."


@format_message.register
def _format_feature_scaling_diagnosis(diagnosis: FeatureScalingDiagnosis) -> str:
    scaling = _FEATURE_SCALING_PHRASES[diagnosis.method]
    if diagnosis.is_converted:
        return (
            f"The answer is the optimum for the features {scaling}, converted back to raw units. "
            "Scaling changes the problem: pass the data that the solver received, and its w and bias."
        )
    return f"The answer is optimal for the features {scaling}: pass the data that the solver received."


@format_message.register
def _format_float32_kernel_diagnosis(diagnosis: Float32KernelDiagnosis) -> str:
    if diagnosis.precision is None:
        return "The answer is optimal for the kernel rounded to float32, as LIBSVM caches it."
    return f"The answer passes with precision={diagnosis.precision!r}, for a kernel rounded to float32."


@format_message.register
def _format_rounded_digits_diagnosis(diagnosis: RoundedDigitsDiagnosis) -> str:
    return (
        f"The answer is optimal except for being rounded to {diagnosis.digit_count} digits: write it with 17."
    )


@format_message.register
def _format_early_stop_diagnosis(diagnosis: EarlyStopDiagnosis) -> str:
    achieved = format_exact(diagnosis.achieved_tol)
    declared = format_exact(diagnosis.declared_tol)
    return f"The answer passes at tol = {achieved}, not {declared}, as if the solver had stopped early."
