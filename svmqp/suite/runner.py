"""The entry points of the suite: `verify_solver` and `replay`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from svmqp.core import Problem, Report
from svmqp.suite.case_files import load_case
from svmqp.suite.case_replay import replay_case
from svmqp.suite.driver import run_suite
from svmqp.suite.execution.options import DEFAULT_TIMEOUT
from svmqp.suite.generation.grid import DEFAULT_MAX_ROWS
from svmqp.suite.reporting.report import build_solver_report


def verify_solver(
    solver: Any,
    seed: int = 0,
    *,
    examples: int | None = None,
    max_rows: int = DEFAULT_MAX_ROWS,
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
    known: Mapping[str, str] | None = None,
    properties: str | Iterable[str] | None = None,
    jobs: int = 1,
    time_budget: float | None = None,
    fail_fast: bool = False,
    save: str | os.PathLike[str] | None = None,
) -> Report:
    """Run a solver on generated problems, prove each answer correct or wrong, and shrink the failing cases.

    Ctrl-C returns the report so far, which is never a pass.

    Parameters
    ----------
    solver : callable, estimator, str or Command
        A function from `Problem` to `Solution`, an estimator in scikit-learn's style, "module:name",
        the name of a supported tool, or a program that speaks the solver protocol.
    seed : int, default: 0
        Determines the problems.
    examples : int, optional
        The number of cases, smallest first. The default is one round, which includes every corner case,
        or no limit if `time_budget` is given.
    max_rows : int, default: 5000
        The number of rows of the largest problems.
    timeout : float, default: 10
        The time in seconds that the solver may take on one problem.
    strict : bool, default: False
        Whether numerical limits fail the run too.
    known : mapping of str to str, optional
        The reason for each known failure, by key, such as "optimal:poly". These do not fail the run.
    properties : str or iterable of str, optional
        The ids of the properties and families to check. The default is all of `PROPERTIES`.
    jobs : int, default: 1
        The number of solver processes, or -1 for one on each core.
    time_budget : float, optional
        The time in seconds to search for failures. Shrinking may add a quarter of it, or 3 s if that is more.
    fail_fast : bool, default: False
        Whether to stop at the first failure that is not known.
    save : path, optional
        The directory for the files of failing cases. By default nothing is written.

    Returns
    -------
    Report
        It has one finding for each property, and the shrunk cases in `details["failures"]`.
    """
    result = run_suite(
        solver,
        seed=seed,
        examples=examples,
        max_rows=max_rows,
        timeout=timeout,
        strict=strict,
        known=known,
        properties=properties,
        jobs=jobs,
        time_budget=time_budget,
        fail_fast=fail_fast,
        save=save,
    )
    return build_solver_report(result)


def replay(
    case: Problem | Mapping[str, Any] | str | os.PathLike[str],
    solver: Any,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
) -> Report:
    """Run one case on a newly started solver, and check every property.

    Parameters
    ----------
    case : path, mapping or Problem
        A file that `verify_solver` saved, the document in such a file, or any problem.
    solver : callable, estimator, str or Command
        As in `verify_solver`.
    timeout : float, default: 10
        The time in seconds that the solver may take on one problem.
    strict : bool, default: False
        Whether a numerical limit fails the case too. A saved case can require this itself.

    Returns
    -------
    Report
        It has one finding for each property that the case allows to be checked.
    """
    return build_solver_report(replay_case(load_case(case), solver, timeout, strict))
