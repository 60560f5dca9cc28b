"""`assert_optimal`, for users' own tests."""

from typing import Any

from svmqp.api import verify
from svmqp.core import Problem, Report, Status
from svmqp.suite.pytest_session import get_current_session


def assert_optimal(
    problem: Problem,
    solution: Any,
    tol: float = 1e-3,
    precision: str = "float64",
    *,
    strict: bool = True,
    **options: Any,
) -> Report:
    """Assert that `verify` passes an answer.

    Parameters
    ----------
    problem : Problem
        The problem that was solved.
    solution : Solution, mapping, tuple or Optimum
        The answer, in any form that `verify` accepts. A pair is (w, b).
    tol : float, default: 1e-3
        The tolerance that the solver promised.
    precision : {"float64", "float32-kernel", "float32"}, default: "float64"
        The solver's arithmetic.
    strict : bool, default: True
        If False, an answer whose only failures are numerical limits is accepted, as in a suite run.
    **options
        Further keyword arguments of `verify`.

    Returns
    -------
    Report
        The report of `verify`.

    Raises
    ------
    AssertionError
        If the answer fails or is undecided. The message gives the reason and the likely cause.
    """
    __tracebackhide__ = True
    report = verify(problem, solution, tol, precision, **options)
    if not strict and _has_only_numerical_limits(report):
        return report
    get_current_session().record_report(report)
    if report.status != Status.PASS:
        raise AssertionError(str(report))
    return report


def _has_only_numerical_limits(report: Report) -> bool:
    """Return whether `report` has failures, and all of them are numerical limits."""
    failures = [finding for finding in report.findings if finding.status == Status.FAIL]
    return bool(failures) and all(failure.is_numerical_limit for failure in failures)
