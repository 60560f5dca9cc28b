import numpy as np
import pytest
from numpy.testing import assert_array_equal

from svmqp.core.multiclass import (
    VoteCounter,
    ZeroVote,
    compute_class_scores,
    find_possible_winners,
    list_class_pairs,
    predict_class_indices,
)

PAIRS = [(1, 0), (2, 0), (2, 1)]
# Each class gets one vote, and class 2 has the largest sum of decision values.
TIED_VALUES = np.array([[1.0, -1.0, 5.0]])


def count_votes(pairs, low, high, **options):
    counter = VoteCounter(len(low), 3, **options)
    for index, (positive, negative) in enumerate(pairs):
        counter.add_bounds(positive, negative, low[:, index], high[:, index])
    return counter


def test_find_possible_winners_ties_and_boundary_rows_allow_several_classes():
    values = np.array([[1.0, 1, 1], [1, -1, 1], [1e-9, -1, -1]])

    possible = find_possible_winners(PAIRS, 3, values, np.full((3, 3), 1e-6))

    assert possible.tolist() == [[False, False, True], [True, True, True], [True, True, False]]


@pytest.mark.parametrize(("tie_order", "expected_class"), [((), 2), ((1, 2, 0), 1), ((0, 1, 2), 0)])
def test_find_winners_tie_follows_tie_order_or_value_sums(tie_order, expected_class):
    counter = count_votes(PAIRS, TIED_VALUES, TIED_VALUES, tie_order=tie_order)

    assert counter.find_winners().tolist() == [expected_class]


@pytest.mark.parametrize(("tie_order", "expected_class"), [((), 0), ((1, 2, 0), 1)])
def test_predict_class_indices_tie_goes_to_earliest_class(tie_order, expected_class):
    assert predict_class_indices(PAIRS, 3, TIED_VALUES, tie_order).tolist() == [expected_class]


def test_predict_class_indices_zero_value_votes_negative():
    assert predict_class_indices([(0, 1)], 2, np.zeros((1, 1))).tolist() == [1]


def test_predict_class_indices_one_vs_rest_ignores_tie_order():
    values = np.array([[0.1, 0.2, -3.0]])

    assert predict_class_indices(list_class_pairs(3, "ovr"), 3, values, (0, 2, 1)).tolist() == [1]


@pytest.mark.parametrize(
    ("zero_vote", "expected_lower", "expected_upper"),
    [
        (ZeroVote.EITHER, [0, 0], [1, 1]),
        (ZeroVote.POSITIVE, [0, 1], [0, 1]),
        (ZeroVote.NEGATIVE, [1, 0], [1, 0]),
    ],
)
def test_compute_score_bounds_zero_value_follows_zero_vote(zero_vote, expected_lower, expected_upper):
    counter = VoteCounter(1, 2, zero_vote=zero_vote)
    counter.add_values(None, None, np.zeros(1))

    lower, upper = counter.compute_score_bounds(break_ties=False)

    assert lower.tolist() == [expected_lower]
    assert upper.tolist() == [expected_upper]


def test_find_possible_winners_class_without_pair_never_wins():
    unbounded = np.full((1, 1), np.inf)

    counter = count_votes([(2, 0)], -unbounded, unbounded)

    assert counter.find_possible_winners().tolist() == [[True, False, True]]


@pytest.mark.parametrize("zero_vote", ZeroVote)
def test_compute_score_bounds_contain_scores_of_enclosed_values(zero_vote):
    generator = np.random.default_rng(0)
    low, values, high = np.sort(generator.integers(-3, 4, size=(3, 500, 3)) / 3, axis=0)
    scores = compute_class_scores(PAIRS, 3, values, zero_vote=zero_vote)

    lower, upper = count_votes(
        PAIRS, low, high, zero_vote=zero_vote, round_outward=True
    ).compute_score_bounds()

    assert (lower < scores).all()
    assert (scores < upper).all()


def test_compute_class_scores_equals_upper_bound_of_counter():
    values = np.random.default_rng(0).integers(-2, 3, size=(50, 3)) / 3

    _, upper = count_votes(PAIRS, values, values).compute_score_bounds()

    assert_array_equal(compute_class_scores(PAIRS, 3, values), upper)
