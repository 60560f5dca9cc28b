"""`svmqp demo`"""

import dataclasses
import warnings
from typing import TYPE_CHECKING, Any

import svmqp
from svmqp.cli.console import print_result
from svmqp.cli.datasets import load_bundled_dataset
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import QuietOption, ReportPathsOption, RunOptionGroup
from svmqp.cli.output import emit_report, format_summary, prepare_run

if TYPE_CHECKING:
    from svmqp.core import Report

_TRAINING_ROWS = slice(300)
_TEST_ROWS = slice(300, None)
_GAMMA = 0.03
_EARLY_STOP_MAX_ITER = 20


def run_demo(report_paths: ReportPathsOption = None, quiet: QuietOption = False) -> ExitCode:
    """Crosscheck three solvers, then verify a correct and an incorrect model. Needs no files.

    The data is scikit-learn's breast cancer and diabetes datasets, standardised. The models are its SVC,
    fitted once to convergence and once with an early stop. --report writes the report of the last.
    """
    run_group = RunOptionGroup(report_paths=report_paths, quiet=quiet)
    prepare_run(run_group)
    cancer_X, cancer_y = _load_arrays("breast_cancer")
    diabetes_X, diabetes_y = _load_arrays("diabetes")
    kernel = svmqp.kernels.RBF(_GAMMA)

    svc_problem = svmqp.Problem.svc(cancer_X[_TRAINING_ROWS], cancer_y[_TRAINING_ROWS], C=10, kernel=kernel)
    svc_report = svmqp.crosscheck(svc_problem)
    _print_example("svmqp.crosscheck(svc_problem)   # breast cancer", svc_report)

    svr_problem = svmqp.Problem.svr(
        diabetes_X[_TRAINING_ROWS], diabetes_y[_TRAINING_ROWS], C=100, epsilon=10, kernel=kernel
    )
    svr_report = svmqp.crosscheck(svr_problem)
    _print_example("svmqp.crosscheck(svr_problem)   # diabetes", svr_report)

    converged_report = _verify_svc(cancer_X, cancer_y, max_iter=-1)
    _print_example(_format_verify_call(converged_report), converged_report)

    stopped_report = _verify_svc(cancer_X, cancer_y, max_iter=_EARLY_STOP_MAX_ITER)
    print_result(f">>> {_format_verify_call(stopped_report)}")
    emit_report(stopped_report, run_group)

    statuses = [svc_report.status, svr_report.status, converged_report.status, stopped_report.status]
    if statuses != ["pass", "pass", "pass", "fail"]:
        return ExitCode.INTERNAL_ERROR
    return ExitCode.PASS


def _load_arrays(name: str) -> tuple[Any, Any]:
    dataset = load_bundled_dataset(name)
    return dataset.X, dataset.y


def _verify_svc(X: Any, y: Any, *, max_iter: int) -> Report:
    """Fit scikit-learn's SVC on the training rows, and return its report, with the model as the subject."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = SVC(C=10, gamma=_GAMMA, max_iter=max_iter).fit(X[_TRAINING_ROWS], y[_TRAINING_ROWS])
    report = svmqp.verify_model(
        model, X[_TRAINING_ROWS], y[_TRAINING_ROWS], X_test=X[_TEST_ROWS], y_test=y[_TEST_ROWS]
    )
    return dataclasses.replace(report, subject=repr(model))


def _format_verify_call(report: Report) -> str:
    return f"svmqp.verify_model({report.subject}.fit(X, y), X, y, X_test=X_test, y_test=y_test)"


def _print_example(call: str, report: Report) -> None:
    print_result(f">>> {call}\n{format_summary(report)}\n")
