"""The validation of a program's or a function's reply, and its conversion to a `SolverResult`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.core import Problem, Solution, problem_document
from svmqp.core.answers import ANSWER_KEYS, parse_answer, parse_numbers
from svmqp.core.multiclass import BinarySubproblem
from svmqp.core.tolerance import SolverTolerance
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import (
    MAX_MESSAGE_CHARACTERS,
    ModelFault,
    ResultKind,
    SolverPredictions,
    SolverResult,
)
from svmqp.harness.signs import convert_labels_to_signs, negate_solution
from svmqp.models.bound_model import SubproblemSolution
from svmqp.models.matching import assign_coefficients_to_rows
from svmqp.render.messages import harness as messages

type Reply = Mapping[str, Any]

_REPLY_KEYS = (*ANSWER_KEYS, "refused", "support_vectors", "labels", "point_values", "point_labels", "parts")


def parse_reply(
    reply: Reply, problem: Problem, fit_options: FitOptions, capabilities: SolverCapabilities
) -> SolverResult:
    """Return the result that `reply` describes. Raise InputError if it is malformed."""
    if reply.get("refused") is not None:
        return SolverResult(ResultKind.REFUSED, str(reply["refused"])[:MAX_MESSAGE_CHARACTERS])
    result = SolverResult(ResultKind.ANSWER, tolerance=capabilities.tolerance, scheme=capabilities.scheme)
    unknown_keys = [key for key in reply if key not in _REPLY_KEYS]
    if unknown_keys:
        result = result.replace(conventions=(messages.format_unchecked_keys(unknown_keys),))

    is_multiclass = fit_options.classes is not None
    if is_multiclass:
        if reply.get("parts") is not None:
            result = _add_subproblem_solutions(result, reply["parts"], problem, fit_options)
    elif _has_any_key(reply, "coef", "w", "values"):
        result = result.replace(solution=_parse_solution(reply, problem, result.tolerance))
    elif problem.is_regression or "labels" not in reply:
        raise InputError(
            f"it needs the key coef, w, values or refused, and has the keys {format_value(list(reply))}"
        )

    points = fit_options.get_points(problem)
    if result.solution is not None and points is None:
        # "labels" is then not read, because an older program may use that key for something else.
        return result
    return result.replace(predictions=_parse_predictions(reply, problem, points, is_multiclass))


def _has_any_key(reply: Reply, *keys: str) -> bool:
    """Return whether one of `keys` has a value other than null."""
    return any(reply.get(key) is not None for key in keys)


def _parse_solution(reply: Reply, problem: Problem, tolerance: SolverTolerance) -> Solution:
    fields = {key: reply[key] for key in ANSWER_KEYS if key in reply}
    if _has_any_key(reply, "coef") and isinstance(reply.get("support_vectors"), list | Mapping):
        fields["coef"] = _parse_support_vector_coef(reply, problem, tolerance)
    require_bias = _has_any_key(reply, "coef", "w") and problem.bias != "none"
    solution = parse_answer(fields, require_bias=require_bias, strict_numbers=True)
    solution.validate_shape(problem)
    return solution


def _parse_support_vector_coef(reply: Reply, problem: Problem, tolerance: SolverTolerance) -> Any:
    """Return one coefficient for each row of X, from a reply that has coef and support_vectors."""
    coef = parse_numbers("coef", reply["coef"])
    vectors = problem_document.deserialize_matrix(reply["support_vectors"])
    if len(coef) == problem.n and np.shape(vectors) != problem.X.shape:
        # coef already covers every row, so support_vectors is only extra information, such as row indices.
        return coef
    roundoff = max(tolerance.promise.coef_roundoff, tolerance.output_roundoff)
    return assign_coefficients_to_rows(vectors, inputs.to_float_array("coef", coef), problem, roundoff)


def _parse_predictions(
    reply: Reply, problem: Problem, points: Matrix | None, is_multiclass: bool
) -> SolverPredictions:
    def parse_labels(key: str, length: int) -> FloatArray | None:
        labels = _parse_optional_vector(reply, key, length)
        if labels is None or is_multiclass:
            return labels
        return convert_labels_to_signs(labels, problem)

    predictions = SolverPredictions(labels=parse_labels("labels", problem.n))
    if points is not None:
        if not _has_any_key(reply, "point_values", "point_labels"):
            raise InputError(
                "the problem has points, so the reply needs the key point_values or point_labels"
            )
        predictions = predictions._replace(
            point_values=_parse_optional_vector(reply, "point_values", points.shape[0]),
            point_labels=parse_labels("point_labels", points.shape[0]),
        )
    if is_multiclass and predictions.labels is None:
        raise InputError("the problem has classes, so the reply needs the key labels")
    return predictions


def _parse_optional_vector(reply: Reply, key: str, length: int) -> FloatArray | None:
    if reply.get(key) is None:
        return None
    numbers = parse_numbers(key, reply[key])
    if len(numbers) != length:
        raise InputError(f"{key} has {len(numbers)} entries, and needs {length}")
    return inputs.to_float_array(key, numbers)


def _add_subproblem_solutions(
    result: SolverResult, part_replies: Any, problem: Problem, fit_options: FitOptions
) -> SolverResult:
    """Return `result` with the answer to each binary problem of a multiclass fit.

    Each of `part_replies` is a binary reply on all rows of X. Its key "positive" is the class that f > 0
    means.
    """
    if not isinstance(part_replies, list) or not all(isinstance(part, Mapping) for part in part_replies):
        raise InputError(f"parts must be a list of objects, not {format_value(part_replies)}")
    classes = sorted(set(fit_options.classes))
    parts = []
    faults = []
    for subproblem in fit_options.split_classes(problem, result.scheme):
        part_reply, is_reversed = _find_part_reply(part_replies, subproblem, classes)
        padded_problem = _pad_subproblem(subproblem, problem, is_reversed)
        padded_solution = _parse_solution(part_reply, padded_problem, result.tolerance)
        if padded_solution.coef is not None:
            foreign_rows = np.setdiff1d(np.flatnonzero(padded_solution.coef), subproblem.rows)
            if len(foreign_rows):
                message = messages.format_foreign_support_vector(subproblem.name, foreign_rows[0])
                faults.append(ModelFault("support", message))
        solution = _select_solution_rows(padded_solution, subproblem.rows)
        if is_reversed:
            solution = negate_solution(solution)
        parts.append(
            SubproblemSolution(
                name=subproblem.name,
                problem=subproblem.problem,
                rows=subproblem.rows,
                positive=subproblem.positive,
                negative=subproblem.negative,
                solution=solution,
                tolerance=result.tolerance,
            )
        )
    return result.replace(parts=tuple(parts), faults=tuple(faults))


def _find_part_reply(
    part_replies: list[Reply], subproblem: BinarySubproblem, classes: list[int]
) -> tuple[Reply, bool]:
    """Return the reply for `subproblem`, and whether its f > 0 means the subproblem's negative class."""
    # In one-vs-rest the negative class is None.
    expected_pair = [
        None if index is None else classes[index] for index in (subproblem.positive, subproblem.negative)
    ]
    for part_reply in part_replies:
        pair = [part_reply.get("positive"), part_reply.get("negative")]
        if pair in (expected_pair, expected_pair[::-1]):
            return part_reply, pair != expected_pair
    raise InputError(
        f"parts has no entry for {subproblem.name}; each entry needs the key positive, "
        "and in one-vs-one also negative"
    )


def _pad_subproblem(subproblem: BinarySubproblem, problem: Problem, is_reversed: bool) -> Problem:
    """Return `subproblem` on all rows of `problem`, with the signs that the solver's reply uses."""
    y = np.ones(problem.n)
    y[subproblem.rows] = -subproblem.problem.y if is_reversed else subproblem.problem.y
    # A weight of 0 keeps a support vector from being matched with an equal row of another class.
    weights = problem.weights * np.isin(np.arange(problem.n), subproblem.rows)
    return problem.replace(y=y, weights=weights)


def _select_solution_rows(solution: Solution, rows: np.ndarray) -> Solution:
    """Return the decision function of `solution` on `rows`, without its multipliers and objective."""
    arrays = {"coef": solution.coef, "values": solution.values}
    selected_arrays: dict[str, Any] = {
        name: array[rows] for name, array in arrays.items() if array is not None
    }
    return Solution(**selected_arrays, w=solution.w, bias=solution.bias, converged=solution.converged)
