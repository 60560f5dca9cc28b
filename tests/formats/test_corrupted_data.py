"""For any corruption of a file, its reader returns valid data or raises an InputError that names the file."""

import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmqp import InputError, formats
from svmqp.base.inputs import is_sparse


def make_archive(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


DATA = {
    "libsvm": b"# note\n+1 qid:1 1:0.5 3:-2e-3\n-1 cost:2 2:7\n",
    "kernel": b"1 0:1 1:4 2:1\n-1 0:2 1:1 2:5\n",
    "csv": b'Title\n,a,b,label,weights\n0,0.5,"1,200",cat,1\n1,-2,3,dog,2\n',
    "semicolons": b"0,5;1;1\n2;3,5;-1\n",
    "spaces": b"# a y\n1 2\n3 4\n",
    "document": b'{"formulation":"c-svc","C":1,"kernel":{"name":"linear"},"X":[[0],[1]],"y":[-1,1]}',
    "gzip": gzip.compress(b"1 1:1\n", mtime=0),
    "npz": make_archive(X=np.eye(2), y=[1, 2]),
}
ANSWERS = {
    "json": b'{"coef": [0.5, -0.5], "bias": 0.25, "version": 1}',
    "columns": b"row,coef,bias\n0,0.5,0.25\n1,-0.5,\n",
    "rows": b"w,0.5,-0.5\nbias,0.25\nconverged,true\n",
    "npz": make_archive(w=[1, 2], b=3),
}
INSERTIONS = st.sampled_from(
    [*(bytes([c]) for c in b'\n\t ,;:#"-.019ey[]{}'), b"", b"nan", b"9" * 400, b"\n\n"]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.sampled_from([0, 1, 1, 3, 9, 999]), INSERTIONS | st.binary(max_size=2)),
    min_size=1,
    max_size=4,
)


def try_read_corrupted(reader, write_file, content, edits):
    for offset, deleted_length, inserted in edits:
        offset %= len(content) + 1
        content = content[:offset] + inserted + content[offset + deleted_length :]
    path = write_file(content)
    try:
        return reader(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return None


@pytest.mark.parametrize("name", DATA)
@settings(max_examples=4 * settings().max_examples)
@given(EDITS)
def test_corrupted_data_file_is_valid_or_raises_input_error(write_file, name, edits):
    if data := try_read_corrupted(formats.read_data, write_file, DATA[name], edits):
        assert np.isfinite(data.X.data if is_sparse(data.X) else data.X).all()
        assert data.y.shape == data.X.shape[:1]
        assert min(data.X.shape) > 0


@pytest.mark.parametrize("name", ANSWERS)
@settings(max_examples=4 * settings().max_examples)
@given(EDITS)
def test_corrupted_coefficient_file_is_valid_or_raises_input_error(write_file, name, edits):
    if answer := try_read_corrupted(formats.read_coefficients, write_file, ANSWERS[name], edits):
        assert (answer.w if answer.coef is None else answer.coef).ndim == 1
