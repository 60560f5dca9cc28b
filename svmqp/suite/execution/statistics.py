"""The results that a run has accumulated so far. The statistics of several processes can be merged."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from svmqp.core import Cause, Problem
from svmqp.core.results.suite.call import FailureKind, PropertyResult, ResultCategory
from svmqp.core.results.suite.reasons import SkipReason
from svmqp.core.results.suite.run import RunStopReason
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.failures import ObservedFailure, ProblemType
from svmqp.suite.tags import compute_half_range, compute_relative_offset, compute_tags, extract_used_columns


class ResultKey(NamedTuple):
    problem_type: ProblemType
    property_id: str
    category: ResultCategory


class SkipKey(NamedTuple):
    """The key under which skipped and undecided checks are counted."""

    property_id: str
    category: ResultCategory
    reason: SkipReason


class ScaleBin(NamedTuple):
    """The problems whose `axis`, such as "C" or "rows", is about 10 to the power `exponent`."""

    axis: str
    exponent: int


class FailureSignature(NamedTuple):
    """Failures with equal signatures are counted as one `ObservedFailure`."""

    kind: FailureKind
    tags: tuple[str, ...]
    required_tags: frozenset[str]
    known_keys: tuple[str, ...]


@dataclass
class RunStatistics:
    """The counters and the failures of a run.

    Attributes
    ----------
    result_counts : Counter
        The checks other than failures, which `failures` counts.
    call_counts_by_scale, numerical_limit_counts_by_scale : Counter
        For each scale, the number of calls, and the number that met a numerical limit of each cause.
    conventions : set of str
        The solver's deviations from svmqp's conventions that are not faults.
    relative_gaps : list of float
        The `CheckedCall.relative_gap` of each answer that has one.
    omitted_row_counts : list of int
        The sizes of the problems that were omitted because the solver is too slow.
    slowest_seconds : dict of int to float
        The time of the slowest answer, by row count.
    """

    case_count: int = 0
    call_count: int = 0
    result_counts: Counter[ResultKey] = field(default_factory=Counter)
    skip_counts: Counter[SkipKey] = field(default_factory=Counter)
    call_counts_by_scale: Counter[ScaleBin] = field(default_factory=Counter)
    numerical_limit_counts_by_scale: Counter[tuple[ScaleBin, Cause]] = field(default_factory=Counter)
    failures: dict[FailureSignature, ObservedFailure] = field(default_factory=dict)
    conventions: set[str] = field(default_factory=set)
    relative_gaps: list[float] = field(default_factory=list)
    omitted_row_counts: list[int] = field(default_factory=list)
    slowest_seconds: dict[int, float] = field(default_factory=dict)
    stop_reason: RunStopReason | None = None

    @property
    def failing_call_count(self) -> int:
        return sum(failure.failing_call_count for failure in self.failures.values())

    @property
    def has_new_failure(self) -> bool:
        return any(not failure.known_keys for failure in self.failures.values())

    def record_call(self, checked_call: CheckedCall, criteria: FailureCriteria) -> None:
        """Count `checked_call`, except for its failures, which `record_failure` takes."""
        problem = checked_call.call.problem
        self.call_count += 1
        self.conventions.update(checked_call.response.conventions)
        if checked_call.relative_gap is not None:
            self.relative_gaps.append(checked_call.relative_gap)
        problem_type = ProblemType.from_problem(problem)
        for result in checked_call.results:
            if result.id in criteria.properties and not criteria.is_failure(result):
                self.record_result(problem_type, result)
        limit_cause = _find_limit_cause(checked_call)
        for scale_bin in _compute_scale_bins(problem):
            self.call_counts_by_scale[scale_bin] += 1
            if limit_cause is not None:
                self.numerical_limit_counts_by_scale[scale_bin, limit_cause] += 1

    def record_result(self, problem_type: ProblemType, result: PropertyResult) -> None:
        self.result_counts[ResultKey(problem_type, result.id, result.category)] += 1
        if result.skip_reason is not None:
            self.skip_counts[SkipKey(result.id, result.category, result.skip_reason)] += 1

    def record_failure(self, failure: ObservedFailure) -> None:
        """Add `failure`. For each signature, only the failure with the best `shrink_priority` is stored."""
        tags = compute_tags(failure.case.call)
        signature = FailureSignature(failure.result.kind, tags, failure.required_tags, failure.known_keys)
        previous = self.failures.get(signature)
        if previous is not None:
            failure, duplicate = sorted([failure, previous], key=lambda observed: observed.shrink_priority)
            failure.failing_call_count += duplicate.failing_call_count
            failure.failed_check_counts += duplicate.failed_check_counts
        self.failures[signature] = failure

    def merge_statistics(self, other: RunStatistics) -> None:
        self.case_count += other.case_count
        self.call_count += other.call_count
        self.result_counts += other.result_counts
        self.skip_counts += other.skip_counts
        self.call_counts_by_scale += other.call_counts_by_scale
        self.numerical_limit_counts_by_scale += other.numerical_limit_counts_by_scale
        self.conventions |= other.conventions
        self.relative_gaps += other.relative_gaps
        self.omitted_row_counts += other.omitted_row_counts
        for row_count, seconds in other.slowest_seconds.items():
            self.slowest_seconds[row_count] = max(seconds, self.slowest_seconds.get(row_count, 0.0))
        self.stop_reason = self.stop_reason or other.stop_reason
        for failure in other.failures.values():
            self.record_failure(failure)


def _find_limit_cause(checked_call: CheckedCall) -> Cause | None:
    for result in checked_call.results:
        if result.category == ResultCategory.NUMERICAL_LIMIT:
            return result.cause
    return None


def _compute_scale_bins(problem: Problem) -> list[ScaleBin]:
    """Return the order of magnitude of `problem` along each axis on which numerical limits depend."""
    scales = {"rows": float(problem.n)}
    if problem.stored_gram is None:
        X = extract_used_columns(problem)
        scales["features"] = compute_half_range(X)
        scales["offset"] = compute_relative_offset(X)
    if problem.is_regression:
        scales["targets"] = float(problem.y.std())
    scales |= {name: value for name, value in problem.parameters.items() if name != "epsilon"}
    return [
        ScaleBin(axis, round(float(np.log10(scale)))) for axis, scale in scales.items() if 0 < scale < np.inf
    ]
