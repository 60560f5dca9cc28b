"""Optima and witnesses of infeasibility as fractions."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import to_dense
from svmqp.core import Problem, formulations
from svmqp.core.results.reference import Infeasibility, InfeasibilityCause
from svmqp.proof import compute_max_nu
from svmqp.proof.bounds import ObjectiveBounds
from svmqp.proof.interval import round_down, to_fraction, to_rationals

type FractionVector = tuple[Fraction, ...]


@dataclass(frozen=True)
class ExactOptimum:
    """An optimum that is proved without any rounding.

    Attributes
    ----------
    objective : Fraction
        The optimal objective.
    coef : tuple of Fraction
        The signed multipliers. For nu-SVC they are divided by ρ, as are the attributes below.
    bias : Fraction
        The bias b.
    alpha, alpha_hat : tuple of Fraction
        The multipliers. `alpha_hat` belongs to targets above the tube, and is zero outside regression.
    w : tuple of Fraction, or None
        The weight vector, for the linear kernel only.
    """

    objective: Fraction
    coef: FractionVector
    bias: Fraction
    alpha: FractionVector
    alpha_hat: FractionVector
    w: FractionVector | None

    def __str__(self) -> str:
        lines = [
            f"objective = {self.objective}",
            f"coef = {_format_vector(self.coef)}",
            f"bias = {self.bias}",
            f"alpha = {_format_vector(self.alpha)}",
            f"alpha_hat = {_format_vector(self.alpha_hat)}",
        ]
        if self.w is not None:
            lines.append(f"w = {_format_vector(self.w)}")
        return "\n".join(lines)


def build_exact_optimum(bounds: ObjectiveBounds) -> ExactOptimum:
    """Return the candidate of exact `bounds` whose lower and upper ends are equal."""
    problem = bounds.problem
    divisor = 1
    if formulations.get_formulation(problem).is_divided_by_rho and bounds.lower:
        divisor = to_rationals(bounds.rho_or_epsilon)
    coef = to_rationals(bounds.candidate.coef) / divisor
    alpha_hat = np.where(coef > 0, coef, 0) if problem.is_regression else coef * 0
    return ExactOptimum(
        objective=Fraction(bounds.lower),
        coef=_to_fractions(coef),
        bias=to_fraction(to_rationals(bounds.candidate.bias) / divisor),
        alpha=_to_fractions(abs(coef) - alpha_hat),
        alpha_hat=_to_fractions(alpha_hat),
        w=_combine_rows(problem, coef),
    )


def build_infeasibility(problem: Problem, ray: Any) -> Infeasibility:
    """Return the evidence in a proved rational `ray`, which is None if ν is too large."""
    if ray is None:
        return Infeasibility(InfeasibilityCause.NU_TOO_LARGE, max_nu=round_down(compute_max_nu(problem)))
    positive_part = np.where(ray > 0, ray, to_rationals(0))
    larger_sum = max(positive_part.sum(), (positive_part - ray).sum())
    normalized_ray = _to_fractions(ray / larger_sum)
    if problem.is_regression:
        min_epsilon = round_down((ray * to_rationals(problem.y)).sum() / abs(ray).sum())
        return Infeasibility(InfeasibilityCause.TUBE_TOO_NARROW, normalized_ray, min_epsilon=min_epsilon)
    if problem.bias == "none":
        return Infeasibility(InfeasibilityCause.NOT_SEPARABLE_WITHOUT_BIAS, normalized_ray)
    common_point = _combine_rows(problem, positive_part / larger_sum)
    return Infeasibility(InfeasibilityCause.NOT_SEPARABLE, normalized_ray, common_point)


def _combine_rows(problem: Problem, coef: Any) -> FractionVector | None:
    """Return Σ coef_i x_i for the linear kernel, and None for any other."""
    if not isinstance(problem.kernel, kernels.Linear):
        return None
    rows = np.flatnonzero(coef != 0)
    if not len(rows):
        rows = np.array([0])  # an empty product would give integers instead of rationals
    return _to_fractions(coef[rows] @ to_rationals(to_dense(problem.X[rows])))


def _to_fractions(values: Any) -> FractionVector:
    return tuple(map(to_fraction, values))


def _format_vector(values: FractionVector) -> str:
    return f"({', '.join(map(str, values))})"
