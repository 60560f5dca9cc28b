"""The comparison of snapshots must detect every change except a rewording."""

import math

import pytest

from properties.campaigns import report_snapshots
from properties.campaigns.snapshots.differences import find_differences

RECORD = {"status": "pass", "summary": "The answer is right.", "figures": {"lower": 0.1, "changed": 0}}


def list_differences(old, new):
    return list(find_differences(old, new, "case", sentence_pairs=[]))


@pytest.mark.parametrize(
    "changes",
    [
        {"status": "fail"},
        {"summary": ""},
        {"summary": None},
        {"figures": {"lower": math.nextafter(0.1, 1), "changed": 0}},
        {"figures": {"lower": 0.1, "changed": 0.0}},
        {"figures": {"changed": 0, "lower": 0.1}},
        {"figures": {"lower": 0.1}},
    ],
    ids=["status", "empty sentence", "no sentence", "last bit", "number type", "key order", "missing key"],
)
def test_find_differences_changed_value_is_reported(changes):
    assert len(list_differences(RECORD, RECORD | changes)) == 1


def test_find_differences_id_under_sentence_key_is_compared_exactly():
    assert len(list_differences({"law": "row-order"}, {"law": "rotation"})) == 1


def test_find_differences_reworded_sentence_is_only_collected():
    sentence_pairs = []

    differences = list(find_differences(RECORD, RECORD | {"summary": "Passed."}, "case", sentence_pairs))

    assert differences == []
    assert sentence_pairs == [("case.summary", "The answer is right.", "Passed.")]


def test_compare_snapshots_fresh_recording_matches(tmp_path):
    patterns = ["verify/c-svc-smo"]
    report_snapshots.record_snapshots(tmp_path, patterns)

    assert report_snapshots.compare_snapshots(tmp_path, patterns, show_sentences=False)


def test_compare_snapshots_no_matching_case_fails(tmp_path):
    assert not report_snapshots.compare_snapshots(tmp_path, ["no such case"], show_sentences=False)
