from xml.etree import ElementTree

import pytest

from svmqp import render
from svmqp.core import Finding, Report, Status


def build_junit_tree(status, *statuses):
    findings = tuple(
        Finding("check", Status(finding_status), f"it is {finding_status}") for finding_status in statuses
    )
    return ElementTree.fromstring(
        render.text(Report("solver", Status(status), "Summary.", findings), "junit")
    )


@pytest.mark.parametrize(
    ("status", "findings", "expected_counts"),
    [
        ("pass", ["pass", "skipped", "undecided"], (4, 0, 0, 2)),
        ("fail", ["pass", "fail", "undecided"], (4, 2, 0, 1)),
        ("undecided", ["pass", "undecided"], (3, 0, 2, 0)),
        ("undecided", [], (1, 0, 1, 0)),
    ],
)
def test_junit_counts_show_success_only_for_pass(status, findings, expected_counts):
    root = build_junit_tree(status, *findings)
    assert (
        tuple(int(root[0].get(key)) for key in ("tests", "failures", "errors", "skipped")) == expected_counts
    )
    # JUnit's schema allows no count of skips on the root.
    assert root.attrib == {
        "name": "svmqp",
        **{key: root[0].get(key) for key in ("tests", "failures", "errors")},
    }


@pytest.mark.parametrize(("status", "tag"), [("pass", "skipped"), ("undecided", "error")])
def test_junit_undecided_check_is_labelled(status, tag):
    assert build_junit_tree(status, "undecided").find(f".//{tag}").get("message").startswith("undecided: ")


def test_junit_test_case_names_are_unique():
    names = [case.get("name") for case in build_junit_tree("pass", "pass", "pass").iter("testcase")]
    assert names == ["verdict", "check", "check 2"]


def test_junit_failure_includes_diagnosis(failing_report):
    failure = ElementTree.fromstring(render.text(failing_report, "junit")).find(
        ".//testcase[@name='optimality']/failure"
    )
    assert failure.get("type") == "wrong"
    assert "Likely cause" in failure.text
