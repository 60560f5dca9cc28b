"""A diagnosis is printed only if the answer passes under it, and decision values suffice to find it."""

import numpy as np
import pytest
from scipy import sparse

from svmqp import Problem, Solution, kernels, verify
from tests.support.answers import LINEAR, RBF, get_diagnoses, make_problem, solve_reference
from tests.support.diagnoses import compute_scaling, convert_answer, find_false_diagnoses

CUBIC = kernels.Polynomial(gamma=0.3, coef0=1, degree=3)
LINE = Problem.svc([[1], [2], [4], [5]], [-1, -1, 1, 1], C=10)  # the optimum is f(x) = x − 3


def diagnose_and_check(problem, answer, **options):
    """Return the diagnoses of a failing answer, after asserting that it passes under each."""
    report = verify(problem, answer, **options)
    assert report.status == "fail"
    assert find_false_diagnoses(report, problem, answer, **options) == []
    return get_diagnoses(report)


def solve_values(problem, X_test=None):
    return convert_answer(problem, solve_reference(problem), "values", X_test)


@pytest.mark.parametrize("answer", [Solution(w=[3.7e-5]), Solution(values=[0, 3.7e-5])], ids=["w", "values"])
def test_nearly_zero_answer_is_not_attributed_to_tiny_C(answer):
    assert diagnose_and_check(Problem.svc([[0], [1]], [-1, 1], bias="none"), answer) == {}


def test_constant_answer_is_not_attributed_to_wide_tube():
    problem = make_problem("epsilon-svr", LINEAR)

    assert diagnose_and_check(problem, Solution(w=[0, 0], bias=problem.y.mean())) == {}


def test_bias_whose_correction_fails_is_not_diagnosed():
    problem = Problem.svc([[0], [1]], [-1, 1], C=1000, bias="penalised", bias_scale=5)

    assert "bias" not in diagnose_and_check(problem, Solution(w=[1.9097606], bias=-0.2), precision="float32")


def test_diagnosis_that_fails_on_test_rows_is_not_printed():
    answer = Solution(values=LINE.X[:, 0], test_values=[100])

    assert diagnose_and_check(LINE, answer, X_test=[[0]]) == {}


@pytest.mark.parametrize("bias", [0, 1e-12, -1e-12])
def test_dual_without_equality_is_diagnosed_as_no_bias(bias):
    problem = make_problem("epsilon-svr")
    answer = solve_reference(problem.replace(bias="none")).replace(bias=bias)

    diagnosis = diagnose_and_check(problem, answer)["bias-mode"]

    assert diagnosis.figures == {"bias": "none"}
    assert "equality Σ coef = 0 is missing" in diagnosis.message


@pytest.mark.parametrize(("w", "bias"), [(1, 3), (-1, 3), (-1, -3), (1, -1)])
def test_values_get_same_diagnoses_as_w(w, bias):
    expected = diagnose_and_check(LINE, Solution(w=[w], bias=bias))

    diagnoses = diagnose_and_check(LINE, Solution(values=w * LINE.X[:, 0] + bias))

    assert expected
    assert list(diagnoses) == list(expected)


@pytest.mark.parametrize(
    ("kind", "kernel", "changes", "expected_id", "expected_figures"),
    [
        ("c-svc", RBF, {"C": 0.7}, "C", {"C": 0.7}),
        ("hard-margin", LINEAR, {"C": 0.5}, "C", {"C": 0.5}),
        ("epsilon-svr", RBF, {"epsilon": 0.35}, "epsilon", {"epsilon": 0.35}),
        ("nu-svc", RBF, {"nu": 0.4}, "nu", {"nu": 0.4}),
        ("nu-svr", RBF, {"nu": 0.25}, "nu", {"nu": 0.25}),
        ("one-class", RBF, {"nu": 0.6}, "nu", {"nu": 0.6}),
        ("c-svc", RBF, {"kernel": kernels.RBF(0.125)}, "gamma", {"gamma": 0.125}),
        ("c-svc", CUBIC, {"kernel": kernels.Polynomial(gamma=0.3, degree=3)}, "coef0", {"coef0": 0}),
        ("c-svc", RBF, {"kernel": LINEAR}, "kernel", {"kernel": LINEAR.to_dict()}),
        ("c-svc", RBF, {"loss": "squared"}, "loss", {"loss": "squared"}),
        ("epsilon-svr", RBF, {"bias": "none"}, "bias-mode", {"bias": "none"}),
        ("epsilon-svr", RBF, {"bias": "penalised", "bias_scale": 0.3}, "bias-mode", {"bias_scale": 0.3}),
    ],
)
def test_values_of_changed_problem_name_change(kind, kernel, changes, expected_id, expected_figures):
    problem = make_problem(kind, kernel)
    X_test = problem.X[:3] + 0.1

    diagnoses = diagnose_and_check(problem, solve_values(problem.replace(**changes), X_test), X_test=X_test)

    assert next(iter(diagnoses)) == expected_id
    assert {key: diagnoses[expected_id].figures[key] for key in expected_figures} == expected_figures


@pytest.mark.parametrize(
    ("kind", "corrupt_values", "expected_id"),
    [
        ("c-svc", np.negative, "sign"),
        ("nu-svr", lambda values: values + 1, "bias"),
        ("nu-svc", lambda values: values / 3, "scale"),
        ("one-class", lambda values: values / 8.4, "scale"),
        ("epsilon-svr", lambda values: values * 0.8, "scale"),
        ("epsilon-svr", lambda values: np.roll(values, 1), "shifted-rows"),
    ],
)
def test_corrupted_values_name_correction(kind, corrupt_values, expected_id):
    problem = make_problem(kind)

    diagnoses = diagnose_and_check(problem, Solution(values=corrupt_values(solve_values(problem).values)))

    assert next(iter(diagnoses)) == expected_id


def test_values_without_weights_are_diagnosed():
    problem = make_problem("c-svc", weighted=True)

    diagnoses = diagnose_and_check(problem, solve_values(problem.replace(weights=None)))

    assert diagnoses["weights"].figures == {"weighting": "unweighted"}


@pytest.mark.parametrize("form", ["w", "values"])
@pytest.mark.parametrize(
    ("scaling", "convert_rows"),
    [("standardised", np.asarray), ("zero-to-one", np.asarray), ("max-abs", sparse.csr_array)],
)
def test_optimum_for_scaled_features_in_raw_units_is_diagnosed(scaling, convert_rows, form):
    base_problem = make_problem("c-svc", LINEAR, n=60, d=3)
    X = base_problem.X * [100, 0.1, 1]
    offsets, scales = compute_scaling(X, scaling)
    scaled_problem = base_problem.replace(X=(X - offsets) / scales)
    answer = convert_answer(scaled_problem, solve_reference(scaled_problem), form)
    if form == "w":
        answer = Solution(w=answer.w / scales, bias=answer.bias - (answer.w / scales) @ offsets)

    diagnoses = diagnose_and_check(base_problem.replace(X=convert_rows(X)), answer)

    assert diagnoses["scaled-features"].figures == {"scaling": scaling, "converted": form == "w"}


def test_undiagnosed_failure_does_not_blame_solver():
    report = verify(LINE, Solution(values=[5, -7, 1, 0]))

    assert not get_diagnoses(report)
    assert "at fault" not in str(report)
