import pytest

from svmqp import LimitError
from svmqp.base import limits


def test_enforce_limit_is_inclusive_and_includes_advice():
    limits.enforce_limit("rows", 1000, 1000)
    with pytest.raises(LimitError, match="rows: 1,001 exceeds the limit of 1,000; use fewer"):
        limits.enforce_limit("rows", 1001, 1000, "use fewer")
