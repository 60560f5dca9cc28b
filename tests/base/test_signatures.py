from typing import TYPE_CHECKING

import pytest

from svmqp.base.signatures import get_signature

if TYPE_CHECKING:
    from svmqp import Problem


def solve(problem: Problem, tol: float = 1e-3) -> Problem:
    return problem


class AnnotatedSolver:
    def __init__(self, problem: Problem, tol: float = 1e-3):
        self.problem = problem


@pytest.mark.parametrize("function", [solve, AnnotatedSolver])
def test_get_signature_with_undefined_annotation_lists_parameters(function):
    parameters = get_signature(function).parameters

    assert list(parameters) == ["problem", "tol"]
    assert parameters["tol"].default == 1e-3
