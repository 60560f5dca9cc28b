"""A failure is explained by the change that removes it, and by no coincidence."""

import numpy as np
import pytest

from svmqp import Problem, Solution, kernels, smo, verify
from tests.support.answers import (
    FOUR_POINTS,
    LINEAR,
    RBF,
    get_diagnoses,
    make_problem,
    solve_reference,
    solve_reference_weights,
)

CUBIC = kernels.Polynomial(gamma=0.3, coef0=1, degree=3)
QUADRATIC = kernels.Polynomial(gamma=0.3, coef0=1, degree=2)


@pytest.mark.parametrize(
    ("kind", "kernel", "changes", "expected_id", "expected_figures"),
    [
        ("c-svc", RBF, {"C": 0.7}, "C", {"C": 0.7}),
        ("c-svc", RBF, {"C": 2.02}, "C", {"C": 2.02}),
        ("squared-hinge", RBF, {"C": 5}, "C", {"C": 5}),
        ("nu-svr", RBF, {"C": 1}, "C", {"C": 1}),
        ("epsilon-svr", RBF, {"epsilon": 0.35}, "epsilon", {"epsilon": 0.35}),
        ("epsilon-svr", RBF, {"epsilon": 0}, "epsilon", {"epsilon": 0}),
        ("nu-svc", RBF, {"nu": 0.45}, "nu", {"nu": 0.45}),
        ("nu-svr", RBF, {"nu": 0.25}, "nu", {"nu": 0.25}),
        ("one-class", RBF, {"nu": 0.6}, "nu", {"nu": 0.6}),
        ("c-svc", RBF, {"kernel": kernels.RBF(0.125)}, "gamma", {"gamma": 0.125}),
        ("epsilon-svr", RBF, {"kernel": kernels.RBF(0.505)}, "gamma", {"gamma": 0.505}),
        ("c-svc", CUBIC, {"kernel": kernels.Polynomial(gamma=0.3, degree=3)}, "coef0", {"coef0": 0}),
        ("c-svc", CUBIC, {"kernel": QUADRATIC}, "kernel", {"kernel": QUADRATIC.to_dict()}),
        ("c-svc", RBF, {"loss": "squared"}, "loss", {"loss": "squared"}),
        ("c-svc", RBF, {"loss": "squared", "bias": "penalised"}, "loss", {"loss": "squared"}),
        ("epsilon-svr", RBF, {"bias": "penalised", "bias_scale": 0.25}, "bias-mode", {"bias": "penalised"}),
        ("no-bias", LINEAR, {"bias": "free"}, "bias-mode", {"bias": "free"}),
    ],
)
def test_coef_of_changed_problem_names_change(kind, kernel, changes, expected_id, expected_figures):
    problem = make_problem(kind, kernel)

    diagnoses = get_diagnoses(verify(problem, smo.solve(problem.replace(**changes), tol=1e-4)))

    assert next(iter(diagnoses)) == expected_id
    assert {key: diagnoses[expected_id].figures[key] for key in expected_figures} == expected_figures


@pytest.mark.parametrize(
    ("kind", "changes", "parameter"),
    [
        ("c-svc", {"C": 0.3}, "C"),
        ("squared-tube", {"epsilon": 0.6}, "epsilon"),
        ("c-svc", {"loss": "squared", "bias": "penalised"}, "loss"),
    ],
)
def test_w_of_changed_problem_names_change(kind, changes, parameter):
    problem = make_problem(kind, LINEAR)

    diagnoses = get_diagnoses(verify(problem, solve_reference_weights(problem.replace(**changes)), tol=1e-6))

    assert diagnoses[parameter].figures[parameter] == changes[parameter]


@pytest.mark.parametrize(
    ("kind", "corrupt_answer", "expected_id"),
    [
        ("c-svc", lambda coef, bias: (-coef, -bias), "sign"),
        ("epsilon-svr", lambda coef, bias: (coef, -bias), "sign"),
        ("c-svc", lambda coef, bias: (abs(coef), bias), "sign"),
        ("c-svc", lambda coef, bias: (coef, bias + 0.01), "bias"),
        ("nu-svc", lambda coef, bias: (coef, bias + 0.1), "bias"),
        ("nu-svr", lambda coef, bias: (coef, 0), "bias"),
        ("squared-tube", lambda coef, bias: (coef, 0), "bias"),
        ("epsilon-svr", lambda coef, bias: (np.roll(coef, 1), bias), "shifted-rows"),
        ("one-class", lambda coef, bias: (coef / coef.sum(), bias / coef.sum()), "scale"),
        ("nu-svc", lambda coef, bias: (coef / 3, bias / 3), "scale"),
    ],
)
def test_corrupted_answer_names_correction(kind, corrupt_answer, expected_id):
    problem = make_problem(kind)
    optimum = solve_reference(problem)
    coef, bias = corrupt_answer(optimum.coef, optimum.bias)

    diagnoses = get_diagnoses(verify(problem, Solution(coef=coef, bias=bias)))

    assert next(iter(diagnoses)) == expected_id


def test_ignored_weights_are_diagnosed():
    problem = make_problem("c-svc", weighted=True)

    report = verify(problem, solve_reference(problem.replace(weights=None)))

    assert list(get_diagnoses(report)) == ["weights"]


def test_scaled_features_are_diagnosed():
    problem = make_problem("c-svc", weighted=True)
    scaled_X = (problem.X - problem.X.min(axis=0)) / np.ptp(problem.X, axis=0)

    report = verify(problem, solve_reference(problem.replace(X=scaled_X)))

    assert list(get_diagnoses(report)) == ["scaled-features"]


@pytest.fixture
def early_stop():
    """A problem, and a near answer that stopped early without reporting it."""
    problem = make_problem("c-svc", n=60)
    return problem, smo.solve(problem, tol=0.02).replace(converged=None)


def test_early_stop_is_only_diagnosis(early_stop):
    problem, answer = early_stop

    diagnoses = get_diagnoses(verify(problem, answer))

    assert list(diagnoses) == ["early-stop"]
    assert verify(problem, answer, tol=diagnoses["early-stop"].figures["tol"])


def test_early_stop_far_from_optimum_is_not_diagnosed():
    problem = make_problem("c-svc", n=60)

    report = verify(problem, smo.solve(problem, max_iter=15).replace(converged=None))

    assert report.status == "fail"
    assert not get_diagnoses(report)


def test_early_stop_with_wrong_bias_is_not_diagnosed(early_stop):
    problem, answer = early_stop

    assert not get_diagnoses(verify(problem, answer.replace(bias=answer.bias + 3)))


def test_random_answer_is_not_diagnosed():
    problem = make_problem("epsilon-svr")
    answer = Solution(coef=np.random.default_rng(0).normal(size=problem.n), bias=1)

    assert get_diagnoses(verify(problem, answer)) == {}


@pytest.fixture
def six_digit_answer():
    optimum = solve_reference(make_problem("c-svc"))
    return Solution(coef=[float(f"{value:g}") for value in optimum.coef], bias=float(f"{optimum.bias:g}"))


def test_six_digits_pass_at_default_tol(six_digit_answer):
    assert verify(make_problem("c-svc"), six_digit_answer)


def test_six_digits_are_diagnosed_at_tight_tol(six_digit_answer):
    report = verify(make_problem("c-svc"), six_digit_answer, tol=1e-7)

    assert report.status == "fail"
    assert get_diagnoses(report)["digits"].figures == {"digits": 6}


def test_six_digits_with_wrong_bias_are_not_diagnosed(six_digit_answer):
    answer = six_digit_answer.replace(bias=round(six_digit_answer.bias + 0.5, 3))

    assert "digits" not in get_diagnoses(verify(make_problem("c-svc"), answer))


@pytest.mark.parametrize("coef", [[-1e-9, -0.5, 0.5, 1e-9], [0, -0.5, 0.5 + 1e-8, 0], [1e-9, -0.5, 0.5, 0]])
def test_negligible_violation_does_not_hide_wrong_bias(coef):
    diagnoses = get_diagnoses(verify(FOUR_POINTS, Solution(coef=coef, bias=0.5)))

    assert list(diagnoses) == ["bias"]
    assert diagnoses["bias"].message.endswith("should be -2.")
    assert verify(FOUR_POINTS, Solution(coef=coef, bias=-2))


@pytest.mark.parametrize("scale", [0.97, 0.93, 0.85])
@pytest.mark.parametrize(
    "problem",
    [FOUR_POINTS, Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1]), make_problem("c-svc", LINEAR, d=1)],
    ids=["four-points", "textbook", "noisy"],
)
def test_shrunk_optimum_is_not_attributed_to_C(problem, scale):
    optimum = solve_reference_weights(problem)
    shrunk_weights = Solution(w=optimum.w * scale, bias=optimum.bias * scale)
    shrunk_coef = Solution(coef=solve_reference(problem).coef * scale, bias=optimum.bias * scale)

    assert "C" not in get_diagnoses(verify(problem, shrunk_weights))
    assert "C" not in get_diagnoses(verify(problem, shrunk_coef))


def test_zero_coef_is_not_attributed_to_epsilon():
    problem = Problem.svr([[0], [0]], [1, 0], epsilon=0)

    assert not get_diagnoses(verify(problem, Solution(coef=[0, 0], bias=0.5)))


def test_unbounded_multipliers_are_not_attributed_to_C():
    problem = make_problem("c-svc", RBF)
    answer = smo.solve(problem.replace(C=1e9), tol=1e-6)

    report = verify(problem.replace(C=np.abs(answer.coef).max() / 3), answer)

    assert report.findings[0].id == "box"
    assert "C" not in get_diagnoses(report)
    assert str(report).count("constraint:") == 1
