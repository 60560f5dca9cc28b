"""What one candidate proves about every optimum."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, Solution, proof
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.reference.assessment import assess_solution
from tests.support.hostile_problems import generate_well_scaled_problems


def enclose_biases_for_zero_w(problem):
    return proof.enclose_optimal_biases(problem, np.zeros(problem.n), np.zeros(problem.n))


def make_bounds_with_two_optima(shift):
    """Return the bounds of β = 1 for K = −shift. β = −1 is optimal too, and K + shift·I is 0."""
    problem = Problem.svr([[-shift]], [0.0], epsilon=0, bias="none", kernel="precomputed")
    bounds = ObjectiveBounds(problem, Candidate(np.ones(1)))
    bounds.mercer = proof.MercerResult(True, shift, entry_excess=shift)
    return bounds


def test_error_bounds_noisy_candidate_contain_optimum():
    optima = [(svmqp.solve(problem, gap=1e-25), rng) for problem, rng in generate_well_scaled_problems(150)]
    proved_role_count = 0
    for optimum, rng in (pair for pair in optima if pair[0].status == "optimal"):
        problem = optimum.problem
        scale = optimum.rho if problem.formulation == "nu-svc" else 1
        optimal_coef = optimum.coef * scale
        bias = optimum.solution.bias * scale
        noise = 10.0 ** rng.uniform(-7, 0) * rng.normal(size=problem.n)

        bounds = ObjectiveBounds(problem, Candidate(optimal_coef + noise, bias))
        errors = proof.compute_error_bounds(bounds, optimum.upper)

        assert bounds.lower <= optimum.bracket[1]
        assert bounds.upper >= optimum.bracket[0]
        assert np.sqrt(max(noise @ problem.gram() @ noise, 0)) <= errors.distance + 1e-12
        assert np.all(abs(problem.gram() @ noise) <= errors.value_errors + 1e-12)
        assert errors.bias_interval[0] - 1e-12 <= bias <= errors.bias_interval[1] + 1e-12
        assert np.all(abs(optimal_coef[errors.inactive]) < 1e-20)
        assert np.all(optimum.slacks[errors.violators] > 0)
        proved_role_count += errors.inactive.sum() + errors.violators.sum()
    assert proved_role_count > 200


@pytest.mark.parametrize("weights", [[1, 1, 1, 1], [0.1, 0.2, 0.2, 0.1], [0.1, 0.7, 0.7, 0.1]])
def test_optimal_biases_flat_objective_cover_interval(weights):
    problem = Problem.svr(np.zeros((4, 1)), [0, 1, 5, 6], epsilon=0, weights=weights)

    assert enclose_biases_for_zero_w(problem) == pytest.approx((1, 5))


def test_optimal_biases_rounded_weight_sums_cover_interval():
    small_weights = np.full(3000, 2.0**-54)
    weights = np.concatenate([[1], small_weights, [1 + small_weights.sum()]])
    targets = np.append(np.full(3001, 5.0), 1.0)
    problem = Problem.svr(np.zeros((3002, 1)), targets, epsilon=0, weights=weights)

    assert enclose_biases_for_zero_w(problem) == pytest.approx((1, 5))


def test_optimal_biases_underflowing_multipliers_contain_optimum():
    targets = np.append(np.full(100, 10 * 2.0**-74), 0)
    problem = Problem.svr(np.zeros((101, 1)), targets, C=2.0**-1000, epsilon=0, loss="squared")

    lower, upper = enclose_biases_for_zero_w(problem)

    assert lower <= targets.mean() <= upper


def test_enclose_values_under_shift_contains_both_optima():
    shift = 2.0**-20
    bounds = make_bounds_with_two_optima(shift)  # they have f = −shift and f = +shift

    values = proof.compute_error_bounds(bounds, bounds.upper).enclose_values(None, with_bias=True)

    lo, hi = values.to_floats()
    assert -10 * shift < lo[0] <= -shift
    assert hi[0] >= shift


def test_value_errors_under_shift_cover_zero_gap():
    bounds = make_bounds_with_two_optima(1.0)  # the gap is 0, and f differs by 2 between the optima

    assert 2 <= proof.compute_error_bounds(bounds, bounds.upper).value_errors[0] < np.inf


def test_value_errors_rounded_gram_cover_second_optimum():
    gram = np.array([[1, 1 + 2.0**-18], [1 + 2.0**-18, 1]])
    problem = Problem.svr(gram, [0.0, 0.0], epsilon=0, kernel="precomputed")
    bounds = assess_solution(problem, Solution(coef=[1, -1])).bounds

    assert np.all(proof.compute_error_bounds(bounds, 2.0**-18).value_errors >= 2 * 2.0**-18)
