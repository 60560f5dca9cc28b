"""The values, the labels and the RMS error of a passing answer all hold for one and the same optimum."""

import numpy as np
import pytest
from sklearn import datasets, svm

import svmqp
from svmqp import Problem, Solution, kernels, verify, verify_model
from svmqp.base.deadline import Deadline
from svmqp.core.tolerance import SolverTolerance
from svmqp.proof.interval import Interval
from svmqp.verification import VerificationResult, verify_solution
from tests.support.answers import NO_STOPPING_RULE, get_diagnoses, get_finding_ids

X = np.array([[-2.0], [-1.0], [1.0], [2.0]])
Y = np.array([-1, -1, 1, 1])


def make_overlapping_classes(row_count, seed=0):
    generator = np.random.default_rng(seed)
    y = np.resize([-1, 1], row_count)
    return generator.normal(size=(row_count, 4)) + 0.3 * y[:, None], y


def test_negated_model_with_bias_interval_fails():
    report = verify(Problem.svc(X, Y, C=1e-5), Solution(w=[-6e-5], bias=0), X_test=X, y_test=Y)

    assert report.status == "fail"
    assert report.figures["changed"] == 2
    assert report.figures["test_changed"] == 2
    assert report.figures["test_score"] == 0
    assert report.figures["optimum_test_score"] == 0.5


@pytest.mark.parametrize("C", [1e-5, 1e-30, 1e-100])
@pytest.mark.parametrize(("sign", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_tiny_C_passes_only_right_sign(C, sign, expected_status):
    rows = np.array([[-3.0], [-2], [-1], [1], [2], [3]])
    problem = Problem.svc(rows, np.sign(rows[:, 0]), C=C)

    assert verify(problem, Solution(w=[sign * 12 * C])).status == expected_status


def test_negated_model_on_tiny_features_fails():
    report = verify(Problem.svc(X * 1e-9, Y, bias="none"), Solution(w=[-6e-9]))

    assert report.status == "fail"
    assert report.figures["changed"] == 4


def test_undecided_labels_at_time_limit_do_not_pass():
    problem = Problem.svc(*make_overlapping_classes(200), C=1e-7, bias="none", kernel=kernels.RBF(0.1))
    loose_optimum = svmqp.solve(problem, gap=0.5)
    answer = Solution(values=-svmqp.solve(problem).values)

    result = verify_solution(
        problem, answer, SolverTolerance(), optimum=loose_optimum, deadline=Deadline(0), diagnose=False
    )

    assert result.status != "pass"


def test_rows_on_optimal_boundary_may_have_either_label():
    problem = Problem.svc([[-1, 0], [1, 0]], [-1, 1], C=10, kernel=kernels.RBF(0.5))
    optimum = svmqp.solve(problem).solution
    X_test = [[0, height] for height in range(-2, 3)]

    report = verify(problem, optimum.replace(bias=1e-4), X_test=X_test)

    assert report.status == "pass"
    assert report.figures["test_unsettled"] == 0


def test_rows_barely_off_optimal_boundary_count_as_changed():
    X_test = [[1e-10], [2e-10], [3e-10]]

    report = verify(Problem.svc(X, Y, C=10), Solution(coef=[0, -0.5, 0.5, 0], bias=-1e-4), X_test=X_test)

    assert report.status == "fail"
    assert report.figures["test_changed"] == 3


def test_zero_optimal_function_accepts_any_labels():
    problem = Problem.svc([[0, 0], [1, 1], [0, 1], [1, 0]] * 2, [1, 1, -1, -1] * 2)

    assert verify(problem, Solution(values=[1e-9, -1e-9] * 4))


@pytest.mark.parametrize("seed", [0, 1])
def test_zero_margin_model_is_undecided(seed):
    rows, y = make_overlapping_classes(100, seed)
    model = svm.NuSVC(kernel="linear", nu=0.1).fit(rows, y)

    report = verify_model(model, rows, y, X_test=rows, y_test=y)

    assert report.status == "undecided"
    assert "defines no classifier" in report.summary
    assert report.figures["changed"] is None
    assert report.figures["test_changed"] is None


@pytest.mark.parametrize(("factor", "expected_status"), [(0.96, "fail"), (0.99999, "pass")])
def test_scaled_regression_is_compared_with_residuals(factor, expected_status):
    rows, y = datasets.make_regression(400, 5, noise=0.1, random_state=0)
    problem = Problem.svr(rows, y, C=10)

    report = verify(problem, Solution(values=factor * svmqp.solve(problem).values), diagnose=False)

    assert report.status == expected_status


def test_regression_error_only_on_test_rows_fails():
    rows = np.linspace(-10, 10, 21)[:, None]
    problem = Problem.svr(rows, rows[:, 0], C=10, epsilon=0)

    report = verify(problem, Solution(values=rows[:, 0], test_values=[0.1, 1.1]), X_test=[[0], [1]])

    assert report.findings[0].figures["measure"] == "root mean square error of the decision values"
    assert report.findings[0].figures["figure"] == pytest.approx(0.1, rel=1e-4)
    assert report.findings[0].figures["limit"] == pytest.approx(0.05 * 0.02 * 5)


def test_label_limit_is_exactly_one_percent():
    X_test = np.append(np.full(7, 0.001), np.full(693, 1.0))[:, None]

    report = verify(
        Problem.svc(X, Y, C=10), Solution(w=[1], bias=-0.01), X_test=X_test, promise=NO_STOPPING_RULE
    )

    assert report.status == "fail"


@pytest.mark.parametrize("class_count", [2, 3])
def test_optimum_predicting_one_class_gets_note(class_count):
    rows, _ = make_overlapping_classes(40)
    y = np.array(["a"] * 30 + list(np.resize(["b", "c"][: class_count - 1], 10)))

    report = verify_model(svm.SVC(C=1e-3).fit(rows, y), rows, y)

    assert report.status == "pass"
    assert "The optimum predicts one class, 'a', for every training row" in report.summary


def test_optimum_predicting_both_classes_gets_no_note():
    assert "degenerate" not in get_finding_ids(verify(Problem.svc(X, Y, C=10), Solution(w=[1])))


def test_values_only_answer_lists_stopping_rule_as_not_checked():
    report = verify(Problem.svc(X, Y, C=10), Solution(values=X[:, 0]))

    assert report.not_checked == ("stopping-rule",)
    assert "Not checked: the solver's stopping rule" in report.summary
    assert svmqp.render.from_record(report.to_dict()).not_checked == ("stopping-rule",)


def test_one_class_w_of_centred_rows_is_undecided():
    rows, _ = make_overlapping_classes(50)
    rows -= rows.mean(axis=0)

    report = verify(Problem.one_class(rows, nu=1), Solution(coef=np.ones(50), bias=0))

    assert report.status == "undecided"


@pytest.mark.parametrize("field", ["values", "test_values"])
def test_negated_reported_values_beside_right_coef_fail(field):
    problem = Problem.svc(X, Y, C=1e-7, bias="none")
    values = {"values": 6e-7 * X[:, 0], "test_values": 6e-7 * X[:, 0]}
    values[field] *= -1

    report = verify(problem, Solution(coef=1e-7 * Y, **values), X_test=X, y_test=Y)

    assert report.findings[0].id == "values"
    assert report.findings[0].cause == "wrong"
    assert "test_score" not in report.figures


def test_inconsistent_w_gets_no_statement_on_predictions():
    answer = Solution(coef=[0, -0.5, 0.5, 0], w=[-1.0])

    report = verify(Problem.svc(X, Y, C=10), answer, X_test=X, y_test=Y)

    assert report.summary.startswith("The answer is inconsistent")


def test_negated_w_beside_right_coef_gets_no_diagnosis():
    report = verify(Problem.svc(X, Y, C=1e-5), Solution(coef=1e-5 * Y, w=[-6e-5]), X_test=X)

    assert report.status == "fail"
    assert not get_diagnoses(report)


def test_null_space_component_at_tiny_C_fails():
    problem = Problem.svc(np.c_[X, np.zeros(4)], Y, C=1e-5, bias="none")

    assert verify(problem, Solution(w=[6e-5, 5e-3])).status == "fail"


def test_multiclass_votes_with_wide_bounds_are_undecided(monkeypatch):
    rows, y = datasets.load_iris(return_X_y=True)
    model = svm.SVC().fit(rows, y)
    enclose_values = VerificationResult.enclose_optimal_values

    def enclose_widely(result, X):
        return tuple(values + Interval(-0.5, 0.5) for values in enclose_values(result, X))

    monkeypatch.setattr(VerificationResult, "enclose_optimal_values", enclose_widely)

    report = verify_model(model, rows, y)

    assert report.status == "undecided"
    assert {part.status for part in report.parts} == {"pass"}
