import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmqp import InputError, LimitError, Problem, kernels
from svmqp.base import limits

X = np.array([[0.0, 1.0], [1.0, 0.0], [2.0, 2.0]])
Y = [1, -1, 1]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([7, 3, 7], (3, 7)),
        (np.array([[0.5], [-0.5], [0.5]]), (-0.5, 0.5)),
        ([True, False, True], (False, True)),
        (["spam", "ham", "spam"], ("ham", "spam")),
        (pd.Series(["b", "a", "b"], dtype="category", index=[5, 1, 3]), ("a", "b")),
        (np.array([2**60 + 1, 2**60, 2**60 + 1]), (2**60, 2**60 + 1)),
    ],
)
def test_problem_larger_label_is_positive(y, classes):
    problem = Problem.svc(X, y)
    assert problem.y.tolist() == Y
    assert problem.classes == classes
    assert problem.labels.tolist() == np.ravel(y).tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"formulation": "svc"}, "formulation must be one of c-svc"),
        ({"y": None}, "c-svc needs y"),
        ({"y": [1, -1]}, "X has 3 rows"),
        ({"y": [1, 1, 1]}, "only one class, 1"),
        ({"y": [1, 2, 3]}, "3 classes .* multiclass"),
        ({"y": [1, math.nan, -1]}, "nan in row 1"),
        ({"y": ["a", "b", math.nan]}, "nan in row 2"),
        ({"y": ["a", None, "b"]}, "None in row 1"),
        ({"y": [1, [1], -1]}, r"\[1\] in row 1"),
        ({"y": ["a", 1, 1]}, "all numbers or all strings"),
        ({"y": np.ma.array(Y, mask=[0, 0, 1])}, "masked"),
        ({"formulation": "epsilon-svr", "y": [1, 2, math.inf]}, "y holds inf in row 2"),
        ({"formulation": "epsilon-svr", "y": ["a", "b", "a"]}, "y holds 'a' in row 0"),
        *[({"C": C}, "C must be") for C in (0, -1, math.nan, -math.inf, "big", True, [1])],
        ({"epsilon": 0.1}, "c-svc has no epsilon"),
        ({"formulation": "epsilon-svr", "epsilon": -1}, "epsilon must be at least 0"),
        ({"formulation": "nu-svc", "nu": 0}, "nu must be greater than 0"),
        ({"formulation": "nu-svc", "nu": 1.1}, "at most 1"),
        ({"formulation": "nu-svc", "C": 1}, "nu-svc has no C"),
        ({"formulation": "nu-svr", "C": math.inf}, "C must be finite for nu-svr"),
        ({"formulation": "one-class", "loss": "squared"}, "only the linear loss"),
        ({"loss": "cubic"}, "loss must be one of"),
        ({"bias": np.zeros(2)}, "bias must be one of"),
        ({"bias": "penalised", "bias_scale": 0}, "bias_scale must be greater"),
        ({"weights": [1, -1, 1]}, "weights holds -1.0 in row 1"),
        ({"weights": [1, 0, 1]}, "every row of class -1"),
        ({"kernel": "rbf"}, r"needs gamma; give svmqp.kernels.RBF\(gamma="),
        ({"kernel": "gauss"}, "kernel must be one of"),
        ({"kernel": kernels.RBF}, r"call it, as in RBF\(\)"),
        ({"kernel": "precomputed"}, "square Gram matrix"),
        ({"kernel": "precomputed", "X": np.tri(3)}, "symmetric Gram matrix, but row 0, column 1"),
    ],
)
def test_problem_invalid_argument_names_cause(changes, message):
    with pytest.raises(InputError, match=message):
        Problem(**{"formulation": "c-svc", "X": X, "y": Y, **changes})


def test_problem_is_immutable():
    problem = Problem.svc(X, Y, weights=[1, 2, 3])
    with pytest.raises(AttributeError):
        problem.C = 2
    assert not any(array.flags.writeable for array in (problem.X, problem.y, problem.weights))


def test_replace_formulation_keeps_shared_parameters():
    problem = Problem.svr(X, Y, C=10, epsilon=0.3)
    assert problem.replace(formulation="epsilon-svr").parameters == {"C": 10, "epsilon": 0.3}
    assert problem.replace(formulation="nu-svr").parameters == {"C": 10, "nu": 0.5}
    assert problem.replace(formulation="one-class").parameters == {"nu": 0.5}


@pytest.mark.parametrize("is_precomputed", [False, True])
def test_select_rows_reorders_labels_weights_and_gram(is_precomputed):
    problem = Problem.svc(X, ["b", "a", "b"], weights=[1, 2, 3])
    subset = (problem.to_precomputed() if is_precomputed else problem).select_rows([2, 1, 1])
    assert subset.labels.tolist() == ["b", "a", "a"]
    assert subset.weights.tolist() == [3, 2, 2]
    assert subset.gram().tolist() == [[8, 2, 2], [2, 1, 1], [2, 1, 1]]


@pytest.mark.parametrize(
    ("matrix", "kernel"),
    [(X, "linear"), (sparse.csr_array(X), "linear"), (X @ X.T, "precomputed"), (X, lambda A, B: A @ B.T)],
)
def test_gram_blocks_agree_across_kernel_forms(matrix, kernel):
    problem = Problem.svc(matrix, Y, kernel=kernel)
    assert problem.gram([2, 0], [1]).tolist() == [[2], [0]]
    assert problem.gram(slice(1, 3), [0, 2]).tolist() == [[0, 2], [2, 8]]
    assert problem.compute_gram_diagonal().tolist() == [1, 1, 8]


def test_precomputed_gram_with_rounding_asymmetry_is_averaged():
    gram = Problem.one_class([[1, 0.5], [0.5 + 2**-29, 1]], kernel="precomputed").gram()
    assert gram[0, 1] == gram[1, 0] == 0.5 + 2**-30


def test_precomputed_gram_over_limit_raises_before_copying():
    with pytest.raises(LimitError, match="stored Gram matrix"):
        Problem.one_class(np.broadcast_to(1.0, (limits.MAX_STORED_GRAM_ROWS + 1,) * 2), kernel="precomputed")


def test_data_hash_depends_on_data_only():
    problem = Problem.svc(X, Y)
    assert problem.replace(C=2).data_hash == problem.data_hash
    assert pickle.loads(pickle.dumps(problem)).data_hash == problem.data_hash
    for changes in ({"X": np.nextafter(X, 9)}, {"y": [1, -1, -1]}, {"weights": [1, 1, 2]}):
        assert problem.replace(**changes).data_hash != problem.data_hash
