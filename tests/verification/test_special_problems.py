"""Problems that are infeasible or degenerate, or whose kernel is indefinite."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, smo, verify
from svmqp.core.promise import Promise
from tests.support.answers import (
    INDEFINITE_KERNEL,
    LINEAR,
    NO_STOPPING_RULE,
    get_finding_ids,
    make_problem,
    solve_reference,
)

XOR_ROWS = [[0, 0], [1, 1], [0, 1], [1, 0]]
CONSTANT_TARGET_CASE = (
    Problem.svr([[0.0], [1.0]], [3.0, 3.0], epsilon=0),
    Solution(coef=[0, 0], bias=3.0001),
)
ZERO_MARGIN_CASES = [
    (Problem.one_class([[-1.0], [1.0]]), Solution(coef=[0.5001, 0.4999], bias=0)),
    (Problem.nu_svc([[0.0], [0.0]], [-1, 1]), Solution(coef=[-0.5, 0.5])),
    (Problem.nu_svc([[0.0], [0.0]], [-1, 1]), Solution(coef=[5e15, -5e15], bias=0.3)),
]


def round_gram_to_float32(problem):
    return problem.replace(X=problem.gram().astype(np.float32), kernel="precomputed")


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (Problem.svc(XOR_ROWS, [1, 1, -1, -1], C="inf"), Solution(coef=[9, 9, -9, -9])),
        (Problem.svc([[0.0], [0.0]], [1, -1], C="inf"), Solution(w=[1.0])),
        (Problem.svr([[0.0], [0.0]], [0, 1], C="inf", epsilon=0.4999), Solution(coef=[0, 0], bias=0.5)),
        (Problem.nu_svc([[0.0], [1.0], [2.0]], [-1, 1, 1], nu=0.9), Solution(coef=[-2, 2, 0], bias=-1)),
    ],
)
def test_infeasible_problem_fails_any_answer(problem, answer):
    report = verify(problem, answer)

    assert report.status == "fail"
    assert report.findings[0].id == "feasible"
    assert report.figures["optimum_status"] == "infeasible"


def test_nu_rounded_above_limit_is_clamped():
    problem = Problem.nu_svc(np.arange(5.0)[:, None], [-1, -1, 1, 1, 1], nu=0.8)

    assert verify(problem, solve_reference(problem.replace(nu=0.8 - 1e-15)))


@pytest.mark.parametrize(("problem", "answer"), ZERO_MARGIN_CASES)
def test_zero_margin_is_undecided_with_note(problem, answer):
    report = verify(problem, answer)

    assert report.status == "undecided"
    assert "degenerate" in get_finding_ids(report)


def test_constant_targets_pass_with_note():
    report = verify(*CONSTANT_TARGET_CASE)

    assert report.status == "pass"
    assert "degenerate" in get_finding_ids(report)


@pytest.mark.parametrize(("problem", "answer"), [CONSTANT_TARGET_CASE, *ZERO_MARGIN_CASES])
def test_degenerate_problem_rejects_shifted_bias(problem, answer):
    assert not verify(problem, answer.replace(bias=answer.bias + 1 + abs(answer.coef[0])))


def test_zero_optimal_w_passes_only_negligible_w():
    problem = Problem.svr([[0], [1], [2]], [0, 0.1, 0.3], C="inf", epsilon=0.5)

    report = verify(problem, Solution(w=[7e-9], bias=0.13))

    assert report.status == "pass"
    assert "ε covers every target" in report.summary
    assert not verify(problem, Solution(w=[0.1], bias=0.13))


def test_one_class_w_zero_up_to_rounding_of_nu_is_undecided():
    problem = Problem.one_class([[-2], [2], [3], [2], [-2]], nu=0.8)
    promise = Promise(stopping="projected-gradient")

    assert verify(problem, Solution(w=[0.0]), promise=promise).status == "undecided"
    assert not verify(problem, Solution(w=[0.1]), promise=promise)


def test_indefinite_kernel_stationary_answer_is_undecided():
    problem = make_problem("c-svc", INDEFINITE_KERNEL)

    report = verify(problem, smo.solve(problem, tol=1e-6))

    assert report.status == "undecided"
    assert report.findings[0].id == "mercer"
    assert report.figures["upper"] is None


def test_indefinite_kernel_kkt_violation_fails():
    problem = make_problem("c-svc", INDEFINITE_KERNEL)
    answer = smo.solve(problem, tol=1e-6)

    assert verify(problem, answer.replace(bias=answer.bias + 0.1), diagnose=False).status == "fail"


def test_indefinite_kernel_is_not_treated_as_zero_margin():
    problem = make_problem("nu-svc", INDEFINITE_KERNEL)
    answer = smo.solve(problem, tol=1e-9)

    assert verify(problem, answer.replace(bias=answer.bias + 0.9), tol=10).status == "undecided"


def test_zero_weight_row_does_not_hide_indefinite_kernel():
    problem = Problem.one_class([[1, 3, 0], [3, 1, 0], [0, 0, 1e6]], kernel="precomputed", weights=[1, 1, 0])

    assert verify(problem, Solution(coef=[0.5, 0.5, 0], bias=-2)).status == "undecided"


def test_gram_indefinite_by_rounding_passes_optimum():
    problem = make_problem("c-svc", LINEAR)
    rounded_problem = round_gram_to_float32(problem)
    assert np.linalg.eigvalsh(rounded_problem.X)[0] < 0

    assert verify(rounded_problem, solve_reference(problem))


def test_shifted_gram_passes_only_optimum():
    problem = make_problem("c-svc", LINEAR, n=300)
    rounded_problem = round_gram_to_float32(problem)

    report = verify(rounded_problem, smo.solve(rounded_problem), X_test=rounded_problem.X[:20])

    assert report.status == "pass"
    assert report.figures["lower"] <= svmqp.solve(rounded_problem, gap=1e-3).upper
    assert not verify(rounded_problem, solve_reference(problem.replace(C=0.1)), promise=NO_STOPPING_RULE)
