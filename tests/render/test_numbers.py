from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmqp.base.progress import Progress
from svmqp.render import numbers
from svmqp.render.messages.progress import format_progress


@settings(max_examples=300)
@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 17))
def test_format_interval_rounds_outward(value, digits):
    lower, upper = map(Decimal, numbers.format_interval(value, value, digits).strip("[]").split(", "))
    assert lower <= Decimal(value) <= upper
    assert upper - lower <= abs(Decimal(value)) * Decimal(10) ** (1 - digits)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1200.0, "1200"),
        (0.00123456, "0.00123"),
        (1.5e-9, "1.5e-9"),
        (2e20, "2e20"),
        (-0.0, "0"),
        (45000, "45,000"),
        ("nan", "nan"),
    ],
)
def test_format_number_matches_expected_text(value, text):
    assert numbers.format_number(value) == text


@pytest.mark.parametrize(
    ("value", "other", "expected"), [(0.123456, 0.5, "0.123"), (1.00001, 1.00002, "1.00001"), (2.0, 2.0, "2")]
)
def test_format_distinct_adds_only_needed_digits(value, other, expected):
    assert numbers.format_distinct(value, other) == expected


@pytest.mark.parametrize(
    ("progress", "expected"),
    [
        (Progress("proof", None, None, {}), "proof"),
        (Progress("rows", 1200, 5000, {}), "rows: 1,200 of 5,000"),
        (Progress("SMO steps", 300, None, {"violation": 0.03125}), "SMO steps: 300, violation 0.031"),
    ],
)
def test_format_progress_lists_known_values(progress, expected):
    assert format_progress(progress) == expected
