import json
import math

import numpy as np
import pytest

from svmqp import Finding, Report
from svmqp.core import Status


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ([], "undecided"),
        (["skipped"], "undecided"),
        (["pass", "skipped"], "pass"),
        (["pass", "undecided"], "undecided"),
        (["pass", "undecided", "fail"], "fail"),
    ],
)
def test_report_is_true_only_for_pass(statuses, expected):
    report = Report("model", Status.from_statuses(statuses), "")
    assert report.status == expected
    assert bool(report) == (expected == "pass")


def test_finding_to_dict_is_strict_json():
    finding = Finding("box", Status.FAIL, "", figures={"worst": np.array([math.nan, -math.inf, 1])})
    assert json.loads(json.dumps(finding.to_dict(), allow_nan=False))["figures"] == {
        "worst": ["nan", "-inf", 1]
    }
