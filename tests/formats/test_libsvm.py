import io
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from svmqp import InputError, formats
from svmqp.base.inputs import to_dense
from svmqp.formats.sparse_rows import parse_rows

TEXT = "+1 1:0.5 3:-2e-3\n-1\n-1 2:7\n"
GRAM = "1 0:3 1:0 2:1 3:5\n-1 0:1 1:4 2:2 3:0\n"


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", " \r\n\r\n"),
        TEXT.replace(" ", "\t").rstrip(),
        "# a title: with 1:2\n" + TEXT.replace("\n", " # note 9:9\n"),
        "1.0 qid:3 1:.5 3:-2E-3\n-1 qid:3\n−1 qid:4 2:7.\n",
        "+1 0:0.5 2:-2e-3\n-1\n-1 1:7\n",
    ],
)
def test_syntax_variants_give_same_data(write_file, text):
    data = formats.read_data(write_file(text))
    assert sparse.issparse(data.X)
    assert data.X.indices.dtype == np.int32
    assert data.X.toarray().tolist() == [[0.5, 0, -0.002], [0, 0, 0], [0, 7, 0]]
    assert data.y.tolist() == [1, -1, -1]
    assert data.weights is None


@pytest.mark.parametrize(("text", "first_index", "feature_count"), [("1 1:1 4:0", 1, 4), ("1 0:1 4:0", 0, 5)])
def test_default_gamma_is_inverse_largest_index(write_file, text, first_index, feature_count):
    data = formats.read_data(write_file(text))
    assert (data.first_index, data.X.shape[1], data.default_gamma) == (first_index, feature_count, 0.25)


def test_cost_field_gives_weights(write_file):
    assert formats.read_data(write_file("1 1:1\n\n-1 cost:2.5 1:2\n")).weights.tolist() == [1, 2.5]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:1 1:1", "index 1 follows index 2"),
        ("1 2:1 2:1", "index 2 follows index 2"),
        *[(f"1 1:{value}", "not a finite number") for value in ("nan", "1e999", "1_0", "1.2.3", "1:2", "-")],
        ("1 1:0,5", "decimal point"),
        *[(f"1 {pair}", "not index:value") for pair in ("1:", "1: 2", "-1:2", "1.5:2", "sid:1", "7")],
        ("1,2 1:1", "several labels"),
        ("1,1:1,2:1", "separate with spaces"),
        ("1:1 2:1", "label is missing"),
        ("yes 1:1", "use numbers for labels"),
        ("1 99999999999999999999:1", "exceeds the limit"),
        ("1 cost:-1 1:1", "0 or more"),
    ],
)
def test_invalid_line_error_names_line(write_file, line, message):
    with pytest.raises(InputError, match=f"file: line 3: .*{message}"):
        formats.read_data(write_file(f"1 1:1\n\n{line}\n1 1:1\n"))


def test_precomputed_rows_accept_any_subset_and_order(write_file):
    data = formats.read_data(write_file(GRAM))
    assert data.precomputed
    assert data.X.tolist() == [[5, 0], [0, 4]]
    assert data.serial_numbers.tolist() == [3, 1]
    assert formats.read_data(write_file(GRAM), precomputed=False).X[0].tolist() == [3, 0, 1, 5]


def test_asymmetric_zero_based_file_is_not_precomputed(write_file):
    assert not formats.read_data(write_file(GRAM.replace("1:0 ", "1:9 "))).precomputed


@pytest.mark.parametrize("text", [GRAM.replace(" 3:0", ""), GRAM.replace("0:1", "0:4")])
def test_invalid_precomputed_row_error_names_line(write_file, text):
    with pytest.raises(InputError, match=r"line 2: .*0:serial"):
        formats.read_data(write_file(text), precomputed=True)


def test_parse_rows_reads_several_leading_numbers():
    rows = parse_rows("1 2 3:4\n\n5 6\n", leading=2, first_line=10)
    assert (rows.leading.tolist(), rows.line_numbers.tolist()) == ([[1, 2], [5, 6]], [10, 12])
    with pytest.raises(InputError, match="line 10: needs 2 numbers"):
        parse_rows("1", leading=2, first_line=10)


@given(arrays(float, (4, 3), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_floats_are_read_exactly(write_file, table):
    text = "".join(f"{y!r} 1:{a:.17g} 2:{b:.40e}\n" for y, a, b in table.tolist())
    data = formats.read_data(write_file(text))
    assert np.column_stack([data.y, data.X]).tobytes() == table.tobytes()


@pytest.mark.parametrize("name", ["a9a.t", "reuters_acq", "abalone"])
def test_real_files_match_sklearn_reader(shared, name):
    path = shared / f"data/bench/{name}.libsvm.xz"
    X, y = load_svmlight_file(io.BytesIO(lzma.decompress(path.read_bytes())))
    data = formats.read_data(path)
    assert np.array_equal(to_dense(data.X[::9]), X[::9].toarray())
    assert np.array_equal(data.y, y)
