"""Each SMO step preserves the box and the balance, stays within [L, H], and never decreases the dual."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from properties.laws.assertions import expect_violation
from properties.laws.example_counts import assume_with_reason
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import DATA_FEATURES
from properties.laws.runner import define_law
from properties.laws.suboptimal_points import make_random_feasible_point
from svmqp import smo
from tests.support.example_problems import make_example_problem

MAX_STEP_COUNT = 40
RELATIVE_TOL = 1e-12


def trace_steps(problem, seed=0):
    return list(smo.steps(problem, seed=seed, max_iter=MAX_STEP_COUNT))


def make_points(problem, iterates):
    """Return a point for each coefficient vector in `iterates`. The dual does not depend on the bias."""
    return [PrimalDualPoint(problem, coef, b=0.0) for coef in iterates]


def compute_alpha_scale(points):
    return max(points[0].nu_sum, *(np.abs(point.coef).sum() for point in points))


def compute_objective_tolerance(points):
    """Return a bound on the rounding error of the dual objective at any of `points`."""
    problem = points[0].problem
    scale = compute_alpha_scale(points)
    max_gradient = scale * (points[0].K.max() + problem.bias_scale**2) + np.abs(problem.y).max()
    return RELATIVE_TOL * scale * max_gradient


def assert_feasible_ascent(problem, iterates):
    """Assert that each of `iterates` is feasible, and that the dual objective never decreases."""
    points = make_points(problem, iterates)
    sum_tolerance = RELATIVE_TOL * compute_alpha_scale(points)
    for point in points:
        assert (point.alpha >= 0).all()
        assert (point.alpha <= point.upper_bound * (1 + RELATIVE_TOL)).all()
        if problem.bias == "free":
            assert abs(point.coef.sum() - point.expected_coef_sum) <= sum_tolerance
        if problem.formulation == "nu-svc":
            assert abs(point.alpha.sum() - point.nu_sum) <= sum_tolerance
    objective_tolerance = compute_objective_tolerance(points)
    for before, after in pairwise(points):
        assert after.dual_objective >= before.dual_objective - objective_tolerance


def assert_valid_trace(problem, steps):
    """Assert that `steps` ascend, report their objective, are clipped, and change only their pair."""
    iterates = [step.coef for step in steps]
    assert_feasible_ascent(problem, iterates)
    points = make_points(problem, iterates)
    objective_tolerance = compute_objective_tolerance(points)
    for step, point in zip(steps, points, strict=True):
        assert abs(step.objective - point.dual_objective) <= objective_tolerance
        clipped = np.clip(step.unclipped, step.L, step.H)
        assert step.new == pytest.approx(clipped, abs=RELATIVE_TOL * np.abs(point.coef).max())
    for previous_step, step in pairwise(steps):
        assert set(np.flatnonzero(step.coef != previous_step.coef)) <= {step.i, step.j}


def assert_textbook_bounds(problem, steps):
    """Assert that L and H are those that textbooks give for C-SVC, and that each new α_j is between them."""
    y = problem.y
    C = problem.C * problem.weights
    tolerance = RELATIVE_TOL * C.max()
    alpha = np.zeros(problem.n)
    for step in steps:
        i = step.i
        j = step.j
        if y[i] == y[j]:
            L = max(0, alpha[i] + alpha[j] - C[i])
            H = min(C[j], alpha[i] + alpha[j])
        else:
            L = max(0, alpha[j] - alpha[i])
            H = min(C[j], C[i] + alpha[j] - alpha[i])
        assert (step.L, step.H, step.old) == pytest.approx((L, H, alpha[j]), abs=tolerance)
        alpha = y * step.coef
        assert L - tolerance <= alpha[j] <= H + tolerance


@define_law()
def test_textbook_rule_trace_is_valid(problem, rng):
    seed = int(rng.integers(100))
    steps = trace_steps(problem, seed)
    if steps:
        assert_valid_trace(problem, steps)
    else:  # the starting point must then satisfy the stopping rule
        assert smo.solve_textbook(problem, seed=seed, max_iter=MAX_STEP_COUNT).converged


@define_law()
def test_fast_rule_iterates_are_feasible_and_ascend(problem, rng):
    solutions = [smo.solve(problem, max_iter=step_count) for step_count in range(10)]
    iterates = [PrimalDualPoint.from_solution(problem, solution).coef for solution in solutions]
    assert_feasible_ascent(problem, iterates)


@define_law(["epsilon-svr"])
def test_regression_step_does_not_cross_zero(problem, rng):
    """α̂ − α must stop at 0 before it changes sign, because the gradient jumps by 2ε there."""
    assume_with_reason(problem.epsilon > 0, "ε is 0, so α α̂ = 0 need not hold")
    for _ in range(10):
        start = make_random_feasible_point(problem, rng)
        next_coef = smo.solve(problem, start=start.solution, max_iter=1).coef
        assert (start.coef * next_coef >= 0).all()
        assert_feasible_ascent(problem, [start.coef, next_coef])


@define_law(["c-svc"], features=DATA_FEATURES)
def test_step_bounds_match_textbook_formulas(problem, rng):
    assert_textbook_bounds(problem, trace_steps(problem))


def test_example_trace_covers_equal_and_opposite_labels():
    problem = make_example_problem("c-svc")

    steps = trace_steps(problem)

    assert_textbook_bounds(problem, steps)
    assert {problem.y[step.i] == problem.y[step.j] for step in steps} == {True, False}


@define_law(("c-svc", "hard-margin", "epsilon-svr", "hard-tube"))
def test_smo_starts_from_zero(problem, rng):
    assert not smo.solve(problem, max_iter=0).coef.any()
    for first_step in trace_steps(problem)[:1]:  # there is no step if 0 is optimal
        assert first_step.old == 0
        assert np.count_nonzero(first_step.coef) <= 2


def drop_second_coefficient(step):
    coef = step.coef.copy()
    coef[step.j] = 0
    return replace(step, coef=coef)


STEP_PERTURBATIONS = {
    "outside the box": lambda step: replace(step, coef=1.5 * step.coef),
    "wrong signs": lambda step: replace(step, coef=np.abs(step.coef)),
    "half of the pair": drop_second_coefficient,
    "unclipped": lambda step: replace(step, new=step.unclipped),
    "wrong objective": lambda step: replace(step, objective=step.objective + 1e-6),
}


@pytest.mark.parametrize("perturb_step", STEP_PERTURBATIONS.values(), ids=list(STEP_PERTURBATIONS))
def test_valid_trace_rejects_perturbed_steps(perturb_step):
    problem = make_example_problem("c-svc")
    steps = [perturb_step(step) for step in trace_steps(problem)]
    with expect_violation():
        assert_valid_trace(problem, steps)


def test_feasible_ascent_rejects_reversed_iterates():
    problem = make_example_problem("c-svc")
    iterates = [step.coef for step in reversed(trace_steps(problem))]
    with expect_violation():
        assert_feasible_ascent(problem, iterates)


def test_textbook_bounds_reject_reflected_interval():
    problem = make_example_problem("c-svc")
    steps = [replace(step, L=problem.C - step.H, H=problem.C - step.L) for step in trace_steps(problem)]
    with expect_violation():
        assert_textbook_bounds(problem, steps)
