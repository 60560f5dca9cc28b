"""A file of coefficients is read from JSON, CSV and npz, in each of the layouts that people write."""

import math

import numpy as np
import pytest

from svmqp import InputError, formats
from svmqp.formats.coefficients import StoredAnswer
from svmqp.formats.models import read_model


@pytest.mark.parametrize(
    "text",
    [
        '{"coef": [0.5, 0, -0.5], "bias": 0.25}',
        '{"version": 1, "Beta": [[0.5, 0, -0.5]], "intercept_": [0.25]}',
        "coef,bias\n0.5,0.25\n0,\n-0.5,\n",
        "My solver\n\nCoef;B\r\n0,5;0,25\r\n0;0,25\r\n-0,5;0,25\r\n",
        ",coef,bias\n0,0.5,0.25\n1,0,0.25\n2,-0.5,0.25\n",
        "coef,0.5,0,-0.5\nbias,0.25\n",
        "bias: 0.25\ncoef: 0.5 0 -0.5\n",
        "bias = 0.25\ncoef = 0.5 0 -0.5\n",
        "coef\n0.5\n0\n-0.5\nbias,0.25\n",
        "# coef bias\n0.5 0.25\n0 0.25\n-0.5 0.25\n",
    ],
)
def test_read_coefficients_in_each_layout_gives_same_solution(write_file, text):
    assert formats.read_coefficients(write_file(text)).to_dict() == {"coef": [0.5, 0, -0.5], "bias": 0.25}


def test_read_coefficients_npz_gives_fields(tmp_path):
    np.savez(tmp_path / "answer.npz", w=[1, 2], b=3, converged=True)

    solution = formats.read_coefficients(tmp_path / "answer.npz")

    assert solution.to_dict() == {"w": [1, 2], "bias": 3, "converged": True}


def test_read_coefficients_non_finite_numbers_are_preserved(write_file):
    solution = formats.read_coefficients(write_file("coef,bias\nNaN,-inf\n1,\n"))

    assert math.isnan(solution.coef[0])
    assert solution.bias == -math.inf


def test_read_coefficients_missing_optional_bias_is_zero(write_file):
    assert formats.read_coefficients(write_file("w\n1\n2\n"), needs_bias=False).bias == 0


def test_read_coefficients_missing_required_bias_is_rejected(write_file):
    with pytest.raises(InputError, match="gives no bias"):
        formats.read_coefficients(write_file("w\n1\n2\n"))


def test_read_model_of_coefficients_gives_stored_answer(write_file):
    answer = read_model(write_file("coef,bias\n0.5,0.25\n-0.5,\n"))

    assert isinstance(answer, StoredAnswer)
    assert answer.solution.to_dict() == {"coef": [0.5, -0.5], "bias": 0.25}


def test_stored_answer_predict_without_problem_is_rejected(write_file):
    answer = read_model(write_file("coef,bias\n0.5,0.25\n-0.5,\n"))

    with pytest.raises(InputError, match="cannot predict without their problem"):
        answer.predict([[1.0]])


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("[0.5, -0.5]", "bare list"),
        ("0.5\n-0.5\n", "line 1: has numbers with no name"),
        ("hello\n", "not a model or a file of coefficients"),
        ('{"alpha": [1], "bias": 0}', "y·alpha"),
        ('{"coef": [1], "rho": 0}', "bias, which is −rho"),
        ('{"coef_": [1], "bias": 0}', "coef_ is w"),
        ('{"coef": [1], "b": 0, "bias": 1}', "bias twice"),
        ('{"version": 3}', "version 3"),
        ("coef,bias\n1,2\n1,3\n", "line 3: .*second, different number"),
        ("coef,bias\n1,2\n,2\n1,2\n", "line 3: column 'coef' is empty"),
        ("coef\n0,5\n-0,5\n", "line 2: .*decimal point"),
        ("row,coef,bias\n1,1,2\n0,-1,2\n", "count the rows in order"),
        ("coef,bias,note\n1,2,fine\n", "'note', which is not a field of an answer"),
    ],
)
def test_read_coefficients_malformed_file_names_fault(write_file, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        formats.read_coefficients(write_file(text))
