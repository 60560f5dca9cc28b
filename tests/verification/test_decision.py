"""Optimal answers pass and slightly wrong ones fail, with the correct cause, in every formulation."""

import pytest
from scipy import sparse

from svmqp import Problem, Solution, kernels, verify
from svmqp.core import Cause
from svmqp.core.promise import Promise
from svmqp.reference.assessment import assess_solution
from svmqp.verification.decision import classify_failure
from tests.support.answers import (
    FOUR_POINTS,
    LINEAR,
    PROBLEM_SETTINGS,
    get_failures,
    make_problem,
    solve_reference,
)

KERNELS = [
    kernels.Polynomial(gamma=0.3, coef0=1, degree=3),
    kernels.Laplacian(0.5),
    kernels.Fourier(2),
    kernels.BSpline(3),
    LINEAR + 2 * kernels.RBF(1),
    kernels.Function(lambda X, Z: (1 + X @ Z.T) ** 2),
]


@pytest.mark.parametrize(
    ("bias", "tol", "converged", "expected_status", "expected_cause", "is_near"),
    [
        (-2.0005, 1e-3, None, "pass", None, True),
        (-2.0005, 1e-3, False, "pass", None, True),
        (-2.02, 1e-3, None, "fail", "wrong", True),
        (-2.02, 1e-3, False, "fail", "unconverged", True),
        (-2.2, 0.5, None, "fail", "tolerance", False),
        (-2.2, 0.5, False, "fail", "unconverged", False),
        (-2.2, 1e-3, None, "fail", "wrong", False),
    ],
)
def test_status_and_cause_follow_decision_table(
    bias, tol, converged, expected_status, expected_cause, is_near
):
    report = verify(FOUR_POINTS, Solution(coef=[0, -0.5, 0.5, 0], bias=bias, converged=converged), tol)

    is_near_failure = is_near and expected_status == "fail"
    assert report.status == expected_status
    assert report.findings[0].cause == expected_cause
    assert report.figures["near"] is is_near
    assert report.summary.startswith("The predictions are right") == is_near_failure


@pytest.mark.parametrize(
    ("converged", "cap", "numerical_limit", "expected_cause"),
    [
        (None, "", None, Cause.WRONG),
        (True, "", Cause.PRECISION, Cause.PRECISION),
        (None, "300 passes", None, Cause.UNCONVERGED),
        (None, "300 passes", Cause.PRECISION, Cause.UNCONVERGED),
        (None, "300 passes", Cause.TOLERANCE, Cause.TOLERANCE),
        (False, "", Cause.TOLERANCE, Cause.UNCONVERGED),
    ],
)
def test_classify_failure_follows_precedence(converged, cap, numerical_limit, expected_cause):
    solution = Solution(w=[1], converged=converged)

    assert classify_failure(solution, Promise(cap=cap), numerical_limit) == expected_cause


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
@pytest.mark.parametrize("weighted", [False, True])
def test_optimum_passes_at_zero_tol(kind, weighted):
    problem = make_problem(kind, weighted=weighted)

    report = verify(problem, solve_reference(problem), tol=0)

    assert report.status == "pass"
    assert report.figures["optimum_status"] == "optimal"
    assert report.figures["value_error"] < 1e-3


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
@pytest.mark.parametrize("weighted", [False, True])
def test_shifted_bias_is_wrong(kind, weighted):
    problem = make_problem(kind, weighted=weighted)
    optimum = solve_reference(problem)

    report = verify(problem, optimum.replace(bias=optimum.bias + 0.01), diagnose=False)

    assert set(get_failures(report).values()) == {"wrong"}


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_each_kernel_passes_only_optimum(kernel):
    problem = make_problem("c-svc", kernel)
    optimum = solve_reference(problem)

    assert verify(problem, optimum, tol=1e-8, diagnose=False)
    assert verify(problem.to_precomputed(), optimum, tol=1e-8, diagnose=False)
    assert not verify(problem, optimum.replace(coef=optimum.coef * 0.99), diagnose=False)


def test_sparse_rows_pass_only_optimum():
    dense_problem = make_problem("epsilon-svr")
    problem = dense_problem.replace(X=sparse.csr_array(dense_problem.X))
    optimum = solve_reference(dense_problem)

    assert verify(problem, optimum, tol=1e-9)
    assert not verify(problem, optimum.replace(bias=optimum.bias + 0.1))


def test_wide_float64_enclosure_is_decided_at_higher_precision():
    problem = Problem.svc([[1e7], [1e7 + 1]], [-1, 1], C=10, kernel=kernels.Polynomial(degree=1))
    optimum = Solution(coef=[-2, 2], bias=-2e7 - 1)
    float64_assessment = assess_solution(problem, optimum)
    assert (float64_assessment.f_upper - float64_assessment.f_lower).max() > 0.1

    assert verify(problem, optimum)
    assert verify(problem, optimum.replace(bias=optimum.bias + 0.05)).status == "fail"
