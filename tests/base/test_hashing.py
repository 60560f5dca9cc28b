"""`compute_hash` changes with every value, and with nothing else."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmqp.base.hashing import compute_hash


class Sequence:
    def __init__(self, letters):
        self.letters = letters


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([[1.0, 2.0]], [[1.0, np.nextafter(2, 3)]]),
        ([[1, 2]], [[1], [2]]),
        ([2**60], [2**60 + 1]),
        ([2**60, 0.5], [2**60 + 1, 0.5]),
        (["ab", "c"], ["a", "bc"]),
        (["1"], [1]),
        ([{"word": 1}], [{"word": 2}]),
        ([Sequence("ACGT")], [Sequence("ACGA")]),
        ([np.zeros(2000), np.zeros(3)], [np.eye(2000)[1000], np.zeros(3)]),
        (sparse.csr_array([[0, 1]]), sparse.csr_array([[1, 0]])),
        (pd.DataFrame({"a": [1.0], "b": ["x"]}), pd.DataFrame({"a": [1.0], "b": ["y"]})),
        (pd.DataFrame({"a": [np.nan], "b": ["x"]}), pd.DataFrame({"a": ["nan"], "b": ["x"]})),
        (pd.DataFrame({"a": [1.0]}), pd.DataFrame({"b": [1.0]})),
    ],
)
def test_compute_hash_different_values_differ(first, second):
    assert compute_hash(first) != compute_hash(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([[1, 2], [3, 4]], np.asfortranarray([[1, 2], [3, 4]], dtype=np.float32)),
        (["a", "b"], pd.Series(["a", "b"], dtype="category", index=[5, 6])),
        ([{"a": 1, "b": 2}], [{"b": 2, "a": 1}]),
        ([Sequence("ACGT")], [Sequence("ACGT")]),
        (sparse.csr_array([[0, 1]]), sparse.coo_matrix([[0.0, 1.0]])),
    ],
)
def test_compute_hash_equal_values_agree(first, second):
    assert compute_hash(first) == compute_hash(second)


def test_compute_hash_is_equal_in_every_process():
    table = pd.DataFrame({"x": [0.5, np.nan], "word": ["a", None], "tags": [{"p", "q"}, set()]})

    assert (
        compute_hash(table, [0, 1], None)
        == "3a9cc927ccf298895f9c6f499c9ee4c0a1b77020e18cc01c42a35ab13e87704b"
    )
