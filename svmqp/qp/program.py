"""A quadratic program with named variables and constraints."""

# Without this import, `dataclass` would evaluate the fields' annotations, and so import cvxpy.
from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from svmqp.qp.feature_space import FeatureSpace
from svmqp.qp.lazy_cvxpy import cp
from svmqp.qp.statement import format_statement

type CvxpyValue = Any  # an array or a number


class ProgramAnswer(NamedTuple):
    """f(x) = Σ coef[i] K(x_i, x) + b over the program's rows, with ρ or ε if the program optimizes them."""

    coef: CvxpyValue
    b: CvxpyValue
    rho: CvxpyValue = 0.0
    epsilon: CvxpyValue = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """The primal or the dual of a problem. It prints in mathematical notation.

    Attributes
    ----------
    space : FeatureSpace
        The rows of positive weight, `space.rows`, and their features, `space.Phi`.
    objective : cvxpy.Minimize or cvxpy.Maximize
        The objective.
    constraints : dict
        The cvxpy constraints, by name.
    read_answer : callable
        Returns the raw values of a solved program as a `ProgramAnswer`.
    """

    space: FeatureSpace
    objective: cp.Minimize | cp.Maximize
    constraints: dict[str, cp.Constraint]
    read_answer: Callable[[], ProgramAnswer]

    @cached_property
    def problem(self) -> cp.Problem:
        """The cvxpy problem."""
        return cp.Problem(self.objective, list(self.constraints.values()))

    @cached_property
    def variables(self) -> dict[str, cp.Variable]:
        """The cvxpy variables, by name."""
        return {variable.name(): variable for variable in self.problem.variables()}

    @property
    def is_dual(self) -> bool:
        return isinstance(self.objective, cp.Maximize)

    def __repr__(self) -> str:
        return format_statement(self.space.problem, self.constraints, is_dual=self.is_dual)
