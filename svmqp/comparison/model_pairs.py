"""Explain the difference between two models of a comparison, subproblem by subproblem."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmqp.comparison.differences import (
    SolutionDifference,
    classify_model_agreement,
    evaluate_solution,
    get_large_coef_difference,
    measure_difference,
)
from svmqp.core import Problem, Status
from svmqp.core.results.comparison import (
    DifferentProblems,
    DifferentSubproblems,
    DifferentTrainingRows,
    HarmlessDifference,
    ModelDifference,
    UnprovedDifference,
)
from svmqp.models.bound_model import BoundModel
from svmqp.models.bound_verification import ModelVerification

# A file may hold parameters and features in float32, so smaller relative differences do not count.
_FLOAT32_TOLERANCE = 1e-7
# These entries of a problem's summary are compared through the kernel, the weights and the features.
_IGNORED_SUMMARY_KEYS = ("name", "data_hash", "weighted")


@dataclass(frozen=True)
class ComparedModel:
    """A model of a comparison, with the result of verifying it."""

    name: str
    model: BoundModel
    verification: ModelVerification

    @property
    def has_passed(self) -> bool:
        return self.verification.report.status == Status.PASS


@dataclass(frozen=True)
class _SubproblemDifference:
    difference: SolutionDifference
    total_tol: float
    is_regression: bool

    @property
    def max_value_difference(self) -> float:
        """The largest difference of the decision values: infinity if a solution is not finite."""
        value_difference = self.difference.max_value_difference
        return math.inf if math.isnan(value_difference) else value_difference


@dataclass
class _ProblemDifferences:
    """The ways in which the problems of two models differ, over all their subproblems."""

    parameters: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    has_different_weights: bool = False
    has_different_features: bool = False

    def __bool__(self) -> bool:
        return bool(self.parameters) or self.has_different_weights or self.has_different_features

    def add_problems(self, first: Problem, second: Problem) -> None:
        second_parameters = _collect_parameters(second)
        for name, value in _collect_parameters(first).items():
            if name in second_parameters and not _are_parameters_equal(value, second_parameters[name]):
                self.parameters[name] = (value, second_parameters[name])
        if not np.allclose(first.weights, second.weights, rtol=_FLOAT32_TOLERANCE, atol=0):
            self.has_different_weights = True
        elif first.X.shape == second.X.shape:
            feature_difference = abs(first.X - second.X).max()
            self.has_different_features |= bool(feature_difference > _FLOAT32_TOLERANCE * abs(first.X).max())


@np.errstate(all="ignore")
def explain_model_difference(first: ComparedModel, second: ComparedModel) -> ModelDifference:
    """Return how the two models differ, and the reason."""
    names = (first.name, second.name)
    if _list_subproblem_names(first.model) != _list_subproblem_names(second.model):
        return DifferentSubproblems(names=names)

    problem_differences = _ProblemDifferences()
    subproblem_differences = []
    opposite_sign_rows: set[int] = set()
    for first_part, second_part in zip(first.model.parts, second.model.parts, strict=True):
        if first_part.problem.n != second_part.problem.n:
            return DifferentTrainingRows(names=names)
        problem_differences.add_problems(first_part.problem, second_part.problem)
        difference = measure_difference(
            evaluate_solution(first_part.problem, first_part.solution),
            evaluate_solution(second_part.problem, second_part.solution),
        )
        opposite_sign_rows.update(first_part.rows[difference.has_opposite_sign].tolist())
        total_tol = first_part.tolerance.tol + second_part.tolerance.tol
        subproblem_differences.append(
            _SubproblemDifference(difference, total_tol, first_part.problem.is_regression)
        )

    largest = max(subproblem_differences, key=lambda subproblem: subproblem.max_value_difference)
    label_difference_count = None if largest.is_regression else len(opposite_sign_rows)
    if problem_differences:
        return DifferentProblems(
            names=names,
            value_difference=largest.max_value_difference,
            label_difference_count=label_difference_count,
            different_parameters=problem_differences.parameters,
            has_different_weights=problem_differences.has_different_weights,
            has_different_features=problem_differences.has_different_features,
        )
    if not (first.has_passed and second.has_passed):
        return UnprovedDifference(
            names=names,
            value_difference=largest.max_value_difference,
            label_difference_count=label_difference_count,
            unproved_names=tuple(model.name for model in (first, second) if not model.has_passed),
        )
    return HarmlessDifference(
        names=names,
        value_difference=largest.max_value_difference,
        label_difference_count=label_difference_count,
        agreement=classify_model_agreement(largest.difference, largest.total_tol),
        bias_difference=largest.difference.bias_difference,
        coef_difference=get_large_coef_difference(largest.difference),
    )


def _list_subproblem_names(model: BoundModel) -> list[str]:
    return [subproblem.name for subproblem in model.parts]


def _collect_parameters(problem: Problem) -> dict[str, Any]:
    parameters = {
        **problem.to_summary_dict(),
        **problem.kernel.to_dict(),
        "kernel": problem.kernel.name,
        "loss": problem.loss,
        "bias": problem.bias,
    }
    return {name: value for name, value in parameters.items() if name not in _IGNORED_SUMMARY_KEYS}


def _are_parameters_equal(first: Any, second: Any) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=_FLOAT32_TOLERANCE)
    return first == second
