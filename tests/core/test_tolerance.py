import json

import pytest

from svmqp import InputError
from svmqp.core.promise import FLOAT32_ROUNDOFF, FLOAT64_ROUNDOFF, Promise
from svmqp.core.tolerance import SolverTolerance


def test_from_arguments_normalizes_values():
    assert SolverTolerance.from_arguments(1, "Float32_Kernel") == SolverTolerance(1.0, "float32-kernel")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [((-1, "float64"), "tol"), ((0.1, "half"), "precision"), ((0.1, "float64", {}), "promise")],
)
def test_from_arguments_invalid_raises(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        SolverTolerance.from_arguments(*arguments)


def test_to_dict_round_trips_through_json():
    tolerance = SolverTolerance(0.1, "float32", Promise(stopping="gap", cap="300 passes", excess=2))

    assert SolverTolerance.from_dict(json.loads(json.dumps(tolerance.to_dict()))) == tolerance


def test_roundoffs_follow_precision():
    tolerance = SolverTolerance(precision="float32-kernel")

    assert tolerance.kernel_roundoff == FLOAT32_ROUNDOFF
    assert tolerance.output_roundoff == FLOAT64_ROUNDOFF
