"""Kernels with few explicit features, on problems whose optimum float64 multipliers cannot represent."""

import json
import pickle

import numpy as np
import pytest
from pytest import approx

import svmqp
from svmqp import InputError, Problem, kernels, proof
from svmqp.base import limits
from svmqp.core.results.reference import Stage
from svmqp.proof import EXACT, feature_map, formulas
from svmqp.proof.arithmetic import RationalArithmetic
from svmqp.proof.interval import to_rationals
from tests.support.real_data import load_real_rows

rng = np.random.default_rng(0)
X_SCALED = rng.normal(size=(300, 4))
X_UNSCALED = (X_SCALED + 3) * [1e7, 1e3, 1, 1e-1]
TARGETS = X_SCALED @ [1, -2, 1, 0.5] + rng.normal(size=300)
CUBIC = kernels.Polynomial(gamma=0.3, degree=3, coef0=0)
# Rounding the optimal multipliers of this problem to float64 changes w completely.
CANCELLING_PROBLEM = Problem.svc([[900000001, 2], [800001, 2], [80000003, 3]], [-1, -1, 1], C=10)


@pytest.fixture(scope="module")
def certificate_with_w():
    return json.loads(json.dumps(svmqp.solve(Problem.svr(X_UNSCALED, TARGETS, C=100)).certificate()))


def assert_optimal_without_multiprecision(optimum):
    assert optimum.status == "optimal"
    stages = {record.stage for record in optimum.stage_records}
    assert stages.isdisjoint({Stage.MULTIPRECISION_CROSSOVER, Stage.MULTIPRECISION_PROOF})


def compute_exact_hinge_objective(problem, solution):
    X = to_rationals(problem.X)
    w = to_rationals(solution.w) if solution.coef is None else to_rationals(solution.coef) @ X
    slacks = np.maximum(1 - (X @ w + to_rationals(solution.bias)) * problem.y.astype(int), 0)
    return float(w @ w / 2 + slacks.sum() * to_rationals(problem.C))


def compute_ridge_predictions(X, y):
    """Return the fitted values of ½‖w‖² + ½ b² + Σ (y − w·x − b)², by least squares on scaled columns."""
    design = np.column_stack([X, np.ones(len(y))])
    stacked = np.vstack([design, np.eye(design.shape[1]) / np.sqrt(2)])
    column_norms = np.linalg.norm(stacked, axis=0)
    scaled_weights = np.linalg.lstsq(stacked / column_norms, np.append(y, np.zeros(design.shape[1])))[0]
    return design @ (scaled_weights / column_norms)


def assert_ridge_solved_in_one_refinement(X, y):
    problem = Problem.svr(X, y, epsilon=0, loss="squared", bias="penalised")

    optimum = svmqp.solve(problem)

    assert optimum.status == "optimal"
    assert optimum.stages == ("smo", "proof", "refinement in w", "proof")
    assert optimum.values == approx(compute_ridge_predictions(X, y), abs=1e-7)
    assert svmqp.verify(problem, optimum.solution).status == "pass"


@pytest.mark.parametrize(
    "kernel", [kernels.Linear(), CUBIC, kernels.Polynomial(gamma=3, degree=2, coef0=-0.7)]
)
def test_feature_map_expansion_equals_exact_kernel_expansion(kernel):
    X = X_SCALED[:40] * [0, 1, -1e-200, 1e20]
    coef = to_rationals(TARGETS[:40]) / 3
    gram = formulas.evaluate_kernel(kernel, formulas.RowPairs(RationalArithmetic(), X[:5], X))

    assert feature_map.compute_exact_expansion(kernel, X[:5], X, coef).tolist() == (gram @ coef).tolist()


@pytest.mark.parametrize("bias", ["free", "none", "penalised"])
@pytest.mark.parametrize("loss", ["linear", "squared"])
@pytest.mark.parametrize(
    ("formulation", "y"), [("c-svc", TARGETS > 0), ("epsilon-svr", TARGETS)], ids=["c-svc", "epsilon-svr"]
)
def test_solve_unscaled_features_reaches_tiny_gap(formulation, y, loss, bias):
    problem = Problem(formulation, X_UNSCALED, y, C=100, loss=loss, bias=bias)
    default = svmqp.solve(problem)

    refined = svmqp.solve(problem, gap=1e-24, start=default)

    assert default.status == "optimal"
    assert_optimal_without_multiprecision(refined)
    assert refined.lower >= default.lower
    assert refined.upper <= default.upper
    assert default.decision_function(X_UNSCALED) == approx(refined.values, abs=1e-6)
    assert np.linalg.norm(default.w - refined.w) <= default.distance + 1e-12 < 0.1


def test_solve_squared_loss_all_free_on_synthetic_data_needs_one_refinement():
    assert_ridge_solved_in_one_refinement(X_UNSCALED, TARGETS)


def test_solve_squared_loss_all_free_on_casp_needs_one_refinement(shared):
    assert_ridge_solved_in_one_refinement(*load_real_rows(shared, "casp", 1000))


def test_solution_cancelling_multipliers_holds_optimal_w():
    optimum = svmqp.solve(CANCELLING_PROBLEM)

    assert compute_exact_hinge_objective(CANCELLING_PROBLEM, optimum.solution) == approx(2, rel=1e-9)
    assert svmqp.verify(CANCELLING_PROBLEM, optimum.solution.to_dict()).status == "pass"
    assert optimum.alpha.sum() == approx(4)


def test_precise_function_pickle_round_trip_keeps_values():
    function = pickle.loads(pickle.dumps(svmqp.solve(CANCELLING_PROBLEM).precise_function))

    assert function(CANCELLING_PROBLEM.X) == approx([-1, -1, 1])


def test_certificate_with_w_is_valid_in_version_2(certificate_with_w):
    assert certificate_with_w["version"] == 2
    assert proof.check(certificate_with_w).valid


@pytest.mark.parametrize(("key", "factor"), [("w", 1.001), ("coef", 0.999)])
def test_certificate_with_w_perturbed_witness_is_invalid(certificate_with_w, key, factor):
    witness = certificate_with_w["witness"]
    perturbed_witness = {**witness, key: [value * factor for value in witness[key]]}

    assert not proof.check({**certificate_with_w, "witness": perturbed_witness}).valid


def test_certificate_with_w_in_version_1_raises(certificate_with_w):
    with pytest.raises(InputError, match="'w'"):
        proof.check({**certificate_with_w, "version": 1})


def test_certificate_with_w_and_nonlinear_kernel_raises(certificate_with_w):
    problem = {**certificate_with_w["problem"], "kernel": {"name": "rbf", "gamma": 1}}

    with pytest.raises(InputError, match="requires the linear kernel"):
        proof.check({**certificate_with_w, "problem": problem})


def test_solve_one_class_zero_optimum_is_proved_without_kernel_table(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PRECISE_ENTRIES", 0)

    optimum = svmqp.solve(Problem.one_class(X_SCALED, kernel=CUBIC))

    assert optimum.status == "optimal"
    assert optimum.bracket == (0, 0)
    assert optimum.bounds.bits == EXACT


def test_solve_nu_svc_zero_optimum_is_proved_without_kernel_table(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PRECISE_ENTRIES", 0)
    X = np.digitize(X_SCALED[:, :3], [-0.5, 0.5])

    optimum = svmqp.solve(Problem.nu_svc(X, X_SCALED[:, 3] > 0, kernel=CUBIC))

    assert optimum.status == "degenerate"
    assert optimum.bracket == (0, 0)


def test_solve_majority_class_entirely_on_margin_needs_no_multiprecision():
    # The three positive rows are the most central, so w = 0 and each of them has a slack of 2.
    is_central = abs(X_SCALED).sum(axis=1).argsort().argsort() < 3

    optimum = svmqp.solve(Problem.svc(X_SCALED, is_central, C=1e4))

    assert_optimal_without_multiprecision(optimum)
    assert optimum.upper == approx(6e4)


def test_solve_noiseless_targets_needs_no_multiprecision():
    # Only the rounding errors of the targets determine the active set.
    optimum = svmqp.solve(Problem.nu_svr(X_SCALED * 1e3, X_SCALED @ [1, 2, 3, 0.1], C=100))

    assert_optimal_without_multiprecision(optimum)
    assert optimum.w == approx([1e-3, 2e-3, 3e-3, 1e-4])


@pytest.mark.parametrize(("kernel", "is_solution_accurate"), [(kernels.Linear(), True), (CUBIC, False)])
def test_optimum_large_target_offset_keeps_absolute_accuracy(kernel, is_solution_accurate):
    X = X_SCALED[:40, :3] * [1, 1e6, 1e3]

    optimum = svmqp.solve(Problem.svr(X, TARGETS[:40] + 1e9, C=100, kernel=kernel))

    solution_error = abs(optimum.solution.decision_function(optimum.problem) - optimum.values).max()
    assert optimum.predict(X) - 1e9 == approx(optimum.values - 1e9, abs=1e-4)
    assert (solution_error < 1e-4) == is_solution_accurate
    assert optimum.solution.converged == is_solution_accurate
