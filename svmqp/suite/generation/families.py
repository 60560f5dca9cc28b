"""Families of problems, each derived from a problem that the solver has just solved correctly.

Theory relates the optima of the two problems, but comparing the two answers would add nothing. Each
answer is verified against its own proved optimum, which is the stricter test. A family only selects
the problems to try.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.core import Problem, Solution
from svmqp.suite.transforms import TRANSFORMS, Transform


@dataclass(frozen=True)
class DerivedFamily:
    """`derive` returns the problems to solve next, given the first problem and the solver's answer to it."""

    description: str
    applies: Callable[[Problem], bool]
    derive: Callable[[Problem, Solution | None, np.random.Generator], list[Problem]]


def _build_transform_family(transform: Transform) -> DerivedFamily:
    def derive_problem(
        problem: Problem, solution: Solution | None, rng: np.random.Generator
    ) -> list[Problem]:
        return [transform.apply(problem, rng).problem]

    return DerivedFamily(transform.description, transform.applies, derive_problem)


def _select_support_rows(
    problem: Problem, solution: Solution | None, rng: np.random.Generator
) -> list[Problem]:
    if solution is None or solution.coef is None:
        return []
    support_rows = np.flatnonzero(solution.coef)
    if not 1 < len(support_rows) < problem.n:
        return []
    try:
        return [problem.select_rows(support_rows)]
    except InputError:  # without a free bias, all support vectors may belong to one class
        return []


def _scale_up_C(problem: Problem, solution: Solution | None, rng: np.random.Generator) -> list[Problem]:
    return [problem.replace(C=problem.C * float(rng.choice([2, 8])))]


def _widen_tube(problem: Problem, solution: Solution | None, rng: np.random.Generator) -> list[Problem]:
    return [problem.replace(epsilon=problem.epsilon * 2)]


def _derive_similar_problems(
    problem: Problem, solution: Solution | None, rng: np.random.Generator
) -> list[Problem]:
    """Return problems that each differ from `problem` in one input, followed by `problem` itself.

    A solver whose cache key omits that input returns a stale result.
    """
    changes: list[dict[str, Any]] = [{name: value / 4} for name, value in problem.parameters.items()]
    kernel_document = problem.kernel.to_dict()
    if "gamma" in kernel_document:
        changes.append({"kernel": {**kernel_document, "gamma": kernel_document["gamma"] * 2}})
        for name in ("coef0", "degree"):
            if name in kernel_document:
                changes.append({"kernel": {**kernel_document, name: kernel_document[name] + 1}})
    if problem.is_classification or problem.is_regression:
        changes.append({"y": np.roll(problem.labels, 1), "weights": np.roll(problem.weights, 1)})
    if (problem.weights != 1).any():
        changes.append({"weights": problem.weights / 2})
    changes.append({"X": problem.X * 0.5})
    return [*(problem.replace(**change) for change in changes), problem]


# The keys are released ids. Their order determines the problems of a seed.
DERIVED_FAMILIES: dict[str, DerivedFamily] = {
    **{transform_id: _build_transform_family(transform) for transform_id, transform in TRANSFORMS.items()},
    "support-rows": DerivedFamily(
        description="Only the support vectors kept.",
        applies=lambda problem: "nu" not in problem.parameters,
        derive=_select_support_rows,
    ),
    "larger-c": DerivedFamily(
        description="A larger C.",
        applies=lambda problem: "C" in problem.parameters and not problem.is_hard,
        derive=_scale_up_C,
    ),
    "wider-tube": DerivedFamily(
        description="A larger ε.",
        applies=lambda problem: problem.epsilon > 0,
        derive=_widen_tube,
    ),
    "no-state": DerivedFamily(
        description="An answer is right whatever was solved before it.",
        applies=lambda problem: True,
        derive=_derive_similar_problems,
    ),
}
