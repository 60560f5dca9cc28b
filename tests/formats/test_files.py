import bz2
import gzip
import json
import lzma
import math
import subprocess
import sys

import numpy as np
import pytest

from svmqp import InputError, LimitError, Problem, formats
from svmqp.base import limits
from svmqp.formats import files

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_read_text_decompresses_and_normalizes_newlines(write_file, compress):
    assert formats.read_text(write_file(compress("\ufeffα\r\nb\rc\n".encode()))) == "α\nb\nc\n"


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_truncated_archive_raises(write_file, compress):
    with pytest.raises(InputError, match=r"file: .*damaged or truncated"):
        formats.read_text(write_file(compress(b"1 1:1\n" * 99)[:-9]))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_decompression_bomb_raises(write_file, compress, monkeypatch):
    monkeypatch.setattr(files, "_RATIO_EXEMPT_BYTES", 1 << 16)
    with pytest.raises(LimitError, match="without compression"):
        formats.read_bytes(write_file(compress(b" " * (1 << 20))))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_file_over_limit_raises(write_file, compress, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    with pytest.raises(LimitError, match="101 exceeds the limit of 100"):
        formats.read_bytes(write_file(compress(b" " * 101)))


def test_unreadable_file_error_names_cause(write_file, tmp_path):
    for path, message in [
        (tmp_path / "absent", "absent: cannot be read"),
        (tmp_path, "cannot be read"),
        (write_file("1,2".encode("utf-16")), "save it as UTF-8"),
        (0, "given by its path"),
    ]:
        with pytest.raises(InputError, match=message):
            formats.read_data(path)


def test_enumerate_lines_numbers_across_chunks():
    text = "".join(f"{k}\n" + "\n" * (k % 2) for k in range(40_000))
    assert [line for _, line in files.enumerate_lines(text) if line] == text.split()
    lines = text.split("\n")
    assert all(lines[number - 1] == line for number, line in files.enumerate_lines(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1\n]', "line 2, column 1: not valid JSON"),
        ('{"a": [1,', "truncated"),
        ('{"a": 1, "a": 2}', "the key 'a' twice"),
        ("[" * 100_000, "nesting of JSON"),
        ('["\\\\",' + "[" * 100, "nesting of JSON"),
        ('"' + '\\"' * 200_000, "not valid JSON"),
        ("9" * 100_000, "not valid JSON"),
        (b'"\xff"', "not valid JSON"),
    ],
    ids=range(8),
)
def test_invalid_json_error_names_cause(text, message):
    with pytest.raises(InputError, match=message):
        formats.parse_json(text)


def test_depth_limit_ignores_brackets_in_strings():
    value = ['"' + "[" * 100]
    for _ in range(limits.MAX_JSON_DEPTH - 1):
        value = [value]
    assert formats.parse_json(json.dumps(value)) == value


def test_write_json_is_strict_and_exact(tmp_path):
    formats.write_json(tmp_path / "out", {"x": np.array([0.1 + 0.2, 5e-324, -math.inf])})
    assert formats.read_json(tmp_path / "out") == {"x": [0.1 + 0.2, 5e-324, "-inf"]}


def test_read_data_accepts_problem_document(write_file):
    problem = Problem.svc([[0], [1]], ["a", "b"], C=3, weights=[1, 2])
    path = write_file(json.dumps(problem.to_dict()))
    data = formats.read_data(path)
    assert (data.problem.C, data.y.tolist(), data.weights.tolist()) == (3, ["a", "b"], [1, 2])
    with pytest.raises(InputError, match="--target is only for tables"):
        formats.read_data(path, target="y")


def test_read_data_model_file_raises(write_file):
    with pytest.raises(InputError, match="is a model, not data"):
        formats.read_data(write_file("svm_type c_svc\nSV\n1 1:1\n"))


def test_read_dense_data_imports_no_heavy_library(write_file):
    code = "import sys; from svmqp import formats; formats.read_data(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, write_file("1 1:1\n")], text=True).split()
    assert not {"scipy", "sklearn", "pandas", "numba", "cvxpy"} & set(loaded)
