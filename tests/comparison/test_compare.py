"""`compare`: the verdict on each model, and the explanation of each pair's difference."""

import json
import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.svm import SVC, LinearSVC

from svmqp import InputError, Problem, Solution, compare
from svmqp.core.report import to_json_value
from tests.support.answers import make_problem, solve_reference

PROBLEM = make_problem("c-svc", n=60)
X = PROBLEM.X
y = PROBLEM.y
ANSWER = solve_reference(PROBLEM)


def fit_svc(**changes):
    """Return scikit-learn's fit of PROBLEM, or of a problem with other parameters."""
    return SVC(C=2, gamma=0.5).set_params(**changes).fit(X, y)


def get_explanation(report):
    return report.figures["differences"][0]["why"]


@pytest.fixture(scope="module")
def early_stop_report():
    with pytest.warns(Warning, match="Solver terminated early"):
        unconverged = fit_svc(max_iter=5)
    return compare(X, y, unconverged, fit_svc(), names=["early", "full"])


def test_unconverged_model_fails_and_other_is_best(early_stop_report):
    assert early_stop_report.kind == "compare"
    assert early_stop_report.status == "fail"
    assert early_stop_report.figures["best"] == "full"
    assert early_stop_report.summary.startswith("early misses the optimum by ")
    assert early_stop_report.summary.endswith("%; full is right.")


def test_model_rows_give_cause_and_excess(early_stop_report):
    early, full = early_stop_report.figures["models"]

    assert early["cause"] == "unconverged"
    assert early["objective"] - early_stop_report.figures["upper"] == pytest.approx(early["excess"])
    assert full["relative_excess"] < 1e-3


def test_picture_has_panel_for_each_model_and_optimum(early_stop_report):
    panels = early_stop_report.details["picture"]["panels"]

    assert [panel["name"] for panel in panels] == ["early", "full", "the optimum"]


def test_figures_and_details_serialize_to_strict_json(early_stop_report):
    values = to_json_value([early_stop_report.figures, early_stop_report.details])

    assert json.loads(json.dumps(values, allow_nan=False)) == values


def test_solution_and_estimator_differ_within_tolerance():
    report = compare(PROBLEM, {"reference": ANSWER, "estimator": fit_svc()})

    assert report.status == "pass"
    assert [part.subject for part in report.parts] == ["reference", "estimator"]
    assert "stopped within its tolerance" in get_explanation(report)


def test_unlimited_time_limit_passes():
    assert compare(PROBLEM, ANSWER, fit_svc(), time_limit=None).status == "pass"


@pytest.mark.parametrize(
    ("problem", "answers", "expected_text"),
    [
        (
            Problem.svc([[0.0], [1.0]], [-1, 1], C=0.25),
            [Solution(coef=[-0.25, 0.25], bias=-1), Solution(coef=[-0.25, 0.25], bias=0.75)],
            "biases 1.75 apart",
        ),
        (
            Problem.svc([[-1.0], [-1.0], [1.0]], [-1, -1, 1]),
            [Solution(coef=[0, -0.5, 0.5], bias=0), Solution(coef=[-0.5, 0, 0.5], bias=0)],
            "multipliers",
        ),
    ],
)
def test_non_unique_optimum_is_explained(problem, answers, expected_text):
    report = compare(problem, answers)

    assert report.status == "pass"
    assert expected_text in get_explanation(report)


def test_models_of_different_problems_are_not_ranked():
    report = compare(X, y, fit_svc(), fit_svc(C=5, gamma=0.25))

    assert report.status == "pass"
    assert report.figures["best"] is None
    assert "C 2.0 against 5.0, gamma 0.5 against 0.25" in get_explanation(report)


def test_shared_option_ranks_models_on_one_problem():
    report = compare(X, y, fit_svc(), fit_svc(C=5), C=5)

    assert report.figures["best"] == report.parts[1].subject


def test_file_with_shifted_bias_fails_with_diagnosis(tmp_path):
    paths = [tmp_path / "correct.json", tmp_path / "shifted.json"]
    for path, bias in zip(paths, [ANSWER.bias, ANSWER.bias + 0.1], strict=True):
        path.write_text(json.dumps({"coef": ANSWER.coef.tolist(), "bias": bias}))

    report = compare(X, y, *paths, C=2, kernel="rbf", gamma=0.5)

    assert [part.status for part in report.parts] == ["pass", "fail"]
    assert "Only the bias is wrong" in report.findings[0].message


def test_non_finite_answer_fails():
    report = compare(PROBLEM, ANSWER, ANSWER.replace(bias=np.nan), names=["a", "b"])

    assert report.summary == "a is right; b is not right."


def test_weight_bias_pairs_are_scored_on_test_rows():
    problem = Problem.svc([[-1.0], [1.0]], [-1, 1])

    report = compare(problem, ([1.0], 0), ([1.0], 0.6), names="ab", X_test=[[-0.5], [2.0]], y_test=[-1, 1])

    assert [row["test_score"] for row in report.figures["models"]] == [1, 0.5]
    assert "1 of 2 test labels differ" in pickle.loads(pickle.dumps(report)).summary


def test_multiclass_models_are_compared_by_subproblem():
    X, y = load_iris(return_X_y=True)

    report = compare(X, y, SVC().fit(X, y), SVC(tol=1e-5).fit(X, y))

    assert report.figures["differences"][0]["values"] < 0.01


def test_different_multiclass_schemes_are_not_compared():
    X, y = load_iris(return_X_y=True)

    report = compare(X, y, SVC().fit(X, y), LinearSVC().fit(X, y))

    assert "different problems" in get_explanation(report)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((PROBLEM, ANSWER), {}, "two models or more"),
        ((X, ANSWER, ANSWER), {}, "X, y and then the models"),
        ((PROBLEM, ANSWER, ANSWER), {"names": ["a"]}, "give one for each"),
        ((PROBLEM, ANSWER, Solution(coef=[1.0])), {}, "model 1: "),
    ],
)
def test_invalid_arguments_raise(arguments, options, message):
    with pytest.raises(InputError, match=message):
        compare(*arguments, **options)
