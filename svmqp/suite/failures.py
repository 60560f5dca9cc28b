"""A failure as a run observes it, before it is grouped with others and shrunk."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from svmqp.core import Problem
from svmqp.core.results.suite.call import PropertyResult
from svmqp.harness.timeouts import SMALL_PROBLEM_ROWS
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.evaluation.checked_call import CheckedCall


class ProblemType(NamedTuple):
    """The formulation and the kernel, by which a report breaks down its counts."""

    formulation: str
    kernel: str

    @classmethod
    def from_problem(cls, problem: Problem) -> Self:
        return cls(problem.formulation, problem.kernel.name)


class ShrinkPriority(NamedTuple):
    """A sort key that orders cases for shrinking: small ones with wrong predictions come first."""

    is_large: bool
    is_near: bool
    row_count: int
    case_index: int


@dataclass(eq=False)
class ObservedFailure:
    """One failing case, which represents all `failing_call_count` failures with the same signature.

    Attributes
    ----------
    result : PropertyResult
        The first failed check of `checked_call`.
    case_index : int
        The position of the case in the run.
    earlier_calls : tuple of SolverCall
        The calls that the solver had received since it last started.
    required_tags : frozenset of str
        The tags without which the failure disappeared.
    known_keys : tuple of str
        The known-failure keys that match this failure.
    failed_check_counts : Counter
        The failed checks of all represented calls, by problem type and property id.
    """

    case: Case
    result: PropertyResult
    checked_call: CheckedCall
    case_index: int = 0
    earlier_calls: tuple[SolverCall, ...] = ()
    required_tags: frozenset[str] = frozenset()
    known_keys: tuple[str, ...] = ()
    failing_call_count: int = 1
    failed_check_counts: Counter[tuple[ProblemType, str]] = field(default_factory=Counter)

    @classmethod
    def from_checked_call(cls, checked_call: CheckedCall, criteria: FailureCriteria) -> Self:
        """Return the failure of `checked_call`, which must have at least one failed check."""
        failed_results = criteria.select_failures(checked_call)
        problem_type = ProblemType.from_problem(checked_call.call.problem)
        counts = Counter((problem_type, result.id) for result in failed_results)
        # One fault usually fails several properties at once, so the first represents the others.
        return cls(Case(checked_call.call), failed_results[0], checked_call, failed_check_counts=counts)

    @property
    def first_known_key(self) -> str | None:
        return next(iter(self.known_keys), None)

    @property
    def shrink_priority(self) -> ShrinkPriority:
        row_count = self.case.call.problem.n
        is_large = row_count > SMALL_PROBLEM_ROWS
        return ShrinkPriority(is_large, self.checked_call.is_near, row_count, self.case_index)
