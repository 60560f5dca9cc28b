"""A truncated or corrupted model file is either read or rejected with the number of a line."""

import gzip
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from svmqp import InputError
from svmqp.core.problem_options import ProblemOptions
from svmqp.formats.models import liblinear, libsvm, onnx, opencv, read_model, svmlight
from svmqp.formats.models.predictions import read_predictions
from svmqp.formats.models.scaling import read_scaling
from svmqp.models.loading import load_and_bind
from tests.support.model_files import write_onnx_file

X = np.array([[0, 1.0], [1, 0], [2, 2.5]])
Y = [1, 2, 3]
LIBSVM_TEXT = """\
svm_type c_svc
kernel_type polynomial
degree 2
gamma 0.5
coef0 1
nr_class 3
total_sv 3
rho 0.5 -1.0E-1 0.25
label 2 1 3
nr_sv 1 1 1
SV
0.8 0.125 1:1
-0.8 0.25 2:1
-0.125 -0.25 1:2 2:2.5
"""
LIBLINEAR_TEXT = """\
solver_type L2R_L2LOSS_SVC
nr_class 3
label 2 1 3
nr_feature 2
bias 2
w
0.5 -0.25 0.125
-1 0.75 0.5
0.25 0.5 -1
"""
SVMLIGHT_TEXT = """\
SVM-light Version V6.02
1 # kernel type
2 # kernel parameter -d
7 # kernel parameter -g
0.5 # kernel parameter -s
1 # kernel parameter -r
empty# kernel parameter -u
2 # highest feature index
3 # number of training documents
3 # number of support vectors plus 1
0.25 # threshold b, each following line is a SV (starting with alpha*y)
0.5 1:1 #
-0.5 2:1 #a note
"""
OPENCV_TEXT = """\
%YAML:1.0
my_svm: !!opencv-ml-svm
   svm_type: EPS_SVR
   kernel: { type:POLY, degree:2., gamma:0.5, coef0:1. }
   C: 1.
   p: 0.1
   term_criteria: { epsilon:1.0e-07, iterations:1000 }
   var_count: 2
   sv_total: 2
   support_vectors:
      - [ 1., 0. ]
      - [ 0., 1. ]
   decision_functions:
      -
         sv_count: 2
         rho: 0.25
         alpha: [ 0.5, -0.5 ]
"""
REPLACEMENT_TOKENS = [
    *("", "0", "-1", "1.5", "1e999", "nan", "9" * 30, "4000000", "1_0", "٣", "1,5"),
    *("x", ":", "1:", "0:1", "SV", "w", "[", "}", "-", "#", "\n", "\x1b[2J"),
]
ENCODERS = {
    "CRLF and BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "gzip without final newline": lambda text: gzip.compress(text.rstrip().encode()),
}


class TextFormat(NamedTuple):
    """A parser, a valid file, and its decision values at (2, 0), computed from the format's definition."""

    parse_model: Callable
    text: str
    expected_values: list[float]


TEXT_FORMATS = {
    "LIBSVM": TextFormat(libsvm.parse_model, LIBSVM_TEXT, [1.9, -0.525, -2.25]),
    "LIBLINEAR": TextFormat(liblinear.parse_model, LIBLINEAR_TEXT, [1.5, 0.5, -1.75]),
    "SVMlight": TextFormat(svmlight.parse_model, SVMLIGHT_TEXT, [1.25]),
    "OpenCV": TextFormat(opencv.parse_model, OPENCV_TEXT, [1.25]),
}


@pytest.fixture(scope="module", params=TEXT_FORMATS)
def text_format(request):
    return TEXT_FORMATS[request.param]


def build_subproblems(model):
    options = ProblemOptions(C=1, epsilon=None if model.labels else 0.1)
    return list(load_and_bind(model, X, Y, options=options).parts)


def assert_error_names_line(message, text):
    match = re.match(r"line (\d+): .{10}", message)
    assert match is not None, message
    assert 1 <= int(match[1]) <= text.count("\n") + 1, message
    assert message.isprintable()


def check_parser_outcome(text_format, text):
    """Return whether `text` is parsed. Otherwise the error must name a line.

    Binding a parsed model to the data may raise InputError, and no other exception.
    """
    try:
        model = text_format.parse_model(text)
    except InputError as error:
        assert_error_names_line(str(error), text)
        return False
    with suppress(InputError), np.errstate(all="ignore"):
        build_subproblems(model)
    return True


def test_parse_model_valid_text_gives_expected_values(text_format):
    model = text_format.parse_model(text_format.text)

    assert model.decision_function([[2, 0]])[0] == pytest.approx(text_format.expected_values)


def test_parse_model_truncated_before_last_line_is_rejected(text_format):
    text = text_format.text

    parsed_lengths = [
        length for length in range(len(text)) if check_parser_outcome(text_format, text[:length])
    ]

    assert min(parsed_lengths) > text.rindex("\n", 0, -1)


@settings(max_examples=10 * settings().max_examples)
@given(data=st.data())
def test_parse_model_replaced_tokens_raise_only_input_error(text_format, data):
    tokens = re.split(r"(\s+|:)", text_format.text)
    for _ in range(data.draw(st.integers(1, 3))):
        tokens[data.draw(st.integers(0, len(tokens) - 1))] = data.draw(st.sampled_from(REPLACEMENT_TOKENS))

    check_parser_outcome(text_format, "".join(tokens))


@settings(max_examples=4 * settings().max_examples)
@given(data=st.data())
def test_parse_model_removed_repeated_or_moved_line_raises_only_input_error(text_format, data):
    lines = text_format.text.splitlines(keepends=True)
    source = data.draw(st.integers(0, len(lines) - 1))
    destination = data.draw(st.integers(0, len(lines) - 1))
    line = lines[source]
    if data.draw(st.booleans(), label="remove"):
        del lines[source]
    if data.draw(st.booleans(), label="insert"):
        lines.insert(destination, line)

    check_parser_outcome(text_format, "".join(lines))


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ("gamma 0.5", "gamma 0,5", "line 4: gamma must be a number"),
        ("gamma 0.5", "gamma -1", "line 4: gamma must be greater than 0"),
        ("rho 0.5 ", "rho ", "line 8: rho needs 3 values"),
        ("label 2 1", "label 2 2", "line 9: a label is repeated"),
        ("nr_sv 1", "nr_sv 2", "line 10: nr_sv adds up to 4"),
        ("-0.8 0.25", "\n-0.8", "line 14: a coefficient must be a number"),
        ("1:2 2:2.5", "2:2 1:2.5", "line 14: index 1 follows index 2"),
        ("2:2.5\n", "2:2.5\n1 1 1:1", "line 15: the header announces 3"),
    ],
)
def test_parse_libsvm_model_error_names_faulty_line(old, new, expected_message):
    with pytest.raises(InputError, match=expected_message):
        libsvm.parse_model(LIBSVM_TEXT.replace(old, new))


@pytest.mark.parametrize("encoding", ENCODERS)
def test_read_model_in_each_encoding_gives_expected_values(encoding, text_format, write_file):
    model = read_model(write_file(ENCODERS[encoding](text_format.text)))

    assert model.decision_function([[2, 0]])[0] == pytest.approx(text_format.expected_values)


@pytest.mark.parametrize("opening", ["[", "{a: ", "- ", "a: "])
def test_parse_opencv_model_deep_nesting_is_rejected(opening):
    with pytest.raises(InputError, match="line 2: "):
        opencv.parse_model("%YAML:1.0\nsvm: " + opening * 100_000)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_read_model_pickle_is_rejected(protocol, write_file):
    with pytest.raises(InputError, match="is a pickle"):
        read_model(write_file(pickle.dumps(SVC().fit(X, Y), protocol)))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x\n-1 1\n",
        "x\n-1 1\n0 1 2",
        "x\n-1 1\n1 2",
        "y\n0 1\nx\n0 1\n1 0 1",
        "1 nan",
        "1 2 3",
        LIBSVM_TEXT,
    ],
)
def test_read_scaling_corrupted_file_names_line(text, tmp_path):
    (tmp_path / "range").write_text(text)

    with pytest.raises(InputError, match=r"range: line \d"):
        read_scaling(tmp_path / "range")


def test_read_predictions_with_probabilities_is_rejected(write_file):
    with pytest.raises(InputError, match=r"line 1: .*without -b 1"):
        read_predictions(write_file("labels 1 -1\n1 0.9 0.1\n"))


def test_parse_onnx_model_corrupted_bytes_raise_only_input_error(tmp_path):
    content = write_onnx_file(tmp_path, SVC().fit(X, Y), X).read_bytes()
    random = np.random.default_rng(0)
    variants = [content[:length] for length in range(0, len(content), 7)]
    for index in random.integers(1200, size=10 * settings().max_examples):
        variants.append(content[:index] + random.bytes(1) + content[index + 1 :])

    rejected_count = 0
    for variant in variants:
        try:
            list(load_and_bind(onnx.parse_model(variant), X, Y, options=ProblemOptions(C=1)).parts)
        except InputError:
            rejected_count += 1

    assert len(variants) / 2 < rejected_count < len(variants)
