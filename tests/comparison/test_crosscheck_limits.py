"""`crosscheck` on unscaled data, and the limits that leave a method undecided."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, kernels, smo
from svmqp.base.deadline import Deadline
from tests.support.example_problems import make_example_problem
from tests.support.unscaled_problems import EXTREME_SCALES, make_unscaled_problem

EXTREME_PROBLEM = make_unscaled_problem("epsilon-svr", EXTREME_SCALES)
NEGATIVE_DISTANCES = -np.abs(np.arange(4.0)[:, None] - np.arange(4.0))
ZERO_MARGIN_PROBLEM = Problem.nu_svc(np.arange(6.0)[:, None], [1, -1] * 3, nu=0.4)


def list_statuses(report):
    return [part.status for part in report.parts]


@pytest.mark.parametrize("solver", ["OSQP", "CLARABEL"])
@pytest.mark.parametrize("formulation", ["c-svc", "epsilon-svr", "nu-svc", "nu-svr", "one-class"])
def test_crosscheck_unscaled_features_passes(formulation, solver):
    report = svmqp.crosscheck(make_unscaled_problem(formulation), solver=solver)

    assert report.status == "pass", report


@pytest.mark.parametrize(
    ("problem", "solver"),
    [
        (EXTREME_PROBLEM, "OSQP"),
        (EXTREME_PROBLEM, "CLARABEL"),
        (
            make_unscaled_problem("epsilon-svr", (0.1, 2e3), kernel=kernels.Polynomial(coef0=1, degree=2)),
            "OSQP",
        ),
    ],
)
def test_crosscheck_cancelling_multipliers_is_undecided_with_reason(problem, solver):
    report = svmqp.crosscheck(problem, solver=solver)

    assert list_statuses(report) == ["pass", "undecided", "undecided"]
    assert "dual is undecided: float64 multipliers cannot express" in report.summary
    assert "the optimum's multipliers, rounded to float64" in report.parts[2].summary


@pytest.mark.parametrize(
    "perturb",
    [
        lambda solution: solution.replace(coef=0.99 * solution.coef),
        lambda solution: solution.replace(coef=1.00001 * solution.coef),
        lambda solution: solution.replace(bias=solution.bias + 50),
    ],
    ids=["dual objective", "box", "bias"],
)
def test_crosscheck_cancelling_multipliers_with_another_error_fails(perturb, monkeypatch):
    solution = perturb(smo.solve(EXTREME_PROBLEM, tol=1e-9))
    monkeypatch.setattr("svmqp.comparison.methods.smo.solve", lambda *_, **__: solution)

    assert svmqp.crosscheck(EXTREME_PROBLEM).parts[2].status == "fail"


def test_crosscheck_expressible_optimum_fails_inaccurate_values(monkeypatch):
    problem = make_unscaled_problem("epsilon-svr", (1, 100))
    optimum = svmqp.solve(problem)
    coef = optimum.coef.copy()
    coef[np.flatnonzero(optimum.roles == "free")[:2]] += [1e-6, -1e-6]  # the dual objective barely changes
    solution = Solution(coef=coef, bias=optimum.bias, converged=False)
    monkeypatch.setattr("svmqp.comparison.methods.smo.solve", lambda *_, **__: solution)

    assert svmqp.crosscheck(problem).parts[2].status == "fail"


def test_crosscheck_expired_method_deadlines_are_undecided_with_reason(monkeypatch):
    monkeypatch.setattr("svmqp.comparison.methods.Deadline", lambda _: Deadline(0.0))

    report = svmqp.crosscheck(make_unscaled_problem("c-svc"))

    assert list_statuses(report) == ["undecided"] * 3
    assert report.summary.count("exceeded its share of time_limit") == 3
    assert "Increase time_limit" in report.parts[0].summary


def test_crosscheck_interpolating_nu_svr_passes_smo():
    rng = np.random.default_rng(0)
    problem = Problem.nu_svr(rng.integers(0, 2560, size=(30, 60)), rng.integers(0, 10, size=30), nu=0.4)

    assert svmqp.crosscheck(problem, solver="CLARABEL").parts[2].status == "pass"


def test_crosscheck_nonlinear_kernel_lists_nothing_as_not_checked():
    assert not svmqp.crosscheck(make_example_problem("c-svc")).not_checked


def test_crosscheck_conditionally_semidefinite_kernel_passes():
    assert (
        svmqp.crosscheck(Problem.svc(NEGATIVE_DISTANCES, [0, 0, 1, 1], kernel="precomputed")).status == "pass"
    )


def test_crosscheck_conditionally_semidefinite_one_class_leaves_programs_undecided():
    report = svmqp.crosscheck(Problem.one_class(NEGATIVE_DISTANCES, nu=0.6, kernel="precomputed"))

    assert list_statuses(report) == ["undecided", "undecided", "pass"]
    assert "no feature space" in report.parts[0].summary


def test_crosscheck_zero_margin_fails_nonzero_function(monkeypatch):
    solution = Solution(coef=[1, 0, 0.2, -0.2, 0, -1], converged=True)
    monkeypatch.setattr("svmqp.comparison.methods.smo.solve", lambda *_, **__: solution)

    assert list_statuses(svmqp.crosscheck(ZERO_MARGIN_PROBLEM)) == ["pass", "pass", "fail"]
