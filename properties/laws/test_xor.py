"""XOR is infeasible for the linear kernel, and (1 + x·z)² solves it with every α = 1/8 and f = −x₁x₂."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmqp
from properties.laws.assertions import expect_violation
from properties.laws.methods import METHODS, solve_by_smo
from svmqp import Problem, SolverError, kernels, qp, smo

LINEAR_XOR = Problem.svc([[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1], C="inf")
QUADRATIC_XOR = LINEAR_XOR.replace(kernel=kernels.Polynomial(coef0=1, degree=2))


def assert_xor_optimum(point, x):
    assert point.alpha == pytest.approx(np.full(4, 1 / 8))
    assert point.solution.decision_function(QUADRATIC_XOR, [x])[0] == pytest.approx(-x[0] * x[1], abs=1e-6)


def test_linear_xor_is_proved_infeasible():
    assert svmqp.solve(LINEAR_XOR).status == "infeasible"


def test_linear_xor_does_not_converge_in_smo():
    assert not smo.solve(LINEAR_XOR, max_iter=1000).converged


@pytest.mark.parametrize("solve", [qp.solve_primal, qp.solve_dual])
def test_linear_xor_raises_in_qp_solver(solve):
    with pytest.raises(SolverError, match="infeasible"):
        solve(LINEAR_XOR)


@pytest.mark.parametrize("method", METHODS)
@given(x=st.tuples(st.floats(-3, 3), st.floats(-3, 3)))
def test_quadratic_xor_has_known_optimum(method, x):
    assert_xor_optimum(METHODS[method](QUADRATIC_XOR), x)


def test_xor_optimum_rejects_soft_margin():
    point = solve_by_smo(QUADRATIC_XOR.replace(C=0.1))
    with expect_violation():
        assert_xor_optimum(point, (1, 1))
