"""Exact optima and witnesses of infeasibility."""

from fractions import Fraction

import numpy as np
import pytest

import svmqp
from svmqp import InputError, Problem, SolverError, kernels
from svmqp.core.results.reference import InfeasibilityCause

METHODS = ["primal", "dual", "smo"]
XOR_ROWS = [[-1, -1], [1, 1], [-1, 1], [1, -1]]
XOR_LABELS = [-1, -1, 1, 1]
HALF = Fraction(1, 2)


@pytest.mark.parametrize("C", [1e6, np.inf])
@pytest.mark.parametrize("method", METHODS)
class TestTextbookExamples:
    """The first two are example 7.1's data and exercise 7.2 of Li Hang's Statistical Learning Methods."""

    def test_exact_three_points_matches_textbook(self, method, C):
        exact = svmqp.solve(Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=C), method).exact

        assert exact.alpha == (Fraction(1, 4), 0, Fraction(1, 4))
        assert exact.w == (HALF, HALF)
        assert exact.bias == -2
        assert exact.objective == Fraction(1, 4)

    def test_exact_five_points_matches_textbook(self, method, C):
        problem = Problem.svc([[1, 2], [2, 3], [3, 3], [2, 1], [3, 2]], [1, 1, 1, -1, -1], C=C)

        exact = svmqp.solve(problem, method).exact

        assert exact.alpha == (HALF, 0, 2, 0, Fraction(5, 2))
        assert exact.w == (-1, 2)
        assert exact.bias == -2

    def test_exact_xor_with_quadratic_kernel_matches_textbook(self, method, C):
        problem = Problem.svc(XOR_ROWS, XOR_LABELS, C=C, kernel=kernels.Polynomial(degree=2, coef0=1))

        exact = svmqp.solve(problem, method).exact

        assert exact.alpha == (Fraction(1, 8),) * 4
        assert exact.bias == 0
        assert exact.objective == Fraction(1, 4)


def test_solve_zero_gap_gives_single_fraction():
    optimum = svmqp.solve(Problem.svr([[0], [3]], [0, 2], C=10, epsilon=0.5), gap=0)

    assert optimum.bracket == (Fraction(1, 18), Fraction(1, 18))
    assert optimum.exact.alpha == (Fraction(1, 9), 0)
    assert optimum.exact.alpha_hat == (0, Fraction(1, 9))


def test_exact_nu_svc_is_divided_by_rho():
    exact = svmqp.solve(Problem.nu_svc([[0], [3]], [-1, 1], nu=0.5)).exact

    assert exact.w == (Fraction(2, 3),)
    assert exact.bias == -1
    assert exact.objective == Fraction(-9, 8)


def test_exact_irrational_kernel_raises():
    optimum = svmqp.solve(Problem.svc(XOR_ROWS, XOR_LABELS, kernel=kernels.RBF(1)))

    with pytest.raises(InputError, match="irrational"):
        _ = optimum.exact


@pytest.mark.parametrize("method", METHODS)
def test_solve_xor_with_linear_kernel_is_infeasible_with_common_hull_point(method):
    optimum = svmqp.solve(Problem.svc(XOR_ROWS, XOR_LABELS, C=np.inf), method)

    assert optimum.status == "infeasible"
    assert optimum.solution is None
    assert optimum.lower == np.inf
    assert optimum.witness.cause is InfeasibilityCause.NOT_SEPARABLE
    assert optimum.witness.point == (0, 0)
    assert optimum.witness.ray == (-HALF, -HALF, HALF, HALF)
    with pytest.raises(SolverError, match="hulls intersect on rows 0, 1, 2, 3"):
        optimum.predict()


def test_solve_classes_on_one_side_of_origin_without_bias_is_infeasible():
    optimum = svmqp.solve(Problem.svc([[1], [2]], [-1, 1], C=np.inf, bias="none"))

    assert optimum.witness.cause is InfeasibilityCause.NOT_SEPARABLE_WITHOUT_BIAS
    assert optimum.witness.point is None
    assert "through the origin separates rows 0, 1" in optimum.reason


def test_solve_margin_below_rounding_error_is_feasible():
    optimum = svmqp.solve(Problem.svc([[0, 0], [2, 0], [1, 2.0**-60]], [-1, -1, 1], C=np.inf))

    assert optimum.exact.objective == 2**121


def solve_hard_tube(epsilon):
    """Solve a regression whose smallest uniform error is 0.5."""
    return svmqp.solve(Problem.svr([[0], [1], [2]], [0, 1, 0], C=np.inf, epsilon=epsilon))


def test_solve_hard_tube_at_minimum_width_is_optimal():
    assert solve_hard_tube(0.5).status == "optimal"


def test_solve_hard_tube_one_ulp_narrower_is_infeasible():
    optimum = solve_hard_tube(np.nextafter(0.5, 0))

    assert optimum.witness.cause is InfeasibilityCause.TUBE_TOO_NARROW
    assert optimum.witness.min_epsilon == 0.5
    assert "at least 0.5" in optimum.reason


def test_solve_conflicting_duplicates_with_irrational_kernel_is_infeasible():
    optimum = svmqp.solve(Problem.svc([[0.0], [1.0], [-0.0]], [1, 1, -1], C=np.inf, kernel=kernels.RBF(1)))

    assert optimum.witness.ray == (1, 0, -1)
    assert optimum.witness.rows == [0, 2]
