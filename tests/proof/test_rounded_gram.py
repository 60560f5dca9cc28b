"""The bounds for a Gram matrix that is semidefinite only after a shift, or only on Σβ = 0."""

import numpy as np
import pytest

from properties.campaigns.proof_kkt_points import run_campaign
from svmqp import Problem, proof
from svmqp.proof import eigenvalues, semidefinite
from svmqp.proof.anchoring import Anchor
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.proof.distances import bound_distance
from svmqp.proof.interval import Interval

SEEDS = (*range(12), 30, 56, 67, 130)  # each of the last four exposes a missing error term


def make_shifted_bounds(problem, coef, shift, bias=0.0):
    bounds = ObjectiveBounds(problem, Candidate(np.array(coef, dtype=float), bias))
    bounds.mercer = proof.MercerResult(True, shift, entry_excess=shift)
    return bounds


def test_bounds_generated_problems_cover_every_kkt_point():
    counts, failures = run_campaign(SEEDS)

    assert failures == []
    assert counts["finite enclosures"] > len(SEEDS)


def test_distance_hard_margin_without_kkt_point_is_infinite():
    # The dual α₀ + α₁ − α₀²/2 + α₁²/2000 is unbounded, and its slope in α₁ is never 0.
    problem = Problem.svc(np.diag([1, -1e-3]), [1, -1], C=np.inf, kernel="precomputed", bias="none")
    bounds = make_shifted_bounds(problem, [1, 0], 1e-3)

    assert bound_distance(bounds, np.inf).distance == np.inf


def test_feature_norms_with_anchor_include_both_shifts():
    problem = Problem.one_class(np.zeros((2, 2)), kernel="precomputed")
    norm = semidefinite.KernelNorm(proof.MercerResult(True), np.array([9.0, 16.0]), Anchor(0, 0.0))

    assert norm.bound_feature_norms(problem)[1] == pytest.approx(5)


@pytest.mark.parametrize("initial_shift", [0.0, 1e-6])
def test_row_shifts_duplicate_rows_make_matrix_semidefinite(initial_shift):
    gram = np.zeros((21, 21))
    gram[:20, :20] = -1e-6  # one row alone needs a shift of 1e-6, and 20 copies need 20 times that
    gram[20, 20] = 1
    problem = Problem.svr(gram, np.zeros(21), kernel="precomputed", bias="none")

    shifts = semidefinite.complete_row_shifts(
        problem, proof.MercerResult(True, 2e-5), None, np.full(21, 2 * initial_shift)
    )

    assert np.linalg.eigvalsh(gram + np.diag(shifts))[0] >= 0


def test_counting_bound_wide_enclosure_covers_every_matrix():
    gram = Interval(np.eye(2), np.array([[1.0, 3.0], [3.0, 1.0]]))

    assert eigenvalues.bound_eigenvalue_by_counting(gram, 0.0) <= -2


def test_distance_penalised_bias_covers_coef_outside_box():
    # β* = 1. The candidate has the optimal b, and its repair is optimal, so its gap is about 0.
    problem = Problem.svr([[0.0]], [10.0], epsilon=0, kernel="precomputed", bias="penalised")
    bounds = make_shifted_bounds(problem, [3], 1e-12, bias=1.0)

    assert 2 <= bound_distance(bounds, np.inf).distance < 2.1


def test_new_row_norms_with_anchor_cover_difference_from_anchor():
    # δ = (1, −1) has ‖δ‖ₖ = ‖δ‖₂ = √2. Its product is 0 at the new row, and 1 at the anchor.
    problem = Problem.one_class([[0, -1], [-1, 0]], kernel="precomputed")
    norm = semidefinite.KernelNorm(proof.MercerResult(True), anchor=Anchor(0, 1e-6))

    (new_norm,), (residual_norm,) = semidefinite.bound_new_row_norms(problem, np.zeros((1, 2)), norm)

    assert (new_norm + residual_norm) * np.sqrt(2) >= 1
