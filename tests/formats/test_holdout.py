import io

import numpy as np
import pytest

from svmqp import InputError, formats
from svmqp.base.inputs import to_dense

TABLE = "id;size;cost;kind\n1;0,5;1200;Cat\n2;2;30;dog\n"


@pytest.fixture
def read_holdout(write_file):
    def read_after_training(training, test, **options):
        training_data = formats.read_data(write_file(training), **options)
        data = formats.read_test_data(write_file(test), training_data)
        return to_dense(data.X).tolist(), None if data.y is None else data.y.tolist()

    return read_after_training


@pytest.mark.parametrize(
    ("test", "y"),
    [
        ("id;size;cost;kind\n7;3;1.500;Cat", ["Cat"]),
        ("Kind,cost,note,size\ncat,1500,new,3", ["Cat"]),
        ("cost;size\n1500;3", None),
        ("id;size;cost;kind\n7;3;1500;?", None),
        ("id;size;cost;kind\n7;3;1500;", None),
        ("7;3;1500;dog", ["dog"]),
        ("3;1500", None),
    ],
)
def test_table_aligns_with_training_columns_and_labels(read_holdout, test, y):
    assert read_holdout(TABLE, test) == ([[3, 1500]], y)


def test_table_uses_training_options(read_holdout):
    assert read_holdout("1,5,7,2\n0,6,8,3", "1,4,9,2", target=0, ignore=2) == ([[4, 2]], [1])
    assert read_holdout("1,5,7,2\n0,6,8,3", "4,2", target=0, ignore=2) == ([[4, 2]], None)
    assert read_holdout("0,1,0\n.5,.6,1\n.7,.8,0", "0,1,0\n.1,.2,1", header=True) == ([[0.1, 0.2]], [1])
    assert read_holdout("0,1,0\n.5,.6,1\n.7,.8,0", "0,1\n.1,.2", header=True) == ([[0.1, 0.2]], None)


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [
        ("1 0:1 2:1\n-1 1:1", "1 1:5", ([[0, 5, 0]], [1])),
        ("1 1:1 3:1\n-1 1:2", "1:5 2:6\n3:7", ([[5, 6, 0], [0, 0, 7]], None)),
        ("1 1:1\n-1 1:2", "0 1:5\n0 1:6", ([[5], [6]], None)),
        ("1 1:1\n-1 1:2", "1 1:5\n1 2:6", ([[5, 0], [0, 6]], [1, 1])),
        ("1 1:1\n-1 1:2", "a,label\n5,1", ([[5]], [1])),
        ("1 1:1 2:1\n-1 1:2", "5,6", ([[5, 6]], None)),
        ("a,b,y\n1,2,1\n3,5,0", "1 1:5", ([[5, 0]], [1])),
        ("1 0:2 1:1 2:4\n-1 0:1 1:3 2:1", "1 0:? 1:7 2:8", ([[8, 7]], [1])),
    ],
)
def test_libsvm_test_data_uses_training_index_base(read_holdout, training, test, expected):
    assert read_holdout(training, test) == expected


def test_npz_test_data_uses_training_target(read_holdout):
    np.savez(content := io.BytesIO(), X=np.eye(2), y=[5, 6], sick=[0, 1])
    assert read_holdout(content.getvalue(), content.getvalue(), target="sick") == ([[1, 0], [0, 1]], [0, 1])


@pytest.mark.parametrize("training", ["1 1:1 2:3\n-1 1:2 2:1", "1 2:3\n-1 1:2"])
def test_pad_to_same_width_keeps_default_gamma(write_file, training):
    training_data = formats.read_data(write_file(training))
    wider, test = formats.pad_to_same_width(
        training_data, formats.read_test_data(write_file("1 4:1"), training_data)
    )
    assert to_dense(wider.X).tolist() == [[*row, 0, 0] for row in to_dense(training_data.X).tolist()]
    assert test.X.shape == (1, 4)
    assert wider.default_gamma == 0.5


@pytest.mark.parametrize(
    ("training", "test", "message"),
    [
        (TABLE, "size;kind\n3;Cat", "has no column 'cost'"),
        (TABLE, "7;3;1500", "not clear which is which"),
        (TABLE, "1 3:1", "has 3 features, but the training data has 2"),
        ("1 1:1\n-1 1:2", "1 0:1", "uses index 0"),
        ("a,y\n1,1\n2,0", "a,y\n1,cat", "line 2: column 'y' holds 'cat'"),
    ],
)
def test_mismatched_test_file_error_names_cause(read_holdout, training, test, message):
    with pytest.raises(InputError, match=message):
        read_holdout(training, test)
