"""Which results count as failures of a run, and which failures the user lists as known."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core import Cause, Status
from svmqp.core.results.suite.call import TOPICS, FailureKind, PropertyResult
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.properties import PROPERTIES
from svmqp.suite.tags import TAGS, compute_tags

# A known-failure key is a list of tokens, such as "optimal:poly:only".
KEY_SEPARATOR = ":"
ONLY_TOKEN = "only"
_KEY_TOKENS = tuple(dict.fromkeys((*PROPERTIES, *map(str, Cause), *TOPICS, *TAGS, ONLY_TOKEN)))


@dataclass(frozen=True)
class FailureCriteria:
    """The options of a run that decide what fails it.

    Attributes
    ----------
    properties : collection of str
        The ids of the properties that are checked.
    is_strict : bool
        Whether numerical limits are failures too.
    known_failures : mapping of str to str
        The user's reason for each known-failure key.
    """

    properties: Collection[str]
    is_strict: bool = False
    known_failures: Mapping[str, str] = field(default_factory=dict)

    def is_failure(self, result: PropertyResult) -> bool:
        if result.id not in self.properties:
            return False
        if self.is_strict:
            return result.status == Status.FAIL
        return result.is_fault

    def select_failures(self, checked_call: CheckedCall) -> list[PropertyResult]:
        return [result for result in checked_call.results if self.is_failure(result)]

    def has_failure(self, checked_calls: Iterable[CheckedCall]) -> bool:
        return any(map(self.select_failures, checked_calls))

    def match_known_keys(
        self, kind: FailureKind, call: SolverCall, required_tags: Collection[str]
    ) -> tuple[str, ...]:
        """Return the known-failure keys whose tokens all describe this failure.

        A key that contains "only" must also contain each of `required_tags`.
        """
        if not self.known_failures:
            return ()
        failure_tokens = {kind.property_id, str(kind.cause), kind.topic, *compute_tags(call), ONLY_TOKEN}
        matching_keys = []
        for key in self.known_failures:
            key_tokens = set(key.split(KEY_SEPARATOR))
            omits_required_tag = ONLY_TOKEN in key_tokens and not key_tokens.issuperset(required_tags)
            if key_tokens <= failure_tokens and not omits_required_tag:
                matching_keys.append(key)
        return tuple(matching_keys)


def validate_known_failures(known: object) -> dict[str, str]:
    """Validate the `known` argument, and return the reason for each key."""
    if known is None:
        return {}
    if not isinstance(known, Mapping):
        example = '{"optimal:poly": "degree is ignored"}'
        raise InputError(f"known must be a mapping such as {example}, not {inputs.format_value(known)}")
    reasons_by_key = {}
    for key, reason in known.items():
        tokens = [
            inputs.validate_choice("each word of a known failure", token, _KEY_TOKENS)
            for token in str(key).split(KEY_SEPARATOR)
        ]
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(
                f"the known failure {key!r} needs a reason, as a non-empty string, "
                f"not {inputs.format_value(reason)}"
            )
        reasons_by_key[KEY_SEPARATOR.join(tokens)] = reason
    return reasons_by_key
