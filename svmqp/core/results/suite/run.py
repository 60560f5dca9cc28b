"""The results and metrics of a whole run of the solver suite."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from svmqp.core.results.base import CheckResult
from svmqp.core.results.suite.call import PropertyResult, ResultCategory
from svmqp.core.results.suite.reasons import SkipReason

# A finding includes the failing problem itself if the problem has at most this many rows.
_MAX_INLINE_PROBLEM_ROWS = 12


class RunStopReason(StrEnum):
    """Why a run ended before its last case. The values are those of the stored figure "stopped"."""

    FIRST_FAILURE = "first failure"
    TIME_BUDGET = "time budget"
    HANGS = "hangs"
    INTERRUPTED = "interrupted"


def serialize_counts(counts: Counter[ResultCategory]) -> dict[str, int]:
    """Return the count of every category, including those that are 0."""
    return {category.value: counts[category] for category in ResultCategory}


@dataclass(frozen=True, kw_only=True)
class FailureSummary:
    """One group of failures, represented by its smallest case.

    Attributes
    ----------
    property_id : str
        The property that the group is reported under.
    other_property_ids : tuple of str
        The other properties that the group's cases fail.
    result : PropertyResult
        The failed check of the smallest case.
    key : str
        The key that lists this group as a known failure.
    known_reason : str or None
        The user's reason, if the group is listed as a known failure.
    failing_call_count : int
        The number of failing calls in the group.
    row_count, problem_document
        The size and the document of the smallest case's problem.
    threshold_sizes : mapping of str to int
        For "rows", "features" or "predictions", the large size at which the fault first appears.
    is_reproducible : bool
        Whether the case failed again on a restarted solver.
    earlier_call_count, max_attempts : int
        The number of calls that precede the case, and the maximum number of attempts in a replay.
    diagnoses : tuple of CheckResult
        The likely causes.
    replay_command : str or None
        The command line that replays the saved case.
    save_error : str or None
        The error that prevented saving the case.
    """

    property_id: str
    other_property_ids: tuple[str, ...]
    result: PropertyResult
    key: str
    known_reason: str | None
    failing_call_count: int
    row_count: int
    problem_document: Mapping[str, Any]
    threshold_sizes: Mapping[str, int]
    is_reproducible: bool
    earlier_call_count: int
    max_attempts: int
    diagnoses: tuple[CheckResult, ...]
    replay_command: str | None
    save_error: str | None

    def involves_property(self, property_id: str) -> bool:
        return property_id == self.property_id or property_id in self.other_property_ids


@dataclass(frozen=True, kw_only=True)
class PropertySummary(CheckResult):
    """The result of one property or family over a whole run.

    Attributes
    ----------
    statement : str
        The definition of the property.
    failure : FailureSummary or None
        The failure that represents the property, if it has any.
    skip_reason : SkipReason or None
        The most frequent reason for a skipped or undecided check.
    """

    statement: str
    is_family: bool
    counts: Counter[ResultCategory]
    failure: FailureSummary | None = None
    skip_reason: SkipReason | None = None

    @property
    def known_reason(self) -> str | None:
        return None if self.failure is None else self.failure.known_reason

    def to_figures(self) -> dict[str, Any]:
        figures = {"statement": self.statement, "family": self.is_family, **serialize_counts(self.counts)}
        failure = self.failure
        if failure is None:
            return figures
        if failure.known_reason is not None:
            figures["known"] = failure.known_reason
        elif failure.property_id != self.id:
            figures["along_with"] = failure.property_id
        else:
            figures["rows"] = failure.row_count
            figures["replay"] = failure.replay_command
            if failure.row_count <= _MAX_INLINE_PROBLEM_ROWS:
                figures["problem"] = failure.problem_document
        return figures


@dataclass(frozen=True, kw_only=True)
class StaleKnownFailures(CheckResult):
    """`keys` are listed as known failures, but did not occur in the run, and their saved cases pass."""

    keys: tuple[str, ...]

    def to_figures(self) -> dict[str, Any]:
        return {"stale": list(self.keys)}


@dataclass(frozen=True)
class GapQuantiles:
    """Quantiles of the proved bounds on each answer's relative excess over the optimal objective."""

    median: float
    percentile_90: float
    maximum: float


@dataclass(frozen=True, kw_only=True)
class SolverRunMetrics:
    """The totals of a run.

    Attributes
    ----------
    largest_row_count : int or None
        The size of the largest problem on which an answer was timed.
    omitted_row_counts : tuple of int
        The sorted sizes of the problems that were omitted because the solver is too slow.
    unmatched_known_keys : tuple of str
        The known-failure keys that match no failure of the run.
    capabilities_document : mapping
        The solver's declaration.
    gap_quantiles : GapQuantiles or None
        Set only for a solver that promises no accuracy.
    """

    call_count: int
    counts: Counter[ResultCategory]
    largest_row_count: int | None
    omitted_row_counts: tuple[int, ...]
    unmatched_known_keys: tuple[str, ...]
    is_strict: bool
    stop_reason: RunStopReason | None
    capabilities_document: Mapping[str, Any]
    gap_quantiles: GapQuantiles | None

    def to_figures(self) -> dict[str, Any]:
        figures = {
            "problems": self.call_count,
            "checks": self.counts.total(),
            **serialize_counts(self.counts),
            "largest": self.largest_row_count,
            "spared": list(self.omitted_row_counts),
            "known_unseen": list(self.unmatched_known_keys),
            "strict": self.is_strict,
            "stopped": None if self.stop_reason is None else self.stop_reason.value,
            "declaration": self.capabilities_document,
        }
        if self.gap_quantiles is not None:
            figures["gaps"] = {
                "median": self.gap_quantiles.median,
                "nine_in_ten": self.gap_quantiles.percentile_90,
                "worst": self.gap_quantiles.maximum,
            }
        return figures
