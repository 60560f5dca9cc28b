"""The error for parameters that a model file omits, with the values that its coefficients suggest.

A suggested value is never used, because a wrong model can be the optimum of the problem that it suggests.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmqp.base.errors import InputError
from svmqp.core.decision_model import DecisionFunction
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.problem_options import format_option
from svmqp.models.bound_model import SubproblemSolution
from svmqp.models.subproblems import SubproblemBuilder
from svmqp.verification.parameter_estimates import compute_coef_per_weight, estimate_parameter

_MAX_INSPECTED_PARTS = 10
# Any C will do for assigning coefficients to rows, provided that no coefficient exceeds it.
_PLACEHOLDER_C = 1e300
_ADVICE_BY_PARAMETER = {
    "loss": "'squared' is the default of LinearSVC, 'linear' that of LinearSVR",
    "bias": "scikit-learn's linear models have 'penalised', or 'none' without an intercept",
}
# Coefficients within this relative distance of the largest count as equal to it.
_EQUAL_COEF_TOLERANCE = 1e-6
# Fewer coefficients than this may share the largest value without being at a bound.
_MIN_AT_BOUND_COUNT = 3
# The largest coefficients of two classes suggest class weights if their ratio is below this.
_MAX_UNEQUAL_BOUND_RATIO = 0.999
_MIN_SUGGESTION_ROUNDOFF = 1e-13
_MAX_SUGGESTION_DIGITS = 15


class _LargestCoef(NamedTuple):
    """The largest |coef| per unit of sample weight, and the number of rows that have it."""

    magnitude: float
    row_count: int


def require_parameters(
    model_name: str,
    omitted_parameters: Sequence[str],
    builder: SubproblemBuilder,
    functions: Sequence[DecisionFunction],
) -> None:
    """Raise InputError unless `builder` has every parameter of its formulation, and `omitted_parameters`."""
    formulation = FORMULATIONS[builder.parameters["formulation"]]
    required_names = (*formulation.parameters, *omitted_parameters)
    missing_names = [name for name in required_names if name not in builder.parameters]
    if not missing_names:
        return
    if "C" in missing_names:
        builder = dataclasses.replace(builder, parameters={**builder.parameters, "C": _PLACEHOLDER_C})
    parts = [builder.build_subproblem(function) for function in functions[:_MAX_INSPECTED_PARTS]]
    option_descriptions = []
    for name in missing_names:
        advice = _ADVICE_BY_PARAMETER.get(name) or _suggest_value(name, parts, missing_names)
        option_descriptions.append(f"{format_option(name)} [{advice}]" if advice else format_option(name))
    raise InputError(
        f"{model_name} does not record {' or '.join(missing_names)}, and svmqp does not guess; "
        f"give {' and '.join(option_descriptions)}"
    )


@np.errstate(all="ignore")
def _suggest_value(name: str, parts: list[SubproblemSolution], missing_names: list[str]) -> str:
    """Return advice on the value of C, epsilon or nu, or "" if the coefficients suggest none."""
    part = parts[0]
    if name == "C":
        part = max(parts, key=lambda part: _find_largest_coef(part, part.problem.y != 0))
    has_only_w = part.solution.coef is None
    if has_only_w and name == "epsilon":
        return "LIBLINEAR's default is 0.1, LinearSVR's 0"
    if has_only_w and len(missing_names) > 1:
        return ""
    value = _estimate_value(name, part, is_C_missing="C" in missing_names)
    if value is None:
        return ""
    if has_only_w or name == "epsilon" or part.problem.loss == "squared":
        return f"the coefficients suggest {name} = {value:.2g} approximately"
    if name == "C" and part.problem.is_classification and (advice := _suggest_class_weights(part)):
        return advice
    suggestion = f"the coefficients suggest {name} = {_format_suggestion(value, part)}"
    if _find_largest_coef(part).row_count >= _MIN_AT_BOUND_COUNT:
        return suggestion
    # No coefficient is shown to be at its bound, so the estimate is only a limit.
    if name == "C":
        return f"{suggestion} or more"
    if part.problem.is_classification or "C" in missing_names:
        return f"{suggestion} or less"
    return suggestion


def _estimate_value(name: str, part: SubproblemSolution, is_C_missing: bool) -> float | None:
    """Return the likeliest nonzero value of a parameter."""
    problem = part.problem
    if is_C_missing and name != "C" and part.solution.coef is not None:
        problem = problem.replace(C=_find_largest_coef(part).magnitude or 1.0)
    estimates = estimate_parameter(name, problem, part.solution, part.solution.decision_function(problem))
    return next((estimate for estimate in estimates if estimate), None)


def _suggest_class_weights(part: SubproblemSolution) -> str:
    """Return advice if the coefficients of the two classes have different bounds, and otherwise ""."""
    smaller, larger = sorted(_find_largest_coef(part, part.problem.y == sign) for sign in (-1, 1))
    are_unequal = 0 < smaller.magnitude < _MAX_UNEQUAL_BOUND_RATIO * larger.magnitude
    if not are_unequal or smaller.row_count < _MIN_AT_BOUND_COUNT:
        return ""
    return (
        f"the coefficients suggest C = {_format_suggestion(smaller.magnitude, part)} for one class and "
        f"C = {_format_suggestion(larger.magnitude, part)} for another, "
        f"so give {format_option('class_weight')} too"
    )


def _find_largest_coef(part: SubproblemSolution, row_mask: np.ndarray | None = None) -> _LargestCoef:
    if part.solution.coef is None:
        return _LargestCoef(0.0, 0)
    finite_coef = np.nan_to_num(part.solution.coef, posinf=0, neginf=0)
    magnitudes = compute_coef_per_weight(part.problem, finite_coef)
    if row_mask is not None:
        magnitudes = magnitudes[row_mask]
    largest = float(magnitudes.max(initial=0))
    return _LargestCoef(largest, int((magnitudes >= largest * (1 - _EQUAL_COEF_TOLERANCE)).sum()))


def _format_suggestion(value: float, part: SubproblemSolution) -> str:
    """Return `value` with the fewest digits that verification accepts for it, so that it can be typed in."""
    promise = part.tolerance.promise
    max_relative_error = max(promise.coef_roundoff + promise.parameter_roundoff, _MIN_SUGGESTION_ROUNDOFF)
    for digits in range(1, _MAX_SUGGESTION_DIGITS):
        rounded = float(f"{value:.{digits}g}")
        if abs(rounded - value) <= max_relative_error * value:
            return f"{rounded:.{_MAX_SUGGESTION_DIGITS}g}"
    return f"{value:.{_MAX_SUGGESTION_DIGITS}g}"
