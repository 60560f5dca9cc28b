"""The summary of a verification: first the effect on the predictions, then the result."""

import math
from collections.abc import Sequence
from dataclasses import replace

from svmqp.core import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    DegeneracyNote,
    MercerCheck,
    OptimalityFailure,
    PredictionImpact,
    RootMeanSquareFailure,
    ScoreComparison,
    SingleClassNote,
    VerificationMetrics,
)
from svmqp.core.results.verification.consistency import has_inconsistent_predictions
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.verification.phrases import format_distinct_pair
from svmqp.render.numbers import count_distinguishing_digits, format_number, format_upper_bound

_FAILURE_HEADLINES = {
    Cause.WRONG: "The answer is wrong",
    Cause.UNCONVERGED: "The fit did not converge",
    Cause.TOLERANCE: "The solver's tolerance is too loose for this problem",
    Cause.PRECISION: "The solver's precision is too low for this problem",
}
# Scores, and objectives, that agree to these relative tolerances are treated as equal.
_SCORE_TOLERANCE = 1e-4
_OBJECTIVE_TOLERANCE = 1e-7
_OBJECTIVE_DIGITS = 6


def format_summary(checks: Sequence[CheckResult], metrics: VerificationMetrics) -> str:
    """Return the summary of a verification. `checks` has the most severe result first."""
    worst_check = checks[0]
    impact_sentences = format_impact(metrics.impact)
    if has_inconsistent_predictions(checks):
        # The metrics describe the coefficients, but a user may predict from the reported w or values.
        impact_sentences = []
        if metrics.is_near:
            metrics = replace(metrics, is_near=None)
    if worst_check.status == Status.PASS:
        sentences = [*impact_sentences, _format_pass(metrics), *format_notes(checks)]
    elif worst_check.status == Status.UNDECIDED:
        sentences = [
            *impact_sentences,
            "The answer cannot be proved right or wrong.",
            format_message(worst_check),
        ]
    elif not isinstance(worst_check, OptimalityFailure):
        sentences = [*impact_sentences, *_format_non_optimality_failure(worst_check, metrics)]
    elif metrics.is_near:
        sentences = [_format_near_failure(worst_check, metrics), *impact_sentences]
    else:
        sentences = [*impact_sentences, _format_distant_failure(worst_check, metrics)]
    for check in checks[1:]:
        if isinstance(check, MercerCheck) and not check.is_semidefinite:
            sentences.append(format_message(check))
    return " ".join(sentences)


def format_impact(impact: PredictionImpact) -> list[str]:
    """Return the sentences on the changed predictions, preferring the test rows, and on the scores."""
    sentences = []
    changed_predictions = _describe_changed_predictions(impact)
    if changed_predictions:
        sentences.append(changed_predictions)
    if impact.scores is not None:
        sentences.append(_format_scores(impact.scores))
    return sentences


def format_notes(checks: Sequence[CheckResult]) -> list[str]:
    """Return the sentences on an optimum that is of little use, although the answer matches it."""
    return [format_message(check) for check in checks if isinstance(check, DegeneracyNote | SingleClassNote)]


def format_changed_labels(changed_count: int, row_count: int, is_test: bool) -> str:
    """Return a clause such as "3 of 143 test labels differ from the optimum's"."""
    set_name = "test" if is_test else "training"
    verb = "differs" if changed_count == 1 else "differ"
    return f"{changed_count:,} of {row_count:,} {set_name} labels {verb} from the optimum's"


def _describe_changed_predictions(impact: PredictionImpact) -> str:
    if impact.test_row_count is not None:
        if impact.test_changed_count is not None and _is_test_count_informative(impact):
            clause = format_changed_labels(impact.test_changed_count, impact.test_row_count, is_test=True)
            if impact.test_undecided_label_count:
                return f"{clause}, and {impact.test_undecided_label_count:,} more may."
            return f"{clause}."
        if impact.test_value_error is not None and impact.test_value_error != math.inf:
            error = format_upper_bound(impact.test_value_error)
            return (
                f"The {impact.test_row_count:,} test predictions differ from the optimum's by up to {error}."
            )
    if impact.training_changed_count and impact.training_row_count is not None:
        clause = format_changed_labels(
            impact.training_changed_count, impact.training_row_count, is_test=False
        )
        return f"{clause}."
    return ""


def _is_test_count_informative(impact: PredictionImpact) -> bool:
    """Return False for a count of 0 that may be due only to a wide enclosure of the optimum."""
    return bool(impact.test_changed_count or impact.is_near or not impact.test_undecided_label_count)


def _format_scores(scores: ScoreComparison) -> str:
    if scores.optimum_score is None:
        return f"The test {scores.metric} is {format_number(scores.answer_score)}."
    if math.isclose(scores.answer_score, scores.optimum_score, rel_tol=_SCORE_TOLERANCE):
        return f"The test {scores.metric} is {format_number(scores.answer_score)}, as is the optimum's."
    answer_score, optimum_score = format_distinct_pair(scores.answer_score, scores.optimum_score)
    return f"The test {scores.metric} is {answer_score}, and the optimum's {optimum_score}."


def _format_pass(metrics: VerificationMetrics) -> str:
    # An answer passes only after a comparison with an optimum.
    assert metrics.within is not None
    assert metrics.unit is not None
    row_sets = [row_set for row_set in (metrics.training, metrics.test) if row_set is not None]
    value_error = max(row_set.value_error for row_set in row_sets)
    if value_error > metrics.within * metrics.unit:
        # The largest error is at a row with a large f, where only the relative error is small.
        relative_error = max(row_set.relative_error for row_set in row_sets)
        bound = f"{format_upper_bound(100 * relative_error)}%"
    else:
        bound = format_upper_bound(value_error)
    return f"The answer is right: its decision values are proved within {bound} of an optimum's."


def _format_non_optimality_failure(check: CheckResult, metrics: VerificationMetrics) -> list[str]:
    if metrics.is_near:
        return ["The predictions are right.", format_message(check)]
    return [format_message(check)]


def _format_near_failure(check: OptimalityFailure, metrics: VerificationMetrics) -> str:
    has_multipliers = metrics.answer is not None and metrics.answer.violation is not None
    fault = "the multipliers are not optimal" if has_multipliers else "the solver missed its tol"
    if check.cause == Cause.UNCONVERGED:
        fault += ": the fit did not converge"
    return f"The predictions are right, but {fault}."


def _format_distant_failure(check: OptimalityFailure, metrics: VerificationMetrics) -> str:
    headline = _FAILURE_HEADLINES[check.cause or Cause.WRONG]
    clauses = [clause for clause in (_describe_value_error(metrics), _describe_objective(metrics)) if clause]
    if not clauses or isinstance(check, RootMeanSquareFailure):
        return f"{headline}. {format_message(check)}"
    return f"{headline}: {', and '.join(clauses)}."


def _describe_value_error(metrics: VerificationMetrics) -> str:
    training = metrics.training
    if metrics.is_near is not False or training is None or metrics.within is None:
        return ""
    if not (training.value_error < math.inf and training.relative_error > metrics.within):
        return ""
    return f"its decision values are up to {format_upper_bound(training.value_error)} from the optimum's"


def _describe_objective(metrics: VerificationMetrics) -> str:
    if metrics.answer is None or metrics.upper is None:
        return ""
    if math.isclose(metrics.answer.objective, metrics.upper, rel_tol=_OBJECTIVE_TOLERANCE):
        return ""
    objective, optimum = format_distinct_pair(metrics.answer.objective, metrics.upper, _OBJECTIVE_DIGITS)
    if metrics.optimum_status == "bracketed":
        digits = count_distinguishing_digits(metrics.upper, metrics.answer.objective, _OBJECTIVE_DIGITS)
        optimum = f"at most {format_upper_bound(metrics.upper, digits)}"
    return f"its objective is {objective} where the optimum's is {optimum}"
