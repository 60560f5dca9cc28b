"""The result of checking one property on one call of a solver."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from svmqp.core.report import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.suite.reasons import FailureReason, SkipReason

# A topic is the subtype of a failure within its property: "optimal" can fail in the "bias" alone, or in
# the whole decision "function". Topics are tokens of known-failure keys, such as "optimal:bias".
CONSTRAINT_TOPICS = ("finite", "box", "balance", "nu-sum", "bias-none")
TOPICS = (
    *CONSTRAINT_TOPICS,
    "bias",
    "function",
    "gave-up",
    "support",
    "attributes",
    "cannot-predict",
    "own-values",
    "own-labels",
    "raised",
    "malformed",
)


class ResultCategory(StrEnum):
    """How a result is counted. The values are keys of a report's counts."""

    PASSED = "passed"
    FAILED = "failed"
    NUMERICAL_LIMIT = "limits"
    UNDECIDED = "undecided"
    SKIPPED = "skipped"


class FailureKind(NamedTuple):
    """What two failures must share to be grouped, and what shrinking must preserve."""

    property_id: str
    cause: Cause | None
    topic: str


@dataclass(frozen=True, kw_only=True)
class PropertyResult(CheckResult):
    """The result of one property on one call. `id` is the id of the property or family.

    Attributes
    ----------
    failure_reason : FailureReason or None
        Set if the check failed.
    skip_reason : SkipReason or None
        Set if the check was skipped or is undecided.
    topic : str
        The subtype of the failure within its property: one of `TOPICS`, or "" if it has none.
    subproblem_name : str or None
        The binary subproblem of a multiclass fit that was checked.
    life_cycle : str or None
        The step, such as "pickle", after which the model was checked.
    """

    failure_reason: FailureReason | None = None
    skip_reason: SkipReason | None = None
    topic: str = ""
    subproblem_name: str | None = None
    life_cycle: str | None = None

    @property
    def is_fault(self) -> bool:
        """Whether this result fails a run that is not strict.

        A numerical limit does not, unless the solver gave up on an easy problem.
        """
        if self.status != Status.FAIL:
            return False
        return self.topic == "gave-up" or not self.is_numerical_limit

    @property
    def kind(self) -> FailureKind:
        return FailureKind(self.id, self.cause, self.topic)

    @property
    def category(self) -> ResultCategory:
        match self.status:
            case Status.PASS:
                return ResultCategory.PASSED
            case Status.UNDECIDED:
                return ResultCategory.UNDECIDED
            case Status.SKIPPED:
                return ResultCategory.SKIPPED
        if self.is_fault:
            return ResultCategory.FAILED
        return ResultCategory.NUMERICAL_LIMIT

    def with_id(self, property_id: str) -> Self:
        return replace(self, id=property_id)


def make_pass(property_id: str) -> PropertyResult:
    return PropertyResult(id=property_id, status=Status.PASS)


def make_skip(property_id: str, reason: SkipReason) -> PropertyResult:
    return PropertyResult(id=property_id, status=Status.SKIPPED, skip_reason=reason)


def make_undecided(property_id: str, reason: SkipReason) -> PropertyResult:
    return PropertyResult(id=property_id, status=Status.UNDECIDED, skip_reason=reason)


def make_failure(
    property_id: str, reason: FailureReason, cause: Cause = Cause.WRONG, topic: str = ""
) -> PropertyResult:
    return PropertyResult(id=property_id, status=Status.FAIL, cause=cause, failure_reason=reason, topic=topic)
