import math

import pytest

from svmqp import InputError
from svmqp.core.options import validate_time_limit, validate_within


@pytest.mark.parametrize("within", [0, 1, -0.1, math.nan, "0.1", None])
def test_validate_within_outside_open_unit_interval_raises(within):
    with pytest.raises(InputError, match="within"):
        validate_within(within)


@pytest.mark.parametrize(("time_limit", "expected"), [(None, math.inf), (math.inf, math.inf), (2, 2.0)])
def test_validate_time_limit_returns_seconds(time_limit, expected):
    assert validate_time_limit(time_limit) == expected


@pytest.mark.parametrize("time_limit", [0, -1, math.nan, "5", True])
def test_validate_time_limit_invalid_raises(time_limit):
    with pytest.raises(InputError, match="time_limit"):
        validate_time_limit(time_limit)


def test_validate_time_limit_allow_zero_accepts_zero():
    assert validate_time_limit(0, allow_zero=True) == 0


def test_validate_time_limit_allow_zero_rejects_negative():
    with pytest.raises(InputError, match="at least 0"):
        validate_time_limit(-1, allow_zero=True)
