"""The conversion of an answer, in any accepted form, to a `Solution`."""

import math
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, format_value, to_dense
from svmqp.core.solution import Solution

_NUMERIC_KEYS = ("coef", "w", "bias", "alpha", "alpha_hat", "values", "objective")
# The keys of a solver's reply that are fields of its answer.
ANSWER_KEYS = (*_NUMERIC_KEYS, "converged", "iterations")

# JSON has no non-finite numbers. These are the lowercase forms in which JavaScript, R and others write them.
_NON_FINITE_NUMBERS = {
    "none": math.nan,
    "na": math.nan,
    "nan": math.nan,
    "inf": math.inf,
    "+inf": math.inf,
    "-inf": -math.inf,
    "infinity": math.inf,
    "+infinity": math.inf,
    "-infinity": -math.inf,
}


class MissingBiasError(InputError):
    """An answer has no bias, and its source requires one."""


@runtime_checkable
class OptimumLike(Protocol):
    """The members of `svmqp.Optimum` that `parse_answer` reads. That class is defined in a higher layer."""

    @property
    def status(self) -> str: ...

    @property
    def reason(self) -> str: ...

    @property
    def solution(self) -> Solution | None: ...

    @property
    def values(self) -> FloatArray: ...

    def decision_function(self, X: Any = None) -> FloatArray: ...


def is_answer(value: object) -> bool:
    """Return whether `value` has one of the types that `parse_answer` reads."""
    return isinstance(value, Solution | Mapping | tuple | list | OptimumLike)


def parse_answer(
    answer: object, *, X_test: Any = None, require_bias: bool = False, strict_numbers: bool = False
) -> Solution:
    """Return `answer` as a Solution. Raise InputError if it is malformed.

    Parameters
    ----------
    answer : Solution, mapping, (w, b) or Optimum
        The keys of a mapping are the fields of `Solution`; "b" is accepted for "bias".
    X_test : array-like, optional
        The test rows. They are used only for an Optimum that has to be given as decision values.
    require_bias : bool
        Whether a mapping without a bias raises `MissingBiasError`. Otherwise the bias defaults to 0.
    strict_numbers : bool
        Whether the values of a mapping follow the solver protocol: see `parse_numbers`. A null field is
        then absent, except that a null bias beside coef or w is NaN.
    """
    if isinstance(answer, Solution):
        return answer
    if isinstance(answer, Mapping):
        return _parse_mapping(answer, require_bias, strict_numbers)
    if isinstance(answer, tuple | list) and len(answer) == 2 and np.ndim(answer[0]):
        return Solution(w=answer[0], bias=answer[1])
    if isinstance(answer, OptimumLike):
        return _extract_solution(answer, X_test)
    raise InputError(
        f"solution must be Solution(coef=..., bias=...) or (w, b), not {format_value(answer)}; "
        "for a fitted estimator or a model file use verify_model"
    )


def convert_solver_return(returned: object) -> dict[str, Any]:
    """Return the protocol reply that is equivalent to the return value of a solver function.

    A pair means (coef, bias) here, as the protocol documents, whereas `parse_answer` reads it as (w, b).
    Arrays become lists, and keys that are not fields of an answer are preserved.
    """
    if getattr(returned, "status", None) == "infeasible":  # an Optimum from svmqp.solve
        return {"refused": "the problem is infeasible"}
    solution = getattr(returned, "solution", None)
    if isinstance(solution, Solution):
        return solution.to_dict()
    if isinstance(returned, Solution):
        return returned.to_dict()
    if isinstance(returned, tuple | list) and len(returned) == 2:
        returned = {"coef": returned[0], "bias": returned[1]}
    if not isinstance(returned, Mapping):
        raise InputError(
            f"the return value is {format_value(returned)}; "
            "return a Solution, a dict, (coef, bias) or a fitted model"
        )
    return {key: _convert_array_to_list(value) for key, value in returned.items()}


def parse_numbers(name: str, value: Any) -> list[float]:
    """Return the protocol field `name` as a flat list of numbers.

    The field may be a number, a list, or a matrix with one row or one column. null and strings such as "NA"
    and "Infinity" are non-finite numbers. Other strings and booleans raise InputError, although numpy would
    convert them.
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        value = [value]
    if len(value) == 1 and isinstance(value[0], list):  # a matrix with one row
        value = value[0]
    # The type test avoids a function call for each of many floats.
    return [
        item if type(item) is float else _parse_number(name, index, item) for index, item in enumerate(value)
    ]


def _parse_mapping(answer: Mapping[str, Any], require_bias: bool, strict_numbers: bool) -> Solution:
    fields = {"bias" if key == "b" else key: value for key, value in answer.items()}
    if strict_numbers:
        fields = _parse_protocol_fields(fields)
    solution = Solution.from_dict(fields)
    if require_bias and "bias" not in fields:
        raise MissingBiasError("the answer lacks the key bias")
    return solution


def _parse_protocol_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    has_function = fields.get("coef") is not None or fields.get("w") is not None
    parsed_fields = {}
    for key, value in fields.items():
        # JavaScript writes NaN as null, so a null bias must not default to 0.
        if value is None and not (key == "bias" and has_function):
            continue
        if key in _NUMERIC_KEYS:
            value = parse_numbers(key, value)
        parsed_fields[key] = value
    return parsed_fields


def _parse_number(name: str, index: int, item: Any) -> Any:
    if isinstance(item, list) and len(item) == 1:  # a row of a matrix with one column
        item = item[0]
    if isinstance(item, int | float | np.integer | np.floating) and not isinstance(item, bool):
        return item
    if isinstance(item, str | None) and str(item).lower() in _NON_FINITE_NUMBERS:
        return _NON_FINITE_NUMBERS[str(item).lower()]
    raise InputError(f"{name} holds {format_value(item)} at position {index}; it must hold numbers")


def _extract_solution(optimum: OptimumLike, X_test: Any) -> Solution:
    solution = optimum.solution
    if solution is None:
        raise InputError(f"the Optimum has no solution to verify: {optimum.reason}")
    if optimum.status != "optimal" or solution.converged:
        return solution
    # The multipliers cancel so strongly that their float64 values do not reproduce the optimum's f.
    if X_test is None:
        return Solution(values=optimum.values)
    return Solution(values=optimum.values, test_values=optimum.decision_function(X_test))


def _convert_array_to_list(value: Any) -> Any:
    """Convert an array, a sparse matrix, a tensor or a series to a list; return other values unchanged."""
    value = to_dense(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return value
