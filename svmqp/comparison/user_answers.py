"""Read the answers and models that a user adds to a crosscheck."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from svmqp.base.errors import InputError
from svmqp.base.inputs import validate_keys
from svmqp.comparison.methods import METHOD_NAMES
from svmqp.core import Problem, Solution, Status
from svmqp.core.answers import is_answer, parse_answer
from svmqp.core.options import validate_within
from svmqp.core.tolerance import SolverTolerance
from svmqp.models.loading import load_and_bind
from svmqp.models.quantisation import validate_quantisation
from svmqp.render.messages import binding as _binding_messages  # noqa: F401  (registers the sentences)
from svmqp.render.messages.findings import format_message
from svmqp.verification.thresholds import DEFAULT_WITHIN

_OPTION_NAMES = ("tol", "precision", "promise", "coef_step", "within")


@dataclass(frozen=True)
class UserAnswer:
    """An answer, with the arguments for verifying it."""

    name: str
    solution: Solution
    tolerance: SolverTolerance
    within: float


def read_user_answers(problem: Problem, answers: Any, options: Mapping[str, Any]) -> list[UserAnswer]:
    """Return the `answers` of `crosscheck`. Its `options` override the tolerance that a model states."""
    validate_keys("crosscheck's options", options, _OPTION_NAMES)
    if not answers and options:
        raise InputError(f"{', '.join(options)} would apply only to your own answers, and none was given")
    if answers is None:
        return []
    if not isinstance(answers, Mapping) or any(name in answers for name in METHOD_NAMES):
        raise InputError(
            'answers must map a name to each answer, as in {"mine": Solution(coef=...)}, '
            f"and the names {', '.join(METHOD_NAMES)} are reserved"
        )
    within = validate_within(options.get("within", DEFAULT_WITHIN))
    user_answers = []
    for name, answer in answers.items():
        try:
            solution, tolerance = _read_answer(problem, answer)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        tolerance = SolverTolerance.from_arguments(
            options.get("tol", tolerance.tol),
            options.get("precision", tolerance.precision),
            options.get("promise", tolerance.promise),
        )
        if "coef_step" in options:
            tolerance = tolerance.replace(promise=tolerance.promise.replace(coef_step=options["coef_step"]))
            validate_quantisation(solution, problem, tolerance.promise)
        user_answers.append(UserAnswer(str(name), solution, tolerance, within))
    return user_answers


def _read_answer(problem: Problem, answer: Any) -> tuple[Solution, SolverTolerance]:
    """Return the solution that an answer or a model holds, and the tolerance that it states."""
    if is_answer(answer):
        solution = parse_answer(answer)
        solution.validate_shape(problem)
        return solution, SolverTolerance()
    model = load_and_bind(answer, problem)
    failures = [result for result in model.binding_checks if result.status == Status.FAIL]
    if not failures and len(model.parts) == 1:
        subproblem = model.parts[0]
        if subproblem.problem.data_hash == problem.data_hash:
            return subproblem.solution, subproblem.tolerance
    raise InputError(
        " ".join(["this is not a model of this problem; use verify_model.", *map(format_message, failures)])
    )
