"""The construction of the binary problem, and of its solution, for each decision function of a model."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Solution
from svmqp.core.decision_model import DecisionFunction
from svmqp.core.multiclass import BinarySubproblem, build_subproblem, find_zero_weight_classes
from svmqp.core.tolerance import SolverTolerance
from svmqp.core.training_data import TrainingData
from svmqp.models.bound_model import SubproblemSolution
from svmqp.models.matching import VectorMatches
from svmqp.models.quantisation import validate_quantisation


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class SubproblemBuilder:
    """What the subproblems of one model share. A function's classes must be numbered as in `training`.

    Attributes
    ----------
    parameters : mapping
        The keyword arguments of `Problem`, except for the data.
    matches : VectorMatches or None
        The rows of the model's vectors; None if it has no vectors.
    solution : Solution or None
        The solution of the only subproblem, if the model was given as one. It is used unchanged.
    """

    training: TrainingData
    parameters: Mapping[str, Any]
    class_weights: FloatArray | None
    tolerance: SolverTolerance
    matches: VectorMatches | None = None
    solution: Solution | None = None

    def get_scheme(self, functions: Sequence[DecisionFunction]) -> str:
        if len(self.training.classes) <= 2:
            return "single"
        if functions[0].negative is None:
            return "ovr"
        return "ovo"

    def find_verifiable_functions(self, functions: Sequence[DecisionFunction]) -> list[int]:
        """Return the indices of all functions but those of a pair with a class of weight 0."""
        all_indices = list(range(len(functions)))
        if self.get_scheme(functions) != "ovo":
            return all_indices
        zero_weight_classes = find_zero_weight_classes(self.training, self.class_weights)
        if len(self.training.classes) - len(zero_weight_classes) < 2:
            # No pair would remain. `Problem` then rejects the first one, and names the class.
            return all_indices
        return [
            index
            for index, function in enumerate(functions)
            if zero_weight_classes.isdisjoint((function.positive, function.negative))
        ]

    def build_subproblem(self, function: DecisionFunction) -> SubproblemSolution:
        positive = function.positive
        negative = function.negative
        if get_function_sign(function) < 0:
            positive, negative = negative, positive
        subproblem = build_subproblem(self.training, self.parameters, positive, negative, self.class_weights)
        solution, foreign_class_rows = self._build_solution(function, subproblem)
        solution.validate_shape(subproblem.problem)
        validate_quantisation(solution, subproblem.problem, self.tolerance.promise)
        return SubproblemSolution(
            name=subproblem.name,
            problem=subproblem.problem,
            rows=subproblem.rows,
            positive=positive,
            negative=negative,
            solution=solution,
            tolerance=self.tolerance,
            X=self.training.X,
            X_test=self.training.X_test,
            foreign_class_rows=foreign_class_rows,
            precise_function=_orient_precise_function(function),
        )

    def _build_solution(
        self, function: DecisionFunction, subproblem: BinarySubproblem
    ) -> tuple[Solution, tuple[int, ...]]:
        """Return the solution, and the rows of support vectors that are not in the subproblem."""
        if self.solution is not None:
            return self.solution, ()
        sign = get_function_sign(function)
        w = None if function.w is None else sign * function.w
        coef = None
        foreign_class_rows: tuple[int, ...] = ()
        if function.coef is not None and self.matches is not None:
            coef, foreign_class_rows = self.matches.assign_coefficients(
                function.vector_indices, sign * function.coef, subproblem.problem, subproblem.rows
            )
        solution = Solution(coef=coef, w=w, bias=sign * function.bias, converged=function.converged)
        return solution, foreign_class_rows


def _orient_precise_function(function: DecisionFunction) -> Callable[[Matrix], FloatArray] | None:
    """Return the function's `precise_function` with the sign of `Problem`."""
    precise_function = function.precise_function
    if precise_function is None or get_function_sign(function) > 0:
        return precise_function
    return lambda X: -precise_function(X)


def get_function_sign(function: DecisionFunction) -> int:
    """Return −1 if f > 0 means the smaller label of a pair, which is the opposite of `Problem`; else 1."""
    if function.positive is None or function.negative is None or function.positive > function.negative:
        return 1
    return -1
