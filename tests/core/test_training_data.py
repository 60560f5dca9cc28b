import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmqp import InputError
from svmqp.core.training_data import UNKNOWN_CLASS, NotTrainingDataError, TrainingData

X = np.arange(8.0).reshape(4, 2)


def make_training_data(y=(3.0, 1.0, 3.0, 2.0), sample_weight=None):
    return TrainingData.from_arrays("classification", X, y, sample_weight)


def test_from_arrays_integral_float_labels_become_sorted_integers():
    training = make_training_data()

    assert repr(training.classes) == "(1, 2, 3)"
    assert training.class_indices.tolist() == [2, 0, 2, 1]
    assert [rows.tolist() for rows in training.class_rows] == [[1], [3], [0, 2]]


def test_from_arrays_one_class_ignores_y():
    training = TrainingData.from_arrays("one-class", X, ["ignored"])

    assert training.y is None
    assert training.classes == ()


def test_from_arrays_scalar_weight_applies_to_each_row():
    assert make_training_data(sample_weight=2).weights.tolist() == [2, 2, 2, 2]


@pytest.mark.parametrize(
    ("y", "expected_message"),
    [
        (None, "needs y"),
        ([1, 2], "there are 4 rows"),
        ([1, 2, np.nan, 1], "nan in row 2"),
        (np.array([1, "a", None, 1], dtype=object), "cannot be ordered"),
    ],
)
def test_from_arrays_invalid_labels_raises(y, expected_message):
    with pytest.raises(InputError, match=expected_message):
        make_training_data(y)


def test_with_test_data_different_width_raises():
    with pytest.raises(InputError, match="X_test has 1 columns, but X has 2"):
        make_training_data().with_test_data([[0]], None)


def test_map_features_transforms_training_and_test_rows():
    training = make_training_data().with_test_data([[1, 2]], [3]).map_features(np.negative)

    assert_array_equal(training.X, -X)
    assert_array_equal(training.X_test, [[-1, -2]])


@pytest.mark.parametrize("label", [1, 1.0, "1", "+1"])
def test_find_class_index_equivalent_forms_match(label):
    assert make_training_data().find_class_index(label) == 0


def test_find_class_index_ambiguous_label_returns_none():
    assert make_training_data(["1", "+1", "1", "2"]).find_class_index(1) is None


def test_encode_labels_unknown_label_is_marked():
    assert make_training_data().encode_labels(np.array([3, 7, 1])).tolist() == [2, UNKNOWN_CLASS, 0]


def test_match_model_labels_permutation_returns_indices():
    assert make_training_data().match_model_labels(["3", "1", "2"]) == [2, 0, 1]


@pytest.mark.parametrize("labels", [[1, 2], [1, 2, 2], [1, 2, 3, 4]])
def test_match_model_labels_different_classes_raises(labels):
    with pytest.raises(NotTrainingDataError):
        make_training_data().match_model_labels(labels)


def test_not_training_data_error_pickled_keeps_message():
    error = NotTrainingDataError("row 3 differs")

    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_format_subproblem_name_uses_class_names_in_ascending_order():
    training = make_training_data().replace(user_label_by_model_label={1: "cat"})

    assert training.format_subproblem_name(2, 0) == "'cat' vs 3"
    assert training.format_subproblem_name(0, 2) == "'cat' vs 3"
    assert training.format_subproblem_name(1, None) == "2 vs the rest"


@pytest.mark.parametrize(
    ("class_weight", "use_sample_weights", "expected"),
    [
        ({"3": 5}, False, [1, 1, 5]),
        ("balanced", False, [4 / 3, 4 / 3, 2 / 3]),
        ("balanced", True, [0, 1, 0.5]),
    ],
)
def test_compute_class_weights_returns_weight_of_each_class(class_weight, use_sample_weights, expected):
    training = make_training_data(sample_weight=[1, 0, 1, 1])

    assert_allclose(training.compute_class_weights(class_weight, use_sample_weights), expected)


@pytest.mark.parametrize(
    ("class_weight", "expected_message"),
    [({7: 1}, "names the class 7"), ({1: -1}, "the weight of class 1"), ("even", "must map labels")],
)
def test_compute_class_weights_invalid_argument_raises(class_weight, expected_message):
    with pytest.raises(InputError, match=expected_message):
        make_training_data().compute_class_weights(class_weight)
