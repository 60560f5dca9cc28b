import numpy as np
import pytest
from numpy.testing import assert_array_equal

from svmqp import Problem, kernels
from svmqp.core.multiclass import build_subproblem, split_multiclass, split_problem
from svmqp.core.training_data import TrainingData

X = np.arange(6.0).reshape(6, 1)
LABELS = np.array(["b", "a", "c", "a", "b", "c"])
PARAMETERS = {"formulation": "c-svc", "kernel": kernels.Linear()}
CLASS_WEIGHTS = np.array([2.0, 3.0, 5.0])


def make_training_data(sample_weight=None):
    return TrainingData.from_arrays("classification", X, LABELS, sample_weight)


def test_split_multiclass_one_vs_one_follows_libsvm_order():
    subproblems = list(split_multiclass(make_training_data(), PARAMETERS))

    assert [subproblem.name for subproblem in subproblems] == ["'a' vs 'b'", "'a' vs 'c'", "'b' vs 'c'"]
    assert subproblems[0].rows.tolist() == [0, 1, 3, 4]
    assert subproblems[0].problem.classes == ("a", "b")
    assert subproblems[0].problem.y.tolist() == [1, -1, -1, 1]


def test_split_multiclass_first_is_positive_reverses_signs():
    subproblem = next(iter(split_multiclass(make_training_data(), PARAMETERS, first_is_positive=True)))

    assert (subproblem.positive, subproblem.negative) == (0, 1)
    assert subproblem.problem.y.tolist() == [-1, 1, 1, -1]


@pytest.mark.parametrize(("scheme", "expected_weights"), [("ovo", [3, 2, 2, 3]), ("ovr", [1, 2, 1, 2, 1, 1])])
def test_split_multiclass_class_weights_follow_scheme(scheme, expected_weights):
    subproblem = next(iter(split_multiclass(make_training_data(), PARAMETERS, scheme, CLASS_WEIGHTS)))

    assert subproblem.problem.weights.tolist() == expected_weights


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
def test_split_multiclass_two_classes_gives_one_subproblem(scheme):
    training = TrainingData.from_arrays("classification", X, LABELS == "a")

    assert split_multiclass(training, PARAMETERS, scheme, first_is_positive=True).pairs == [(1, 0)]


def test_split_multiclass_regression_gives_complete_problem():
    training = TrainingData.from_arrays("regression", X, X[:, 0])

    (subproblem,) = split_multiclass(training, PARAMETERS | {"formulation": "epsilon-svr"})

    assert subproblem.positive is None
    assert_array_equal(subproblem.problem.y, X[:, 0])


@pytest.mark.parametrize(
    ("scheme", "expected_names"), [("ovo", ["'a' vs 'c'"]), ("ovr", ["'a' vs the rest", "'c' vs the rest"])]
)
@pytest.mark.parametrize(
    ("sample_weight", "class_weights"), [(LABELS != "b", None), (None, np.array([1.0, 0, 1]))]
)
def test_split_multiclass_zero_weight_class_has_no_subproblem(
    scheme, expected_names, sample_weight, class_weights
):
    split = split_multiclass(make_training_data(sample_weight), PARAMETERS, scheme, class_weights)

    assert len(split.pairs) == 3
    assert [subproblem.name for subproblem in split] == expected_names


def test_build_subproblem_precomputed_kernel_selects_rows_and_columns():
    gram = X @ X.T
    training = TrainingData.from_arrays("classification", gram, LABELS)

    subproblem = build_subproblem(training, PARAMETERS | {"kernel": kernels.Precomputed()}, 2, 0)

    rows = [1, 2, 3, 5]
    assert_array_equal(subproblem.problem.X, X[rows] @ X[rows].T)
    assert_array_equal(subproblem.select_columns(gram), gram[:, rows])


def test_split_problem_keeps_parameters_and_skips_zero_weight_class():
    problem = Problem.svc(X, [0, 1, 0, 1, 0, 1], C=7, weights=[1, 0, 2, 0, 3, 4])

    (subproblem,) = split_problem(problem, [5, 3, 9, 3, 5, 9], "ovo")

    assert (subproblem.name, subproblem.positive, subproblem.negative) == ("5 vs 9", 2, 1)
    assert subproblem.problem.C == 7
    assert subproblem.problem.labels.tolist() == [-1, 1, -1, 1]
    assert subproblem.problem.weights.tolist() == [1, 2, 3, 4]
