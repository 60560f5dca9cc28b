"""Hypotheses that change one numeric parameter, whose value is fitted to the answer."""

import math
from collections.abc import Iterator

import numpy as np

from svmqp.core.results.verification import ParameterDiagnosis
from svmqp.verification import parameter_estimates
from svmqp.verification.diagnosis.hypothesis import Hypothesis
from svmqp.verification.diagnosis.numerics import DIGIT_COUNTS, round_to_digits
from svmqp.verification.diagnosis.parameter_search import (
    compute_residual_for_value,
    estimate_values,
    get_parameter,
    replace_parameter,
)
from svmqp.verification.diagnosis.screening import Screen

_DIAGNOSIS_IDS = {
    "C": "diagnosis-C",
    "epsilon": "diagnosis-epsilon",
    "nu": "diagnosis-nu",
    "gamma": "diagnosis-gamma",
    "coef0": "diagnosis-coef0",
}
_AT_BOUND_TOLERANCE = 1e-5


def generate_parameter_changes(
    screen: Screen, parameter_name: str, *, is_exhaustive: bool
) -> Iterator[Hypothesis]:
    """Yield other values of `parameter_name`, a parameter of the problem or of its kernel."""
    problem = screen.problem
    if parameter_name not in problem.parameters and not hasattr(problem.kernel, parameter_name):
        return
    declared_value = get_parameter(problem, parameter_name)
    for value in generate_fitted_values(screen, parameter_name, is_exhaustive=is_exhaustive):
        if value == declared_value:
            continue
        diagnosis = ParameterDiagnosis(
            id=_DIAGNOSIS_IDS[parameter_name],
            parameter=parameter_name,
            fitted_value=value,
            declared_value=declared_value,
        )
        yield Hypothesis(diagnosis=diagnosis, problem=replace_parameter(problem, parameter_name, value))


def generate_fitted_values(screen: Screen, parameter_name: str, *, is_exhaustive: bool) -> Iterator[float]:
    """Yield values of `parameter_name` that fit the answer about as well as any, shortest first."""
    coef = screen.answer.coef
    if coef is not None and not coef.any():  # coef = 0 fits every sufficiently large ε
        return
    for estimate in estimate_values(screen, parameter_name, is_exhaustive=is_exhaustive):
        yield from _generate_rounded_values(screen, parameter_name, estimate)


def _generate_rounded_values(screen: Screen, parameter_name: str, estimate: float) -> Iterator[float]:
    best_residual = compute_residual_for_value(screen, parameter_name, estimate)
    if best_residual == math.inf:
        return
    changed_problem = replace_parameter(screen.problem, parameter_name, estimate)
    if not screen.fits_as_well(best_residual, screen.get_residual_limit(changed_problem, screen.answer)):
        return

    digit_counts: tuple[int, ...] = DIGIT_COUNTS
    max_residual = math.inf
    if not screen.allows_chance_fits and _can_fit_by_chance(screen, best_residual):
        # Almost any answer would fit some value, so only an exact fit of a round value is evidence.
        digit_counts = (1,) if screen.answer.coef is None else (1, 2)
        max_residual = screen.exact_fit_residual

    for value in dict.fromkeys([0.0, *(round_to_digits(estimate, count) for count in digit_counts)]):
        if parameter_name == "C" and not _is_C_identifiable(screen, value):
            continue
        residual = compute_residual_for_value(screen, parameter_name, value)
        if residual <= max_residual and screen.fits_as_well(residual, best_residual):
            yield value


def _can_fit_by_chance(screen: Screen, residual: float) -> bool:
    """Return whether an affine function of the optimum's f fits the answer as well as `residual`.

    Such an answer differs from the optimum in one number, its scale, which a fitted parameter can absorb.
    """
    optimum = screen.evidence.reference.usable_optimum
    if optimum is None or screen.optimal_values is None or screen.original_residual == math.inf:
        return False
    if screen.answer.coef is not None and not (optimum.roles == "free").any():
        return False  # every multiplier shows its bound
    rows = screen.counted_rows
    basis = np.column_stack([screen.optimal_values[rows], np.ones(len(rows))])
    f = screen.f[rows]
    affine_residual = float(np.abs(f - basis @ np.linalg.lstsq(basis, f)[0]).max())
    return screen.fits_as_well(affine_residual, residual)


def _is_C_identifiable(screen: Screen, C: float) -> bool:
    """Return whether the multipliers are evidence of the bound `C`.

    If no multiplier is at its bound, every C >= max α fits. In particular, C = max α always fits. Therefore
    two multipliers must equal `C`, or one if `C` has at most three significant digits.
    """
    problem = screen.problem
    coef = screen.answer.coef
    if screen.allows_chance_fits or coef is None or problem.loss == "squared" or problem.nu:
        return True
    multipliers = parameter_estimates.compute_coef_per_weight(problem, coef)
    at_bound_count = int(np.isclose(multipliers, C, rtol=_AT_BOUND_TOLERANCE, atol=0).sum())
    if round_to_digits(C, 3) == C:
        return at_bound_count >= 1
    return at_bound_count >= 2
