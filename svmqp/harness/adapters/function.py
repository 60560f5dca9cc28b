"""The adapter of a Python function that takes a Problem."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.signatures import get_signature
from svmqp.core import Problem
from svmqp.core.answers import convert_solver_return
from svmqp.harness.adapters.model_evaluator import ModelEvaluator
from svmqp.harness.capabilities import CAPABILITIES_ATTRIBUTE, SolverCapabilities
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.replies import parse_reply
from svmqp.harness.results import RefusalError, ResultKind, SolverResult
from svmqp.render.messages.harness import format_malformed_answer


class FunctionAdapter:
    """Calls a function with a Problem, and with the keywords `points` and `classes` if it has them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._parameter_names = _get_parameter_names(function)
        self.capabilities = _get_declared_capabilities(function)
        if "multiclass" in self.capabilities.features and "classes" not in self._parameter_names:
            raise InputError("a function that declares multiclass needs the parameter classes=None")

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        keywords = self._build_keywords(problem, fit_options)
        try:
            returned = self._function(problem, **keywords)
        except NotImplementedError as error:
            raise RefusalError(str(error) or "not implemented") from None
        try:
            evaluator = ModelEvaluator.from_object(returned, problem, fit_options)
            if evaluator is not None:
                return evaluator.build_result(None, self.capabilities.tolerance)
            return parse_reply(convert_solver_return(returned), problem, fit_options, self.capabilities)
        except InputError as error:
            return SolverResult(ResultKind.MALFORMED, format_malformed_answer(error))

    def _build_keywords(self, problem: Problem, fit_options: FitOptions) -> dict[str, Any]:
        keywords = {}
        if "points" in self._parameter_names:
            points = fit_options.get_points(problem)
            if points is not None:
                keywords["points"] = points
        if fit_options.classes is not None and "classes" in self._parameter_names:
            keywords["classes"] = np.array(fit_options.classes)
        return keywords


def _get_declared_capabilities(function: Callable[..., Any]) -> SolverCapabilities:
    """Return what `svmqp.solver` declared on `function`, on the function in a partial, or on `__call__`."""
    while not hasattr(function, CAPABILITIES_ATTRIBUTE) and isinstance(function, functools.partial):
        function = function.func
    for candidate in (function, type(function).__call__):
        capabilities = getattr(candidate, CAPABILITIES_ATTRIBUTE, None)
        if capabilities is not None:
            return capabilities
    return SolverCapabilities()


def _get_parameter_names(function: Callable[..., Any]) -> set[str]:
    """Return the names of the parameters. Raise InputError unless one positional argument suffices."""
    try:
        # svmqp's wrapper passes its arguments on. Another decorator may change the signature.
        signature = get_signature(function, follow_wrapped=hasattr(function, CAPABILITIES_ATTRIBUTE))
        signature.bind(None)
    except ValueError:
        return set()  # a compiled function may have no signature
    except TypeError as error:
        raise InputError(
            f"a solver is called with one argument, a Problem, but this one cannot be ({error}); "
            "wrap it, as in `lambda problem: fit(problem.X, problem.y, problem.C)`"
        ) from None
    return set(signature.parameters)
