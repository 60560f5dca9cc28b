import dataclasses
import json
import math

import numpy as np
import pytest
from scipy import sparse

from svmqp import InputError, Problem, Solution, kernels
from svmqp.core.solution import SOLUTION_KEYS

X = np.array([[0.0, 1.0], [1.0, 0.0], [2.0, 2.0]])
PROBLEM = Problem.svc(X, [1, -1, 1])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"bias": 1}, "needs coef"),
        ({"coef": [1, "a", 0]}, "coef holds 'a' in row 1"),
        ({"coef": np.ones((2, 3))}, "flat list"),
        ({"coef": [1, 0, 0], "bias": None}, "bias must be one number"),
        ({"coef": [1, 0, 0], "bias": [1, 2]}, "bias must be one number"),
        ({"coef": [1, 0, 0], "converged": "yes"}, "true or false"),
        ({"coef": [1, 0, 0], "iterations": -1}, "must be an integer"),
        ({"coef": [1, 0, 0], "b": 0}, "unknown key 'b'"),
        ({"coef": [1, 0]}, "coef has 2 entries, but the problem has 3 rows"),
        ({"w": [1, 0], "values": [1]}, "values has 1 entries"),
        ({"w": [1]}, "X has 2 features"),
    ],
)
def test_solution_invalid_field_names_cause(fields, message):
    with pytest.raises(InputError, match=message):
        Solution.from_dict(fields).validate_shape(PROBLEM)


def test_validate_shape_w_requires_linear_kernel():
    with pytest.raises(InputError, match="give coef"):
        Solution(w=[1, 0]).validate_shape(PROBLEM.replace(kernel=kernels.RBF()))


def test_solution_round_trip_keeps_non_finite_values():
    fields = {"coef": [0.1, math.inf, 0.0], "bias": -math.inf, "converged": False, "iterations": 3}
    assert Solution.from_dict(json.loads(json.dumps(fields))).to_dict() == fields


def test_solution_accepts_sklearn_shapes():
    solution = Solution(w=sparse.csr_array([[1.0, 2.0]]), bias=np.array([3.0]))
    assert solution.decision_function(PROBLEM).tolist() == [5, 4, 9]


@pytest.mark.parametrize("kernel", [kernels.Linear(), kernels.RBF(0.3)])
@pytest.mark.parametrize("coef", [[0.5, 0, -2], [0, 0, 0]])
def test_decision_function_matches_formula(kernel, coef):
    Z = np.random.default_rng(0).normal(size=(70, 2))
    problem = PROBLEM.replace(kernel=kernel)
    solution = Solution(coef=coef, bias=0.25)
    expected = pytest.approx(kernel(Z, X) @ coef + 0.25)
    assert solution.decision_function(problem, Z) == expected
    assert solution.decision_function(problem, sparse.csr_array(Z)) == expected
    assert solution.decision_function(problem.to_precomputed(), kernel(Z, X)) == expected
    with pytest.raises(InputError, match="X has 1 features"):
        solution.decision_function(problem, Z[:, :1])


def test_solution_keys_cover_every_field():
    arrays = {name: [1.0] for name in ("coef", "w", "alpha", "alpha_hat", "values", "test_values")}
    solution = Solution(**arrays, objective=1, converged=True, iterations=1)

    assert tuple(solution.to_dict()) == SOLUTION_KEYS
    assert set(SOLUTION_KEYS) == {field.name for field in dataclasses.fields(Solution)}
