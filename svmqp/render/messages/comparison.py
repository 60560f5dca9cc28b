"""The sentences of `svmqp.core.results.comparison`, and the summaries of `compare` and `crosscheck`."""

import math
from collections.abc import Sequence

from svmqp.core import Cause, Report, Status
from svmqp.core.results.comparison import (
    CrosscheckOutcome,
    DifferentProblems,
    DifferentSubproblems,
    DifferentTrainingRows,
    HarmlessDifference,
    InfeasibilityCheck,
    MissingAnswer,
    ModelDifference,
    NonUniqueDifference,
    NonUniqueVariable,
    ObjectiveBracket,
    ObjectiveGapCheck,
    PrimalWeightVectorCheck,
    RoundingLimitReached,
    SolverStatus,
    TimeLimitReached,
    UnprovedDifference,
    ValueAgreement,
    ZeroMarginCheck,
)
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.verification.summary import format_changed_labels
from svmqp.render.numbers import format_number, format_upper_bound

_OBJECTIVE_DIGITS = 9
_CVXPY_STATUS_NAMES = {"user_limit": "limit reached", "optimal_inaccurate": "inaccurate", None: "no answer"}
_FAILURE_PHRASES = {
    Cause.WRONG: "is wrong",
    Cause.UNCONVERGED: "did not converge",
    Cause.TOLERANCE: "met a tolerance that is too loose for this problem",
    Cause.PRECISION: "is inaccurate because of rounding",
    None: "is undecided",
}
_LIMIT_PHRASES = {
    TimeLimitReached: "it exceeded its share of time_limit",
    RoundingLimitReached: "float64 multipliers cannot express the optimum's f",
}
_NON_UNIQUENESS_REASONS = {
    NonUniqueVariable.BIAS: "the optimal biases form an interval",
    NonUniqueVariable.MULTIPLIERS: "they give the same w",
}


def format_compare_summary(parts: Sequence[Report], differences: Sequence[ModelDifference]) -> str:
    """Return the summary of `compare`, whose models have the reports `parts`."""
    is_same_problem = all(difference.is_same_problem for difference in differences)
    if any(part.status != Status.PASS for part in parts):
        return "; ".join(_format_model_outcome(part, is_same_problem) for part in parts) + "."
    if not is_same_problem:
        return "Every model is right, but they do not all solve the same problem."
    largest_difference = max(difference.value_difference or 0.0 for difference in differences)
    return (
        "Every model is right, and their decision values differ by at most "
        f"{format_upper_bound(largest_difference, 3)}."
    )


def _format_model_outcome(part: Report, is_same_problem: bool) -> str:
    clause = f"{part.subject} {_format_model_status(part)}"
    if not is_same_problem:
        clause += " for its own problem"
    changed_count = part.figures.get("test_changed")
    if changed_count:
        clause += f" ({format_changed_labels(changed_count, part.figures['test_rows'], True)})"
    return clause


def _format_model_status(part: Report) -> str:
    if part.status == Status.PASS:
        return "is right"
    if part.status == Status.UNDECIDED:
        return "is undecided"
    relative_excess = part.figures.get("relative_excess")
    if part.findings[0].id == "optimality" and relative_excess is not None and relative_excess < math.inf:
        return f"misses the optimum by {format_number(100 * relative_excess)}%"
    return "is not right"


def _format_names(difference: ModelDifference | NonUniqueDifference) -> str:
    return " and ".join(difference.names)


@format_message.register
def _format_different_subproblems(result: DifferentSubproblems) -> str:
    return (
        f"{_format_names(result)} split the classes into different problems, so their decision values cannot "
        "be compared."
    )


@format_message.register
def _format_different_training_rows(result: DifferentTrainingRows) -> str:
    return f"{_format_names(result)} were fitted to different rows."


@format_message.register
def _format_different_problems(result: DifferentProblems) -> str:
    items = [
        f"{name} {first} against {second}" for name, (first, second) in result.different_parameters.items()
    ]
    if result.has_different_weights:
        items.append("different weights")
    if result.has_different_features:
        items.append("differently preprocessed features")
    return f"{_format_names(result)} solve different problems: {', '.join(items)}."


@format_message.register
def _format_unproved_difference(result: UnprovedDifference) -> str:
    return (
        f"{_format_names(result)} differ by up to {format_number(result.value_difference)} in their decision "
        f"values. Not proved optimal: {', '.join(result.unproved_names)}."
    )


@format_message.register
def _format_harmless_difference(result: HarmlessDifference) -> str:
    message = f"{_format_names(result)} {_format_agreement(result)}."
    if result.coef_difference is None:
        return message
    return (
        f"{message} Their multipliers differ by up to {format_number(result.coef_difference)}, which is "
        "not a fault: different multipliers can give the same w."
    )


def _format_agreement(result: HarmlessDifference) -> str:
    match result.agreement:
        case ValueAgreement.SHIFTED_BY_BIAS:
            return (
                f"have the same w and biases {format_number(result.bias_difference)} apart: no free support "
                "vector determines the bias, so every value between them is optimal"
            )
        case ValueAgreement.WITHIN_TOLERANCE:
            return (
                f"differ by up to {format_number(result.value_difference)} in their decision values, because "
                "each stopped within its tolerance"
            )
        case ValueAgreement.EQUAL:
            return "have the same decision values"


def format_crosscheck_summary(columns: Sequence[CrosscheckOutcome], bracket: ObjectiveBracket) -> str:
    """Return a sentence for each solution that did not pass, then the names of those that did."""
    sentences = []
    passed_names = []
    for column in columns:
        if column.status == Status.PASS:
            passed_names.append(column.name)
        elif column.method_limit is not None:
            sentences.append(f"{column.name} is undecided: {_LIMIT_PHRASES[type(column.method_limit)]}.")
        else:
            sentences.append(f"{column.name} {_FAILURE_PHRASES.get(column.cause, 'failed')}.")
    if passed_names:
        sentences.append(f"Passed: {', '.join(passed_names)}.")
    if bracket.optimum_status == "infeasible":
        sentences.append("The problem is proved infeasible, so a method passes by claiming no optimum.")
    elif bracket.optimum_status == "degenerate":
        sentences.append("The problem is proved degenerate: its optimum has no margin.")
    elif bracket.optimum_status == "optimal":
        sentences.append(f"The proved optimum is {format_number(bracket.upper, _OBJECTIVE_DIGITS)}.")
    return " ".join(sentences)


def format_solver_status(solver_status: SolverStatus) -> str:
    """Return a text such as "OSQP: optimal"."""
    if solver_status.solver is None:
        return str(solver_status.status)
    return f"{solver_status.solver}: {_CVXPY_STATUS_NAMES.get(solver_status.status, solver_status.status)}"


def format_method_advice(solver_status: SolverStatus) -> str:
    """Return the advice for a failure of the primal, the dual or SMO."""
    advice = "Standardise the features or lower C"
    if solver_status.solver == "OSQP":
        advice += ', or try the solver "CLARABEL"'
    return f"{advice}. svmqp.solve refines the answer of any method until it is proved."


def format_non_unique_difference(difference: NonUniqueDifference) -> str:
    reason = _NON_UNIQUENESS_REASONS[difference.variable]
    return (
        f"The {difference.variable.value} of {_format_names(difference)} differ by "
        f"{format_number(difference.magnitude, 2)}. That is harmless: {reason}."
    )


@format_message.register
def _format_missing_answer(result: MissingAnswer) -> str:
    return f"The method gave no answer: {result.error_message or format_solver_status(result.solver_status)}."


@format_message.register
def _format_zero_margin_check(result: ZeroMarginCheck) -> str:
    return (
        "The optimum has f = 0, which defines no classifier. The method's largest |f| is "
        f"{format_number(result.max_value, 2)} (limit: {format_number(result.limit, 2)})."
    )


@format_message.register
def _format_time_limit_reached(result: TimeLimitReached) -> str:
    return (
        f"Undecided: the method exceeded its share of time_limit, {format_number(result.time_limit)} s. "
        "Increase time_limit."
    )


@format_message.register
def _format_rounding_limit_reached(result: RoundingLimitReached) -> str:
    return (
        "Undecided: even the optimum's multipliers, rounded to float64, cannot express f. Their float64 sum "
        f"misses it by up to {format_number(result.value_error, 2)} (tolerance: "
        f"{format_number(result.limit, 2)}). The method's multipliers are feasible, and their dual objective "
        f"has a relative gap of at most {format_upper_bound(result.dual_gap)} to the optimum."
    )


@format_message.register
def _format_infeasibility_check(result: InfeasibilityCheck) -> str:
    if result.status == Status.PASS:
        return "The method claims no optimum, and the problem is proved to have none."
    return "The method finds no solution, but the problem is proved to have one."


@format_message.register
def _format_objective_gap_check(result: ObjectiveGapCheck) -> str:
    source = "reported by the program" if result.is_reported_objective else "recomputed from the answer"
    return (
        f"The objective {source} has a relative gap of {format_upper_bound(result.relative_gap)} to the "
        f"optimum (limit: {format_number(result.limit)})."
    )


@format_message.register
def _format_primal_weights_check(result: PrimalWeightVectorCheck) -> str:
    return (
        "The decision values of the program's w and those of its multipliers differ by up to "
        f"{format_number(result.difference, 2)} (limit: {format_number(result.limit, 2)})."
    )
