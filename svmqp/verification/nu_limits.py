"""The two extremes of ν: so large that nu-SVC is infeasible, and so small that the margin ρ is 0."""

import math

from svmqp import kernels, proof
from svmqp.core import Cause, Problem, formulations
from svmqp.core.promise import FLOAT64_ROUNDOFF, PRECISIONS, Promise
from svmqp.reference.optimum import Optimum
from svmqp.verification import thresholds


def clamp_nu(problem: Problem, promise: Promise) -> Problem:
    """Return `problem` with ν lowered to its largest feasible value, if the excess is only rounding.

    For example, with 2 of 5 rows in the smaller class the limit is 4/5, and the float 0.8 exceeds 4/5.
    """
    if not formulations.get_formulation(problem).is_divided_by_rho:
        return problem
    max_nu = proof.compute_max_nu(problem)
    if problem.nu <= max_nu:
        return problem
    if problem.nu > max_nu * (1 + thresholds.RELATIVE_ROUNDING_NOISE + 2 * promise.parameter_roundoff):
        return problem
    clamped_nu = float(max_nu)
    if clamped_nu > max_nu:
        clamped_nu = math.nextafter(clamped_nu, 0)
    return problem.replace(nu=clamped_nu)


def has_zero_margin(optimum: Optimum) -> bool:
    """Return whether the problem has a margin ρ, and its optimal w is 0 up to the last bits of X."""
    if optimum.problem.formulation == "one-class" and proof.mercer(optimum.problem).anchor is not None:
        return False  # the kernel gives feature space no origin, so an objective of 0 does not mean w = 0
    if not formulations.get_formulation(optimum.problem).has_rho or optimum.status == "infeasible":
        return False
    # The optimal objective is −‖w‖²/2.
    return optimum.status == "degenerate" or bool(optimum.bracket[0] >= 0) or _is_w_rounding_noise(optimum)


def _is_w_rounding_noise(optimum: Optimum) -> bool:
    """Return whether the last bits of X and ν determine the optimal w of a linear kernel.

    Each column is tested alone, because rounding in a column of large values does not affect another.
    """
    problem = optimum.problem
    if problem.kernel != kernels.Linear() or not math.isfinite(optimum.lower):
        return False
    max_norm = math.sqrt(-2 * optimum.lower)
    column_magnitudes = abs(problem.X).T @ problem.weights
    min_magnitude = column_magnitudes[column_magnitudes > 0].min(initial=math.inf)
    return bool(max_norm <= thresholds.ROUNDOFFS_PER_VALUE * FLOAT64_ROUNDOFF * problem.nu * min_magnitude)


def classify_small_margin(optimum: Optimum, tol: float, precision: str) -> Cause | None:
    """Return the numerical limit that prevents a nu-SVC solver from dividing by the optimal margin ρ.

    Return None if ρ is above the solver's accuracy, or if the problem is not nu-SVC.
    """
    problem = optimum.problem
    if not formulations.get_formulation(problem).is_divided_by_rho:
        return None
    if not -math.inf < optimum.lower <= optimum.upper < math.inf:
        return None
    kernel_roundoff, _ = PRECISIONS[precision]
    magnitude = problem.nu * float(problem.weights.sum() * problem.compute_gram_diagonal().max())
    rounding_error = thresholds.ROUNDOFFS_PER_VALUE * kernel_roundoff * magnitude
    if has_zero_margin(optimum) or optimum.rho <= rounding_error:
        return Cause.PRECISION
    if optimum.rho <= tol + rounding_error:
        return Cause.TOLERANCE
    return None
