"""Recorded cases: wrong answers from real solvers, and correct answers with a known optimum."""

import json
from pathlib import Path

import pytest

import svmqp
from tests.support.answers import get_diagnoses, get_failures

CASE_LINES = Path(__file__).with_name("answers.jsonl").read_text("utf-8").splitlines()
CASES = {case["id"]: case for case in map(json.loads, CASE_LINES)}
# Every other failing case has the cause "wrong".
NUMERICAL_LIMITS = {
    "float32-kernel": "precision",
    "one-class-start-point": "tolerance",
    "nu-svc-start-point": "tolerance",
}


def verify_case(name):
    case = CASES[name]
    problem = svmqp.Problem.from_dict(case["problem"])
    return svmqp.verify(problem, case["answer"], case["tol"], case["precision"])


@pytest.mark.parametrize("name", CASES)
def test_case_has_expected_status_cause_and_optimum(name):
    case = CASES[name]
    expected_causes = set()
    if case["expected"] != "pass":
        expected_causes = {NUMERICAL_LIMITS.get(name, "wrong")}
    expected_optimum = pytest.approx(case["optimum"], rel=1e-7, abs=1e-300)

    report = verify_case(name)

    assert report.status == case["expected"]
    assert set(get_failures(report).values()) == expected_causes
    assert report.figures["lower"] == expected_optimum
    assert report.figures["upper"] == expected_optimum


@pytest.mark.parametrize(
    ("name", "diagnosis_id", "expected_text"),
    [
        ("float32-kernel", "float32-kernel", "rounded to float32"),
        ("zero-weight-shift", "shifted-rows", "positive weight"),
        ("ignores-C", "C", "C = 1, not 10"),
        ("bias-past-the-end", "bias", "[-1, 0.75]"),
    ],
)
def test_case_diagnosis_names_known_cause(name, diagnosis_id, expected_text):
    assert expected_text in get_diagnoses(verify_case(name))[diagnosis_id].message


def test_false_convergence_summary_gives_both_objectives():
    summary = verify_case("false-convergence").summary

    assert summary.startswith("The answer is wrong: ")
    assert summary.endswith("its objective is 6.25 where the optimum's is 2.5.")
