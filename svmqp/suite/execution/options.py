"""The validated options of a run."""

from dataclasses import dataclass
from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.suite.criteria import FailureCriteria

DEFAULT_TIMEOUT = 10.0
UNLIMITED_CASES = 2**53


@dataclass(frozen=True, kw_only=True)
class SuiteOptions:
    """Everything that a worker process needs to run its part of a plan.

    Attributes
    ----------
    solver : object
        The argument of `verify_solver`.
    case_count : int
        The number of cases to run, or `UNLIMITED_CASES`.
    deadline : Deadline
        The end of the time budget. It reads the wall clock, so that it is valid on other machines too.
    """

    solver: Any
    timeout: float
    seed: int
    criteria: FailureCriteria
    max_rows: int
    case_count: int
    deadline: Deadline
    fail_fast: bool
