"""The `known` option of `verify_solver`."""

import pytest

import svmqp
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.simple_smo import SimpleSMO

KEY = "optimal:poly"
REASON = "coef0 is dropped"


def get_finding(report, finding_id):
    return next(finding for finding in report.findings if finding.id == finding_id)


def run_named_solver(solver_class, output_directory, *, name="solver", examples=1):
    solver = svmqp.solver(solver_class.make_solver(), name=name)
    return svmqp.verify_solver(solver, examples=examples, known={KEY: REASON}, save=output_directory)


@pytest.fixture(scope="module")
def faulty_class():
    return FAULTY_SOLVERS["PolyWithoutCoef0"]


@pytest.fixture(scope="module")
def saved_cases(faulty_class, tmp_path_factory):
    """A directory that holds the cases of the known failure."""
    output_directory = tmp_path_factory.mktemp("cases")
    assert run_named_solver(faulty_class, output_directory, examples=40).status == "pass"
    return output_directory


def test_matching_key_passes_run_and_reports_reason(faulty_class):
    report = svmqp.verify_solver(faulty_class.make_solver(), examples=40, known={KEY: REASON})

    assert report.status == "pass"
    assert get_finding(report, "optimal").figures["known"] == REASON
    assert report.details["failures"][0]["known"] == REASON


def test_key_of_other_kernel_fails_run(faulty_class):
    known = {"optimal:rbf": REASON}

    report = svmqp.verify_solver(faulty_class.make_solver(), examples=40, known=known, fail_fast=True)

    assert report.status == "fail"


@pytest.mark.slow
def test_unmatched_key_without_saved_case_is_not_stale(tmp_path):
    report = run_named_solver(SimpleSMO, tmp_path)

    assert report.status == "pass"
    assert report.figures["known_unseen"] == [KEY]


@pytest.mark.slow
def test_unmatched_key_with_failing_saved_case_is_not_stale(faulty_class, saved_cases):
    report = run_named_solver(faulty_class, saved_cases)

    assert report.status == "pass"
    assert report.figures["known_unseen"] == [KEY]


@pytest.mark.slow
def test_unmatched_key_ignores_saved_case_of_other_solver(saved_cases):
    assert run_named_solver(SimpleSMO, saved_cases, name="other").status == "pass"


@pytest.mark.slow
def test_unmatched_key_with_passing_saved_case_is_stale(saved_cases):
    report = run_named_solver(SimpleSMO, saved_cases)

    assert report.status == "fail"
    assert get_finding(report, "known-failures").figures["stale"] == [KEY]


@pytest.mark.slow
def test_stale_key_fails_known_failures_check_in_pytest(saved_cases):
    solver = svmqp.solver(SimpleSMO.make_solver(), name="solver")
    decorator = svmqp.parametrize_with_checks(solver, examples=1, known={KEY: REASON}, save=saved_cases)
    _, parameters = decorator.args
    _, check = next(parameter.values for parameter in parameters if parameter.id.endswith("-known-failures"))

    with pytest.raises(pytest.fail.Exception, match=KEY):
        check(solver)
