"""A group of failures that appear to have one cause."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from svmqp.suite.criteria import KEY_SEPARATOR, ONLY_TOKEN, FailureCriteria
from svmqp.suite.failures import ObservedFailure, ProblemType
from svmqp.suite.shrinking.reproduction import FailingCase
from svmqp.suite.tags import COMMON_TAGS, compute_tags


@dataclass(eq=False)
class FailureGroup:
    """Observed failures of one `FailureKind` that appear to have one cause, and their smallest case.

    `members[0]` is the failure from which `minimal_failure` was shrunk.
    """

    minimal_failure: FailingCase
    required_tags: frozenset[str] = frozenset()
    members: list[ObservedFailure] = field(default_factory=list)

    @property
    def needs_history(self) -> bool:
        return self.minimal_failure.is_reproducible and bool(self.minimal_failure.case.history)

    @property
    def property_id(self) -> str:
        """The property that the group is reported under."""
        if self.needs_history:
            return "no-state"
        return self.minimal_failure.result.id

    @property
    def failing_call_count(self) -> int:
        return sum(member.failing_call_count for member in self.members)

    @property
    def trigger_tags(self) -> tuple[str, ...]:
        """The tags of the shrunk case. One of `COMMON_TAGS` is included only if it is in `required_tags`."""
        tags = compute_tags(self.minimal_failure.case.call)
        return tuple(tag for tag in tags if tag not in COMMON_TAGS or tag in self.required_tags)

    @property
    def key_tokens(self) -> list[str]:
        if self.needs_history:
            return [self.property_id]
        tokens = (self.property_id, self.minimal_failure.result.topic, *self.trigger_tags)
        return [token for token in dict.fromkeys(tokens) if token]

    def build_key(self, all_groups: Sequence[FailureGroup]) -> str:
        """Return the key with which a user lists this group as a known failure, such as "optimal:poly".

        If the key would also match one of `all_groups` that requires further tags, ":only" is appended
        to exclude that group.
        """
        tokens = self.key_tokens
        token_set = set(tokens)
        if any(
            group.required_tags - token_set and token_set <= set(group.key_tokens) for group in all_groups
        ):
            tokens.append(ONLY_TOKEN)
        return KEY_SEPARATOR.join(tokens)

    def match_known_keys(self, criteria: FailureCriteria) -> tuple[str, ...]:
        keys: list[str] = []
        if self.needs_history:
            kind = self.minimal_failure.result.with_id(self.property_id).kind
            keys += criteria.match_known_keys(kind, self.minimal_failure.case.call, required_tags=())
        for member in self.members:
            keys += member.known_keys
        return tuple(dict.fromkeys(keys))

    def count_failed_checks(self) -> Counter[tuple[ProblemType, str]]:
        """Return the number of failed checks, by problem type and property id."""
        counts: Counter[tuple[ProblemType, str]] = Counter()
        for member in self.members:
            if self.needs_history:
                problem_type, _ = next(iter(member.failed_check_counts))
                counts[problem_type, self.property_id] += member.failing_call_count
            else:
                counts.update(member.failed_check_counts)
        return counts

    def has_same_kind_and_known_key(self, failure: ObservedFailure) -> bool:
        original = self.members[0]
        return (
            original.result.kind == failure.result.kind
            and original.first_known_key == failure.first_known_key
        )

    def subsumes_failure(self, failure: ObservedFailure) -> bool:
        """Return whether `failure` is of this kind, has all `trigger_tags` and requires no further tag."""
        if not self.has_same_kind_and_known_key(failure):
            return False
        # Shrinking switches to the linear kernel whenever it can, so that tag counts only if it is required.
        available_tags = (set(compute_tags(self.minimal_failure.case.call)) - {"linear"}) | self.required_tags
        if not failure.required_tags <= available_tags:
            return False
        return set(self.trigger_tags) <= set(compute_tags(failure.case.call))
