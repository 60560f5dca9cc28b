"""An answer must satisfy the stopping rule of its solver, at the declared tolerance and precision."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, kernels, smo, verify
from svmqp.core.promise import STOPPING_RULES, Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification.stopping import get_stopping_rule
from tests.support.answers import (
    LINEAR,
    PROBLEM_SETTINGS,
    TWO_POINTS,
    get_failures,
    make_problem,
    solve_reference,
    solve_reference_weights,
)


def test_each_stopping_rule_has_distinct_class():
    rules = [get_stopping_rule(SolverTolerance(promise=Promise(stopping=name))) for name in STOPPING_RULES]

    assert len({type(rule) for rule in rules}) == len(STOPPING_RULES)


@pytest.mark.parametrize("name", STOPPING_RULES)
def test_only_rule_none_promises_no_accuracy(name):
    rule = get_stopping_rule(SolverTolerance(promise=Promise(stopping=name)))

    assert rule.promises_accuracy == (name != "none")


@pytest.mark.parametrize("kind", [kind for kind in PROBLEM_SETTINGS if not make_problem(kind).is_hard])
def test_kkt_error_band_contains_smo_values(kind):
    problem = make_problem(kind)
    values = smo.solve(problem, tol=1e-3).decision_function(problem)

    lower, upper = get_stopping_rule(SolverTolerance(1e-3)).compute_error_band(svmqp.solve(problem))

    assert (lower <= values).all()
    assert (values <= upper).all()
    assert np.isfinite(upper - lower).all()


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_converged_smo_passes_at_same_tol(kind):
    problem = make_problem(kind, n=60)

    assert verify(problem, smo.solve(problem, tol=1e-3), tol=1e-3, diagnose=False)


@pytest.mark.parametrize(("converged", "expected_cause"), [(False, "unconverged"), (None, "wrong")])
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_early_stop_is_wrong_unless_reported(kind, converged, expected_cause):
    problem = make_problem(kind, n=60)
    answer = smo.solve(problem, tol=1e-9, max_iter=3)
    assert answer.converged is False

    report = verify(problem, answer.replace(converged=converged), diagnose=False)

    assert get_failures(report) == {"optimality": expected_cause}


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_early_stop_with_declared_cap_is_unconverged(kind):
    problem = make_problem(kind, n=60)
    answer = smo.solve(problem, tol=1e-9, max_iter=3).replace(converged=None)

    report = verify(problem, answer, promise=Promise(cap="its 3 steps"), diagnose=False)

    assert get_failures(report) == {"optimality": "unconverged"}
    assert "its 3 steps" in report.findings[0].figures["advice"]


def test_violation_just_below_tol_passes():
    assert verify(TWO_POINTS, Solution(coef=[-2, 2], bias=-1 + 0.99e-3))


def test_violation_above_tol_names_worst_row():
    finding = verify(TWO_POINTS, Solution(coef=[-2.002, 2.002], bias=-0.9995)).findings[0]

    assert finding.cause == "wrong"
    assert finding.rows == (1,)
    assert "Row 1" in finding.message
    assert finding.figures["figure"] == pytest.approx(0.0025)


def test_nu_svr_unused_budget_with_positive_epsilon_fails():
    problem = make_problem("nu-svr")

    report = verify(problem.replace(nu=0.41), solve_reference(problem), diagnose=False)

    assert get_failures(report) == {"optimality": "wrong"}


def test_nu_svr_unused_budget_with_zero_epsilon_passes():
    problem = Problem.nu_svr([[0.0], [1.0]], [0.0, 1.0], C=100, nu=0.5)

    assert verify(problem, Solution(coef=[-1, 1]), tol=1e-9)


def test_penalised_bias_inconsistent_with_coef_fails():
    report = verify(TWO_POINTS.replace(bias="penalised"), solve_reference(TWO_POINTS))

    assert "bias_scale² Σ coef" in report.findings[0].message


def test_interior_point_answer_passes_by_duality_gap():
    problem = Problem.svc([[0.0], [1.0], [3.0]], [-1, 1, 1], C=10)

    report = verify(problem, Solution(coef=[-2, 2 - 1e-10, 1e-10], bias=-1), tol=1e-9)

    assert report.status == "pass"
    assert report.figures["violation"] == pytest.approx(4)


def test_undivided_nu_svc_with_rho_below_tol_is_tolerance():
    problem = Problem.nu_svc([[-1.0], [0.5], [0.0], [1.0]], [-1, -1, 1, 1], kernel=kernels.RBF(0.1))
    coef = [-0.13089424817265446, -0.8691057518273454, 0.6662714132785303, 0.3337285867214696]

    report = verify(problem, Solution(coef=coef, bias=-0.0016823543730712918))

    assert get_failures(report) == {"optimality": "tolerance"}


def test_undivided_nu_svc_with_rho_above_tol_is_wrong():
    report = verify(Problem.nu_svc([[0.0], [1.0]], [-1, 1]), Solution(coef=[-0.5, 0.5], bias=-0.25))

    assert get_failures(report) == {"optimality": "wrong"}


@pytest.mark.parametrize(("distance", "expected_cause"), [(1e-3, "tolerance"), (1.0, "wrong")])
def test_negative_rho_is_tolerance_only_for_tiny_margin(distance, expected_cause):
    problem = Problem.nu_svc([[0.0], [distance]], [-1, 1])
    optimum = solve_reference(problem)

    report = verify(problem, Solution(coef=-optimum.coef, bias=-optimum.bias))

    assert set(get_failures(report).values()) == {expected_cause}


@pytest.mark.parametrize(("converged", "expected_cause"), [(None, "wrong"), (False, "unconverged")])
def test_negative_rho_is_unconverged_only_if_reported(converged, expected_cause):
    problem = Problem.nu_svc([[0], [1], [2], [3]], [-1, -1, 1, 1], nu=0.5)
    answer = Solution(coef=[0.5, 0, 0, -0.5], bias=0.0, converged=converged)

    assert verify(problem, answer).findings[0].cause == expected_cause


@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_optimal_w_passes(kind):
    problem = make_problem(kind, LINEAR)

    assert verify(problem, solve_reference_weights(problem), tol=1e-9, diagnose=False)


@pytest.mark.parametrize("scale", [0.9, 1.1])
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_scaled_w_is_wrong(kind, scale):
    problem = make_problem(kind, LINEAR)
    optimum = solve_reference_weights(problem)

    report = verify(
        problem, Solution(w=optimum.w * scale, bias=optimum.bias * scale), tol=1e-6, diagnose=False
    )

    assert get_failures(report) == {"optimality": "wrong"}


@pytest.mark.parametrize(
    ("precision", "expected_cause"), [("float32-kernel", "precision"), ("float64", "wrong")]
)
def test_w_from_float32_kernel_fails_by_precision(precision, expected_cause):
    problem = Problem.svc([[10000.0], [10001.0]], [-1, 1], C=10)

    report = verify(problem, Solution(w=[10], bias=-100000), precision=precision)

    assert get_failures(report) == {"optimality": expected_cause}


@pytest.mark.parametrize(("precision", "expected_cause"), [("float32", "precision"), ("float64", "wrong")])
def test_w_far_from_margins_is_precision_if_rounding_exceeds_unit(precision, expected_cause):
    problem = Problem.svc([[9999.76171875], [9999.8330078125], [9998.62109375]], [-1, -1, 1], C=32)
    opencv_answer = Solution(w=[-36.5], bias=364799)

    assert verify(problem, opencv_answer, precision=precision).findings[0].cause == expected_cause


@pytest.mark.parametrize(("tol", "expected_cause"), [(1e-3, "tolerance"), (1e-6, "wrong")])
def test_w_without_margin_uses_optimal_rho(tol, expected_cause):
    problem = Problem.nu_svc([[-1], [1], [3]], [-1, 1, 1], nu=0.002)

    assert verify(problem, ([1], 0.08), tol).findings[0].cause == expected_cause


def test_w_violating_hard_margin_has_no_excess():
    problem = Problem.svc([[0, 0], [1, 0], [0, 1], [2, 2], [3, 1], [1, 1]], [-1, -1, -1, 1, 1, 1], C="inf")

    report = verify(problem, ([1, 1], -1.5))

    assert report.figures["excess"] is None
    assert "needs a slack of 0.5" in report.findings[0].message


@pytest.mark.parametrize(
    ("problem", "answer", "rule", "tol"),
    [
        (
            Problem.svr([[1.0], [2.0]], [0, 1], C=100, epsilon=0, bias="penalised"),
            Solution(w=[0.9985444216570691], bias=-0.9985444216570696),
            "violation-sum",
            1e-3,
        ),
        (
            Problem.svc([[0.5, -2], [0.3, -0.5]], [-1, 1], C=80, bias="none"),
            Solution(w=[7.142463901146134, 2.2854783406876784]),
            "projected-gradient",
            1e-4,
        ),
    ],
)
def test_liblinear_rules_allow_drift_during_pass(problem, answer, rule, tol):
    promise = Promise(stopping=rule)

    assert verify(problem, answer, tol, within=0.2, promise=promise, diagnose=False)
    assert not verify(problem, answer, tol / 100, within=0.2, promise=promise, diagnose=False)
