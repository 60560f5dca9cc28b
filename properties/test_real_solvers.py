"""The suite finds the current faults of real solvers, using only its generated problems."""

import importlib.util
import shutil

import pytest

import svmqp
from reports.scoreboard.catalogue import SOLVERS

pytestmark = pytest.mark.slow


def run_suite(solver, **options):
    return svmqp.verify_solver(solver, max_rows=400, **options)


def get_failure_words(report):
    """Return the set of words in each failure's key."""
    return [set(failure["kind"].split(":")) for failure in report.details["failures"]]


def has_failure(report, key):
    """Return whether some failure's key has all the words of `key`."""
    return any(set(key.split(":")) <= words for words in get_failure_words(report))


@pytest.fixture(scope="module")
def sklearn_svc_report():
    return run_suite("sklearn.svm:SVC")


def test_sklearn_svc_fails_only_on_zero_weights(sklearn_svc_report):
    for key in ("model:zero-weights", "precomputed:zero-weights", "multiclass:zero-weights"):
        assert has_failure(sklearn_svc_report, key), sklearn_svc_report
    for words in get_failure_words(sklearn_svc_report):
        assert "zero-weights" in words, sklearn_svc_report


def test_sklearn_svc_reaches_precision_limit_at_large_offsets(sklearn_svc_report):
    offset_rows = [row for row in sklearn_svc_report.details["limits"] if row["axis"] == "offset"]

    assert any(row["precision"] for row in offset_rows if float(row["scale"]) >= 1000)


def test_sklearn_nu_svc_ignores_class_weights():
    report = run_suite("sklearn.svm:NuSVC", properties=["constraints", "optimal"], fail_fast=True)

    assert has_failure(report, "class-weights"), report


@pytest.mark.parametrize(
    ("package", "solver", "known", "expected_key"),
    [
        ("sklearn", "sklearn.svm:LinearSVC(dual=True, tol=1e-10)", {}, "optimal"),
        ("sklearnex", "sklearnex.svm:NuSVC", {"weights": "other faults"}, "optimal:nu-svc"),
        ("cv2", "opencv", {"one-class": "another fault"}, "optimal:nu-svr"),
        ("cv2", "opencv", {"nu-svr": "another fault"}, "optimal:one-class"),
    ],
)
def test_python_solver_misses_optimum(package, solver, known, expected_key):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")

    report = run_suite(solver, properties="optimal", known=known, fail_fast=True)

    assert has_failure(report, expected_key), report


@pytest.mark.parametrize(
    ("name", "expected_keys"),
    [
        ("kernlab C-bsvc", ["optimal:function"]),  # it also hangs, but too rarely for every run to find
        ("Weka", ["optimal:function", "optimal:bias", "optimal:bias:epsilon-svr"]),
    ],
)
def test_program_misses_optimum_with_separate_causes(name, expected_keys):
    command = SOLVERS[name]
    program = command.line[0]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")

    report = run_suite(command, properties=["answers", "optimal"], timeout=3)

    for key in expected_keys:
        assert has_failure(report, key), report
