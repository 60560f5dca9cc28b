"""Proved bounds on the decision values and the objective of any solver's answer, as floats."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution, formulations
from svmqp.proof.arithmetic import FLOAT64
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.proof.interval import Interval, round_down, round_up
from svmqp.proof.products import KernelProducts


@dataclass(frozen=True)
class Assessment:
    """What is proved about one answer. Each pair is (lower, upper), and is infinite after an overflow.

    Attributes
    ----------
    f_lower, f_upper : ndarray
        Bounds on the decision value of each training row.
    magnitude : ndarray
        About Σ_j |K_ij coef_j|, or Σ |x w|, for each row. For the linear kernel it is an overestimate.
    norm_squared : tuple of float
        ‖w‖² of the answer, before `scale`.
    objective : tuple of float
        The primal objective. For C = ∞ it ignores the constraints.
    dual : float
        A lower bound on the optimum: the dual objective at the answer made feasible, or at β = 0.
    upper : float
        An upper bound on the optimum: the objective, made feasible and corrected for the kernel.
    gap_terms : ndarray
        An upper bound on each row's contribution to the duality gap.
    scale : float
        The factor that converts the answer to the objective's units: ρ for nu-SVC, and otherwise 1.
    level : float
        The ρ of nu-SVC (before `scale`) or the ε of nu-SVR that minimises this answer's objective; else 0.
    bounds : ObjectiveBounds
        The proof from which the other fields are rounded.
    """

    f_lower: FloatArray
    f_upper: FloatArray
    magnitude: FloatArray
    norm_squared: tuple[float, float]
    objective: tuple[float, float]
    dual: float
    upper: float
    gap_terms: FloatArray
    scale: float
    level: float
    bounds: ObjectiveBounds


@np.errstate(all="ignore")
def assess_solution(problem: Problem, solution: Solution, bits: int = FLOAT64) -> Assessment:
    """Enclose the decision values and the objective of `solution`, from its coef or else from its w."""
    bounds = compute_bounds(problem, solution, bits)
    products = bounds.unscaled_products
    magnitude = products.magnitude
    if magnitude is None:
        magnitude = bounds.candidate.compute_products(problem, FLOAT64).magnitude
    f_lower, f_upper = (products.values + solution.bias).to_floats()
    return Assessment(
        f_lower=f_lower,
        f_upper=f_upper,
        magnitude=np.fmin(np.asarray(magnitude), np.inf),  # NaN becomes infinity
        norm_squared=_to_float_pair(products.norm_squared),
        objective=_to_float_pair(bounds.objective),
        dual=round_down(bounds.lower),
        upper=round_up(bounds.upper),
        gap_terms=bounds.gap_terms.to_floats()[1],
        scale=bounds.scale,
        level=float(bounds.rho_or_epsilon),
        bounds=bounds,
    )


def compute_bounds(problem: Problem, solution: Solution, bits: int = FLOAT64) -> ObjectiveBounds:
    """Return the bounds from the coef of `solution` or else its w, with the best ρ or ε for that answer."""
    solution.validate_shape(problem)
    w = solution.w if solution.coef is None else None
    parameters = np.asarray(solution.coef if w is None else w)
    if not (np.isfinite(parameters).all() and np.isfinite(solution.bias)):
        raise InputError("the solution's coef, w or bias contains NaN or infinity, so no bound can be proved")
    candidate = Candidate(solution.coef, solution.bias, w=w)
    products = candidate.compute_products(problem, bits)
    formulation = formulations.get_formulation(problem)
    if formulation.is_divided_by_rho or formulation.has_variable_epsilon:
        values = products.values.get_midpoint() + solution.bias
        candidate = replace(candidate, rho_or_epsilon=_compute_best_rho_or_epsilon(problem, values))
        if formulation.is_divided_by_rho:
            candidate = replace(candidate, scale=_compute_best_scale(problem, candidate, values, products))
    return ObjectiveBounds(problem, candidate, bits, products)


def _compute_best_rho_or_epsilon(problem: Problem, values: FloatArray) -> float:
    """Return the ρ or ε that minimises the objective, a weighted ν-quantile. Any value gives true bounds."""
    # The rows with the smallest keys are the first to get a slack.
    sort_keys = -abs(problem.y - values) if problem.is_regression else problem.y * values
    order = np.argsort(sort_keys)
    cumulative_weights = np.cumsum(problem.weights[order])
    rank = min(np.searchsorted(cumulative_weights, problem.nu * cumulative_weights[-1]), problem.n - 1)
    rho_or_epsilon = sort_keys[order[rank]]
    if problem.is_regression:
        rho_or_epsilon = -rho_or_epsilon
    return max(float(np.nan_to_num(rho_or_epsilon, posinf=0.0, neginf=0.0)), 0.0)


def _compute_best_scale(
    problem: Problem, candidate: Candidate, values: FloatArray, products: KernelProducts
) -> float:
    """Return the ρ by which a nu-SVC answer was divided. Any positive value gives true bounds."""
    alpha_sum = problem.nu * problem.weights.sum()
    if candidate.coef is not None:
        scale = alpha_sum / abs(candidate.coef).sum()
    else:
        slacks = np.maximum(candidate.rho_or_epsilon - problem.y * values, 0)
        linear_term = alpha_sum * candidate.rho_or_epsilon - problem.weights @ slacks
        scale = linear_term / products.norm_squared.get_midpoint()
    if 0 < scale < math.inf:
        return float(scale)
    return 1.0


def _to_float_pair(interval: Interval) -> tuple[float, float]:
    lower, upper = interval.to_floats()
    return float(lower), float(upper)
