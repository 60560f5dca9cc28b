import json

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, verify
from svmqp.core.report import to_json_value
from svmqp.render.solve_report import build_solve_report
from tests.support.answers import PROBLEM_SETTINGS, make_problem, solve_reference


def compute_distance_to_polyline(point, xs, ys):
    vertices = np.column_stack([xs, ys])
    starts = vertices[:-1]
    segments = np.diff(vertices, axis=0)
    squared_lengths = np.maximum((segments**2).sum(axis=1), 1e-300)
    fractions = np.clip(((point - starts) * segments).sum(axis=1) / squared_lengths, 0, 1)
    return np.linalg.norm(starts + fractions[:, None] * segments - point, axis=1).min()


def report_solve(problem):
    return build_solve_report(svmqp.solve(problem))


def report_verification(problem):
    return verify(problem, solve_reference(problem))


def shift_optimal_bias(problem, shift):
    optimum = solve_reference(problem)
    return optimum.replace(bias=optimum.bias + shift)


@pytest.mark.parametrize("build_report", [report_solve, report_verification])
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_multiplier_chart_of_optimum_lies_on_kkt_curve(kind, build_report):
    problem = make_problem(kind, weighted=True)

    report = build_report(problem)

    chart = report.details["rows"]
    assert report.status == "pass"
    assert chart["row"] == np.flatnonzero(problem.weights).tolist()
    assert not any(chart["violator"])
    for point in np.column_stack([chart["margin"], chart["multiplier"]]):
        assert compute_distance_to_polyline(point, chart["ideal"]["x"], chart["ideal"]["y"]) < 1e-6
    json.dumps(to_json_value([report.figures, report.details, report.provenance]), allow_nan=False)


def test_gap_rows_of_shifted_bias_are_violators():
    problem = make_problem("c-svc")

    report = verify(problem, shift_optimal_bias(problem, 0.05))

    chart = report.details["rows"]
    violators = set(np.compress(chart["violator"], chart["row"]).tolist())
    first_gap_row = report.details["gap_rows"][0]
    assert set(report.findings[0].rows) <= violators
    assert first_gap_row["row"] in violators
    assert first_gap_row["gap"] / first_gap_row["share"] == pytest.approx(report.figures["excess"], rel=1e-6)


def test_picture_two_features_holds_both_functions():
    problem = make_problem("c-svc", d=2)
    answer = shift_optimal_bias(problem, 0.5)

    picture = verify(problem, answer, diagnose=False).details["picture"]

    answer_values, optimal_values = (np.array(panel["values"]) for panel in picture["panels"])
    point = [picture["x"][5], picture["y"][9]]
    assert answer_values - optimal_values == pytest.approx(0.5)
    assert answer.decision_function(problem, [point])[0] == pytest.approx(answer_values[9, 5])


def test_picture_one_feature_holds_both_functions_and_tube():
    problem = make_problem("nu-svr", d=1)
    answer = shift_optimal_bias(problem, 0.5)

    picture = verify(problem, answer, diagnose=False).details["picture"]

    answer_values, optimal_values = (np.array(panel["values"]) for panel in picture["panels"])
    assert answer_values - optimal_values == pytest.approx(0.5)
    assert answer.decision_function(problem, [[picture["x"][5]]])[0] == pytest.approx(answer_values[5])
    assert picture["panels"][1]["levels"][2] == pytest.approx(svmqp.solve(problem).epsilon)


def test_plot_data_many_rows_is_subsampled_with_worst_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(45_000, 2))
    problem = Problem.svc(X, X[:, 0] + rng.normal(size=len(X)) > 0, bias="none")

    report = verify(problem, Solution(coef=problem.y * rng.random(len(X)) / 1000), diagnose=False)

    chart = report.details["rows"]
    assert chart["thinned"] is True
    assert chart["total"] == 45_000
    assert set(report.findings[0].rows) <= set(chart["row"])
    assert len(json.dumps(to_json_value(report.details))) < 400_000
