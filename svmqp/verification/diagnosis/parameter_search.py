"""The search for the value of one parameter at which an answer has the least residual.

The parameters are those of the formulation, those of the kernel, and the `bias_scale` of a penalised bias.
"""

import dataclasses
import math

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.kernels.distances import compute_squared_norms
from svmqp.verification import parameter_estimates, units
from svmqp.verification.diagnosis.numerics import minimize_errors, minimize_residual
from svmqp.verification.diagnosis.screening import Screen
from svmqp.verification.diagnosis.value_screen import ValueScreen

# With multipliers, a kernel parameter is first evaluated at these multiples of its declared value.
_GRID_FACTORS = 2 ** np.arange(-20.0, 20.5, 0.5)
_COARSE_GRID_FACTORS = 2 ** np.arange(-10.0, 11.0)  # without multipliers, each evaluation is a solve
# Without multipliers, these parameters are searched on a logarithmic scale.
_POSITIVE_PARAMETERS = ("C", "gamma", "bias_scale")


def estimate_values(screen: Screen, parameter_name: str, *, is_exhaustive: bool) -> list[float]:
    """Return estimates of the parameter: in closed form where possible, and otherwise from a search.

    Without multipliers, the search starts from a few likely values, or from a grid if `is_exhaustive`.
    """
    problem = screen.problem
    if isinstance(screen, ValueScreen):
        list_values = _list_grid_values if is_exhaustive else _list_likely_values
        return _search_by_solves(screen, parameter_name, list_values(screen, parameter_name))
    if is_exhaustive:
        return []  # with multipliers the first search is already exhaustive
    if parameter_name in problem.parameters:
        return parameter_estimates.estimate_parameter(parameter_name, problem, screen.answer, screen.f)
    if screen.original_residual == math.inf:
        return []  # feasibility does not depend on the kernel
    return _search_on_grid(screen, parameter_name)


def compute_residual_for_value(screen: Screen, parameter_name: str, value: float) -> float:
    try:
        problem = replace_parameter(screen.problem, parameter_name, float(value))
        return screen.compute_residual(problem, screen.answer)
    except InputError:  # the value is outside the parameter's domain
        return math.inf


def get_parameter(problem: Problem, parameter_name: str) -> float:
    if parameter_name == "bias_scale" or parameter_name in problem.parameters:
        return float(getattr(problem, parameter_name))
    return float(getattr(problem.kernel, parameter_name))


def replace_parameter(problem: Problem, parameter_name: str, value: float) -> Problem:
    if parameter_name == "bias_scale":
        return problem.replace(bias="penalised", bias_scale=value)
    if parameter_name in problem.parameters:
        return problem.replace(**{parameter_name: value})
    return problem.replace(kernel=dataclasses.replace(problem.kernel, **{parameter_name: value}))


def _search_on_grid(screen: Screen, parameter_name: str) -> list[float]:
    center = get_parameter(screen.problem, parameter_name)
    if not center > 0:
        center = units.compute_target_unit(screen.problem) / 8
    grid = center * _GRID_FACTORS
    if parameter_name == "coef0":  # the only parameter that may be negative
        grid = np.concatenate([-grid[::-2], [0.0], grid[::2]])
    residuals = [compute_residual_for_value(screen, parameter_name, value) for value in grid]
    best_index = int(np.argmin(residuals))
    # At the ends of the grid the Gram matrix is all ones or the identity, which can fit by chance.
    max_residual = math.inf if screen.allows_chance_fits else min(residuals[0], residuals[-1]) / 2
    if not residuals[best_index] < max_residual:
        return []
    estimate = minimize_residual(
        lambda value: compute_residual_for_value(screen, parameter_name, value),
        grid[max(best_index - 1, 0)],
        grid[min(best_index + 1, len(grid) - 1)],
    )
    return [estimate, float(grid[best_index])]


def _search_by_solves(screen: ValueScreen, parameter_name: str, initial_values: list[float]) -> list[float]:
    problem = screen.problem
    is_logarithmic = parameter_name in _POSITIVE_PARAMETERS

    def convert_to_value(point: float) -> float:
        return float(np.exp(point)) if is_logarithmic else point

    def compute_errors(point: float) -> FloatArray | None:
        try:
            changed_problem = replace_parameter(problem, parameter_name, convert_to_value(point))
            return screen.compute_errors(changed_problem, screen.answer)
        except InputError:  # the value is outside the parameter's domain
            return None

    points = np.array(initial_values)
    if is_logarithmic:
        points = np.log(points)
    best_point = minimize_errors(compute_errors, points[np.isfinite(points)].tolist())
    return [] if best_point is None else [convert_to_value(best_point)]


def _list_grid_values(screen: Screen, parameter_name: str) -> list[float]:
    fractions = np.linspace(0.0, 1.0, len(_COARSE_GRID_FACTORS))
    if parameter_name == "nu":
        return fractions.tolist()
    if parameter_name == "epsilon":
        return np.quantile(np.abs(screen.problem.y - screen.f)[screen.counted_rows], fractions).tolist()
    center = _list_likely_values(screen, parameter_name)[0] or 1.0
    return (center * _COARSE_GRID_FACTORS).tolist()


def _list_likely_values(screen: Screen, parameter_name: str) -> list[float]:
    """Return the declared value and some others, which are not all in a range where f is constant."""
    problem = screen.problem
    value = get_parameter(problem, parameter_name)
    match parameter_name:
        case "C":
            optimum = screen.evidence.reference.usable_optimum
            if optimum is not None and (problem.is_hard or problem.loss == "linear"):
                # Every C above the largest multiplier has the same optimum.
                value = float(parameter_estimates.compute_coef_per_weight(problem, optimum.coef).max())
            estimates = parameter_estimates.estimate_parameter("C", problem, screen.answer, screen.f)
            return [value, value / 4, *estimates]
        case "epsilon":
            return [value, 0.0, _estimate_tube_width(screen)]
        case "nu" if problem.is_regression:
            is_outside = np.abs(problem.y - screen.f) > _estimate_tube_width(screen)
            return [value, value / 2, float(np.average(is_outside, weights=problem.weights))]
        case "nu":
            estimates = parameter_estimates.estimate_parameter("nu", problem, screen.answer, screen.f)
            return [value, value / 2, *estimates]
        case "gamma":
            column_means = np.asarray(problem.X.mean(axis=0))
            total_variance = compute_squared_norms(problem.X).mean() - np.square(column_means).sum()
            return [value, value / 2, 1 / total_variance]
        case "coef0":
            return [value, 0.0, value + 1]
        case _:
            return [value, value / 4, value * 4]


def _estimate_tube_width(screen: Screen) -> float:
    """Return the |y − f| that three rows share most closely. With the linear loss, the free rows share ε."""
    distances = np.sort(np.abs(screen.problem.y - screen.f)[screen.counted_rows])
    if len(distances) < 3:
        return float(distances[-1])
    return float(distances[1 + np.argmin(distances[2:] - distances[:-2])])
