"""`svmqp.verify`, which joins the verification of an answer to the rendering of its report."""

from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.core import Problem, Report
from svmqp.core.options import validate_time_limit
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.reference.optimum import Optimum
from svmqp.render.provenance import add_test_data_hash
from svmqp.render.verification_report import build_verification_report
from svmqp.verification import thresholds, verify_solution


def verify(
    problem: Problem,
    solution: Any,
    tol: float = 1e-3,
    precision: str = "float64",
    *,
    X_test: Any = None,
    y_test: Any = None,
    within: float = thresholds.DEFAULT_WITHIN,
    time_limit: float | None = thresholds.DEFAULT_TIME_LIMIT,
    promise: Promise | None = None,
    optimum: Optimum | None = None,
    diagnose: bool = True,
) -> Report:
    """Verify that an answer is near an optimum, and that it satisfies the stopping rule of its solver.

    Parameters
    ----------
    problem : Problem
        The training problem.
    solution : Solution, dict, (w, b) or Optimum
        The answer. The keys of a dict are the fields of `Solution`; "b" is accepted for "bias".
    tol : float
        The tolerance of the solver's stopping rule.
    precision : {"float64", "float32-kernel", "float32"}
        The precision of the solver. LIBSVM and scikit-learn use "float32-kernel".
    X_test : array-like, optional
        Further rows on which the answer must be near the optimum.
    y_test : array-like, optional
        The labels or targets of `X_test`. The report then gives the scores of the answer and of the optimum.
    within : float
        The largest relative error that a decision value may have, on the training rows and on `X_test`.
    time_limit : float or None
        The time in seconds after which the result is undecided, unless a check fails. None means no limit.
    promise : Promise, optional
        The solver's stopping rule, if it is not LIBSVM's, and the rounding errors of its file format.
    optimum : Optimum, optional
        The result of `svmqp.solve(problem)`, to avoid solving the problem again.
    diagnose : bool
        Whether to search for the likely cause of a failure. If false, the figures are also only as accurate
        as the status requires.

    Returns
    -------
    Report
        Its status is "pass", "fail" or "undecided". It is truthy only on a pass.

    Raises
    ------
    InputError
        If an argument is invalid. A wrong answer does not raise.
    """
    result = verify_solution(
        problem,
        solution,
        SolverTolerance.from_arguments(tol, precision, promise),
        X_test=X_test,
        y_test=y_test,
        within=within,
        deadline=Deadline(validate_time_limit(time_limit)),
        optimum=optimum,
        diagnose=diagnose,
    )
    return add_test_data_hash(build_verification_report(result), X_test, y_test)
