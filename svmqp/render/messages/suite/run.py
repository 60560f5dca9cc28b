"""The sentences that summarize a run of the solver suite, its properties and its failures."""

from collections.abc import Sequence

from svmqp.core.report import Status
from svmqp.core.results.suite.call import ResultCategory
from svmqp.core.results.suite.run import (
    FailureSummary,
    PropertySummary,
    RunStopReason,
    SolverRunMetrics,
    StaleKnownFailures,
)
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.suite.call import format_skip_reason
from svmqp.render.numbers import format_count, format_fraction, format_number

RUN_FAILED_MESSAGE = "the run failed; see the tests of the properties that failed"


def format_failure(failure: FailureSummary) -> str:
    """Return what went wrong in the smallest case, and the conditions under which it happens."""
    sentences = [format_message(failure.result)]
    for axis, size in failure.threshold_sizes.items():
        sentences.append(
            f"The fault starts at {format_number(size)} {axis}: without the last one, this case does not "
            "show it."
        )
    if not failure.is_reproducible:
        sentences.append("It did not happen again on the same input, so the case is not shrunk.")
    elif failure.earlier_call_count:
        calls = format_count(failure.earlier_call_count, "earlier call")
        sentences.insert(
            0,
            f"This fails only after {calls}, so the solver keeps state, such as a cache, a counter or a "
            "random generator.",
        )
    elif failure.max_attempts > 1:
        attempts = format_count(failure.max_attempts, "attempt")
        sentences.append(f"It happens only on some attempts; a replay makes up to {attempts}.")
    if failure.save_error is not None:
        sentences.append(f"The case was not saved: {failure.save_error}.")
    return " ".join(sentences)


def format_failure_lines(failure: FailureSummary) -> list[str]:
    """Return the explanation of a failure, as the lines of a pytest failure."""
    lines = [f"{failure.key} ({failure.result.cause}): {format_failure(failure)}"]
    lines += [f"Likely cause: {format_message(diagnosis)}" for diagnosis in failure.diagnoses]
    return [*lines, failure.replay_command or ""]


@format_message.register
def _format_property_summary(summary: PropertySummary) -> str:
    if summary.failure is not None:
        return _format_failed_property(summary.id, summary.failure)
    if summary.status == Status.PASS and summary.is_family:
        problems = format_count(summary.counts[ResultCategory.PASSED], "problem")
        return f"Correct on {problems} of this family. {summary.statement}"
    if summary.status == Status.PASS:
        return summary.statement
    if summary.skip_reason is None:
        return "Every check of it met a numerical limit."
    return f"Not checked: {format_skip_reason(summary.skip_reason)}."


def _format_failed_property(property_id: str, failure: FailureSummary) -> str:
    if failure.known_reason is not None:
        return f"Known failure: {failure.known_reason}"
    if failure.property_id != property_id:
        return f"It fails along with {failure.property_id}, whose case shows why."
    return " ".join([format_failure(failure), *map(format_message, failure.diagnoses)])


@format_message.register
def _format_stale_known_failures(result: StaleKnownFailures) -> str:
    return f"Listed as known, but the saved cases now pass: {', '.join(result.keys)}. Remove them from known."


def format_run_summary(
    status: Status,
    metrics: SolverRunMetrics,
    failures: Sequence[FailureSummary],
    stale_known_failures: StaleKnownFailures | None,
) -> str:
    new_failures = [failure for failure in failures if failure.known_reason is None]
    if new_failures:
        summary_sentence = _format_failed_run(new_failures, metrics)
    elif stale_known_failures is not None:
        summary_sentence = format_message(stale_known_failures)
    elif status == Status.UNDECIDED:
        summary_sentence = _format_undecided_run(metrics)
    else:
        summary_sentence = _format_passed_run(metrics, known_failure_count=len(failures))
    return " ".join([summary_sentence, *_format_caveats(metrics)])


def _format_failed_run(failures: Sequence[FailureSummary], metrics: SolverRunMetrics) -> str:
    failing_call_count = sum(failure.failing_call_count for failure in failures)
    min_row_count = min(failure.row_count for failure in failures)
    property_ids = dict.fromkeys(failure.property_id for failure in failures)
    problems = format_count(metrics.call_count, "problem")
    return (
        f"The solver fails on {format_number(failing_call_count)} of {problems}, "
        f"and the smallest failing case has {format_count(min_row_count, 'row')}. "
        f"Broken properties: {', '.join(property_ids)}."
    )


def _format_undecided_run(metrics: SolverRunMetrics) -> str:
    match metrics.stop_reason:
        case RunStopReason.INTERRUPTED:
            reason = "the run was interrupted"
        case RunStopReason.HANGS:
            reason = "the solver hung too often to continue"
        case _:
            reason = "no answer was proved correct"
    return f"Nothing new failed on {format_count(metrics.call_count, 'problem')}, but {reason}."


def _format_passed_run(metrics: SolverRunMetrics, known_failure_count: int) -> str:
    qualifications = []
    limit_count = metrics.counts[ResultCategory.NUMERICAL_LIMIT]
    if limit_count:
        qualifications.append(f"{format_count(limit_count, 'check')} at a numerical limit")
    if known_failure_count:
        qualifications.append(format_count(known_failure_count, "known failure"))
    checks = format_count(metrics.counts[ResultCategory.PASSED], "check")
    summary_sentence = f"The solver passed {checks} on {format_count(metrics.call_count, 'problem')}"
    if qualifications:
        return f"{summary_sentence}, apart from {' and '.join(qualifications)}."
    return f"{summary_sentence}."


def _format_caveats(metrics: SolverRunMetrics) -> list[str]:
    sentences = []
    gaps = metrics.gap_quantiles
    if gaps is not None:
        sentences.append(
            "It promises no accuracy. The relative excess of its objective over the optimum is at most "
            f"{format_fraction(gaps.median)} on half of the problems, {format_fraction(gaps.percentile_90)} "
            f"on nine in ten, and {format_fraction(gaps.maximum)} on all."
        )
    omitted_row_counts = metrics.omitted_row_counts
    if omitted_row_counts:
        sentences.append(
            f"It is too slow for {format_count(len(omitted_row_counts), 'problem')} of "
            f"{format_number(omitted_row_counts[0])} rows or more, which the run omitted; "
            "a longer --timeout includes them."
        )
    return sentences
