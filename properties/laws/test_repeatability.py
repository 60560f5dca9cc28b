"""The same problem gives the same answer twice, regardless of what was solved in between."""

import numpy as np

from properties.laws.assertions import expect_violation
from properties.laws.point import PrimalDualPoint
from properties.laws.problems import ALL_KINDS
from properties.laws.runner import define_law_per_method
from svmqp import smo
from tests.support.example_problems import make_example_problem


def assert_repeatable(problem, other_problem, solve):
    first = solve(problem)
    solve(other_problem)
    second = solve(problem)
    assert np.array_equal(first.coef, second.coef)
    assert first.b == second.b


@define_law_per_method(("c-svc", "nu-svr"))
def test_solution_is_independent_of_previous_solve(problem, solve, rng):
    use_same_shape = rng.integers(2)
    if use_same_shape:
        other_problem = problem.replace(y=problem.labels[::-1], weights=problem.weights[::-1])
    else:
        other_problem = make_example_problem(rng.choice(ALL_KINDS))
    assert_repeatable(problem, other_problem, solve)


def test_repeatability_rejects_implicit_warm_start():
    previous_solution = None

    def solve_from_previous_solution(problem):
        nonlocal previous_solution
        previous_solution = smo.solve(problem, tol=0.1, start=previous_solution)
        return PrimalDualPoint.from_solution(problem, previous_solution)

    problem = make_example_problem("c-svc")
    with expect_violation():
        assert_repeatable(problem, problem.replace(C=50), solve_from_previous_solution)
