"""`smo.solve` satisfies the optimality conditions, as the proof measures them, on each of its code paths."""

import json
import math

import numpy as np
import pytest
from scipy import sparse

from svmqp import InputError, Problem, Solution, kernels, smo
from svmqp.base import settings
from svmqp.base.deadline import Deadline
from svmqp.base.progress import use_progress_callback
from svmqp.reference.assessment import assess_solution
from svmqp.smo import driver
from svmqp.smo.budget import Budget
from svmqp.smo.gram_selection import build_gram_operator
from svmqp.smo.tiled_gram import TiledGram
from tests.support.waiting import ManualClock

# Each key begins with the name of its formulation.
VARIANTS = {
    "c-svc": {"C": 10},
    "c-svc, squared": {"loss": "squared"},
    "c-svc, no bias": {"bias": "none"},
    "c-svc, penalised bias": {"bias": "penalised", "bias_scale": 3},
    "epsilon-svr": {"C": 3, "epsilon": 0.2},
    "epsilon-svr, squared, penalised bias": {"loss": "squared", "bias": "penalised"},
    "nu-svc": {"nu": 0.6},
    "nu-svr": {"nu": 0.3},
    "one-class": {"nu": 0.2},
}
RBF = kernels.RBF(0.3)
# The arguments of `make_problem` that make the solver take each path.
CODE_PATHS = {
    "one working set": {"n": 60},
    "working sets and shrinking": {"n": 1800},
    "mixed precision": {"n": 2400},
    "mixed precision, cached": {"n": 900, "kernel": kernels.RBF(0.004), "d": 200},
    "mixed precision, sparse": {
        "n": 1300,
        "kernel": kernels.Polynomial(gamma=0.03, coef0=1),
        "d": 300,
        "density": 0.1,
    },
    "proximal, linear": {"n": 900, "kernel": kernels.Linear()},
    "proximal, monomials": {"n": 900, "kernel": kernels.Polynomial(gamma=0.25, coef0=1)},
    "coordinate descent": {"n": 600, "kernel": kernels.Linear(), "d": 900, "density": 0.02},
    "row cache": {"n": 600, "kernel": kernels.Laplacian(0.2)},
}


def make_problem(variant, n, kernel=RBF, d=4, density=None, **overrides):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) + 1
    if density:
        X = sparse.csr_array(X * (rng.random((n, d)) < density))
    signal = X @ rng.normal(size=d)
    targets = (signal - signal.mean()) / signal.std() + 0.4 * rng.normal(size=n)
    formulation = variant.split(",")[0]
    y = targets > 0 if formulation.endswith("svc") else targets
    weights = rng.choice([0, 0.5, 1, 1, 2], n)
    return Problem(formulation, X, y, kernel=kernel, weights=weights, **(VARIANTS[variant] | overrides))


def compute_proved_gap(problem, solution):
    assessment = assess_solution(problem, solution)
    return (assessment.objective[1] - assessment.dual) / abs(assessment.dual)


def assert_optimal_solution(problem, solution):
    assert solution.converged
    assert compute_proved_gap(problem, solution) < 1e-7
    assert not solution.coef[problem.weights == 0].any()


def assert_classifier_kkt(problem, solution, tol):
    margins = problem.y * solution.decision_function(problem)
    alpha = np.abs(solution.coef)
    assert (margins[alpha < problem.C * problem.weights] > 1 - tol).all()
    assert (margins[alpha > 0] < 1 + tol).all()


@pytest.mark.parametrize("code_path", CODE_PATHS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_solve_each_variant_and_code_path_is_optimal(variant, code_path):
    problem = make_problem(variant, **CODE_PATHS[code_path])

    assert_optimal_solution(problem, smo.solve(problem, 1e-9))


@pytest.mark.parametrize("tol", [1e-3, 1e-9])
@pytest.mark.parametrize("gamma_error", [0, 1e-4, 0.1])
def test_solve_inaccurate_float32_kernel_meets_tol_in_float64(gamma_error, tol, monkeypatch):
    problem = make_problem("c-svc", 2400)
    perturbed_problem = problem.replace(kernel=kernels.RBF(RBF.gamma * (1 + gamma_error)))
    original_to_float32 = TiledGram.to_float32
    converted_operators = []

    def convert_perturbed_gram(operator, feature_norms):
        converted_operators.append(operator)
        return original_to_float32(build_gram_operator(perturbed_problem), feature_norms)

    monkeypatch.setattr(TiledGram, "to_float32", convert_perturbed_gram)

    solution = smo.solve(problem, tol)

    assert converted_operators
    assert solution.converged
    assert_classifier_kkt(problem, solution, tol)


def test_solve_precomputed_gram_is_optimal():
    problem = make_problem("epsilon-svr", 500)

    assert compute_proved_gap(problem, smo.solve(problem.to_precomputed(), 1e-9)) < 1e-7


def test_solve_pair_steps_reach_work_limit_switches_to_proximal(monkeypatch):
    monkeypatch.setattr(driver, "_CHEAP_PROXIMAL_NANOSECONDS", 0)
    problem = make_problem("c-svc", 1500, kernels.Linear(), d=20, C=1000)

    solution = smo.solve(problem, 1e-9)

    assert_optimal_solution(problem, solution)
    assert solution.iterations < 100_000


def test_solve_free_variables_exceed_memory_limit_is_optimal(monkeypatch):
    monkeypatch.setattr(settings, "_overrides", {"memory_mb": 1, "threads": 3})
    problem = make_problem("epsilon-svr", 1100, kernels.RBF(0.01), d=60, C=100, epsilon=0.01)

    assert_optimal_solution(problem, smo.solve(problem, 1e-9))


def test_solve_shared_cases_reaches_known_optima(shared):
    for line in (shared / "cases" / "formulations.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        problem = Problem.from_dict(case["problem"])

        dual_objective = assess_solution(problem, smo.solve(problem, 1e-10)).dual

        assert dual_objective == pytest.approx(float(case["lower"]), rel=1e-6)


@pytest.mark.parametrize("kernel", [RBF, kernels.Linear()])
def test_solve_bounded_multipliers_equal_bounds_exactly(kernel):
    problem = make_problem("c-svc", 700, kernel, C=0.3)
    upper_bounds = problem.C * problem.weights

    alpha = np.abs(smo.solve(problem).coef)

    bound_distances = np.minimum(alpha, upper_bounds - alpha)
    assert (alpha <= upper_bounds).all()
    assert (alpha == upper_bounds)[upper_bounds > 0].sum() > 50
    assert not ((bound_distances > 0) & (bound_distances < 1e-12)).any()


@pytest.mark.parametrize("seed", range(40))
def test_solve_nu_svc_without_free_multipliers_keeps_class_sums(seed):
    X = np.random.default_rng(seed).normal(size=(40, 1))
    problem = Problem.nu_svc(X, X[:, 0] + np.cos(np.arange(40)) > np.median(X), 0.7, kernel=kernels.RBF(0.05))

    alpha = np.abs(smo.solve(problem).coef)

    assert alpha.sum() / alpha.max() == pytest.approx(0.7 * 40)


@pytest.mark.parametrize("variant", VARIANTS)
def test_solve_optimal_start_takes_no_steps(variant):
    problem = make_problem(variant, 150)
    start = smo.solve(problem, 1e-9)
    assert_optimal_solution(problem, start)

    assert smo.solve(problem, 1e-6, start=start).iterations == 0


@pytest.mark.parametrize("variant", VARIANTS)
def test_solve_infeasible_start_is_optimal(variant):
    problem = make_problem(variant, 150)
    noise = np.random.default_rng(1).normal(size=problem.n)
    near_optimal_coef = smo.solve(problem, 1e-9).coef + 1e-6 * noise

    for coef in (near_optimal_coef, 100 * noise, np.where(noise > 0, np.nan, np.inf)):
        assert_optimal_solution(problem, smo.solve(problem, 1e-9, start=Solution(coef=coef)))


def test_solve_small_targets_scales_tol():
    unscaled = make_problem("epsilon-svr", 100, epsilon=0)
    problem = unscaled.replace(y=unscaled.y * 1e-6, C=unscaled.C * 1e-6)

    assert compute_proved_gap(problem, smo.solve(problem, 1e-3)) < 1e-2


@pytest.mark.parametrize("n", [30, 600])
@pytest.mark.parametrize("variant", ["c-svc", "epsilon-svr", "c-svc, no bias"])
def test_solve_infeasible_hard_problem_stops_unconverged(variant, n):
    solution = smo.solve(make_problem(variant, n, kernels.Linear(), d=2, C=math.inf))

    assert not solution.converged
    assert np.isfinite(solution.coef).all()
    assert solution.iterations < 300_000


def test_solve_hard_margin_textbook_example_is_exact():
    solution = smo.solve(Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=math.inf))

    assert solution.coef.tolist() == [0.25, 0, -0.25]
    assert solution.bias == -2


def test_solve_zero_margin_stops_early():
    assert smo.solve(make_problem("nu-svc", 1500, kernels.Linear(), nu=0.05), 1e-10).iterations < 50_000


@pytest.mark.parametrize("n", [12, 450])
@pytest.mark.parametrize("scale", [0, 1e-200, 1e-30, 1e30, 1e200])
@pytest.mark.parametrize("kernel", [RBF, kernels.Linear(), kernels.Polynomial(coef0=1)])
def test_solve_extreme_scale_returns_feasible_solution(kernel, scale, n):
    problem = make_problem("c-svc", n, kernel, d=2)

    solution = smo.solve(problem.replace(X=problem.X * scale))

    assert (np.abs(solution.coef) <= problem.C * problem.weights).all()
    assert abs(solution.coef.sum()) <= 1e-9 * np.abs(solution.coef).sum()
    assert solution.iterations < 2_000_000


@pytest.mark.parametrize("n", [12, 450])
@pytest.mark.parametrize("kernel", [kernels.Linear(), kernels.Polynomial(coef0=1)])
def test_solve_overflowing_kernel_is_unconverged(kernel, n):
    problem = make_problem("c-svc", n, kernel, d=2)

    assert not smo.solve(problem.replace(X=problem.X * 1e200)).converged


def test_solve_indefinite_kernel_reaches_stationary_point():
    problem = make_problem("c-svc", 500, kernels.Sigmoid(1, -1))

    solution = smo.solve(problem, 1e-8)

    assert solution.converged
    assert_classifier_kkt(problem, solution, 1e-7)


@pytest.mark.parametrize("limit", [{"max_iter": 3}, {"time_limit": 0}], ids=str)
@pytest.mark.parametrize("code_path", CODE_PATHS)
def test_solve_limit_reached_returns_feasible_unconverged_solution(code_path, limit):
    solution = smo.solve(make_problem("c-svc", **CODE_PATHS[code_path]), **limit)

    assert not solution.converged
    assert solution.iterations <= 3
    assert abs(solution.coef.sum()) < 1e-9


@pytest.mark.parametrize("code_path", ["mixed precision", "proximal, linear", "coordinate descent"])
def test_solve_deadline_expires_at_first_progress_report_stops_early(code_path):
    problem = make_problem("c-svc", **CODE_PATHS[code_path])
    clock = ManualClock()
    budget = Budget(None, Deadline(1, clock))

    with use_progress_callback(lambda _: clock.advance(1)):
        solution = driver.solve_within_budget(problem, 1e-9, budget, None)

    assert not solution.converged
    assert 0 < solution.iterations < smo.solve(problem, 1e-9).iterations


def test_solve_same_input_is_deterministic():
    problem = make_problem("c-svc", 900)

    assert np.array_equal(smo.solve(problem).coef, smo.solve(problem).coef)


def test_solve_reports_violation_before_first_step():
    reports = []

    with use_progress_callback(reports.append):
        smo.solve(make_problem("c-svc", 30))

    assert reports[0].completed == 0
    assert reports[0].metrics["violation"] > 0


def make_unbalanced_nu_svc(nu):
    """Return a problem whose largest feasible ν is 0.4."""
    return Problem.nu_svc(np.arange(10.0)[:, None], [1, 1] + [0] * 8, nu)


def test_solve_nu_at_limit_converges():
    assert smo.solve(make_unbalanced_nu_svc(0.4)).converged


def test_solve_nu_above_limit_raises():
    with pytest.raises(InputError, match=r"at most 0\.4"):
        smo.solve(make_unbalanced_nu_svc(0.41))


@pytest.mark.parametrize(
    ("option", "expected_name"),
    [
        ({"tol": -1}, "tol"),
        ({"tol": math.nan}, "tol"),
        ({"max_iter": 1.5}, "max_iter"),
        ({"time_limit": -1}, "time_limit"),
        ({"start": [0.0]}, "start"),
        ({"start": Solution(coef=[0.0])}, "coef"),
    ],
)
def test_solve_invalid_option_raises_with_option_name(option, expected_name):
    with pytest.raises(InputError, match=expected_name):
        smo.solve(make_problem("c-svc", 10), **option)
