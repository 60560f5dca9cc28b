"""The file format of a case, and `replay`."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import svmqp
from svmqp import InputError, Problem, Solution
from svmqp.harness import FitOptions
from svmqp.suite import replay
from svmqp.suite.cases import Case, SolverCall
from tests.support.realistic_faults import REALISTIC_FAULTS
from tests.support.simple_smo import SimpleSMO

VERSION_1_DIRECTORY = Path(__file__).parent / "cases_v1"
CASES_WITH_FIT_OPTIONS = ["classes", "manner"]
CASES_WITHOUT_FIT_OPTIONS = ["history", "law", "plain", "planted"]
PROBLEM = Problem.svc([[0], [1]], [-1, 1])
CASE_DOCUMENT = {"format": "svmqp-case", "version": 1, "problem": PROBLEM.to_dict()}


def get_case_path(name):
    return VERSION_1_DIRECTORY / f"{name}.json"


def format_replay(case, solver):
    """Return the printed report of a replay, without its line wrapping."""
    return " ".join(str(replay(case, solver)).split())


@pytest.mark.parametrize("name", [*CASES_WITH_FIT_OPTIONS, "history", "law", "planted"])
def test_version_1_case_is_rewritten_losslessly_in_current_version(name):
    document = json.loads(get_case_path(name).read_text())

    assert Case.from_dict(document).to_dict() == {**document, "version": 2}


def test_case_with_only_problem_is_written_as_problem_document():
    document = json.loads(get_case_path("plain").read_text())

    assert Case.from_dict(document).to_dict() == document


def test_case_document_uses_released_keys():
    call = SolverCall(PROBLEM, FitOptions(batch_size=7, life_cycle="pickle"))
    case = Case(
        call, "row-order", 3, planted_objective=1.5, history=(call, call), max_attempts=4, is_strict=True
    )
    call_document = {"problem": PROBLEM.to_dict(), "manner": {"batch": 7, "life_cycle": "pickle"}}
    expected = {
        "format": "svmqp-case",
        "version": 2,
        **call_document,
        "law": "row-order",
        "seed": 3,
        "planted": 1.5,
        "history": [{**call_document, "times": 2}],
        "attempts": 4,
        "strict": True,
    }

    assert case.to_dict() == expected
    assert Case.from_dict(expected).to_dict() == expected


@pytest.mark.parametrize("name", CASES_WITH_FIT_OPTIONS)
def test_replay_version_1_case_with_fit_options_passes_estimator(name):
    assert replay(get_case_path(name), "svmqp:SVC").status == "pass"


@pytest.mark.parametrize("name", CASES_WITHOUT_FIT_OPTIONS)
@pytest.mark.parametrize(
    ("solve_problem", "expected_status"),
    [(lambda problem: SimpleSMO().solve(problem), "pass"), (lambda problem: (0 * problem.y, 9.0), "fail")],
    ids=["correct", "constant"],
)
def test_replay_version_1_case_distinguishes_solvers(name, solve_problem, expected_status):
    solver = svmqp.solver(solve_problem, formulations=["c-svc", "epsilon-svr"])

    assert replay(get_case_path(name), solver).status == expected_status


@pytest.mark.parametrize(
    ("document", "expected_message"),
    [
        ({**CASE_DOCUMENT, "version": 3}, "version 3"),
        ({**CASE_DOCUMENT, "format": "svmqp-report"}, "not a case"),
        ({**CASE_DOCUMENT, "law": "gravity"}, "law"),
        ({**CASE_DOCUMENT, "law": 3}, "law"),
        ({**CASE_DOCUMENT, "strict": "yes"}, "strict"),
        ({**CASE_DOCUMENT, "attempts": 10**9}, "attempts"),
        ({**CASE_DOCUMENT, "history": 3}, "history"),
        ({**CASE_DOCUMENT, "history": [{"problem": PROBLEM.to_dict(), "times": 10**5}] * 2}, "limit"),
        ({**CASE_DOCUMENT, "manner": {"points": [[1, 2]]}}, "points"),
        ({**CASE_DOCUMENT, "extra": 1}, "extra"),
        ([], "problem document"),
        ("case.json", "problem document"),
    ],
)
def test_replay_invalid_file_error_names_file_and_key(document, expected_message, tmp_path):
    path = tmp_path / "case.json"
    path.write_text(json.dumps(document))

    with pytest.raises(InputError, match=rf"case\.json.*{expected_message}"):
        replay(path, SimpleSMO.make_solver())


def test_replay_report_shows_bias_scale():
    problem = PROBLEM.replace(bias="penalised", bias_scale=5)
    solver = svmqp.solver(lambda problem: ([0, 0], 0), features=["bias-penalised"])

    assert "bias_scale = 5" in format_replay(problem, solver)


def test_replay_report_shows_multiclass_labels():
    problem = Problem.svc(np.arange(5.0)[:, None], [1, -1, -1, -1, -1], C=10)
    case = {**CASE_DOCUMENT, "problem": problem.to_dict(), "manner": {"classes": [7, 3, 9, 1, 4]}}

    text = format_replay(case, REALISTIC_FAULTS["WrongLabelsFromFiveClasses"]())

    assert "5 classes" in text
    assert "y = [7, 3, 9, 1, 4]" in text


def test_replay_report_shows_stderr_of_crash():
    def exit_with_message(problem):
        print("pivot 3 is zero", file=sys.stderr, flush=True)
        os._exit(7)

    assert "pivot 3 is zero" in format_replay(PROBLEM, exit_with_message)


@pytest.mark.parametrize("bias", [0.0, 3.0])
def test_strict_replay_of_degenerate_nu_svc_matches_verify(bias):
    problem = Problem.nu_svc([[0], [1], [0], [1]], [-1, -1, 1, 1], nu=0.5)
    answer = Solution(coef=[-0.5, -0.5, 0.5, 0.5], bias=bias)
    solver = svmqp.solver(lambda problem: answer, formulations=["nu-svc"])

    assert replay(problem, solver, strict=True).status == svmqp.verify(problem, answer).status
