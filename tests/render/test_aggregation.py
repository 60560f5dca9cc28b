"""`aggregate_reports` and `select_worst_report`."""

import pytest

from svmqp.core import Cause, Finding, Report, Status
from svmqp.render.aggregation import aggregate_reports, select_worst_report

DIAGNOSIS = Finding("diagnosis-bias", Status.FAIL, "The bias is wrong.")


def make_report(status, cause=None, diagnoses=()):
    return Report("model", status, "", (Finding("optimality", status, "", cause), *diagnoses))


@pytest.mark.parametrize(
    ("statuses", "expected_status", "expected_summary"),
    [
        ([Status.PASS], Status.PASS, "1 of 1 fit passed."),
        ([Status.PASS, Status.PASS], Status.PASS, "2 of 2 fits passed."),
        ([Status.PASS, Status.UNDECIDED], Status.UNDECIDED, "1 of 2 fits remained undecided."),
        ([Status.FAIL, Status.UNDECIDED, Status.FAIL], Status.FAIL, "2 of 3 fits failed."),
        ([], Status.UNDECIDED, "There is no fit to report."),
    ],
)
def test_aggregate_reports_has_worst_status(statuses, expected_status, expected_summary):
    report = aggregate_reports("watch", [make_report(status) for status in statuses], part_noun="fit")

    assert report.status == expected_status
    assert report.summary == expected_summary


def test_aggregate_reports_adds_no_findings_or_figures():
    parts = (make_report(Status.FAIL),)

    report = aggregate_reports("tests", parts)

    assert report.parts == parts
    assert report.findings == ()
    assert report.figures == {}


def test_aggregate_reports_adds_provenance_to_versions():
    report = aggregate_reports("tests", [], provenance={"command": "pytest"})

    assert list(report.provenance) == ["versions", "command"]


def test_select_worst_report_orders_by_status_cause_and_diagnosis():
    worst_first = [
        make_report(Status.FAIL, Cause.WRONG, [DIAGNOSIS]),
        make_report(Status.FAIL, Cause.WRONG),
        make_report(Status.FAIL, Cause.UNCONVERGED),
        make_report(Status.FAIL, Cause.TOLERANCE),
        make_report(Status.UNDECIDED),
        make_report(Status.PASS),
    ]

    for index, expected in enumerate(worst_first):
        assert select_worst_report(worst_first[index:][::-1]) is expected


def test_select_worst_report_without_findings_uses_status():
    undecided = Report("solve", Status.UNDECIDED, "")

    assert select_worst_report([Report("solve", Status.PASS, ""), undecided]) is undecided
