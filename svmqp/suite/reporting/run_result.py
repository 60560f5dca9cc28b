"""Combine the statistics and the failures of a run into a result for each property, and a status."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.core import Status
from svmqp.core.results.suite.call import ResultCategory
from svmqp.core.results.suite.reasons import SkipCode
from svmqp.core.results.suite.run import (
    FailureSummary,
    GapQuantiles,
    PropertySummary,
    RunStopReason,
    SolverRunMetrics,
    StaleKnownFailures,
)
from svmqp.harness import SolverCapabilities
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.execution.statistics import ResultKey, RunStatistics, SkipKey
from svmqp.suite.properties import FAMILY_IDS, PROPERTIES
from svmqp.suite.reporting.failure_records import FailureRecord, FailureRecorder
from svmqp.suite.shrinking.failure_group import FailureGroup
from svmqp.verification.stopping import get_stopping_rule

# Passing only these does not show that a solver is correct.
_NON_DECISIVE_PROPERTIES = {"answers", "constraints"}


@dataclass(frozen=True, kw_only=True)
class SolverRunResult:
    """The outcome of `verify_solver` or `replay`, from which its report is built.

    Attributes
    ----------
    provenance : mapping
        What is needed to repeat the run, such as its seed.
    result_counts : Counter
        Every check of the run, failures included.
    skip_counts : Counter
        The skipped and undecided checks, with one entry for each property that had no check at all.
    """

    solver_name: str
    capabilities: SolverCapabilities
    provenance: Mapping[str, Any]
    status: Status
    properties: tuple[PropertySummary, ...]
    stale_known_failures: StaleKnownFailures | None
    failures: tuple[FailureRecord, ...]
    metrics: SolverRunMetrics
    statistics: RunStatistics
    result_counts: Counter[ResultKey]
    skip_counts: Counter[SkipKey]


def summarize_run(
    recorder: FailureRecorder,
    statistics: RunStatistics,
    groups: Sequence[FailureGroup],
    provenance: Mapping[str, Any],
    *,
    is_grid_complete: bool = False,
    fixed_known_keys: Iterable[str] = (),
) -> SolverRunResult:
    """Record the failure `groups`, and return the result of the run.

    `is_grid_complete` means that every case of the grid was run. `fixed_known_keys` are the known
    failures whose saved cases now pass.
    """
    criteria = recorder.criteria
    capabilities = recorder.client.capabilities
    records = tuple(recorder.record_failure(group, groups) for group in groups)
    failures = [record.summary for record in records]
    result_counts = _count_all_results(statistics, groups)

    skip_counts = statistics.skip_counts.copy()
    no_check_reason = SkipCode.NOT_APPLICABLE if is_grid_complete else SkipCode.NOT_REACHED
    properties = []
    for property_id in criteria.properties:
        counts = _count_categories(result_counts, property_id)
        if not counts:
            skip_counts[SkipKey(property_id, ResultCategory.SKIPPED, no_check_reason)] += 1
        properties.append(_summarize_property(property_id, counts, failures, skip_counts))

    unmatched_keys = _list_unmatched_known_keys(criteria, groups)
    stale_keys = tuple(key for key in fixed_known_keys if key in unmatched_keys)
    stale_known_failures = None
    status = _decide_run_status(properties, statistics.stop_reason)
    if stale_keys:
        stale_known_failures = StaleKnownFailures(id="known-failures", status=Status.FAIL, keys=stale_keys)
        status = Status.FAIL

    metrics = SolverRunMetrics(
        call_count=statistics.call_count,
        counts=_count_categories(result_counts),
        largest_row_count=max(statistics.slowest_seconds, default=None),
        omitted_row_counts=tuple(sorted(statistics.omitted_row_counts)),
        unmatched_known_keys=unmatched_keys,
        is_strict=criteria.is_strict,
        stop_reason=statistics.stop_reason,
        capabilities_document=capabilities.to_dict(),
        gap_quantiles=_compute_gap_quantiles(statistics, capabilities),
    )
    return SolverRunResult(
        solver_name=recorder.client.name,
        capabilities=capabilities,
        provenance=provenance,
        status=status,
        properties=tuple(properties),
        stale_known_failures=stale_known_failures,
        failures=records,
        metrics=metrics,
        statistics=statistics,
        result_counts=result_counts,
        skip_counts=skip_counts,
    )


def _count_all_results(statistics: RunStatistics, groups: Sequence[FailureGroup]) -> Counter[ResultKey]:
    counts = statistics.result_counts.copy()
    for group in groups:
        for (problem_type, property_id), count in group.count_failed_checks().items():
            counts[ResultKey(problem_type, property_id, ResultCategory.FAILED)] += count
    return counts


def _count_categories(
    result_counts: Counter[ResultKey], property_id: str | None = None
) -> Counter[ResultCategory]:
    """Return the number of checks in each category, for one property or for all."""
    counts: Counter[ResultCategory] = Counter()
    for key, count in result_counts.items():
        if property_id in (None, key.property_id):
            counts[key.category] += count
    return counts


def _summarize_property(
    property_id: str,
    counts: Counter[ResultCategory],
    failures: Sequence[FailureSummary],
    skip_counts: Counter[SkipKey],
) -> PropertySummary:
    # A new failure takes precedence over a known one, and then one that is reported under this property.
    failure = min(
        (failure for failure in failures if failure.involves_property(property_id)),
        key=lambda failure: (failure.known_reason is not None, failure.property_id != property_id),
        default=None,
    )
    status = _decide_property_status(counts, failure)
    skip_reasons = (key.reason for key, _ in skip_counts.most_common() if key.property_id == property_id)
    return PropertySummary(
        id=property_id,
        status=status,
        cause=failure.result.cause if failure is not None and status == Status.FAIL else None,
        statement=PROPERTIES[property_id],
        is_family=property_id in FAMILY_IDS,
        counts=counts,
        failure=failure,
        skip_reason=next(skip_reasons, None),
    )


def _decide_property_status(counts: Counter[ResultCategory], failure: FailureSummary | None) -> Status:
    if failure is not None:
        return Status.FAIL if failure.known_reason is None else Status.SKIPPED
    if counts[ResultCategory.PASSED]:
        return Status.PASS
    if counts[ResultCategory.UNDECIDED]:
        return Status.UNDECIDED
    return Status.SKIPPED


def _decide_run_status(properties: Sequence[PropertySummary], stop_reason: RunStopReason | None) -> Status:
    if any(summary.status == Status.FAIL for summary in properties):
        return Status.FAIL
    if stop_reason in (RunStopReason.INTERRUPTED, RunStopReason.HANGS):
        return Status.UNDECIDED
    if any(summary.known_reason is not None for summary in properties):
        return Status.PASS
    decisive_ids = _select_decisive_properties({summary.id for summary in properties})
    if any(summary.counts[ResultCategory.PASSED] for summary in properties if summary.id in decisive_ids):
        return Status.PASS
    return Status.UNDECIDED


def _select_decisive_properties(property_ids: set[str]) -> set[str]:
    """Return the properties of which at least one check must pass for the run to pass."""
    if "optimal" in property_ids:
        return {"optimal"}
    return property_ids - _NON_DECISIVE_PROPERTIES or property_ids


def _list_unmatched_known_keys(criteria: FailureCriteria, groups: Sequence[FailureGroup]) -> tuple[str, ...]:
    matched_keys = {key for group in groups for key in group.match_known_keys(criteria)}
    return tuple(key for key in criteria.known_failures if key not in matched_keys)


def _compute_gap_quantiles(
    statistics: RunStatistics, capabilities: SolverCapabilities
) -> GapQuantiles | None:
    if get_stopping_rule(capabilities.tolerance).promises_accuracy or not statistics.relative_gaps:
        return None
    return GapQuantiles(*np.quantile(statistics.relative_gaps, (0.5, 0.9, 1.0), method="higher").tolist())
