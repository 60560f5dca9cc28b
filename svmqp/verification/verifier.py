"""`verify_solution`: validate the arguments, run the checks, and diagnose a failure."""

from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.inputs import Matrix
from svmqp.core import Problem, Solution, Status
from svmqp.core.answers import parse_answer
from svmqp.core.options import validate_within
from svmqp.core.results.verification.consistency import has_inconsistent_predictions
from svmqp.core.tolerance import SolverTolerance
from svmqp.reference.optimum import Optimum
from svmqp.verification import nu_limits, scores, thresholds
from svmqp.verification.decision import run_checks
from svmqp.verification.diagnosis import diagnose_failure
from svmqp.verification.metrics import compute_metrics
from svmqp.verification.reference_solver import ReferenceSolver
from svmqp.verification.result import VerificationResult


@np.errstate(all="ignore")
def verify_solution(
    problem: Problem,
    answer: Any,
    tolerance: SolverTolerance,
    *,
    X_test: Any = None,
    y_test: Any = None,
    within: float = thresholds.DEFAULT_WITHIN,
    deadline: Deadline | None = None,
    optimum: Optimum | None = None,
    diagnose: bool = True,
) -> VerificationResult:
    """Verify `answer` as `svmqp.verify` does, and return the result as data.

    `answer` is anything that `parse_answer` accepts. `deadline` defaults to `DEFAULT_TIME_LIMIT` from now;
    after the deadline, no reference solve is started. `svmqp.verify` documents the other arguments.
    """
    _validate_problem(problem)
    _validate_optimum(optimum, problem)
    within = validate_within(within)
    solution = parse_answer(answer, X_test=X_test)
    solution.validate_shape(problem)
    solution = _derive_missing_coef(solution, problem)
    X_test, y_test = _validate_test_data(problem, solution, X_test, y_test)
    if deadline is None:
        deadline = Deadline(thresholds.DEFAULT_TIME_LIMIT)

    clamped_problem = nu_limits.clamp_nu(problem, tolerance.promise)
    if clamped_problem is not problem:
        optimum = None  # it was solved for the original ν
    reference = ReferenceSolver(clamped_problem, deadline, optimum)
    checks, evidence = run_checks(
        solution,
        tolerance,
        reference,
        X_test=X_test,
        within=within,
        resolve_changed_labels=diagnose or X_test is not None,
    )

    sorted_checks = sorted(checks, key=lambda check: check.rank)
    if diagnose:
        failure_count = sum(check.status == Status.FAIL for check in checks)
        sorted_checks[failure_count:failure_count] = diagnose_failure(checks, evidence, within)
    if has_inconsistent_predictions(checks):
        y_test = None  # the answer has no single set of predictions to score
    return VerificationResult(
        problem=problem,
        checks=tuple(sorted_checks),
        metrics=compute_metrics(evidence, y_test),
        evidence=evidence,
    )


def _validate_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise InputError(
            f"problem must be a Problem, not {inputs.format_value(problem)}; "
            "use Problem.from_dict to read a document"
        )


def _validate_optimum(optimum: object, problem: Problem) -> None:
    if optimum is None:
        return
    if not isinstance(optimum, Optimum):
        raise InputError(
            f"optimum must be an Optimum, not {type(optimum).__name__}; pass svmqp.solve(problem), or omit it"
        )
    if not _is_same_problem(optimum.problem, problem):
        raise InputError("optimum was solved for another problem; pass svmqp.solve(problem), or omit it")


def _is_same_problem(first: Problem, second: Problem) -> bool:
    if first is second:
        return True
    return first.kernel == second.kernel and first.to_summary_dict() == second.to_summary_dict()


def _derive_missing_coef(solution: Solution, problem: Problem) -> Solution:
    """Return `solution` with coef computed from alpha and alpha_hat, if coef is None and is determined."""
    if solution.coef is not None or solution.alpha is None:
        return solution
    if not problem.is_regression:
        return solution.replace(coef=problem.y * solution.alpha)
    if solution.alpha_hat is None:
        return solution
    return solution.replace(coef=solution.alpha_hat - solution.alpha)


def _validate_test_data(
    problem: Problem, solution: Solution, X_test: Any, y_test: Any
) -> tuple[Matrix | None, np.ndarray | None]:
    if X_test is None:
        if y_test is not None or solution.test_values is not None:
            raise InputError("y_test and test_values need X_test, the rows that they belong to")
        return None, None

    X_test = inputs.validate_matrix("X_test", X_test)
    row_count, feature_count = X_test.shape
    if feature_count != problem.d:
        raise InputError(f"X_test has {feature_count} columns, but the training data has {problem.d}")
    if solution.test_values is None:
        is_f_known = solution.has_function
    else:
        is_f_known = len(solution.test_values) == row_count
    if not is_f_known:
        raise InputError(f"test_values must hold the answer's f at each of the {row_count} rows of X_test")
    if y_test is not None:
        y_test = scores.validate_test_targets(problem, y_test, row_count)
    return X_test, y_test
