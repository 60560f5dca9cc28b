"""Bounds on the rounding error with which a solver evaluates its decision function f."""

import math

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, Solution, formulations
from svmqp.core.promise import FLOAT32_ROUNDOFF, FLOAT64_ROUNDOFF
from svmqp.core.tolerance import SolverTolerance
from svmqp.kernels.distances import compute_squared_norms
from svmqp.verification import thresholds

_ROUNDOFFS_PER_TERM = 4  # two evaluations of f are compared, and each rounds a term twice


@np.errstate(all="ignore")
def bound_value_rounding(
    problem: Problem, solution: Solution, X: Matrix, magnitudes: FloatArray, tolerance: SolverTolerance
) -> FloatArray:
    """Return the rounding error of f at each row of `X`.

    `magnitudes` holds, for each row, the sum of the absolute values of the terms of f.
    """
    promise = tolerance.promise
    output_roundoff = tolerance.output_roundoff
    feature_error = promise.feature_roundoff
    if output_roundoff == FLOAT32_ROUNDOFF:
        feature_error += FLOAT32_ROUNDOFF
    dot_product_error = output_roundoff * math.sqrt(problem.d + 2)
    if solution.coef is None or isinstance(problem.kernel, kernels.Linear | kernels.Precomputed):
        error = (dot_product_error + 2 * feature_error) * magnitudes
    else:
        error = _bound_kernel_error(
            problem,
            np.abs(solution.coef),
            X,
            magnitudes,
            dot_product_error=dot_product_error,
            feature_error=feature_error,
            parameter_error=promise.kernel_roundoff,
        )
    term_error = _ROUNDOFFS_PER_TERM * (tolerance.kernel_roundoff + output_roundoff)
    # The float64 summation is allowed its worst case, one roundoff for each training row. This allowance is
    # too small to hide a fault.
    error += (term_error + promise.coef_roundoff + problem.n * FLOAT64_ROUNDOFF) * magnitudes
    return error + (term_error + promise.bias_roundoff) * abs(solution.bias) + promise.value_error


def bound_residual_rounding(
    problem: Problem, solution: Solution, magnitudes: FloatArray, tolerance: SolverTolerance
) -> float:
    """Return the largest rounding error of a residual, target − f, over the rows of positive weight.

    `magnitudes` holds, for each training row, the sum of the absolute values of the terms of f.
    """
    formulation = formulations.get_formulation(problem)
    output_roundoff = tolerance.output_roundoff
    has_weight = problem.weights > 0
    if problem.bias == "penalised" and solution.coef is not None:
        magnitudes = magnitudes + np.abs(solution.coef).sum() * np.square(problem.bias_scale)
    value_errors = bound_value_rounding(problem, solution, problem.X, magnitudes, tolerance)
    max_target = float(np.abs(formulation.get_targets(problem)[has_weight]).max())
    target_error = thresholds.ROUNDOFFS_PER_VALUE * output_roundoff * (max_target + problem.epsilon)
    error = float(value_errors[has_weight].max()) + target_error

    if formulation.has_variable_epsilon and solution.coef is not None:
        # nu-SVR solvers start from pairs of equal multipliers that sum to C ν S and cancel in coef.
        initial_sum = problem.C * problem.nu * float(problem.weights.sum())
        max_kernel_value = float(np.abs(problem.compute_gram_diagonal()[has_weight]).max())
        error += 2 * output_roundoff * initial_sum * max_kernel_value

    parameter_roundoff = tolerance.promise.parameter_roundoff
    if parameter_roundoff:
        # Under the squared loss a multiplier is 2 C · residual, so an error in C scales with the residual.
        max_residual = max_target + magnitudes[has_weight].max() + abs(solution.bias)
        squared_loss_residual = float((problem.loss == "squared") * max_residual)
        error += parameter_roundoff * (problem.epsilon + 2 * squared_loss_residual)

    if math.isnan(error):
        return math.inf
    return error


def _bound_kernel_error(
    problem: Problem,
    abs_coef: FloatArray,
    X: Matrix,
    magnitudes: FloatArray,
    *,
    dot_product_error: float,
    feature_error: float,
    parameter_error: float,
) -> FloatArray:
    """Return Σ_j |error of K(x, x_j)| |coef_j| to first order, for each row x of `X`.

    The three `*_error` arguments are relative errors. `parameter_error` applies to γ and coef0.
    """
    kernel = problem.kernel
    abs_coef_sum = float(abs_coef.sum())
    support_norms = np.sqrt(compute_squared_norms(problem.X)) * (abs_coef > 0)
    row_norms = np.sqrt(compute_squared_norms(X))
    max_distances = row_norms + support_norms.max()
    relative_error = dot_product_error + 2 * feature_error + parameter_error

    if isinstance(kernel, kernels.RBF):
        # Most tools expand ‖x − z‖² as ‖x‖² + ‖z‖² − 2 x·z, which cancels far from the origin.
        scaled_distances = max_distances * math.sqrt(kernel.gamma)
        cancellation_error = dot_product_error * (1 + scaled_distances * scaled_distances) * magnitudes
        input_error = (feature_error * scaled_distances + parameter_error / math.e) * abs_coef_sum
        return cancellation_error + input_error

    if isinstance(kernel, kernels.Polynomial | kernels.Sigmoid):
        # Expand Σ_j |coef_j| (γ ‖x‖ ‖x_j‖ + |coef0|)^degree by the binomial theorem.
        degree = getattr(kernel, "degree", 1)
        coef0 = np.float64(abs(kernel.coef0))
        polynomial_coefficients = [
            math.comb(degree, power) * coef0 ** (degree - power) * (abs_coef @ support_norms**power)
            for power in range(degree + 1)
        ]
        return relative_error * degree * np.polyval(polynomial_coefficients[::-1], kernel.gamma * row_norms)

    if problem.stored_gram is not None:
        return relative_error * magnitudes

    max_slope = max(
        max(getattr(component, "gamma", 1.0), getattr(component, "degree", 1))
        for component in kernel.iter_components()
    )
    max_kernel_value = float(np.abs(problem.compute_gram_diagonal()[abs_coef > 0]).max(initial=0.0))
    amplification = 1 + max_slope * max_distances * math.sqrt(problem.d)
    return relative_error * amplification * np.maximum(magnitudes, max_kernel_value * abs_coef_sum)
