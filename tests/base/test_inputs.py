import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmqp import InputError, LimitError, Problem
from svmqp.base import inputs, limits


@pytest.mark.parametrize("value", [2, 2.0, np.float32(2), np.int64(2)])
def test_validate_number_real_types_return_float(value):
    result = inputs.validate_number("C", value, greater_than=0)
    assert type(result) is float
    assert result == 2


@pytest.mark.parametrize(
    ("value", "message"),
    [
        *[(value, "C must be a number") for value in ("1", None, True, np.True_, 1j, [1.0])],
        *[(value, "C must be finite") for value in (math.nan, -math.inf, 10**400)],
        (0, "C must be greater than 0"),
    ],
)
def test_validate_number_invalid_value_raises(value, message):
    with pytest.raises(InputError, match=message):
        inputs.validate_number("C", value, greater_than=0)


@pytest.mark.parametrize("value", [2.5, -1, 11])
def test_validate_integer_out_of_range_raises(value):
    with pytest.raises(InputError, match="degree must be an integer from 0 to 10"):
        inputs.validate_integer("degree", value, minimum=0, maximum=10)


def test_validate_choice_ignores_case_and_lists_choices():
    assert inputs.validate_choice("f", " C_SVC ", ["c-svc"]) == "c-svc"
    with pytest.raises(InputError, match="f must be one of c-svc, nu-svc; got 3"):
        inputs.validate_choice("f", 3, ["c-svc", "nu-svc"])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3]], "ragged: row 1 has 1 values"),
        ([[1, 2], np.array(3)], "ragged: row 1 has 1 values"),
        ([[1, 2], [3, "a"]], "holds 'a' in row 1"),
        ([[1, 2], [3, 10**400]], "in row 1"),
        (pd.DataFrame({"a": [1, 2], "b": ["3", "x"]}), "holds 'x' in row 1"),
        (pd.DataFrame({"a": pd.array([1, None], dtype="Int64"), "b": [1, 2]}), "in row 1"),
        ([[1, 2], [3, math.nan]], "holds nan in row 1, column 1"),
        ([[1, None]], "in row 0, column 1"),
        (sparse.csr_array([[0, 0], [0, 0], [0, math.inf]]), "holds inf in row 2, column 1"),
        ([], "is empty"),
        (np.zeros((3, 0)), "is empty"),
        ([1, 2], r"X.reshape\(-1, 1\)"),
        (np.zeros((2, 2, 2)), "must be a 2-D array"),
        (None, "must be a 2-D array of numbers, not None"),
        ("data.csv", "must be a 2-D array of numbers, not 'data.csv'"),
        ({"a": 1}, "must hold numbers"),
        ([[1j]], "real numbers"),
        (sparse.csr_array([[1j]]), "real numbers"),
        (np.array([["2020-01-01"]], dtype="datetime64[D]"), "real numbers"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
    ],
)
def test_validate_matrix_invalid_input_names_cause(X, message):
    with pytest.raises(InputError, match=f"X.*{message}" if "reshape" not in message else message):
        inputs.validate_matrix("X", X)


@pytest.mark.parametrize("matrix_type", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("layout", [([1.0], [10**6], [0, 1, 1]), ([], [], [0, 10**6, 0])])
def test_validate_matrix_corrupt_sparse_indices_raises(matrix_type, layout):
    with pytest.raises(InputError, match="not a valid sparse matrix"):
        inputs.validate_matrix("X", matrix_type(layout, shape=(2, 2)))


@pytest.mark.parametrize("matrix_type", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_validate_matrix_sparse_formats_become_canonical_csr(matrix_type):
    entries = ([1, 2, 0, 5], (np.array([0, 0, 1, 1]), np.array([1, 1, 0, 2])))
    X = inputs.validate_matrix("X", sparse.coo_matrix(entries).asformat(matrix_type))
    assert isinstance(X, sparse.csr_array)
    assert X.has_canonical_format
    assert (X.dtype, X.indices.dtype, X.indptr.dtype, X.nnz) == (np.float64, np.int32, np.int32, 2)
    assert X.toarray().tolist() == [[0, 3, 0], [0, 0, 5]]


@pytest.mark.parametrize("matrix_type", [np.asfortranarray, sparse.csr_array])
def test_validate_matrix_returns_read_only_copy(matrix_type):
    original = matrix_type(np.ones((2, 2)))
    X = inputs.validate_matrix("X", original)
    original *= 7
    assert inputs.to_dense(X).tolist() == [[1, 1], [1, 1]]
    with pytest.raises(ValueError, match="read-only"):
        X *= 2


@pytest.mark.parametrize(
    "X",
    [
        np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 1)),
        np.broadcast_to(0.0, (100_000, 100_000)),
        sparse.csr_array((1, limits.MAX_FEATURES + 1)),
    ],
)
def test_validate_matrix_over_limit_raises_before_copying(X):
    with pytest.raises(LimitError, match="exceeds the limit"):
        inputs.validate_matrix("X", X)


def test_validate_vector_flattens_row_or_column():
    assert inputs.validate_vector("y", [[1], [2]]).tolist() == [1, 2]
    assert inputs.validate_vector("y", [[1, 2]]).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("original", "message"),
    [
        ([1, 2], "has 2 entries, but X has 3 rows"),
        (np.ones((3, 3)), "flat list"),
        ([1, math.nan, 1], "nan in row 1"),
        ([1, 1, -2], "-2.0 in row 2"),
        ([0, 0, 0], "all are zero"),
    ],
)
def test_validate_weights_invalid_input_names_cause(original, message):
    with pytest.raises(InputError, match=message):
        inputs.validate_weights("weights", original, 3)


TIMESTAMPS = [1700000000000000000, 1700000000000000100]


@pytest.mark.parametrize(
    "X",
    [
        np.array(TIMESTAMPS)[:, None],
        np.array(TIMESTAMPS, dtype=np.uint64)[:, None],
        np.array([[0], [np.iinfo(np.int64).max]]),
        [[0.5, timestamp] for timestamp in TIMESTAMPS],
        [[0], [-(10**30) - 1]],
        pd.DataFrame({"size": [0.5, 1.5], "stamp": TIMESTAMPS}),
        pd.DataFrame({"stamp": pd.array(TIMESTAMPS, dtype="Int64")}),
        sparse.coo_array(np.array(TIMESTAMPS)[:, None]),
        sparse.csr_matrix(np.array(TIMESTAMPS)[:, None]),
    ],
)
def test_problem_inexact_integer_feature_raises(X):
    with pytest.raises(InputError, match=r"X holds the integer -?\d+, which float64 would round"):
        Problem.svc(X, [-1, 1], C=np.inf)


@pytest.mark.parametrize(
    "column", [TIMESTAMPS, np.array(TIMESTAMPS), pd.Series(TIMESTAMPS), [0.5, TIMESTAMPS[1]]]
)
def test_problem_inexact_integers_rejected_except_as_labels(column):
    with pytest.raises(InputError, match="y holds the integer 1700000000000000100"):
        Problem.svr([[0], [1]], column)
    with pytest.raises(InputError, match="weights holds the integer"):
        Problem.one_class([[0], [1]], weights=column)
    assert Problem.svc([[0], [1]], column).classes[1] == TIMESTAMPS[1]


def test_validate_matrix_exact_large_numbers_accepted():
    assert inputs.validate_matrix("X", [[2**60, 1e300], [2**53, -(2**200)]])[0, 0] == 2**60


def test_validate_matrix_sparse_arrays_are_read_only():
    original = sparse.csr_array(np.eye(3))
    X = inputs.validate_matrix("X", original)
    assert not any(array.flags.writeable for array in (X.data, X.indices, X.indptr))
    assert original.indices.flags.writeable
    assert original.indptr.flags.writeable
