import io
import zipfile

import numpy as np
import pytest
from scipy import sparse

from svmqp import InputError, LimitError, formats
from svmqp.formats import files

X = np.array([[0, 1.5], [2, 0]])
CSR = {"data": [1.5, 2], "indices": [1, 0], "indptr": [0, 1, 2], "shape": [2, 2]}


def make_archive(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def make_zip(name, content, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as file:
        file.writestr(name, content)
    return buffer.getvalue()


def make_header_only_archive(shape):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return make_zip("X.npy", header.getvalue())


@pytest.mark.parametrize("names", [("X", "y"), ("x", "Y"), ("data", "target"), ("arr_0", "arr_1")])
def test_arrays_found_by_default_names(write_file, names):
    data = formats.read_data(
        write_file(make_archive(**{names[0]: X.astype("f4"), names[1]: [b"a", b"b"]}, w=[1, 2]))
    )
    assert (data.X.tolist(), data.y.tolist(), data.weights) == (X.tolist(), ["a", "b"], None)
    assert "array 'w' is not used" in data.description


def test_arrays_selected_by_options(write_file):
    data = formats.read_data(write_file(make_archive(X=X, t=[[1], [2]], w=[3, 4])), target="t", weights="w")
    assert (data.y.tolist(), data.weights.tolist()) == ([1, 2], [3, 4])


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_sparse_layouts_stay_sparse(write_file, layout):
    sparse.save_npz(buffer := io.BytesIO(), sparse.csr_array(X).asformat(layout))
    parts = dict(np.load(io.BytesIO(buffer.getvalue())))
    data = formats.read_data(write_file(make_archive(**parts, y=[1, 2])))
    assert data.X.toarray().tolist() == X.tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_archive(X=X), "has no array y; it holds 'X'"),
        (make_archive(X=X, y=[1]), "y has 1 entries"),
        (make_archive(X=X, y=[1, 2], labels=[1, 2]), "both 'y' and 'labels'"),
        (make_archive(X=X * np.nan, y=[1, 2]), "X holds nan in row 0"),
        (make_archive(X=X, y=np.array([1, print], dtype=object)), "never unpickled"),
        (make_archive(**{**CSR, "indices": [10**6, 0]}, format="csc", y=[1, 2]), "not a valid sparse"),
        (make_archive(**{**CSR, "indices": [0.5, 0]}, y=[1, 2]), "integers in shape"),
        (make_archive(**{**CSR, "shape": [2, 10**12]}, y=[1, 2]), "exceeds the limit"),
        (make_archive(X=X, y=[1, 2])[:-30], "damaged or truncated"),
        (make_header_only_archive((10**4, 10**4)), "shorter than its shape"),
        (make_header_only_archive((10**9, 10**9)), "exceeds the limit"),
        (make_zip("X.npy", b"", zipfile.ZIP_BZIP2), "not compressed as numpy does it"),
        (make_zip("xl/workbook.xml", b""), "save the sheet as CSV"),
    ],
    ids=range(13),
)
def test_invalid_archive_error_names_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        formats.read_data(write_file(content))


def test_decompression_bomb_raises(write_file, monkeypatch):
    monkeypatch.setattr(files, "_RATIO_EXEMPT_BYTES", 1 << 16)
    with pytest.raises(LimitError, match="without compression"):
        formats.read_data(write_file(make_archive(X=np.zeros((1000, 500)))))
