"""Assign each observed failure to a group, and shrink the first case of each group."""

from dataclasses import dataclass, field

from svmqp.base.deadline import Deadline
from svmqp.base.progress import report_progress
from svmqp.core.results.suite.run import RunStopReason
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.execution.statistics import RunStatistics
from svmqp.suite.failures import ObservedFailure
from svmqp.suite.shrinking.failure_group import FailureGroup
from svmqp.suite.shrinking.shrinker import Shrinker

_MAX_SHRUNK_GROUPS = 8


def group_failures(
    statistics: RunStatistics, session: SolverSession, criteria: FailureCriteria, deadline: Deadline
) -> list[FailureGroup]:
    """Return the groups of the run's failures: the most frequent first, and the known ones last.

    Ctrl-C and `deadline` stop the shrinking, but lose no failure. Ctrl-C sets `statistics.stop_reason`.
    """
    grouper = _FailureGrouper(statistics, session, criteria, deadline)
    pending = sorted(
        statistics.failures.values(),
        key=lambda failure: (bool(failure.known_keys), len(failure.required_tags), failure.shrink_priority),
    )
    while pending:
        # A failure of a new kind goes first, so that each kind is shrunk before the limit is reached.
        new_kinds = (failure for failure in pending if grouper.find_similar_group(failure) is None)
        failure = next(new_kinds, pending[0])
        pending.remove(failure)
        grouper.assign_group(failure).members.append(failure)
    groups = grouper.groups
    _merge_redundant_groups(groups)
    return sorted(
        groups, key=lambda group: (bool(group.match_known_keys(criteria)), -group.failing_call_count)
    )


@dataclass
class _FailureGrouper:
    statistics: RunStatistics
    session: SolverSession
    criteria: FailureCriteria
    deadline: Deadline
    groups: list[FailureGroup] = field(default_factory=list)

    def find_similar_group(self, failure: ObservedFailure) -> FailureGroup | None:
        return next((group for group in self.groups if group.has_same_kind_and_known_key(failure)), None)

    def assign_group(self, failure: ObservedFailure) -> FailureGroup:
        """Return the group to which `failure` belongs, and create it if there is none."""
        group = next((group for group in self.groups if group.subsumes_failure(failure)), None)
        if group is not None:
            return group
        shrinker = Shrinker(self.session, self.criteria, failure, self.deadline)
        if self._can_shrink():
            try:
                group = self._shrink_and_find_group(shrinker)
            except KeyboardInterrupt:
                self.statistics.stop_reason = RunStopReason.INTERRUPTED
        else:
            group = self.find_similar_group(failure)
        if group is None:
            group = FailureGroup(shrinker.best, shrinker.required_tags)
            self.groups.append(group)
        return group

    def _can_shrink(self) -> bool:
        if self.statistics.stop_reason == RunStopReason.INTERRUPTED:
            return False
        return len(self.groups) < _MAX_SHRUNK_GROUPS and not self.deadline.is_expired

    def _shrink_and_find_group(self, shrinker: Shrinker) -> FailureGroup | None:
        """Shrink a failure, and return the existing group that it turns out to belong to, if any."""
        failure = shrinker.original
        report_progress(f"shrinking a failure of {failure.result.id}", rows=failure.case.call.problem.n)
        stateful_group = self._find_stateful_group(failure)
        shrinker.isolate_failure(try_repeated_calls=stateful_group is None)
        if stateful_group is not None and not shrinker.best.is_reproducible:
            return stateful_group
        shrinker.shrink_case()
        trigger_tags = FailureGroup(shrinker.best, shrinker.required_tags).trigger_tags
        for group in self.groups:
            if group.has_same_kind_and_known_key(failure) and group.trigger_tags == trigger_tags:
                return group
        return None

    def _find_stateful_group(self, failure: ObservedFailure) -> FailureGroup | None:
        """Return a group that needs earlier calls. `failure` joins it if it does not fail alone."""
        for group in self.groups:
            if group.needs_history and group.members[0].first_known_key == failure.first_known_key:
                return group
        return None


def _merge_redundant_groups(groups: list[FailureGroup]) -> None:
    """Merge each group into a more general one that subsumes all of its members.

    Such groups arise when a case that shrank poorly came before the case that explains it.
    """
    for group in list(groups):
        tokens = set(group.key_tokens)
        for general_group in groups:
            if set(general_group.key_tokens) < tokens and all(
                map(general_group.subsumes_failure, group.members)
            ):
                general_group.members += group.members
                groups.remove(group)
                break
