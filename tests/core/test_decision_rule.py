import numpy as np
import pytest

from svmqp.core.decision_rule import (
    classify_bounds,
    compute_boundary_width,
    is_positive,
    round_boundary_values,
)

VALUES = np.array([-1e-3, -1e-9, 0.0, 1e-9])


def test_is_positive_classification_zero_is_negative():
    assert is_positive(VALUES, "classification").tolist() == [False, False, False, True]


def test_is_positive_one_class_boundary_is_inside():
    assert is_positive(VALUES, "one-class", 1e-8).tolist() == [False, True, True, True]


def test_round_boundary_values_within_width_become_zero():
    assert round_boundary_values(VALUES, 1e-8).tolist() == [-1e-3, 0, 0, 0]


@pytest.mark.parametrize(
    ("task", "expected_positive", "expected_undecided"),
    [
        ("classification", [False, False, False, True], [False, False, True, False]),
        ("one-class", [False, False, True, True], [False, True, False, False]),
    ],
)
def test_classify_bounds_endpoint_at_zero_follows_task(task, expected_positive, expected_undecided):
    positive, undecided = classify_bounds(np.array([-2.0, -1, 0, 1]), np.array([-1.0, 0, 1, 2]), task)

    assert positive.tolist() == expected_positive
    assert undecided.tolist() == expected_undecided


def test_classify_bounds_nan_is_undecided():
    _, undecided = classify_bounds(np.array([np.nan]), np.array([np.nan]), "classification")

    assert undecided.all()


@pytest.mark.parametrize(("free_values", "expected"), [([], 1e-11), ([1e-9, -2e-9], 8e-9), ([1.0], 1e-5)])
def test_compute_boundary_width_is_clipped_relative_to_rho(free_values, expected):
    assert compute_boundary_width(np.array(free_values), -10) == pytest.approx(expected, rel=1e-12, abs=0)
