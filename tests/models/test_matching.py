"""Stored vectors are matched to their rows despite rounding, duplicate rows and extreme scales."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from svmqp import Problem
from svmqp.core.promise import roundoff
from svmqp.models import matching
from svmqp.models.matching import match_vectors

NORMAL_ROWS = np.random.default_rng(0).normal(size=(50, 3))
LARGE_DATA_CONVERSIONS = {
    "continuous": np.copy,
    "binary": lambda X: (X > 0).astype(float),
    "all equal": np.ones_like,
    "one outlier": lambda X: np.vstack([X[:1] * 1e9, X[1:]]),
}


def round_to_digits(X, digits):
    return np.array([[float(f"{value:.{digits}g}") for value in row] for row in X])


def get_candidate_rows(matches, vector_index):
    group = matches.groups[vector_index]
    return matches.rows[matches.group_starts[group] : matches.group_starts[group + 1]].tolist()


@given(
    seed=st.integers(0, 2**32),
    scale=st.sampled_from([1e-200, 1e-8, 1, 1e9, 1e200]),
    offset=st.sampled_from([0, 1e3, 1e7]),
    digits=st.sampled_from([6, 8, 17]),
    convert=st.sampled_from([np.array, sparse.csr_array]),
)
def test_match_vectors_rounded_vectors_find_source_rows(seed, scale, offset, digits, convert):
    random = np.random.default_rng(seed)
    X = (random.normal(size=(40, 3)) + offset) * scale * (random.random((40, 3)) > 0.3)
    X = X[random.integers(40, size=60)]
    source_rows = random.permutation(60)[:25]

    matches = match_vectors(round_to_digits(X[source_rows], digits), convert(X), roundoff(digits))

    assert len(matches.unmatched_indices) == 0
    assert matches.match_error == 0
    for vector_index, row in enumerate(source_rows):
        assert row in get_candidate_rows(matches, vector_index)


def test_match_vectors_data_with_six_decimals_reports_error():
    matches = match_vectors(NORMAL_ROWS[:20], NORMAL_ROWS.round(6), roundoff(8))

    assert [get_candidate_rows(matches, index) for index in range(20)] == [[row] for row in range(20)]
    assert 0 < matches.match_error < 1e-6


def test_match_vectors_data_with_three_decimals_matches_none():
    assert len(match_vectors(NORMAL_ROWS[:20], NORMAL_ROWS.round(3), roundoff(8)).unmatched_indices) == 20


def test_match_vectors_more_equal_vectors_than_rows_are_unmatched():
    matches = match_vectors(np.array([[1.0], [1.0], [2.0]]), np.array([[1.0], [2.0]]), 0)

    assert matches.unmatched_indices.tolist() == [0, 1]


@pytest.mark.parametrize("distribution", LARGE_DATA_CONVERSIONS)
def test_match_vectors_large_data_compares_each_row_about_once(distribution, monkeypatch):
    X = LARGE_DATA_CONVERSIONS[distribution](np.random.default_rng(0).normal(size=(20_000, 12)))
    comparison_counts = []
    compute_row_maxima = matching._compute_row_maxima

    def count_comparisons(differences):
        comparison_counts.append(len(differences))
        return compute_row_maxima(differences)

    monkeypatch.setattr(matching, "_compute_row_maxima", count_comparisons)

    matches = match_vectors(X[::2], X, roundoff(8))

    assert len(matches.unmatched_indices) == 0
    assert 0 < sum(comparison_counts) <= 1.1 * len(X)


def test_assign_coefficients_equal_rows_follow_targets_and_weights():
    X = np.zeros((5, 1))
    problem = Problem.svr(X, [0.0, 9, 5, -7, 8], C=1, weights=[1, 1, 4, 2, 3])
    coef = np.array([-2.0, 0.5, 3, 1])
    matches = match_vectors(X[:4], X, 0)

    row_coef, foreign_rows = matches.assign_coefficients(np.arange(4), coef, problem, np.arange(5))

    assert row_coef.tolist() == [0, 1, 0.5, -2, 3]
    assert foreign_rows == ()
