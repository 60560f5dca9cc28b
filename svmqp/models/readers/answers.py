"""A model that is given as numbers in memory: a Solution, a dict or a pair of arrays."""

from collections.abc import Mapping
from typing import Any

from svmqp.core.answers import parse_answer
from svmqp.core.decision_model import DecisionModel
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.coefficients import StoredAnswer
from svmqp.formats.models.export_fields import has_several_rows, is_export
from svmqp.formats.models.export_parser import parse_export


def read_answer_object(answer: Any) -> DecisionModel:
    """Return the model of an object for which `is_answer` is true."""
    if isinstance(answer, tuple | list) and len(answer) == 2 and has_several_rows(*answer):
        return parse_export({"coef_": answer[0], "intercept_": answer[1]})
    if not isinstance(answer, Mapping):
        return StoredAnswer.from_solution(parse_answer(answer))
    if is_export(answer):
        return parse_export(answer)
    fields = dict(answer)
    tolerance = SolverTolerance(promise=Promise(coef_step=fields.pop("coef_step", 0.0)))
    return StoredAnswer.from_solution(parse_answer(fields)).replace(tolerance=tolerance)
