"""An error band must contain the optimum of every problem whose targets are moved by at most tol."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.suite.generation.problems import ProblemSpec, generate_problem
from svmqp.suite.generation.random_source import RandomSource
from svmqp.verification.stopping import get_stopping_rule
from tests.support.simple_smo import ALL_FORMULATIONS, SimpleSMO

TOL = 1e-3
MAX_USED_FRACTION = 1.0001


class PerturbedTargetSMO(SimpleSMO):
    """The worst correct solver: it misses the optimality condition of each row by the whole tolerance."""

    tol = 1e-9

    def __init__(self, target_errors):
        self.target_errors = target_errors

    def set_up(self, problem):
        super().set_up(problem)
        self.t = self.t + self.target_errors[self.rows]


def compute_band(optimum, X=None, stopping="kkt"):
    tolerance = SolverTolerance(TOL, "float64", Promise(stopping=stopping))
    return get_stopping_rule(tolerance).compute_error_band(optimum, X)


def compute_used_fractions(problem, solutions):
    """For each solution, return the largest fraction of the band's widening that its error uses.

    The list is empty if the band is infinite. `solutions` is not consumed then.
    """
    optimum = svmqp.solve(problem)
    points = np.vstack([problem.X, 1.5 * problem.X[:3]])
    band_lower, band_upper = compute_band(optimum, points)
    if not np.isfinite(band_lower).all():
        return []
    lower, upper = optimum.enclose(points)
    fractions = []
    for solution in solutions:
        f = solution.decision_function(problem, points)
        fractions.append(
            max(((lower - f) / (lower - band_lower)).max(), ((f - upper) / (band_upper - upper)).max())
        )
    return fractions


@pytest.mark.parametrize("formulation", ALL_FORMULATIONS)
def test_error_band_tightly_contains_worst_correct_answers(formulation):
    rng = np.random.default_rng(0)
    fractions = []
    for seed, corners in enumerate([(), (), ("duplicates",), ("collinear",), ("orthogonal",)] * 3):
        kernel = ("linear", "rbf", "poly")[seed % 3]
        problem = generate_problem(
            ProblemSpec(formulation, kernel, corners, relative_C=3.0), RandomSource(seed)
        )
        solutions = (
            PerturbedTargetSMO(TOL * rng.choice((-1, 1), problem.n)).solve(problem) for _ in range(6)
        )
        fractions += compute_used_fractions(problem, solutions)

    assert len(fractions) >= 36
    assert 0.9 < max(fractions) < MAX_USED_FRACTION


@pytest.mark.parametrize(
    "variant", [{"loss": "squared"}, {"bias": "none"}, {"bias": "penalised"}, {"C": "inf"}], ids=str
)
def test_error_band_of_variant_contains_perturbed_optima(variant):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(6, 2))
    y = rng.normal(size=6)
    problem = Problem.svr(X, y, kernel=svmqp.kernels.RBF(0.5)).replace(**variant)
    solutions = [svmqp.solve(problem.replace(y=y + TOL * rng.choice((-1, 1), 6))).solution for _ in range(12)]

    assert 0.5 < max(compute_used_fractions(problem, solutions)) < MAX_USED_FRACTION


def test_error_band_without_stopping_rule_is_infinite():
    optimum = svmqp.solve(Problem.svc([[0], [1]], [-1, 1], C=10))

    assert np.isinf(compute_band(optimum, stopping="none")).all()


def test_error_band_of_gap_rule_is_finite():
    optimum = svmqp.solve(Problem.svc([[0], [1]], [-1, 1], C=10))

    assert np.isfinite(compute_band(optimum, stopping="gap")).all()
