import math

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp import InputError, Problem, Solution
from svmqp.core.answers import (
    MissingBiasError,
    convert_solver_return,
    is_answer,
    parse_answer,
    parse_numbers,
)

TWO_POINTS = Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
INFEASIBLE = Problem.svc([[0.0], [0.0]], [-1, 1], C="inf")


@pytest.mark.parametrize(
    "answer",
    [Solution(w=[2], bias=-1), ([2], -1), [[2], -1], {"w": [2], "b": -1}, {"w": [2], "bias": -1}],
)
def test_parse_answer_equivalent_forms_give_same_solution(answer):
    assert is_answer(answer)
    assert parse_answer(answer).to_dict() == {"w": [2], "bias": -1}


@pytest.mark.parametrize("answer", [{"w": [2], "b": 5, "bias": -1}, {"w": [2], "bias": 5, "b": -1}])
def test_parse_answer_both_bias_keys_uses_last(answer):
    assert parse_answer(answer).bias == -1


def test_parse_answer_optimum_gives_solution():
    optimum = svmqp.solve(TWO_POINTS)

    assert is_answer(optimum)
    assert parse_answer(optimum) is optimum.solution


def test_parse_answer_infeasible_optimum_raises():
    with pytest.raises(InputError, match="no solution to verify"):
        parse_answer(svmqp.solve(INFEASIBLE))


@pytest.mark.parametrize(
    ("answer", "expected_message"),
    [
        ([1.0, 2.0], "verify_model"),
        ("model.txt", "verify_model"),
        ({"w": [2], "rho": 1}, "unknown key 'rho'"),
        ({"bias": 1}, "coef"),
    ],
)
def test_parse_answer_malformed_raises(answer, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_answer(answer)


def test_is_answer_estimator_is_false():
    assert not is_answer(svmqp.SVC())


def test_parse_answer_missing_bias_defaults_to_zero():
    assert parse_answer({"w": [2]}).bias == 0


def test_parse_answer_missing_required_bias_raises():
    with pytest.raises(MissingBiasError, match="lacks the key bias"):
        parse_answer({"w": [2]}, require_bias=True)


def test_parse_answer_strict_null_bias_beside_coef_is_nan():
    solution = parse_answer({"coef": [1, -1], "bias": None}, strict_numbers=True, require_bias=True)

    assert math.isnan(solution.bias)


def test_parse_answer_strict_null_fields_are_absent():
    solution = parse_answer({"values": [1], "bias": None, "w": None}, strict_numbers=True)

    assert solution.to_dict() == {"values": [1], "bias": 0}


@pytest.mark.parametrize("item", ["1", True])
def test_parse_answer_strict_text_or_boolean_raises(item):
    with pytest.raises(InputError, match=r"coef holds .* at position 1"):
        parse_answer({"coef": [0.5, item], "bias": 0}, strict_numbers=True)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1.5, [1.5]),
        ([[1, 2]], [1, 2]),
        ([[1], [2]], [1, 2]),
        (np.array([1, 2]), [1, 2]),
        ([None, "NA", "NaN"], [math.nan] * 3),
        (["Inf", "+Infinity", "-inf"], [math.inf, math.inf, -math.inf]),
    ],
)
def test_parse_numbers_accepted_forms_give_flat_list(value, expected):
    np.testing.assert_array_equal(parse_numbers("coef", value), expected)


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ((np.array([-2, 2]), np.float64(-1)), {"coef": [-2, 2], "bias": -1}),
        (Solution(coef=[-2, 2], bias=-1), {"coef": [-2, 2], "bias": -1}),
        ({"coef": sparse.csr_array([[-2, 2]]), "note": "x"}, {"coef": [[-2, 2]], "note": "x"}),
    ],
)
def test_convert_solver_return_gives_protocol_reply(returned, expected):
    assert convert_solver_return(returned) == expected


def test_convert_solver_return_optimum_gives_coefficients():
    assert convert_solver_return(svmqp.solve(TWO_POINTS))["coef"] == pytest.approx([-2, 2])


def test_convert_solver_return_infeasible_optimum_is_refusal():
    assert list(convert_solver_return(svmqp.solve(INFEASIBLE))) == ["refused"]


def test_convert_solver_return_unknown_type_raises():
    with pytest.raises(InputError, match="return a Solution"):
        convert_solver_return(None)
