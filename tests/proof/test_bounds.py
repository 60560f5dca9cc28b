"""Bounds on the objective, from candidates that need not be optimal or feasible."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, kernels, proof
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.proof.status import is_infeasibility_ray
from svmqp.reference.assessment import assess_solution
from tests.support.hostile_problems import generate_well_scaled_problems

# Has an eigenvalue of −2⁻²², which the Mercer check attributes to rounding.
ROUNDED_GRAM = np.array([[1, 1 + 2.0**-22], [1 + 2.0**-22, 1]])


def compute_textbook_objective(problem, coef, bias, rho_or_epsilon):
    """Return the primal objective as docs/formulations.md states it, in float64."""
    g = problem.gram() @ coef
    f = g + bias
    y = problem.y
    weights = problem.weights
    nu_cost_sum = problem.nu * weights.sum()
    power = 2 if problem.loss == "squared" else 1
    losses = {
        "c-svc": problem.C * weights @ np.maximum(1 - y * f, 0) ** power,
        "epsilon-svr": problem.C * weights @ np.maximum(abs(y - f) - problem.epsilon, 0) ** power,
        "nu-svc": -nu_cost_sum * rho_or_epsilon + weights @ np.maximum(rho_or_epsilon - y * f, 0),
        "nu-svr": problem.C
        * (nu_cost_sum * rho_or_epsilon + weights @ np.maximum(abs(y - f) - rho_or_epsilon, 0)),
        "one-class": nu_cost_sum * bias + weights @ np.maximum(-f, 0),
    }
    objective = coef @ g / 2 + losses[problem.formulation]
    if problem.bias == "penalised":
        objective += (bias / problem.bias_scale) ** 2 / 2
    return objective


def test_objective_random_candidate_matches_textbook():
    for problem, rng in generate_well_scaled_problems(150):
        coef = rng.normal(size=problem.n)
        bias = rng.normal()
        rho_or_epsilon = rng.random()
        expected = compute_textbook_objective(problem, coef, bias, rho_or_epsilon)

        endpoints = ObjectiveBounds(problem, Candidate(coef, bias, rho_or_epsilon)).objective.get_endpoints()

        assert endpoints == pytest.approx((expected, expected), rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("factor", [0.0, 0.5, 0.99])
def test_upper_bound_outside_hard_tube_covers_optimum(factor):
    problem = Problem.svr([[0.0], [1.0], [1.0]], [0, 1, 1], C=np.inf, epsilon=0, kernel=kernels.RBF(1))
    optimum = svmqp.solve(problem, gap=1e-30)
    scaled_solution = Solution(coef=optimum.solution.coef * factor, bias=optimum.solution.bias)

    upper = assess_solution(problem, scaled_solution).upper

    assert optimum.lower == pytest.approx(1 / (4 * (1 - np.exp(-1))))
    assert optimum.lower <= upper < np.inf


def test_upper_bound_inside_hard_margin_covers_optimum():
    problem = Problem.svc([[-1.0], [1.0]], [-1, 1], C=np.inf)  # the optimum is ½, at w = 1

    assert ObjectiveBounds(problem, Candidate(np.array([-0.25, 0.25]))).upper >= 0.5


def test_upper_bound_conflicting_duplicates_is_infinite():
    problem = Problem.svr([[1.0], [1.0]], [0, 1], C=np.inf, epsilon=0.4, kernel=kernels.RBF(1))

    assert assess_solution(problem, Solution(coef=[0, 0], bias=0.5)).upper == np.inf


def test_upper_bound_forbidden_bias_is_infinite():
    problem = Problem.svr([[1.0], [2.0]], [5, 5], bias="none")

    assert assess_solution(problem, Solution(coef=[0, 0], bias=5)).upper == np.inf


def test_assess_solution_nan_coef_raises():
    with pytest.raises(ValueError, match="NaN"):
        assess_solution(Problem.svr([[1.0]], [1]), Solution(coef=[np.nan]))


def compute_linear_kernel_plus_identity(A, B):
    return A @ B.T + np.eye(len(A), len(B))


@pytest.mark.parametrize(
    ("X", "kernel", "optimum"),
    [
        ([[1.0], [1.0]], compute_linear_kernel_plus_identity, 1.0),
        ([[0.0], [-0.0]], kernels.Scaled(kernels.Constant(1), lambda x: np.copysign(1, x[0])), 0.5),
    ],
    ids=["callable", "scaled"],
)
def test_duplicate_rows_with_different_kernel_values_do_not_cancel(X, kernel, optimum):
    problem = Problem.svc(X, [1, -1], C=np.inf, kernel=kernel)

    assert not is_infeasibility_ray(problem, np.array([1, -1]))
    assert assess_solution(problem, Solution(coef=[10, -10]), proof.EXACT).dual <= optimum
    assert svmqp.solve(problem, gap=0).bracket == (optimum, optimum)


def test_duplicate_rows_with_equal_callable_values_cancel():
    problem = Problem.svc([[1.0], [1.0]], [1, -1], C=np.inf, kernel=lambda A, B: A @ B.T)

    result = proof.check(svmqp.solve(problem).certificate())

    assert result.message.endswith("proves the status infeasible")


@pytest.mark.parametrize("parent", [kernels.Linear, kernels.RBF, kernels.Polynomial, kernels.Sigmoid])
def test_solve_kernel_subclass_raises(parent):
    class DoubledKernel(parent):
        def compute_block(self, X, Z):
            return 2 * super().compute_block(X, Z)

    for kernel in (DoubledKernel(), DoubledKernel() + kernels.RBF()):
        with pytest.raises(ValueError, match=r"no formula for .*DoubledKernel"):
            svmqp.solve(Problem.svc([[0.0], [1.0]], [1, -1], kernel=kernel))


@pytest.mark.parametrize("bits", [128, 256, proof.EXACT])
def test_values_cancelling_saturated_sigmoids_are_enclosed(bits):
    problem = Problem.one_class([[1e200], [-1.1e200]], kernel=kernels.Sigmoid(0.1, 0.3))

    assessment = assess_solution(problem, Solution(coef=[0.5, 0.5]), bits)

    assert np.all(assessment.f_lower > -1e-30)
    assert np.all(assessment.f_lower < 0)
    assert np.all(assessment.f_upper < 1e-30)


def test_exact_bounds_overflowing_kernel_are_trivial():
    problem = Problem.svr([[1e200], [1.0], [-3.0]], [1, 1, 1], kernel=kernels.Polynomial(coef0=-1))

    bounds = assess_solution(problem, Solution(coef=[0, 0, 0], bias=1), proof.EXACT).bounds

    assert (bounds.lower, bounds.upper) == (0, np.inf)
    assert proof.compute_error_bounds(bounds, np.inf).bias_interval == (-np.inf, np.inf)


@pytest.mark.parametrize(
    ("loss", "C", "epsilon", "best_coef"), [("linear", 1e9, 1.5, 1e9), ("squared", 1e5, 0, 2.05e5)]
)
def test_upper_bound_under_shift_covers_distant_maximum(loss, C, epsilon, best_coef):
    # The dual has a local maximum near 0, and a far higher value at ±best_coef.
    problem = Problem.svr(ROUNDED_GRAM, [1.0, -1.0], C=C, epsilon=epsilon, loss=loss, kernel="precomputed")

    origin = assess_solution(problem, Solution(coef=[0, 0]))
    distant = assess_solution(problem, Solution(coef=[best_coef, -best_coef]))

    assert origin.objective[1] < distant.dual <= origin.upper


def test_upper_bound_minimal_shift_holds_from_distant_candidate():
    problem = Problem.svr(ROUNDED_GRAM, [1.0, -1.0], C=1e5, epsilon=0, loss="squared", kernel="precomputed")
    distant = ObjectiveBounds(problem, Candidate(np.array([-1e6, 1e6])))
    distant.mercer = proof.MercerResult(True, 2.0**-22)

    assert ObjectiveBounds(problem, Candidate(np.array([2.1e5, -2.1e5]))).dual <= distant.upper


def test_solve_hard_margin_under_shift_is_unproved():
    X = np.random.default_rng(0).normal(size=(25, 2))

    optimum = svmqp.solve(Problem.svc(X @ X.T, np.sign(X[:, 0]), C=np.inf, kernel="precomputed"))

    assert (optimum.status, optimum.upper) == ("unproved", np.inf)
    assert "indefinite by rounding" in optimum.reason


def test_solve_zero_margin_under_shift_has_positive_optimum():
    optimum = svmqp.solve(Problem.nu_svc(ROUNDED_GRAM, [1, -1], nu=1, kernel="precomputed"))

    assert optimum.status == "degenerate"
    assert 0 < optimum.lower <= 2.0**-22 <= optimum.upper


def test_dual_bound_indefinite_gram_covers_off_diagonal_entries():
    problem = Problem.svc(np.array([[0, -5.0], [-5.0, 0]]), [1, -1], kernel="precomputed")
    repaired_coef = np.array([1.0, -1.0])
    repaired_objective = 2 - repaired_coef @ problem.X @ repaired_coef / 2

    assert assess_solution(problem, Solution(coef=[3, -3])).bounds.dual <= repaired_objective
