"""The programs are solved on unscaled data, and keep the textbook's variables."""

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp import Problem, kernels, qp
from svmqp.qp.change_of_variables import change_variables
from svmqp.qp.matrix_form import CompiledProblem
from svmqp.qp.units import Units
from tests.support.unscaled_problems import EXTREME_SCALES, make_unscaled_problem

WEIGHTS = [1, 30, 0.1, 0] * 20
VARIANTS = {
    "c-svc": ("c-svc", {}),
    "weighted": ("c-svc", {"weights": WEIGHTS}),
    "no bias": ("c-svc", {"bias": "none"}),
    "squared, penalised": ("epsilon-svr", {"loss": "squared", "bias": "penalised", "bias_scale": 5}),
    "epsilon-svr": ("epsilon-svr", {}),
    "hard tube": ("epsilon-svr", {"C": "inf", "epsilon": 3.0}),
    "nu-svc": ("nu-svc", {"nu": 0.71}),  # ρ is unique, because ν n / 2 is no integer
    "nu-svr": ("nu-svr", {}),
    "one-class": ("one-class", {}),
}


@pytest.mark.parametrize("solver", ["OSQP", "CLARABEL"])
@pytest.mark.parametrize("name", VARIANTS)
def test_run_primal_extreme_features_stores_optimal_w(name, solver):
    formulation, options = VARIANTS[name]
    problem = make_unscaled_problem(formulation, EXTREME_SCALES, **options)
    program = qp.primal(problem)

    qp.run(program, solver)

    w = program.variables["w"].value
    if formulation == "nu-svc":
        w = w / program.variables["rho"].value
    expected_products = problem.X @ svmqp.solve(problem).w
    assert problem.X @ w == pytest.approx(expected_products, abs=1e-5 * np.ptp(expected_products))


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
def test_run_large_offset_targets_reaches_optimum(build_program):
    problem = make_unscaled_problem("epsilon-svr", C=1e4)
    problem = problem.replace(y=1e4 * problem.y + 1e9)
    program = build_program(problem)

    qp.run(program)

    assert program.problem.value == pytest.approx(svmqp.solve(problem).upper, rel=1e-7)


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
def test_run_multipliers_far_below_cost_reaches_optimum(build_program):
    program = build_program(Problem.svc(1e7 * np.array([[3, 3], [4, 3], [1, 1]]), [1, 1, -1]))

    qp.run(program)

    assert 1e14 * program.read_answer().coef == pytest.approx([0.25, 0, -0.25], abs=1e-7)


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
def test_run_few_active_rows_needs_few_steps(build_program):
    # Without restarts, OSQP does not reach its tolerance in 50,000 steps.
    attempt = qp.run(build_program(make_unscaled_problem("epsilon-svr", row_count=400, C=100)))

    assert attempt.status == "optimal"
    assert attempt.steps < 10_000


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
def test_run_equal_rows_reaches_optimum(build_program):
    # The factor of this K has rows that differ by rounding, which is no scale for the multipliers.
    program = build_program(
        Problem.svr(np.full((2, 2), 2.0), [1, 1], C="inf", kernel="precomputed", bias="none")
    )

    qp.run(program)

    assert program.read_answer().coef.sum() == pytest.approx(0.45)


def test_run_iteration_limit_after_solved_attempt_reports_limit(monkeypatch):
    attempts = [{"eps_abs": 0.1, "eps_rel": 0.1}, {"eps_abs": 1e-12, "eps_rel": 1e-12, "max_iter": 25}]
    attempts[0]["polishing"] = False
    monkeypatch.setattr("svmqp.qp.backend._get_solver_options", lambda *_: attempts)

    assert qp.run(qp.primal(make_unscaled_problem("c-svc"))).status == "user_limit"


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
def test_change_variables_sparse_features_stay_sparse(build_program):
    rng = np.random.default_rng(0)
    X = sparse.random_array((200, 50), density=0.05, rng=rng) * np.logspace(0, 5, 50)
    program = build_program(Problem.svc(X, rng.random(200) > 0.5))
    form = CompiledProblem(program.problem).form

    assert change_variables(program, form, Units(1.0, 1.0)).form.A.nnz == form.A.nnz


@pytest.mark.parametrize("to_matrix", [np.asarray, sparse.csr_array])
def test_solve_primal_cancelling_multipliers_returns_own_w(to_matrix):
    problem = make_unscaled_problem("epsilon-svr", EXTREME_SCALES)
    problem = problem.replace(X=to_matrix(problem.X))

    solution = qp.solve_primal(problem)

    assert solution.coef is None
    assert solution.decision_function(problem) == pytest.approx(svmqp.solve(problem).values, abs=1e-6)


def test_solve_by_primal_extreme_features_reports_gap_of_own_w():
    optimum = svmqp.solve(make_unscaled_problem("epsilon-svr", EXTREME_SCALES), method="primal")

    assert optimum.status == "optimal"
    assert optimum.route.gap < 1e-6
    assert optimum.route.value_error < 1e-4


@pytest.mark.parametrize("coef0", [0, 2.5])
def test_feature_space_monomials_reproduce_kernel(coef0):
    kernel = kernels.Polynomial(gamma=0.3, coef0=coef0, degree=3)
    problem = make_unscaled_problem("c-svc", (1, 2), kernel=kernel)

    Phi = qp.primal(problem).space.Phi

    assert Phi @ Phi.T == pytest.approx(problem.gram(), rel=1e-12)


@pytest.mark.parametrize("solve", [qp.solve_primal, qp.solve_dual])
def test_solve_conditionally_semidefinite_kernel_matches_shifted_kernel(solve):
    points = np.arange(4.0)
    K = -np.abs(points[:, None] - points)
    problem = Problem.svr(K, [5, 1, 0, 2], kernel="precomputed")

    values = solve(problem).decision_function(problem)

    assert values == pytest.approx(svmqp.solve(problem.replace(X=K + 3)).values, abs=1e-6)
