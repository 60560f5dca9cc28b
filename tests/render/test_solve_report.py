import json
import re

import numpy as np
import pytest

import svmqp
from svmqp import Problem
from svmqp.core.report import to_json_value
from svmqp.core.results.solve import SolveCheck, SolveMetrics
from svmqp.render.messages.findings import format_message
from svmqp.render.solve_report import build_solve_report
from tests.support.answers import INDEFINITE_KERNEL, TWO_POINTS, make_problem


@pytest.mark.parametrize(
    ("problem", "expected_status", "expected_text"),
    [
        (TWO_POINTS, "pass", "The optimum is proved to be 2."),
        (Problem.svc([[0.0], [0.0]], [-1, 1], C="inf"), "pass", "no solution"),
        (Problem.nu_svc([[0.0], [0.0]], [-1, 1]), "pass", "degenerate"),
        (make_problem("c-svc", INDEFINITE_KERNEL), "undecided", "indefinite"),
    ],
)
def test_solve_report_passes_only_with_proof(problem, expected_status, expected_text):
    report = build_solve_report(svmqp.solve(problem))

    assert report.kind == "solve"
    assert report.status == expected_status
    assert expected_text in report.summary
    assert report.provenance["data_hash"] == problem.data_hash
    json.dumps(to_json_value([report.figures, report.details]), allow_nan=False)


def test_solve_message_unproved_rounds_bounds_outward():
    metrics = SolveMetrics(
        optimum_status="unproved",
        method="smo",
        stages=(),
        reason="time limit",
        requested_gap=1e-9,
        lower=1.9999999999,
        upper=2.0000000001,
        qp_summary=None,
        solution=None,
    )

    message = format_message(SolveCheck(status="undecided", metrics=metrics))

    assert "between 1.99999999 and 2.00000001" in message


def test_solve_report_with_loose_gap_states_bracket():
    X = np.random.default_rng(0).normal(size=(300, 3))
    problem = svmqp.Problem.svc(X, X[:, 0] * X[:, 1] > 0, kernel=svmqp.kernels.RBF(0.5))
    true_optimum = svmqp.solve(problem).upper

    summary = build_solve_report(svmqp.solve(problem, gap=0.1)).summary

    lower, upper = map(
        float, re.fullmatch(r"The optimum is proved to be in \[(.*), (.*)\]\.", summary).groups()
    )
    assert lower <= true_optimum <= upper
