import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from svmqp import InputError, Problem, kernels

X = np.array([[0.1, 1.0], [1 / 3, 0.0], [2.0, 5e-324]])
Y = [1, -1, 1]
DOCUMENT = {"formulation": "c-svc", "C": 1.0, "kernel": {"name": "linear"}, "X": [[0.0], [1.0]], "y": [-1, 1]}
CSR = {"shape": [2, 3], "indptr": [0, 1, 2], "indices": [0, 2], "data": [1.0, 2.0]}


def copy_through_json(problem):
    return Problem.from_dict(json.loads(json.dumps(problem.to_dict(), allow_nan=False)))


@pytest.mark.parametrize(
    "problem",
    [
        Problem.svc(
            X, ["b", "a", "b"], C=math.inf, kernel=kernels.RBF(0.1) * 2 + kernels.Polynomial(coef0=1)
        ),
        Problem.svc(sparse.csc_array(X), Y, loss="squared", bias="Penalized", bias_scale=3),
        Problem.svr(X, [0.1, 0.2, 0.3], epsilon=0, weights=[0, 1, 2.5], bias="none"),
        Problem.nu_svc(X @ X.T, [True, False, True], nu=0.1, kernel="precomputed"),
        Problem.nu_svr(X, Y, C=3, kernel=kernels.Laplacian(2, norm=2)),
        Problem.one_class(
            X, kernel=kernels.TensorProduct([kernels.Fourier(), kernels.BSpline()], [[0], [1]])
        ),
    ],
)
def test_document_round_trip_preserves_problem(problem):
    copy = copy_through_json(problem)
    assert copy.data_hash == problem.data_hash
    for name in ("formulation", "parameters", "kernel", "classes", "loss", "bias", "bias_scale"):
        assert getattr(copy, name) == getattr(problem, name)


@given(arrays(float, (3, 3), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_document_round_trip_preserves_float_bits(matrix):
    copy = copy_through_json(Problem.svr(matrix, matrix[0]))
    assert copy.X.tobytes() == matrix.tobytes()
    assert copy.y.tobytes() == matrix[0].tobytes()


def test_to_dict_callable_kernel_stores_gram_matrix():
    copy = copy_through_json(Problem.svc(X, Y, kernel=lambda A, B: A @ B.T + 1))
    assert copy.kernel == kernels.Precomputed()
    assert np.array_equal(copy.X, X @ X.T + 1)


def test_from_dict_accepts_arrays():
    assert Problem.from_dict({**DOCUMENT, "X": X, "y": np.array(Y)}).n == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gamma": 1}, "unknown key 'gamma'"),
        ({"version": 2}, "version 2"),
        ({"C": None}, "lacks the key 'C'"),
        ({"formulation": "epsilon-svr"}, "lacks the key 'epsilon'"),
        ({"kernel": {"name": "rbf"}}, "lacks the key 'gamma'"),
        ({"kernel": {"name": "rbf", "gamma": 1, "sigma": 1}}, "unknown key 'sigma'"),
        ({"X": {**CSR, "indices": [0, 3]}}, "not a valid"),
        ({"X": {**CSR, "indices": [0, 0.5]}}, "non-negative integers"),
        ({"X": {**CSR, "indptr": [0, 1, 1]}}, "must end with 2"),
        ({"X": {**CSR, "indptr": [0, 9, 2]}}, "not a valid"),
        ({"X": {**CSR, "shape": [10**12, 3]}}, "exceeds the limit"),
        ({"X": {"shape": [2, 3]}}, "lacks the key 'indptr'"),
    ],
)
def test_from_dict_invalid_document_names_cause(changes, message):
    with pytest.raises(InputError, match=message):
        Problem.from_dict({**DOCUMENT, **changes})


KEYS = [*DOCUMENT, *CSR, "name", "gamma", "kernels", "groups", "weights", "nu", "bias", "loss", "version"]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["inf", "sum", "tensor", "rbf", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=10 * settings().max_examples)
@given(st.sampled_from(KEYS), VALUES, st.booleans())
def test_from_dict_arbitrary_json_round_trips_or_raises_input_error(key, value, is_inside_csr):
    changes = {"X": {**CSR, key: value}} if is_inside_csr and key in CSR else {key: value}
    try:
        problem = Problem.from_dict({**DOCUMENT, **changes})
    except InputError:
        return
    assert copy_through_json(problem).data_hash == problem.data_hash
