"""Run a case again, and recognise the failure that is being shrunk."""

from dataclasses import dataclass, field

from svmqp.core.results.suite.call import PropertyResult
from svmqp.harness import ResultKind
from svmqp.suite.cases import Case
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.failures import ObservedFailure
from svmqp.suite.shrinking.simplifications import SizeAxis

# A timeout is expensive, so a timeout ends the attempts once this many have been made.
_MIN_ATTEMPTS_AFTER_TIMEOUT = 3


@dataclass(frozen=True, eq=False)
class FailingCase:
    """A case, with the failed check and the calls that produced it.

    Attributes
    ----------
    is_reproducible : bool
        False if the case could not be made to fail again.
    threshold_sizes : dict
        For each large axis, such as the rows, its size if reducing that by one removes the failure.
    """

    case: Case
    result: PropertyResult
    checked_calls: list[CheckedCall]
    is_reproducible: bool = True
    threshold_sizes: dict[SizeAxis, int] = field(default_factory=dict)

    @classmethod
    def from_observed(cls, failure: ObservedFailure) -> FailingCase:
        return cls(failure.case, failure.result, [failure.checked_call])

    @property
    def is_near(self) -> bool:
        return self.checked_calls[-1].is_near


@dataclass(frozen=True)
class FailureReproducer:
    """Tests whether a case fails in the same way as `original`."""

    session: SolverSession
    criteria: FailureCriteria
    original: ObservedFailure

    def reproduce_failure(
        self, case: Case, *, restart: bool, ignore_known_keys: bool = False
    ) -> FailingCase | None:
        """Run `case` up to `case.max_attempts` times, and return a failure of the original's kind.

        With `restart`, the first attempt runs on a restarted solver, after `case.history`. Unless
        `ignore_known_keys` is set, the failure must match the same known-failure key as the original, so that
        shrinking cannot turn a new failure into a known one, or the reverse.
        """
        for attempt in range(1, case.max_attempts + 1):
            if restart and attempt == 1:
                checked_calls = self.session.run_isolated_case(case)
            else:
                checked_calls = self.session.run_case(case)
            for checked_call in checked_calls:
                result = self._find_matching_result(checked_call, ignore_known_keys)
                if result is not None:
                    return FailingCase(case, result, checked_calls)
            is_timeout = checked_calls[-1].response.kind == ResultKind.TIMEOUT
            if is_timeout and attempt >= _MIN_ATTEMPTS_AFTER_TIMEOUT:
                break
        return None

    def _find_matching_result(
        self, checked_call: CheckedCall, ignore_known_keys: bool
    ) -> PropertyResult | None:
        original = self.original
        for result in self.criteria.select_failures(checked_call):
            if result.kind != original.result.kind:
                continue
            known_keys = self.criteria.match_known_keys(
                result.kind, checked_call.call, original.required_tags
            )
            if ignore_known_keys or known_keys[:1] == original.known_keys[:1]:
                return result
        return None
