"""An ambiguous table raises an error, and the option that the error names resolves the ambiguity."""

import gzip
import io
import tarfile

import numpy as np
import pytest

from svmqp import InputError, formats
from svmqp.formats.models import read_model

HASHED = "id,a,label\nA1,0.5,1\n#A2,0.4,0\nA3,-1,0\nA4,2,1"
FRACTIONS = "0.5,1.2,3.1,1\n-0.4,0.3,2.2,0\n0.9,1.1,2.5,1\n-1.5,0.1,2.9,0"
TITANIC = "1,22,0\n0,38,1\n1,26,1\n0,35,0"


def make_counter_table(name, start=1):
    return f"{name},Age,label\n" + "".join(f"{start + k},{k * k % 7}.5,{k % 2}\n" for k in range(12))


@pytest.mark.parametrize(
    ("text", "option", "options", "expected_shape"),
    [
        (HASHED, "--no-comments", {"comments": False}, (4, 1)),
        (HASHED.replace("#", "# "), "--comments", {"comments": True}, (3, 1)),
        (HASHED.replace("A", ""), "--comments", {"comments": True}, (3, 1)),
        (
            "id,u,v,a,label\nA,x,y,1,p\n#B,x,y,2,q",
            "--no-comments",
            {"comments": False, "ignore": ["u", "v"]},
            (2, 1),
        ),
        ("label;a\nred;1\n#FF00AA;2\nred;4", "--no-comments", {"comments": False}, (3, 1)),
        ("0,1,2,0\n" + FRACTIONS, "--header", {"header": True}, (4, 3)),
        ("0,1,0,0\n" + FRACTIONS, "--header", {"header": True}, (4, 3)),
        ("1,2,3,4\n" + FRACTIONS, "--no-header", {"header": False}, (5, 3)),
        ("400,410,420,430\n" + FRACTIONS, "--header", {"header": True}, (4, 3)),
        ("0,1,2,label\n" + FRACTIONS.replace("0.5", "5"), None, {}, (4, 3)),
        ("0,1,2,0\n5,4,3,1\n2,7,2,0\n9,1,1,1", "--header", {"header": True}, (3, 3)),
        ("0,1,0\n5,4,1\n2,7,-1\n9,1,1\n3,3,-1", "--header", {"header": True}, (4, 2)),
        ("Survived,Age,Male\n" + TITANIC, "--target", {"target": "Survived"}, (4, 2)),
        ("Survived,x1,x2\n" + TITANIC, "--target", {"target": 0}, (4, 2)),
        ("Age,Survived,Male\n22,1,0\n38,0,1\n26,1,1\n35,0,0", "--target", {"target": 1}, (4, 2)),
        ("price,area,age\n9.5,70,3\n7,50,12\n8,66,9", "--target", {"target": "price"}, (3, 2)),
        (TITANIC, "--target", {"target": 0}, (4, 2)),
        ("1,0.5,0\n2,0.1,0\n1,0.7,0\n2,0.3,0", "--target", {"target": 0}, (4, 2)),
        (make_counter_table("Passenger"), "--ignore", {"ignore": "Passenger"}, (12, 1)),
        (make_counter_table("year", 1990), "--keep", {"keep": "year"}, (12, 2)),
        ("store_id,a,label\n7,1,0\n7,2,1\n9,4,0", "--keep", {"keep": ["store_id"]}, (3, 2)),
        ("a\tlabel\n96.590\t1\n120\t0", "--decimal", {"decimal": ","}, (2, 1)),
        ("a|label\n96.590|1\n120|0", "--decimal", {"decimal": "."}, (2, 1)),
        # Unambiguous tables:
        (make_counter_table("PassengerId", 892), None, {}, (12, 1)),
        ("a,Customer ID,label\n1,71,0\n4,23,1", None, {}, (2, 1)),
        ("acid,b,label\n7,1,0\n3,2,1", None, {}, (2, 2)),
        ("id,a,label\n#1,0.5,1\n#2,0.4,0", None, {}, (2, 1)),
        ("# made 2024-05-01, by hand\na,b,label\n1,2,0\n# 2 more to come\n3,4,1", None, {}, (2, 2)),
        ("age,income,bought\n22,1.5,0\n38,2.5,1\n26,3,1\n35,1,0", None, {}, (4, 2)),
        ("0,0,-1\n0,1,1\n1,0,1\n1,1,-1", None, {}, (4, 2)),
        ("0,1,1\n0,0,0\n1,0,1\n1,1,0", None, {}, (4, 2)),
        ("a\tlabel\n96.590\t1\n0.25\t0", None, {}, (2, 1)),
    ],
)
def test_ambiguous_table_error_names_resolving_option(write_file, text, option, options, expected_shape):
    if option:
        with pytest.raises(InputError, match=option):
            formats.read_data(write_file(text))
    assert formats.read_data(write_file(text), **options).X.shape == expected_shape


def test_regression_binary_last_column_requires_target_option(write_file):
    with pytest.raises(InputError, match="--target price"):
        formats.read_data(write_file("price,area,garden\n9.5,70,0\n7,50,1\n8,66,1\n6,40,0"), regression=True)


@pytest.mark.parametrize("cell", ["10:05:00.5", "10:05", "16:9", "1:02:03 PM", "10:05:00+01:00"])
@pytest.mark.parametrize(
    "layout", ["t,a,y\n@,1,0\n@,2,1", "y,t\n1,@\n0,@", "y\tt\ta\n1\t@\t3\n0\t@\t4", "a;t;y\n1;@;0"]
)
def test_cell_with_colon_error_names_column(write_file, cell, layout):
    with pytest.raises(InputError, match=r"line 2: column 't' holds '1"):
        formats.read_data(write_file(layout.replace("@", cell)))


@pytest.mark.parametrize("text", ["t,y\n1,0\n1700000000000000100,1", "0 1:1\n1 1:1\n1 1:1700000000000000100"])
def test_inexact_integer_raises(write_file, text):
    with pytest.raises(InputError, match=r"line 3: .*float64 would round"):
        formats.read_data(write_file(text))


def make_npz():
    np.savez(content := io.BytesIO(), X=np.eye(2), y=[0, 1])
    return content.getvalue()


@pytest.mark.parametrize("content", [make_npz(), "1 1:2\n"], ids=["npz", "libsvm"])
@pytest.mark.parametrize(
    "option", [{"ignore": [0]}, {"ignore": 0}, {"keep": "a"}, {"header": False}, {"decimal": ","}]
)
def test_table_option_for_other_format_raises(write_file, content, option):
    with pytest.raises(InputError, match=f"{next(iter(option))} is only for tables"):
        formats.read_data(write_file(content), **option)


def make_tar():
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("data.csv"))
    return content.getvalue()


UNSUPPORTED_FILES = {
    "Parquet": b"PAR1\x15\x04\x15\0",
    "tar archive": make_tar(),
    "a tar": gzip.compress(make_tar()),
    "HDF5": b"\x89HDF\r\n\x1a\n\0",
    "Feather": b"ARROW1\0\0",
    "R data": gzip.compress(b"X\n\0\0\0\3"),
    "MATLAB": b"MATLAB 5.0 MAT-file, Platform: \0",
    "Zstandard": b"\x28\xb5\x2f\xfd\0",
    "UTF-16": "a,y\n".encode("utf-16"),
    "web page": "<!DOCTYPE html>\n<p>404",
    "range file": "x\n-1 1\n1 29 77\n2 0 1\n",
    "svm-scale": "y\n0 1\n5 50\nx\n0 1\n1 0.5 77\n",
}


@pytest.mark.parametrize("reader", [formats.read_data, read_model])
@pytest.mark.parametrize("name", UNSUPPORTED_FILES)
def test_unsupported_format_error_names_format(write_file, reader, name):
    with pytest.raises(InputError, match=name):
        reader(write_file(UNSUPPORTED_FILES[name]))


ARFF = """% pets
@RELATION pets
@attribute 'body size' numeric
@attribute tame {0,1}
@ATTRIBUTE kind {cat,'big dog'}

@data
0.5,1,cat
% more
-1.25e-3, 0, 'big dog'
"""


@pytest.mark.parametrize("text", [ARFF, "\ufeff" + ARFF.replace("\n", "\r\n"), ARFF.replace("5,1", "5 , 1")])
def test_arff_default_target_is_last_column(write_file, text):
    data = formats.read_data(write_file(text))
    assert (data.X.tolist(), data.y.tolist()) == ([[0.5, 1], [-1.25e-3, 0]], ["cat", "big dog"])
    assert formats.read_data(write_file(text), target="body size", ignore="kind").y.tolist() == [
        0.5,
        -1.25e-3,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5,1", "?,1", "line 8: column 'body size' .*missing"),
        ("1,cat", "1,?", "line 8: .*missing label"),
        ("1,cat", "1,cat,7", "line 8: has 4 cells"),
        ("1,cat", "1,cat,{3}", "line 8: sparse or weighted"),
        ("1,cat", "x,cat", "line 8: column 'tame' holds 'x'"),
        ("0.5,1,cat", "{0 0.5, 2 cat}", "line 8: sparse or weighted"),
        ("@data", "", "no row"),
    ],
)
def test_invalid_arff_error_names_line(write_file, old, new, message):
    with pytest.raises(InputError, match=message):
        formats.read_data(write_file(ARFF.replace(old, new)))
